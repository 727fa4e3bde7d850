"""Two estimates that the analyses rest on: an arm's mean from n pulls, and all costs from one."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from tightbound.algorithms.bandits import draw_arm, importance_weighted
from tightbound.core.arithmetic import Array, as_float
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import Quantity, operator
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run, Setup
from tightbound.core.scope import Scope
from tightbound.problems.arrays import numbered
from tightbound.problems.laws import binomial_law


class Arm(NamedTuple):
    """It pays `prize` with probability `chance`, and otherwise nothing."""

    chance: Array
    prize: Array


def _bernoulli(draw: Draw, n: int) -> Arm:
    return Arm(draw.uniform("chance", 0, 1, simplest=0.5), draw.constant(1))


def _two_point(draw: Draw, n: int) -> Arm:
    return Arm(draw.fraction("chance", simplest=0.5), draw.fraction("prize"))


class _Pulled(Run):
    wins: Array


def _deviation(run: Run, wins: Array) -> Array:
    return run.instance.prize * abs(wins / run.at["n"] - run.instance.chance)


deviation = Quantity(
    "deviation",
    lambda run: _deviation(run, run.wins),
    size=lambda run: 1.0,
    at_least=lambda run: 0,
    at_most=lambda run: np.maximum(_deviation(run, 0), _deviation(run, run.at["n"])),
    latex=r"\left|\hat\mu_n - \mu\right|",
    words="the distance of the mean of n rewards from the arm's true mean",
    batched=True,
)


@operator(r"\Pr\left(\left|\hat\mu_n - \mu\right| > %s\right)")
def chance_beyond(scope: Scope, radius: Rounded) -> Rounded:
    """The probability that the deviation exceeds a radius, summed over the binomial law."""
    from scipy.special import gammaln

    run, n = scope.run, scope.run.at["n"]
    wins, masses = numbered(n + 1, run.setup.batch), binomial_law(n, run.instance.chance)
    # A count that only rounding puts beyond the radius is left out.
    total = (masses * (_deviation(run, wins) > radius.value + radius.error + 8 * scope.eps)).sum(0)
    return Rounded(total, scope.allowance * (1 + gammaln(n + 1)) * total)


class PulledArm(ProblemClass):
    """One arm with rewards in [0, 1], pulled n times."""

    families = MappingProxyType({"bernoulli": _bernoulli, "two points": _two_point})
    vocabulary = MappingProxyType({"deviation": deviation})
    searched = MappingProxyType({"T": (2, 30), "n": (1, 300)})
    random = batched = True

    def __init__(self, n: object) -> None:
        super().__init__(n=n)

    def assumptions(self) -> Sequence[str]:
        return (
            f"One arm is pulled {self.constants['n']} times, for independent rewards in [0, 1].",
        )

    def run(self, setup: Setup) -> Run:
        run = _Pulled(setup)
        run.wins = setup.rng.binomial(setup.at["n"], setup.instance.chance)
        return run

    def audit(self, run: Run) -> Iterable[str]:
        if not all(0 <= number <= 1 for number in run.instance):
            yield "the reward or its probability lies outside [0, 1]"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"reward, if not 0": run.instance.prize, "its probability": run.instance.chance}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 2 * sizes.get("n", 1)


class Round(NamedTuple):
    costs: Array
    probabilities: Array


def _any_round(draw: Draw, K: int) -> Round:
    weights = draw.scale("weights", 1e-6, 1, K)
    return Round(draw.fraction("costs", K), weights / weights.sum(axis=0))


class _Drawn(Run):
    instance: Round
    arm: Array

    def outcomes(self) -> Sequence[tuple[Array, Run]]:
        runs = [copy.copy(self) for _ in self.instance.costs]
        for arm, run in enumerate(runs):
            run.arm = np.full(self.setup.batch, arm)
        return list(zip(self.instance.probabilities, runs, strict=True))


def _estimate(run: _Drawn) -> Array:
    seen = np.take_along_axis(run.instance.costs, np.asarray(run.arm)[None], axis=0)[0]
    return importance_weighted(run.arm, seen, run.instance.probabilities)


costs = Quantity(
    "costs", lambda run: run.instance.costs, latex="c", words="the arms' costs", batched=True
)
probabilities = Quantity(
    "probabilities",
    lambda run: run.instance.probabilities,
    latex="p",
    words="the probability of pulling each arm",
    batched=True,
)
estimated_costs = Quantity(
    "estimated_costs",
    _estimate,
    latex=r"\hat c",
    words="cost/p for the arm that is pulled, and 0 for the rest",
    batched=True,
)


class BanditRound(ProblemClass):
    """One round: K costs in [0, 1], of which one is seen, drawn with known probabilities."""

    families = MappingProxyType({"any": _any_round})
    vocabulary = MappingProxyType({q.name: q for q in (costs, probabilities, estimated_costs)})
    searched = MappingProxyType({"K": (2, 10)})
    random = batched = precise = True
    effort = 0.15

    def __init__(self, K: object) -> None:
        super().__init__(K=K)

    def assumptions(self) -> Sequence[str]:
        return (
            f"Each of {self.constants['K']} arms has a cost in [0, 1].",
            "One is pulled at random, and each has a positive probability.",
        )

    def run(self, setup: Setup) -> Run:
        run = _Drawn(setup)
        run.arm = draw_arm(as_float(setup.instance.probabilities), setup.rng)
        return run

    def audit(self, run: Run) -> Iterable[str]:
        cost, chance = map(as_float, run.instance)
        if cost.min() < 0 or cost.max() > 1:
            yield "a cost lies outside [0, 1]"
        if chance.min() <= 0 or abs(chance.sum() - 1) > 1e-12:
            yield "the probabilities are not positive with a sum of 1"

    def describe(self, run: Run) -> Mapping[str, object]:
        return dict(run.instance._asdict())

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 5 * sizes.get("K", 2) ** 2
