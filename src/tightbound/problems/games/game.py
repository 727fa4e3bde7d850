"""A game, the run of a method on it, and what all classes of games share."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.algorithms.minimax import Pair
from tightbound.core.arithmetic import Array, as_float, dot, matvec
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.picture import Picture, Series
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order.blur import Sizes
from tightbound.problems.first_order.trajectory import State
from tightbound.problems.matrices import transposed
from tightbound.problems.sets import FeasibleSet


@dataclass(frozen=True, kw_only=True)
class Game:
    """f(x, y) = xᵀAy. Subclasses add terms in x alone and in y alone."""

    matrix: Array
    start: Pair
    feasible: FeasibleSet | None = None  # for each player
    saddle: Pair | None = None  # the one that the theory says a run tends to

    def __call__(self, x: Array, y: Array) -> Array:
        return dot(x, matvec(self.matrix, y))

    def grad(self, x: Array, y: Array) -> Pair:
        return matvec(self.matrix, y), matvec(transposed(self.matrix), x)

    def project(self, x: Array, y: Array) -> Pair:
        if self.feasible is None:
            return x, y
        return self.feasible.project(x), self.feasible.project(y)

    @property
    def payoffs(self) -> Any:
        return self.matrix

    def best_replies(self, x: Array, y: Array) -> Pair:
        """The minimiser's best reply to y, and the maximiser's to x."""
        raise ClaimError("an unconstrained game has no duality gap; measure a distance instead")

    @property
    def value_size(self) -> Array:
        """The size of the terms that cancel in f, for strategies with entries up to 1."""
        return abs(as_float(self.matrix)).sum(axis=(0, 1))


class _CheckedOracle:
    """The game as a user's code gets it: points are checked, and the saddle stays hidden."""

    def __init__(self, run: "GameRun") -> None:
        self._run, self._game = run, run.game

    @property
    def payoffs(self) -> Any:
        return copy.deepcopy(self._game.payoffs)

    def __call__(self, x: Array, y: Array) -> Array:
        return self._game(*self._run.pair((x, y), "asked for the value at"))

    def grad(self, x: Array, y: Array) -> Pair:
        return self._game.grad(*self._run.pair((x, y), "asked for the gradients at"))

    def project(self, x: Array, y: Array) -> Pair:
        return self._game.project(*self._run.pair((x, y), "asked to project"))


class GameRun(Run):
    """`pairs[k]` is (x, y) after k steps, so `pairs[0]` is the start."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.game: Game = setup.instance
        self.pairs: list[Pair] = [self.game.start]
        is_trusted = setup.is_trusted
        oracle = self.game if is_trusted else _CheckedOracle(self)
        start = (side.copy() for side in self.game.start)
        self.states: list[Mapping[str, Any]] = [{}]
        for pair in setup.outputs(oracle, *start, example="`yield x, y`"):
            state = {} if not isinstance(pair, Mapping) else copy.deepcopy(dict(pair))
            if state:
                if not state.keys() >= {"x", "y"}:
                    raise UnusableOutputError('a yielded dict needs the players under "x" and "y"')
                pair = state["x"], state["y"]
            self.pairs.append(pair if is_trusted else self.pair(pair, "yielded"))
            self.states.append(state)
        # A method that has ended keeps its last output.
        self.pairs += self.pairs[-1:] * (self.steps + 1 - len(self.pairs))
        self.states += self.states[-1:] * (self.steps + 1 - len(self.states))
        self._points = np.concatenate([np.array(side) for side in zip(*self.pairs, strict=True)], 1)

    def trace(self) -> list[Mapping[str, object]]:
        return [
            {name: v for name, v in self.states[k].items() if name not in ("x", "y")}
            | {f"x{k}": x, f"y{k}": y}
            for k, (x, y) in enumerate(self.pairs[: self.steps + 1])
        ]

    @property
    def points(self) -> Array:
        """z = (x, y) at the start and after each step so far, one to a row."""
        return self._points[: self.steps + 1]

    @property
    def state(self) -> Mapping[str, Any]:
        """The dict that the method yielded last. It is empty before the first step."""
        return State(copy.deepcopy(self.states[self.steps]))

    @property
    def reach(self) -> Array:
        """The sum of the largest sizes that the entries have had so far."""
        if self.steps + 1 == len(self._points):
            return np.fmax.reduce(abs(as_float(self._points))).sum(axis=0)
        so_far = self.remember("reach", lambda: np.fmax.accumulate(abs(as_float(self._points))))
        return so_far[self.steps].sum(axis=0)

    @property
    def sizes(self) -> Sizes:
        slope = (reach := self.reach) * self.game.value_size
        return Sizes(reach, slope, reach * slope)

    @property
    def mean(self) -> Pair:
        z, n = self.points.sum(axis=0) / (self.steps + 1), len(self.game.matrix)
        return z[:n], z[n:]

    def pair(self, pair: Any, action: str) -> Pair:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise UnusableOutputError(f"the algorithm {action} {pair!r:.60}; use a pair (x, y)")
        x, y = map(np.asarray, pair)
        for name, side, start in zip("xy", (x, y), self.game.start, strict=True):
            if side.dtype.kind not in "fiu" or side.shape != start.shape:
                raise UnusableOutputError(
                    f"the algorithm {action} {name} = {side!r:.60}; "
                    f"use reals of the start's shape, {start.shape}"
                )
            self.heed_precision(side)
        return x.astype(float), y.astype(float)


class GameClass(ProblemClass, built_in=True):
    """A class of games.

    An algorithm is `method(f, x, y, ...)` and yields `x, y` after each step. `f(x, y)` is the
    value, `f.grad(x, y)` the pair of gradients, and `f.project(x, y)` the nearest feasible pair.
    `f.payoffs` is the A of the term xᵀAy. To show more, yield `{"x": x, "y": y, name: value}`.
    """

    searched = MappingProxyType({"T": (1, 100), "n": (1, 4), "m": (1, 4)})
    inputs = 3
    anytime = batched = precise = True
    effort = 0.4
    faults = OF_ORACLES

    def run(self, setup: Setup) -> GameRun:
        return GameRun(setup)

    def orbit(self, run: Run) -> Array:
        assert isinstance(run, GameRun)
        return run.points

    def describe(self, run: Run) -> Mapping[str, object]:
        game: Game = run.instance
        return {"f(x, y)": "xᵀAy", "A": game.matrix, "x₀": game.start[0], "y₀": game.start[1]}

    def pictures(self, run: Run) -> Sequence[Picture]:
        if not isinstance(run, GameRun) or not run.steps:
            return ()
        xs, ys = np.split(run.points, [len(run.game.matrix)], axis=1)
        i, j = np.argmax(abs(xs[-1])), np.argmax(abs(ys[-1]))
        across, up = xs[:, i], ys[:, j]
        series = [
            Series.of("the players", across, up, "path"),
            Series.of("start", across[:1], up[:1], "points"),
        ]
        if saddle := run.game.saddle:
            series.append(Series.of("equilibrium", saddle[0][i], saddle[1][j], "points"))
        caption = "Each player's entry that ends largest, step by step"
        across_label, up_label = f"entry {i + 1} of x", f"entry {j + 1} of y"
        return [Picture(caption=caption, x_label=across_label, y_label=up_label, series=series)]

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        n, m = sizes.get("n", 1), sizes.get("m", sizes.get("n", 1))
        return (steps + 10) * 2 * (n * m + n + m)
