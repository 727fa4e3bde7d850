"""What is measured on a trajectory, and at which of its points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, indices, norm
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Quantity, quantity
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.sets import bounded


@dataclass(frozen=True)
class Pick:
    """Which iterate a measure is taken at. The start counts unless `without_start` is used."""

    kind: Literal["first", "last", "mean", "weighted_mean", "suffix_mean", "best", "average"]
    latex: str  # with %s for the measure at the point
    point: str
    words: str
    counts_start: bool = True

    @property
    def without_start(self) -> Self:
        return replace(self, counts_start=False)

    def __str__(self) -> str:
        return self.kind if self.counts_start else f"{self.kind}.without_start"


first = Pick("first", "%s", r"x_{\mathrm{start}}", "at the start")
last = Pick("last", "%s", r"x_{\mathrm{last}}", "at the last output")
mean = Pick("mean", "%s", r"\bar{x}", "at the mean of the outputs")
weighted_mean = Pick(
    "weighted_mean", "%s", r"\tilde{x}", "at the mean, with weights 1, 2, 3, ..., of the outputs"
)
suffix_mean = Pick(
    "suffix_mean", "%s", r"\hat{x}", "at the mean of the later half, rounded up, of the outputs"
)
best = Pick("best", r"\min_t \left(%s\right)", "x_t", "at the best of the outputs")
average = Pick(
    "average", r"\operatorname{mean}_t \left(%s\right)", "x_t", "averaged over the outputs"
)
_PICKS = {
    str(variant): variant
    for pick in (first, last, mean, weighted_mean, suffix_mean, best, average)
    for variant in (pick, pick.without_start)
}


@dataclass(frozen=True)
class PointMeasure:
    name: str
    latex: str  # with %s for the point
    words: str
    at: Callable[[Trajectory, Array], Array]
    size: Callable[[Objective, Array], Array]
    modelled_as: Literal["gap", "distance", "gradient_norm"] | None = None  # in a worst case

    @property
    def at_last(self) -> "Measure":
        return _measure(self, last, 1)


class Measure(Quantity):
    """A measure of one point, taken at the iterate that `pick` names."""

    of_point: PointMeasure
    pick: Pick
    power: int  # to which each value is raised before an average

    def __pow__(self, exponent: Any) -> Any:
        raised = super().__pow__(exponent)
        return Pow(*raised.args, evaluate=False) if type(raised) is sympy.Pow else raised

    def of(self, pick: Pick | str) -> "Measure":
        """The same measure at another iterate. A bound given as text names the pick."""
        pick = _PICKS.get(pick, pick) if isinstance(pick, str) else pick
        if not isinstance(pick, Pick):
            kinds = "first, last, mean, weighted_mean, suffix_mean, best or average"
            raise ClaimError(f"{self}.of() takes {kinds}, not {pick!r}")
        if self.power != 1:
            raise ClaimError(f"{self} is an average already; take {self.of_point.name} instead")
        return _measure(self.of_point, pick, 1)


class Pow(sympy.Pow):  # type: ignore[misc]
    """A measure's power, with `of`. It has SymPy's name and equality, so formulas cannot tell."""

    func = sympy.Pow
    __hash__ = sympy.Pow.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sympy.Pow) and self.args == other.args

    def of(self, pick: Pick | str) -> sympy.Expr:
        """The same power at another iterate. Its `average` is the mean of the powers."""
        measure: Measure = self.base.of(pick)
        if measure.pick.kind != "average":
            return measure**self.exp
        if not (self.exp.is_Integer and self.exp > 0):
            raise ClaimError(f"only a whole positive power has an average, not {self}")
        return _measure(measure.of_point, measure.pick, int(self.exp))


@cache
def _measure(of_point: PointMeasure, pick: Pick, power: int) -> Measure:
    def started(run: Any) -> Any:
        """The instance alone settles a measure at the start, so chance has no part in it."""
        is_bare = pick.kind == "first" and type(run) is Run
        return Trajectory(replace(run.setup, algorithm=None)) if is_bare else run

    def value(run: Trajectory) -> Array:
        if pick.kind not in ("best", "average"):
            return of_point.at(run, _point(run, pick))
        values = _along(run, pick, of_point.at, lambda x: of_point.at(run, x))
        if pick.kind == "best":
            return np.fmin.reduce(values)
        return (values**power).sum(axis=0) / len(values)

    def size(run: Trajectory) -> Array:
        near = pick.kind in ("first", "best")
        own = of_point.size(run.f, run.upto(0).reach if near else run.reach)
        if power == 1:
            return own
        typical = as_float(value(run)) ** (1 / power) + run.allowance * own
        return power * own * typical ** (power - 1)

    name, latex, words = of_point.name, of_point.latex % pick.point, of_point.words
    if power != 1:
        name, words = f"({name}**{power})", f"{words}, to the power {power}"
        latex = (latex if latex.startswith(r"\|") else rf"\left({latex}\right)") + f"^{{{power}}}"

    start = "" if pick.kind in ("first", "last") else " and the start" * pick.counts_start
    measure = Measure(
        name if pick == last else f"{name}.of({pick})",
        lambda run: value(started(run)),
        size=lambda run: size(started(run)),
        at_least=lambda run: 0,
        latex=pick.latex % latex,
        words=f"{words}, {pick.words}{start}",
        built_in=True,
    )
    measure.of_point, measure.pick, measure.power = of_point, pick, power
    return measure


def _counted(run: Trajectory, pick: Pick, rows: Array) -> Array:
    if not pick.counts_start and run.steps == 0:
        raise ClaimError(f"{pick} needs at least one step; let T start higher")
    return rows[0 if pick.counts_start else 1 : run.steps + 1]


def _along(run: Trajectory, pick: Pick, key: object, function: Callable[[Array], Array]) -> Array:
    return _counted(run, pick, run.remember(key, lambda: np.array([*map(function, run.outputs)])))


def _point(run: Trajectory, pick: Pick) -> Array:
    if pick.kind in ("first", "last"):
        return run.outputs[0 if pick.kind == "first" else run.steps]
    points = _counted(run, pick, run.iterates)
    if pick.kind == "weighted_mean":
        weights = indices(points) + 1
        return (weights * points).sum(axis=0) / int(weights.sum())
    if pick.kind == "suffix_mean":
        points = points[len(points) // 2 :]
    return points.sum(axis=0) / len(points)


def points_of(run: Trajectory, pick: Pick) -> Array:
    """Those that a measure is taken at."""
    is_each = pick.kind in ("best", "average")
    return _counted(run, pick, run.iterates) if is_each else [_point(run, pick)]


def _gap(run: Trajectory, x: Array) -> Array:
    f = run.f
    if f.feasible is None:
        return f.gap(x)
    # Outside the set f may be below its minimum, which would reward a dropped projection.
    slack = 100 * ROUNDING * run.eps * (run.steps + 1) * f.position_size(run.reach)
    return np.where(as_float(f.feasible.violation(x)) > slack, np.inf, f.gap(x))[()]


gap = PointMeasure(
    "gap",
    "f(%s) - f^*",
    "the value above the minimum",
    _gap,
    lambda f, reach: f.value_size(reach),
    "gap",
).at_last
distance = PointMeasure(
    "distance",
    r"\|%s - x^*\|",
    "the distance to the minimiser x*",
    lambda run, x: norm(x - run.f.minimiser),
    lambda f, reach: f.position_size(reach),
    "distance",
).at_last
gradient_norm = PointMeasure(
    "gradient_norm",
    r"\|\nabla f(%s)\|",
    "the gradient's norm",
    lambda run, x: norm(run.f.grad(x)),
    lambda f, reach: f.gradient_size(reach),
    "gradient_norm",
).at_last
move = quantity(
    "move",
    r"\|x_{\mathrm{last}} - x_{\mathrm{previous}}\|",
    "the length of the last step",
    lambda run: norm(run.outputs[run.steps] - run.outputs[max(run.steps - 1, 0)]),
    size=lambda run: run.f.position_size(run.reach),
    at_least=0,
)


def _sum_of_squares(run: Trajectory) -> Array:
    g = run.gradients
    return (g * g).sum(axis=(0, 1))


squared_gradients = quantity(
    "squared_gradients",
    r"\sum_t \|g_t\|^2",
    "the sum of the squared norms of the gradients that the method was given",
    _sum_of_squares,
    at_least=0,
)


diameter = quantity(
    "diameter",
    r"\operatorname{diam}(X)",
    "the greatest distance between two points of the set",
    lambda run: bounded(run.instance.feasible, "diameter").diameter(len(run.instance.start)),
    size=lambda run: run.instance.position_size(0),
)

VOCABULARY = vocabulary_of(gap, distance, gradient_norm, move, squared_gradients, diameter)
