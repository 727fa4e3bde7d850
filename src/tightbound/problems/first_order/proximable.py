"""Closed convex functions. Their families act on each coordinate alone, so a prox is explicit."""

from collections.abc import Sequence
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, as_float, divide, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import NotOfferedError, UnusableOutputError
from tightbound.pep.conditions import Interpolation
from tightbound.problems.arrays import clip
from tightbound.problems.first_order import interpolations
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.shape import Ramp, Shape, draw_start
from tightbound.problems.first_order.trajectory import ConvexOracle
from tightbound.problems.first_order.weighted_sum import Piece, Weights
from tightbound.problems.sets import Box, bounded

_FAR = 10**30


def huber(draw: Draw, start: Array, m: Array, k: Array) -> Shape:
    """Its curvature lies between m and k."""
    c = (k - m) * draw.fraction("curvature", len(start))
    h = draw.scale("threshold", 1e-4, 1e2, len(start))

    def value(u: Array) -> Array:
        inner = clip(u, -h, h)
        return m * dot(u, u) / 2 + dot(c * inner, u - inner / 2)

    return Shape(
        value=value,
        grad=lambda u: m * u + c * clip(u, -h, h),
        prox=lambda u, t: (u - t * c * clip(u / (1 + t * (m + c)), -h, h)) / (1 + t * m),
        start=start,
        formula="m‖u‖²/2 + Σ cᵢ · (uᵢ²/2 for |uᵢ| ≤ hᵢ, else hᵢ|uᵢ| − hᵢ²/2)",
        numbers={"m": m, "c": c, "h": h},
        slope=k * (1 + norm(start)),
        ramp=Ramp(m, c, h, 0 * c, 0 * c),
    )


def kink(draw: Draw, start: Array, m: Array, k: Array) -> Shape:
    """Its slopes reach k on either side of the origin."""
    up, down = (k * draw.fraction(side, len(start)) for side in ("right", "left"))

    def slope(u: Array) -> Array:
        return np.where(u > 0, up, np.where(u < 0, -down, 0 * u))

    return Shape(
        value=lambda u: m * dot(u, u) / 2 + dot(slope(u), u),
        grad=lambda u: m * u + slope(u),
        prox=lambda u, t: (u - clip(u, -t * down, t * up)) / (1 + t * m),
        start=start,
        formula="m‖u‖²/2 + Σ max(aᵢuᵢ, −bᵢuᵢ)",
        numbers={"m": m, "a": up, "b": down},
        slope=norm(up + down) + m,
        ramp=Ramp(m, 0 * up, 0 * up, up, down),
    )


FAMILIES = {"huber": huber, "kink": kink}


class Convex(FunctionClass, built_in=True):
    """Closed convex functions. `f.grad(x)` is some subgradient, and `f.prox(x, step)` the prox.

    Parikh and Boyd, "Proximal algorithms", 2014.

    Args:
        R: the greatest distance from the start to a minimiser. A part of a `SumOf` has none.
        mu: f − μ‖x‖²/2 is convex.

    >>> print(Convex(R=1, mu=2).assumptions()[0])
    f is closed and 2-strongly convex.
    """

    families = MappingProxyType(FAMILIES)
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


def root(pieces: Sequence[Piece], c: int, weights: Weights, to: Array) -> Array:
    """The y with c·y + Σ weight · (the piece's answer at y) = to."""
    sets = [region for k in weights if (region := pieces[k].shape.feasible)]
    terms = [(w, pieces[k]) for k, w in weights.items() if not pieces[k].shape.feasible]
    if len(sets) > 1:
        raise UnusableOutputError("an implicit step can heed one set; take them in turn")
    if not terms:
        return sets[0].project(to) if c else bounded(sets[0], "lmo").lmo(-to)
    if any(np.any(as_float(weight) < 0) for weight, _ in terms):
        raise UnusableOutputError(
            "an implicit step was taken on a function that need not be convex"
        )
    to = to - sum(weight * piece.tilt for weight, piece in terms)
    if c and len(weights) == 1 and (prox := terms[0][1].shape.prox):
        return prox(to, terms[0][0])
    each = ((weight, piece.shape.ramp) for weight, piece in terms)
    ramps = [Ramp(w * r.m, w * r.c, r.h, w * r.up, w * r.down) for w, r in each if r]
    if len(ramps) < len(terms) or not all(isinstance(region, Box) for region in sets):
        raise NotOfferedError("an implicit step on several parts")
    y = _inverse(c + sum(ramp.m for ramp in ramps), ramps, to)
    y = sets[0].project(y) if sets else y
    if np.any(abs(y) >= _FAR):
        raise NotOfferedError("a minimiser")
    return y


def _inverse(m: Array, ramps: Sequence[Ramp], to: Array) -> Array:
    """Beyond the kink the gradient is concave in |y|, so its inverse is the largest of lines."""
    to = to - clip(to, -sum(ramp.down for ramp in ramps), sum(ramp.up for ramp in ramps))
    lines = []
    for edge in (0 * to, *(ramp.h for ramp in ramps)):
        rise = abs(to) - sum(ramp.c * ramp.h * (ramp.h <= edge) for ramp in ramps)
        slope = m + sum(ramp.c * (ramp.h > edge) for ramp in ramps)
        lines.append(np.where((slope == 0) & (rise > 0), _FAR + 0 * to, divide(rise, slope)))
    return np.max(lines, axis=0) * np.where(to < 0, -1, 1)
