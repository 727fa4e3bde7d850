"""Tables that answer from a script: each new question takes the next row of unknowns.

The code is then a black box from answers to points, and the class's conditions on the samples are
constraints under which an optimiser may choose the answers.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import sympy

from tightbound.core.answers import Answered, OffScript
from tightbound.core.arithmetic import FLOAT, Array, dot
from tightbound.core.claims import Claim
from tightbound.core.estimation import Candidate
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.pep.conditions import Sample
from tightbound.pep.forms import decimal
from tightbound.pep.inequality import Inequality, at_any_values, inequalities, may_be_tilted
from tightbound.problems.first_order import interpolant
from tightbound.problems.first_order.measures import Measure
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.tables import Supply, Tables, Tabulable, as_candidate
from tightbound.problems.first_order.weighted_sum import Piece, Sum, Weights

Guess = Callable[[], tuple[Array, Array]]  # what a real instance would have put in a row
NextRow = Callable[[Guess | None], tuple[Array, Array]]  # gives the next vector and value

_MOST_ROWS = 48
_MOST_UNKNOWNS = 300
_STEEP = 20  # a slope, in units of LR
_SAME = 1e-12  # points so close are one point with other roundings
_LEAST = sympy.Symbol("least value")


class Scripted(Tables):
    """`like` gives the units, and the guesses. Sample 0 of each part is the solution's."""

    samples: list[list[Sample]]

    def __init__(self, script: "Script", setup: Setup, rows: NextRow) -> None:
        self.summands, self.steps, self._sizes = script.summands, setup.steps, setup.at
        self._rows, self._like, like = rows, script.like, script.like
        self.start, _ = rows(lambda: (like.shape.start, 0))
        self._zero, self._is_steep = 0 * self.start[0], script.is_steep
        self.minimiser = 0 * self.start
        self.radius, self.slope = like.radius + self._zero, like.steepness + self._zero
        self.excesses: list[Array] = [dot(self.start, self.start) - 1]
        self.samples = []
        self.supplied: dict[str, list[Array]] = {}
        self._solved: list[tuple[object, Array, Array]] = []
        weights = [summand.weight for summand in self.summands]
        self.tilts = self._tilts(lambda k: rows(partial(self._at_solution, k))[0], weights)
        self.pieces = [self._piece(k, script.is_tilted[k]) for k in range(len(weights))]

    def _piece(self, k: int, is_tilted: bool) -> Piece:
        summand, p = self.summands[k], self.tilts[k]
        self.samples.append([Sample(self.minimiser, 0 * p if is_tilted else p, self._zero)])
        if summand.holds_start:
            self.samples[k].append(Sample(self.start, self.minimiser, self._zero))
        shape = self._shape(
            *(k, lambda u: self._at(k, u).value, lambda u: self._at(k, u).answer, ""),
            prox=lambda u, t: self.root(1, {k: t}, u),
        )
        level = self._zero + self._like.minimum / (summand.weight or 1) * (k == 0)
        return Piece(shape, summand.weight, p if is_tilted else None, level)

    def _at(self, k: int, u: Array) -> Sample:
        samples: list[Sample] = self.samples[k]
        known = [index for index, sample in enumerate(samples) if _is_same(sample.x, u)]
        if not known:
            samples.append(Sample(u, *self._rows(partial(self._sampled, k, u))))
        return samples[known[-1] if known else -1]

    def root(self, c: int, weights: Weights, to: Array) -> Array:
        asked = (c, *((k, np.ravel(weight)[0]) for k, weight in weights.items()))
        for earlier, target, y in self._solved:
            if earlier == asked and _is_same(target, to):
                return y
        *others, last = sorted(weights, key=lambda k: self.summands[k].is_set)
        tilts = (w * tilt for k, w in weights.items() if (tilt := self.pieces[k].tilt) is not None)
        rows = {k: self._rows(None) for k in others}
        left = to - sum(tilts) - sum(weights[k] * g for k, (g, _) in rows.items())
        row, value = self._rows(partial(self._implicit, last, c, weights[last], to))
        y, answer = (left - weights[last] * row, row) if c else (row, left / weights[last])
        for k, (g, f) in (rows | {last: (answer, value)}).items():
            self.samples[k].append(Sample(y, g, f * (not self.summands[k].is_set)))
        self._solved.append((asked, to, y))
        return y

    def violation(self, part: int, u: Array) -> Array:
        return 0.0  # the real instance will show an output that is outside

    def points(self, name: str) -> Supply:
        return lambda k: self.radius * self._supply(name, k, is_near=True)

    def vectors(self, name: str) -> Supply:
        return lambda k: self.slope * self._supply(name, k, is_near=False)

    def _supply(self, name: str, k: int, *, is_near: bool) -> Array:
        rows = self.supplied.setdefault(name, [])
        while len(rows) <= k:
            rows.append(self._rows(None)[0])
            self.excesses += [dot(rows[-1], rows[-1]) - 1] * is_near
        return rows[k]

    def require(self, excess: Array) -> None:
        self.excesses.append(excess)

    # The guesses. They need only be near, since the optimiser may start outside the class.

    def _real(self, k: int, u: Array) -> tuple[Objective, Array]:
        like = self._like
        part = like.part({k: 1}) if isinstance(like, Sum) else like
        return part, like.minimiser + like.radius * u[: len(like.start)]

    def _net(self, k: int, g: Array) -> Array:
        tilt = self.pieces[k].tilt
        return g if tilt is None else g - tilt[: len(g)]

    def _at_solution(self, k: int) -> tuple[Array, Array]:
        part, x = self._real(k, self.minimiser)
        g = part.grad(x) / part.steepness * (1 if isinstance(self._like, Sum) else -1)
        return self._across(g, _STEEP), 0

    def _across(self, g: Array, size: float) -> Array:
        """With a last coordinate, along which a steep f presses the run against a flat face."""
        if not self._is_steep:
            return g
        return np.concatenate([g, np.zeros(len(self.start) - len(g) - 1), [size]])

    def _sampled(self, k: int, u: Array) -> tuple[Array, Array]:
        (part, x), tilt = self._real(k, u), self.pieces[k].tilt
        value = (part(x) - part(part.minimiser)) / part.height if part.has_values else 0
        tilted = 0 if tilt is None else tilt[: len(x)] @ u[: len(x)]
        return self._net(k, part.grad(x) / part.steepness), value - tilted

    def _implicit(self, k: int, c: int, t: Array, u: Array) -> tuple[Array, Array]:
        part, x = self._real(k, u)
        if not c:
            return (part.feasible.lmo(part.minimiser - x) - part.minimiser) / part.radius, 0  # type: ignore[union-attr]
        step = t * part.radius / part.steepness
        y = part.project(x) if self.summands[k].is_set else part.prox(x, step)
        g = self._net(k, (x - y) / part.radius / t)
        return self._across(g, u[-1] / t), g @ (y - part.minimiser) / part.radius / 2


