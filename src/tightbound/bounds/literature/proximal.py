"""Methods that take implicit steps on functions."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from sympy import Max, Symbol, oo, sqrt

from tightbound import Theorem, recurrence
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import Convex, SmoothConvex, SmoothStronglyConvex, SumOf, distance, gap
from tightbound.symbols import L, R, T, mu, t

_h = Symbol("h", positive=True)
_TAYLOR = "Taylor, Hendrickx and Glineur"


@batched
def proximal_point(f: Any, x: Array, step: Array) -> Iterator[Array]:
    """x ← prox of ηf at x"""
    while True:
        x = f.prox(x, step)
        yield x


@batched
def proximal_gradient(problem: Any, x: Array, step: Array) -> Iterator[Array]:
    """x ← prox of ηg at x − η ∇f(x)"""
    while True:
        x = problem.g.prox(x - step * problem.f.grad(x), step)
        yield x


@batched
def fast_proximal_gradient(
    problem: Any, x: Array, step: Array, momentum: Callable[[int], Array]
) -> Iterator[Array]:
    """x′ = prox of ηg at y − η ∇f(y), then y ← x′ + momentum · (x′ − x)"""
    y = x
    for k in count(1):
        x, before = problem.g.prox(y - step * problem.f.grad(y), step), x
        y = x + momentum(k) * (x - before)
        yield x


_theta = recurrence("theta", start=1, rule=lambda a, k: (1 + sqrt(1 + 4 * a**2)) / 2)

point = Theorem(
    "lit.proximal-point",
    title="The proximal point method",
    source=f"{_TAYLOR} (2017)",
    given=Convex(R),
    algorithm=proximal_point,
    params={"step": _h},
    ranges={_h: (0, oo)},
    measure=gap,
    bound=R**2 / (4 * _h * T),
)
gradient = Theorem(
    "lit.proximal-gradient",
    title="The proximal gradient method contracts as gradient descent does",
    source=f"{_TAYLOR} (2018)",
    given=SumOf(R, f=SmoothStronglyConvex(L, mu), g=Convex()),
    algorithm=proximal_gradient,
    params={"step": _h / L},
    ranges={_h: (0, 2)},
    measure=distance**2,
    bound=Max((1 - _h) ** 2, (1 - _h * mu / L) ** 2) ** T * R**2,
)
fista = Theorem(
    "lit.fista",
    title="FISTA",
    source="Beck and Teboulle (2009)",
    given=SumOf(R, f=SmoothConvex(L), g=Convex()),
    algorithm=fast_proximal_gradient,
    params={"step": 1 / L, "momentum": (_theta(t - 1) - 1) / _theta(t)},
    measure=gap,
    bound=L * R**2 / (2 * _theta(T - 1) ** 2),
)
simple_fista = Theorem(
    "lit.fista.simple",
    title="FISTA, with the momentum (t − 1)/(t + 2)",
    source=f"{_TAYLOR} (2017), found numerically",
    given=SumOf(R, f=SmoothConvex(L), g=Convex()),
    algorithm=fast_proximal_gradient,
    params={"step": 1 / L, "momentum": (t - 1) / (t + 2)},
    measure=gap,
    bound=2 * L * R**2 / (T**2 + 5 * T + 2),
)
