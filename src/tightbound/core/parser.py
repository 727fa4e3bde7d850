"""Reads a formula from text, by recursive descent. Nothing in it is executed.

A product needs no sign, but where readers would disagree on its reach, as in 1/2T, it is refused.
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy

from tightbound.core.errors import ClaimError, unknown
from tightbound.core.formula_text import Token, spelled, tokens
from tightbound.core.quantity import Quantity

MOST_DIGITS = 1000
LARGEST = 1e308  # about where floats end
# SymPy works these out for a number, in a time that grows with it.
_COSTLY = {"exp": 2000, "harmonic": 2000} | dict.fromkeys(
    ("floor", "ceil", "ceiling", "sin", "cos"), LARGEST
)
_NEEDS = {"sqrt": "nonnegative"} | dict.fromkeys(("log", "ln", "log2", "log10"), "positive")
_BUILT_IN: dict[str, Any] = {
    **{
        name: getattr(sympy, name)
        for name in (
            *("sqrt", "exp", "log", "sin", "cos", "tanh", "floor", "ceiling", "harmonic"),
            *("Abs", "Max", "Min", "pi"),
        )
    },
    "e": sympy.E,
    "ln": sympy.log,
    "log2": lambda x: sympy.log(x, 2),
    "log10": lambda x: sympy.log(x, 10),
    "abs": sympy.Abs,
    "max": sympy.Max,
    "min": sympy.Min,
    "ceil": sympy.ceiling,
    "Rational": lambda p, q: p / q,
}


def digits(formula: sympy.Expr) -> float:
    """Those of its longest numerator or denominator."""
    return max((math.log10(max(abs(x.p), x.q)) for x in formula.atoms(sympy.Rational)), default=0)


def read_formula(text: str, names: Mapping[str, Any]) -> sympy.Expr:
    """
    >>> L, R, mu, T = sympy.symbols("L R mu T")
    >>> read_formula("2LR²/(μ√T)", {"L": L, "R": R, "mu": mu, "T": T})
    2*L*R**2/(sqrt(T)*mu)
    """
    parser = _Parser(text, names)
    formula = parser.whole()
    # SymPy turns exp(log(x)) into x at once, which would hide where it is undefined.
    is_lost = not all(_still_needs(formula, *need) for need in parser.needs)
    return _Parser(text, names, holds_back=True).whole() if is_lost else formula


def _still_needs(formula: sympy.Expr, term: sympy.Expr, sign: str) -> bool:
    """Whether the formula, as SymPy has it, is still undefined where the term lacks the sign."""
    powers = formula.atoms(sympy.Pow)
    needed = {p.base for p in powers if not p.exp.is_integer}
    needed |= {call.args[0] for call in formula.atoms(sympy.log)}
    if sign == "nonzero":
        needed |= {p.base for p in powers if not p.exp.is_nonnegative}
    doubtful = (f for f in sympy.Mul.make_args(term) if not (f.is_number or f.is_positive))
    bases = (factor.as_base_exp()[0] for factor in doubtful)
    return term in needed or all(base in needed or base.is_number for base in bases)


class _Parser:
    def __init__(self, text: str, names: Mapping[str, Any], holds_back: bool = False) -> None:
        self._holds_back = holds_back
        self.needs: list[tuple[sympy.Expr, str]] = []  # terms, with the sign that each must have
        self._listed = [name for name in names if name not in _BUILT_IN]
        as_printed = {"eta": names["step"]} if "step" in names else {}
        self._names = {**_BUILT_IN, **as_printed, **{spelled(k): v for k, v in names.items()}}
        self._tokens = tokens(text, self._names)[::-1]
        self._closers: list[str] = []  # of the brackets and bars that are open

    @property
    def _next(self) -> Token:
        return self._tokens[-1]

    def _accept(self, *signs: str) -> str | None:
        is_wanted = self._next.kind == "sign" and self._next.text in signs
        return self._tokens.pop().text if is_wanted else None

    def expect(self, sign: str) -> None:
        found = self._next.text
        if found == sign:
            self._tokens.pop()
        elif found == ",":
            raise ClaimError("it has a comma outside a function's arguments; write 0,5 as 0.5")
        elif self._next.kind == "number":
            raise ClaimError(f"no sign comes before {found}; write * for a product, ^ for a power")
        else:
            raise ClaimError(f"a {sign} is missing" if sign else f"it has a {found} too many")

    def whole(self) -> sympy.Expr:
        formula = self.sum()
        self.expect("")
        return formula

    def _needing(self, term: sympy.Expr, sign: str, value: sympy.Expr) -> sympy.Expr:
        """A value that is defined only where the term has the sign."""
        if term.is_number or term.has(Quantity) or getattr(term, f"is_{sign}"):
            return value
        self.needs.append((term, sign))
        return sympy.UnevaluatedExpr(value) if self._holds_back else value

    def _raised(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        power = _raised(base, exponent)
        if not exponent.is_integer:
            return self._needing(base, "nonnegative", power)
        return power if exponent.is_nonnegative else self._needing(base, "nonzero", power)

    def sum(self) -> sympy.Expr:
        value = self._product()
        while sign := self._accept("+", "-"):
            value = value + self._product() if sign == "+" else value - self._product()
        return value

    def _product(self) -> sympy.Expr:
        value, sign = self._signed(), None
        while True:
            if self._factor_follows():
                if sign == "/":
                    raise ClaimError("a/bc may be a/(b*c) or (a/b)*c; add the brackets you mean")
                value *= self._power()
            elif sign := self._accept("*", "/"):
                value = value * self._raised(self._signed(), sympy.S(1 if sign == "*" else -1))
            else:
                return value

    def _factor_follows(self) -> bool:
        kind, text, _ = self._next
        return kind == "name" or (text in ("(", "√", "|", "‖") and [text] != self._closers[-1:])

    def _signed(self) -> sympy.Expr:
        if sign := self._accept("+", "-"):
            return self._signed() if sign == "+" else -self._signed()
        return self._power()

    def _power(self) -> sympy.Expr:
        base = self._atom()
        if not self._accept("^"):
            return base
        is_bracketed, exponent = self._next.text == "(", self._signed()
        # L^2R^2 is plain, but (1 - h)^2T and e^2x are not.
        is_plain = is_bracketed or self._next.is_spaced or (base.is_Symbol and exponent.is_number)
        if self._factor_follows() and not is_plain:
            raise ClaimError("a^bc may be a^(b*c) or (a^b)*c; add the brackets you mean")
        return self._raised(base, exponent)

    def _atom(self) -> sympy.Expr:
        kind, text, _ = self._tokens.pop()
        if kind == "number":
            return _number(text)
        if kind == "name":
            return self._named(text)
        if text == "(":
            inside = self._inside(")", self.sum)
            return self._picked(inside, "what is in brackets")
        if text in ("|", "‖"):
            return self._apply("abs" if text == "|" else "norm", [self._inside(text, self.sum)])
        if text == "√":
            radicand = self._inside(")", self.sum) if self._accept("(") else self._bare("√")
            return self._raised(radicand, sympy.S.Half)
        raise ClaimError(f"a number or a name is missing before {text or 'its end'}")

    def _inside(self, closer: str, read: Callable[[], Any]) -> Any:
        self._closers.append(closer)
        content = read()
        self.expect(self._closers.pop())
        return content

    def _named(self, name: str) -> sympy.Expr:
        if name not in self._names:
            functions = [n for n, f in self._names.items() if not isinstance(f, sympy.Basic)]
            if self._next.text == "(":
                raise unknown("function", name, functions)
            raise unknown("name", name, self._listed)
        value = self._names[name]
        if isinstance(value, sympy.Basic):
            return self._picked(value, name)
        exponent = self._atom() if self._accept("^") else sympy.S.One  # as in log² T
        arguments = self._inside(")", self._arguments) if self._accept("(") else [self._bare(name)]
        return self._raised(self._apply(name, arguments), exponent)

    def _picked(self, value: sympy.Expr, name: str) -> sympy.Expr:
        if self._next.kind != "pick":
            return value
        if not hasattr(value, "of"):
            raise ClaimError(f"{name} is not a measure of a point, so it has no .of(...)")
        return value.of(self._tokens.pop().text)

    def _arguments(self) -> list[sympy.Expr]:
        arguments = [self.sum()]
        while self._accept(","):
            arguments.append(self.sum())
        return arguments

    def _bare(self, name: str) -> sympy.Expr:
        """An argument without brackets, as in ln T and √T."""
        argument = self._power()
        is_function = not isinstance(self._names.get(self._next.text, argument), sympy.Basic)
        is_apart = is_function or self._next.text == "√" or (name == "√" and self._next.is_spaced)
        if self._factor_follows() and not is_apart:
            raise ClaimError(f"it is unclear how far {name} reaches; bracket its argument")
        return argument

    def _apply(self, name: str, arguments: list[sympy.Expr]) -> sympy.Expr:
        if name not in self._names:
            raise ClaimError(f"{name} has no meaning here")
        if name in _COSTLY and any(v.is_number and abs(v) > _COSTLY[name] for v in arguments):
            raise ClaimError(f"the argument of {name} is over the limit of {_COSTLY[name]:g}")
        try:
            value = self._names[name](*arguments)
        except (TypeError, ValueError):
            raise ClaimError(f"{name} cannot take these {len(arguments)} arguments") from None
        return self._needing(arguments[0], _NEEDS[name], value) if name in _NEEDS else value


def _number(text: str) -> sympy.Rational:
    text = text.replace("_", "")
    if abs(int(text.lower().partition("e")[2] or 0)) > MOST_DIGITS:
        raise ClaimError(f"a number in it is over the limit of {MOST_DIGITS} digits")
    if (number := Fraction(text)) > LARGEST:
        raise ClaimError(f"a number in it is over the limit of {LARGEST:g}")
    return sympy.Rational(number)


def _raised(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    # SymPy works out a number's power at once, also inside a product such as (2*L)**n.
    is_plain = exponent.is_number and exponent.is_finite
    if is_plain and abs(exponent) * max(digits(base), 0.01) > MOST_DIGITS:
        raise ClaimError(f"a power in it has more than {MOST_DIGITS} digits")
    return base**exponent
