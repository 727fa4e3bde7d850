"""Splitting methods, projections onto several sets, and inexact prox steps."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from sympy import Max, Rational, Symbol, oo, sqrt

from tightbound import Quantity, Theorem
from tightbound.bounds.literature.proximal import proximal_point
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import (
    Cocoercive,
    Convex,
    ConvexSet,
    Inexact,
    Minus,
    Monotone,
    SmoothStronglyConvex,
    SumOf,
    TwoStarts,
    best,
    distance,
    first,
    gap,
    gradient_norm,
    separation,
    start_separation,
)
from tightbound.symbols import L, R, T, mu

_h, _sigma = Symbol("h", positive=True), Symbol("sigma", positive=True)
_SETS = SumOf(R, X=ConvexSet(), Y=ConvexSet())


@batched
def douglas_rachford(problem: Any, w: Array, step: Array, relaxation: Array) -> Iterator[Any]:
    """x = (I + ηB)⁻¹ w and y = (I + ηA)⁻¹ (2x − w), then the output w ← w + relaxation · (y − x)"""
    while True:
        x = problem.B.resolvent(w, step)
        y = problem.A.resolvent(2 * x - w, step)
        w = w + relaxation * (y - x)
        yield {"x": w, "y": y}


@batched
def davis_yin(problem: Any, w: Array, step: Array, relaxation: Array) -> Iterator[Array]:
    """x = (I + ηB)⁻¹ w and y = (I + ηA)⁻¹ (2x − w − η C(x)), then the output w ← w + relaxation ·
    (y − x)
    """
    while True:
        x = problem.B.resolvent(w, step)
        y = problem.A.resolvent(2 * x - w - step * problem.C.grad(x), step)
        w = w + relaxation * (y - x)
        yield w


@batched
def alternating_projections(problem: Any, x: Array) -> Iterator[Array]:
    """x ← its projection onto X, and then onto Y"""
    while True:
        x = problem.Y.project(problem.X.project(x))
        yield x


@batched
def averaged_projections(problem: Any, x: Array) -> Iterator[Array]:
    """x ← the mean of its projections onto X and Y"""
    while True:
        x = (problem.X.project(x) + problem.Y.project(x)) / 2
        yield x


@batched
def difference_of_convex(problem: Any, x: Array) -> Iterator[Array]:
    """x ← the minimiser of f less the tangent of g at x"""
    while True:
        x = problem.f.argmin(problem.g.grad(x))
        yield x


@batched
def accelerated_proximal_point(f: Any, x: Array, step: Any, weight: Array) -> Iterator[Array]:
    """y = x + α (v − x) and x ← prox of ηf at y, where α² = (1 − α) A η and A ← (1 − α) A"""
    v = x
    for k in count(1):
        c = weight * step(k)
        alpha = ((c * c + 4 * c) ** 0.5 - c) / 2
        y = x + alpha * (v - x)
        x = f.prox(y, step(k))
        v, weight = v + (x - y) / alpha, (1 - alpha) * weight
        yield x


apart = Quantity(
    "apart",
    lambda run: np.linalg.norm(run.f.X.project(run.x) - run.f.Y.project(run.x)),
    latex=r"\|P_X x - P_Y x\|",
    words="the distance between the last output's projections onto the two sets",
)

contraction = Theorem(
    "lit.douglas-rachford",
    title="Douglas-Rachford splitting is a contraction",
    source="Giselsson and Boyd (2017)",
    given=TwoStarts(SumOf(R, A=SmoothStronglyConvex(L, mu), B=Convex())),
    algorithm=douglas_rachford,
    params={"step": _h / L, "relaxation": 1},
    ranges={_h: (0, oo)},
    measure=separation**2,
    bound=Max(1 / (1 + _h * mu / L), _h / (1 + _h)) ** (2 * T) * start_separation**2,
)
three_operators = Theorem(
    "lit.davis-yin",
    title="Splitting three operators is nonexpansive",
    source="Davis and Yin (2017)",
    given=TwoStarts(SumOf(R, A=Monotone(), B=Monotone(), C=Cocoercive(L))),
    algorithm=davis_yin,
    params={"step": _h / L, "relaxation": 2 - _h / 2},
    ranges={_h: (0, 2)},
    steps=1,
    measure=separation**2,
    bound=start_separation**2,
)
alternating = Theorem(
    "lit.projections.alternating",
    title="Alternating projections",
    source="Bauschke and Borwein (1996), by Fejér monotonicity",
    given=_SETS,
    algorithm=alternating_projections,
    measure=apart**2,
    bound=R**2 / (2 * T),
)
averaged = alternating.replace(
    id="lit.projections.averaged",
    title="Averaged projections",
    algorithm=averaged_projections,
    bound=2 * R**2 / T,
)
_L2 = Symbol("M", positive=True)
difference = Theorem(
    "lit.difference-of-convex",
    title="The difference-of-convex algorithm",
    source="Abbaszadehpeivasti, de Klerk and Zamani (2024), without strong convexity",
    given=SumOf(R, f=SmoothStronglyConvex(L, mu), g=Minus(SmoothStronglyConvex(_L2, mu))),
    algorithm=difference_of_convex,
    measure=gradient_norm.of(best) ** 2,
    bound=2 * L * _L2 / ((L + _L2) * T) * (gap.of(first) - gap),
)
_A = Symbol("A", positive=True)
accelerated = Theorem(
    "lit.proximal-point.accelerated",
    title="Güler's accelerated proximal point method",
    source="Güler (1992)",
    given=Convex(R),
    algorithm=accelerated_proximal_point,
    params={"step": _h * Symbol("t") ** 2, "weight": _A},
    ranges={_h: (0, oo), _A: (0, oo)},
    measure=gap,
    bound=16 / (_A * _h * (T * (T + 1)) ** 2) * (gap.of(first) + _A / 2 * distance.of(first) ** 2),
)
inexact = Theorem(
    "lit.proximal-point.inexact",
    title="The proximal point method with a relative error",
    source="Barré, Taylor and Bach (2023), found numerically",
    given=Inexact(Convex(R), relative=_sigma, of="prox"),
    algorithm=proximal_point,
    params={"step": _h},
    ranges={_h: (0, oo), _sigma: (0, Rational(9, 10))},
    measure=gap,
    bound=(1 + _sigma) * R**2 / (4 * _h * T ** sqrt(1 - _sigma**2)),
)
