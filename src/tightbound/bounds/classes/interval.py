"""Convex functions on [0, 1], where the boundary matters and all subgradients are known."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, divide, log, sqrt
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.arrays import clip
from tightbound.problems.constants import positive, vocabulary_of
from tightbound.problems.lemmas.terms import f, of_instance, subgradient, supplied, theta, x, y

_EXAMPLE = "ConvexOnInterval()"
_TOLERANCE = 1e-12


class ScalarFunction(NamedTuple):
    value: Callable[[Array], Array]
    slopes: Callable[[Array], tuple[Array, Array]]  # the derivatives from the left and the right
    formula: str
    numbers: Mapping[str, Array]


def _kinked(draw: Draw) -> ScalarFunction:
    a, c = draw.uniform("left", -1, 1), draw.fraction("kink", simplest=0.5)
    b = a + (1 - a) * draw.fraction("bend", simplest=0)
    return ScalarFunction(
        lambda u: np.maximum(a * (u - c), b * (u - c)),
        lambda u: (np.where(u <= c, a, b), np.where(u < c, a, b)),
        "max(a(x − c), b(x − c))",
        {"a": a, "b": b, "c": c},
    )


def _parabola(draw: Draw) -> ScalarFunction:
    a = draw.uniform("left", -1, 1)
    b = (1 - a) * draw.fraction("bend")
    return ScalarFunction(
        lambda u: a * u + b * u**2 / 2,
        lambda u: (a + b * u, a + b * u),
        "ax + bx²/2",
        {"a": a, "b": b},
    )


def _root(draw: Draw) -> ScalarFunction:
    a = draw.uniform("tilt", -1, 1)

    def slopes(u: Array) -> tuple[Array, Array]:
        slope = np.where(u == 0, -np.inf, a - divide(1, 2 * sqrt(u)))
        return slope, slope

    return ScalarFunction(lambda u: a * u - sqrt(u), slopes, "ax − √x", {"a": a})


def _entropy(draw: Draw) -> ScalarFunction:
    a = draw.uniform("tilt", -1, 1)

    def ln(u: Array) -> Array:
        return log(np.where(u == 0, u + 1, u))

    def slopes(u: Array) -> tuple[Array, Array]:
        slope = np.where(u == 0, -np.inf, a + 1 + ln(u))
        return slope, slope

    return ScalarFunction(lambda u: a * u + u * ln(u), slopes, "ax + x ln x", {"a": a})


_LIPSCHITZ = {"kinked": _kinked, "parabola": _parabola}


@dataclass(frozen=True)
class IntervalFunction:
    """f = height · curve on [0, 1], and +∞ outside. Points are vectors of one entry."""

    curve: ScalarFunction
    height: Array
    wanted: Array  # the subgradient given is the one nearest to height · wanted
    x: Array
    y: Array
    theta: Array

    @property
    def depth(self) -> Array:
        return np.minimum(self.x, 1 - self.x)[0]

    def __call__(self, point: Array) -> Array:
        inside = _onto_interval(point)
        is_outside = abs(as_float(point - inside)) > _TOLERANCE
        return np.where(is_outside, np.inf, self.height * self.curve.value(inside))[0]

    def subdifferential(self, point: Array) -> tuple[Array, Array]:
        """Its two ends. It is empty if both are the same infinity."""
        inside = _onto_interval(point)
        left, right = (self.height * slope for slope in self.curve.slopes(inside))
        return np.where(inside == 0, -np.inf, left), np.where(inside == 1, np.inf, right)

    def grad(self, point: Array) -> Array:
        return clip(self.height * self.wanted, *self.subdifferential(point))

    # Errors are relative to the distance from 0, which is where a slope may be unbounded.

    def reach(self, point: Array) -> Array:
        return abs(as_float(point[0]))

    def position_size(self, reach: Array) -> Array:
        return reach

    def value_size(self, reach: Array) -> Array:
        return 2 * as_float(self.height)

    gradient_size = value_size


def _onto_interval(point: Array) -> Array:
    return clip(point, 0 * point, 0 * point + 1)


def _has_subgradient(run: Run) -> Array:
    ends = supplied(run.instance, "subdifferential", "has_subgradient", _EXAMPLE)
    left, right = ends(run.instance.x)
    return ((left <= right) & (left < np.inf) & (right > -np.inf))[0].astype(int)


depth = of_instance("depth", r"\mathrm{depth}", "the distance from x to the boundary", _EXAMPLE)
has_subgradient = quantity(
    "has_subgradient",
    r"\left[\partial f(x) \ne \emptyset\right]",
    "1 if a real number lies between the one-sided derivatives at x, and 0 if none does",
    _has_subgradient,
)


class ConvexOnInterval(ProblemClass, built_in=True):
    """Convex functions on [0, 1], with points `x` and `y` that may be its ends.

    They are L-Lipschitz if `L` is given; otherwise the slope may be infinite at an end. A claim
    may use `f`, `theta`, `depth`, `has_subgradient`, and `subgradient`, which ranges over the
    subdifferential, outward slopes at the ends included.
    """

    vocabulary = vocabulary_of(x, y, theta, depth, has_subgradient, f=f, subgradient=subgradient)
    batched = precise = True

    def __init__(self, L: object = None) -> None:
        super().__init__(**({} if L is None else {"L": L}))
        steep = {"root": _root, "entropy": _entropy} if L is None else {}
        self.families = MappingProxyType(_LIPSCHITZ | steep)

    def conditions(self) -> Sequence[sympy.Basic]:
        return positive(self.constants.values())

    def assumptions(self) -> Sequence[str]:
        lipschitz = f" and {self.constants['L']}-Lipschitz" if self.constants else ""
        return [f"f is convex{lipschitz} on X = [0, 1], and x and y are in X."]

    def build(self, family: str, draw: Draw, **constants: Array) -> IntervalFunction:
        draw.fixed_size("d", 1)
        return IntervalFunction(
            self.families[family](draw),
            height=constants.get("L", 1) * draw.constant(1),
            wanted=draw.signed("wanted", 10),
            x=draw.fraction("x", 1, simplest=0.5),
            y=draw.fraction("y", 1),
            theta=draw.fraction("theta", simplest=0.5),
        )

    def audit(self, run: Run) -> Iterable[str]:
        function: IntervalFunction = run.instance
        grid = np.linspace(0, 1, 65)
        chords = np.diff(function(grid[None])) / np.diff(grid) / function.height
        if (np.diff(chords) < -1e-10).any():
            yield "f is not convex"
        if self.constants and (abs(chords) > 1 + 1e-10).any():
            yield "f is steeper than the Lipschitz constant"
        if not _has_subgradient(run) and not _chords_steepen_for_ever(function):
            yield "x is said to have no subgradient, but the slopes of its chords level off"

    def describe(self, run: Run) -> Mapping[str, object]:
        function: IntervalFunction = run.instance
        left, right = (float(end[0]) for end in function.subdifferential(function.x))
        found = {"subgradient at x": function.grad(function.x)} if _has_subgradient(run) else {}
        return {
            "f(x)": f"{function.height:.9g} · ({function.curve.formula}) on [0, 1]",
            **function.curve.numbers,
            "x": function.x,
            "y": function.y,
            "θ": function.theta,
            "slopes left and right of x": f"{left:.9g} and {right:.9g}",
            **found,
        }


def _chords_steepen_for_ever(function: IntervalFunction) -> bool:
    """Whether ever shorter chords from 0 keep gaining slope, as far as floats go."""
    lengths = 10.0 ** -np.arange(10, 300, 10)
    slopes = (function(lengths[None]) - function(np.zeros(1))) / lengths
    return bool(function.x[0] == 0 and (np.diff(slopes) < -function.height).all())
