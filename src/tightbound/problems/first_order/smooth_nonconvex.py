"""Smooth functions that need not be convex, and their families."""

from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, cos, dot, exp, floor, sin
from tightbound.core.draw import Draw
from tightbound.problems.first_order import interpolations, smooth_convex
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.shape import Shape, ShapeFamily, draw_start
from tightbound.problems.matrices import diagonal


def cosine(draw: Draw) -> Shape:
    d = draw.size("d", 1, 2)
    w = draw.scale("width", 1e-2, 1, d)
    return Shape(
        value=lambda u: dot(w**2, 1 - cos(u / w)),
        grad=lambda u: w * sin(u / w),
        hessian=lambda u: diagonal(cos(u / w)),
        start=draw_start(draw, d),
        formula="Σ wᵢ² (1 − cos(uᵢ/wᵢ))",
        numbers={"w": w},
    )


def gaussian_well(draw: Draw) -> Shape:
    d, w = draw.size("d", 1, 3), draw.scale("width", 1e-2, 1)

    def bell(u: Array) -> Array:
        return exp(-dot(u, u) / (2 * w**2))

    return Shape(
        value=lambda u: w**2 * (1 - bell(u)),
        grad=lambda u: bell(u) * u,
        hessian=lambda u: bell(u) * (diagonal(1 + 0 * u) - u[:, None] * u[None] / w**2),
        start=draw_start(draw, d),
        formula="w² (1 − exp(−‖u‖²/(2w²)))",
        numbers={"w": w},
    )


def staircase(draw: Draw) -> Shape:
    """A bowl, and beyond its rim a slope that dips and recovers again and again."""
    draw.fixed_size("d", 1)
    stairs, depth = draw.integers("stairs", 0, 127), draw.fraction("curvature")
    tread_in_rims = draw.scale("tread", 0.1, 2)
    rim = draw.fraction("start_radius") * 999 / 1000 + draw.constant(0.001)
    rim = rim / (1 + stairs * tread_in_rims)
    tread = rim * tread_in_rims

    def located(u: Array) -> tuple[Array, Array, Array]:
        """The part of |u| in the bowl, the number of whole treads beyond it, and the rest."""
        inside = np.minimum(abs(u), rim)
        whole = floor((abs(u) - inside) / tread)
        return inside, whole, abs(u) - inside - whole * tread

    def grad(u: Array) -> Array:
        inside, _, rest = located(u)
        slope = inside - depth * np.minimum(rest, tread - rest)
        return np.where(u < 0, -slope, slope)

    def value(u: Array) -> Array:
        inside, whole, rest = located(u)
        dip = np.where(2 * rest <= tread, rest**2 / 2, tread**2 / 4 - (tread - rest) ** 2 / 2)
        return (inside * (abs(u) - inside / 2) - depth * (whole * tread**2 / 4 + dip))[0]

    start = draw.constant(1, 1) * (rim + stairs * tread)
    formula = "u²/2 up to |u| = rim; then curvature −c and +c in turn, each for half a tread"
    return Shape(value, grad, start, formula, {"rim": rim, "tread": tread, "c": depth})


def shelf(draw: Draw) -> Shape:
    """A long gentle slope that ends in a drop, so that a small gradient is followed by a large."""
    draw.fixed_size("d", 1)
    # The length is in steps of size 1, so that it alone sets when the drop comes.
    length, gentle = draw.scale("length", 1, 1e4), draw.scale("slope", 1e-6, 1)
    rim = 1 / (2 + (length - 1) * gentle)
    slope, edge = gentle * rim, (2 - gentle) * rim

    def grad(u: Array) -> Array:
        size = np.minimum(abs(u), np.maximum(2 * rim - abs(u), slope))
        return np.where(u < 0, -size, size)

    def value(u: Array) -> Array:
        bowl, drop = np.minimum(abs(u), rim), np.minimum(np.maximum(abs(u), rim), edge)
        fallen = bowl**2 / 2 + (rim**2 - (2 * rim - drop) ** 2) / 2
        return (fallen + slope * (np.maximum(abs(u), edge) - edge))[0]

    formula = "u²/2 up to |u| = rim; then curvature −1, until the slope has fallen to s"
    return Shape(value, grad, draw.constant(1, 1), formula, {"rim": rim, "s": slope})


FAMILIES: dict[str, ShapeFamily] = {
    "quadratic": smooth_convex.quadratic,
    "asymmetric-huber": smooth_convex.asymmetric_huber,
    "staircase": staircase,
    "cosine": cosine,
    "gaussian-well": gaussian_well,
    "shelf": shelf,
    "dense-quadratic": smooth_convex.dense_quadratic,
}


class Smooth(FunctionClass, built_in=True):
    """Functions with an L-Lipschitz gradient, convex or not.

    Nesterov, "Lectures on convex optimization", 2018, section 1.2.

    Args:
        L: the gradient's Lipschitz constant.
        R: the greatest distance from the start to a minimiser.

    >>> print(Smooth(L=1, R=2).assumptions()[0])
    f need not be convex, and its gradient is 1-Lipschitz.
    """

    families = MappingProxyType(FAMILIES)
    interpolation = interpolations.SMOOTH

    def __init__(self, L: object, R: object) -> None:
        super().__init__(L=L, R=R)
