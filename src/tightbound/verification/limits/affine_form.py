"""Numbers that are sure to contain the true value: rationals while short, then affine forms.

An affine form is centre + Σ termᵢ·εᵢ ± slack, where each εᵢ is one unknown in [−1, 1] that all
forms share. Unlike plain intervals, these shrink under a linear map that contracts.
"""

import math
import operator
from collections.abc import Callable
from contextvars import ContextVar
from fractions import Fraction
from itertools import count
from numbers import Integral, Real
from typing import Any

import numpy as np

from tightbound.core.arithmetic import EPS, Arithmetic, Array

_MOST_BITS = 600
_TINY = 1e-300  # covers underflow
_UP = 1 + 1e-9  # covers the rounding of the error bounds themselves
_NO_TERMS = np.zeros(0)

serials = count()
# Set while the algorithm's code runs, which must not get at a plain float of an iterate.
guarded: ContextVar[bool] = ContextVar("guarded", default=False)


class UndecidedError(ArithmeticError):
    """The enclosure is too wide to settle a comparison or to stay in a function's domain."""


def _binary(method: Callable[["AffineForm", "AffineForm"], Any]) -> Callable[[Any, Any], Any]:
    def apply(self: "AffineForm", other: Any) -> Any:
        if not isinstance(other, AffineForm):
            if not isinstance(other, Real | np.bool_):
                return NotImplemented
            if math.isinf(other):
                return _with_infinity(method, self, float(other))
            other = AffineForm.of(other)
        result = method(self, other)
        if isinstance(result, AffineForm):
            result.is_setting = self.is_setting and other.is_setting
        return result

    return apply


def _with_infinity(method: Callable[..., Any], number: "AffineForm", infinity: float) -> bool:
    far = AffineForm(math.copysign(2 * abs(number.centre) + 2 * number.radius + 1, infinity))
    answer = method(number, far)
    if not isinstance(answer, bool):
        raise TypeError("arithmetic with an infinity")
    return answer


def _comparison(relation: Callable[[int, int], bool]) -> Callable[[Any, Any], Any]:
    return _binary(lambda a, b: relation(0 if a is b else _add(a, -b).sign(), 0))


def _add(a: "AffineForm", b: "AffineForm") -> "AffineForm":
    if a.exact is not None and b.exact is not None:
        return AffineForm.of(a.exact + b.exact)
    return _combination(a.centre + b.centre, 1, a, 1, b, 0)


def _multiply(a: "AffineForm", b: "AffineForm") -> "AffineForm":
    if a.exact is not None and b.exact is not None:
        return AffineForm.of(a.exact * b.exact)
    if a.exact == 0 or b.exact == 0:
        return AffineForm.of(0)
    return _combination(a.centre * b.centre, b.centre, a, a.centre, b, a.radius * b.radius)


def _combination(
    centre: float, p: float, a: "AffineForm", q: float, b: "AffineForm", rest: float
) -> "AffineForm":
    """centre + p·(a − its centre) + q·(b − its centre) ± rest"""
    if len(a.terms) < len(b.terms):
        p, a, q, b = q, b, p, a
    terms = p * a.terms
    terms[: len(b.terms)] += q * b.terms
    rounding = 4 * EPS * (abs(centre) + abs(p) * a.radius + abs(q) * b.radius) + _TINY
    return AffineForm(centre, terms, _UP * (abs(p) * a.slack + abs(q) * b.slack + rest + rounding))


def _power(base: "AffineForm", exponent: "AffineForm") -> "AffineForm":
    if exponent.exact == Fraction(1, 2):
        return base.sqrt()
    if exponent.exact is None or exponent.exact.denominator != 1:
        return _multiply(exponent, base.log()).exp()
    whole = exponent.exact.numerator
    if whole < 0:
        return _power(base.reciprocal(), -exponent)
    result = AffineForm.of(1)
    for bit in f"{whole:b}":
        result = _multiply(result, result)
        result = _multiply(result, base) if bit == "1" else result
    return result


