"""One code path for floats, exact rationals and many-digit floats.

A vector keeps its coordinates on axis 0. A batch of instances adds one *last* axis to every
array, so `x - step * g` reads the same for one instance as for a thousand.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, TypeAlias

import mpmath
import numpy as np

# A number or an array of numbers, in any of the arithmetics, with or without the batch axis.
Array: TypeAlias = Any

EPS = float(np.finfo(float).eps)
_DOUBLE = np.dtype(float)
_WIDE = 90  # entries in a row
_MOST_BITS = 10**7  # of a rational power


class NotRationalError(ArithmeticError):
    """The exact result is not a rational number."""


@dataclass(frozen=True)
class Arithmetic:
    name: str
    eps: float
    ratio: Callable[[int, int], Array]

    def convert(self, values: Array) -> Array:
        """Floats are read as the decimals that they print as, so a witness means what it shows."""
        if self is FLOAT:
            return as_float(values)
        return _each(lambda v: self.ratio(*Fraction(repr(float(v))).as_integer_ratio()), values)


FLOAT = Arithmetic("floats", EPS, lambda p, q: np.float64(p / q))
RATIONAL = Arithmetic("exact rationals", 0.0, Fraction)


@cache
def with_digits(digits: int) -> Arithmetic:
    context = mpmath.mp.clone()
    context.dps = digits
    return Arithmetic(f"{digits} digits", 10.0**-digits, lambda p, q: context.mpf(p) / q)


def as_float(values: Array) -> Array:
    kind = type(values)
    if kind is np.float64 or (kind is np.ndarray and values.dtype is _DOUBLE and values.ndim):
        return values
    return np.asarray(values, float)[()]


def filled(values: Array, shape: tuple[int, ...]) -> Array:
    """The values broadcast to a shape. `np.broadcast_to` is slow even with nothing to do."""
    values = np.asarray(values)
    return values if values.shape == shape else np.full(shape, values)


def is_exact(values: Array) -> bool:
    """Whether these are rationals or many-digit floats, which NumPy holds as objects."""
    return type(values) is not np.float64 and np.asarray(values).dtype.hasobject


def _is_vast(value: Any) -> bool:
    """A many-digit number beyond floats. mpmath would need as vast a precision for its exp."""
    return hasattr(value, "_mpf_") and math.isinf(value)


def _each(function: Callable[..., Any], *arrays: Array) -> Array:
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


def _elementary(name: str, rational_at: dict[int, int]) -> Callable[[Array], Array]:
    in_floats = getattr(np, name)

    def exactly(value: Any) -> Any:
        if hasattr(value, "context"):
            if name != "log" and _is_vast(value):
                return value.context.mpf(in_floats(float(value)))
            return getattr(value.context, name)(value)
        if value in rational_at:
            return Fraction(rational_at[value])
        if isinstance(value, float):
            return in_floats(value)
        raise NotRationalError(name)

    return lambda values: _each(exactly, values) if is_exact(values) else in_floats(values)


exp = _elementary("exp", {0: 1})
log = _elementary("log", {1: 0})
sin = _elementary("sin", {0: 0})
cos = _elementary("cos", {0: 1})
tanh = _elementary("tanh", {0: 0})


def _exact_power(base: Any, exponent: Any) -> Any:
    if base == 0:
        return math.inf if exponent < 0 else base + (exponent == 0)
    if isinstance(base, Fraction):
        bits = max(abs(base.numerator), base.denominator).bit_length() - 1
        if bits * abs(exponent) > _MOST_BITS:
            raise NotRationalError("a power too long to write out")
    if _is_vast(exponent):
        return exp(exponent * log(base)) if base > 0 else base * math.nan
    if exponent == int(exponent):
        return base ** int(exponent)
    if not isinstance(base, Fraction | int):
        return base**exponent
    if 2 * exponent == int(2 * exponent) and base > 0:
        root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
        if root * root == base:
            return root ** int(2 * exponent)
    raise NotRationalError("power")


def power(base: Array, exponent: Array) -> Array:
    return _each(_exact_power, base, exponent) if is_exact(base) else base**exponent


def sqrt(values: Array) -> Array:
    return _each(_exact_power, values, 0.5) if is_exact(values) else np.sqrt(values)


def floor(values: Array) -> Array:
    if is_exact(values):
        return _each(lambda v: 0 * v + int(v) - (int(v) > v), values)
    return np.floor(values)


def dot(u: Array, v: Array) -> Array:
    return np.add.reduce(u * v, axis=0)


def cumulative(v: Array, join: np.ufunc = np.add) -> Array:
    """Sums, or the like, of the rows so far. NumPy would go through a wide batch lane by lane."""
    if v.size <= _WIDE * len(v):
        return join.accumulate(v)
    so_far = v.copy()
    for before, row in pairwise(so_far):
        join(before, row, out=row)
    return so_far


def norm(v: Array) -> Array:
    return sqrt(dot(v, v))


def divide(numerator: Array, denominator: Array) -> Array:
    """The quotient, with 0/0 = 0. Rationals raise on a zero even in a branch that is not taken."""
    return numerator / (denominator + (denominator == 0))


def unit(v: Array) -> Array:
    """The direction of `v`; zero stays zero."""
    return divide(v, norm(v))


def matvec(matrix: Array, v: Array) -> Array:
    return np.add.reduce(matrix * v[None], axis=1)


def indices(like: Array) -> Array:
    """0, 1, ... along axis 0, shaped to broadcast against `like`."""
    return _indices(len(like), like.ndim if type(like) is np.ndarray else np.ndim(like))


@lru_cache(maxsize=256)
def _indices(count: int, axes: int) -> Array:
    shared = np.arange(count).reshape((-1,) + (1,) * (axes - 1))
    shared.flags.writeable = False
    return shared


def first_largest(values: Array) -> Array:
    """A mask of the first largest entry along axis 0."""
    return indices(values) == values.argmax(axis=0)
