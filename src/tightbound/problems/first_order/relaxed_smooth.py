"""Functions whose curvature may grow with their gradient."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, norm
from tightbound.core.draw import Draw
from tightbound.core.problem import Family
from tightbound.core.run import Run
from tightbound.problems.constants import positive
from tightbound.problems.first_order import smooth_convex, smooth_nonconvex
from tightbound.problems.first_order.audit import points_to_try, sizes_at
from tightbound.problems.first_order.classes import FirstOrderClass
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.first_order.trajectory import Trajectory

_MOST_GROWTH = 12  # the exponent at which a wall stops steepening
_TOLERANCE = 1e-9


def _excess(z: Array) -> Array:
    """eᶻ − 1 − z, whose terms cancel near 0."""
    series = z * z / 2 * (1 + z / 3 * (1 + z / 4 * (1 + z / 5 * (1 + z / 6 * (1 + z / 7)))))
    return np.where(z < 0.01, series, np.expm1(z) - z)


def _exponential(draw: Draw, rate: Array, *, falls: bool) -> Shape:
    """The curvature is 1 + rate·|slope| up to a rim on each side. Then it is 0, or the opposite."""
    d = draw.size("d", 1, 2)
    left, right = (
        np.minimum(draw.scale(side, 1e-3, 30, d), _MOST_GROWTH / rate) for side in ("left", "right")
    )

    def located(u: Array) -> tuple[Array, Array, Array]:
        """The part of |u| within the rim, the rest, and where the slope is the same within it."""
        inside = np.minimum(abs(u), np.where(u < 0, left, right))
        beyond = abs(u) - inside
        return inside, beyond, np.maximum(inside - beyond, 0) if falls else inside

    def grad(u: Array) -> Array:
        return np.sign(u) * np.expm1(rate * located(u)[2]) / rate

    def value(u: Array) -> Array:
        inside, beyond, alike = (rate * length for length in located(u))
        further = _excess(inside) - _excess(alike) if falls else beyond * np.expm1(inside)
        return (_excess(inside) + further).sum(axis=0) / rate**2

    after = "falling again in the same way to 0" if falls else "constant"
    formula = f"Σ ψ(uᵢ), with |ψ′| = (exp(a|u|) − 1)/a from −left to right, and then {after}"
    steepest = np.expm1(rate * np.maximum(left, right).max(axis=0)) / rate
    numbers = {"a": rate, "left": left, "right": right}
    return Shape(value, grad, draw_start(draw, d), formula, numbers, slope=steepest)


def wall(draw: Draw, rate: Array) -> Shape:
    return _exponential(draw, rate, falls=False)


def cliff(draw: Draw, rate: Array) -> Shape:
    return _exponential(draw, rate, falls=True)


class RelaxedSmooth(FirstOrderClass, built_in=True):
    """(L₀, L₁)-smooth functions: ‖∇²f(x)‖ ≤ L₀ + L₁‖∇f(x)‖ almost everywhere.

    The families are exponential walls and cliffs, and those of L₀-smooth functions.

    Args:
        L0: the limit on the curvature where the gradient is 0.
        L1: how fast that limit grows with the gradient's norm.
        R: the greatest distance from the start to a minimiser; without it, any.
        convex: leave out the functions that are not convex.

    >>> print(RelaxedSmooth(L0=2, L1=3).assumptions()[0])
    f need not be convex, and ‖∇²f(x)‖ ≤ 2 + (3)·‖∇f(x)‖.
    """

    def __init__(self, L0: object, L1: object, R: object = None, *, convex: bool = False) -> None:
        super().__init__(L0=L0, L1=L1, **({} if R is None else {"R": R}))
        self.convex = convex
        smooth = smooth_convex.FAMILIES if convex else smooth_nonconvex.FAMILIES
        steep = {"wall": wall} if convex else {"wall": wall, "cliff": cliff}
        self.families = MappingProxyType(dict[str, Family]({**smooth, **steep}))

    def conditions(self) -> Sequence[sympy.Basic]:
        return positive(self.constants.values())

    def assumptions(self) -> Sequence[str]:
        L0, L1, *R = self.constants.values()
        kind = "is convex" if self.convex else "need not be convex"
        start = f"The start is within {R[0]} of" if R else "f has"
        return (
            f"f {kind}, and ‖∇²f(x)‖ ≤ {L0} + ({L1})·‖∇f(x)‖.",
            f"{start} a minimiser x*, with value f*.",
        )

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        L0, L1, make = constants["L0"], constants["L1"], self.families[family]
        R = constants["R"] if "R" in constants else draw.scale("radius", 1e-3, 1e3) / L1
        shape = make(draw, L1 * R * draw.constant(1)) if make in (wall, cliff) else make(draw)
        return self.placed(shape, draw, R, L0)

    def audit(self, run: Run) -> Iterator[str]:
        """By Grönwall's inequality the bound on the Hessian limits f's distance from a tangent."""
        assert isinstance(run, Trajectory)
        f, (L0, L1) = run.f, (run.setup.constants[role] for role in ("L0", "L1"))
        if f.reach(f.start) > f.radius + _TOLERANCE * f.position_size(0):
            yield "the start is further than R from the minimiser"
        points = points_to_try(run)
        near = [(x, x + side / L1) for x in points for side in (0.1, -0.1)]
        for x, y in [*near, *zip(points, [*points[1:], points[0]], strict=True)]:
            slack = _TOLERANCE * (sizes_at(f, x).value + sizes_at(f, y).value)
            limit = (L0 + L1 * norm(f.grad(x))) * _excess(min(L1 * norm(y - x), 100)) / L1**2
            above = f.divergence(y, x)
            if abs(above) > limit * (1 + _TOLERANCE) + slack:
                yield "the curvature is over L0 + L1·‖∇f‖"
            if f.gap(x) < -slack or (self.convex and above < -slack):
                yield "f* is not the minimum, or f is not convex as promised"

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * sizes.get("d", 1) * sizes.get("rows", 2)

    def __repr__(self) -> str:
        return super().__repr__()[:-1] + (", convex=True)" if self.convex else ")")
