"""Expressions as LaTeX, arranged as a textbook would arrange them."""

import re
from collections.abc import Mapping

import sympy
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.printing.latex import LatexPrinter

from tightbound.core.operators import largest, previous, total
from tightbound.core.quantity import Operator, Quantity, terms_of
from tightbound.notation.arrangement import (
    LEADING,
    factors_of,
    is_measured,
    place_in_sum,
    power,
    rank,
)
from tightbound.results.finding import Formula

_GROUP = re.compile(r"\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]|\\\|.*?\\\||\\langle.*?\\rangle|\|.*?\|")
_NAMES = {"step": r"\eta", "epsilon": r"\varepsilon", "epsilon'": r"\tilde\varepsilon"}
# Each with its sign, and the norm that it makes of absolute values.
_OVER_ENTRIES = {total: (r"\sum", "1"), largest: (r"\max", r"\infty")}
_LAST = r"\mathrm{last}"


def typeset(expression: sympy.Basic, ratios: Mapping[str, sympy.Expr] | None = None) -> Formula:
    r"""`ratios` names quotients of two symbols, such as kappa for L/mu.

    >>> L, mu, T = sympy.symbols("L mu T", positive=True)
    >>> print(typeset(sympy.exp(-T * sympy.sqrt(mu / L)), {"kappa": L / mu}).latex)
    e^{-T/\sqrt{\kappa}}
    """
    try:
        latex = _Printer(ratios or {}).doprint(expression)
    except (TypeError, ValueError):  # a user's template with the wrong number of %s
        latex = ""
    return Formula(text=str(expression), latex=latex)


def _outside_brackets(latex: str) -> str:
    latex = re.sub(r"(?<=[_^])[+-]", "", latex)  # as in λ₊
    while (outer := _GROUP.sub("", latex)) != latex:
        latex = outer
    return latex


def is_sum(latex: str) -> bool:
    return bool(re.search(r"[+-]", _outside_brackets(latex)))


def _is_open_ended(latex: str) -> bool:
    """Whether it would swallow a factor written after it."""
    return bool(
        re.search(r"\\(sum|prod|min|max|ln|log|sup|inf)(?![a-z])", _outside_brackets(latex))
    )


def _bracket(latex: str) -> str:
    return rf"\left({latex}\right)"


