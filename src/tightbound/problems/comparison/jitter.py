"""Disturbs what an algorithm is given by about as much as rounding could."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.proxies import Intercepted
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.online.advice import BareMajority
from tightbound.problems.online.losses import Contrary
from tightbound.problems.online.rounds import OnlineProblem


class Jitter:
    """The same seed with the other sign disturbs the other way, and so flips every tie."""

    def __init__(self, size: float, seed: int, sign: int) -> None:
        self._size, self._sign, self._rng = size, sign, np.random.default_rng(seed)
        self._extent = 0.0  # rounding far from the origin stays with a point that comes back

    def instance(self, given: Any) -> Any:
        """An adversary that watches the algorithm has ties of its own."""
        if isinstance(given, BareMajority):
            return _Nearsighted(given.n, given.spared, self._scaled)
        if isinstance(given, OnlineProblem) and isinstance(given.adversary, Contrary):
            self._extent = float(abs(given.start).max())
            anchor = self._point(given.adversary.anchor)
            return replace(given, adversary=replace(given.adversary, anchor=anchor))
        return given

    def input(self, given: Any) -> Any:
        """One of the positional arguments that a run loop starts an algorithm with."""
        if isinstance(given, MDP):
            values = self._scaled(given.initial_values)
            return replace(given, r=self._reward(given.r), initial_values=values)
        if isinstance(given, np.ndarray | np.generic | float | int):
            return self._scaled(given)
        return Intercepted(given, self._point, self._answer)

    def steps(self, method: Iterator[Any]) -> Iterator[Any]:
        """Moves each point in place once it has been read, as rounding moves a method's state.

        Nothing else stirs a momentum that is kept as the difference of two points.
        """
        for output in method:
            read = copy.deepcopy(output)
            points: Any = output.get("x") if isinstance(output, Mapping) else output
            for point in points if isinstance(points, tuple) else [points]:
                if _is_real(point) and point.flags.writeable:
                    point[...] = self._point(point)
            yield read

    def observation(self, value: Any) -> Any:
        """What a learner is shown. It stays in its range, and a zero coordinate stays zero."""
        if isinstance(value, float):
            return float(self._reward(value))
        return self._scaled(value) / (1 + self._size) if _is_real(value) else value

    def _answer(self, name: str, answer: Any) -> Any:
        """Code rounds a gradient too, even where it asks at the origin."""
        if name != "grad":
            return answer
        return tuple(map(self._scaled, answer)) if type(answer) is tuple else self._scaled(answer)

    def _noise(self, like: Array) -> Array:
        return self._sign * self._rng.uniform(-1, 1, np.shape(like))

    def _scaled(self, value: Any) -> Any:
        return value * (1 + self._size * self._noise(value)) if _is_real(value) else value

    def _reward(self, reward: Array) -> Array:
        return reward + self._size * ((1 + self._noise(reward)) / 2 - reward)

    def _point(self, point: Any) -> Any:
        if not _is_real(point):
            return point
        self._extent = max(self._extent, float(abs(point).max(initial=0)))
        return point + self._size * self._extent * self._noise(point)


def _is_real(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


@dataclass(frozen=True)
class _Nearsighted(BareMajority):
    blur: Callable[[Array], Array]

    def __call__(self, weights: Array) -> Array:
        return super().__call__(self.blur(weights))
