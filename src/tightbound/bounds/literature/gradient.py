"""Gradient methods on one function."""

from collections.abc import Iterator
from itertools import count, pairwise
from math import sqrt as root
from typing import Any

from sympy import Interval, Max, Symbol, sqrt

from tightbound import Theorem, recurrence
from tightbound.algorithms.descent import accelerated_gradient_descent, gradient_descent
from tightbound.algorithms.oracle import Oracle
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import (
    Constrained,
    ConvexQuadraticGrowth,
    LipschitzConvex,
    PolyakLojasiewicz,
    RestrictedSecant,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    TwoStarts,
    best,
    diameter,
    distance,
    first,
    gap,
    gradient_norm,
    separation,
    start_separation,
)
from tightbound.symbols import L, R, T, mu, t

_h = Symbol("h", positive=True)
_QG = "Goujaud, Taylor and Dieuleveut (2022)"


def _thetas(T: int) -> list[float]:
    thetas = [1.0]
    for k in range(1, T + 1):
        thetas.append((1 + root(1 + (8 if k == T else 4) * thetas[-1] ** 2)) / 2)
    return thetas


@batched
def optimised_gradient(f: Oracle, x: Array, L: Array, T: int) -> Iterator[Array]:
    """y′ = x − ∇f(x)/L, then x ← y′ + (θ − 1)/θ′ · (y′ − y) + θ/θ′ · (y′ − x), where y is the y′
    before. From θ = 1, the next is θ′ = (1 + √(1 + 4θ²))/2, with 8 for 4 at the last step.
    """
    y, thetas = x, _thetas(T)
    for now, then in pairwise(thetas):
        y, before = x - f.grad(x) / L, y
        x = y + (now - 1) / then * (y - before) + now / then * (y - x)
        yield x


@batched
def optimised_for_the_gradient(f: Oracle, x: Array, L: Array, T: int) -> Iterator[Array]:
    """y′ = x − ∇f(x)/L, then x ← y′ + b (θ − 1)/θ · (y′ − y) + b · (y′ − x), where y is the y′
    before and b = (2θ′ − 1)/(2θ − 1). θ and the next, θ′, are the optimised method's,
    backwards.
    """
    y, thetas = x, _thetas(T)[::-1]
    for now, then in pairwise(thetas):
        y, before = x - f.grad(x) / L, y
        b = (2 * then - 1) / (2 * now - 1)
        x = y + (now - 1) / now * b * (y - before) + b * (y - x)
        yield x


@batched
def averaging_heavy_ball(f: Oracle, x: Array, L: Array) -> Iterator[Array]:
    """x ← x − g/(L(t + 1)) + (t − 1)/(t + 1) · the previous move"""
    before = x
    for k in count(1):
        x, before = x - f.grad(x) / (L * (k + 1)) + (k - 1) * (x - before) / (k + 1), x
        yield x


@batched
def frank_wolfe(f: Any, x: Array) -> Iterator[Array]:
    """x ← x + 2 (v − x)/(t + 1), for the feasible v with the least ∇f(x) · v"""
    for k in count(1):
        x = x + 2 * (f.lmo(f.grad(x)) - x) / (k + 1)
        yield x


_theta = recurrence("theta", start=1, rule=lambda a, k: (1 + sqrt(1 + 4 * a**2)) / 2)
_last_theta = (1 + sqrt(1 + 8 * _theta(T - 1) ** 2)) / 2
_u = recurrence("u", start=1, rule=lambda a, k: a / 2 + sqrt(a**2 / 4 + 2))

