"""Stand-ins for numbers that depend on the instance: values of f, and inner products."""

import operator
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tightbound.core.arithmetic import Array


class UntraceableError(Exception):
    """The code did something that a stand-in cannot follow."""


class Opaque:
    """Each refusal is also noted, in case the code catches the exception."""

    def __init__(self, refusals: list[str]) -> None:
        self._refusals = refusals

    def refuse(self, deed: str) -> NoReturn:
        self._refusals.append(deed)
        raise UntraceableError(deed)


class Monomial(NamedTuple):
    """⟨u, v⟩; or of the part v, its "value" at u above its "level", or that u is a "member"."""

    kind: str
    weight: float
    u: Array = None
    v: Any = None


def is_number(value: Any) -> bool:
    if isinstance(value, Opaque):
        return False
    return isinstance(value[()] if isinstance(value, np.ndarray) else value, Real)


_OPERATORS: dict[Any, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.power: operator.pow,
    np.negative: operator.neg,
    np.square: lambda number: number**2,
    np.sqrt: lambda number: number**0.5,
}


class Scalar(Opaque):
    """The least of some sums of terms (the largest if `sign` is −1), to a power.

    It may be added, scaled, stored and printed. `deed` is what any other use is reported as.
    """

    def __init__(
        self,
        sums: Sequence[Sequence[Monomial]],
        refusals: list[str],
        deed: str,
        *,
        sign: int = 1,
        power: float = 1,
    ) -> None:
        super().__init__(refusals)
        self.sums, self.deed, self.sign, self.power = sums, deed, sign, power

    # `isinstance` consults this, so code that asks for the type takes the branch of a real run.
    __class__ = property(lambda self: np.float64)

    def _like(self, sums: Sequence[Sequence[Monomial]], sign: int, power: float = 1) -> "Scalar":
        return Scalar(sums, self._refusals, self.deed, sign=sign, power=power)

    def lifted(self, other: Any) -> "Scalar":
        if isinstance(other, Scalar):
            return other
        return self._like([[Monomial("constant", self._number(other))]], 1)

    def _number(self, other: Any) -> float:
        return float(other) if is_number(other) else self.refuse(self.deed)

    def __add__(self, other: Any) -> "Scalar":
        if is_number(other) and other == 0:
            return self
        other = self.lifted(other)
        if self.power != 1 or other.power != 1 or min(len(self.sums), len(other.sums)) > 1:
            self.refuse(self.deed)
        sign = self.sign if len(self.sums) > 1 else other.sign
        return self._like([[*a, *b] for a in self.sums for b in other.sums], sign)

    def __mul__(self, other: Any) -> "Scalar":
        factor = self._number(other)
        if self.power != 1:
            factor = factor ** (1 / self.power) if factor >= 0 else self.refuse(self.deed)
        sums = [[t._replace(weight=factor * t.weight) for t in terms] for terms in self.sums]
        return self._like(sums, self.sign if factor >= 0 else -self.sign, self.power)

    def __pow__(self, other: Any) -> "Scalar":
        """Only of a norm: a sum that may be negative is not the root of its square."""
        terms = [term for terms in self.sums for term in terms]
        is_square = all(t.kind == "product" and t.weight >= 0 and (t.u == t.v).all() for t in terms)
        if not (is_square and self._number(other) > 0):
            self.refuse(self.deed)
        return self._like(self.sums, self.sign, self.power * float(other))

    def __neg__(self) -> "Scalar":
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> "Scalar":
        return self * (1 / self._number(other))

    __radd__, __rmul__ = __add__, __mul__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc not in _OPERATORS:
            self.refuse(self.deed)
        return _OPERATORS[ufunc](*(v if isinstance(v, Scalar) else self._number(v) for v in inputs))

    def _refuse(self, *arguments: object) -> NoReturn:
        self.refuse(self.deed)

    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = __rtruediv__ = __rpow__ = _refuse
    __bool__ = __float__ = __abs__ = _refuse

    def sqrt(self) -> "Scalar":
        """Where NumPy looks, for an array of objects."""
        return self**0.5

    def __deepcopy__(self, memo: object) -> "Scalar":
        return self

    def __format__(self, specification: str) -> str:
        return "f(x)"


def extreme(numbers: Sequence[Any], sign: int) -> Any:
    """The least of them, or with the sign −1 the largest."""
    first = next((number for number in numbers if isinstance(number, Scalar)), None)
    if first is None:
        return min(numbers) if sign > 0 else max(numbers)
    each = [*map(first.lifted, numbers)]
    if any(s.power != first.power or (len(s.sums) > 1 and s.sign != sign) for s in each):
        first.refuse(first.deed)
    return first._like([terms for scalar in each for terms in scalar.sums], sign, first.power)
