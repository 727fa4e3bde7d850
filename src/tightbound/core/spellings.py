"""Symbols match by name. This decides which of a name's spellings a statement means."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import sympy

from tightbound.core.errors import ClaimError
from tightbound.core.problem import Numbers, ProblemClass
from tightbound.core.quantity import terms_of
from tightbound.core.symbols import T


def spellings_in(written: Iterable[object]) -> dict[str, list[sympy.Symbol]]:
    """Every symbol in these formulas and ranges, by name, in the order of first appearance."""
    found: dict[str, list[sympy.Symbol]] = defaultdict(list)
    for entry in written:
        for formula in entry if isinstance(entry, tuple | list) else [entry]:
            terms = terms_of(formula) if isinstance(formula, sympy.Basic) else ()
            for symbol in sorted((s for s in terms if type(s) is sympy.Symbol), key=sympy.srepr):
                if symbol not in found[symbol.name]:
                    found[symbol.name].append(symbol)
    return dict(found)


def meant(name: str, spellings: list[sympy.Symbol], given: ProblemClass) -> sympy.Symbol:
    """A whole number if any spelling is one, or if the name is that of a size of the class."""
    if whole := [symbol for symbol in spellings if symbol.is_integer]:
        return whole[0]
    is_constant = any(name in map(str, c.free_symbols) for c in given.constants.values())
    window = given.searched.get(name, ())
    is_size = bool(window) and not is_constant and all(isinstance(end, int) for end in window)
    if is_size and not any(symbol.is_real for symbol in spellings):
        return sympy.Symbol(name, integer=True, positive=True)
    return spellings[0] if spellings else sympy.Symbol(name, real=True)


def meant_by_T(
    spellings: list[sympy.Symbol], given: ProblemClass, counts_steps: bool, has_range: bool
) -> sympy.Symbol:
    """The horizon, or in a claim about symbols alone a real number of the user's own."""
    whole = [symbol for symbol in spellings if symbol.is_integer]
    if counts_steps or not spellings:
        return T
    if isinstance(given, Numbers):
        if not whole:
            return spellings[0]
        if not has_range and not any(symbol.is_nonnegative for symbol in whole):
            raise ClaimError(
                "T is the horizon, which is never negative, but your T is any whole number; "
                "declare it nonnegative, or rename it"
            )
    elif not whole and any(symbol.is_real for symbol in spellings):
        raise ClaimError(
            f"T is the horizon of {given!r}, a whole number, but your T is a real one; "
            "rename it, or use the T of tightbound.symbols"
        )
    return T


def check_own_t(spellings: Collection[sympy.Symbol], params: Iterable[object]) -> None:
    """A `t` with a range is the user's own, and must not be taken for the step number."""
    if "t" in spellings_in(params) and any(symbol.is_integer for symbol in spellings):
        raise ClaimError(
            "t is the step number inside a parameter, so it cannot have a range; "
            "drop the range, or rename your own symbol"
        )
