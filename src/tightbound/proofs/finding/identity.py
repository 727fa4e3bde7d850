"""Exact weights that add facts and squares up to a goal, for all values of the scalars.

A solver picks a few facts. Their weights are then unknown rational functions: equations between
them are tried one at a time, and kept if the solver still finds a solution, until none is left.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from math import prod
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.proofs.errors import PoleError
from tightbound.proofs.finding.guess import Guesser
from tightbound.proofs.finding.program import LENIENT, Block, Budget, solve
from tightbound.proofs.finding.units import Units
from tightbound.proofs.finding.window import Evaluator, Fact, Form, Window, scaled, table, total
from tightbound.proofs.signs import (
    Domain,
    Function,
    Need,
    Shown,
    factors,
    polynomial_text,
    text_of,
    tight,
    value_at,
    variables_of,
)
from tightbound.results.proof import Identity

Row = list[Function]  # a constant, and the coefficient of each unknown
Rows = dict[Any, Row]  # by key; (None, n) is the weight of the fact n
_STEPS = np.array([0.6, 2.3, 7.1, 19.0, 0.0, 0.0, 1.0, 60.0, 3.0, 0.0])
_GENERIC = 4  # so many points come first, and lie on no edge of the domain
_ATTEMPTS, _MOST_NODES, _MOST_FACTS, _MOST_TERMS = 3, 24, 14, 40


@dataclass
class Target:
    """scale · excess, less the facts whose weights are known."""

    window: Window
    units: Units
    excess: Fact
    facts: Sequence[Fact]
    scale: str = "1"
    known: Sequence[tuple[Fact, str]] = ()
    may_grow: bool = False  # whether a larger scale will do
    domain: Domain | None = None

    def form(self, evaluator: Evaluator) -> Form:
        taken = (
            scaled(evaluator.of(fact), -evaluator.scalar(weight)) for fact, weight in self.known
        )
        return total([scaled(evaluator.of(self.excess), evaluator.scalar(self.scale)), *taken])


def points_for(window: Window, domain: Domain, units: Units) -> Array:
    """Some inside the domain, and then some on its closed edges."""
    rng, count = np.random.default_rng(1), len(_STEPS)
    fixed = {window.variables.index(unit): np.ones(count) for unit in units.units}
    fixed |= {window.variables.index("k"): _STEPS} if "k" in window.variables else {}
    points, is_found = np.zeros((window.field.ngens, count)), np.zeros(count, bool)
    for _ in range(20):
        shares = np.asarray(rng.uniform(0.12, 0.88, points.shape))
        edges = rng.permuted(np.tile([0, 1, 0, 1, 0.4, 0.7], (len(points), 1)), axis=1)
        shares[:, _GENERIC:] = edges
        drawn = domain.points(shares, fixed)
        is_new = domain.admits(drawn) & ~is_found
        points[:, is_new], is_found = drawn[:, is_new], is_found | is_new
        if is_found.all():
            break
    return points[:, is_found]


def distinct(facts: Sequence[Fact], evaluator: Evaluator) -> list[Fact]:
    """Without those that say nothing, or what another does."""
    found: dict[Any, Fact] = {}
    for fact in facts:
        form = evaluator.of(fact)
        key = frozenset(
            (key, c.round(9).tobytes()) for key, c in form.items() if abs(c).max() > 1e-12
        )
        if any(name != () for name, _ in key):
            found.setdefault(key, fact)
    return list(found.values())


def blocks_of(keys: list[Any], entries: Array, shared: int, facts: Sequence[Fact]) -> list[Block]:
    """One for each distinct point. Columns are the goal, the shared ones and the facts."""
    is_equation = np.array([fact.is_equation for fact in facts], bool)
    entries = np.where(abs(entries) > 1e-12 * abs(entries).max(axis=1, keepdims=True), entries, 0)
    unique = {(each.round(10) + 0.0).tobytes(): each for each in entries}.values()
    return [
        Block(keys, e[:, 0], e[:, 1 : 1 + shared], e[:, 1 + shared :], is_equation) for e in unique
    ]


def find_identity(goal: Target, budget: Budget) -> Identity | None:
    window, domain = goal.window, goal.domain or goal.window.domain
    points = points_for(window, domain, goal.units)
    if not points.size:
        return None
    evaluator = window.at(points)
    facts = distinct(goal.facts, evaluator)
    form = goal.form(evaluator)
    if form.keys() <= {()} and (found := _Weights(goal, domain, [], points, budget).identity()):
        return found
    if goal.may_grow:
        facts.append(goal.excess._replace(citation="", factor=f"-({goal.scale})"))
    keys, entries = table([form, *map(evaluator.of, facts)], points.shape[1])
    blocks, tried = blocks_of(keys, entries, 0, facts), []
    if solve(blocks[:1], budget).defect > 10 * LENIENT:
        return None
    has_pole = False
    for attempt in range(_ATTEMPTS):
        if has_pole and budget.stops_at_a_pole and attempt > 1:
            raise PoleError("the weights that were found are infinite at the end of a range")
        support = _few_facts(blocks, attempt, budget)
        if support is None and len(blocks) > _GENERIC:  # the solver may have failed on an edge
            blocks = blocks[:_GENERIC]
            support = _few_facts(blocks, attempt, budget)
        if support is None:
            return None
        if support not in tried and len(support) <= _MOST_FACTS:
            tried.append(support)
            chosen = [facts[n] for n in support]
            weights = _Weights(goal, domain, chosen, points, budget)
            if found := weights.identity():
                return found
            has_pole |= weights.has_pole
    return None


def _few_facts(blocks: list[Block], attempt: int, budget: Budget) -> list[int] | None:
    """A set from which none can be dropped. Earlier facts are preferred, or else random ones."""
    count = len(blocks[0].is_equation)
    rank = np.random.default_rng(attempt).permutation(count) if attempt else np.arange(count)

    def will_do(kept: list[int]) -> bool:
        fewer = [
            b._replace(facts=b.facts[:, kept], is_equation=b.is_equation[kept]) for b in blocks
        ]
        return all(solve(some, budget).defect < LENIENT for some in (fewer[:1], fewer[1:]) if some)

    cheap = solve(blocks, budget, prices=[1e-5 * (1 + 3 * rank / max(count, 1))] * len(blocks))
    if not cheap.weights:
        return None
    kept = np.flatnonzero(abs(np.array(cheap.weights)).max(axis=0) > 1e-4).tolist()
    if not will_do(kept):
        kept = list(range(count))
        if not will_do(kept):
            return None

    def drop(group: list[int]) -> None:
        rest = [n for n in kept if n not in group]
        if will_do(rest):
            kept[:] = rest
        elif len(group) > 1:
            drop(group[: len(group) // 2])
            drop(group[len(group) // 2 :])

    order = sorted(kept, key=lambda n: -rank[n])
    size = max(len(order) // 8, 1)
    for start in range(0, len(order), size):
        drop(order[start : start + size])
    return kept


class _Weights:
    def __init__(
        self, goal: Target, domain: Domain, facts: list[Fact], points: Array, budget: Budget
    ) -> None:
        self.goal, self.domain, self.facts, self.budget = goal, domain, facts, budget
        self.window, self.field, self.points = goal.window, goal.window.field, points[:, :_GENERIC]
        variables = goal.window.exact.variables
        self.exact = Evaluator(goal.window, variables, self.field)
        self.nodes, self.has_pole, self.edges = 0, False, points[:, _GENERIC:]
        own = goal.units.of(f"({goal.scale})*({goal.excess.excess})")
        self.sizes = [
            prod(
                (
                    variables[u] ** (own[u] - n)
                    for u, n in goal.units.of(f"({f.factor})*({f.excess})").items()
                ),
                start=self.field.one,
            )
            for f in facts
        ]

    def identity(self) -> Identity | None:
        zero, count = self.field.zero, len(self.facts)
        forms = [self.goal.form(self.exact)]
        # Each unknown is a weight over its units, and so is a pure number.
        forms += [
            scaled(self.exact.of(f), -size) for f, size in zip(self.facts, self.sizes, strict=True)
        ]
        keys = sorted(
            {(), *(key for form in forms for key in form)}, key=lambda key: (len(key), key)
        )
        rows = {key: [self.domain.simplest(form.get(key, zero)) for form in forms] for key in keys}
        for n in range(count):
            rows[None, n] = [self.field(int(m == n + 1)) for m in range(count + 1)]
        return self._search(rows)

    def _imposed(self, rows: Rows, equation: Row) -> Rows | None:
        unknowns = [n for n, c in enumerate(equation) if c and n]
        if not unknowns:
            return None
        n = min(unknowns, key=lambda n: (len(equation[n].numer), -n))
        value = [c / equation[n] for c in equation]
        return {
            key: [
                self.domain.simplest(c - row[n] * v) if row[n] and v else c
                for m, (c, v) in enumerate(zip(row, value, strict=True))
                if m != n
            ]
            for key, row in rows.items()
        }

    def _forced(self, rows: Rows | None) -> Rows | None:
        """Values must cancel, and a vector that is not squared must not appear at all."""
        while rows is not None:
            rows = {key: row for key, row in rows.items() if any(row) or not key or key[0] is None}
            owed = [key for key in rows if key and key[0] is not None]
            owed = [key for key in owed if len(key) == 1 or any((v, v) not in rows for v in key)]
            if not owed:
                return rows
            rows = self._imposed(rows, min((rows[key] for key in owed), key=_length))
        return None

    def _search(self, unforced: Rows | None) -> Identity | None:
        rows = self._forced(unforced)
        self.nodes += 1
        if rows is None or self.nodes > _MOST_NODES:
            return None
        if max(len(c.numer) for row in rows.values() for c in row) > _MOST_TERMS:
            return None
        self.budget.spend(15 * sum(map(_length, rows.values())))
        if len(rows[()]) == 1:
            return self._finished(rows)
        kept = [
            key for key in rows if not (key and key[0] is None and self.facts[key[1]].is_equation)
        ]
        numbers = np.array([self._numbers(rows[key]) for key in kept]).transpose(2, 0, 1)
        if not np.isfinite(numbers).all():
            return None
        tried: list[Array] = []
        for equation in self._equations(rows, kept, numbers):
            values = self._numbers(equation)
            values = values / np.maximum(abs(values).max(axis=0), 1e-300)
            is_new = not any(
                np.allclose(abs(values), abs(other))
                and np.allclose(values * values[:1], other * other[:1])
                for other in tried
            )
            if is_new and any(equation[1:]) and np.isfinite(values).all():
                tried.append(values)
                if self._allows(kept, numbers, values):
                    if found := self._search(self._imposed(rows, equation)):
                        return found
                    if self.nodes > _MOST_NODES:
                        return None
        return None

    def _numbers(self, row: Row) -> Array:
        return np.array([value_at(c, self.points) for c in row])

    def _blocks(self, keys: list[Any], numbers: Array) -> list[Block]:
        free = [Fact("", "", (), True)] * (numbers.shape[2] - 1)
        return blocks_of(keys, numbers * np.r_[1, -np.ones(len(free))], 0, free)

    def _allows(self, keys: list[Any], numbers: Array, equation: Array) -> bool:
        more = np.concatenate([numbers, equation.T[:, None, :]], axis=1)
        blocks = self._blocks([*keys, ("equation",)], more)
        return all(solve(b, self.budget).defect < LENIENT for b in (blocks[:1], blocks[1:]) if b)

    def _equations(self, rows: Rows, keys: list[Any], numbers: Array) -> Iterator[Row]:
        """That an entry is 0, that two weights are equal, or that a minor is at its largest."""
        square = {key: row for key, row in rows.items() if len(key) == 2 and key[0] is not None}
        weights = [row for key, row in rows.items() if key and key[0] is None]
        yield rows[()]
        yield from self._entries(square)
        for a, b in combinations(weights, 2):
            yield [x - y for x, y in zip(a, b, strict=True)]
        yield from self._minors(square)
        complement = self._complement(square)
        if complement != square:
            yield from self._entries(complement)
            yield from self._minors(complement)
        yield from weights
        yield from self._guesses(rows, keys, numbers)

    def _entries(self, square: Rows) -> list[Row]:
        return [square[key] for key in sorted(square, key=lambda key: key[0] != key[1])]

    def _minors(self, square: Rows) -> Iterator[Row]:
        for (u, v), c in square.items():
            if u != v and (u, u) in square and (v, v) in square:
                a, b = square[u, u], square[v, v]
                if not any(c[1:]) and not (any(a[1:]) and any(b[1:])):
                    a, b = (b, a) if any(a[1:]) else (a, b)
                    yield [4 * a[0] * y - (c[0] ** 2 if n == 0 else 0) for n, y in enumerate(b)]
                for n in range(1, len(c)):
                    if a[n] or b[n] or c[n]:
                        each = zip(a, b, c, strict=True)
                        yield [2 * (a[n] * y + b[n] * x) - c[n] * z for x, y, z in each]

    def _complement(self, square: Rows) -> Rows:
        """What is left once the squares that have no unknown in them are taken out."""
        for name in sorted({name for key in square for name in key}):
            row = {(u if v == name else v): c for (u, v), c in square.items() if name in (u, v)}
            if name in row and not any(any(c[1:]) for c in row.values()):
                pivot, size = row.pop(name)[0], len(next(iter(square.values())))
                square = {key: c for key, c in square.items() if name not in key}
                for u, v in [*combinations(sorted(row), 2), *((u, u) for u in row)]:
                    old = square.get((u, v), [self.field.zero] * size)
                    taken = row[u][0] * row[v][0] / (pivot * (4 if u == v else 2))
                    square[u, v] = [self.domain.simplest(old[0] - taken), *old[1:]]
                square = {key: c for key, c in square.items() if any(c)}
        return square

    def _guesses(self, rows: Rows, keys: list[Any], numbers: Array) -> Iterator[Row]:
        """That the first unknown has a simple value within its range."""
        ends = []
        for each in numbers:
            size = abs(each[:, 0]).max() / abs(each[:, 1]).max() or 1.0
            free = [Fact("", "", (), True)] * (each.shape[1] - 2)
            columns = each * np.r_[1, size, -np.ones(len(free))]
            block = blocks_of(keys, columns[None], 1, free)
            found = [solve(block, self.budget, np.array([c])).shared[0] for c in (1e-4, -1e-4)]
            ends.append(size * np.add(found, [-2e-4, 2e-4]))
        units = {self.window.variables.index(unit) for unit in self.goal.units.units}
        scales = {self.field.gens[n] for n in units}
        entries = (c for row in rows.values() for c in row if c)
        pool = dict.fromkeys(
            f for c in entries for p in (c.denom, c.numer) for f, _ in factors(p)[1]
        )
        pure = (self.goal.units.pure(self.field(f), self.window) for f in sorted(pool, key=len))
        usable = [
            (f, bool(self.domain.nonnegative(f * f, strictly=True)))
            for f in pure
            if f not in scales and variables_of(f)
        ]
        low, high = np.array(ends).T
        zeros = [self.field.zero] * (numbers.shape[2] - 2)
        for value in islice(Guesser(self.field, usable, self.points).within(low, high), 4):
            yield [-value, self.field.one, *zeros]

    def _finished(self, rows: Rows) -> Identity | None:
        domain, goal, needs = self.domain, self.goal, list[Need]()

        def shown(e: Function, strictly: bool = False) -> str | None:
            found = domain.nonnegative(e, strictly=strictly)
            needs.extend(found.needs if found else ())
            return found.text if found else None

        scale, weights = self.exact.scalar(goal.scale), dict[str, str | None]()
        each = [(f, rows[None, n][0] * self.sizes[n]) for n, f in enumerate(self.facts)]
        if any((abs(value_at(self.field(w.denom), self.edges)) < 1e-12).any() for _, w in each):
            self.has_pole = True
            self.nodes += _MOST_NODES // 3 * self.budget.stops_at_a_pole
            return None
        for fact, weight in [*((f, self.exact.scalar(w)) for f, w in goal.known), *each]:
            if not fact.citation:
                scale *= 1 + weight
            elif weight and fact.is_equation:
                self.exact.divisors += [self.field(f) for f, _ in factors(weight.denom)[1]]
                weights[fact.citation] = self._signed_text(weight)
            elif weight:
                weights[fact.citation] = shown(weight)
        rest, scale_text = shown(rows[()][0]), shown(scale, strictly=True)
        if rest is None or scale_text is None or None in weights.values():
            return None
        squares = self._squares({k: row[0] for k, row in rows.items() if len(k) == 2 and k[0]})
        if squares is None:
            return None
        needs += [need for _, weight in squares for need in weight.needs]
        for divisor in dict.fromkeys(self.exact.divisors):
            sign = 1 if value_at(divisor, self.points)[0] > 0 else -1
            if (form := shown(sign * divisor, strictly=True)) is None:
                return None
            if sign * divisor not in self.field.gens or form != text_of(sign * divisor):
                needs.append((text_of(sign * divisor), form))
        roots = [root.citation for _, root in sorted(domain.roots.items())]
        given = [text for text, form in needs if not form]
        return Identity(
            base=self.window.base,
            given=[*["horizon"] * bool(self.window.horizon), *dict.fromkeys(given), *roots],
            signs=_first_forms(needs),
            scale=scale_text,
            facts={text: weight for text, weight in weights.items() if weight},
            squares={vector: weight.text for vector, weight in squares},
            rest=rest,
        )

    def _signed_text(self, e: Function) -> str:
        sides = []
        for p in (e.numer, e.denom):
            content, found = factors(p)
            content *= prod((-1) ** n for f, n in found if max(f.values()) < 0)
            found = tuple((-f if max(f.values()) < 0 else f, n) for f, n in found)
            texts = [(Shown(polynomial_text(f), False) ** n).text for f, n in found]
            parts = [str(abs(content))] * (abs(content) != 1 or not texts) + texts
            sides.append((content, "*".join(tight(text, "+-") for text in parts)))
        (a, top), (b, bottom) = sides
        return "-" * (a * b < 0) + (top if bottom == "1" else f"{top}/{tight(bottom, '*')}")

    def _squares(self, square: Form) -> list[tuple[str, Shown]] | None:
        """LDLᵀ, with pivots whose denominators never vanish."""
        domain = self.domain
        square = {key: c for key, c in square.items() if c}
        if not square:
            return []
        pivots = [u for u, v in square if u == v]
        self.budget.spend(40 * _length(list(square.values())))
        if max(len(c.numer) for c in square.values()) > 2 * _MOST_TERMS:
            return None
        if {name for key in square for name in key} - {*pivots}:
            return None
        if any((value_at(square[u, u], domain.probes) < -1e-7).any() for u in pivots):
            return None
        for name in sorted(pivots, key=lambda u: _length([square[u, u]])):
            pivot = square[name, name]
            row = {
                (u if v == name else v): domain.simplest(c / pivot / (1 if u == v else 2))
                for (u, v), c in square.items()
                if name in (u, v)
            }
            common = self.field.ring.one
            for c in row.values():
                common = common.lcm(c.denom)
            if weight := domain.nonnegative(domain.simplest(pivot / self.field(common) ** 2)):
                taken = (
                    {tuple(sorted((u, v))): -pivot * x * y}
                    for u, x in row.items()
                    for v, y in row.items()
                )
                left = {key: domain.simplest(c) for key, c in total([square, *taken]).items()}
                if (others := self._squares(left)) is not None:
                    vector = {u: c * self.field(common) for u, c in row.items()}
                    return [(self._vector_text(vector), weight), *others]
        return None

    def _vector_text(self, vector: Form) -> str:
        """In the window's own points, where a later one makes it shorter."""
        window, centre = self.window, self.window.problem.centre
        names = window.theory.names
        for label in (
            n for n in window.rules if names[n].kind == "point" and names[n].of == "step"
        ):
            for offset in range(
                window.base, window.last + (label not in window.problem.within_step)
            ):
                vector = self._shortened(vector, window.term(label, offset))
        weights = dict(vector)
        if centre is not None:
            points = [
                c
                for u, c in vector.items()
                if names[_label(u)].kind == "point" and u != str(centre)
            ]
            weights[str(centre)] = 2 * vector.get(str(centre), 0) - sum(points, self.field.zero)
        groups: dict[str, list[tuple[bool, str]]] = {}
        for name, c in weights.items():
            if c:
                text = self._signed_text(c)
                groups.setdefault(text.removeprefix("-"), []).append((text[0] == "-", name))
        terms = []
        for size, members in groups.items():
            is_negative = all(sign for sign, _ in members)
            inside = _sum_text([(sign != is_negative, name) for sign, name in members])
            terms += members if size == "1" else [(is_negative, f"{size}*{tight(inside, '+-')}")]
        flip = all(sign for sign, _ in terms) or (False, str(centre)) in terms
        return _sum_text([(sign != flip, text) for sign, text in terms])

    def _shortened(self, vector: Form, point: str) -> Form:
        centre = str(self.window.problem.centre)
        probe = Evaluator(self.window, self.exact.variables, self.field)
        form = {u: c for u, c in probe.form(point, {"k": 0}).items() if u != centre}
        if len(form) > 1 and form.keys() <= vector.keys():
            for u, c in form.items():
                share = vector[u] / c
                shorter = total([vector, scaled(form, -share), {point: share}])
                if len(shorter) < len(vector) and all(x.denom == 1 for x in shorter.values()):
                    self.exact.divisors += probe.divisors
                    return shorter
        return vector


def _label(atom: str) -> str:
    return atom.partition("(")[0].partition("[")[0]


def _sum_text(terms: list[tuple[bool, str]]) -> str:
    text = "".join(f" {'-' if sign else '+'} {term}" for sign, term in sorted(terms))
    return "-" + text[3:] if text.startswith(" -") else text[3:]


def _length(row: Row) -> int:
    return sum(len(c.numer) + len(c.denom) for c in row if c)


def _first_forms(needs: list[Need]) -> dict[str, str]:
    forms: dict[str, str] = {}
    for text, form in needs:
        if form:
            forms.setdefault(text, form)
    return forms
