"""Numbers that carry a bound on their own rounding error."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array, as_float, is_exact

# A quantity is trusted to ROUNDING * eps * steps * (the size of the terms that cancel in it).
ROUNDING = 32


class Rounded(NamedTuple):
    value: Array  # in the arithmetic in use
    error: Array  # always floats

    @property
    def magnitude(self) -> Array:
        return abs(as_float(self.value))


def add(a: Rounded, b: Rounded, eps: float) -> Rounded:
    return Rounded(a.value + b.value, a.error + b.error + eps * (a.magnitude + b.magnitude))


def multiply(a: Rounded, b: Rounded, eps: float) -> Rounded:
    size_a, size_b = a.magnitude, b.magnitude
    error = a.error * (size_b + b.error) + size_a * (b.error + eps * size_b)
    return Rounded(a.value * b.value, error)


def spread(function: Callable[[Array], Array], a: Rounded, value: Array = None) -> Array:
    """How far `function` moves from its `value`, as its argument moves within its error.

    A derivative would not do: a square has none to speak of at 0, and a root's is infinite.
    """
    x = as_float(a.value)
    centre = function(x) if value is None or is_exact(value) else value
    # fmax passes over a side that left the function's domain.
    moved = np.fmax(abs(function(x + a.error) - centre), abs(function(x - a.error) - centre))
    return np.fmax(moved, 0.0)
