"""From a theory to the lemmas that prove its claim."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.finding.guess import Guesser
from tightbound.proofs.finding.identity import Target, find_identity, points_for
from tightbound.proofs.finding.potential import Ansatz, Stage
from tightbound.proofs.finding.program import Budget
from tightbound.proofs.finding.templates import Template, Templates
from tightbound.proofs.finding.units import Units
from tightbound.proofs.finding.window import Fact, Window, excess_of, names_in, terms_in, tree
from tightbound.proofs.reading.cases import Problem
from tightbound.proofs.signs import Function, Range, factors, text_of, variables_of
from tightbound.proofs.terms import NumberAtom, k, linear, written
from tightbound.results.proof import Hypothesis, Identity, Lemma, Theory

AXIOM = "it is one of the inequalities that define its class, and may not cite itself"
_SHARES = np.array([0.41, 0.9, 0.06, 0.67, 0.22, 0.78, 0.53, 0.13, 0.32, 0.6])
_SAMPLES = (1, 6, 8, 10)  # of the constants, by how many are not scales


def find(problem: Problem, budget: Budget, *, thorough: bool) -> list[Lemma]:
    """Raises `NoProofError` if it finds none."""
    with np.errstate(all="ignore"):
        return _Search(problem, budget).lemmas(thorough)


class _Search:
    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.known = _relevant(problem.theory)
        self.theory = replace(problem.theory, hypotheses=dict(self.known))
        self.problem, self.budget = problem._replace(theory=self.theory), budget
        self._windows: dict[object, Window] = {}
        self.origin = self.window(False, 0, 0)
        domain, constants = self.origin.domain, self.origin.constants
        if not domain.probes.size:
            raise NoProofError("no values of the symbols were found that meet the hypotheses")
        scales = [constants[n] for n in domain.order if n < len(constants) and domain.is_scale(n)]
        self.units = Units(self.theory, scales)
        self.has_k = problem.steps.has(k)
        self.steps = int(problem.steps.xreplace({k: 0}))

    def window(self, has_k: bool, base: int, last: int, premises_at: int | None = None) -> Window:
        key = (has_k, base, last, premises_at)
        if key not in self._windows:
            self._windows[key] = Window(self.problem, self.known, *key)
        return self._windows[key]

    def lemmas(self, thorough: bool) -> list[Lemma]:
        window = self._end(0, 0) if self.has_k else self.window(False, 0, self.steps, 0)
        if identity := self._direct(window, 0):
            return [Lemma(name="claim", statement=self.theory.claim, step=identity)]
        if not self.has_k:
            raise NoProofError("it does not follow from the class's inequalities at its points")
        growth = list(self._growth())
        self.known |= {m.name: Hypothesis(statement=m.statement, over=["k"]) for m in growth}
        self._windows.clear()
        reason = "no potential of the forms tried stays below the bound"
        templates = Templates(self.problem, self.window(True, 0, 1))
        for template in dict.fromkeys(templates.all(thorough)):
            stages = self._stages(template)
            ansatz = Ansatz(
                stages, template.columns, self.constants, template.may_grow, self.budget
            )
            if not ansatz.is_feasible():
                continue
            reason = "a potential fits at sampled points, but none was found that holds everywhere"
            ansatz.prune()
            unit = self.units.of(f"({stages[2].scale})*({excess_of(self.theory.claim)})")
            for potential in ansatz.potentials(self.guesser, self.units, unit):
                if found := self._by_induction(template, stages, potential):
                    return [*growth, *found]
        raise NoProofError(reason)

    def _claim(self, at: int) -> Fact:
        return Fact("claim", excess_of(self.theory.claim), (("k", at),))

    def _end(self, at: int, memory: int) -> Window:
        """The steps that the claim speaks of, when its k is k + at."""
        texts = [self.theory.claim, *(p.statement for p in self.theory.premises.values())]
        offsets = [
            shift + at for text in texts for _, variable, shift in terms_in(text) if variable
        ]
        # A recurrence's present term is often known only through the one before it.
        present = {(n, shift) for d in self.theory.definitions for n, v, shift in terms_in(d) if v}
        if self.steps + at and any(f"{n}_rule" in self.known for n, shift in present if not shift):
            memory = 1
        return self.window(True, min([*offsets, self.steps + at - memory]), self.steps + at, at)

    def _direct(self, window: Window, at: int) -> Identity | None:
        claim = self._claim(at)
        extra = [(written(gap), at) for gap in self.problem.gaps if not gap.has(k)]
        facts = window.facts([(claim.excess, at), *extra])
        if self.problem.steps == 0 and self._is_axiom(window, facts):
            raise NoProofError(AXIOM)
        return find_identity(Target(window, self.units, claim, facts), self.budget)

    def _is_axiom(self, window: Window, facts: list[Fact]) -> bool:
        """Whether the claim is a defining inequality, at points that are as free as its own."""
        evaluator = window.at(points_for(window, window.domain, self.units)[:, :2])
        claim = evaluator.of(self._claim(0))
        for fact in (f for f in facts if f.citation.partition("(")[0] in self.problem.axioms):
            form = evaluator.of(fact)
            is_free = not any(point in window.rules for _, point in fact.values)
            is_as_short = _products(self.theory.claim) <= _products(fact.excess)
            if is_free and is_as_short and form and form.keys() == claim.keys():
                shares = np.array([claim[key] / form[key] for key in form])
                if np.allclose(shares, shares[0]) and (shares > 0).all():
                    return True
        return False

    def _growth(self) -> Iterator[Lemma]:
        """Lines that a recurrence such as Nesterov's stays above, each shown by induction."""
        for label, term in self.problem.terms.items():
            rule = self.known.get(f"{label}_rule")
            if rule is None or names_in(rule.statement) & {*self.origin.constants}:
                continue
            window = self.window(False, 0, 1)
            starts = [window.exact.scalar(f"{label}[{n}]") for n in (0, 1)]
            far = self.window(True, 0, 1)
            points = far.domain.points(np.full((far.field.ngens, 1), 0.9999), {})
            gain = far.at(points).scalar(f"{label}[k+1] - {label}[k]")[0]
            slope = sympy.Rational(Fraction(float(gain)).limit_denominator(12))
            for first, start in enumerate(starts):
                if slope > 0 and not variables_of(start):
                    line = slope * k + start.as_expr()
                    statement = f"{written(line)} <= {term.at(k + first)}"
                    if lemma := self._scalar_induction(f"{label}_growth_{first}", statement, first):
                        yield lemma

    def _scalar_induction(self, name: str, statement: str, first: int) -> Lemma | None:
        excess, window = excess_of(statement), self.window(True, first, first + 1)
        before = Range(window.exact.scalar(excess, {"k": 0}), False, name)
        at_0, at_1 = (Fact(name, excess, (("k", at),)) for at in (0, 1))
        start = find_identity(
            Target(self.window(False, 0, first), self.units, at_0, []), self.budget
        )
        domain = window.domain_with([before])
        step = find_identity(Target(window, self.units, at_1, [], domain=domain), self.budget)
        if start is None or step is None:
            return None
        return Lemma(name=name, statement=statement, start=start, step=step)

    def _stages(self, template: Template) -> list[Stage]:
        first, at = template.first, max(template.first - self.steps, 0)
        end = self._end(at, template.memory)
        return [
            Stage(self.window(False, 0, first), [(first, "-1")]),
            Stage(
                self.window(True, first - template.memory, first + 1),
                [(first, written(template.rate)), (first + 1, "-1")],
            ),
            Stage(
                end,
                [(self.steps + at, "1")],
                self._claim(at),
                self._clearing(end, at) if template.clears else "1",
            ),
        ]

    def _clearing(self, window: Window, at: int) -> str:
        """A positive scalar that clears the claim's denominators, other than the units."""
        common = window.field.ring.one
        for c in linear(self.problem.claim[1] - self.problem.claim[0]).values():
            bottom = written(sympy.denom(sympy.together(c)))
            common = common.lcm(window.exact.scalar(bottom, {"k": at}).numer)
        scale, units = window.field.one, {window.exact.variables[u] for u in self.units.units}
        for factor, power in factors(common)[1]:
            known = window.domain.signed(factor)
            if known and known[1].is_strict and window.field(factor) not in units:
                scale *= window.field(known[0] * factor) ** power
        return text_of(scale)

    @cached_property
    def constants(self) -> Array:
        """Values of the constants, with the units at 1, by constant and sample."""
        origin, domain = self.origin, self.origin.domain
        names, units = origin.constants, self.units.units
        free = [n for n, name in enumerate(names) if name not in units and n not in domain.roots]
        count = _SAMPLES[min(len(free), len(_SAMPLES) - 1)]
        rng, kept = np.random.default_rng(2), np.empty((origin.field.ngens, 0))
        for attempt in range(10):
            shares = np.full((origin.field.ngens, count), 0.5)
            for place, n in enumerate(free):
                is_first = not (place or attempt)
                shares[n] = _SHARES[:count] if is_first else rng.permutation(_SHARES)[:count]
                if None in domain.ends[n]:  # far out, the program would be badly scaled
                    shares[n] = 0.17 + 0.7 * shares[n]
            points = domain.points(shares, {names.index(u): np.ones(count) for u in units})
            kept = np.column_stack([kept, points[:, domain.admits(points)]])
            if kept.shape[1] >= count:
                return kept[: len(names), :count]
        raise NoProofError("too few values of the symbols were found that meet the hypotheses")

    @cached_property
    def guesser(self) -> Guesser:
        """Coefficients are sought among products of the factors that the theory itself has."""
        origin, field = self.origin, self.origin.field
        variables, units = origin.exact.variables, self.units.units
        texts = [self.theory.claim, *self.theory.definitions]
        texts += [h.statement for h in self.theory.hypotheses.values()]
        sums = [
            ast.unparse(node)
            for text in texts
            for node in ast.walk(tree(text))
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub)
        ]
        plain: list[Function] = [variables[name] for name in origin.constants if name not in units]
        of_constants = (s for s in dict.fromkeys(sums) if names_in(s) <= {*origin.constants})
        found = [*plain, *map(origin.exact.scalar, of_constants)]
        found += [
            fact.excess
            for fact in origin.domain.ranges
            if max(variables_of(fact.excess)) < len(origin.constants)
        ]
        found += [1 + self.units.pure(x, origin) for x in plain]
        pool: dict[Function, bool] = {}
        for factor in (f for e in found if e for f, _ in factors(e.numer)[1]):
            known = origin.domain.signed(factor)
            ones = [(variables[unit].numer, 1) for unit in units]
            unitless = field(factor.subs(ones) if ones else factor) * (known[0] if known else 1)
            if variables_of(unitless):
                pool.setdefault(unitless, bool(known and known[1].is_strict))
        points = np.ones((field.ngens, self.constants.shape[1]))
        points[: len(self.constants)] = self.constants
        return Guesser(field, list(pool.items()), points)

    def _by_induction(
        self, template: Template, stages: list[Stage], potential: sympy.Expr
    ) -> list[Lemma] | None:
        first, (start, step, end) = template.first, stages
        terms = _in_gaps(linear(potential.xreplace({k: k + first})), self.problem.centre)
        left = sympy.Add(*(c * atom for atom, c in terms.items() if atom.has(k)))
        right = -sympy.Add(*(c * atom for atom, c in terms.items() if not atom.has(k)))
        statement = f"{written(left)} <= {written(right)}"
        excess = excess_of(statement)

        def identity(
            window: Window, at: int, goal: Fact | None = None, **more: Any
        ) -> Identity | None:
            goal = goal or Fact("potential", excess, (("k", at),))
            texts = [(excess, at), (goal.excess, int(goal.values[0][1]))]
            texts += [(excess, 0)] if window is step.window else []
            texts += [(written(c.term), at + first) for c in template.columns]
            target = Target(window, self.units, goal, window.facts(texts), **more)
            return find_identity(target, self.budget)

        before = Fact("potential", excess, (("k", 0),))
        at_step = identity(step.window, 1, known=[(before, written(template.rate))])
        at_start = at_step and identity(start.window, 0)
        if at_step is None or at_start is None or end.goal is None:
            return None
        at = int(end.goal.values[0][1])
        offset = self.steps + at - first
        used = Fact(f"potential({end.window.step(offset)})", excess, (("k", offset),))
        more: dict[str, Any] = {"scale": end.scale, "may_grow": template.may_grow}
        at_end = identity(end.window, offset, end.goal, known=[(used, "1")], **more)
        early = at_end and at and self._direct(self.window(False, 0, self.steps, 0), 0)
        if at_end is None or (at and not early):
            return None
        return [
            Lemma(name="potential", statement=statement, start=at_start, step=at_step),
            Lemma(name="claim", statement=self.theory.claim, start=early or None, step=at_end),
        ]


