"""Refuses a statement in which a symbol's assumptions contradict what is said about it.

SymPy simplifies a formula by its symbols' assumptions as soon as it is written, so a range that
reaches beyond them cannot be honoured, and must not be narrowed in silence.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

import sympy

from tightbound.core.errors import ClaimError
from tightbound.core.ranges import declared_limits

_HEEDED = ("real", "integer", "rational", "complex", "finite", "nonzero")
_SIGNS = ("positive", "nonnegative", "negative", "nonpositive")
_FAR = sympy.Integer(10**9)  # stands for an end that is infinite

Limits = Sequence[sympy.Rel]


def check_assumptions(symbol: sympy.Symbol) -> None:
    """The search keeps to a symbol's sign and to whole numbers, and to nothing else."""
    known = symbol.assumptions0
    heeded = sympy.Symbol(symbol.name, **{k: True for k in (*_HEEDED, *_SIGNS) if known.get(k)})
    others = sorted(k for k, holds in known.items() if heeded.assumptions0.get(k) != holds)
    if others:
        name = next((k for k in others if known[k]), others[0])
        raise ClaimError(
            f"the symbol {symbol} is declared {name}={known[name]}, which the search cannot keep "
            f"to; drop that, and use a formula such as 2*{symbol} or a side condition"
        )


def check_range(
    symbol: sympy.Symbol,
    own: Limits,
    others: Mapping[str, Limits],
    conditions: Sequence[sympy.Basic],
) -> None:
    """`own` is the symbol's stated range. Its ends may use symbols with the ranges `others`."""
    for end in (limit.rhs for limit in own):
        if symbol.is_integer and end.is_Rational and not end.is_Integer:
            role = "the horizon, " * (symbol.name == "T")
            raise ClaimError(
                f"{symbol} is {role}a whole number, but its range ends at {float(end):g}; "
                "give it whole ends, or use a real symbol of another name"
            )
    for sign in (limit for limit in declared_limits(symbol) if limit.rel_op != "!="):
        direction = 1 if sign.rel_op[0] == ">" else -1
        ends = [limit for limit in own if limit.rel_op[0] in (sign.rel_op[0], "=")]
        reaches_zero = any(end.rhs == 0 and "=" in end.rel_op for end in ends)
        corners = (v for end in ends for v in _corners(end.rhs, {}, others, conditions))
        if (
            not ends
            or (reaches_zero and "=" not in sign.rel_op)
            or any((direction * value).is_negative for value in corners)
        ):
            kind = next(k for k in _SIGNS if symbol.assumptions0.get(k))
            stated = " and ".join(map(str, own)) or "every number"
            wider = "integer" if symbol.is_integer else "real"
            remedy = f'declare it as Symbol("{symbol}", {wider}=True), or narrow the range'
            if symbol.name == "T" and kind == "nonnegative":
                remedy = "T is the horizon, so rename your symbol"
            raise ClaimError(f"{symbol} is declared {kind}, but its range is {stated}; {remedy}")


def check_series(formulas: Collection[sympy.Basic]) -> None:
    """The index of a sum has a range too."""
    series = (s for formula in formulas for s in formula.atoms(sympy.Sum, sympy.Product))
    for each in series:
        for index, first, last in each.limits:
            ends = ((first, ">="), (last, "<="))
            own = [sympy.Rel(index, end, op, evaluate=False) for end, op in ends]
            # A term that SymPy has not changed on account of the sign is read as it stands.
            if first.is_negative and index.is_nonnegative:
                check_range(index, own, {}, ())
            if any(s != index and s.name == index.name for s in each.function.free_symbols):
                raise ClaimError(f"{index} is both a sum's index and another symbol; rename one")


def _corners(
    formula: sympy.Expr,
    chosen: Mapping[sympy.Symbol, sympy.Expr],
    ranges: Mapping[str, Limits],
    conditions: Sequence[sympy.Basic],
) -> Iterator[sympy.Expr]:
    """The formula's values with each symbol at an end of its range, where the conditions allow."""
    formula = _at(formula, chosen)
    left = sorted((s for s in formula.free_symbols if s not in chosen), key=str)
    if not left:
        touched = (c for c in conditions if c.free_symbols & chosen.keys())
        if formula.is_number and all(_at(c, chosen) is sympy.true for c in touched):
            yield formula
    elif type(left[0]) is sympy.Symbol and len(chosen) < 6:
        for end in _ends(left[0], ranges):
            yield from _corners(formula, {**chosen, left[0]: end}, ranges, conditions)


def _at(formula: sympy.Basic, chosen: Mapping[sympy.Symbol, sympy.Expr]) -> sympy.Basic:
    try:
        return formula.subs(list(chosen.items()))
    except (TypeError, ValueError):  # a comparison with 1/0
        return sympy.nan


def _ends(symbol: sympy.Symbol, ranges: Mapping[str, Limits]) -> Iterator[sympy.Expr]:
    stated = ranges.get(symbol.name, ())
    for side, far in ((">", -_FAR), ("<", _FAR)):
        ends = [limit.rhs for limit in stated if limit.rel_op[0] in (side, "=")]
        signs = [limit for limit in declared_limits(symbol) if limit.rel_op[0] == side]
        nearest = -sympy.sign(far) / (1 if symbol.is_integer else _FAR)
        yield ends[0] if ends else nearest if signs else far
