"""General-sum games: each player has a matrix of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.algorithms.minimax import Pair
from tightbound.core.arithmetic import Array, as_float, dot, indices, matvec
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.games.game import Game, GameRun
from tightbound.problems.games.matrix import OnSimplices
from tightbound.problems.games.measures import if_feasible, infeasibility, value_size
from tightbound.problems.matrices import transposed
from tightbound.problems.sets import Simplex


@dataclass(frozen=True, kw_only=True)
class Bimatrix(Game):
    gains: Array  # the second player's; `matrix` has the first one's losses

    def __call__(self, x: Array, y: Array) -> Array:
        losses, gains = self.grad(x, y)
        return dot(x, losses), dot(y, gains)

    def grad(self, x: Array, y: Array) -> Pair:
        return matvec(self.matrix, y), matvec(transposed(self.gains), x)

    @property
    def payoffs(self) -> Any:
        return self.matrix, self.gains

    def best_replies(self, x: Array, y: Array) -> Pair:
        raise ClaimError("a general-sum game has no duality gap; measure exploitability instead")

    @property
    def value_size(self) -> Array:
        return super().value_size + abs(as_float(self.gains)).sum(axis=(0, 1))


def _three_levels(draw: Draw, n: int, m: int) -> Pair:
    """Full of ties. The textbook games are among them."""
    A, B = (draw.integers(name, 0, 2, (n, m)) * draw.constant(0.5) for name in "AB")
    return A, B


def _dense(draw: Draw, n: int, m: int) -> Pair:
    return draw.uniform("A", 0, 1, (n, m)), draw.uniform("B", 0, 1, (n, m))


def _aligned(draw: Draw, n: int, m: int) -> Pair:
    """From zero-sum to a common interest."""
    A, shared = draw.uniform("A", 0, 1, (n, m)), draw.fraction("common interest")
    return A, A + shared * (1 - 2 * A)


def _cyclic(draw: Draw, n: int, m: int) -> Pair:
    """Shapley's game and its kin, where best replies chase each other and no mean settles."""
    prizes = 1 - draw.uniform("discounts", 0, 1, (2, n, m)) / 2
    ahead = (indices(prizes[0][0])[None] - indices(prizes[0][:, 0])[:, None]) % min(n, m)
    return 1 - prizes[0] * (ahead == 0), prizes[1] * (ahead == 1)


def _losses(run: GameRun, pair: Pair) -> list[tuple[Array, Array]]:
    """For each player, their strategy and what each action would lose."""
    losses, gains = run.game.grad(*pair)
    return [(pair[0], losses), (pair[1], -gains)]


def _most_gained(run: GameRun, pairs: Sequence[Pair], *, by_action: bool = False) -> Array:
    """By either player and per round, if one action replaced all of theirs, or one each."""
    gained = []
    for rounds in zip(*(_losses(run, pair) for pair in pairs), strict=True):
        # Row i, column j: what is gained by playing j whenever i was played.
        swaps: Array = sum(p[:, None] * (loss[:, None] - loss[None]) for p, loss in rounds)
        best = swaps.max(axis=1).sum(axis=0) if by_action else swaps.sum(axis=0).max(axis=0)
        gained.append(best / len(pairs))
    return if_feasible(run, pairs, np.maximum(*gained))


exploitability = quantity(
    "exploitability",
    r"\operatorname{expl}(x_T, y_T)",
    "the most that a player gains by leaving the last pair alone; 0 at a Nash equilibrium",
    lambda run: _most_gained(run, [run.pairs[run.steps]]),
    value_size,
)
mean_exploitability = quantity(
    "mean_exploitability",
    r"\operatorname{expl}(\bar{x}, \bar{y})",
    "the most that a player gains by leaving the mean strategies alone, the start included",
    lambda run: _most_gained(run, [run.mean]),
    value_size,
)
coarse_correlated_gap = quantity(
    "coarse_correlated_gap",
    r"\varepsilon_{\mathrm{CCE}}",
    "the larger of the players' regrets per round, over the start and the T pairs after it",
    lambda run: _most_gained(run, run.pairs[: run.steps + 1]),
    value_size,
)
correlated_gap = quantity(
    "correlated_gap",
    r"\varepsilon_{\mathrm{CE}}",
    "the larger of the players' swap regrets per round, over the start and the T pairs after it",
    lambda run: _most_gained(run, run.pairs[: run.steps + 1], by_action=True),
    value_size,
)


class BimatrixGame(OnSimplices, built_in=True):
    """x lowers xᵀAy and y raises xᵀBy, on two simplices, from uniform strategies.

    An algorithm is as for `MatrixGame`, which is the case B = A. `f.grad(x, y)` is (Ay, Bᵀx),
    `f(x, y)` is the first player's loss and the second one's gain, and `f.payoffs` is (A, B).

    Args:
        low, high: the range of the entries of A and B, which are n × m.

    >>> print(BimatrixGame().assumptions()[0])
    Over mixed strategies x lowers xᵀAy and y raises xᵀBy, with payoffs from 0 to 1.
    """

    families = MappingProxyType(
        {"three-levels": _three_levels, "aligned": _aligned, "cyclic": _cyclic, "dense": _dense}
    )
    momentary = (exploitability, infeasibility)
    vocabulary = vocabulary_of(
        *momentary, mean_exploitability, coarse_correlated_gap, correlated_gap
    )

    def assumptions(self) -> Sequence[str]:
        low, high = self.constants.values()
        return [
            "Over mixed strategies x lowers xᵀAy and y raises xᵀBy, "
            f"with payoffs from {low} to {high}.",
            "Both players start from the uniform strategy.",
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> Bimatrix:
        n, m, low = draw.size("n", 2, 4), draw.size("m", 2, 4), constants["low"]
        A, B = (low + (constants["high"] - low) * u for u in self.families[family](draw, n, m))
        start = (draw.constant(1, n) / n, draw.constant(1, m) / m)
        return Bimatrix(matrix=A, gains=B, start=start, feasible=Simplex())

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"A, the losses of x": run.instance.matrix, "B, the gains of y": run.instance.gains}
