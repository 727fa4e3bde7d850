"""Potentials that fall in one step from any state, and along a flow."""

from collections.abc import Iterator
from typing import Any

from sympy import Expr, Interval, Symbol, oo, sqrt

from tightbound import Theorem
from tightbound.algorithms.descent import gradient_descent
from tightbound.algorithms.oracle import Oracle
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import (
    Convex,
    Points,
    SmoothConvex,
    SmoothStronglyConvex,
    distance,
    gap,
    gradient_norm,
    state,
)
from tightbound.problems.lemmas import f, grad, minimiser, minimum, v, x, y
from tightbound.symbols import L, R, T, dot, mu, norm, previous

_s, _w = Symbol("s", positive=True), Symbol("w", nonnegative=True)
_TAYLOR_BACH = "Taylor and Bach (2019)"


@batched
def accelerated_step(f: Oracle, x: Array, z: Array, L: Array, weight: Array) -> Iterator[Any]:
    """y = x + (z − x)/weight, then x ← y − ∇f(y)/L and z ← z − weight · ∇f(y)/L"""
    y = x + (z - x) / weight
    g = f.grad(y) / L
    yield {"x": y - g, "z": z - weight * g}


@batched
def robust_momentum(
    f: Oracle, x: Array, z: Array, L: Array, mu: Array, rho: Array
) -> Iterator[Any]:
    """x ← x + β · the previous move − α ∇f(y), where y lies β/(Lα) such moves ahead, α = (1 − ρ)²
    (1 + ρ)/μ and β = Lρ³/(L − μ)
    """
    alpha, beta = (1 - rho) ** 2 * (1 + rho) / mu, L * rho**3 / (L - mu)
    before = (x - (1 - rho**2) * z) / rho**2
    while True:
        y = x + beta / (L * alpha) * (x - before)
        x, before = x + beta * (x - before) - alpha * f.grad(y), x
        yield {"x": x, "y": y, "z": (x - rho**2 * before) / (1 - rho**2)}


def _falls(id: str, title: str, potential: Expr) -> Theorem:
    return Theorem(
        id,
        title=title,
        source=_TAYLOR_BACH,
        given=SmoothConvex(L, R),
        algorithm=gradient_descent,
        params={"step": 1 / L},
        ranges={_s: (0, oo)},
        steps=1,
        measure=potential.subs(_s, _s + 1),
        bound=previous(potential),
    )


descent = _falls(
    "lit.potential.gradient-descent",
    "A potential for gradient descent",
    _s * gap + L / 2 * distance**2,
)
with_gradient = _falls(
    "lit.potential.gradient-descent.gradient",
    "A potential that also bounds the gradient",
    (2 * _s + 1) * L * gap + _s * (_s + 2) * gradient_norm**2 + L**2 * distance**2,
)

_z, _next = state("z", start=y), (1 + sqrt(1 + 4 * _s**2)) / 2
accelerated = Theorem(
    "lit.potential.accelerated",
    title="A potential for Nesterov's method, from any state",
    source="Bansal and Gupta (2019)",
    given=Points(SmoothConvex(L, R)),
    algorithm=accelerated_step,
    params={"z": y, "weight": _next},
    ranges={_s: (0, oo)},
    steps=1,
    measure=_next**2 * gap + L / 2 * norm(_z - minimiser) ** 2,
    bound=previous(_s**2 * gap + L / 2 * norm(_z - minimiser) ** 2),
)

_rho, _asked = 1 - _w * mu / L - (1 - _w) * sqrt(mu / L), state("y")
_robust = (
    mu * (L - L * _rho**2 - mu) / (2 * _rho * (1 - _rho)) * norm(state("z") - minimiser) ** 2
    + (L - mu) * (f(_asked) - minimum - mu / 2 * norm(_asked - minimiser) ** 2)
    - norm(grad(_asked) - mu * (_asked - minimiser)) ** 2 / 2
)
robust = Theorem(
    "lit.potential.robust-momentum",
    title="A potential for the robust momentum method, from any two points",
    source="Cyrus, Hu, Van Scoy and Lessard (2018)",
    given=Points(SmoothStronglyConvex(L, mu, R)),
    algorithm=robust_momentum,
    params={"z": y, "rho": _rho},
    ranges={_w: Interval(0, 1), T: (2, 2)},
    where=mu <= L / 2,
    measure=_robust,
    bound=_rho**2 * previous(_robust),
)

# Each flow's claim is that the potential's derivative is low enough. The velocity is v.
_above, _away = f(x) - minimum, x - minimiser
flow = Theorem(
    "lit.flow",
    title="Along the gradient flow, s (f − f*) + ‖x − x*‖²/2 falls",
    source="Su, Boyd and Candès (2016)",
    given=Points(Convex(R)),
    ranges={_s: (0, oo)},
    measure=_above - _s * norm(grad(x)) ** 2 - dot(_away, grad(x)),
    bound=0,
)
strongly_convex_flow = Theorem(
    "lit.flow.strongly-convex",
    title="Along the gradient flow, f − f* falls at the rate 2μ",
    source="Polyak (1963)",
    given=Points(Convex(R, mu)),
    measure=_above,
    bound=norm(grad(x)) ** 2 / (2 * mu),
)
accelerated_flow = Theorem(
    "lit.flow.accelerated",
    title="With the friction 3/s, s² (f − f*) + 2‖x − x* + s v/2‖² falls",
    source="Su, Boyd and Candès (2016)",
    given=Points(Convex(R)),
    ranges={_s: (0, oo)},
    measure=2 * _s * _above + _s**2 * dot(v, grad(x)) - 2 * _s * dot(_away + _s * v / 2, grad(x)),
    bound=0,
)
_ahead = sqrt(mu) * _away + v
strongly_convex_accelerated_flow = Theorem(
    "lit.flow.accelerated.strongly-convex",
    title="With the friction 2√μ, f − f* + ‖√μ (x − x*) + v‖²/2 falls at the rate √μ",
    source="Wilson, Recht and Jordan (2021)",
    given=Points(Convex(R, mu)),
    measure=_above + norm(_ahead) ** 2 / 2,
    bound=(dot(_ahead, sqrt(mu) * v + grad(x)) - dot(grad(x), v)) / sqrt(mu),
)