descent = Theorem(
    "lit.gradient-descent",
    title="Gradient descent with short steps",
    source="Drori and Teboulle (2014)",
    given=SmoothConvex(L, R),
    algorithm=gradient_descent,
    params={"step": _h / L},
    ranges={_h: Interval.Lopen(0, 1)},
    measure=gap,
    bound=L * R**2 / (4 * T * _h + 2),
)
contraction = Theorem(
    "lit.gradient-descent.contraction",
    title="Gradient descent is a contraction",
    source="Polyak (1987)",
    given=TwoStarts(SmoothStronglyConvex(L, mu, R)),
    algorithm=gradient_descent,
    params={"step": _h / L},
    ranges={_h: (0, 2)},
    measure=separation**2,
    bound=Max((1 - _h) ** 2, (1 - _h * mu / L) ** 2) ** T * start_separation**2,
)
stationary = Theorem(
    "lit.gradient-descent.non-convex",
    title="Gradient descent finds a small gradient without convexity",
    source="Taylor (2017)",
    given=Smooth(L, R),
    algorithm=gradient_descent,
    params={"step": 1 / L},
    measure=gradient_norm.of(best) ** 2,
    bound=4 * L / (3 * T) * (gap.of(first) - gap),
)
dominated = Theorem(
    "lit.polyak-lojasiewicz",
    title="Gradient descent under the Polyak-Łojasiewicz inequality",
    source="Karimi, Nutini and Schmidt (2016)",
    given=PolyakLojasiewicz(L, mu),
    algorithm=gradient_descent,
    params={"step": 1 / L},
    measure=gap,
    bound=(1 - mu / L) ** T * gap.of(first),
)
secant = Theorem(
    "lit.restricted-secant",
    title="Gradient descent under a restricted secant inequality and an error bound",
    source="Guille-Escuret, Ibrahim, Goujaud and Mitliagkas (2022)",
    given=RestrictedSecant(L, mu, R),
    algorithm=gradient_descent,
    params={"step": mu / L**2},
    measure=distance**2,
    bound=(1 - mu**2 / L**2) ** T * R**2,
)
nesterov = Theorem(
    "lit.nesterov",
    title="Nesterov's method, with the momentum (t − 1)/(t + 2)",
    source="Taylor, Hendrickx and Glineur (2017), found numerically",
    given=SmoothConvex(L, R),
    algorithm=accelerated_gradient_descent,
    params={"step": 1 / L, "momentum": (t - 1) / (t + 2)},
    measure=gap,
    bound=2 * L * R**2 / (T**2 + 5 * T + 6),
)
nesterov_sequence = Theorem(
    "lit.nesterov.sequence",
    title="Nesterov's method, with his own sequence",
    source="Nesterov (1983)",
    given=SmoothConvex(L, R),
    algorithm=accelerated_gradient_descent,
    params={"step": 1 / L, "momentum": (_theta(t - 1) - 1) / _theta(t)},
    measure=gap,
    bound=L * R**2 / (2 * _theta(T - 1) ** 2),
)
nesterov_strongly_convex = Theorem(
    "lit.nesterov.strongly-convex",
    title="Nesterov's method, with constant momentum",
    source="Nesterov (2004)",
    given=SmoothStronglyConvex(L, mu, R),
    algorithm=accelerated_gradient_descent,
    params={"step": 1 / L, "momentum": (sqrt(L) - sqrt(mu)) / (sqrt(L) + sqrt(mu))},
    measure=gap,
    bound=(1 - sqrt(mu / L)) ** T * (gap.of(first) + mu / 2 * distance.of(first) ** 2),
)
optimised = Theorem(
    "lit.optimised-gradient",
    title="The optimised gradient method",
    source="Kim and Fessler (2016)",
    given=SmoothConvex(L, R),
    algorithm=optimised_gradient,
    measure=gap,
    bound=L * R**2 / (2 * _last_theta**2),
)
small_gradient = Theorem(
    "lit.optimised-gradient.gradient",
    title="The method that is optimised for a small gradient",
    source="Kim and Fessler (2021)",
    given=SmoothConvex(L, R),
    algorithm=optimised_for_the_gradient,
    measure=gradient_norm**2,
    bound=2 * L / _last_theta**2 * gap.of(first),
)
subgradient = Theorem(
    "lit.subgradient",
    title="The subgradient method, with its best constant step",
    source="Drori and Teboulle (2016)",
    given=LipschitzConvex(L, R),
    algorithm=gradient_descent,
    params={"step": R / (L * sqrt(T + 1))},
    measure=gap.of(best),
    bound=L * R / sqrt(T + 1),
)
decreasing_steps = Theorem(
    "lit.quadratic-growth.decreasing-steps",
    title="Decreasing steps under quadratic growth",
    source=f"{_QG}, a conjecture",
    given=ConvexQuadraticGrowth(L, R),
    algorithm=gradient_descent,
    params={"step": 1 / (L * _u(t))},
    measure=gap,
    bound=L * R**2 / (2 * _u(T)),
)
heavy_ball = Theorem(
    "lit.quadratic-growth.heavy-ball",
    title="A heavy ball that is optimal under quadratic growth",
    source=_QG,
    given=ConvexQuadraticGrowth(L, R),
    algorithm=averaging_heavy_ball,
    measure=gap,
    bound=L * R**2 / (2 * (T + 1)),
)
conditional_gradient = Theorem(
    "lit.frank-wolfe",
    title="The method of Frank and Wolfe",
    source="Jaggi (2013)",
    given=Constrained(SmoothConvex(L, R), ["polytope"]),
    algorithm=frank_wolfe,
    measure=gap,
    bound=2 * L * diameter**2 / (T + 2),
)