class _Gap(NumberAtom):
    def _sympystr(self, printer: object) -> str:
        return f"({self.args[0]} - {self.args[1]})"


def _in_gaps(
    terms: dict[sympy.Expr, sympy.Expr], centre: sympy.Expr
) -> dict[sympy.Expr, sympy.Expr]:
    """Each value is measured from that at the solution, as a reader expects."""
    for least in [a for a in terms if type(a) is NumberAtom and a.args[1:] == (centre,)]:
        values = [a for a in terms if type(a) is NumberAtom and a.label == least.label]
        if sympy.cancel(sympy.Add(*(terms[a] for a in values))) == 0:
            gaps = {_Gap(a, least): terms[a] for a in values if a != least}
            terms = gaps | {a: c for a, c in terms.items() if a not in values}
    return terms


def _relevant(theory: Theory) -> dict[str, Hypothesis]:
    """Without a limit such as R on the start, if nothing else speaks of that constant."""
    texts = [theory.claim, *theory.definitions, *(p.statement for p in theory.premises.values())]
    stated = [h.statement for h in theory.hypotheses.values() if not h.statement.startswith("0 < ")]
    counts = Counter(name for text in [*texts, *texts, *stated] for name in names_in(text))
    alone = {n for n, name in theory.names.items() if name.kind == "scalar" and counts[n] == 1}
    return {
        label: hypothesis
        for label, hypothesis in theory.hypotheses.items()
        if not any(hypothesis.statement.endswith(f") <= {name}**2") for name in alone)
    }


def _products(text: str) -> int:
    return len(re.findall(r"\b(?:dot|norm2)\(", text))
