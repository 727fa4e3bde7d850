"""Compression operators, contractive or unbiased, which an adversary chooses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, dot, norm, sqrt
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression
from tightbound.core.proxies import Altered
from tightbound.core.run import Run, Setup
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import draw_reflection
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.first_order.wrapper import Wrapper
from tightbound.problems.stochastic.classes import RandomOracle
from tightbound.problems.stochastic.run import StochasticRun


@dataclass(frozen=True)
class Compressor:
    """`apply` takes a vector, and for each entry a number that is uniform on [0, 1)."""

    apply: Callable[[Array, Array], Array]
    shown: Mapping[str, object]
    edge: Array = 0.5  # each entry of the answer has one value below this number, and one above

    def describe(self) -> Mapping[str, object]:
        """Its letters may be the function's too."""
        return {k if k == "C(v)" else f"{k} in C": v for k, v in self.shown.items()}


def by_sign(draw: Draw, d: int, alpha: Array) -> Compressor:
    """Each coordinate shrinks or grows, by a factor that depends on its sign."""
    up, down = (
        1 + sqrt(1 - alpha) * draw.uniform(name, -1, 1, d, simplest=-1)
        for name in ("error if positive", "error if negative")
    )
    shown = {"C(v)": "vᵢ times c₊ if it is positive, else c₋", "c₊": up, "c₋": down}
    return Compressor(lambda v, _: v * np.where(v > 0, up, down), shown)


def top_k(draw: Draw, d: int, alpha: Array) -> Compressor:
    def apply(v: Array, _: Array) -> Array:
        rank = np.argsort(np.argsort(-abs(as_float(v)), axis=0, kind="stable"), axis=0)
        return np.where(rank < alpha * d, v, 0 * v)

    return Compressor(apply, {"C(v)": "the ⌈αd⌉ largest entries of v"})


def turned(draw: Draw, d: int, alpha: Array) -> Compressor:
    """The error is as large as it may be, and need not lie along v."""
    across = draw_reflection(draw, d, "mirror of the error")
    shown = {"C(v)": "v + √(1 − α)·Hv, where H reflects along w"}
    return Compressor(
        lambda v, _: v + sqrt(1 - alpha) * across(v),
        {**shown, "w": draw.values["mirror of the error"]},
    )


def all_or_nothing(draw: Draw, d: int, omega: Array) -> Compressor:
    kept = 1 / (1 + omega)
    shown = {"C(v)": "v/q with probability q, else 0", "q": kept}
    return Compressor(lambda v, u: v * (u[0] < kept) / kept, shown, kept)


def sparsified(draw: Draw, d: int, omega: Array) -> Compressor:
    kept = 1 / (1 + omega)
    shown = {"C(v)": "each entry is vᵢ/q with probability q, else 0, independently", "q": kept}
    return Compressor(lambda v, u: v * (u < kept) / kept, shown, kept)


def skewed(draw: Draw, d: int, omega: Array) -> Compressor:
    """From a fair coin to a rare large error, which need not lie along v."""
    across, k = draw_reflection(draw, d, "mirror of the error"), draw.skew("skew of the error")
    size, rare = sqrt(omega) * draw.uniform("size of the error", -1, 1, simplest=1), 1 / (1 + k**2)
    shown = {
        "C(v)": "v + s·k·Hv with probability 1/(1 + k²), else v − s·Hv/k; H reflects along w",
        **{"s": size, "k": k, "w": draw.values["mirror of the error"]},
    }
    return Compressor(
        lambda v, u: v + size * np.where(u[0] < rare, k, -1 / k) * across(v), shown, rare
    )


def _shrunk(unbiased: Compressor, alpha: Array) -> Compressor:
    shown = {**unbiased.shown, "C(v)": f"α times this: {unbiased.shown['C(v)']}"}
    return replace(unbiased, apply=lambda v, u: alpha * unbiased.apply(v, u), shown=shown)


_SURE, _UNBIASED = (by_sign, top_k, turned), (all_or_nothing, sparsified, skewed)


