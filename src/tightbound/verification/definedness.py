"""Whether a formula is a real number for all the values that a statement gives its symbols.

SymPy cancels x − 1 in (x² − 1)/(x − 1) without a word, so a proof must first pass this.
"""

from collections.abc import Generator, Iterator, Mapping
from itertools import islice, product
from typing import Literal, NamedTuple

import numpy as np
import sympy
from sympy.core.function import AppliedUndef

from tightbound.core.theorem import Theorem
from tightbound.verification.search.domain import Domain, is_undefined
from tightbound.verification.search.space import Space
from tightbound.verification.trials.example import Example

_TOTAL = (
    *(sympy.Add, sympy.Mul, sympy.Max, sympy.Min, sympy.Abs, sympy.exp, sympy.sin, sympy.cos),
    *(sympy.sinh, sympy.cosh, sympy.tanh, sympy.atan, sympy.asinh, sympy.erf, sympy.erfc),
    *(sympy.floor, sympy.ceiling, sympy.sign, sympy.Heaviside, sympy.UnevaluatedExpr),
)
_KINKED = (sympy.Abs, sympy.Max, sympy.Min, sympy.floor, sympy.ceiling, sympy.sign, sympy.Piecewise)
_MOST_CASES = 81
_MOST_DEGREE = 8


class Guard(NamedTuple):
    """The formula is defined only where `term` has this sign."""

    term: sympy.Expr
    sign: Literal["nonzero", "positive", "nonnegative"]


_NEVER = Guard(sympy.S.Zero, "nonzero")


def is_defined(theorem: Theorem) -> bool:
    """True only where that is shown."""
    return not _open_guards(theorem)


def hole(theorem: Theorem) -> Example | None:
    """A point of the domain at which a side divides by zero. A search would seldom hit it."""
    space = Space(theorem)
    structure = space.simplest_structure({})
    if structure is None:
        return None
    zeros = {guard.term for guard in _open_guards(theorem) if guard.sign != "nonnegative"}
    for term, place in product(sorted(zeros, key=str), (0.5, 0.3, 0.7)):
        example = space.examples(structure, np.full(len(structure.group), place), 0)
        values = {**example.sizes, **example.symbols}
        typical = {s: sympy.Rational(f"{values[name]:.6g}") for name, s in theorem.symbols.items()}
        for symbol in sorted(term.free_symbols & typical.keys(), key=str):
            others = {s: value for s, value in typical.items() if s != symbol}
            for root in _roots(term.subs(others), symbol):
                point = others | {symbol: root}
                if _is_in_domain(space, point) and is_undefined(theorem, point):
                    whole = {s.name: int(v) for s, v in point.items() if s.is_integer}
                    real = {s.name: np.float64(v) for s, v in point.items() if not s.is_integer}
                    return Example(structure.family, whole, real, {})
    return None


def _roots(term: sympy.Expr, symbol: sympy.Symbol) -> list[sympy.Expr]:
    plain = sympy.Dummy()
    numerator = sympy.numer(sympy.together(term.xreplace({symbol: plain})))
    if isinstance(numerator, sympy.log):
        numerator = sympy.numer(sympy.together(numerator.args[0] - 1))
    polynomial = numerator.as_poly(plain)
    if polynomial is None or polynomial.degree() > _MOST_DEGREE or not polynomial.domain.is_Exact:
        return [sympy.S.Zero]
    return polynomial.real_roots() if polynomial.domain.is_Numerical else [sympy.S.Zero]


def _is_in_domain(space: Space, point: Mapping[sympy.Symbol, sympy.Expr]) -> bool:
    if any(symbol.is_integer and not value.is_integer for symbol, value in point.items()):
        return False
    if space.horizons and point[space.theorem.symbols["T"]] < space.horizons.low:
        return False
    try:
        return all(condition.subs(point) is sympy.true for condition in space.theorem.hypotheses)
    except (TypeError, ValueError):  # a comparison with 1/0
        return False


def _open_guards(theorem: Theorem) -> list[Guard]:
    sides = (theorem.claim.measure, theorem.claim.bound)
    guards = {Guard(term.doit(), sign) for side in sides for term, sign in _guards(side)}
    cases = list(islice(_cases(Space(theorem)), _MOST_CASES + 1)) if guards else []
    return [
        guard
        for guard in guards
        if not (_is_assumed(guard, theorem) or (len(cases) <= _MOST_CASES and _holds(guard, cases)))
    ]


