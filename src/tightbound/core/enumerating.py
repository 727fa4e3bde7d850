"""A random generator whose past can be fixed, and whose next step's outcomes can be listed."""

from collections.abc import Callable
from functools import lru_cache, partialmethod
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator

from tightbound.core.arithmetic import Array
from tightbound.core.branch import Branch

# For one step of the past. The first thousand draw fairly, and the rest favour rare outcomes.
_FAIR_SEEDS, SEEDS = 1000, 2000
_RAREST = 1e-9


class EnumeratingGenerator(Generator):
    """While `branch` is set, a draw with few outcomes follows it, and any other is unlistable."""

    branch: Branch | None = None

    def __init__(self) -> None:
        super().__init__(PCG64(0))
        self._seed = self._tilts = 0

    def restart(self, step: int, seed: Array) -> None:
        """Draw as that step of the past does with this seed."""
        self._seed, self._tilts = int(seed), 0
        self.bit_generator.state = _state(step, self._seed)

    def sample_from(self, seed: int) -> None:
        """Draw the last step, fairly."""
        self.bit_generator.state, self._seed = PCG64([seed, 0, 1]).state, 0

    def tilted(self, u: Array) -> Array:
        """Near 0, near 1 or as it is. A seed tilts every step alike, so a rare event can recur."""
        end, scale = _tilt(self._seed, self._tilts)
        self._tilts += 1
        return end + scale * (u - end) if scale < 1 else u

    def _draw(self, name: str, /, *args: Any, **options: Any) -> Any:
        if self.branch:
            return self.branch.draw(name, *args, **options)
        is_rare = self._seed >= _FAIR_SEEDS and name in _RARE
        return (_RARE[name] if is_rare else getattr(Generator, name))(self, *args, **options)


@lru_cache(8192)
def _state(step: int, seed: int) -> Any:
    return PCG64([seed, step + 1, 0]).state


@lru_cache(8192)
def _tilt(seed: int, place: int) -> tuple[int, float]:
    """For a step's draw at that place: an end of [0, 1], and the share of the way that is left."""
    way, power = np.random.default_rng([seed, 0, place + 2]).random(2).tolist()
    return int(way < 1 / 3), 1.0 if way > 2 / 3 else _RAREST**power


# Each gives only what NumPy's method of its name might have given.


def _random(rng: EnumeratingGenerator, size: Any = None, *args: Any, **options: Any) -> Any:
    u = Generator.random(rng, size, *args, **options)
    return u if args or options else rng.tilted(u)


def _uniform(rng: EnumeratingGenerator, *args: Any, **options: Any) -> Any:
    return Generator.uniform(rng, *args, **options) if args or options else _random(rng)


def _choice(
    rng: EnumeratingGenerator,
    a: Any,
    size: Any = None,
    replace: bool = True,
    p: Any = None,
    *args: Any,
    **options: Any,
) -> Any:
    if p is not None:
        Generator.choice(rng, len(p), p=p)  # which checks p
        p = np.greater(p, 0) / np.count_nonzero(p)
    return Generator.choice(rng, a, size, replace, p, *args, **options)


def _binomial(rng: EnumeratingGenerator, n: Array, p: Array, size: Any = None) -> Any:
    is_open = np.greater(p, 0) & np.less(p, 1)
    return Generator.binomial(rng, n, np.where(is_open, rng.tilted(0.5), p), size)


_RARE: dict[str, Callable[..., Any]] = {
    "random": _random,
    "uniform": _uniform,
    "choice": _choice,
    "binomial": _binomial,
}

for _name in {name for name in dir(Generator) if name[0] != "_"} - {"bit_generator"}:
    setattr(EnumeratingGenerator, _name, partialmethod(EnumeratingGenerator._draw, _name))
