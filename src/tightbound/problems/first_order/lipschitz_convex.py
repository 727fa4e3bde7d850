"""Lipschitz convex functions, and their families."""

from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import (
    Array,
    dot,
    exp,
    first_largest,
    indices,
    log,
    matvec,
    norm,
    unit,
)
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Interpolation
from tightbound.problems.arrays import clip
from tightbound.problems.first_order import interpolations
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.shape import (
    Shape,
    ShapeFamily,
    draw_direction,
    draw_rows,
    draw_start,
    one_per_step,
)
from tightbound.problems.first_order.trajectory import ConvexOracle
from tightbound.problems.matrices import draw_axis


def _sign(u: Array, at_zero: Array) -> Array:
    return np.where(u > 0, 1, np.where(u < 0, -1, at_zero))


def _draw_kink(draw: Draw) -> Array:
    """Which subgradient of |u| the oracle gives at 0."""
    return draw.uniform("kink", -1, 1)


def _draw_slopes(draw: Draw, d: int) -> tuple[Array, Array]:
    left, right = draw.fraction("left_slope", d), draw.fraction("right_slope", d)
    length = np.maximum(norm(np.maximum(left, right)), draw.constant(1))
    return left / length, right / length


def weighted_l1(draw: Draw) -> Shape:
    d = draw.size("d", 1, 4)
    (a, b), kink = _draw_slopes(draw, d), _draw_kink(draw)
    at_zero = kink * np.where(kink < 0, a, b)
    return Shape(
        value=lambda u: np.maximum(-a * u, b * u).sum(axis=0),
        grad=lambda u: np.where(u > 0, b, np.where(u < 0, -a, at_zero)),
        start=draw_start(draw, d),
        formula="Σ max(−aᵢuᵢ, bᵢuᵢ), with slope s at the kinks",
        numbers={"a": a, "b": b, "s": at_zero},
        prox=lambda u, t: u - clip(u, -t * a, t * b),
    )


def max_norm(draw: Draw) -> Shape:
    """A step corrects one coordinate, so with one coordinate per step little is gained."""
    d, kink = draw.size("d", 2, one_per_step(draw)), _draw_kink(draw)
    one = draw.constant(1)
    return Shape(
        value=lambda u: abs(u).max(axis=0),
        grad=lambda u: one * first_largest(abs(u)) * _sign(u, kink),
        start=draw_start(draw, d),
        formula="max |uᵢ|, with the subgradient of the first largest entry (slope s at 0)",
        numbers={"s": kink},
    )


def max_affine(draw: Draw) -> Shape:
    d, count = draw.size("d", 1, 4), draw.size("rows", 2, 6)
    a, b = draw_rows(draw, "rows", count, d), draw.fraction("offset", count, simplest=0)

    def value(u: Array) -> Array:
        return np.maximum((matvec(a, u) - b).max(axis=0), 0 * b[0])

    def grad(u: Array) -> Array:
        pieces = matvec(a, u) - b
        return (a * (first_largest(pieces) & (pieces >= 0))[:, None]).sum(axis=0)

    formula = "max(0, maxᵢ (aᵢ·u − bᵢ)), with the subgradient of the first largest piece"
    return Shape(value, grad, draw_start(draw, d), formula, {"a": a, "b": b})


def wedge(draw: Draw) -> Shape:
    """Two faces of full slope meet in a valley, and a step down one climbs the other."""
    draw.fixed_size("d", 2)
    a, b = draw_axis(draw, 2, 0), draw_direction(draw, "face", 2)

    def value(u: Array) -> Array:
        return np.maximum(np.maximum(u[0], dot(b, u)), 0 * u[0])

    def grad(u: Array) -> Array:
        return np.where(u[0] >= dot(b, u), a, b) * (value(u) > 0)

    return Shape(value, grad, draw_start(draw, 2), "max(0, u₁, b·u)", {"b": b})


def euclidean_norm(draw: Draw) -> Shape:
    d, slope = draw.size("d", 2, 8), draw.fraction("slope")
    return Shape(
        *(lambda u: slope * norm(u), lambda u: slope * unit(u), draw_start(draw, d)),
        formula="s‖u‖",
        numbers={"s": slope},
        prox=lambda u, t: u - np.minimum(t * slope, norm(u)) * unit(u),
    )


def rounded_l1(draw: Draw) -> Shape:
    d = draw.size("d", 1, 3)
    (a, b), delta = _draw_slopes(draw, d), draw.scale("delta", 1e-6, 2)

    def grad(u: Array) -> Array:
        return clip(u / delta, -a, b)

    def value(u: Array) -> Array:
        return dot(grad(u), u - delta * grad(u) / 2)

    formula = "Σ (uᵢ²/(2δ) while its slope is in [−aᵢ, bᵢ], continued by its tangents)"
    return Shape(
        *(value, grad, draw_start(draw, d), formula, {"a": a, "b": b, "δ": delta}),
        prox=lambda u, t: u - t * clip(u / (delta + t), -a, b),
    )


def soft_max_norm(draw: Draw) -> Shape:
    """The max norm made differentiable. Offsets break its ties, which would share a step out."""
    d, tilt = draw.size("d", 2, one_per_step(draw)), draw.scale("tilt", 1e-6, 1, simplest=1e-4)
    tau = tilt * draw.scale("softness", 1e-4, 10, simplest=1e-4)
    offsets = tilt * draw.constant(1, d) * indices(draw.constant(1, d)) / d

    def weights(u: Array) -> tuple[Array, Array, Array]:
        shift = (abs(u) - offsets).max(axis=0)
        level = offsets + shift
        return exp((u - level) / tau), exp((-u - level) / tau), shift

    def soft_max(u: Array) -> Array:
        up, down, shift = weights(u)
        return shift + tau * log((up + down).sum(axis=0))

    def grad(u: Array) -> Array:
        up, down, _ = weights(u)
        return (up - down) / (up + down).sum(axis=0)

    formula = "τ ln Σ exp(−bᵢ/τ) cosh(uᵢ/τ), less its value at 0"
    start, numbers = draw_start(draw, d), {"b": offsets, "τ": tau}
    return Shape(lambda u: soft_max(u) - soft_max(0 * u), grad, start, formula, numbers)


DIFFERENTIABLE: dict[str, ShapeFamily] = {"rounded-l1": rounded_l1, "soft-max-norm": soft_max_norm}
FAMILIES: dict[str, ShapeFamily] = {
    "weighted-l1": weighted_l1,
    "rounded-l1": rounded_l1,
    "wedge": wedge,
    "max-norm": max_norm,
    "max-affine": max_affine,
    "euclidean-norm": euclidean_norm,
}


class LipschitzConvex(FunctionClass, built_in=True):
    """Convex functions that are L-Lipschitz. At a kink `f.grad` gives some subgradient.

    Bubeck, "Convex optimization: algorithms and complexity", 2015, section 3.1.

    Args:
        L: the limit on a subgradient's norm.
        R: the greatest distance from the start to a minimiser.
        differentiable: leave out the functions with kinks.

    >>> print(LipschitzConvex(L=1, R=2).assumptions()[0])
    f is convex and 1-Lipschitz.
    """

    is_smooth = False
    oracle = ConvexOracle

    def __init__(self, L: object, R: object = None, *, differentiable: bool = False) -> None:
        super().__init__(L=L, R=R)
        self.differentiable, self.is_proximable = differentiable, not differentiable
        self.families = MappingProxyType(DIFFERENTIABLE if differentiable else FAMILIES)

    @property
    def interpolation(self) -> Interpolation:
        return interpolations.lipschitz_convex(differentiable=self.differentiable)
