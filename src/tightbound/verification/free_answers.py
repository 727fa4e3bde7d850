"""Searches the oracle's answers directly, for code that has no exact worst case.

SLSQP raises measured/bound over the answers, under the class's inequalities, with derivatives by
differences. It only steers: what it ends on is made a real instance and judged like any other.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

import numpy as np
import sympy

from tightbound.core.answers import Answerable, OffScript
from tightbound.core.arithmetic import Array
from tightbound.core.estimation import TABLE
from tightbound.core.quantity import depends_on_run
from tightbound.core.run import Setup
from tightbound.results.finding import PartResult
from tightbound.verification.chance.sampler import as_batch
from tightbound.verification.findings import confirmed_finding
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import further_budget
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Point
from tightbound.verification.trials.confirm import Confirmation, knobs_of
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.watch import Overtime, watched
from tightbound.verification.witness import to_witness
from tightbound.vmap.lanes import Lanes, Unsupported, following

_LONGEST, _LONGEST_IF_TOLD = 10, 20  # horizons
_STEP = 1e-7  # of a difference
_MARGIN = 2e-7  # as a distance in the unknowns
_STEEPEST = 1e4  # a difference beyond it is a jump
_FEWEST_ITERATIONS, _MOST_ITERATIONS = 15, 80
_PER_RUN, _PER_ROW, _PER_FLOP = 2.5e-4, 4e-5, 5e-10  # nominal seconds
# In turn: how far a start is lifted off a family's instance, which may be a saddle, and the weight
# of the objective. A large one is quick, but may fly off.
_WAYS = ((0.1, 10), (1.0, 30), (0.3, 1))
_RETURNING = 12  # iterations
_STARTS = 6
_HOPELESS = 0.5  # a ratio below which one start at each horizon is enough
_NEAR = 0.7
_FAILED = (Exception, SystemExit, OffScript)  # answers outside the class may do anything to code


def with_free_answers(searcher: Searcher, effort: Effort, upheld: PartResult) -> PartResult:
    judge, theorem = searcher.judge, searcher.judge.theorem
    is_sure = theorem.holds.sense == "always" and "rng" not in theorem.keywords
    has_answers = isinstance(theorem.given, Answerable) and theorem.given.has_free_answers
    is_solved = any(case.certified is not None for case in upheld.worst_case)
    if is_solved or not (theorem.algorithm and is_sure and has_answers):
        return upheld
    if theorem.claim.relation == "=" or theorem.sequences or theorem.precision != "float64":
        return upheld
    left = budget = further_budget(judge, effort)
    heights = defaultdict[int, list[float]](list)
    for turn, example in enumerate(_starts(searcher)):
        known = sorted(heights[example.sizes["T"]], reverse=True)
        is_settled = len(known) > 2 and known[0] - known[2] < 1e-3
        # A near miss gets a start in each way, whatever they cost.
        is_owed = turn < len(_WAYS) and (upheld.ratio or 0) > _NEAR
        if (left <= 0 and not is_owed) or (known and (upheld.ratio or 1) < _HOPELESS):
            break
        if is_settled:
            continue
        lift, weight = _WAYS[len(known) % len(_WAYS)]
        try:
            climb = _Climb(judge, example, lift, searcher.rng)
            ends = climb.ends(budget if is_owed else left, weight)
        except (Overtime, *_FAILED):
            left -= budget / _STARTS
            continue
        left, height = left - climb.spent, -1.0
        for real, evaluation in climb.instances(ends):
            if not evaluation.score > 0:
                height, upheld = (
                    max(height, evaluation.score),
                    _counting(judge, upheld, real, evaluation),
                )
            elif confirmation := judge.confirm(real):
                return confirmed_finding(judge, real, confirmation)
        heights[example.sizes["T"]].append(height)
    return upheld


def _starts(searcher: Searcher) -> Iterator[Example]:
    """The families' best instances, in turns: where they came nearest, and at the longest run."""
    space, records = searcher.space, searcher.tally.best_by_horizon
    if space.horizons is None:
        return
    longest = max(_LONGEST, min(space.horizons.low, _LONGEST_IF_TOLD))
    short = [horizon for horizon in records if horizon and horizon <= longest]
    nearest = max(short, key=lambda horizon: records[horizon].evaluation.score, default=0)
    middle = min(short, key=lambda horizon: abs(horizon - 4), default=0)
    leaders: dict[int, list[Point]] = {}
    for turn in range(_STARTS if short else 0):
        for horizon in dict.fromkeys([nearest, middle, max(short)]):
            if not turn:
                yield records[horizon].example
                continue
            if horizon not in leaders:
                first = records[horizon].point
                others = (f for f in space.families if f != first.structure.family)
                structures = distinct(space.structure(f, {"T": horizon}) for f in others)
                tried = (searcher.populate(structure, [first]) for structure in structures)
                leaders[horizon] = [p.best for p in sorted(tried, key=lambda p: -p.score)] or [
                    first
                ]
            point = leaders[horizon][(turn - 1) % len(leaders[horizon])]
            yield replace(space.example(point), symbols=records[horizon].example.symbols)


