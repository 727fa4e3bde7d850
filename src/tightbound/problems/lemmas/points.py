"""Lemmas about a function at a few points."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression
from tightbound.core.run import Run
from tightbound.core.symbols import T
from tightbound.problems.constants import check_count, vocabulary_of
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import draw_direction
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.wrapper import Wrapper
from tightbound.problems.lemmas import terms

_NAMES = (
    *("x", "y", "v", "theta", "start", "minimiser", "minimum"),
    *("f", "grad", "subgradient", "hessian", "project"),
)
_SHOWN = {"y": "y", "v": "v", "theta": "θ", "ys": "ys", "vs": "vs"}


class Points(Wrapper, built_in=True):
    """A class of functions, with points to state a lemma at.

    A claim may use the points `x` and `y`, a weight `theta`, a free vector `v`, `minimiser` and
    `minimum`, and may apply `f`, `grad`, `subgradient`, `hessian` and `project` to any vector made
    of them. Given an algorithm, `x` is its last output and `start` its first point, and a parameter
    may be `y` or `v`, which starts the method from any state. With a `count`, `ys` and `vs` are so
    many more points and vectors, one to a row.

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
    >>> result = check(cocoercive, effort="quick", proof="none")
    >>> print(result.verdict, round(result.ratio, 6))
    upheld 1.0
    """

    def __init__(self, functions: FunctionClass, count: object = None) -> None:
        super().__init__(functions)
        if "R" not in functions.constants:
            raise ClaimError(f"Points needs a class with an R, and {functions!r} has none")
        if count is not None:
            self.constants["count"] = expression(count, "count")
            check_count(self.constants["count"].subs(T, T + 1), "the count of Points")
        own = {name: getattr(terms, name) for name in (*_NAMES, *("ys", "vs") * bool(count))}
        self.vocabulary = vocabulary_of(functions.vocabulary, own)

    def assumptions(self) -> Sequence[str]:
        R, stated = self.constants["R"], self.functions.assumptions()
        within = "in X, " * self.functions.is_constrained + f"within {R}"
        points = f"x (or a method's start) and y are {within} of a minimiser x*, with value f*."
        if self.functions.names or "gap" not in self.vocabulary or self.random:
            return (*stated, f"The point y is {within} of x* too.")
        return (*stated[:-1], points)

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        count = int(constants.pop("count", 0))
        f = self.functions.build(family, draw, **constants)
        d = len(f.start)

        def point(name: str, apart: Array) -> Array:
            radius = draw.fraction(f"{name}_radius", simplest=0)
            anywhere = radius * draw_direction(draw, f"{name}_direction", d)
            u = apart * anywhere + (1 - apart) * f.shape.start
            return f.as_start(f.minimiser + f.radius * u)

        # Many lemmas are tight only as y approaches x.
        given = {
            "y": point("y", draw.fraction("apart")),
            "v": f.steepness * draw.signed("v", 10, d),
        }
        if count:
            lengths = f.steepness * draw.scale("length of vs", 1e-4, 10, simplest=1e-4)
            given["vs"] = lengths * draw.uniform("vs", -1, 1, (count, d))
            given["ys"] = np.array([point(f"y{k}", 1) for k in range(count)])
        return f.carrying(**given, theta=draw.fraction("theta", simplest=0.5))

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        count = int(constants.pop("count", 0))
        f = self.functions.from_tables(tables, **constants)
        points, vectors = tables.points("free points"), tables.vectors("free vectors")
        y, *ys = (
            f.project(points(k)) if self.functions.is_constrained else points(k)
            for k in range(count + 1)
        )
        v, *vs = map(vectors, range(count + 1))
        f = f.carrying(y=y, v=v, theta=0.5)
        return f.carrying(ys=np.array(ys), vs=np.array(vs)) if count else f

    def describe(self, run: Run) -> Mapping[str, object]:
        first, extras = "x" if run.setup.algorithm is None else "start", run.instance.extras
        shown = {first if k == "start" else k: v for k, v in super().describe(run).items()}
        return shown | {label: extras[k] for k, label in _SHOWN.items() if k in extras}

    def audit(self, run: Run) -> Iterable[str]:
        yield from self.functions.audit(run)
        f: Objective = run.instance
        if f.reach(f.y) > f.radius + 1e-10 * f.position_size(0):
            yield "y is further than R from the minimiser"
