"""A random generator whose past can be fixed, and whose next step's outcomes can be listed."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array

MOST_OUTCOMES = 64


class Unlistable(BaseException):
    """The step's outcomes cannot be listed. A user's `except Exception` does not swallow it."""


class Branch:
    """One way for a step's chance to fall: it follows `script`, and then takes first options."""

    def __init__(self, script: Sequence[int] = ()) -> None:
        self._script = script
        self.taken: list[int] = []
        self._widths: list[int] = []
        self.probability: Array = 1.0

    def pick(self, weights: Sequence[float]) -> int:
        possible = [option for option, weight in enumerate(weights) if weight > 0]
        depth = len(self.taken)
        self.taken.append(self._script[depth] if depth < len(self._script) else 0)
        self._widths.append(len(possible))
        if math.prod(self._widths) > MOST_OUTCOMES:
            raise Unlistable
        option = possible[self.taken[-1]]
        self.probability = self.probability * (weights[option] / sum(weights))
        return option

    def draw(self, name: str, *args: Any, **options: Any) -> Any:
        """What a generator's method of that name gives on this branch."""
        listed: Callable[..., Any] = _LISTED.get(name, _refuse)
        return listed(self, *args, **options)

    def following(self) -> "Branch | None":
        """The next branch of the tree, in depth-first order."""
        for depth in reversed(range(len(self.taken))):
            if self.taken[depth] + 1 < self._widths[depth]:
                return Branch([*self.taken[:depth], self.taken[depth] + 1])
        return None


class _Uniform:
    """A number from [0, 1) that is decided only as far as comparisons need it.

    Any other use raises, and the step is then sampled.
    """

    __array_ufunc__ = None

    def __init__(self, branch: Branch) -> None:
        self._branch, self._low, self._high = branch, 0.0, 1.0

    def __lt__(self, thresholds: Array) -> Array:
        each = np.ravel(thresholds) if np.ndim(thresholds) else [thresholds]
        edges = [self._low, *sorted(c for c in each if self._low < c < self._high), self._high]
        piece = self._branch.pick([high - low for low, high in pairwise(edges)])
        self._low, self._high = edges[piece : piece + 2]
        return self._high <= thresholds

    def __gt__(self, thresholds: Array) -> Array:
        return np.logical_not(self < thresholds)

    __le__ = __lt__
    __ge__ = __gt__


class EnumeratingGenerator(np.random.Generator):
    """While `branch` is set, a draw with few outcomes follows it, and any other is unlistable."""

    branch: Branch | None = None

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))

    def restart(self, step: int, seed: Array) -> None:
        """Draw as that step of the past does with this seed."""
        self.bit_generator.state = _state(step, int(seed))


@lru_cache(8192)
def _state(step: int, seed: int) -> Any:
    return np.random.PCG64([seed, step + 1, 0]).state


def _refuse(*args: object, **options: object) -> Any:
    raise Unlistable


def _filled(size: Any, draw: Callable[[], Any]) -> Any:
    if size is None:
        return draw()
    return np.array([draw() for _ in range(int(np.prod(size)))]).reshape(size)[()]


def _random(branch: Branch, size: Any = None) -> _Uniform:
    return _Uniform(branch) if size in (None, ()) else _refuse()


def _integers(branch: Branch, low: int, high: int | None = None, size: Any = None) -> Any:
    options = range(low) if high is None else range(low, high)
    return _choice(branch, options, size) if len(options) <= MOST_OUTCOMES else _refuse()


def _choice(branch: Branch, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    options = np.arange(a) if np.ndim(a) == 0 else np.asarray(a)
    weights = [1.0] * len(options) if p is None else [*map(float, p)]

    def draw() -> Any:
        option = branch.pick(weights)
        weights[option] *= replace
        return options[option]

    return _filled(size, draw)


def _binomial(branch: Branch, n: int, p: float, size: Any = None) -> Any:
    if n >= MOST_OUTCOMES:
        raise Unlistable
    weights = [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
    return _filled(size, lambda: branch.pick(weights))


_LISTED: dict[str, Callable[..., Any]] = {
    "random": _random,
    "uniform": _Uniform,
    "integers": _integers,
    "choice": _choice,
    "binomial": _binomial,
}


def _steered(name: str) -> Callable[..., Any]:
    plain = getattr(np.random.Generator, name)

    def draw(self: EnumeratingGenerator, *args: Any, **options: Any) -> Any:
        if self.branch:
            return self.branch.draw(name, *args, **options)
        return plain(self, *args, **options)

    return draw


for _name in {name for name in dir(np.random.Generator) if name[0] != "_"} - {"bit_generator"}:
    setattr(EnumeratingGenerator, _name, _steered(_name))
