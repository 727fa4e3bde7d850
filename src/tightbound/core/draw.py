"""How a family asks for the numbers that make an instance.

The search supplies them from a point of the unit cube, and a witness from its file. Every value
in range must give an instance that meets the class's assumptions.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from tightbound.core.arithmetic import FLOAT, Arithmetic, Array
from tightbound.core.errors import ClaimError, UnsuitableError

_T = TypeVar("_T")
Shape = int | tuple[int, ...]
Spacing = Literal["uniform", "log", "fraction", "signed", "integer", "skew"]

_EDGE = 0.2  # the share of the unit interval spent near each end of a fraction
_RATE = math.log(1e7) / _EDGE  # so that each end is approached over seven decades


def crowd_ends(u: Array) -> Array:
    """Map [0, 1] onto itself so that both ends are approached on a logarithmic scale."""
    near = np.minimum(u, 1 - u)
    inward = near - _EDGE
    geometric = 0.1 * np.exp(_RATE * inward) * (near > 0)
    distance = np.where(inward < 0, geometric, 0.1 + 0.8 / (1 - 2 * _EDGE) * inward)
    return abs((u >= 0.5) - distance)


class Knob(NamedTuple):
    """One named number, or array of numbers, of a family."""

    spacing: Spacing
    low: float
    high: float
    shape: tuple[int, ...]
    simplest: float

    def from_unit(self, u: Array) -> Array:
        low, high = self.low, self.high
        match self.spacing:
            case "uniform":
                value = low + (high - low) * u
            case "log" | "skew":
                value = low * (high / low) ** u
            case "fraction":
                return crowd_ends(u)
            case "signed":
                value = np.maximum(np.sinh((2 * u - 1) * math.asinh(10 * high)) / 10, low)
            case "integer":
                value = np.floor(low + (high - low + 1) * u)
        return np.minimum(value, high)


@lru_cache(maxsize=4096)
def simplest_unit(knob: Knob) -> float:
    """Where on the unit interval the knob takes its simplest value."""
    if knob.spacing == "integer":
        return (knob.simplest - knob.low + 0.5) / (knob.high - knob.low + 1)
    grid = np.linspace(0, 1, 1001)
    return float(np.interp(knob.simplest, knob.from_unit(grid), grid))


@dataclass(frozen=True)
class Size:
    """A whole number that a batch shares: a dimension, a count, or the index of a choice."""

    low: int
    high: int
    is_choice: bool = False

    @property
    def count(self) -> int:
        return self.high - self.low + 1

    @property
    def simplest(self) -> int:
        return min(max(0, self.low), self.high)

    def nth(self, rank: int) -> int:
        """Its values from the simplest outwards: 0, 1, −1, 2, ..., as far as it has them."""
        centre = self.simplest
        shorter = min(centre - self.low, self.high - centre)
        if rank <= 2 * shorter:
            return centre + (rank + 1) // 2 * (1 if rank % 2 else -1)
        return centre + (rank - shorter) * (1 if self.high - centre > shorter else -1)


class Draw:
    """A family's source of numbers. It also notes what was asked for.

    A size or value that was not supplied is the simplest one, and a supplied array of another
    shape is cut or padded, so that an example survives being made smaller.
    """

    def __init__(
        self,
        sizes: Mapping[str, int],
        values: Mapping[str, Array],
        *,
        steps: int = 0,
        batch: tuple[int, ...] = (),
        arithmetic: Arithmetic = FLOAT,
        choose: Callable[[str, Size], int] = lambda name, size: size.low,
    ) -> None:
        self.steps = steps  # how many steps the run will take
        self.batch, self.arithmetic = batch, arithmetic
        self.sizes, self.values = dict(sizes), dict(values)
        self.asked_sizes: dict[str, Size] = {}
        self.knobs: dict[str, Knob] = {}
        self.optional: set[str] = set()  # knobs that older witnesses lack, and have at the simplest
        self._choose = choose

    @property
    def dimensions(self) -> dict[str, int]:
        """The sizes that were asked for, other than choices."""
        return {k: self.sizes[k] for k, size in self.asked_sizes.items() if not size.is_choice}

    def size(self, name: str, low: int, high: int) -> int:
        """A dimension or count. A symbol of the same name sets it, and may then exceed `high`."""
        return self._size(name, Size(low, max(low, high)), may_exceed=high > low)

    def fixed_size(self, name: str, size: int) -> int:
        """Declare a size that the family cannot vary."""
        return self._size(name, Size(size, size), may_exceed=False)

    def choice(self, name: str, options: Sequence[_T]) -> _T:
        """One of a few variants, simplest first."""
        return options[self._size(name, Size(0, len(options) - 1, True), may_exceed=False)]

    def uniform(
        self, name: str, low: float, high: float, shape: Shape = (), simplest: float | None = None
    ) -> Array:
        """A number in [low, high]. Like every range here, it may not depend on a drawn number."""
        return self._take(name, "uniform", low, high, shape, 0 if simplest is None else simplest)

    def scale(
        self, name: str, low: float, high: float, shape: Shape = (), simplest: float = 1
    ) -> Array:
        """A positive number, spread evenly over its orders of magnitude."""
        return self._take(name, "log", low, high, shape, simplest)

    def skew(self, name: str) -> Array:
        """A k from 1 up, for an event of chance about 1/k². The search goes as far as the claim."""
        return self._take(name, "skew", 1, 1000, (), 1)

    def fraction(self, name: str, shape: Shape = (), simplest: float = 1) -> Array:
        """A number in [0, 1], often at or very near an end."""
        return self._take(name, "fraction", 0, 1, shape, simplest)

    def signed(self, name: str, limit: float, shape: Shape = (), simplest: float = 0) -> Array:
        """A number in [-limit, limit], of any order of magnitude from about 0.1."""
        return self._take(name, "signed", -limit, limit, shape, simplest)

    def integers(
        self, name: str, low: int, high: int, shape: Shape = (), simplest: int = 0
    ) -> Array:
        """Whole numbers from `low` to `high` that may differ within a batch."""
        return self._take(name, "integer", low, high, shape, simplest)

    def constant(self, value: Array, shape: Shape = ()) -> Array:
        """A fixed number, shaped and typed like a drawn one."""
        return self.arithmetic.convert(np.full(_tuple(shape) + self.batch, value))

    def _size(self, name: str, size: Size, *, may_exceed: bool) -> int:
        self.asked_sizes[name] = size
        if name not in self.sizes:
            self.sizes[name] = self._choose(name, size)
        value = self.sizes[name]
        if value < size.low or (value > size.high and not may_exceed):
            raise UnsuitableError(f"{name} = {value}")
        return value

    def _take(
        self, name: str, spacing: Spacing, low: float, high: float, shape: Shape, simplest: float
    ) -> Array:
        knob = _knob(name, spacing, float(low), float(high), shape, float(simplest))
        if self.knobs.setdefault(name, knob) != knob:
            raise ClaimError(f"two different draws are called {name!r}; give each its own name")
        value = self.values.get(name)
        if value is None or np.shape(value) != knob.shape + self.batch:
            value = self.values[name] = fit(value, knob.shape + self.batch, knob.simplest)
        if spacing == "integer":
            return np.asarray(value).astype(int)[()]
        # A copy, since a family that wrote into the example's own array would change the witness.
        return self.arithmetic.convert(np.array(value))


@lru_cache(maxsize=4096)
def _knob(
    name: str, spacing: Spacing, low: float, high: float, shape: Shape, simplest: float
) -> Knob:
    if not low <= high or (spacing == "log" and low <= 0):
        raise ClaimError(
            f"{name!r} is drawn from {low:g} to {high:g}; put the lower end first, "
            "and above 0 for a scale"
        )
    return Knob(spacing, low, high, _tuple(shape), min(max(simplest, low), high))


def _tuple(shape: Shape) -> tuple[int, ...]:
    return shape if isinstance(shape, tuple) else (shape,)


def fit(array: Array | None, shape: tuple[int, ...], padding: float) -> Array:
    """`array`, cut or padded to `shape`."""
    fitted = np.full(shape, float(padding))
    if array is not None and np.ndim(array) == len(shape):
        common = tuple(slice(min(pair)) for pair in zip(np.shape(array), shape, strict=True))
        fitted[common] = np.asarray(array)[common]
    return fitted
