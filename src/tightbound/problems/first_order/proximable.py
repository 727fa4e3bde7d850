"""Convex functions whose prox has a closed form, since they act on each coordinate alone."""

import numpy as np

from tightbound.core.arithmetic import Array, dot, norm
from tightbound.core.draw import Draw
from tightbound.problems.arrays import clip
from tightbound.problems.first_order.shape import Shape


def huber(draw: Draw, start: Array, m: Array, k: Array, suffix: str = "") -> Shape:
    """Its curvature lies between m and k."""
    c = (k - m) * draw.fraction(f"curvature{suffix}", len(start))
    h = draw.scale(f"threshold{suffix}", 1e-4, 1e2, len(start))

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
    )


def kink(draw: Draw, start: Array, m: Array, k: Array, suffix: str = "") -> Shape:
    """Its slopes reach k on either side of the origin."""
    up, down = (k * draw.fraction(side + suffix, len(start)) for side in ("right", "left"))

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
    )


FAMILIES = {"huber": huber, "kink": kink}
