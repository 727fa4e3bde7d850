"""The enumerating generator for a batch: each lane has its own past, and all share a branch."""

import pickle
from functools import lru_cache, partial
from threading import get_ident
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.branch import Branch
from tightbound.core.enumerating import EnumeratingGenerator
from tightbound.vmap.array import holds_batch, made, python_float, spread, trailing
from tightbound.vmap.boundary import lifted
from tightbound.vmap.lanes import Unsupported, current


class LaneGenerator:
    """An algorithm's `rng`. Each lane gets the numbers that its single run would."""

    branch: Branch | None = None

    def __init__(self) -> None:
        current.get().unbatched.add(id(self))

    def restart(self, step: int, seeds: Array) -> None:
        self._step, self._seeds = step, seeds.tolist()
        self._calls: tuple[bytes, ...] = ()

    def __getattr__(self, name: str) -> Any:
        return partial(self._draw, name)

    def _draw(self, name: str, *args: Any, **options: Any) -> Any:
        if self.branch:
            return self.branch.draw(name, *args, **options)
        if holds_batch([*args, *options.values()]):
            raise Unsupported(f"rng.{name} with a law that differs by lane")
        self._calls += (pickle.dumps((name, args, options)),)
        values = [_last_of(self._calls, self._step, seed) for seed in self._seeds]
        lanes = trailing(np.array(values))
        if type(values[0]) is int:
            return int(made(lanes))
        return python_float(lanes) if type(values[0]) is float else made(lanes)


@lru_cache(8)
def _generator(thread: int) -> EnumeratingGenerator:
    """One takes longer to make than to draw from."""
    return EnumeratingGenerator()


@lru_cache(16384)
def _last_of(calls: tuple[bytes, ...], step: int, seed: float) -> Any:
    """Remembered, since each outcome of a step asks about the same past."""
    rng = _generator(get_ident())
    rng.restart(step, seed)
    each = map(pickle.loads, calls)
    return [getattr(rng, name)(*args, **options) for name, args, options in each][-1]


class ClassGenerator:
    """The same for a class, whose finite noise compares one number with the edges of its law."""

    def __init__(self, rng: LaneGenerator) -> None:
        self._rng = rng

    def random(self, size: tuple[int, ...]) -> "_Compared":
        return _Compared(self._rng.random(size[:-1]))


class _Compared:
    def __init__(self, uniform: Any) -> None:
        self._uniform = uniform

    def __ge__(self, edges: Array) -> Array:
        return spread(self._uniform >= lifted(edges))
