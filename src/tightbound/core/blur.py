"""Moves the numbers of a run as rounding might have."""

import math
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array

# Whether a quantity is being read off a blurred run, whose points no run has met.
is_blurring = ContextVar("is_blurring", default=False)


class _Moves:
    """What `default_rng(0).uniform(-1, 1)` gives. Most blurs need only its first few numbers."""

    _first = np.random.default_rng(0).uniform(-1, 1, 4096)

    def __init__(self) -> None:
        self._taken = 0
        self._rng: np.random.Generator | None = None

    def take(self, shape: tuple[int, ...]) -> Array:
        start, self._taken = self._taken, self._taken + math.prod(shape)
        if self._taken <= len(self._first):
            return self._first[start : self._taken].reshape(shape)
        self._rng = self._rng or np.random.Generator(np.random.PCG64(0).advance(start))
        return self._rng.uniform(-1, 1, shape)


@dataclass(frozen=True)
class Blur:
    """Moves numbers at random, by up to `share` of their size.

    `spares_whole` leaves 0 and the other whole numbers alone, since code produces them exactly.
    `snaps` moves them onto a grid instead, which undoes differences that rounding made.
    """

    share: float
    spares_whole: bool = False
    snaps: bool = False
    batch: tuple[int, ...] = ()  # each of its instances is moved as it would be alone
    least_size: float = 0.0  # so that zeros and tiny numbers move too
    moves: _Moves = field(default_factory=_Moves)

    def __call__(self, value: Array, size: float) -> Array:
        size = np.maximum(size, self.least_size) if self.least_size else size
        shape = (*np.shape(value)[:-1], 1) if self.batch else np.shape(value)
        moved = value + self.share * size * self.moves.take(shape)
        if self.snaps:
            grid = self.share * size + np.finfo(float).tiny
            moved = np.round(np.divide(value, grid)) * grid
        return np.where(value == np.round(value), value, moved)[()] if self.spares_whole else moved

    def within(self, held: Any) -> Any:
        """The same lists, dicts and arrays, with each float moved by the size of its array."""
        if (
            isinstance(held, float | np.floating | np.ndarray)
            and np.asarray(held).dtype.kind == "f"
        ):
            return self(held, float(np.max(np.abs(held), initial=0, where=np.isfinite(held))))
        if type(held) in (list, tuple):
            return type(held)(map(self.within, held))
        if isinstance(held, Mapping) and type(held) is dict:
            return {name: self.within(entry) for name, entry in held.items()}
        return held
