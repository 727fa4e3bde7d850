"""False claims whose ratio is held level by a trivial case, or by the top of a size."""

from itertools import count

import numpy as np
import pytest
from sympy import Symbol, sqrt

from tightbound import Theorem, check, in_expectation
from tightbound.problems import (
    Constrained,
    Noisy,
    SeparableStream,
    SmoothStronglyConvex,
    StochasticBandit,
    diameter,
    distance,
    gap,
    misclassified,
    regret,
)
from tightbound.symbols import R, T, d, gamma, mu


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
