"""One round of an adversarial bandit, in which every cost is estimated from the one seen."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from tightbound.algorithms.bandits import draw_arm, importance_weighted
from tightbound.core.arithmetic import Array, as_float
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of


class Round(NamedTuple):
    costs: Array
    probabilities: Array


def _any_round(draw: Draw, K: int) -> Round:
    weights = draw.scale("weights", 1e-6, 1, K)
    return Round(draw.fraction("costs", K), weights / weights.sum(axis=0))


class _RoundRun(Run):
    instance: Round
    arm: Array

    def outcomes(self) -> Sequence[tuple[Array, Run]]:
        runs = [copy.copy(self) for _ in self.instance.costs]
        for arm, run in enumerate(runs):
            run.arm = np.full(self.setup.batch, arm)
        return list(zip(self.instance.probabilities, runs, strict=True))


def _estimate(run: _RoundRun) -> Array:
    seen = np.take_along_axis(run.instance.costs, np.asarray(run.arm)[None], axis=0)[0]
    return importance_weighted(run.arm, seen, run.instance.probabilities)


costs = quantity("costs", "c", "the arms' costs", lambda run: run.instance.costs)
probabilities = quantity(
    "probabilities",
    "p",
    "the probability of pulling each arm",
    lambda run: run.instance.probabilities,
)
estimated_costs = quantity(
    "estimated_costs", r"\hat c", "cost/p for the arm that is pulled, and 0 for the rest", _estimate
)


class BanditRound(ProblemClass, built_in=True):
    """One round: K costs in [0, 1], of which one is seen, drawn with known probabilities."""

    families = MappingProxyType({"any": _any_round})
    vocabulary = vocabulary_of(costs, probabilities, estimated_costs)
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
        run = _RoundRun(setup)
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
