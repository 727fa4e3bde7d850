"""False claims whose ratio is held level by a trivial case, or by the top of a size."""

import math
from bisect import bisect
from itertools import accumulate, count

import numpy as np
import pytest
from sympy import Symbol, log, sqrt

from tightbound import Theorem, check, in_expectation
from tightbound.problems import (
    AdversarialBandit,
    Constrained,
    FiniteMDP,
    Noisy,
    SeparableStream,
    SmoothStronglyConvex,
    StochasticBandit,
    diameter,
    distance,
    gap,
    misclassified,
    policy_loss,
    regret,
)
from tightbound.symbols import K, R, T, d, gamma, mu


def descent(f, x):
    while True:
        x = x - f.grad(x) / 2
        yield x


def frank_wolfe(f, x):
    for k in count(1):
        x = x + 2 / (k + 1) * (f.lmo(f.grad(x)) - x)
        yield x


def test_a_term_that_is_met_trivially_does_not_hide_another():
    sigma = Symbol("sigma", positive=True)
    theorem = Theorem(
        "noise-floor",
        given=Noisy(SmoothStronglyConvex(1, mu, R), sigma),
        algorithm=descent,
        searched={T: (1, 5)},
        measure=distance**2,
        bound=(1 - mu / 2) ** T * R**2 + 2 * sigma**2,
        holds=in_expectation,
    )
    assert check(theorem, effort="quick").witness.at["T"] > 8  # each step adds at most σ²/4


@pytest.mark.slow
def test_a_size_is_followed_after_the_horizon_has_levelled_off():
    theorem = Theorem(
        "frank-wolfe",
        given=Constrained(SmoothStronglyConvex(1, 1, 1), ["simplex"]),
        algorithm=frank_wolfe,
        measure=gap,
        bound=20 * diameter**2 / T**2,
    )
    assert check(theorem, proof="none").verdict in ("refuted", "inconclusive")


class ProjectedPerceptron:
    def __init__(self, d):
        self.w = np.zeros(d)

    def predict(self, x):
        return 1 if self.w @ x >= 0 else -1

    def observe(self, x, y):
        if self.predict(x) != y:
            self.w = (self.w + y * x) / max(1, np.linalg.norm(self.w + y * x))


@pytest.mark.slow
def test_an_adversary_looks_ahead_at_other_margins_than_the_trivial_one():
    theorem = Theorem(
        "projected",
        given=SeparableStream(d, gamma),
        algorithm=ProjectedPerceptron,
        measure=misclassified,
        bound=4 / gamma**2,
    )
    # It errs for ever where examples on the margin stay at right angles to w: γ < sin(π/8).
    assert check(theorem).witness.at["gamma"] < 0.4


class ExploreThenCommit:
    def __init__(self, T):
        self.exploring, self.round, self.sums = 2 * int(T**0.5), 0, [0, 0]

    def choose(self):
        return self.round % 2 if self.round < self.exploring else int(self.sums[1] > self.sums[0])

    def observe(self, arm, reward):
        self.sums[arm] += reward * (self.round < self.exploring)
        self.round += 1


@pytest.mark.slow
def test_single_runs_that_overshoot_are_followed_to_the_longest_horizon():
    # A gap of 1 costs √T at every horizon. Close arms cost 0.12 T^(3/4), more from T = 7,000.
    theorem = Theorem(
        "commit",
        given=StochasticBandit(2),
        algorithm=ExploreThenCommit,
        searched={T: (100, 30_000)},
        measure=regret,
        bound=1.1 * sqrt(T),
        holds=in_expectation,
        budget=0.1,
    )
    assert check(theorem).verdict in ("refuted", "inconclusive")


def policy_iteration(mdp):
    policy = np.zeros(len(mdp.r), dtype=int)
    while True:
        policy = mdp.q_values(mdp.evaluate(policy)).argmax(axis=1)
        yield policy


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_measure_that_is_nearly_always_zero_gets_more_draws(seed):
    # About one deterministic MDP in 3,000 with three states needs a fourth step.
    S, A = (Symbol(name, integer=True, positive=True) for name in "SA")
    given, claim = FiniteMDP(S, A, gamma), {"measure": policy_loss, "bound": 0}
    theorem = Theorem("optimal", given=given, algorithm=policy_iteration, steps=S, **claim)
    assert check(theorem, seed=seed).verdict == "refuted"


class Exp3OnGains:
    def __init__(self, K, T, rng):
        self.scores, self.step, self.rng = [0.0] * K, (2 * math.log(K) / (T * K)) ** 0.5, rng

    def choose(self):
        top = max(self.scores)
        weights = [math.exp(self.step * (score - top)) for score in self.scores]
        edges = [*accumulate(weights)]
        arm = bisect(edges, self.rng.random() * edges[-1])
        self.chance = weights[arm] / edges[-1]
        return arm

    def observe(self, arm, reward):
        self.scores[arm] += reward / self.chance


@pytest.mark.slow
def test_a_policy_that_stops_exploring_is_caught_on_short_runs():
    # If the better of two arms changes after 250 of 1,000 rounds, it loses 241 against 53.
    claim = {"measure": regret, "bound": sqrt(2 * T * K * log(K)), "holds": in_expectation}
    theorem = Theorem("gains", given=AdversarialBandit(K), algorithm=Exp3OnGains, **claim)
    assert check(theorem).witness.at["T"] <= 2000
