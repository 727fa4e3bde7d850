"""Writes a theorem's claim out as text and LaTeX."""

import inspect
import re
from collections.abc import Iterable, Mapping

import sympy

from tightbound.core.eventually import Eventually
from tightbound.core.expressions import conditions
from tightbound.core.quantity import Operator, Quantity, terms_of
from tightbound.core.ranges import limit_on
from tightbound.core.signature import name_of
from tightbound.core.theorem import Theorem
from tightbound.notation.typeset import is_sum, typeset
from tightbound.results.finding import Formula, Statement

_RELATIONS = {"<=": r"\le", ">=": r"\ge"}
_LIMITS = {"<=": r"\limsup", ">=": r"\liminf", "=": r"\lim"}


def describe(theorem: Theorem) -> Statement:
    """`theorem` has one part."""
    claim, algorithm, ratios = theorem.claim, theorem.algorithm, ratios_of(theorem)
    measure, bound = typeset(claim.measure, ratios), typeset(claim.bound, ratios)
    formulas = {k: v for k, v in theorem.params.items() if isinstance(v, sympy.Basic)}
    stated = (*conditions(theorem.given.conditions()), *theorem.ranges, *theorem.where, *theorem.at)
    params = {
        name: typeset(formulas[name], ratios) if name in formulas else _label(value)
        for name, value in theorem.params.items()
    }
    written = " ".join(formula.latex for formula in (measure, bound, *params.values()))
    is_likely = theorem.holds.sense == "with probability"
    return Statement(
        claim=Formula(
            text=f"{claim.measure} {_relation(theorem)} {claim.bound}"
            if theorem.exists
            else str(claim),
            latex=_claim_latex(theorem, measure, bound),
        ),
        measure=measure,
        bound=bound,
        relation=claim.relation,
        sense=_sense(theorem),
        probability=typeset(theorem.holds.probability) if is_likely else None,
        problem=repr(theorem.given),
        assumptions=list(theorem.given.assumptions()),
        conditions=_chained(stated),
        terms=[
            *_terms(claim.measure, claim.bound, *theorem.where, *formulas.values()),
            *_abbreviations(ratios, written),
        ],
        algorithm=name_of(algorithm) if algorithm else None,
        update=" ".join((inspect.getdoc(algorithm) or "").split("\n\n")[0].split())
        if algorithm
        else "",
        params=params,
        steps=typeset(theorem.steps) if algorithm else None,
    )


def ratios_of(theorem: Theorem) -> dict[str, sympy.Expr]:
    """The class's names for quotients of two symbols, such as kappa."""
    return {
        name: value
        for name, value in theorem.given.vocabulary.items()
        if isinstance(value, sympy.Mul) and all(s.is_Symbol for s in value.as_numer_denom())
    }


def _claim_latex(theorem: Theorem, measure: Formula, bound: Formula) -> str:
    if not (measure.latex and bound.latex):
        return ""
    claim, left = theorem.claim, measure.latex
    # A bound that reads the run may be random too, and then the words alone give the sense.
    if theorem.holds.sense == "in expectation" and not claim.bound.has(Quantity, Operator):
        left = rf"\mathbb{{E}}\left[{left}\right]"
    if isinstance(claim, Eventually):
        left = rf"\left({left}\right)" if is_sum(left) else left
        left = rf"{_LIMITS[claim.relation]}_{{T \to \infty}} {left}"
    relation = _relation(theorem)
    return f"{left} {_RELATIONS.get(relation, relation)} {bound.latex}"


def _relation(theorem: Theorem) -> str:
    """An instance that is to exist must meet the claim strictly."""
    return theorem.claim.relation[0] if theorem.exists else theorem.claim.relation


def _label(value: object) -> Formula:
    text = name_of(value) if callable(value) else repr(value)
    return Formula(text=text, latex=text if re.fullmatch(r"-?\d+", text) else "")


def _sense(theorem: Theorem) -> str:
    if theorem.exists:
        how = "" if theorem.claim.relation == "=" else "strictly, "
        each = [name for name in theorem.symbols if name not in theorem.chosen]
        picked = f" and some {', '.join(theorem.chosen)}" * bool(theorem.chosen)
        return f"{how}for some instance{picked}" + f", at each {', '.join(each)}" * bool(each)
    if isinstance(theorem.claim, Eventually):
        return "in the limit"
    if theorem.holds.sense == "with probability":
        return f"with probability at least {theorem.holds.probability}"
    return theorem.holds.sense


def _chained(stated: Iterable[sympy.Basic]) -> list[Formula]:
    """The conditions, with h > 0 and h ≤ 2 joined as 0 < h ≤ 2."""
    left, written = list(dict.fromkeys(stated)), []
    while left:
        condition = left.pop(0)
        formula = typeset(condition)
        if isinstance(condition, sympy.Rel) and condition.rel_op in (">", ">="):
            limits = ((other, limit_on(str(condition.lhs), other)) for other in left)
            for other, upper in limits:
                if upper is not None and upper.rel_op in ("<", "<="):
                    left.remove(other)
                    formula = _joined(typeset(condition.reversed), upper)
                    break
        written.append(formula)
    return written


def _joined(lower: Formula, upper: sympy.Rel) -> Formula:
    end, relation = typeset(upper.rhs), _RELATIONS.get(upper.rel_op, upper.rel_op)
    return Formula(
        text=f"{lower.text} {upper.rel_op} {end.text}",
        latex=f"{lower.latex} {relation} {end.latex}",
    )


def _terms(*formulas: sympy.Basic) -> list[tuple[Formula, str]]:
    named = [term for term in terms_of(*formulas) if isinstance(term, Quantity | Operator)]
    meanings = {term.words: term for term in sorted(named, key=lambda e: (-len(str(e)), str(e)))}
    return [(typeset(term), words) for words, term in sorted(meanings.items()) if words]


def _abbreviations(ratios: Mapping[str, sympy.Expr], written: str) -> list[tuple[Formula, str]]:
    names = ((typeset(sympy.Symbol(name)), ratio) for name, ratio in ratios.items())
    return [(name, f"short for {ratio}") for name, ratio in names if name.latex in written]
