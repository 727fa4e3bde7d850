"""Contractive compression operators, which an adversary chooses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, dot, sqrt
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression
from tightbound.core.fault import Altered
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
    apply: Callable[[Array], Array]
    shown: Mapping[str, object]

    def describe(self) -> Mapping[str, object]:
        return self.shown


def by_sign(draw: Draw, d: int, alpha: Array) -> Compressor:
    """Each coordinate shrinks or grows, by a factor that depends on its sign."""
    up, down = (
        1 + sqrt(1 - alpha) * draw.uniform(name, -1, 1, d, simplest=-1)
        for name in ("error if positive", "error if negative")
    )
    shown = {"C(v)": "vᵢ times c₊ if it is positive, else c₋", "c₊": up, "c₋": down}
    return Compressor(lambda v: v * np.where(v > 0, up, down), shown)


def top_k(draw: Draw, d: int, alpha: Array) -> Compressor:
    def apply(v: Array) -> Array:
        rank = np.argsort(np.argsort(-abs(as_float(v)), axis=0, kind="stable"), axis=0)
        return np.where(rank < alpha * d, v, 0 * v)

    return Compressor(apply, {"C(v)": "the ⌈αd⌉ largest entries of v"})


def turned(draw: Draw, d: int, alpha: Array) -> Compressor:
    """The error is as large as it may be, and need not lie along v."""
    across = draw_reflection(draw, d, "mirror of the error")
    shown = {"C(v)": "v + √(1 − α)·Hv, where H reflects along w"}
    return Compressor(
        lambda v: v + sqrt(1 - alpha) * across(v),
        {**shown, "w": draw.values["mirror of the error"]},
    )


class Compressed(Wrapper, built_in=True):
    """The same class, where `f.compress(v)` gives a C(v) with ‖C(v) − v‖² ≤ (1 − α)‖v‖².

    The search picks C: Top-k, a scaling by sign, or an error across v. None of them is random.

    Args:
        functions: a class such as Smooth(L, R), or a FiniteSum of one with a term for each worker.
        alpha: in (0, 1]. For Top-k it is k/d.

    >>> from tightbound.problems import Smooth
    >>> print(Compressed(Smooth(L=1, R=2), alpha=0.25).assumptions()[-1])
    The compressor C has ‖C(v) − v‖² ≤ (3/4)·‖v‖².
    """

    def __init__(self, functions: FunctionClass, alpha: object) -> None:
        super().__init__(functions)
        if type(functions).run not in (FunctionClass.run, RandomOracle.run) or functions.names:
            raise ClaimError(f"Compressed takes a class such as Smooth(L, R), not {functions!r}")
        self.constants["alpha"] = expression(alpha, "alpha")
        self.is_modelled = False

    def assumptions(self) -> Sequence[str]:
        limit = f"({1 - self.constants['alpha']})·‖v‖²"
        return (*super().assumptions(), f"The compressor C has ‖C(v) − v‖² ≤ {limit}.")

    def conditions(self) -> Sequence[sympy.Basic]:
        alpha = self.constants["alpha"]
        limits = sympy.Gt(alpha, 0, evaluate=False), sympy.Le(alpha, 1, evaluate=False)
        return [*super().conditions(), *limits]

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        alpha = constants.pop("alpha") * draw.constant(1)
        f = self.functions.build(family, draw, **constants)
        make = draw.choice("compressor", (by_sign, top_k, turned))
        return f.carrying(compressor=make(draw, len(f.start), alpha))

    def run(self, setup: Setup) -> Trajectory:
        def oracle(run: Trajectory) -> Any:
            def compress(v: Array) -> Array:
                return run.f.compressor.apply(run.point(v, "asked to compress"))

            return Altered(self.functions.oracle(run), compress=compress)

        return (StochasticRun if self.random else Trajectory)(setup, oracle)

    def audit(self, run: Run) -> Iterator[str]:
        yield from super().audit(run)
        f, alpha = run.instance, run.setup.constants["alpha"]
        for v in np.random.default_rng(0).standard_normal((12, len(f.start))):
            error = f.compressor.apply(v) - v
            if dot(error, error) > (1 - alpha + 1e-9) * dot(v, v):
                yield "the compressor's error is over the limit"

    def __repr__(self) -> str:
        return f"Compressed({self.functions!r}, {self.constants['alpha']})"
