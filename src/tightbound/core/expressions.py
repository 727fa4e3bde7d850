"""Turns what users write, as objects or as text, into SymPy. Text is parsed, never executed."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from numbers import Real
from types import FunctionType
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean

from tightbound.core.errors import ClaimError, unknown

LONGEST_TEXT = 2000
_MOST_DIGITS = 1000
_LARGEST = 1e308  # about where floats end
# SymPy works these out for a number, in a time that grows with it.
_COSTLY = {"exp": 2000, "harmonic": 2000} | dict.fromkeys(
    ("floor", "ceil", "ceiling", "sin", "cos"), _LARGEST
)

_BUILT_IN: dict[str, Any] = {
    **{
        name: getattr(sympy, name)
        for name in (
            *("sqrt", "exp", "log", "sin", "cos", "tanh", "floor", "ceiling", "harmonic"),
            *("Abs", "Max", "Min", "pi"),
        )
    },
    "ln": sympy.log,
    "log2": lambda x: sympy.log(x, 2),
    "abs": sympy.Abs,
    "max": sympy.Max,
    "min": sympy.Min,
    "ceil": sympy.ceiling,
    "Rational": lambda p, q: p / q,
}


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
    source = text.strip().replace("^", "**").replace("−", "-").replace("×", "*").replace("·", "*")
    try:
        formula = _translate(_tree(source), {**_BUILT_IN, **names})
    except ClaimError as error:
        raise ClaimError(f"{what} {text!r}: {error}") from None
    except (SyntaxError, TypeError, ValueError, RecursionError):
        formula = None
    if not isinstance(formula, sympy.Expr):
        raise ClaimError(
            f"cannot read {what} {text!r}; write a formula such as 2*L*R**2/T, "
            "with * for every product"
        )
    if _digits(formula) > _MOST_DIGITS:
        raise ClaimError(f"a number in {what} {text!r} is over the limit of {_MOST_DIGITS} digits")
    if formula.is_number and formula.is_real and abs(formula) > _LARGEST:
        raise ClaimError(f"{what} {text!r} is over the limit of {_LARGEST:g}")
    return _checked(formula, what)


def _tree(source: str) -> ast.expr:
    """With each decimal as it was typed, where Python has rounded it to a float."""
    tree = ast.parse(source, mode="eval").body
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, float):
            typed = str(ast.get_source_segment(source, node))
            if abs(int(typed.lower().partition("e")[2] or 0)) > _MOST_DIGITS:
                raise ClaimError(f"a number in it is over the limit of {_MOST_DIGITS} digits")
            node.value = Fraction(typed)  # type: ignore[assignment]
    return tree


def _digits(formula: sympy.Expr) -> float:
    """Those of its longest numerator or denominator."""
    return max((math.log10(max(abs(x.p), x.q)) for x in formula.atoms(sympy.Rational)), default=0)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    # SymPy works out a number's power at once, also inside a product such as (2*L)**n.
    is_plain = exponent.is_number and exponent.is_finite
    if is_plain and abs(exponent) * max(_digits(base), 0.01) > _MOST_DIGITS:
        raise ClaimError(f"a power in it has more than {_MOST_DIGITS} digits")
    return base**exponent


_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def _translate(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=int() | Fraction() as number) if not isinstance(number, bool):
            if number > _LARGEST:
                raise ClaimError(f"a number in it is over the limit of {_LARGEST:g}")
            return sympy.Rational(number)
        case ast.Name(id=name):
            if name not in names:
                raise unknown("name", name, (n for n in names if n not in _BUILT_IN))
            return names[name]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_translate(operand, names))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
            return _OPERATIONS[type(op)](_translate(left, names), _translate(right, names))
        case ast.Call(func=ast.Attribute(value=measure, attr="of"), args=[pick], keywords=[]):
            if of := getattr(_translate(measure, names), "of", None):
                return of(ast.unparse(pick))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            functions = {n: f for n, f in names.items() if not isinstance(f, sympy.Basic)}
            if name not in names:
                raise unknown("function", name, functions)
            if name not in functions:
                raise ClaimError(f"{name} is not a function; write {name}*(...) for a product")
            values = [_translate(argument, names) for argument in arguments]
            if name in _COSTLY and any(v.is_number and abs(v) > _COSTLY[name] for v in values):
                raise ClaimError(f"the argument of {name} is over the limit of {_COSTLY[name]:g}")
            return functions[name](*values)
    raise SyntaxError
