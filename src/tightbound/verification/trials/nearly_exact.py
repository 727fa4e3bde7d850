"""Numbers with many digits that stand in for exact ones in a user's code."""

import operator
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from tightbound.core.arithmetic import Arithmetic, with_digits
from tightbound.core.blame import is_users_module

_CANCELLED = 0.8  # the share of its digits that a sum loses where it is 0 but for rounding
_Operation = Callable[[Any, Any], Any]


@cache
def nearly_exact(digits: int) -> tuple[Arithmetic, set[str]]:
    """With the other modules that have made floats of its numbers. No later number shows that.

    Rounding would decide a test that holds with equality, however many the digits. So a sum
    that cancels nearly all of them is 0, and numbers that differ by such a sum are equal.
    """
    arithmetic, casts = with_digits.__wrapped__(digits), set[str]()
    kind = type(arithmetic.ratio(1, 1))  # mpmath makes a class for each precision
    kind.__float__ = _noting(kind.__float__, casts)
    for name in ("__add__", "__radd__", "__sub__", "__rsub__"):
        setattr(kind, name, _without_residue(getattr(kind, name), kind))
    for name in ("__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"):
        setattr(kind, name, _with_ties(getattr(kind, name), getattr(operator, name), kind))
    return arithmetic, casts


def _noting(to_float: Callable[[Any], float], casts: set[str]) -> Callable[[Any], float]:
    def noted(number: Any) -> float:
        module = str(sys._getframe(1).f_globals.get("__name__"))
        if is_users_module(module, ("tightbound", "mpmath")):
            casts.add(module)
        return to_float(number)

    return noted


def _without_residue(add: _Operation, kind: Any) -> _Operation:
    bits, zero = _CANCELLED * kind.context.prec, kind(0)

    def added(a: Any, b: Any) -> Any:
        if type(total := add(a, b)) is not kind:
            return total
        _, mantissa, exponent, length = total._mpf_  # 0, infinities and NaN have no mantissa
        _, term, term_exponent, term_length = a._mpf_
        is_residue = mantissa and term and exponent + length < term_exponent + term_length - bits
        return zero if is_residue else total

    return added


def _with_ties(compare: _Operation, plainly: _Operation, kind: Any) -> _Operation:
    def compared(a: Any, b: Any) -> Any:
        difference = a.__sub__(b)
        return plainly(0, 0) if type(difference) is kind and not difference else compare(a, b)

    return compared
