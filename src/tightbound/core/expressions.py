"""Turns what users write, as objects or as text, into SymPy. Text is parsed, never executed."""

from collections.abc import Mapping
from numbers import Real
from types import FunctionType
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from tightbound.core.errors import ClaimError
from tightbound.core.parser import LARGEST, MOST_DIGITS, digits, read_formula

LONGEST_TEXT = 2000


def expression(value: object, what: str, names: Mapping[str, Any] | None = None) -> sympy.Expr:
    """`value` as an expression with its decimals made rational. `what` names it in errors."""
    if isinstance(value, str):
        return parse(value, what, names or {})
    if isinstance(value, sympy.MatrixBase) and not isinstance(value, sympy.Basic):
        value = value.as_immutable()
    if isinstance(value, FunctionType):
        raise ClaimError(
            f'{what} is a Python function; wrap a function of the run as Quantity("name", function)'
        )
    if isinstance(value, bool) or not isinstance(value, sympy.Expr | Real):
        raise ClaimError(f"{what} must be a number or a SymPy expression, not {value!r}")
    return _checked(sympy.sympify(value), what)


def conditions(where: object) -> tuple[Boolean, ...]:
    """One side condition or several, as a flat tuple."""
    if isinstance(where, list | tuple):
        return tuple(condition for entry in where for condition in conditions(entry))
    if isinstance(where, sympy.And):
        return conditions(where.args)
    if isinstance(where, bool):
        raise ClaimError(
            f"a condition is the Python bool {where}; == and != compare at once, "
            "so write sympy.Eq(a, b) or sympy.Ne(a, b)"
        )
    if not isinstance(where, Boolean) or where.is_Symbol:
        raise ClaimError(f"a condition must be a SymPy comparison such as h <= 1, not {where!r}")
    if where is sympy.false:
        raise ClaimError(
            "a condition is false for every value that its symbols are declared to have; "
            'declare them without a sign, as in Symbol("a", real=True)'
        )
    return () if where is sympy.true else (_checked(where, "a condition"),)


def _checked(formula: sympy.Basic, what: str) -> sympy.Basic:
    for call in formula.atoms(AppliedUndef):
        raise ClaimError(f"{what} calls the undefined function {call.func}; use recurrence(...)")
    if formula.has(sympy.nan, sympy.zoo, sympy.I):
        raise ClaimError(f"{what} is not a real number: it comes to {formula}")
    decimals = {x: sympy.Rational(repr(float(x))) for x in formula.atoms(sympy.Float)}
    return formula.xreplace(decimals)


def parse(text: str, what: str, names: Mapping[str, Any]) -> sympy.Expr:
    """Read a formula against the given names. `^` is a power, and decimals are exact.

    >>> L, T = sympy.symbols("L T")
    >>> parse("0.5*L^2/T", "the bound", {"L": L, "T": T})
    L**2/(2*T)
    """
    if len(text) > LONGEST_TEXT:
        raise ClaimError(f"{what} has {len(text)} characters; the limit is {LONGEST_TEXT}")
    try:
        formula = read_formula(text, names)
    except ClaimError as error:
        raise ClaimError(f"cannot read {what} {text!r}: {error}") from None
    except RecursionError:
        raise ClaimError(f"{what} is nested too deeply; simplify it") from None
    if digits(formula) > MOST_DIGITS:
        raise ClaimError(f"a number in {what} {text!r} is over the limit of {MOST_DIGITS} digits")
    if formula.is_comparable and abs(formula) > LARGEST:
        raise ClaimError(f"{what} {text!r} is over the limit of {LARGEST:g}")
    return _checked(formula, what)