def _guards(formula: sympy.Basic) -> Iterator[Guard]:
    if formula.is_Atom:
        yield from () if formula.is_Symbol or formula.is_real else [_NEVER]
        return
    parts = formula.args
    if isinstance(formula, sympy.Pow):
        base, exponent = parts
        if not exponent.is_integer:
            yield Guard(base, "nonnegative" if exponent.is_nonnegative else "positive")
        elif not exponent.is_nonnegative:
            yield from (Guard(f.as_base_exp()[0], "nonzero") for f in sympy.Mul.make_args(base))
    elif isinstance(formula, sympy.log):
        yield Guard(parts[0], "positive")
    elif isinstance(formula, sympy.factorial | sympy.harmonic | sympy.binomial):
        yield Guard(parts[0], "nonnegative")
    elif isinstance(formula, sympy.gamma):
        yield Guard(parts[0], "positive")
    elif isinstance(formula, sympy.MatrixBase):
        parts = tuple(formula)
    elif isinstance(formula, sympy.Derivative):
        parts = (sympy.nan,) if formula.has(*_KINKED) else (formula.expr, formula.doit())
    elif isinstance(formula, sympy.Sum | sympy.Product):
        parts = yield from _of_series(formula)
    elif isinstance(formula, sympy.Integral):
        parts = (sympy.nan if (value := formula.doit()).has(sympy.Integral) else value,)
    elif isinstance(formula, sympy.Piecewise) and formula.args[-1].cond is sympy.true:
        sides = (side for relation in formula.atoms(sympy.Rel) for side in relation.args)
        parts = (*(branch.expr for branch in formula.args), *sides)
    elif not isinstance(formula, _TOTAL) or isinstance(formula, AppliedUndef):
        yield _NEVER
    for part in parts:
        yield from _guards(part)


def _of_series(series: sympy.Sum) -> Generator[Guard, None, tuple[sympy.Basic, ...]]:
    """Returns the term with its index counted from the first, and the sum if it is infinite."""
    term = series.function
    closed: tuple[sympy.Basic, ...] = ()
    for index, first, last in series.limits:
        count = sympy.Dummy(integer=True, nonnegative=True)
        term = term.xreplace({index: first + count})
        if last.is_infinite:
            value = series.doit()
            closed = (sympy.nan if value.has(type(series)) else value,)
        else:  # or SymPy takes the sum to run backwards, where a reader takes it to be empty
            yield Guard(last - first + 1, "nonnegative")
    return term, *closed


def _is_assumed(guard: Guard, theorem: Theorem) -> bool:
    """Whether a hypothesis says just that, as x ≠ 1 does of x − 1."""
    for relation in (c for c in theorem.hypotheses if isinstance(c, sympy.Rel)):
        kind, larger = relation.rel_op, relation.lhs - relation.rhs
        share = sympy.cancel(guard.term / (-larger if kind[0] == "<" else larger))
        if guard.sign == "nonzero" and kind in ("!=", "<", ">") and share.is_nonzero:
            return True
        is_enough = kind in ("<", ">") or (kind in ("<=", ">=") and guard.sign == "nonnegative")
        if is_enough and share.is_positive:
            return True
    return False


def _holds(guard: Guard, cases: list[dict[sympy.Symbol, sympy.Expr]]) -> bool:
    def has_sign(term: sympy.Expr) -> bool:
        forms = (form(term) for form in (sympy.sympify, sympy.expand, sympy.factor))
        return any(getattr(form, f"is_{guard.sign}") for form in forms)

    return has_sign(guard.term) or all(has_sign(guard.term.xreplace(case)) for case in cases)


def _cases(space: Space) -> Iterator[dict[sympy.Symbol, sympy.Expr]]:
    """The domain in pieces, each written in unknowns whose sign SymPy can reason with."""
    symbols = [space.theorem.symbols[name] for name in space.domains]
    for values in product(*(_pieces(space.domains[s.name], s) for s in symbols)):
        case: dict[sympy.Symbol, sympy.Expr] = {}
        for symbol, value in zip(symbols, values, strict=True):
            case[symbol] = value.xreplace(case)
        yield case


def _pieces(domain: Domain, symbol: sympy.Symbol) -> list[sympy.Expr]:
    if domain.fixed is not None:
        return [domain.fixed]
    ends = [_tightest(side, sign, symbol) for side, sign in ((domain.lower, 1), (domain.upper, -1))]
    (low, _), (high, _) = ends
    u = sympy.Dummy(positive=True)
    if low is None:
        inside = symbol if high is None else high - u
    else:
        inside = low + u if high is None else (low + u * high) / (1 + u)
    return [inside, *(end for end, is_open in ends if not is_open)]


def _tightest(
    ends: list[tuple[sympy.Expr, bool]], sign: int, symbol: sympy.Symbol
) -> tuple[sympy.Expr | None, bool]:
    """Any one end will do, since the others only make the domain smaller."""
    ranked = sorted(
        ends, key=lambda end: (sign * end[0], end[1]) if end[0].is_number else (sympy.oo, True)
    )
    if not ranked:
        return None, True
    end, is_open = ranked[-1]
    return (
        (end + sign, False) if is_open and symbol.is_integer and end.is_integer else (end, is_open)
    )
