"""Momentum and long steps on strongly convex functions, and the silver steps."""

from collections.abc import Iterator
from itertools import count
from math import sqrt as root

from sympy import Interval, Symbol, sqrt

from tightbound import Theorem, recurrence
from tightbound.algorithms.oracle import Oracle
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import SmoothConvex, SmoothStronglyConvex, distance, first, gap
from tightbound.symbols import L, R, T, mu

_h = Symbol("h", positive=True)
_STRONG = SmoothStronglyConvex(L, mu, R)
_SILVER = 1 + root(2)


@batched
def heavy_ball(f: Oracle, x: Array, step: Array, momentum: Array) -> Iterator[Array]:
    """x ← x − η ∇f(x) + momentum · the previous move"""
    before = x
    while True:
        x, before = x - step * f.grad(x) + momentum * (x - before), x
        yield x


@batched
def triple_momentum(f: Oracle, x: Array, L: Array, q: Array) -> Iterator[Array]:
    """m ← βm − (2 − q) ∇f(x + βm/(2 − q))/L and x ← x + m, from m = 0, where β = (1 − q)²/(1 + q).
    The output is x + (1 − q)² m/(q (2 − q)).
    """
    beta, move = (1 - q) ** 2 / (1 + q), 0 * x
    while True:
        move = beta * move - (2 - q) / L * f.grad(x + beta / (2 - q) * move)
        x = x + move
        yield x + (1 - q) ** 2 / (q * (2 - q)) * move


@batched
def information_theoretic_exact(f: Oracle, x: Array, L: Array, mu: Array) -> Iterator[Array]:
    """y = z + β (x − z), x ← y − ∇f(y)/L, and the output z ← z + δ (q (y − z) − ∇f(y)/L). Here q =
    μ/L, β = Aₜ₋₁/((1 − q) Aₜ) and δ = ((1 − q)² Aₜ − (1 + q) Aₜ₋₁)/(2 (1 + q + q Aₜ₋₁)).
    """
    z, q, A = x, mu / L, 0 * L
    while True:
        A, before = ((1 + q) * A + 2 + 2 * ((1 + A) * (1 + q * A)) ** 0.5) / (1 - q) ** 2, A
        y = z + before / ((1 - q) * A) * (x - z)
        delta = ((1 - q) ** 2 * A - (1 + q) * before) / (2 * (1 + q + q * before))
        g = f.grad(y) / L
        x, z = y - g, z + delta * (q * (y - z) - g)
        yield z


@batched
def silver_steps(f: Oracle, x: Array, L: Array) -> Iterator[Array]:
    """Step t is (1 + (1 + √2)ᵏ⁻¹)/L, where 2ᵏ is the largest power of two that divides t."""
    for t in count(1):
        x = x - (1 + _SILVER ** ((t & -t).bit_length() - 2)) / L * f.grad(x)
        yield x


@batched
def strongly_convex_silver_steps(
    f: Oracle, x: Array, L: Array, mu: Array, T: int
) -> Iterator[Array]:
    """A schedule of 2ᵀ steps: twice the shorter one, with new steps at its middle and its end."""
    z, inner = mu / L, list[Array]()
    for _ in range(T):
        factor = 1 - z + (1 + (1 - z) ** 2) ** 0.5
        inner, z = [*inner, z / factor, *inner], z * factor
    for y in (*inner, z):
        x = x - (1 / L + y / mu) / (1 + y) * f.grad(x)
        yield x


_q, _rho = mu / L, 1 - sqrt(mu / L)
_A = recurrence(
    "A",
    start=0,
    rule=lambda a, k: ((1 + _q) * a + 2 + 2 * sqrt((1 + a) * (1 + _q * a))) / (1 - _q) ** 2,
)
_z = recurrence("z", start=_q, rule=lambda z, k: z * (1 - z + sqrt(1 + (1 - z) ** 2)))

ball = Theorem(
    "lit.heavy-ball",
    title="The heavy ball, with a momentum that is safe on every strongly convex function",
    source="Ghadimi, Feyzmahdavian and Johansson (2015)",
    given=_STRONG,
    algorithm=heavy_ball,
    params={"step": _h / L, "momentum": sqrt((1 - _h * _q) * (1 - _h))},
    ranges={_h: Interval.Lopen(0, 1)},
    measure=gap,
    bound=(1 - _h * _q) ** T * gap.of(first),
)
triple = Theorem(
    "lit.triple-momentum",
    title="The triple momentum method",
    source="Van Scoy, Freeman and Lynch (2018)",
    given=_STRONG,
    algorithm=triple_momentum,
    params={"q": sqrt(_q)},
    where=[mu <= L / 2, mu >= L / 1000],
    notes="The output magnifies rounding by √(L/μ), so L/μ is limited here and not in the source.",
    measure=gap,
    bound=_rho ** (2 * T) * L**2 * R**2 / (2 * mu),
)
exact = Theorem(
    "lit.information-theoretic-exact",
    title="The information-theoretic exact method",
    source="Taylor and Drori (2023)",
    given=_STRONG,
    algorithm=information_theoretic_exact,
    where=mu <= L / 2,
    measure=distance**2,
    bound=R**2 / (1 + _q * _A(T)),
)
silver = Theorem(
    "lit.silver-steps",
    title="The silver steps",
    source="Altschuler and Parrilo (2025)",
    given=SmoothConvex(L, R),
    algorithm=silver_steps,
    ranges={T: (1, 4)},
    steps=2**T - 1,
    measure=gap,
    bound=L * R**2 / (1 + sqrt(4 * (1 + sqrt(2)) ** (2 * T) - 3)),
)
strongly_convex_silver = Theorem(
    "lit.silver-steps.strongly-convex",
    title="The silver steps for a strongly convex function",
    source="Altschuler and Parrilo (2025)",
    given=_STRONG,
    algorithm=strongly_convex_silver_steps,
    ranges={T: (1, 4)},
    steps=2**T,
    measure=distance**2,
    bound=((1 - _z(T)) / (1 + _z(T))) ** 2 * R**2,
)
