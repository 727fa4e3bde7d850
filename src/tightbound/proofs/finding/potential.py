"""Finds a potential: a sum of terms of the state that starts, and stays, at most 0.

Its coefficients are polynomials in k. One semidefinite program ties three lemmas together: the
start, the step and the end. Terms are then dropped, and what is left is made simple.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from math import prod
from typing import NamedTuple

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.proofs.finding.guess import Guesser
from tightbound.proofs.finding.identity import blocks_of, distinct
from tightbound.proofs.finding.program import LENIENT, TOLERANCE, Block, Budget, solve
from tightbound.proofs.finding.units import Units
from tightbound.proofs.finding.window import Fact, Window, scaled, table, total
from tightbound.proofs.signs import Function, text_of, value_at
from tightbound.proofs.terms import written

_STEPS = np.array([0.0, 1.0, 3.0, 8.0, 25.0])
_FAR_STEPS = np.array([0.0, 1.0, 3.0, 20.0, 2000.0])  # where coefficients grow as a root of k
# Of the ranges of the other scalars that change with k.
_SHARES = np.array([0.0, 0.55, 0.0, 0.8, 0.0, 0.9, 0.0, 0.3, 0.7, 0.95])
_PULL = 1e-4


class Column(NamedTuple):
    term: sympy.Expr
    monomial: sympy.Expr


@dataclass
class Stage:
    """One of the three lemmas: goal + Σ factor · V(k + offset) must follow from the facts."""

    window: Window
    uses: Sequence[tuple[int, str]]
    goal: Fact | None = None
    scale: str = "1"

    def facts(self, terms: Sequence[sympy.Expr]) -> list[Fact]:
        texts = [(written(term), offset) for term in terms for offset, _ in self.uses]
        own = [(self.goal.excess, int(self.goal.values[0][1]))] if self.goal else []
        return self.window.facts([*texts, *own])

    def blocks(
        self, columns: Sequence[Column], constants: Array, may_grow: bool
    ) -> list[list[Block]]:
        """For each value of the constants, at a few values of k."""
        window, groups = self.window, constants.shape[1]
        hypotheses, names = window.theory.hypotheses, window.theory.names
        steps = (
            _FAR_STEPS if any(f"{n}_power" in hypotheses and names[n].of for n in names) else _STEPS
        )
        if len({column.monomial for column in columns}) > 4:  # or it could fit the samples alone
            steps = np.r_[steps, 2, 5, 14, 1, 0]
        each, fixed = len(steps), dict(enumerate(np.repeat(constants, len(steps), axis=1)))
        if "k" in window.variables:
            fixed[window.variables.index("k")] = np.tile(steps, groups)
        rolled = (np.roll(_SHARES[:each], n % 3) for n in range(window.field.ngens))
        shares = np.array([np.tile(row, groups) for row in rolled])
        evaluator = window.at(window.domain.points(shares, fixed))
        facts = distinct(self.facts(list(dict.fromkeys(c.term for c in columns))), evaluator)
        forms = [scaled(evaluator.of(self.goal), evaluator.scalar(self.scale)) if self.goal else {}]
        for term, monomial in columns:
            parts = (
                scaled(
                    evaluator.form(written(term), {"k": offset}),
                    evaluator.scalar(written(monomial), {"k": offset}) * evaluator.scalar(factor),
                )
                for offset, factor in self.uses
            )
            forms.append(total(parts))
        forms += map(evaluator.of, facts)
        if self.goal and may_grow:
            facts, forms = [*facts, self.goal], [*forms, scaled(forms[0], -1)]
        keys, entries = table(forms, groups * each)
        return [blocks_of(keys, e, len(columns), facts) for e in np.split(entries, groups)]


class Ansatz:
    def __init__(
        self,
        stages: Sequence[Stage],
        columns: Sequence[Column],
        constants: Array,
        may_grow: bool,
        budget: Budget,
    ) -> None:
        self.columns, self.constants, self.budget = columns, constants, budget
        self.window = stages[0].window
        each = [stage.blocks(columns, constants, may_grow) for stage in stages]
        self.groups = [[b for blocks in group for b in blocks] for group in zip(*each, strict=True)]
        self.free = list(range(len(columns)))
        self.values = np.zeros((len(columns), len(self.groups)))

    def _blocks(self, group: int, free: list[int], values: Array) -> list[Block]:
        blocks = []
        for block in self.groups[group]:
            goal = block.goal + block.shared @ values[:, group]
            sizes = abs(block.goal) + abs(block.shared) @ abs(values[:, group])
            goal[abs(goal) < 1e-11 * sizes] = 0
            blocks.append(block._replace(goal=goal, shared=block.shared[:, free], size=sizes.max()))
        return blocks

    def allows(
        self, free: list[int], values: Array, groups: int | None, limit: float = TOLERANCE
    ) -> bool:
        return all(
            solve(self._blocks(group, free, values), self.budget).defect < limit
            for group in range(len(self.groups))[:groups]
        )

    def is_feasible(self) -> bool:
        return self.allows(self.free, self.values, 3)

    def prune(self) -> None:
        """Drop high powers, whole terms, and then single coefficients, the last ones first."""
        columns = self.columns
        degrees = [0 if c.monomial == 1 else abs(int(c.monomial.as_base_exp()[1])) for c in columns]
        sets = [
            [n for n, d in enumerate(degrees) if d == high]
            for high in sorted({*degrees} - {0})[::-1]
        ]
        terms = list(dict.fromkeys(column.term for column in columns))[::-1]
        for group in sets:
            if not self._drop(group):
                break
        monomials = list(dict.fromkeys(columns[n].monomial for n in self.free))
        for monomial in (
            monomials[:0:-1]
            if len(monomials) > 3 or any(m.args and not m.is_Pow for m in monomials)
            else ()
        ):
            self._drop([n for n in self.free if columns[n].monomial == monomial])
        self._halve([[n for n, c in enumerate(columns) if c.term == term] for term in terms])
        singles = sorted(self.free, key=lambda n: (-degrees[n], -n))
        for n in singles:
            if sum(columns[m].term == columns[n].term for m in self.free) > 1:
                self._drop([n])

    def _halve(self, groups: list[list[int]]) -> None:
        if len(groups) > 4 and not self._drop([n for g in groups[: len(groups) // 2] for n in g]):
            self._halve(groups[: len(groups) // 2])
        for group in groups[len(groups) // 2 * (len(groups) > 4) :]:
            self._drop(group)

    def _drop(self, group: list[int]) -> bool:
        rest = [n for n in self.free if n not in group]
        if rest == self.free or self.allows(rest, self.values, 3):
            self.free = rest
        return self.free == rest

    def potentials(
        self, guesser: Guesser, units: Units, unit: dict[str, int]
    ) -> Iterator[sympy.Expr]:
        """Each coefficient in turn gets the simplest formula that its range allows."""
        seen = []
        for order in (self.free, self.free[::-1]):
            found = self._fixed(list(order), self.values, guesser, 1)
            if found is not None and found not in seen:
                seen.append(found)
                yield sympy.Add(*(self._term(n, c, units, unit) for n, c in found.items()))

    def _extremes(self, free: list[int], values: Array, direction: Array) -> Array | None:
        """The coefficients when pulled each way, by way, coefficient and sample."""
        ends = np.zeros((2, len(free), len(self.groups)))
        for group in range(len(self.groups)):
            blocks = self._blocks(group, free, values)
            for way, pull in enumerate((_PULL, -_PULL)):
                found = solve(blocks, self.budget, direction * pull)
                if found.defect > 1e-3:
                    return None
                ends[way, :, group] = found.shared
        return np.sort(ends, axis=0)

    def _fixed(
        self, free: list[int], values: Array, guesser: Guesser, retries: int
    ) -> dict[int, Function] | None:
        if not free:
            return {}
        # Those that no pull moves are forced, and can all be read at once.
        ends = self._extremes(free, values, np.cos(1 + 2.4 * np.arange(len(free))))
        if ends is None:
            return None
        more, forced = values.copy(), {}
        for n, low, high in zip(free, *ends, strict=True):
            is_forced = (high - low <= 2e-3 * abs(high) + 1e-4).all()
            if is_forced and (value := next(guesser.within(*_padded(low, high)), None)) is not None:
                forced[n], more[n] = value, value_at(value, guesser.points)
        left = [n for n in free if n not in forced]
        if forced and self.allows(left, more, 3, LENIENT):
            rest = self._fixed(left, more, guesser, retries)
            return None if rest is None else forced | rest
        if len(free) > 1 and (ends := self._extremes(free, values, np.eye(len(free))[0])) is None:
            return None
        low, high = _padded(*ends[:, 0])
        # The solver may stop short of an end, where the simplest value often is.
        beyond = islice(guesser.within(1.5 * low - 0.5 * high, 1.5 * high - 0.5 * low), 1)
        guesses = chain(islice(guesser.within(low, high), 2), beyond, guesser.within(low, high))
        tried: list[Function] = []
        for value in islice(guesses, 7):
            more = values.copy()
            more[free[0]] = value_at(value, guesser.points)
            if value not in tried and self.allows(free[1:], more, None, LENIENT):
                if (rest := self._fixed(free[1:], more, guesser, retries - 1)) is not None:
                    return {free[0]: value, **rest}
                if (retries := retries - 1) < 0:
                    break
            tried.append(value)
        return None

    def _term(self, n: int, value: Function, units: Units, unit: dict[str, int]) -> sympy.Expr:
        window, (term, monomial) = self.window, self.columns[n]
        own, variables = units.of(written(term * monomial)), window.exact.variables
        size = prod((variables[u] ** (unit[u] - own[u]) for u in unit), start=window.field.one)
        scalars = {name: window.problem.constants[name] for name in window.constants}
        text = text_of(units.restored(value, window) * size)
        return sympy.parse_expr(text, scalars) * monomial * term


def _padded(low: Array, high: Array) -> tuple[Array, Array]:
    return low - 3e-4 * abs(low) - 2e-5, high + 3e-4 * abs(high) + 2e-5
