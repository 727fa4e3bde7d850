"""Lemmas about a function at a few points."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from types import MappingProxyType

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.run import Run
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import draw_direction
from tightbound.problems.lemmas import terms

_NAMES = (
    *("x", "y", "v", "theta", "start", "minimiser", "minimum"),
    *("f", "grad", "subgradient", "hessian", "project"),
)


@dataclass(frozen=True, kw_only=True)
class ObjectiveWithPoints(Objective):
    y: Array
    v: Array
    theta: Array

    def describe(self) -> Mapping[str, object]:
        return {**super().describe(), "y": self.y, "v": self.v, "θ": self.theta}


class Points(Variation, built_in=True):
    """A class of functions, with points to state a lemma at.

    A claim may use the points `x` and `y`, a weight `theta`, a free vector `v`, `minimiser` and
    `minimum`, and may apply `f`, `grad`, `subgradient`, `hessian` and `project` to any vector made
    of them. Given an algorithm, `x` is its last output and `start` its first point.

    Put differences of values on each side: f* is arbitrary, so a ratio of values says nothing.

    >>> from tightbound import Theorem, check
    >>> from tightbound.problems import SmoothConvex
    >>> from tightbound.problems.lemmas import grad, x, y
    >>> from tightbound.symbols import L, R, dot, norm
    >>> cocoercive = Theorem(
    ...     "my.cocoercive",
    ...     given=Points(SmoothConvex(L, R)),
    ...     measure=norm(grad(x) - grad(y)) ** 2 / L,
    ...     bound=dot(grad(x) - grad(y), x - y),
    ... )
    >>> result = check(cocoercive, effort="quick")
    >>> print(result.verdict, round(result.ratio, 6))
    proved 1.0
    """

    def __init__(self, functions: FunctionClass) -> None:
        super().__init__(functions)
        if functions.random:
            raise ClaimError("Points takes a class without noise, such as SmoothConvex(L, R)")
        own = {name: getattr(terms, name) for name in _NAMES}
        self.vocabulary = MappingProxyType({**functions.vocabulary, **own})

    def assumptions(self) -> Sequence[str]:
        *on_the_function, _on_the_start = self.functions.assumptions()
        R = self.constants["R"]
        points = f"x (or a method's start) and y are within {R} of a minimiser x*, with value f*."
        return (*on_the_function, points)

    def build(self, family: str, draw: Draw, **constants: Array) -> ObjectiveWithPoints:
        f = self.functions.build(family, draw, **constants)
        d = len(f.start)
        anywhere = draw.fraction("y_radius", simplest=0) * draw_direction(draw, "y_direction", d)
        # Many lemmas are tight only as y approaches x.
        apart = draw.fraction("apart")
        y = f.minimiser + f.radius * (apart * anywhere + (1 - apart) * f.shape.start)
        return ObjectiveWithPoints(
            **{field.name: getattr(f, field.name) for field in fields(Objective)},
            y=f.project(y),
            v=f.steepness * draw.signed("v", 10, d),
            theta=draw.fraction("theta", simplest=0.5),
        )

    def describe(self, run: Run) -> Mapping[str, object]:
        first = "x" if run.setup.algorithm is None else "start"
        return {first if k == "start" else k: v for k, v in super().describe(run).items()}

    def audit(self, run: Run) -> Iterable[str]:
        yield from self.functions.audit(run)
        f: ObjectiveWithPoints = run.instance
        if f.reach(f.y) > f.radius + 1e-10 * f.position_size(0):
            yield "y is further than R from the minimiser"
