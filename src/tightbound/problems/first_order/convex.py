"""Convex functions with no limit on their gradient's change."""

from types import MappingProxyType
from typing import Any

from tightbound.core.arithmetic import Array, dot, first_largest
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Condition, Interpolation, Sample
from tightbound.problems.first_order import interpolations, proximable, smooth_convex
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.first_order.trajectory import ProximalOracle


class Convex(FunctionClass, built_in=True):
    """Closed convex functions. `f.grad(x)` is some subgradient, and `f.prox(x, step)` the prox.

    Parikh and Boyd, "Proximal algorithms", 2014.

    Args:
        R: the greatest distance from the start to a minimiser. A part of a `SumOf` has none.
        mu: f − μ‖x‖²/2 is convex.

    >>> print(Convex(R=1, mu=2).assumptions()[0])
    f is closed and 2-strongly convex.
    """

    families = MappingProxyType(proximable.FAMILIES)
    oracle = ProximalOracle
    takes_families = False
    calls = MappingProxyType(
        {"__call__": "value", "value": "value", "grad": "answer", "prox": "implicit"}
    )
    is_outermost = True

    def __init__(self, R: object = None, mu: object = 0) -> None:
        super().__init__(**({"mu": mu} if mu != 0 else {}), R=R)

    @property
    def interpolation(self) -> Interpolation:
        return interpolations.closed_convex(strongly="mu" in self.constants)

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        m = constants.get("mu", 0) / constants["L"] * draw.constant(1)
        start = draw_start(draw, draw.size("d", 1, 3))
        shape: Shape = self.families[family](draw, start, m, draw.constant(1))
        return shape


def _tangent_leaves_room(a: Sample, minimiser: Sample, L: Any) -> tuple[Any, Any]:
    below = minimiser.value - a.value - a.answer @ (minimiser.x - a.x)
    return a.answer @ a.answer, 2 * L * below


def largest_square(draw: Draw) -> Shape:
    start = draw_start(draw, draw.size("d", 1, 8))

    def grad(u: Array) -> Array:
        return u * first_largest(abs(u))

    return Shape(lambda u: dot(grad(u), u) / 2, grad, start, "max uᵢ²/2")


class ConvexQuadraticGrowth(FunctionClass, built_in=True):
    """Convex functions, smooth or not, with f(x) − f* ≤ L‖x − x*‖²/2. This is the class QG⁺.

    Goujaud, Taylor and Dieuleveut, "Optimal first-order methods for convex functions with a
    quadratic upper bound", 2022.

    Args:
        L: the curvature of the parabola above f.
        R: the greatest distance from the start to x*.

    >>> print(ConvexQuadraticGrowth(L=3, R=1).assumptions()[1])
    f(x) − f* ≤ 3‖x − x*‖²/2.
    """

    families = MappingProxyType({**smooth_convex.FAMILIES, "largest-square": largest_square})
    interpolation = Interpolation(
        "convex function of quadratic growth",
        [
            Condition("f is convex.", interpolations.convex, "f"),
            Condition("f(x) − f* ≤ {L}‖x − x*‖²/2.", _tangent_leaves_room, "growth", True),
        ],
        theorem="the interpolation theorem of Goujaud, Taylor and Dieuleveut",
        is_single_valued=False,
    )
    is_outermost = True

    def __init__(self, L: object, R: object) -> None:
        super().__init__(L=L, R=R)
