"""Methods for fixed points, and for zeros of monotone operators."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from sympy import Interval, Rational, Symbol, oo, sqrt

from tightbound import Theorem
from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import Monotone, Nonexpansive, move, residual
from tightbound.symbols import R, T, mu, rho

_h = Symbol("h", positive=True)
_PARK_RYU = "Park and Ryu (2022)"


@batched
def krasnoselskii_mann(A: Any, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← (1 − η) x + η A(x)"""
    for eta in schedule(step):
        x = (1 - eta) * x + eta * A(x)
        yield x


@batched
def halpern(A: Any, x: Array, rho: Array) -> Iterator[Array]:
    """x ← x₀/φ + (1 − 1/φ) A(x), where φ = 1 + ρ⁻² + ... + ρ⁻²ᵗ"""
    anchor, weight = x, rho / rho
    while True:
        weight = rho**2 * weight / (1 + rho**2 * weight)
        x = weight * anchor + (1 - weight) * A(x)
        yield x


@batched
def proximal_point(A: Any, x: Array, step: Array) -> Iterator[Array]:
    """x ← (I + ηA)⁻¹ x"""
    while True:
        x = A.resolvent(x, step)
        yield x


@batched
def accelerated_proximal_point(A: Any, x: Array, step: Array) -> Iterator[Array]:
    """x = (I + ηA)⁻¹ y, then y ← (y₀ + t (2x − y))/(t + 1)"""
    anchor = y = x
    for k in count(1):
        x = A.resolvent(y, step)
        y = (anchor + k * (2 * x - y)) / (k + 1)
        yield x


@batched
def strongly_monotone_proximal_point(A: Any, x: Array, mu: Array) -> Iterator[Array]:
    """x = (I + A)⁻¹ y, then Halpern's step for the contraction y ↦ x + (x − y)/(1 + 2μ)"""
    anchor = y = x
    rho, weight = 1 / (1 + 2 * mu), mu / mu
    while True:
        x, weight = A.resolvent(y, 1), rho**2 * weight / (1 + rho**2 * weight)
        y = weight * anchor + (1 - weight) * (x + rho * (x - y))
        yield x


averaged = Theorem(
    "lit.krasnoselskii-mann",
    title="The Krasnoselskii-Mann iteration",
    source="Lieder (2018)",
    given=Nonexpansive(R),
    algorithm=krasnoselskii_mann,
    params={"step": _h},
    ranges={_h: Interval(Rational(1, 2), 1)},
    where=_h <= (1 + sqrt(T / (T + 1))) / 2,
    measure=residual**2,
    bound=(T / (T + 1)) ** T * R**2 / ((T + 1) * _h * (1 - _h)),
)
anchored = Theorem(
    "lit.halpern",
    title="Halpern's iteration",
    source="Lieder (2021)",
    given=Nonexpansive(R),
    algorithm=halpern,
    measure=residual**2,
    bound=4 * R**2 / (T + 1) ** 2,
)
contraction = Theorem(
    "lit.halpern.contraction",
    title="Halpern's iteration is optimal for contractions",
    source=_PARK_RYU,
    given=Nonexpansive(R, rho),
    algorithm=halpern,
    ranges={rho: (0, 1)},
    measure=residual**2,
    bound=((1 - rho**2) * rho**T / (1 - rho ** (T + 1))) ** 2 * R**2,
)
point = Theorem(
    "lit.monotone.proximal-point",
    title="The proximal point method on a monotone operator",
    source="Gu and Yang (2020)",
    given=Monotone(R),
    algorithm=proximal_point,
    params={"step": _h},
    ranges={_h: (0, oo), T: (2, oo)},
    measure=move**2,
    bound=(1 - 1 / T) ** (T - 1) * R**2 / T,
)
accelerated = Theorem(
    "lit.monotone.accelerated",
    title="The accelerated proximal point method",
    source="Kim (2021)",
    given=Monotone(R),
    algorithm=accelerated_proximal_point,
    params={"step": _h},
    ranges={_h: (0, oo)},
    measure=residual**2,
    bound=R**2 / (_h * T) ** 2,
)
strongly_monotone = Theorem(
    "lit.monotone.strongly",
    title="The optimal proximal point method for strongly monotone operators",
    source=_PARK_RYU,
    given=Monotone(R, mu),
    algorithm=strongly_monotone_proximal_point,
    measure=residual**2,
    bound=(2 * mu * R / ((1 + 2 * mu) ** T - 1)) ** 2,
)