class Compressed(Wrapper, built_in=True):
    """The same class, where `f.compress(v)` gives a C(v), and the search picks C.

    With `alpha`, ‖C(v) − v‖² ≤ (1 − α)‖v‖²: Top-k, a scaling by sign, or an error across v.
    With `omega`, E C(v) = v and E‖C(v) − v‖² ≤ ω‖v‖²: all or nothing, random sparsification, or
    a skewed error. Each call of a random C is independent of the others.

    Args:
        functions: a class such as Smooth(L, R), or a FiniteSum of one with a term for each worker.
        alpha: in (0, 1]. For Top-k it is k/d.
        omega: at least 0. For Rand-k it is d/k − 1.
        random: the limit with `alpha` holds only in expectation, so C may be random too.

    >>> from tightbound.problems import Smooth
    >>> print(Compressed(Smooth(L=1, R=2), alpha=0.25).assumptions()[-1])
    The compressor C has ‖C(v) − v‖² ≤ (3/4)·‖v‖².
    """

    def __init__(
        self,
        functions: FunctionClass,
        alpha: object = None,
        omega: object = None,
        *,
        random: bool = False,
    ) -> None:
        super().__init__(functions)
        if type(functions).run not in (FunctionClass.run, RandomOracle.run) or functions.names:
            raise ClaimError(f"Compressed takes a class such as Smooth(L, R), not {functions!r}")
        if (alpha is None) == (omega is None):
            raise ClaimError(
                "give Compressed either alpha, for a contraction, or omega, if unbiased"
            )
        self._role, limit = ("alpha", alpha) if omega is None else ("omega", omega)
        self.constants[self._role] = expression(limit, self._role)
        self._is_random = random or omega is not None
        self.random, self.is_modelled = self.random or self._is_random, False

    def assumptions(self) -> Sequence[str]:
        limit, error = self.constants[self._role], "E" * self._is_random + "‖C(v) − v‖²"
        if self._role == "omega":
            promise = f"E C(v) = v and {error} ≤ ({limit})·‖v‖²"
        else:
            promise = f"{error} ≤ ({1 - limit})·‖v‖²"
        calls = ["Its calls are independent."] * self._is_random
        return (*super().assumptions(), f"The compressor C has {promise}.", *calls)

    def conditions(self) -> Sequence[sympy.Basic]:
        limit = self.constants[self._role]
        if self._role == "omega":
            return [*super().conditions(), sympy.Ge(limit, 0, evaluate=False)]
        limits = sympy.Gt(limit, 0, evaluate=False), sympy.Le(limit, 1, evaluate=False)
        return [*super().conditions(), *limits]

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        limit, is_contractive = constants.pop(self._role) * draw.constant(1), self._role == "alpha"
        f = self.functions.build(family, draw, **constants)
        make = draw.choice("compressor", _SURE * is_contractive + _UNBIASED * self._is_random)
        if is_contractive and make in _UNBIASED:
            return f.carrying(compressor=_shrunk(make(draw, len(f.start), 1 / limit - 1), limit))
        return f.carrying(compressor=make(draw, len(f.start), limit))

    def run(self, setup: Setup) -> Trajectory:
        def oracle(run: Trajectory) -> Any:
            def compress(v: Array) -> Array:
                v = run.point(v, "asked to compress")
                coins = run.setup.rng.random(v.shape) if self._is_random else None
                return run.f.compressor.apply(v, coins)

            return Altered(self.functions.oracle(run), compress=compress)

        if not self.functions.random:
            return Trajectory(setup, oracle)
        run = StochasticRun(setup, oracle)
        run.tosses_coins |= self._is_random
        return run

    def audit(self, run: Run) -> Iterator[str]:
        yield from super().audit(run)
        f, limit, is_unbiased = run.instance, run.setup.constants[self._role], self._role == "omega"
        edge, most = f.compressor.edge, limit if is_unbiased else 1 - limit
        for v in np.random.default_rng(0).standard_normal((12, len(f.start))):
            low, high = (f.compressor.apply(v, 0 * v + u) - v for u in (edge / 2, (1 + edge) / 2))
            error = edge * dot(low, low) + (1 - edge) * dot(high, high)
            if error > (most + 1e-9 * (1 + most)) * dot(v, v):
                yield "the compressor's error is over the limit"
            if is_unbiased and norm(edge * low + (1 - edge) * high) > 1e-9 * (1 + most) * norm(v):
                yield "the compressor is biased"

    def __repr__(self) -> str:
        limit = "omega=" * (self._role == "omega") + str(self.constants[self._role])
        random = ", random=True" * (self._is_random and self._role == "alpha")
        return f"Compressed({self.functions!r}, {limit}{random})"
