"""An online problem as tables: one for each round's loss, and one for the set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.run import Setup
from tightbound.pep.conditions import Condition, Interpolation, Sample, Summand
from tightbound.problems.first_order import interpolations
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.weighted_sum import Sum
from tightbound.problems.online.rounds import OnlineProblem, OnlineRun


def _bounded_slope(a: Sample, G: Any) -> tuple[Any, Any]:
    return interpolations.bounded_slope(a, G)


_LOSS: Interpolation = replace(
    interpolations.lipschitz_convex(differentiable=False),
    name="convex loss",
    conditions=[Condition("", interpolations.convex, "f"), Condition("", _bounded_slope, "slope")],
    extension=None,
)


@dataclass(frozen=True)
class TabulatedLosses:
    """The best fixed point is the solution of their sum over the set."""

    total: Sum

    def _loss(self, t: int, x: Array) -> Objective:
        assert self.total.feasible is not None
        self.total.feasible.violation(x)  # the class says nothing of a loss outside the set
        return self.total.part({t: 1})

    def value(self, t: int | slice, x: Array) -> Array:
        if isinstance(t, slice):
            points = np.broadcast_to(x, (len(x), len(self.total.pieces) - 1)).T
            return np.array([self.value(k, point) for k, point in enumerate(points)])
        return self._loss(t, x)(x)

    def grad(self, t: int, x: Array) -> Array:
        return self._loss(t, x).grad(x)

    def leader(self, rounds: int, feasible: object, x: Array, step: Array) -> Array:
        if x is None and rounds == len(self.total.pieces) - 1:
            return self.total.minimiser
        past = self.total.part(dict.fromkeys([*range(rounds), len(self.total.pieces) - 1], 1))
        return past.argmin(0 * self.total.start) if x is None else past.prox(x, step)

    def best(self, feasible: object) -> Array:
        return self.total.minimiser

    def describe(self) -> Mapping[str, object]:
        return self.total.describe()


@dataclass(frozen=True)
class TabulatedRounds:
    """What a worst case needs of `OnlineConvex`."""

    constants: Mapping[str, Any]
    is_narrower: bool
    is_constrained = False
    random, names, sizes, extension = False, ("leader",), (), None

    @property
    def has_tables(self) -> bool:
        return not self.is_narrower

    def tabulated(self, sizes: Mapping[str, int], steps: int) -> Sequence[Summand]:
        region = Summand(interpolations.convex_set(bounded=True), is_set=True, holds_start=True)
        return [*[Summand(_LOSS)] * max(steps, 1), region]

    def from_tables(self, tables: Tables, **constants: Array) -> OnlineProblem:
        total: Any = tables.objective()
        losses: Any = TabulatedLosses(total)
        return OnlineProblem(total.feasible, total.start, losses)

    def run(self, setup: Setup) -> OnlineRun:
        return OnlineRun(setup)