class _Printer(LatexPrinter):  # type: ignore[misc]
    def __init__(self, ratios: Mapping[str, sympy.Expr]) -> None:
        super().__init__({"ln_notation": True})
        self._ratios = ratios
        self._is_cramped = False  # in an exponent, where a fraction takes a slash

    def _print_Quantity(self, quantity: Quantity) -> str:
        if quantity.latex or "_" not in quantity.name:
            return quantity.latex or self._print_Symbol(sympy.Symbol(quantity.name))
        return rf"\text{{{quantity.name.replace('_', ' ')}}}"

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        latex = _NAMES.get(symbol.name) or str(super()._print_Symbol(symbol, style))
        return rf"\mathrm{{{latex}}}" if re.fullmatch("[A-Za-z]{2,}", latex) else latex

    def _print_Function(self, call: sympy.Function, exp: str | None = None) -> str:
        if not isinstance(call, Operator):
            return str(super()._print_Function(call, exp))
        arguments = tuple(map(self._print, call.args))
        if isinstance(call, previous) and all(
            _LAST in self._print(term) for term in terms_of(*call.args)
        ):
            return str(arguments[0]).replace(_LAST, r"\mathrm{previous}")
        if type(call) in _OVER_ENTRIES:
            (vector,), (name, index) = call.args, _OVER_ENTRIES[type(call)]
            if isinstance(vector, sympy.Abs):
                return rf"\left\| {self._print(vector.args[0])} \right\|_{index}"
            if re.fullmatch(r"\\?[A-Za-z]+", arguments[0]):
                return f"{name}_i {arguments[0]}_i"
        return str(call.template % arguments)

    def _print_Rational(self, number: sympy.Rational) -> str:
        if number.q > 10 and 10**9 % number.q == 0 and number.p > 20:
            return f"{float(number):.12g}"  # it was typed as a decimal
        return str(number) if self._is_cramped else str(super()._print_Rational(number))

    def _print_log(self, call: sympy.log, exp: str | None = None) -> str:
        argument = call.args[0]
        inner = self._print(argument)
        is_bare = (argument.is_Symbol or argument.is_Integer) and not is_measured(argument)
        name = r"\ln" if len(call.args) == 1 else rf"\log_{{{call.args[1]}}}"
        return f"{name} {inner if is_bare else _bracket(inner)}"

    def _print_harmonic(self, call: sympy.harmonic) -> str:
        j = sympy.Symbol("j")
        order = call.args[1] if len(call.args) > 1 else 1
        return rf"\sum_{{j=1}}^{{{self._print(call.args[0])}}} {self._print(j**-order)}"

    def _print_ExpBase(self, call: sympy.exp, exp: str | None = None) -> str:
        exponent = call.args[0]
        if sympy.count_ops(exponent) > 8 or is_measured(exponent):
            return rf"\exp{_bracket(self._print(exponent))}"
        return f"e^{{{self._exponent(exponent)}}}"

    def _print_Add(self, expression: sympy.Add, order: str | None = None) -> str:
        terms = sorted(self._as_ordered_terms(expression), key=place_in_sum)
        if sympy.S.One in terms and any(
            term.has(sympy.log) or {s.name for s in term.free_symbols} & {*LEADING}
            for term in terms
        ):
            terms.sort(key=lambda term: term != 1)
        first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
        terms.remove(first)
        latex: str = self._print(first)
        for term in terms:
            if term.could_extract_minus_sign():
                inner = self._print(-term)
                latex += f" - {_bracket(inner) if is_sum(inner) else inner}"
            else:
                latex += f" + {self._print(term)}"
        return latex

    def _print_Pow(self, raised: sympy.Pow) -> str:
        base, exponent = raised.args
        if exponent.is_Rational and exponent < 0:
            return self._print_Mul(raised)
        if exponent == sympy.S.Half:
            return rf"\sqrt{{{self._print(base)}}}"
        if isinstance(base, TrigonometricFunction) and exponent.is_Integer:
            return str(self._print(base, exp=str(exponent)))
        latex = self._print(base)
        outside = _outside_brackets(latex)
        is_closed = not re.search(r"[-+^/]|\\frac", outside) and not _is_open_ended(latex)
        if base.is_Mul or base.is_Pow or not is_closed:
            latex = _bracket(latex)
        return f"{latex}^{{{self._exponent(exponent)}}}"

    def _print_Mul(self, product: sympy.Expr) -> str:
        coefficient, factors = factors_of(self._abbreviated(product))
        if coefficient < 0:
            inner = self._quotient(-coefficient, factors)
            return f"-{_bracket(inner) if is_sum(inner) else inner}"
        return self._quotient(coefficient, factors)

    def _quotient(self, coefficient: sympy.Expr, factors: list[sympy.Expr]) -> str:
        is_decimal = "." in self._print(coefficient)
        top, bottom = (coefficient, sympy.S.One) if is_decimal else coefficient.as_numer_denom()
        above, below = [top] * (top != 1), [bottom] * (bottom != 1)
        for factor in factors:
            if factor.is_Pow and factor.exp.is_Rational and factor.exp < 0:
                below.append(power(factor.base, -factor.exp))
            else:
                above.append(factor)
        if not below:
            return self._row(above)
        if self._is_cramped:
            numerator, denominator = self._row(above), self._row(below)
            is_single = len(below) == 1 and not is_sum(denominator)
            if is_sum(numerator) or _is_open_ended(numerator):
                numerator = _bracket(numerator)
            return f"{numerator}/{denominator if is_single else _bracket(denominator)}"
        # Wide factors stand beside the fraction, as in (L/2)‖x − y‖².
        beside = [f for f in above if rank(f)[0] >= 8 or r"\frac" in self._print(f)]
        if any(rank(factor)[0] >= 7 for factor in below):
            beside = []
        numerator = self._row([factor for factor in above if factor not in beside])
        return rf"\frac{{{numerator}}}{{{self._row(below)}}} {self._row(beside, 1)}".rstrip()

    def _row(self, factors: list[sympy.Expr], before: int = 0) -> str:
        """Factors side by side, after `before` others."""
        pieces = []
        for place, factor in enumerate(sorted(factors, key=rank), 1):
            latex = self._print(factor)
            is_call = isinstance(factor, sympy.log) and latex.endswith(")")
            swallows = place < len(factors) and _is_open_ended(latex) and not is_call
            if swallows or (is_sum(latex) and before + len(factors) > 1):
                latex = _bracket(latex)
            pieces.append(
                rf"\cdot {latex}" if latex[:1].isdigit() and before + place > 1 else latex
            )
        return " ".join(pieces) or ("" if before else "1")

    def _exponent(self, exponent: sympy.Expr) -> str:
        was_cramped, self._is_cramped = self._is_cramped, True
        latex: str = self._print(exponent)
        self._is_cramped = was_cramped
        return latex

    def _abbreviated(self, product: sympy.Expr) -> list[sympy.Expr]:
        factors = list(sympy.Mul.make_args(product))
        for name, ratio in self._ratios.items():
            top, bottom = ratio.as_numer_denom()
            powers = dict(factor.as_base_exp() for factor in factors)
            if top in powers and powers[top] + powers.get(bottom, 0) == 0:
                factors = [f for f in factors if f.as_base_exp()[0] not in (top, bottom)]
                factors.append(sympy.Symbol(name, positive=True) ** powers[top])
        return factors
