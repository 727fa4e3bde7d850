"""Convex shapes whose gradient is 1-Lipschitz."""

from dataclasses import replace
from functools import cache

import numpy as np

from tightbound.core.arithmetic import Array, dot, exp, indices, log, matvec, unit
from tightbound.core.draw import Draw
from tightbound.problems.arrays import clip
from tightbound.problems.first_order.shape import (
    Shape,
    ShapeFamily,
    draw_reflection,
    draw_rows,
    draw_start,
    one_per_step,
)
from tightbound.problems.matrices import diagonal

_LARGEST_SHOWN = 20  # the side of a matrix


def _separable(c: Array, start: Array) -> Shape:
    return Shape(
        value=lambda u: dot(u, c * u) / 2,
        grad=lambda u: c * u,
        hessian=lambda u: diagonal(c),
        start=start,
        formula="Σ cᵢuᵢ²/2",
        numbers={"c": c},
        prox=lambda u, t: u / (1 + t * c),
        is_quadratic=True,
    )


def quadratic(draw: Draw) -> Shape:
    d = draw.size("d", 1, 3)
    return _separable(draw.fraction("curvature", d), draw_start(draw, d))


def _clipped_slope(draw: Draw, left: Array, right: Array, formula: str, **numbers: Array) -> Shape:
    def grad(u: Array) -> Array:
        return clip(u, -left, right)

    def value(u: Array) -> Array:
        return dot(grad(u), u - grad(u) / 2)

    start = draw_start(draw, len(left))
    return Shape(value, grad, start, formula, numbers, prox=lambda u, t: u - t * grad(u / (1 + t)))


def huber(draw: Draw) -> Shape:
    delta = draw.scale("delta", 1e-6, 2, draw.size("d", 1, 2))
    formula = "Σ (uᵢ²/2 for |uᵢ| ≤ δᵢ, else δᵢ|uᵢ| − δᵢ²/2)"
    return _clipped_slope(draw, delta, delta, formula, δ=delta)


def asymmetric_huber(draw: Draw) -> Shape:
    d = draw.size("d", 1, 2)
    a, b = draw.scale("left", 1e-6, 2, d), draw.scale("right", 1e-6, 2, d)
    formula = "Σ (uᵢ²/2 for −aᵢ ≤ uᵢ ≤ bᵢ, continued by its tangents)"
    return _clipped_slope(draw, a, b, formula, a=a, b=b)


def piecewise_quadratic(draw: Draw) -> Shape:
    """Any curvature in [0, 1] on each of a few intervals on either side of the minimiser."""
    draw.fixed_size("d", 1)
    pieces = draw.size("pieces", 2, 4)
    c = draw.fraction("curvature", (pieces, 2))
    widths = draw.scale("width", 1e-3, 1, (pieces - 1, 2))
    knots = np.concatenate([0 * widths[:1], np.cumsum(widths, axis=0)])

    def past_knots(u: Array) -> tuple[Array, Array]:
        past = np.maximum(np.concatenate([u, -u]) - knots, 0 * knots)
        return past, np.concatenate([np.minimum(past[:-1], widths), past[-1:]])

    def grad(u: Array) -> Array:
        sides = (c * past_knots(u)[1]).sum(axis=0)
        return sides[:1] - sides[1:]

    def value(u: Array) -> Array:
        past, within = past_knots(u)
        return (c * within * (past - within / 2)).sum(axis=(0, 1))

    formula = "the piecewise quadratic whose curvature is cⱼ from |u| = knotⱼ on"
    numbers = {
        f"{name} {side}": values[:, index]
        for index, side in enumerate(("for u > 0", "for u < 0"))
        for name, values in (("knots", knots), ("c", c))
    }
    return Shape(value, grad, draw_start(draw, 1), formula, numbers)


def dense_quadratic(draw: Draw) -> Shape:
    d = draw.size("d", 2, 12)
    c, reflect = draw.fraction("curvature", d), draw_reflection(draw, d)

    def grad(u: Array) -> Array:
        return reflect(c * reflect(u))

    @cache
    def matrix() -> Array:
        return np.array([grad(column) for column in diagonal(draw.constant(1, d))])

    if draw.batch or d > _LARGEST_SHOWN:
        formula = "Σ cᵢ(Hu)ᵢ²/2, where H reflects along v"
        numbers = {"c": c, "v": draw.values["mirror"]}
    else:
        formula, numbers = "uᵀAu/2", {"A": matrix()}
    return Shape(
        value=lambda u: dot(reflect(u), c * reflect(u)) / 2,
        grad=grad,
        hessian=lambda u: matrix(),
        start=draw_start(draw, d),
        formula=formula,
        numbers=numbers,
        prox=lambda u, t: reflect(reflect(u) / (1 + t * c)),
        is_quadratic=True,
    )


