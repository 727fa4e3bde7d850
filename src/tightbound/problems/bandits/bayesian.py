"""Bandits that are drawn from a prior which the policy knows."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, update_wrapper
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.core.symbols import K as ARMS
from tightbound.problems.bandits.instances import Bandit, coin
from tightbound.problems.bandits.play import BanditRun
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.laws import is_distribution


@dataclass(frozen=True)
class Prior:
    """With probability `weights[h]` the arms' mean rewards are `means[h]`."""

    means: Array
    weights: Array

    @property
    def gaps(self) -> Array:
        return self.means.max(axis=1, keepdims=True) - self.means


def any_prior(draw: Draw, K: int) -> Prior:
    count = draw.size("hypotheses", 2, 4)
    odds = draw.scale("odds", 0.01, 1, count)
    return Prior(draw.fraction("means", (count, K), simplest=0.5), odds / odds.sum())


def needle(draw: Draw, K: int) -> Prior:
    """One arm is ahead, and each is as likely to be it."""
    gap, level = draw.uniform("gap", 0, 1, simplest=1), draw.uniform("level", 0, 1)
    return Prior((1 - gap) * level + gap * np.eye(K), np.ones(K) / K)


def safe_arm(draw: Draw, K: int) -> Prior:
    """The first arm's mean is known, so to pull it teaches nothing."""
    means = np.array([[0.0] * K, [1.0] * K])
    means[:, 0], chance = (draw.uniform(name, 0, 1, simplest=0.5) for name in ("safe", "chance"))
    return Prior(means, np.array([1 - chance, chance]))


class BayesianRun(Run):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        prior: Prior = setup.instance
        self.truth, self.pulls = 0, np.zeros(prior.means.shape[1])
        if setup.algorithm is not None:
            self.truth = int(setup.rng.choice(len(prior.weights), p=prior.weights))
            policy = partial(setup.algorithm, copy.deepcopy(prior))
            bandit = Bandit(prior.means[None, self.truth], noise=coin)
            update_wrapper(policy, setup.algorithm, updated=())
            drawn = replace(setup, instance=bandit, algorithm=policy)
            drawn.rng = setup.rng  # a fresh one would repeat the draw of the truth
            self.pulls = BanditRun(drawn).played.pulls[0]


def _entropy(run: Run) -> float:
    chances = np.bincount(run.instance.means.argmax(axis=1), run.instance.weights)
    return abs(float(sum(p * np.log(p) for p in chances if p > 0)))


bayesian_regret = quantity(
    "bayesian_regret",
    "R_T",
    "the mean reward lost in T rounds against the best arm of the bandit that was drawn",
    lambda run: run.pulls @ run.instance.gaps[run.truth],
    size=lambda run: 1,
    at_least=0,
    at_most=lambda run: run.steps * run.instance.gaps.max(),
)
prior_entropy = quantity(
    "prior_entropy",
    "H(A^*)",
    "the entropy, in nats, of the first best arm under the prior",
    _entropy,
    size=lambda run: 1,
)


class BayesianBandit(ProblemClass, built_in=True):
    """K arms that pay 0 or 1, with means that each run draws from a finite prior.

    A policy is as for `StochasticBandit`, but its constructor takes the prior first: with
    probability `prior.weights[h]` the means are `prior.means[h]`.

    Args:
        K: the number of arms.

    >>> print(BayesianBandit(K=3).assumptions()[0])
    There are 3 arms, which pay 0 or 1.
    """

    families = MappingProxyType({"needle": needle, "safe arm": safe_arm, "any prior": any_prior})
    vocabulary = vocabulary_of(bayesian_regret, prior_entropy)
    searched = MappingProxyType({"T": (1, 1000), "K": (2, 6)})
    inputs = 1
    random = True

    def __init__(self, K: object = ARMS) -> None:
        super().__init__(K=K)

    def conditions(self) -> Sequence[sympy.Basic]:
        return (self.constants["K"] >= 2,)

    def assumptions(self) -> Sequence[str]:
        return (
            f"There are {self.constants['K']} arms, which pay 0 or 1.",
            "Their means are drawn once, from a finite prior that the policy knows.",
        )

    def run(self, setup: Setup) -> Run:
        return BayesianRun(setup)

    def audit(self, run: Run) -> Iterator[str]:
        if not is_distribution(run.instance.weights):
            yield "the prior's weights are not probabilities that sum to 1"
        if abs(run.instance.means - 0.5).max() > 0.5 + 1e-12:
            yield "a mean lies outside [0, 1]"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"means, one row a hypothesis": run.instance.means, "prior": run.instance.weights}
