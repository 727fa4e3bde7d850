"""Exact line searches, adaptive steps and inexact gradients."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sympy import Expr, Symbol, oo, sqrt

from tightbound import Quantity, Theorem, recurrence
from tightbound.algorithms.descent import gradient_descent
from tightbound.core.arithmetic import Array, divide, dot
from tightbound.core.run import batched
from tightbound.problems import (
    Convex,
    ConvexQuadraticGrowth,
    Inexact,
    Points,
    SmoothConvex,
    SmoothStronglyConvex,
    best,
    distance,
    first,
    gap,
)
from tightbound.problems.lemmas import minimum, vs
from tightbound.symbols import B, L, R, T, epsilon, largest, mu

_h = Symbol("h", positive=True)
_STRONG = SmoothStronglyConvex(L, mu, R)
_DE_KLERK = "de Klerk, Glineur and Taylor"


@batched
def steepest_descent(f: Any, x: Array) -> Iterator[Array]:
    """x ← the best point on the line along the gradient"""
    while True:
        x = f.line_search(x, f.grad(x))
        yield x


@batched
def span_search(f: Any, x: Array) -> Iterator[Array]:
    """x ← the best point of x plus the span of all gradients so far"""
    gradients = []
    while True:
        gradients.append(f.grad(x))
        x = f.line_search(x, *gradients)
        yield x


@batched
def doubled_polyak_steps(f: Any, x: Array, least: Array) -> Iterator[Array]:
    """x ← x − 2 (f(x) − f*) g/‖g‖²"""
    while True:
        g = f.grad(x)
        x = x - divide(2 * (f(x) - least), dot(g, g)) * g
        yield x


def epsilon_subgradients(f: Any, x: Array, step: float, offsets: Array) -> Iterator[Any]:
    """x ← x − η g, for a subgradient g at some other point"""
    asked = []
    for offset in offsets:
        asked.append(x + offset)
        x = x - step * f.grad(asked[-1])
        yield {"x": x, "asked": asked}


def _rate(error: Any) -> Expr:
    high, low = (1 + error) * L, (1 - error) * mu
    return ((high - low) / (high + low)) ** (2 * T)


_theta = recurrence("theta", start=1, rule=lambda a, k: (1 + sqrt(1 + 4 * a**2)) / 2)

steepest = Theorem(
    "lit.line-search",
    title="Gradient descent with an exact line search",
    source=f"{_DE_KLERK} (2017)",
    given=_STRONG,
    algorithm=steepest_descent,
    searched={T: (1, 12)},
    measure=gap,
    bound=_rate(0) * gap.of(first),
)
inexact_steepest = steepest.replace(
    id="lit.line-search.inexact",
    title="An exact line search along an inexact gradient",
    given=Inexact(_STRONG, relative=epsilon),
    ranges={epsilon: (0, 1)},
    bound=_rate(epsilon) * gap.of(first),
)
inexact = Theorem(
    "lit.inexact-gradient",
    title="Gradient descent with a relative error",
    source=f"{_DE_KLERK} (2020)",
    given=Inexact(_STRONG, relative=epsilon),
    algorithm=gradient_descent,
    params={"step": 2 / ((1 + epsilon) * L + (1 - epsilon) * mu)},
    ranges={epsilon: (0, 1)},
    where=epsilon <= 2 * mu / (L + mu),
    measure=gap,
    bound=_rate(epsilon) * gap.of(first),
)
conjugate = Theorem(
    "lit.span-search",
    title="Searching the span of the gradients is optimal",
    source="Drori and Taylor (2020)",
    given=SmoothConvex(L, R),
    algorithm=span_search,
    searched={T: (1, 6)},
    measure=gap,
    bound=2 * L * R**2 / (1 + sqrt(1 + 8 * _theta(T - 1) ** 2)) ** 2,
)
conjugate_growth = conjugate.replace(
    id="lit.span-search.quadratic-growth",
    title="Searching that span is optimal under quadratic growth too",
    source="Goujaud, Taylor and Dieuleveut (2022)",
    given=ConvexQuadraticGrowth(L, R),
    bound=L * R**2 / (2 * (T + 1)),
)
polyak = Theorem(
    "lit.polyak-steps",
    title="Twice Polyak's step contracts as the best fixed step does",
    source="Barré, Taylor and d'Aspremont (2020)",
    given=_STRONG,
    algorithm=doubled_polyak_steps,
    params={"least": minimum},
    ranges={T: (1, 1)},
    where=mu <= L / 2,
    measure=distance**2,
    bound=_rate(0) * R**2,
)
_shortfalls = Quantity(
    "shortfalls",
    lambda run: [*map(run.f.divergence, run.iterates, run.state["asked"])],
    words="how far each tangent that was used lies below f at the iterate",
)
_slopes = Quantity(
    "slopes",
    lambda run: [np.linalg.norm(g) for g in (*run.gradients, run.f.grad(run.x))],
    words="the lengths of the subgradients that were used, and of one at the last output",
)
approximate = Theorem(
    "lit.epsilon-subgradient",
    title="The ε-subgradient method",
    source="Nedić and Bertsekas (2010)",
    given=Points(Convex(R), T),
    algorithm=epsilon_subgradients,
    params={"step": _h, "offsets": vs},
    ranges={_h: (0, oo), B: (0, oo), epsilon: (0, oo), T: (1, 3)},
    budget=0.2,
    where=[largest(_shortfalls) <= epsilon, largest(_slopes) <= B],
    measure=gap.of(best),
    bound=R**2 / (2 * _h * (T + 1)) + epsilon + _h * B**2 / 2,
)