def log_sum_exp(draw: Draw) -> Shape:
    d, count = draw.size("d", 1, 6), draw.size("rows", 1, 6)
    rows, tau = draw_rows(draw, "rows", count, d), draw.scale("tau", 1e-4, 1)
    both = np.concatenate([rows, -rows])
    columns = both.swapaxes(0, 1)

    def weights(u: Array) -> tuple[Array, Array]:
        scores = matvec(both, u) / tau
        return exp(scores - scores.max(axis=0)), scores.max(axis=0)

    def value(u: Array) -> Array:
        w, shift = weights(u)
        return tau**2 * (shift + log(w.sum(axis=0) / len(w)))

    def grad(u: Array) -> Array:
        w = weights(u)[0]
        return tau * matvec(columns, w) / w.sum(axis=0)

    def hessian(u: Array) -> Array:
        w, centred = weights(u)[0], both - grad(u) / tau
        spread = (w[:, None, None] * centred[:, :, None] * centred[:, None]).sum(axis=0)
        return spread / w.sum(axis=0)

    formula = "τ² ln meanᵢ cosh(aᵢ·u/τ)"
    return Shape(value, grad, draw_start(draw, d), formula, {"a": rows, "τ": tau}, hessian)


def nesterov_chain(draw: Draw) -> Shape:
    """Each gradient reveals one more coordinate, whatever the first-order method."""
    d = draw.size("d", 2, min(one_per_step(draw, 2), 64))
    zero, ones = draw.constant(0, 1), draw.constant(1, d)

    def links(u: Array) -> Array:
        return np.concatenate([u, zero]) - np.concatenate([zero, u])

    def grad(u: Array) -> Array:
        differences = links(u)
        return (differences[:-1] - differences[1:]) / 4

    start = draw.fraction("start_radius") * unit(ones * (d - indices(ones)))
    formula = "(u₁² + Σ (uᵢ₊₁ − uᵢ)² + u_d²)/8"
    return Shape(lambda u: dot(links(u), links(u)) / 8, grad, start, formula, is_quadratic=True)


def chebyshev(draw: Draw) -> Shape:
    """The spectrum on which no polynomial of degree d − 1 is small, so no Krylov method is fast."""
    d = draw.size("d", 2, min(one_per_step(draw), 64))
    ones = draw.constant(1, d)
    c = ones * draw.arithmetic.convert(np.sin(np.pi / 2 * indices(ones) / (d - 1)) ** 2)
    is_inner = (indices(ones) > 0) & (indices(ones) < d - 1)
    # Weights of 1/λ are the worst for the gap, where the floor stands for μ/(L − μ).
    weights = (1 + is_inner * ones * 2 / 5) / (c + draw.scale("floor", 1e-4, 1e3))
    return _separable(c, draw.fraction("start_radius") * unit(weights))


def strengthened(shape: Shape, ratio: Array) -> Shape:
    """A 1-smooth convex shape made `ratio`-strongly convex. Every such function has this form."""
    rest, inner = 1 - ratio, shape.hessian

    def prox(u: Array, t: Array) -> Array:
        assert shape.prox is not None
        return shape.prox(u / (1 + t * ratio), t * rest / (1 + t * ratio))

    def hessian(u: Array) -> Array:
        assert inner is not None
        return rest * inner(u) + diagonal(ratio + 0 * u)

    return replace(
        shape,
        value=lambda u: ratio * dot(u, u) / 2 + rest * shape.value(u),
        grad=lambda u: ratio * u + rest * shape.grad(u),
        hessian=hessian if inner else None,
        prox=prox if shape.prox else None,
        formula=f"m‖u‖²/2 + (1 − m) · {shape.formula}",
        numbers={"m": ratio, **shape.numbers},
    )


FAMILIES: dict[str, ShapeFamily] = {
    "quadratic": quadratic,
    "huber": huber,
    "asymmetric-huber": asymmetric_huber,
    "piecewise-quadratic": piecewise_quadratic,
    "dense-quadratic": dense_quadratic,
    "log-sum-exp": log_sum_exp,
    "nesterov-chain": nesterov_chain,
    "chebyshev": chebyshev,
}
