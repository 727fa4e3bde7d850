"""Online convex optimisation against a loss that never changes."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

from tightbound.problems.online import adversaries
from tightbound.problems.online.adversaries import Arena
from tightbound.problems.online.convex import OnlineConvex
from tightbound.problems.online.rounds import OnlineProblem


class RepeatedLoss(OnlineConvex, built_in=True):
    """The game of `OnlineConvex` with one loss in every round.

    Without an algorithm, the points played are any feasible ones.
    """

    families = MappingProxyType(
        {
            "linear": lambda arena: adversaries.cycle(arena, 1),
            "quadratic": lambda arena: adversaries.quadratic(arena, 1),
            "distance": adversaries.distance,
        }
    )
    searched = MappingProxyType({"T": (1, 20), "d": (1, 4)})
    effort = 0.3

    def __init__(self, G: object, D: object) -> None:
        super().__init__(G, D)

    def _adversary(self) -> Sequence[str]:
        return ["The loss is the same in every round."]

    def _problem(self, family: str, arena: Arena) -> OnlineProblem:
        points = arena.points("points", arena.draw.steps).swapaxes(0, 1)
        return replace(super()._problem(family, arena), points=points)