class AffineForm:
    """A real number, or a set of them. A comparison that it cannot settle raises."""

    __slots__ = ("centre", "exact", "is_setting", "radius", "serial", "slack", "terms")

    def __init__(self, centre: float, terms: Array = _NO_TERMS, slack: float = 0.0) -> None:
        self.serial = next(serials)
        self.is_setting = False  # whether it comes from literals and parameters alone
        self.become(centre, terms, slack)

    def become(self, centre: float, terms: Array, slack: float) -> None:
        self.centre, self.terms, self.slack = centre, terms, slack
        self.exact: Fraction | None = None
        self.radius = _UP * (slack + (float(abs(terms).sum()) if len(terms) else 0.0))
        if not math.isfinite(centre + self.radius):
            raise UndecidedError("overflow")

    @classmethod
    def of(cls, value: Any) -> "AffineForm":
        """A float is read as the decimal that it prints as."""
        if not isinstance(value, Fraction):
            is_whole = isinstance(value, Integral | np.bool_)
            value = Fraction(int(value) if is_whole else repr(float(value)))
        centre = float(value)
        number = cls(centre, slack=EPS * abs(centre) + _TINY if value else 0.0)
        number.is_setting = True
        if value.denominator.bit_length() <= _MOST_BITS:
            number.exact = value
        return number

    def copy(self) -> "AffineForm":
        twin = AffineForm(self.centre, self.terms, self.slack)
        twin.exact, twin.is_setting = self.exact, self.is_setting
        return twin

    def sign(self) -> int:
        if self.exact is not None:
            return (self.exact > 0) - (self.exact < 0)
        if abs(self.centre) <= self.radius:
            raise UndecidedError("a comparison")
        return 1 if self.centre > 0 else -1

    __add__ = __radd__ = _binary(_add)
    __mul__ = __rmul__ = _binary(_multiply)
    __sub__ = _binary(lambda a, b: _add(a, -b))
    __rsub__ = _binary(lambda a, b: _add(b, -a))
    __truediv__ = _binary(lambda a, b: _multiply(a, b.reciprocal()))
    __rtruediv__ = _binary(lambda a, b: _multiply(b, a.reciprocal()))
    __pow__ = _binary(_power)
    __rpow__ = _binary(lambda a, b: _power(b, a))
    __lt__, __le__, __eq__ = map(_comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_comparison, (operator.gt, operator.ge, operator.ne))

    def __neg__(self) -> "AffineForm":
        negative = AffineForm(-self.centre, -self.terms, self.slack)
        negative.exact = None if self.exact is None else -self.exact
        negative.is_setting = self.is_setting
        return negative

    def __pos__(self) -> "AffineForm":
        return self

    conjugate = __pos__

    def __abs__(self) -> "AffineForm":
        if self.exact is None and abs(self.centre) <= self.radius:
            return AffineForm(0.0, slack=2 * self.radius)
        return -self if self.sign() < 0 else self

    def __bool__(self) -> bool:
        return self.sign() != 0

    def __float__(self) -> float:
        if guarded.get() and not self.is_setting:
            raise TypeError("it turns an iterate into plain floats")
        return self.centre

    def __int__(self) -> int:
        if self.exact is not None:
            return int(self.exact)
        if int(self.centre - 2 * self.radius) != int(self.centre + 2 * self.radius):
            raise UndecidedError("a whole part")
        return int(self.centre)

    def _through(self, value: float, slope: float, curvature: float) -> "AffineForm":
        """Taylor's theorem, given a limit on the second derivative over the enclosure."""
        rest = curvature * self.radius**2 / 2 + 8 * EPS * (abs(value) + abs(slope) * self.radius)
        image = _combination(value, slope, self, 0, AffineForm(0.0), rest)
        image.is_setting = self.is_setting
        return image

    def _exactly(self, value: Fraction) -> "AffineForm":
        image = AffineForm.of(value)
        image.is_setting = self.is_setting
        return image

    def _clearance(self, *, positive: bool) -> float:
        """The least distance from zero."""
        if self.radius >= (self.centre if positive else abs(self.centre)) / 2:
            raise UndecidedError("a function's domain")
        return abs(self.centre) - self.radius

    def reciprocal(self) -> "AffineForm":
        if self.exact is not None:
            return self._exactly(1 / self.exact)
        curvature = 2 / self._clearance(positive=False) ** 3
        return self._through(1 / self.centre, -1 / self.centre**2, curvature)

    def sqrt(self) -> "AffineForm":
        if self.exact is not None and self.exact >= 0:
            root = Fraction(*map(math.isqrt, self.exact.as_integer_ratio()))
            if root**2 == self.exact:
                return self._exactly(root)
        curvature = self._clearance(positive=True) ** -1.5 / 4
        return self._through(self.centre**0.5, self.centre**-0.5 / 2, curvature)

    def log(self) -> "AffineForm":
        if self.exact == 1:
            return self._exactly(Fraction(0))
        curvature = self._clearance(positive=True) ** -2
        return self._through(math.log(self.centre), 1 / self.centre, curvature)

    def exp(self) -> "AffineForm":
        if self.exact == 0:
            return self._exactly(Fraction(1))
        value = math.exp(self.centre)
        return self._through(value, value, math.exp(self.centre + self.radius))

    def sin(self) -> "AffineForm":
        if self.exact == 0:
            return self
        return self._through(math.sin(self.centre), math.cos(self.centre), 1)

    def cos(self) -> "AffineForm":
        return self._through(math.cos(self.centre), -math.sin(self.centre), 1)

    def tanh(self) -> "AffineForm":
        return self._through(math.tanh(self.centre), math.cosh(self.centre) ** -2, 1)

    @property
    def context(self) -> type["AffineForm"]:
        """Where core.arithmetic looks for exp, log and the rest, as it does for mpmath."""
        return AffineForm


def _unknown(numerator: int, denominator: int) -> AffineForm:
    number = AffineForm.of(Fraction(numerator, denominator))
    number.is_setting = False
    return number


AFFINE_FORMS = Arithmetic("enclosures", 1e-30, _unknown)
