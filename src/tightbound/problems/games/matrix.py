"""Matrix games: each player mixes finitely many actions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TypeAlias

import numpy as np
import sympy

from tightbound.algorithms.minimax import Pair
from tightbound.core.arithmetic import EPS, Array, as_float, divide, first_largest, indices, log
from tightbound.core.draw import Draw
from tightbound.core.quantity import quantity
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.games import value
from tightbound.problems.games.game import Game, GameClass, GameRun
from tightbound.problems.games.measures import (
    OF_CONSTRAINED_PLAY,
    duality_gap,
    equilibrium,
    equilibrium_distance,
    infeasibility,
    start_distance,
)
from tightbound.problems.matrices import product, transposed
from tightbound.problems.sets import Simplex

# Payoffs in [0, 1], and the equilibrium where it is known to be unique.
Payoffs: TypeAlias = tuple[Array, Pair | None]


@dataclass(frozen=True, kw_only=True)
class Mixed(Game):
    def best_replies(self, x: Array, y: Array) -> Pair:
        losses, gains = self.grad(x, y)
        return first_largest(-losses).astype(int), first_largest(gains).astype(int)


def _three_levels(draw: Draw, n: int, m: int) -> Payoffs:
    """Full of ties, and so of games with many equilibria."""
    return draw.integers("payoffs", 0, 2, (n, m)) * draw.constant(0.5), None


def _dense(draw: Draw, n: int, m: int) -> Payoffs:
    return draw.uniform("payoffs", 0, 1, (n, m)), None


def _around(draw: Draw, n: int, m: int, k: int) -> Payoffs:
    """A game of value 0 whose only equilibrium mixes the first k actions, then rescaled.

    On that support A has rank k − 1, and every other action is strictly worse.
    """
    A = draw.uniform("payoffs", -1, 1, (n, m)).copy()
    x, y = draw.constant(0, n), draw.constant(0, m)
    x[:k], y[:k], A[:k, :k] = x[:k] + 1, y[:k] + 1, 0 * A[:k, :k]
    if k > 1:
        weights = draw.scale("weights", 0.05, 1, (2, k))
        x[:k], y[:k] = (w / w.sum(axis=0) for w in weights)
        A[: k - 1, : k - 1] = core = _invertible(draw, k - 1)
        A[: k - 1, k - 1] = -(core * y[None, : k - 1]).sum(axis=1) / y[k - 1]
        A[k - 1, :k] = -(A[: k - 1, :k] * x[: k - 1, None]).sum(axis=0) / x[k - 1]
    if n > k:
        worse = draw.scale("row_margins", 1e-2, 1, n - k)
        A[k:, :k] += (worse - (A[k:] * y[None]).sum(axis=1))[:, None]
    if m > k:
        worse = draw.scale("column_margins", 1e-2, 1, m - k)
        A[:k, k:] -= (worse + (A[:, k:] * x[:, None]).sum(axis=0))[None]
    low, high = A.min(axis=(0, 1)), A.max(axis=(0, 1))
    span = draw.scale("span", 0.1, 1)
    return (1 - span) * draw.fraction("level") + span * divide(A - low, high - low), (x, y)


def _invertible(draw: Draw, size: int) -> Array:
    """The product of two triangular matrices with no zero on their diagonals."""
    pivots = draw.scale("pivots", 0.1, 1, size) * (1 - 2 * draw.integers("flips", 0, 1, size))
    row, column = indices(pivots)[:, None], indices(pivots)[None]
    entries = draw.uniform("mixing", -1, 1, (size, size))
    lower = entries * (row > column) + (row == column)
    return product(lower, entries * (row < column) + pivots[:, None] * (row == column))


def _pure_equilibrium(draw: Draw, n: int, m: int) -> Payoffs:
    return _around(draw, n, m, 1)


def _mixed_equilibrium(draw: Draw, n: int, m: int) -> Payoffs:
    return _around(draw, n, m, min(draw.size("support", 2, min(n, m)), n, m))


def _solver_size(run: GameRun) -> Array:
    spread = np.ptp(as_float(run.game.matrix), axis=(0, 1))
    return run.game.value_size + spread * value.TOLERANCE / (ROUNDING * EPS)


def _divergence(run: GameRun, step: int) -> Array:
    best, z = equilibrium(run), run.points[step]
    counts = (best > 0) & (z > 0)
    terms = best * log(np.where(counts, divide(best, z), 0 * best + 1))
    return np.where(((best > 0) & (z <= 0)).any(axis=0), np.inf, terms.sum(axis=0))[()]


pure_minimax = quantity(
    "pure_minimax",
    r"\min_i \max_j A_{ij}",
    "what the minimiser can secure with one action",
    lambda run: run.game.matrix.max(axis=1).min(axis=0),
)
pure_maximin = quantity(
    "pure_maximin",
    r"\max_j \min_i A_{ij}",
    "what the maximiser can secure with one action",
    lambda run: run.game.matrix.min(axis=0).max(axis=0),
)
minimax = quantity(
    "minimax",
    r"\min_x \max_y x^\top A y",
    "what the minimiser can secure by mixing, from a linear program",
    lambda run: value.minimax_value(run.game.matrix),
    _solver_size,
)
maximin = quantity(
    "maximin",
    r"\max_y \min_x x^\top A y",
    "what the maximiser can secure by mixing, from another linear program",
    lambda run: value.maximin_value(run.game.matrix),
    _solver_size,
)
divergence = quantity(
    "divergence",
    r"\mathrm{KL}(z^* \| z_T)",
    "the two players' relative entropies from the equilibrium, together",
    lambda run: _divergence(run, -1),
    lambda run: 2,
)
start_divergence = quantity(
    "start_divergence",
    r"\mathrm{KL}(z^* \| z_0)",
    "the same relative entropies at the start",
    lambda run: _divergence(run, 0),
    lambda run: 2,
)


class OnSimplices(GameClass, built_in=True):
    """Games whose payoffs lie from `low` to `high`, played from uniform strategies."""

    searched = MappingProxyType({"T": (1, 100), "n": (2, 4), "m": (2, 4)})

    def __init__(self, low: object = 0, high: object = 1) -> None:
        super().__init__(low=low, high=high)

    def conditions(self) -> Sequence[sympy.Basic]:
        return [self.constants["low"] < self.constants["high"]]

    def audit(self, run: Run) -> Iterable[str]:
        low, high = run.setup.constants.values()
        payoffs, slack = np.array(run.instance.payoffs), 1e-12 * (abs(low) + abs(high))
        if payoffs.min() < low - slack or payoffs.max() > high + slack:
            yield "a payoff is out of range"


class MatrixGame(OnSimplices, built_in=True):
    """f(x, y) = xᵀAy on two simplices, from uniform strategies. A is n × m.

    An algorithm is `method(f, x, y, ...)` and yields `x, y` after each step; `f.grad(x, y)` is
    the pair (Ay, Aᵀx) of each row's loss and each column's gain.

    Freund and Schapire, "Adaptive game playing using multiplicative weights", 1999.

    Args:
        low, high: the range of the payoffs.
        unique: only games with exactly one equilibrium, which is then known.

    >>> print(MatrixGame().assumptions()[0])
    f(x, y) = xᵀAy for mixed strategies x and y, with payoffs from 0 to 1.
    """

    momentary = (equilibrium_distance, duality_gap, infeasibility, divergence)
    vocabulary = vocabulary_of(
        *OF_CONSTRAINED_PLAY,
        equilibrium_distance,
        start_distance,
        divergence,
        start_divergence,
        pure_minimax,
        pure_maximin,
        minimax,
        maximin,
    )

    def __init__(self, low: object = 0, high: object = 1, *, unique: bool = False) -> None:
        super().__init__(low, high)
        self.unique = unique
        known = {"pure-equilibrium": _pure_equilibrium, "mixed-equilibrium": _mixed_equilibrium}
        others = {} if unique else {"three-levels": _three_levels, "dense": _dense}
        self.families = MappingProxyType({**others, **known})

    def assumptions(self) -> Sequence[str]:
        low, high = self.constants.values()
        return [
            f"f(x, y) = xᵀAy for mixed strategies x and y, with payoffs from {low} to {high}.",
            "x minimises it, and y maximises it.",
            *["The game has exactly one equilibrium."] * self.unique,
            "Both players start from the uniform strategy.",
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> Mixed:
        n, m = draw.size("n", 2, 4), draw.size("m", 2, 4)
        payoffs, saddle = self.families[family](draw, n, m)
        return Mixed(
            matrix=constants["low"] + (constants["high"] - constants["low"]) * payoffs,
            start=(draw.constant(1, n) / n, draw.constant(1, m) / m),
            feasible=Simplex(),
            saddle=saddle if self.unique else None,
        )

    def audit(self, run: Run) -> Iterable[str]:
        yield from super().audit(run)
        game: Mixed = run.instance
        A, slack = game.matrix, 1e-12 * sum(map(abs, run.setup.constants.values()))
        if game.saddle is None:
            return
        x, y = game.saddle
        losses, gains = (side - game(x, y) for side in game.grad(x, y))
        if max(abs(losses[x > 0]).max(), abs(gains[y > 0]).max()) > slack:
            yield "an action in the support is not a best reply"
        if (losses[x == 0] <= 0).any() or (gains[y == 0] >= 0).any():
            yield "an action outside the support is not strictly worse"
        support = A[x > 0][:, y > 0] - game(x, y)
        for equations in (support, transposed(support)):
            if np.linalg.matrix_rank(np.vstack([equations, 1 + 0 * equations[0]])) < len(support):
                yield "the equilibrium is not unique"

    def describe(self, run: Run) -> Mapping[str, object]:
        known = dict(zip(("x*", "y*"), run.instance.saddle or (), strict=False))
        return {"f(x, y)": "xᵀAy", "A": run.instance.matrix, **known}

    def __repr__(self) -> str:
        return super().__repr__().removesuffix(")") + ", unique=True" * self.unique + ")"
