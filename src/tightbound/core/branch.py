"""The ways in which a step's random draws can fall, one branch of their tree at a time."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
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
        self._drawn: list[Any] = []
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
        value = listed(self, *args, **options)
        self._drawn.append(value if isinstance(value, _Uniform) else copy.copy(value))
        return value

    def following(self) -> "Branch | None":
        """The next branch of the tree, in depth-first order."""
        for depth in reversed(range(len(self.taken))):
            if self.taken[depth] + 1 < self._widths[depth]:
                return Branch([*self.taken[:depth], self.taken[depth] + 1])
        return None

    def in_numbers(self) -> "Branch":
        """The draws so far as a real generator might have given them. There are no more."""
        return _Recorded(v.middle if isinstance(v, _Uniform) else v for v in self._drawn)


class _Recorded(Branch):
    def __init__(self, values: Iterable[Any]) -> None:
        self._values = list(values)

    def draw(self, name: str, *args: Any, **options: Any) -> Any:
        return self._values.pop(0) if self._values else _refuse()


class _Uniform:
    """A number from [0, 1) that is decided only as far as comparisons need it.

    Any other use raises, and the step is then sampled.
    """

    __array_ufunc__ = None

    def __init__(self, branch: Branch) -> None:
        self._branch, self._low, self._high = branch, 0.0, 1.0

    @property
    def middle(self) -> float:
        return float(self._low + self._high) / 2

    def __lt__(self, thresholds: Array) -> Array:
        each = np.ravel(thresholds) if np.ndim(thresholds) else [thresholds]
        edges = [self._low, *sorted(c for c in each if self._low < c < self._high), self._high]
        piece = self._branch.pick([high - low for low, high in pairwise(edges)])
        self._low, self._high = edges[piece : piece + 2]
        is_below = self._high <= thresholds
        # Python's truth values add up to 2, and NumPy's to 1.
        return is_below if isinstance(thresholds, np.ndarray | np.generic) else bool(is_below)

    def __gt__(self, thresholds: Array) -> Array:
        is_below = self < thresholds
        return not is_below if type(is_below) is bool else ~is_below

    __le__ = __lt__
    __ge__ = __gt__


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
    options: Any = range(a) if np.ndim(a) == 0 else np.asarray(a)
    weights = [1.0] * len(options) if p is None else [*map(float, p)]

    def draw() -> Any:
        option = branch.pick(weights)
        weights[option] *= replace
        return options[option]

    return _filled(size, draw)


def _permutation(branch: Branch, x: Any) -> Any:
    options = np.arange(x) if np.ndim(x) == 0 else np.asarray(x)
    return options[_choice(branch, len(options), len(options), replace=False)]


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
    "permutation": _permutation,
    "binomial": _binomial,
}
