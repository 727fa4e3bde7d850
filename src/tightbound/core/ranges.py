"""A symbol's range, as the side conditions that it stands for."""

from collections.abc import Mapping
from typing import Any

import sympy

from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression

_SMALLEST = sympy.Rational(1, 10**308)


def limits(
    symbol: sympy.Symbol, span: object, names: Mapping[str, Any], *, closed: bool
) -> tuple[sympy.Rel, ...]:
    """The conditions for `span`: one value, a pair (low, high), or a `sympy.Interval`."""
    what = f"the range of {symbol}"
    if isinstance(span, sympy.Interval):
        ends, open_ends = [span.start, span.end], (span.left_open, span.right_open)
    elif isinstance(span, tuple | list):
        if len(span) != 2:
            raise ClaimError(f"{what} must be a pair (low, high), not {span!r}")
        ends, open_ends = list(span), (not closed, not closed)
    else:
        ends, open_ends = [span, span], (False, False)
    low, high = (expression(end, what, names) for end in ends)
    if any(end.is_comparable and 0 < abs(end) < _SMALLEST for end in (low, high)):
        raise ClaimError(f"{what} has an end so near 0 that floats lose it; the limit is 1e-308")
    if low == high and not any(open_ends):
        if symbol.is_integer and low.is_integer is False:
            raise ClaimError(f"{symbol} is a whole number, so it cannot be {float(low):g}")
        return (sympy.Eq(symbol, low, evaluate=False),)
    if (high - low).is_extended_nonpositive:
        raise ClaimError(f"{what} is empty: ({low}, {high}); put the lower end first")
    sides = ((low, ">" if open_ends[0] else ">="), (high, "<" if open_ends[1] else "<="))
    return tuple(
        sympy.Rel(symbol, end, op, evaluate=False) for end, op in sides if not end.is_infinite
    )


def declared_limits(symbol: sympy.Symbol) -> tuple[sympy.Rel, ...]:
    """The condition that the symbol's own assumptions, such as `positive=True`, stand for."""
    signs = (("positive", ">"), ("nonnegative", ">="), ("negative", "<"), ("nonpositive", "<="))
    for sign, op in (*signs, ("nonzero", "!=")):
        if symbol.assumptions0.get(sign):
            return (sympy.Rel(symbol, 0, op, evaluate=False),)
    return ()


def limit_on(name: str, condition: sympy.Basic) -> sympy.Rel | None:
    """The condition as `name <op> something`, if it has that symbol alone on one side."""
    if isinstance(condition, sympy.Rel) and condition.rel_op != "!=":
        for side, other in (condition.args, condition.args[::-1]):
            if side.is_Symbol and side.name == name and side not in other.free_symbols:
                return condition if side is condition.lhs else condition.reversed
    return None


def is_empty(name: str, all_conditions: tuple[sympy.Basic, ...]) -> bool:
    """Whether the conditions with plain numbers for ends already leave the symbol no value."""
    found = [c for c in (limit_on(name, c) for c in all_conditions) if c is not None]
    numeric = [c for c in found if c.rhs.is_number]
    return any(
        below.rhs > above.rhs
        or (below.rhs == above.rhs and (below.rel_op == ">" or above.rel_op == "<"))
        for below in numeric
        if below.rel_op in (">", ">=", "==")
        for above in numeric
        if above.rel_op in ("<", "<=", "==")
    )
