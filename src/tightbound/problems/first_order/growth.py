"""Classes that are defined by how a function grows away from its minimiser."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, cos, dot, first_largest, sin, sqrt
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Condition, Interpolation, Sample
from tightbound.problems.arrays import clip
from tightbound.problems.first_order import interpolations, smooth_convex
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.first_order.trajectory import ConvexOracle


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
    oracle = ConvexOracle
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


class _BeyondStrongConvexity(FunctionClass, built_in=True):
    """Its families are the strongly convex ones, and others that take μ/L."""

    is_outermost = True
    takes_families = False

    def conditions(self) -> Sequence[sympy.Basic]:
        ordered = sympy.Le(self.constants["mu"], self.constants["L"], evaluate=False)
        return [*super().conditions(), ordered]

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        m = constants["mu"] / constants["L"] * draw.constant(1)
        if family in smooth_convex.FAMILIES:
            return smooth_convex.strengthened(self.families[family](draw), m)
        shape: Shape = self.families[family](draw, m)
        return shape


def _dominates_the_gap(a: Sample, minimiser: Sample, mu: Any) -> tuple[Any, Any]:
    return 2 * mu * (a.value - minimiser.value), a.answer @ a.answer


def terraces(draw: Draw, m: Array) -> Shape:
    """A bowl whose slope falls until the inequality is tight, stays tight, and steepens again."""
    draw.fixed_size("d", 1)
    rim, c = draw.scale("rim", 1e-2, 1), draw.scale("concavity", 1e-3, 1)
    fall = rim * (1 - sqrt(m * (c + 1) / (c + m))) / c
    widths = (rim, fall, draw.scale("terrace", 1e-3, 1))
    curvatures = (1 + 0 * m, -c, m, m + (1 - m) * draw.fraction("steepening"))

    def pieces(u: Array) -> Any:
        past = abs(u)
        for width, curvature in zip((*widths, None), curvatures, strict=True):
            within = past if width is None else np.minimum(past, width)
            yield curvature, past, within
            past = past - within

    return Shape(
        value=lambda u: np.sum([c * w * (past - w / 2) for c, past, w in pieces(u)], axis=(0, 1)),
        grad=lambda u: np.where(u < 0, -1, 1) * sum(c * w for c, _, w in pieces(u)),
        start=draw_start(draw, 1),
        formula="the even function whose curvature is cⱼ over each of these widths, and then c₄",
        numbers={"widths": np.array(widths), "c": np.array(curvatures)},
    )


def valley(draw: Draw, m: Array) -> Shape:
    """Its floor is a box of minimisers, so a method need not come near x*."""
    d = draw.size("d", 1, 2)
    w, c = draw.scale("floor", 1e-3, 1, d), m + (1 - m) * draw.fraction("steepening", d)

    def beyond(u: Array) -> Array:
        return u - clip(u, -w, w)

    return Shape(
        value=lambda u: dot(c * beyond(u), beyond(u)) / 2,
        grad=lambda u: c * beyond(u),
        start=draw_start(draw, d),
        formula="Σ cᵢ·max(|uᵢ| − wᵢ, 0)²/2",
        numbers={"c": c, "w": w},
    )


class PolyakLojasiewicz(_BeyondStrongConvexity, built_in=True):
    """Smooth functions, convex or not, with ‖∇f(x)‖² ≥ 2μ(f(x) − f*).

    Karimi, Nutini and Schmidt, "Linear convergence of gradient and proximal-gradient methods under
    the Polyak-Łojasiewicz condition", 2016.

    There may be many minimisers. `distance` is to one of them, x*, which need not be the nearest.

    Args:
        L: the gradient's Lipschitz constant.
        mu: the constant of the inequality.
        R: the greatest distance from the start to a minimiser; without it, any.

    >>> print(PolyakLojasiewicz(L=3, mu=1).assumptions()[1])
    ‖∇f(x)‖² ≥ 2·1·(f(x) − f*).
    """

    families = MappingProxyType({**smooth_convex.FAMILIES, "terraces": terraces, "valley": valley})
    needs_radius = False
    interpolation = Interpolation(
        "smooth Polyak-Łojasiewicz function",
        [
            *interpolations.SMOOTH.conditions,
            Condition("‖∇f(x)‖² ≥ 2·{mu}·(f(x) − f*).", _dominates_the_gap, "dominance", True),
        ],
    )

    def __init__(self, L: object, mu: object, R: object = None) -> None:
        super().__init__(L=L, mu=mu, R=R)


def _restricted_secant(a: Sample, minimiser: Sample, mu: Any) -> tuple[Any, Any]:
    away = a.x - minimiser.x
    return mu * (away @ away), a.answer @ away


def _error_bound(a: Sample, minimiser: Sample, L: Any) -> tuple[Any, Any]:
    away = a.x - minimiser.x
    return a.answer @ a.answer, L * L * (away @ away)


def ripples(draw: Draw, m: Array) -> Shape:
    """Its secant's slope swings between m and 1."""
    w = draw.scale("width", 1e-2, 1, draw.size("d", 1, 2))
    middle, swing = (1 + m) / 2, (1 - m) / 2 * draw.uniform("swing", -1, 1, len(w), simplest=1)

    def value(u: Array) -> Array:
        return (middle * u * u / 2 + swing * w * (u * sin(u / w) + w * (cos(u / w) - 1))).sum(
            axis=0
        )

    return Shape(
        *(value, lambda u: u * (middle + swing * cos(u / w)), draw_start(draw, len(w))),
        formula="the function whose partial derivatives are uᵢ·(a + bᵢ cos(uᵢ/wᵢ))",
        numbers={"a": middle, "b": swing, "w": w},
    )


class RestrictedSecant(_BeyondStrongConvexity, built_in=True):
    """Functions with ∇f(x)·(x − x*) ≥ μ‖x − x*‖², and the error bound ‖∇f(x)‖ ≤ L‖x − x*‖.

    Guille-Escuret, Ibrahim, Goujaud and Mitliagkas, "Gradient descent is optimal under lower
    restricted secant inequality and upper error bound", 2022.

    Args:
        L: the constant of the error bound.
        mu: that of the restricted secant inequality.
        R: the greatest distance from the start to x*.

    >>> print(RestrictedSecant(L=3, mu=1, R=2).assumptions()[1])
    ‖∇f(x)‖ ≤ 3‖x − x*‖.
    """

    families = MappingProxyType({**smooth_convex.FAMILIES, "ripples": ripples})
    interpolation = Interpolation(
        "function with a restricted secant inequality",
        [
            Condition("∇f(x)·(x − x*) ≥ {mu}‖x − x*‖².", _restricted_secant, "secant", True),
            Condition("‖∇f(x)‖ ≤ {L}‖x − x*‖.", _error_bound, "error", True),
        ],
        theorem="the interpolation theorem of Guille-Escuret, Ibrahim, Goujaud and Mitliagkas",
    )

    def __init__(self, L: object, mu: object, R: object) -> None:
        super().__init__(L=L, mu=mu, R=R)
