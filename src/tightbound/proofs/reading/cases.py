"""From what was read to theories in which every claim is linear and every scalar is rational."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy

from tightbound.core.quantity import Operator
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.model import Model
from tightbound.proofs.reading.recurrence import ANY, OTHER, Assumption, Recurrence
from tightbound.proofs.reading.scalars import Scalars, Split, is_rational, root_looks, variables
from tightbound.proofs.terms import (
    Atom,
    Dot,
    Label,
    Norm2,
    NumberAtom,
    ScalarAtom,
    VectorAtom,
    is_scalar,
    j,
    k,
    linear,
    written,
)
from tightbound.results.proof import Hypothesis, Theory

_MOST_SPLITS = 3
_KINKS = (sympy.Abs, sympy.Max, sympy.Min)


class Problem(NamedTuple):
    """A theory, with what may help to prove it."""

    theory: Theory
    claim: tuple[sympy.Expr, sympy.Expr]
    steps: sympy.Expr  # at the horizon
    centre: sympy.Expr | None
    curvature: sympy.Expr
    gaps: list[sympy.Expr]
    slopes: list[sympy.Expr]
    rates: list[sympy.Expr]
    hint: sympy.Expr | None
    within_step: frozenset[str]
    averages: frozenset[str]
    axioms: frozenset[str]
    terms: dict[str, sympy.Expr]  # of each sequence, at k
    definitions: dict[sympy.Expr, sympy.Expr]
    constants: dict[str, sympy.Expr]


@dataclass
class Draft:
    recurrence: Recurrence
    model: Model
    claim: tuple[sympy.Expr, sympy.Expr]
    horizon: sympy.Expr | None  # the symbol T
    least: int  # T is k + least
    hint: sympy.Expr | None
    extras: tuple[sympy.Expr, ...] = ()  # the model's curvature, gaps and slopes

    def map(self, change: Callable[[sympy.Expr], sympy.Expr]) -> "Draft":
        recurrence = self.recurrence.copy()
        recurrence.definitions = {a: change(v) for a, v in recurrence.definitions.items()}
        recurrence.assumptions = [fact.map(change) for fact in recurrence.assumptions]
        recurrence.requirements = [(change(e), wanted) for e, wanted in recurrence.requirements]
        claim, extras = (tuple(map(change, group)) for group in (self.claim, self.extras))
        hint = None if self.hint is None else change(self.hint)
        return replace(self, recurrence=recurrence, claim=claim, hint=hint, extras=extras)

    def assuming(self, fact: Assumption) -> "Draft":
        recurrence = self.recurrence.copy()
        recurrence.assumptions.append(fact)
        return replace(self, recurrence=recurrence)

    @property
    def formulas(self) -> list[sympy.Expr]:
        facts = (side for fact in self.recurrence.assumptions for side in (fact.left, fact.right))
        return [*self.recurrence.definitions.values(), *facts, *self.claim]


def problems_of(draft: Draft) -> list[Problem]:
    model, resolved = draft.model, draft.recurrence.resolved
    extras = (sympy.sympify(model.curvature), *model.gaps, *(v.expression for v in model.slopes))
    draft = replace(draft, extras=extras).map(resolved)
    recurrence = draft.recurrence
    recurrence.definitions = {resolved(a): value for a, value in recurrence.definitions.items()}
    return [
        problem
        for case in _without_kinks(draft)
        for problem in _by_signs(_with_horizon(_without_norms(case)), _MOST_SPLITS)
    ]


def _is_averaged(draft: Draft) -> bool:
    return draft.model.is_random and draft.model.sense != "always"


def _without_kinks(draft: Draft) -> Iterator[Draft]:
    """|X| and max(X, Y), where they depend on the run, are each two cases."""
    kinks = [e for side in draft.claim for e in side.atoms(*_KINKS) if not is_scalar(e)]
    if not kinks:
        yield draft
        return
    if _is_averaged(draft) or len(kinks) > _MOST_SPLITS or any(len(e.args) > 2 for e in kinks):
        raise NoProofError(f"{kinks[0]!s:.60} is not modelled")
    kink = min(kinks, key=str)
    a, b = kink.args if len(kink.args) == 2 else (kink.args[0], -kink.args[0])
    for taken, other in ((a, b), (b, a)):
        low, high = (taken, other) if isinstance(kink, sympy.Min) else (other, taken)
        case = draft.assuming(Assumption("case", low, "<=", high, "this case", is_premise=True))
        left, right = (side.xreplace({kink: taken}) for side in draft.claim)
        yield from _without_kinks(replace(case, claim=(left, right)))


def _without_norms(draft: Draft) -> Draft:
    """A claim that implies this one, and has no root of what depends on the run."""

    def roots(e: sympy.Expr) -> list[sympy.Expr]:
        return [p for p in e.atoms(sympy.Pow) if not p.exp.is_Integer and not is_scalar(p)]

    left, right = draft.claim
    if not roots(left) and not roots(right):
        return draft
    draft = replace(draft, recurrence=draft.recurrence.copy())
    if not _is_averaged(draft):
        left, right = (_by_cauchy_schwarz(side, draft.recurrence) for side in (left, right))
    if roots(left) or roots(right):
        # The mean of a root is at most the root of the mean, and not the other way round.
        if _is_averaged(draft) and not is_scalar(right):
            raise NoProofError("an expectation with a norm in its bound is not modelled")
        left, right = sympy.factor_terms(left), sympy.factor_terms(right)
        factors = sympy.Mul.make_args(right)
        if not all(is_scalar(factor) or factor.is_nonnegative for factor in factors):
            raise NoProofError("a norm is bounded by what may be negative; square both sides")
        draft.recurrence.require(sympy.Mul(*filter(is_scalar, factors)), "nonnegative")
        left, right = left**2, right**2
    return replace(draft, claim=(left, right))


def _by_cauchy_schwarz(e: sympy.Expr, recurrence: Recurrence) -> sympy.Expr:
    """‖u‖‖v‖ becomes a number that is at least ±⟨u, v⟩."""
    if e.is_Add:
        return sympy.Add(*(_by_cauchy_schwarz(term, recurrence) for term in e.args))
    factors = sympy.Mul.make_args(e)
    norms = [f for f in factors if f.is_Pow and f.exp == sympy.S.Half and isinstance(f.base, Norm2)]
    if len(norms) != 2:
        return e
    u, v = (norm.base.args[0] for norm in norms)
    words = f"the product of the norms of {written(u)} and {written(v)}"
    product = NumberAtom(recurrence.declare("N", "number", words=words))
    for sign in (1, -1):
        fact = (sign * Dot(u, v), "<=", product, "Cauchy–Schwarz")
        recurrence.assume("cauchy_schwarz", *fact, is_premise=True)
    return product * sympy.Mul(*(f for f in factors if f not in norms))


def _with_horizon(draft: Draft) -> Draft:
    """T is k + least. It stays a constant only where the run or a hypothesis depends on it."""
    T, recurrence, least = draft.horizon, draft.recurrence, draft.least
    if T is None:
        return draft

    def is_plain_limit(fact: Assumption) -> bool:
        return T in (fact.left, fact.right) and (fact.left.is_number or fact.right.is_number)

    facts = [fact for fact in recurrence.assumptions if not is_plain_limit(fact)]
    of_run = [*recurrence.definitions.values()]
    of_run += [fact.right - fact.left for fact in facts if not fact.is_premise]
    powers = (power for side in draft.claim for power in side.atoms(sympy.Pow))
    is_constant = any(e.has(T) for e in [*of_run, *(p.base for p in powers if p.exp.has(T))])

    def counted(e: sympy.Expr) -> sympy.Expr:
        if not is_constant or isinstance(e, sympy.log | sympy.exp | sympy.harmonic | Operator):
            return e.xreplace({T: k + least})
        if isinstance(e, sympy.Sum):
            return sympy.Sum(e.function, *(limit.xreplace({T: k + least}) for limit in e.limits))
        if e.is_Pow:
            return counted(e.base) ** e.exp.xreplace({T: k + least})
        return e.func(*map(counted, e.args)) if e.has(T) and e.args else e

    recurrence = recurrence.copy()
    recurrence.assumptions = [fact.map(counted) if fact.is_premise else fact for fact in facts]
    recurrence.requirements = [
        # One that has k as well is the code's, and must hold at every step before the horizon.
        (e if e.has(k) and e.has(T) else counted(e), wanted)
        for e, wanted in recurrence.requirements
    ]
    if is_constant or any(e.has(T) for e, _ in recurrence.requirements):
        for low in {least, min(least, 1), 0}:
            recurrence.assume("T_range", low, "<=", T)
        recurrence.assume("horizon", k, "==", T - least, is_premise=True)
    left, right = map(counted, draft.claim)
    hint = None if draft.hint is None else draft.hint.xreplace({T: k + least})
    return replace(draft, recurrence=recurrence, claim=(left, right), hint=hint)


def _with_plain_roots(draft: Draft) -> Draft:
    """A constant under a root becomes a power of that root, so that the two need no equation."""
    for _ in draft.recurrence.names.copy():
        powers = {p for e in draft.formulas for p in e.atoms(sympy.Pow) if p.exp.is_Rational}
        found = [
            (base, symbol)
            for base in sorted({p.base for p in powers if not p.exp.is_Integer}, key=str)
            for symbol in base.free_symbols
            if symbol != k and (base - symbol).is_Rational and base.is_positive
        ]
        if not found:
            break
        base, symbol = found[0]
        degree = math.lcm(*(p.exp.q for p in powers if p.base == base))
        recurrence = draft.recurrence.copy()
        hint = f"{'sqrt' if degree == 2 else 'root'}_{base}"
        looks = root_looks(base, degree, recurrence)
        root = recurrence.scalar(hint, "positive", **looks)
        # It takes the symbol's place in the order of the constants.
        names = {root.name if n == symbol.name else n: v for n, v in recurrence.names.items()}
        recurrence.names = names | {root.name: recurrence.names[root.name]}
        swap = {symbol: root**degree - (base - symbol)}
        draft = replace(draft, recurrence=recurrence).map(lambda e, swap=swap: e.xreplace(swap))  # type: ignore[misc]
    return draft


def _by_signs(draft: Draft, splits: int) -> Iterator[Problem]:
    draft = _with_plain_roots(draft)
    try:
        yield _problem(draft)
    except Split as split:
        if not splits:
            raise NoProofError("it has too many cases") from None
        factor, *unequal = split.args
        if not {str(symbol) for symbol in factor.free_symbols} <= draft.recurrence.names.keys():
            raise NoProofError(f"the sign of {factor} is not modelled") from None
        if unequal:
            others = [fact for fact in draft.recurrence.assumptions if fact not in unequal]
            draft = replace(draft, recurrence=replace(draft.recurrence.copy(), assumptions=others))
        for sign in (1, -1):
            fact = Assumption("case", sympy.S.Zero, "<" if unequal else "<=", sign * factor)
            yield from _by_signs(draft.assuming(fact), splits - 1)


def _problem(draft: Draft) -> Problem:
    raw, recurrence = draft.recurrence, draft.recurrence.copy()
    recurrence.assumptions, recurrence.definitions = [], {}
    scalars = Scalars(recurrence, draft.formulas)
    definitions = dict(raw.definitions)
    for term in (a for a in raw.definitions if isinstance(a, ScalarAtom) and a.has(k)):
        scalars.rules[term.label] = definitions.pop(term.at(-1)), definitions.pop(term)

    def is_about_scalars(fact: Assumption) -> bool:
        return is_scalar(fact.right - fact.left) and not fact.is_premise

    def difficulty(fact: Assumption) -> tuple[bool, int]:
        return not is_rational(fact.right - fact.left), len(variables(fact.right - fact.left))

    for fact in sorted(filter(is_about_scalars, raw.assumptions), key=difficulty):
        excess = fact.right - fact.left
        if fact.relation == "!=":
            if is_rational(excess) and not scalars.has(excess, "nonzero"):
                raise Split(excess, fact)
        elif fact.left == 0 and fact.right.is_Symbol:
            recurrence.assume(*fact[:4])
        elif not excess.has(*_KINKS):
            with suppress(NoProofError):
                scalars.assume(fact)
    for label in list(scalars.rules):
        scalars.rational(ScalarAtom(Label(label), k))
    for atom, value in definitions.items():
        recurrence.definitions[atom] = scalars.rational(value)
    left, right = map(scalars.rational, draft.claim)
    for scalar, wanted in raw.requirements:
        if not getattr(scalar, f"is_{wanted}"):
            scalars.need(scalar if wanted == "integer" else scalars.rational(scalar), wanted)
    for fact in raw.assumptions:
        if not is_about_scalars(fact) and fact.relation != "!=":
            with suppress(NoProofError, Split):
                converted = fact.map(scalars.rational)
                linear(converted.right - converted.left)
                recurrence.assumptions.append(converted)
    if scalars.logarithms and draft.model.steps.has(k):
        scalars.logarithm(k + 1)
    hint, curvature = None, sympy.S.Zero
    with suppress(NoProofError, Split):
        curvature = scalars.rational(draft.extras[0])
        if draft.hint is not None:
            linear(converted_hint := scalars.rational(draft.hint))
            hint = converted_hint
    for term in scalars.unproved_signs:
        raise NoProofError(f"the sequence {term.label} is not shown to keep its sign")
    return _written(draft, recurrence, (left, right), hint, curvature, scalars.rates)


def _written(
    draft: Draft,
    recurrence: Recurrence,
    claim: tuple[sympy.Expr, sympy.Expr],
    hint: sympy.Expr | None,
    curvature: sympy.Expr,
    rates: list[sympy.Expr],
) -> Problem:
    hypotheses: dict[str, Hypothesis] = {}
    premises: dict[str, Hypothesis] = {}
    axioms = set()
    for fact in recurrence.assumptions:
        name, both = recurrence.identifier(fact.name), sympy.Tuple(fact.left, fact.right)
        over = [] if fact.is_premise else [str(v) for v in (k, j, ANY, OTHER) if both.has(v)]
        statement = f"{written(fact.left)} {fact.relation} {written(fact.right)}"
        hypothesis = Hypothesis(statement=statement, over=over, words=fact.words)
        (premises if fact.is_premise else hypotheses)[name] = hypothesis
        axioms |= {name} if fact.is_axiom else set()
    # A term with a number for its index is defined before the rule is.
    definitions = dict(sorted(recurrence.definitions.items(), key=lambda item: item[0].has(k)))
    model, extras = draft.model, draft.extras[1:]
    formulas = [*replace(draft, recurrence=recurrence, claim=claim).formulas, *definitions, *extras]
    formulas += [] if hint is None else [hint]
    used = {str(symbol) for e in formulas for symbol in e.free_symbols}
    atoms = (a for e in formulas for a in e.atoms(Atom) if isinstance(a.args[0], Label))
    theory = Theory(
        names={label: name for label, name in recurrence.names.items() if label in used},
        definitions=[f"{atom} == {written(value)}" for atom, value in definitions.items()],
        hypotheses=hypotheses,
        premises=premises,
        claim=f"{written(claim[0])} <= {written(claim[1])}",
        horizon="" if draft.horizon is None else written(k + draft.least),
    )
    return Problem(
        theory=theory,
        claim=claim,
        steps=model.steps if model.has_algorithm or draft.horizon is None else k + draft.least,
        centre=None if model.centre is None else model.centre.expression,
        curvature=curvature,
        gaps=[e for e in extras if e.has(NumberAtom)],
        slopes=[e for e in extras if isinstance(e, VectorAtom)],
        rates=rates,
        hint=hint,
        within_step=frozenset(recurrence.within_step),
        averages=frozenset(model.averages),
        axioms=frozenset(axioms),
        terms={
            a.label: a.func(a.args[0], k)
            for a in atoms
            if a.label in theory.names and theory.names[a.label].of == "step"
        },
        definitions=definitions,
        constants={str(s): s for e in formulas for s in variables(e) if s.is_Symbol},
    )
