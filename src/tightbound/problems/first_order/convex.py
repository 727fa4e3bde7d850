"""Convex functions with no limit on their gradient's change."""

from types import MappingProxyType

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Interpolation
from tightbound.problems.first_order import interpolations, proximable
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.first_order.trajectory import ConvexOracle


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
    oracle = ConvexOracle
    is_proximable = True
    takes_families = False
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