def _is_same(u: Array, v: Array) -> bool:
    return abs(u.flat[0] - v.flat[0]) <= _SAME and bool(abs(u - v).max() <= _SAME)


class Script:
    """The `FreeAnswers` of a class of functions, starting from the setup's own instance."""

    def __init__(
        self, given: Tabulable, setup: Setup, claim: Claim, lift: float, rng: np.random.Generator
    ) -> None:
        self.given, self.like, self._lift = given, setup.instance, lift
        self.summands = given.tabulated(setup.at, setup.steps)
        constants = {role: float(value) for role, value in setup.constants.items()}
        own = [(s.interpolation, s.constants(constants)) for s in self.summands]
        units = decimal(float(self.like.radius)), decimal(float(self.like.steepness))
        self._stated = [inequalities(*each, *units, 0) for each in own]
        self.is_tilted = [len(own) > 1 and may_be_tilted(at_any_values(*each)) for each in own]
        is_strong = {"mu", "L"} <= own[0][1].keys() and given.extension
        self._m = constants["mu"] / constants["L"] if is_strong else 0
        # In as many dimensions as there are rows, no relation between the answers is forced.
        self.is_steep = False
        count = len(self._guessed(setup, claim, len(self.like.start), rng))
        free = max(len(self.like.start), min(count, _MOST_UNKNOWNS // count - 1))
        d = setup.at.get("d", free)
        # The worst set is often nearly flat, with f steep across it. No family's instance is.
        self.is_steep = given.is_constrained and self.is_tilted[0] and d > len(self.like.start)
        rows = self._guessed(setup, claim, d, rng)
        self.start, self._shape = rows.ravel(), rows.shape
        self.is_strict = not given.extension or bool(given.extension.slack) or self._is_supplied

    def _guessed(self, setup: Setup, claim: Claim, d: int, rng: np.random.Generator) -> Array:
        rows: list[Array] = []

        def following(guess: Guess | None) -> tuple[Array, Array]:
            if len(rows) >= _MOST_ROWS:
                raise OffScript
            row = np.zeros(d + 1)
            with suppress(Exception):  # the real instance does not offer everything
                vector, row[-1] = guess() if guess else (0 * row[:d], 0)
                row[: len(vector)] = vector
            lifted = row[: d - self.is_steep]
            size = np.linalg.norm(lifted) or 0.1
            lifted += self._lift * size * rng.standard_normal(len(lifted)) / np.sqrt(d)
            rows.append(row)
            return row[:d], row[-1]

        tables, _, _ = self._played(setup, claim, following)
        self._is_supplied = bool(tables.supplied)
        self._counts = [len(samples) for samples in tables.samples], len(tables.excesses)
        return np.array(rows)

    def _played(self, setup: Setup, claim: Claim, rows: NextRow) -> tuple[Scripted, Scope, Array]:
        tables = Scripted(self, setup, rows)
        instance = self.given.from_tables(tables, **setup.constants)
        lifted = replace(setup, instance=instance, sizes={"d": len(tables.start)})
        scope = Scope(setup.at, FLOAT, self.given.run(lifted))
        measured = _measured(claim, scope)
        scope.value(claim.bound)  # it may ask too
        return tables, scope, measured

    def _from(self, setup: Setup, claim: Claim, unknowns: Array) -> tuple[Scripted, Scope, Array]:
        rows = iter(unknowns.reshape(*self._shape, *setup.batch))

        def following(guess: Guess | None) -> tuple[Array, Array]:
            if (row := next(rows, None)) is None:
                raise OffScript
            return row[:-1], row[-1]

        return self._played(setup, claim, following)

    def run(self, setup: Setup, claim: Claim, unknowns: Array) -> Answered:
        tables, scope, measured = self._from(setup, claim, unknowns)
        counts, others = self._counts
        if len(tables.excesses) != others:
            raise OffScript
        each = zip(tables.samples, self._stated, counts, strict=True)
        excesses = [np.array(tables.excesses), *(e for part in each for e in _excesses(*part))]
        return Answered(scope, measured, -np.concatenate(excesses))

    def candidates(self, setup: Setup, claim: Claim, unknowns: Array) -> Iterator[Candidate]:
        """First in as few dimensions as the answers span, which most code does not notice."""
        tables, _, _ = self._from(setup, claim, unknowns)
        _, lengths, axes = np.linalg.svd(unknowns.reshape(self._shape)[:, :-1], full_matrices=False)
        fewer = axes[lengths > 3e-3 * lengths[0]].T
        is_lower = fewer.shape[1] < len(fewer) and "d" not in setup.at
        bases = [fewer] * is_lower + [np.eye(len(fewer))]
        if self.given.extension and not tables.supplied:
            yield from (self._interpolant(tables, basis) for basis in bases)
        if self.given.has_tables:
            yield _table(tables)

    def _interpolant(self, tables: Scripted, basis: Array) -> Candidate:
        assert self.given.extension is not None
        x, g, f = map(np.array, zip(*tables.samples[0][1:] or tables.samples[0], strict=True))
        x, g, m = x @ basis, g @ basis, self._m
        convex = Sample(x, (g - m * x) / (1 - m), (f - m * (x * x).sum(axis=1) / 2) / (1 - m))
        hull = None
        if self.given.is_constrained:
            corners = np.reshape([s.x for s in tables.samples[1][2:]], (-1, len(basis)))
            hull = tables.tilts[0] @ basis, corners @ basis
        return interpolant.through(self.given.extension, tables.start @ basis, convex, hull)


def _table(tables: Scripted) -> Candidate:
    each = zip(tables.samples, tables.summands, strict=True)
    asked = (samples[1 + summand.holds_start :] or samples[:1] for samples, summand in each)
    columns = [Sample(*map(np.array, zip(*samples, strict=True))) for samples in asked]
    supplied = {name: np.array(rows) for name, rows in tables.supplied.items()}
    return as_candidate(tables.start, tables.slope, columns, tables.tilts, supplied, np.inf)


def _measured(claim: Claim, scope: Scope) -> Array:
    """At a worst case the best of the outputs is a tie between many, so each gets a row."""
    bests = [m for m in claim.measure.atoms(Measure) if m.pick.kind == "best"]
    if len(bests) != 1 or claim.relation != "<=":
        return np.array([scope.value(claim.measure)], float)
    (best,), run = bests, scope.run
    outputs = run.outputs[0 if best.pick.counts_start else 1 : run.steps + 1]
    values = np.array([best.of_point.at(run, x) for x in outputs])
    return scope.binding({_LEAST.name: values}).value(claim.measure.xreplace({best: _LEAST}))


def _excesses(samples: list[Sample], stated: Sequence[Inequality], count: int) -> Iterator[Array]:
    """Of `count` samples. A run that took another branch may have left some out."""
    if len(samples) > count:
        raise OffScript
    x, g, f = map(np.array, zip(*samples, *samples[:1] * (count - len(samples)), strict=True))
    vectors = np.moveaxis(np.concatenate([x, g]), (0, 1), (-2, -1))
    gram = np.moveaxis(vectors @ vectors.swapaxes(-1, -2), (-2, -1), (0, 1))

    def excess_of(each: Inequality) -> Array:
        a, b = np.nonzero(~np.eye(count, dtype=bool))
        if each.over != "pairs":
            a = np.arange(each.over == "solution", count)
            b = a * (each.over == "points")
        rows = {"xa": a, "xb": b, "ga": count + a, "gb": count + b, "fa": a, "fb": b}
        terms = each.evaluated(lambda v: f[rows[v]], lambda u, v: gram[rows[u], rows[v]], 1)
        excess = sum((float(weight) * term for weight, term in terms), 0 * f[a])
        excess[np.maximum(a, b) >= len(samples)] = -1
        return excess

    return map(excess_of, stated)