def _counting(
    judge: Judge, upheld: PartResult, example: Example, evaluation: Evaluation
) -> PartResult:
    families = sorted({*upheld.families, example.family})
    upheld = replace(upheld, instances=upheld.instances + 1, families=families)
    # A hair's gain is not worth trading a family's plain instance for.
    if not evaluation.ratio > 1.001 * (upheld.ratio or 0):
        return upheld
    sides = Confirmation(float(evaluation.measured), float(evaluation.bound), "")
    closest = to_witness(judge.runner, example, sides)
    return replace(upheld, ratio=float(evaluation.ratio), closest=closest)


class _Climb:
    """Its own unknowns are the answers, and then a height that every gain must be above."""

    def __init__(
        self, judge: Judge, example: Example, lift: float, rng: np.random.Generator
    ) -> None:
        self.judge, self.example, self.claim = judge, example, judge.theorem.claim
        self.setup = judge.runner.prepare(example)
        with watched(judge.theorem, example):
            given = cast(Answerable, judge.theorem.given)
            self.answers = given.free_answers(self.setup, self.claim, lift, rng)
        self._where = [
            condition
            for condition in judge.theorem.where
            if depends_on_run(condition) and isinstance(condition, sympy.Rel)
        ]
        first = self.answers.run(self.setup, self.claim, self.answers.start)
        bound = first.scope.value(self.claim.bound)
        self._is_ratio = bool(bound > 0 and first.measured.min() > 0)
        self._gains, self._count = (
            len(first.measured),
            len(self._rows(self.setup, self.answers.start)),
        )
        self._batch: Setup | None = None
        self._is_batched = judge.runner.batched
        self.spent = 0.0

    def ends(self, budget: float, weight: float) -> list[Array]:
        """The best unknowns that met the constraints, after the last if those are higher."""
        from scipy.optimize import minimize

        start, gains = self.answers.start, self._gains
        values, slopes = self._linearised(start)
        lengths = np.linalg.norm(slopes, axis=1)
        # Every row is scaled to a slope of 1, the gains all alike. A constant one is left out.
        lengths[:gains] = max(lengths[:gains].max(), 1e-300)
        is_live = (lengths > 1e-7 * lengths[gains:].max()) | (np.arange(len(values)) < gains)
        lengths, is_gain = lengths[is_live], (np.arange(len(values)) < gains)[is_live]
        margins = _MARGIN * self.answers.is_strict * ~is_gain
        size, found = len(start), [(-math.inf, start)]
        price = self.spent + _PER_FLOP * size**2 * (size + len(lengths))

        def slacks(z: Array) -> Array:
            rows = self._alone(z[:-1])[is_live] / lengths
            if rows[~is_gain].min() >= margins.max() / 2 - 1e-7 * (not margins.any()):
                found.append((rows[is_gain].min(), z[:-1].copy()))
            return np.nan_to_num(rows - margins - z[-1] * is_gain, nan=-1e3).clip(-1e9, 1e9)

        def jacobian(z: Array) -> Array:
            rows = self._linearised(z[:-1])[1][is_live] / lengths[:, None]
            return np.column_stack([np.where(abs(rows) < _STEEPEST, rows, 0), -1.0 * is_gain])

        z = np.append(start, values[:gains].min() / lengths[0])
        iterations = min(max(int(budget / price), _FEWEST_ITERATIONS), _MOST_ITERATIONS)
        # SLSQP nears the boundary from outside, so its last steps only return to it.
        for pull, most in ((weight, iterations), (0, _RETURNING)):
            down = np.append(np.zeros(size), -pull)
            with warnings.catch_warnings(action="ignore"):
                solved = minimize(
                    down.dot,
                    z,
                    jac=lambda z, down=down: down,
                    method="SLSQP",
                    constraints={"type": "ineq", "fun": slacks, "jac": jacobian},
                    options={"maxiter": most, "ftol": 1e-8},
                )
            z = solved.x
            self.spent += solved.nit * _PER_FLOP * size**2 * (size + len(lengths))
        height, feasible = max(found, key=lambda pair: pair[0])
        last = [z[:-1]] if z[-1] > height + 1e-4 else []
        return [*last, feasible] if height > -math.inf else last

    def instances(self, ends: list[Array]) -> Iterator[tuple[Example, Evaluation]]:
        runner, whole = self.judge.runner, self.judge.theorem.symbols.keys()
        sizes = {name: size for name, size in self.example.sizes.items() if name in whole}
        for unknowns in ends:
            candidates = []
            with suppress(*_FAILED):
                candidates = [*self.answers.candidates(self.setup, self.claim, unknowns)]
            for candidate in candidates:
                example = Example(
                    candidate.family,
                    candidate.sizes | sizes,
                    self.example.symbols,
                    candidate.values,
                )
                try:
                    example = replace(example, values=knobs_of(runner, example).values)
                    if candidate.family == TABLE and not runner.audited(example):
                        continue
                except _FAILED:
                    continue
                if (evaluation := runner.read(example)).status == Status.EVIDENCE:
                    yield example, evaluation

    def _rows(self, setup: Setup, unknowns: Array) -> Array:
        """The gains, which are above 0 on a counterexample, and then the slacks."""
        scope, measured, slacks = self.answers.run(setup, self.claim, unknowns)
        bound = scope.value(self.claim.bound)
        gains = measured / bound - 1 if self._is_ratio else measured - bound
        sides = [scope.value(c.rhs - c.lhs) * (-1 if ">" in c.rel_op else 1) for c in self._where]
        stated = np.reshape(sides, (len(sides), *setup.batch))
        return np.concatenate([gains * (1 if self.claim.relation == "<=" else -1), slacks, stated])

    def _alone(self, unknowns: Array) -> Array:
        self.spent += _PER_RUN + _PER_ROW * self.setup.steps
        with suppress(*_FAILED), watched(self.judge.theorem, self.example):
            return self._rows(self.setup, unknowns)
        return np.full(self._count, np.nan)

    def _linearised(self, unknowns: Array) -> tuple[Array, Array]:
        size = len(unknowns)
        moved = unknowns[:, None] + _STEP * np.eye(size, size + 1, 1)
        rows = self._together(moved) if self._is_batched else None
        if rows is None:
            rows = np.column_stack([self._alone(column) for column in moved.T])
        return rows[:, 0], np.nan_to_num((rows[:, 1:] - rows[:, :1]) / _STEP)

    def _together(self, unknowns: Array) -> Array | None:
        """A difference across a branch of the code is no derivative, and counts as 0."""
        theorem, width = self.judge.theorem, unknowns.shape[1]
        lanes = Lanes(width, theorem.params.values())
        self.spent += 4 * (_PER_RUN + _PER_ROW * self.setup.steps)
        try:
            with following(lanes), watched(theorem, self.example):
                copies = as_batch(self.example).select(np.zeros(width, int))
                self._batch = self._batch or self.judge.runner.prepare(copies)
                rows = self._rows(self._batch, unknowns)
        except OffScript:
            return np.full((self._count, width), np.nan)
        except (*_FAILED, Unsupported):
            self._is_batched = False
            return None
        self._is_batched = not lanes.refusal
        return np.where(lanes.kept, rows, np.nan) if lanes.kept[0] and self._is_batched else None
