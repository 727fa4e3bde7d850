"""The order and grouping in which a textbook writes the terms and factors of a formula."""

import re
from collections import defaultdict

import sympy

from tightbound.core.quantity import Operator, Quantity
from tightbound.core.symbols import T

LEADING = ("step", "eta", "h", "alpha", "beta", "gamma", "epsilon")  # these lead a product


def is_measured(expression: sympy.Basic) -> bool:
    """Whether it holds something wider than a letter that is read from the instance or run."""
    quantities = expression.atoms(Quantity)
    return expression.has(Operator) or any(re.search(r"[(|]|\\sum", q.latex) for q in quantities)


def rank(factor: sympy.Expr) -> tuple[int, str]:
    """A factor's place in a product: 2 η L R² T (1 − γ) √n ln T e^x f(x)."""
    base, exponent = factor.as_base_exp()
    if factor.is_number and not factor.has(sympy.log):
        return 0, ""
    if is_measured(factor):
        return 9, ""
    if not exponent.is_number:
        return 8, ""
    if isinstance(base, Quantity) and "_" in base.latex:
        return 6, base.name  # B_T (1 + ε) would read as a function
    if base.is_Symbol and exponent.is_Integer:
        return 1 if base.name in LEADING else 3 if base.name in "Tt" else 2, base.name
    return 5 if not exponent.is_Integer else 4 if base.is_Add else 7, ""


def place_in_sum(term: sympy.Expr) -> tuple[bool, ...]:
    """Values, then inner products, then scaled terms, as in f(x) + ⟨g, y − x⟩ + (L/2)‖y − x‖²."""
    unsigned = -term if term.could_extract_minus_sign() else term
    is_bare = isinstance(unsigned, Quantity | Operator)
    return not is_bare, is_bare and len(unsigned.args) > 1, not term.has(T), term.is_number


def power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    return base if exponent == 1 else sympy.Pow(base, exponent, evaluate=False)


def factors_of(factors: list[sympy.Expr]) -> tuple[sympy.Expr, list[sympy.Expr]]:
    """The number and the other factors, undoing how SymPy spreads (L + μ)/2 and splits √(2T)."""
    coefficient, others = sympy.S.One, []
    roots: dict[sympy.Expr, list[sympy.Expr]] = defaultdict(list)
    for factor in factors:
        if factor.is_Add and not factor.has(sympy.Float):
            content, primitive = factor.primitive()
            if all(term.as_coeff_Mul()[0].q == content.q for term in factor.args):
                coefficient, factor = coefficient * content, primitive
        if factor.is_Number:
            coefficient *= factor
        elif factor.is_Pow and factor.exp.is_Rational and not factor.exp.is_Integer:
            roots[abs(factor.exp)].append(factor)
        else:
            others.append(factor)
    logarithms = [factor for factor in others if isinstance(factor, sympy.log)]
    if len(logarithms) == 1 and (per_bit := 1 / sympy.log(2)) in others:
        others = [factor for factor in others if factor not in (per_bit, *logarithms)]
        others.append(sympy.log(logarithms[0].args[0], 2, evaluate=False))
    for exponent, group in roots.items():
        radicand = sympy.Mul(*(root.base ** sympy.sign(root.exp) for root in group))
        number = radicand.as_coeff_Mul()[0]
        is_square_root = exponent == sympy.S.Half and coefficient.is_Rational and number.is_Integer
        if is_square_root and number > 1 and coefficient.q % number == 0:
            coefficient, radicand = coefficient * number, radicand / number**2
        top, bottom = sympy.fraction(radicand)
        if top == 1:
            others.append(power(bottom, -exponent))
        else:
            others.append(power(radicand, exponent))
    return coefficient, others
