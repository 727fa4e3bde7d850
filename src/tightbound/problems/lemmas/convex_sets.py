"""Lemmas about projecting onto a convex set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from tightbound.core.arithmetic import Array, as_float, norm
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.first_order.constrained import REGIONS
from tightbound.problems.lemmas.terms import project, theta, x, y
from tightbound.problems.sets import FeasibleSet

_WIDEST = 20  # no region has a corner or centre further from the origin, in any coordinate


@dataclass(frozen=True)
class SetWithPoints:
    region: FeasibleSet
    origin: Array
    x: Array
    y: Array
    theta: Array

    def project(self, point: Array) -> Array:
        return self.region.project(point)

    def reach(self, point: Array) -> Array:
        return norm(as_float(point - self.origin))

    def position_size(self, reach: Array) -> Array:
        return norm(as_float(self.origin)) + _WIDEST * len(self.origin) + reach


class ConvexSets(ProblemClass, built_in=True):
    """A box, simplex, affine set or ball X, with a point `x` of X and any point `y`.

    A claim may apply `project` to any vector, and use a weight `theta`. With `x_inside=False`,
    `x` too may be anywhere.
    """

    families = MappingProxyType(REGIONS)
    vocabulary = vocabulary_of(x, y, theta, project=project)
    searched = MappingProxyType({"d": (1, 8)})
    batched = precise = True

    def __init__(self, *, x_inside: bool = True) -> None:
        super().__init__()
        self.x_inside = x_inside

    def assumptions(self) -> Sequence[str]:
        points = "x is in X, and y is anywhere." if self.x_inside else "x and y are anywhere."
        return [f"X is closed and convex ({', '.join(self.families)}).", points]

    def build(self, family: str, draw: Draw, **constants: Array) -> SetWithPoints:
        d = draw.size("d", 1, 6)
        origin = draw.signed("shift", 100, d)
        region = REGIONS[family](draw, d)[0].placed(origin, draw.constant(1))
        x, y = (origin + draw.signed(name, 100, d) for name in "xy")
        weight = draw.fraction("theta", simplest=0.5)
        return SetWithPoints(region, origin, region.project(x) if self.x_inside else x, y, weight)

    def audit(self, run: Run) -> Iterable[str]:
        drawn: SetWithPoints = run.instance
        slack = 1e-10 * drawn.position_size(drawn.reach(drawn.y))
        if self.x_inside and drawn.region.violation(drawn.x) > slack:
            yield "x is not in the set"
        if drawn.region.violation(drawn.project(drawn.y)) > slack:
            yield "the projection of y is not in the set"

    def describe(self, run: Run) -> Mapping[str, object]:
        drawn: SetWithPoints = run.instance
        points = {"x": drawn.x, "y": drawn.y, "Π(y)": drawn.project(drawn.y), "θ": drawn.theta}
        return {**drawn.region.describe(), **points}

    def __repr__(self) -> str:
        return "ConvexSets()" if self.x_inside else "ConvexSets(x_inside=False)"
