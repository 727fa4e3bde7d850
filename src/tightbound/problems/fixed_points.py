"""Nonexpansive operators. They are stated through x − A(x), which is 0 at a fixed point."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Condition, Interpolation
from tightbound.problems.arrays import clip
from tightbound.problems.first_order.interpolations import contracts
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.operators import (
    OperatorClass,
    OperatorOracle,
    ScaledOperator,
    linear,
    shape_of,
)


def rotation(draw: Draw, rho: Array) -> Shape:
    s = draw.uniform("tangent of half the angle", -1, 1, simplest=1)
    r = rho * draw.uniform("gain", -1, 1, simplest=1) / (1 + s * s)
    cos, sin = r * (1 - s * s), r * 2 * s
    shape = shape_of(linear(draw, 1 - cos, sin, -sin, 1 - cos))
    return replace(shape, formula="u − M u", numbers={"M": np.array([[cos, -sin], [sin, cos]])})


def reflection(draw: Draw, rho: Array) -> Shape:
    """It reflects near the fixed point, and further out it shifts."""
    h, c = draw.scale("threshold", 1e-4, 1), 2 * draw.fraction("strength")
    return Shape(
        value=lambda u: 0 * u[0],
        grad=lambda u: u - rho * (u - c * clip(u, -h, h)),
        start=draw_start(draw, 1),
        formula="u − ρ (u − c clip(u, −h, h))",
        numbers={"ρ": rho, "c": c, "h": h},
        prox=lambda u, t: (
            (u - t * rho * c * clip(u / (1 + t * (1 - rho + rho * c)), -h, h)) / (1 + t * (1 - rho))
        ),
    )


class _Map(ScaledOperator):
    name = "x − A(x)"

    def __call__(self, x: Array) -> Array:
        return x - self.grad(x)


class _MapOracle(OperatorOracle):
    def __call__(self, x: Array) -> Array:
        return x - self.grad(x)


class Nonexpansive(OperatorClass, built_in=True):
    """Operators with ‖A(x) − A(y)‖ ≤ ρ‖x − y‖, and a fixed point within R of the start.

    An algorithm is `method(A, x, ...)`, and calls `A(x)`. `residual` is ‖x − A(x)‖, and
    `A.resolvent(x, step)` is that of I − A: the y with y + step · (y − A(y)) = x.

    Bauschke and Combettes, "Convex analysis and monotone operator theory in Hilbert spaces", 2017,
    chapters 4 and 5.

    Args:
        R: the greatest distance from the start to a fixed point.
        rho: below 1 for a contraction.

    >>> print(Nonexpansive(R=2).assumptions()[0])
    A is 1-Lipschitz.
    """

    families = MappingProxyType({"rotation": rotation, "reflection": reflection})
    instance = _Map
    oracle = _MapOracle
    interpolation = Interpolation(
        "Lipschitz operator",
        [Condition("A is {rho}-Lipschitz.", contracts, "lipschitz")],
        "Kirszbraun's extension theorem",
    )

    def __init__(self, R: object, rho: object = 1) -> None:
        super().__init__(R=R, rho=rho)

    def assumptions(self) -> Sequence[str]:
        start = f"The start is within {self.constants['R']} of a fixed point x* of A."
        return (*self.promises(), start)

    def conditions(self) -> Sequence[sympy.Basic]:
        return [*super().conditions(), sympy.Le(self.constants["rho"], 1, evaluate=False)]

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        shape = self.families[family](draw, constants["rho"] * draw.constant(1))
        return self.placed(shape, draw, constants["R"], 1)
