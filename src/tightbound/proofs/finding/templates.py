"""The terms that a potential may have, from the fewest to the most."""

from collections.abc import Iterator
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
import sympy

from tightbound.proofs.finding.potential import Column
from tightbound.proofs.finding.window import Window
from tightbound.proofs.reading.cases import Problem
from tightbound.proofs.terms import (
    Atom,
    Label,
    NumberAtom,
    ScalarAtom,
    Vector,
    VectorAtom,
    k,
    linear,
    written,
)


class Template(NamedTuple):
    columns: tuple[Column, ...]
    first: int  # the step at which the induction starts
    memory: int  # how many earlier steps it looks at
    rate: sympy.Expr  # V(k + 1) ≤ rate · V(k)
    may_grow: bool  # whether the claim may be a fraction of it that changes with k
    clears: bool = True  # whether the claim is first multiplied by its denominators


def _at(e: sympy.Expr, step: sympy.Expr) -> sympy.Expr:
    return e.xreplace({k: step})


class Templates:
    def __init__(self, problem: Problem, step: Window) -> None:
        """`step` is the window of one step."""
        self.problem, self.step, self.names = problem, step, problem.theory.names
        self.now = k - (problem.steps - k)  # the claim, at this, is about the step k
        self.excess = problem.claim[0] - problem.claim[1]
        self.carried = [t for label, t in problem.terms.items() if label not in problem.within_step]
        self.carried.sort(key=lambda term: list(self.names).index(term.label))

    def centred(self, vector: sympy.Expr) -> sympy.Expr:
        centre = self.problem.centre
        is_point = self.names[vector.label].kind == "point" and centre is not None
        return vector - centre if is_point else vector

    def _is_current(self, e: sympy.Expr, memory: int) -> bool:
        """Whether it is known once k steps have been taken, from so many before them."""
        for atom in (a for a in e.atoms(Atom) if a.args[0] in map(Label, self.problem.terms)):
            latest = -1 if atom.label in self.problem.within_step else 0
            if not isinstance(atom, ScalarAtom) and not -memory <= atom.args[1] - k <= latest:
                return False
        return True

    def numbers(self, memory: int) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
        """Those that change with k, and those that do not."""
        centre, found = self.problem.centre, dict[sympy.Expr, sympy.Expr]()
        for atom in linear(_at(self.excess, self.now)):
            is_value = type(atom) is NumberAtom and atom.args[-1].has(VectorAtom)
            if is_value and atom.args[1] != centre:
                gap = atom - (0 if centre is None else atom.func(atom.args[0], centre))
                found[atom.args[1]] = found.get(atom.args[1], 0) + gap
            elif not is_value and atom != 1:
                found[atom] = atom
        values = [c for atom, c in linear(self.excess).items() if str(atom).startswith("f(")]
        if values and centre is not None and sympy.cancel(sympy.Add(*values)) != 0:
            found[centre] = NumberAtom(Label("f"), centre)  # some other number holds values
        terms = [*found.values(), *(t for t in self.carried if isinstance(t, NumberAtom))]
        terms = list(dict.fromkeys([*terms, *self.problem.gaps]))
        moving = [term for term in terms if term.has(k) and self._is_current(term, memory)]
        return moving, [sympy.S.One, *(term for term in terms if not term.has(k))]

    def states(self) -> list[sympy.Expr]:
        vectors = (t for t in self.carried if isinstance(t, VectorAtom))
        read = sympy.Tuple(*(v for a, v in self.problem.definitions.items() if a.has(k)))
        kept = [v for v in vectors if v.label not in self.problem.averages]
        return [v for v in kept if read.has(v)] or kept

    def anchors(self) -> list[sympy.Expr]:
        rules = [v for atom, v in self.problem.definitions.items() if atom.has(k)]
        atoms = {a for rule in rules for a in rule.atoms(VectorAtom) if len(a.args) == 1}
        return [self.centred(a) for a in sorted(atoms - {self.problem.centre}, key=str)]

    def remembered(self) -> list[sympy.Expr]:
        """What the oracle answered in the last step."""
        problem = self.problem
        rules = [
            v for atom, v in problem.definitions.items() if atom.has(k) and type(atom) is VectorAtom
        ]
        atoms = {
            a for rule in rules for a in linear(rule) if a.has(k) and a not in problem.definitions
        }
        return [self.centred(_at(a, k - 1)) for a in sorted(atoms - {*self.carried}, key=str)]

    def clocks(self) -> list[sympy.Expr]:
        """The scalars that a coefficient may be a polynomial in."""
        rules = [v for a, v in self.problem.definitions.items() if type(a) is not ScalarAtom]
        used = {a for rule in rules for a in rule.atoms(ScalarAtom)}
        lowest = {
            min((b for b in used if b.label == a.label), key=lambda b: b.args[1] - k) for a in used
        }
        claimed = {a for a in _at(self.excess, self.now).atoms(ScalarAtom) if a.args[1] - k >= 0}
        claimed |= {
            term
            for term in self.carried
            if term.at(k + 1) in self.problem.definitions
            and any(a.label == term.label for a in claimed)
        }
        terms = [
            a
            for a in sorted(lowest | claimed, key=lambda a: (a.label, a.args[1] - k))
            if not a.label.startswith(("exp", "power"))
        ]
        has_k = any(
            c.xreplace(dict.fromkeys(c.atoms(Atom), sympy.pi)).has(k)
            for e in [*rules, self.excess]
            for c in linear(e).values()
        )
        return [*[k] * (has_k or not (self.problem.rates or terms)), *terms]

    def powers(self) -> list[sympy.Expr]:
        return [term for term in self.carried if term.label.startswith("power")]

    def auxiliary(self) -> list[sympy.Expr]:
        """The combinations of the state that only gradients move, on the flattest instance.

        For a method with momentum this is the textbook's auxiliary sequence.
        """
        states, problem = self.states(), self.problem
        if len(states) < 2:
            return []
        flat = {}
        for rule in problem.definitions.values():
            for atom in rule.atoms(VectorAtom):
                if atom.args[-1].has(VectorAtom) and atom.args[-1] != problem.centre:
                    flat[atom] = problem.curvature * atom.args[1]
        rules = {
            a: v.xreplace(flat) for a, v in problem.definitions.items() if type(a) is VectorAtom
        }

        def following(state: sympy.Expr) -> list[sympy.Expr]:
            value = state.at(k + 1)
            for _ in rules:
                value = value.xreplace(rules)
            weights = linear(value)
            return [weights.get(other, sympy.S.Zero) for other in states]

        matrix = sympy.Matrix([following(state) for state in states])
        rows = self._conserved(matrix) if matrix.has(k) else _slowest(matrix, self.step)
        return [
            sympy.Add(*(c * self.centred(v) for c, v in zip(row, states, strict=True)))
            for row in rows
        ]

    def _conserved(self, matrix: sympy.Matrix) -> list[list[sympy.Expr]]:
        """The rows p, of degree 1 in the clocks, with p(k + 1) · matrix = p(k)."""
        window, size = self.step, matrix.rows
        points = window.domain.probes[:, -12:].copy()
        evaluator, clocks = window.at(points), [sympy.S.One, *self.clocks()[-2:]]
        entries = np.array([[evaluator.scalar(written(c)) for c in row] for row in matrix.tolist()])
        columns = [
            (
                evaluator.scalar(written(clock), {"k": 1}) * entries[n]
                - evaluator.scalar(written(clock)) * np.eye(size)[n][:, None]
            ).ravel()
            for n in range(size)
            for clock in clocks
        ]
        _, values, basis = np.linalg.svd(np.array(columns).T)
        null = basis[(values > 1e-9 * values[0]).sum() :]
        if not len(null):
            return []
        rows = sympy.Matrix(null).rref(iszerofunc=lambda x: abs(x) < 1e-7)[0].tolist()
        simple = [[sympy.Rational(float(c)).limit_denominator(24) for c in row] for row in rows]
        return [list(sympy.Matrix(size, len(clocks), row) * sympy.Matrix(clocks)) for row in simple]

    def _columns(
        self, vectors: list[sympy.Expr], memory: int, monomials: list[sympy.Expr]
    ) -> tuple[Column, ...]:
        (moving, fixed), vectors = self.numbers(memory), list(dict.fromkeys(vectors))
        pairs = combinations_with_replacement(range(len(vectors)), 2)
        products = [
            Vector(vectors[m]) @ Vector(vectors[n])
            for m, n in sorted(pairs, key=lambda p: (p[1], -p[0]))
        ]
        columns = [Column(term, m) for term in moving for m in monomials]
        columns += [Column(term, m) for term in fixed for m in (*monomials, *self.powers())]
        if any(term.label == "ln" for term in self.carried):  # the harmonic sum's last term
            columns.append(Column(sympy.S.One, 1 / (k + 1)))
        columns += [Column(term, m) for term in products for m in monomials]
        return tuple(dict.fromkeys(columns))

    def _monomials(
        self, clocks: list[sympy.Expr], rate: sympy.Expr, degree: int = 2
    ) -> list[sympy.Expr]:
        # The square of a root is nothing new.
        roots = [
            c for c in clocks if c != k and f"{c.label}_power" in self.problem.theory.hypotheses
        ]
        powers = [c**n for n in range(1, degree + 1) for c in clocks if n == 1 or c not in roots]
        if rate == 1 or degree > 2:
            powers += [p**n for p in self.powers() for n in (1, 2)]
        return [sympy.S.One, *powers]

    def _given(self, rates: list[sympy.Expr]) -> Iterator[Template]:
        """The user's potential, and for a claim about scalars the claim itself."""
        one, start = sympy.S.One, int(self.problem.steps - k)
        if not self.states() and start <= 2:
            yield Template((Column(_at(self.excess, self.now), one),), start, 0, one, False, False)
        if self.problem.hint is None:
            return
        hint, monomials = _at(self.problem.hint, self.now), (one, *self.clocks(), *self.powers())
        columns = (
            Column(hint, one),
            *(Column(t, m) for t in self.numbers(0)[1] for m in monomials),
        )
        for rate, first in product(rates, (0, 1)):
            if self._is_current(hint, first):
                yield Template(
                    columns, first, int(not self._is_current(hint, 0)), rate, True, False
                )

    def all(self, thorough: bool) -> Iterator[Template]:
        problem, clocks = self.problem, self.clocks()
        rates = [*problem.rates[:1], sympy.S.One][: 1 + (thorough or bool(clocks))]
        yield from self._given(rates)
        states, anchors = [self.centred(state) for state in self.states()], self.anchors()
        slopes = [slope for slope in problem.slopes if self._is_current(slope, 0)]
        lean = [*(self.auxiliary() or states), *anchors]
        wide, remembered = [*states, *anchors, *slopes], self.remembered()
        # With many monomials a potential may fit the samples and nothing else, so few come first.
        for own, rate in product(([c for c in clocks if c != k] or clocks, clocks), rates):
            monomials = self._monomials(own, rate)
            columns = self._columns(lean, 0, monomials)
            for may_grow, first in product((False, True), (0, 1)):
                if not first or may_grow or own != [k]:
                    yield Template(columns, first, 0, rate, may_grow)
            columns = self._columns([*lean, *slopes], 0, monomials)
            yield from (Template(columns, first, 0, rate, bool(first)) for first in (0, 1))
        for rate in rates:
            monomials = self._monomials(clocks, rate)
            yield Template(self._columns(wide, 0, monomials), 0, 0, rate, True)
            yield Template(
                self._columns([*lean, *slopes, *remembered], 1, monomials), 1, 1, rate, True
            )
        for rate in rates if thorough else ():
            cubic = self._monomials(clocks, rate, 3)
            yield Template(self._columns([*lean, *slopes], 0, cubic), 1, 0, rate, True)
            monomials = self._monomials(clocks, rate)
            yield Template(self._columns([*wide, *remembered], 1, monomials), 1, 1, rate, True)


def _slowest(matrix: sympy.Matrix, window: Window) -> list[list[sympy.Expr]]:
    """The left eigenvectors of the largest eigenvalue, if that is rational."""
    unknown, evaluator = sympy.Dummy(), window.at(window.domain.probes[:, -1:])
    polynomial = sympy.numer(
        sympy.together((matrix - unknown * sympy.eye(matrix.rows)).det("berkowitz"))
    )
    lines = (f for f, _ in sympy.factor_list(polynomial)[1] if sympy.degree(f, unknown) == 1)
    roots = [sympy.cancel(unknown - line / line.diff(unknown)) for line in lines]
    if not roots:
        return []
    root = max(roots, key=lambda root: abs(evaluator.scalar(written(root))[0]))
    shifted = (matrix - root * sympy.eye(matrix.rows)).T.applyfunc(sympy.cancel)
    rows = [
        v.applyfunc(sympy.cancel)
        for v in shifted.nullspace(iszerofunc=lambda x: sympy.cancel(x) == 0)
    ]
    return [
        [sympy.factor(c * sympy.lcm([sympy.denom(x) for x in row])) for c in row] for row in rows
    ]
