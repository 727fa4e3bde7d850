"""Builds the instance for an example, runs the algorithm on it and reads the claim."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np
import sympy

from tightbound.core.arithmetic import FLOAT, Arithmetic, Array, filled
from tightbound.core.blame import cause_of
from tightbound.core.blur import Blur
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError, NotOfferedError, UnsuitableError
from tightbound.core.past import HISTORY
from tightbound.core.precision import FLOAT_TYPES, HALF
from tightbound.core.quantity import Quantity, is_read_from_run, terms_of
from tightbound.core.run import Run, Setup, is_batched, is_built_in
from tightbound.core.scope import Scope
from tightbound.core.signature import as_expected
from tightbound.core.symbols import T, t
from tightbound.core.theorem import Theorem
from tightbound.verification.resources import overtime_reason
from tightbound.verification.search.domain import reads_run
from tightbound.verification.trials.evaluation import (
    EXCLUDED,
    Evaluation,
    Status,
    compare,
    fill,
    set_aside,
    stack,
    unread,
)
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.own_classes import is_own, own_families, takes_batches
from tightbound.verification.trials.spot_checks import SpotChecks
from tightbound.verification.trials.surroundings import Surroundings
from tightbound.verification.trials.watch import Host, Overtime, host, watched
from tightbound.vmap.boundary import vmap

MOST_ENTRIES = 4_000_000  # in one batch; a run holds each about five times
_NARROW, _LONG = 12, 500
_FIRST_AUDITS, _EVERY, _EVERY_BATCH = 16, 32, 8  # evaluations of a user's family
_FIRST_LOOK = 4  # blurs of a run that seems over the bound


class RunError(Exception):
    """The code under test failed on `example`."""

    def __init__(self, reason: str, example: Example, is_costly: bool = False) -> None:
        super().__init__(reason)
        self.example = example
        self.is_costly = is_costly  # then it is reported as it is, and not provoked again

    def __reduce__(self) -> tuple[object, ...]:
        return RunError, (str(self), self.example, self.is_costly)


class NoisyAfterAll(ClaimError):
    """The code has randomness of its own, or too many outcomes, so the claim must be sampled."""


@contextmanager
def further_out() -> Iterator[None]:
    """Code that fails only out here has been asked for more than its statement searches."""
    try:
        yield
    except NoisyAfterAll:
        raise
    except (RunError, ClaimError):
        pass


def steps_of(theorem: Theorem, sizes: Mapping[str, int]) -> int:
    if theorem.algorithm is None:
        return sizes.get("T", 0)
    steps = round(float(Scope(sizes).value(theorem.steps)))
    if steps < 0:
        raise UnsuitableError("steps")
    if steps > theorem.given.longest_horizon:
        raise ClaimError(f"{steps:,} steps is over the limit of {theorem.given.longest_horizon:,}")
    return steps


def constants_of(theorem: Theorem, scope: Scope) -> dict[str, Array]:
    return {role: _plain(scope, formula) for role, formula in theorem.given.constants.items()}


def _plain(scope: Scope, formula: sympy.Expr) -> Array:
    value = scope.value(formula)
    return round(float(value)) if formula.is_integer and np.ndim(value) == 0 else value


def _schedule(scope: Scope, formula: sympy.Expr) -> Callable[[int], Array]:
    """A parameter that changes with the step number, as a function of it."""

    def at_step(step: int) -> Array:
        return scope.binding({"t": int(step)}).value(formula)

    setup = scope.run.setup
    if scope.arithmetic is not FLOAT or formula.has(sympy.Sum, sympy.Product):
        return at_step
    numbers = np.arange(1.0, setup.steps + 2).reshape(-1, *[1] * len(setup.batch))
    table = scope.binding({"t": numbers}).value(formula)
    return lambda step: table[step - 1] if 1 <= step <= len(table) else at_step(step)


class Runner:
    """A statement of one part, ready to be tried on examples."""

    is_exact_mean = False  # whether it averages all outcomes, so that no seed matters

    time_share = 1.0  # of the limit on a run

    def __init__(self, theorem: Theorem) -> None:
        self.theorem, given, algorithm = theorem, theorem.given, theorem.algorithm
        formulas = [value for value in theorem.params.values() if isinstance(value, sympy.Basic)]
        terms = terms_of(*theorem.formulas, *formulas)
        # Whether all its code is declared to take batches as they are, and exact numbers.
        self.is_marked = (
            takes_batches(given)
            and not theorem.holds.is_given_the_past
            and (algorithm is None or is_batched(algorithm))
            and all(term.batched for term in terms if isinstance(term, Quantity))
            and not any(callable(v) for v in theorem.params.values() if v not in formulas)
        )
        self.batched = self.is_marked  # whether batches pay. A judge may try them on plain code.
        self.batcher: Callable[[Example, Sequence[int]], list[Evaluation]] = self._read_marked
        self.own_quantities = [q for q in terms if isinstance(q, Quantity) and q.is_own]
        # Whether no user's code runs, so that batches and exact reruns are what they seem.
        self.is_trusted = (
            self.is_marked
            and (algorithm is None or is_built_in(algorithm))
            and not (self.own_quantities or is_own(given))
        )
        # One run checks every horizon only if the run cannot tell when it will be stopped.
        self.anytime = bool(
            given.anytime
            and algorithm is not None
            and "T" not in theorem.keywords
            and T not in terms_of(*formulas, *given.constants.values())
            and (theorem.steps - T).is_number
        )
        # Parameters may use quantities of the instance, which a run of no steps can supply.
        self._asks_instance = any(isinstance(s, Quantity) for f in formulas for s in f.free_symbols)
        self._own_families, self._audits = own_families(given), SpotChecks(_FIRST_AUDITS)
        self._has_left_class = False  # then all are audited, so that the failure can be made small
        hypotheses = theorem.hypotheses
        self._on_run = [c for c in hypotheses if reads_run(c, theorem)]
        self._on_symbols = [c for c in hypotheses if c not in self._on_run]
        self._on_horizon = [c for c in self._on_symbols if T in terms_of(c)]

    @property
    def mode(self) -> Mapping[str, bool]:
        """The attributes that a new runner must be given, to read as this one does."""
        return {}

    @cached_property
    def surroundings(self) -> Surroundings:
        theorem = self.theorem
        return Surroundings(theorem.algorithm, theorem.params, self.own_quantities, theorem.given)

    def admits(self, example: Example, *, within_rounding: bool = True) -> Array:
        """Whether the symbols meet the hypotheses."""
        met = _all(Scope({**example.sizes, **example.symbols}), self._on_symbols, within_rounding)
        return filled(met, example.batch)

    def prepare(self, example: Example, arithmetic: Arithmetic = FLOAT) -> Setup:
        theorem, batch = self.theorem, example.batch
        at = {name: size for name, size in example.sizes.items() if name in theorem.symbols}
        at |= {name: arithmetic.convert(value) for name, value in example.symbols.items()}
        constants = constants_of(theorem, Scope(at, arithmetic))
        steps = steps_of(theorem, example.sizes)
        draw = Draw(example.sizes, example.values, steps=steps, batch=batch, arithmetic=arithmetic)
        instance, sequences = theorem.build(example.family, draw, constants)
        at = constants | at | sequences
        setup = Setup(instance, at, steps, None, {}, batch, arithmetic, example.seed, constants)
        if theorem.precision != "float64":
            setup.least_eps = FLOAT_TYPES[theorem.precision].eps
        if theorem.holds.is_given_the_past:
            setup.past = draw.values[HISTORY]
        scope = Scope(at, arithmetic, self._unstarted(setup) if self._asks_instance else Run(setup))
        scope.run.setup = setup
        params = {name: self._parameter(scope, value) for name, value in theorem.params.items()}
        offered = {**at, **params}
        if "rng" in theorem.keywords and "rng" not in offered:
            offered["rng"] = np.random.default_rng([example.seed, 1])
        setup.algorithm, setup.at, setup.sizes = theorem.algorithm, params | at, draw.dimensions
        if batch and theorem.algorithm and not is_batched(theorem.algorithm):
            setup.algorithm = vmap(theorem.algorithm)
        setup.arguments = as_expected(theorem.algorithm, {k: offered[k] for k in theorem.keywords})
        return setup

    def run(
        self, example: Example, arithmetic: Arithmetic = FLOAT, blur: Blur | None = None
    ) -> Scope:
        setup = self.prepare(example, arithmetic)
        setup.blur = blur
        if self.is_trusted:
            return Scope(setup.at, arithmetic, self.theorem.given.run(setup))
        try:
            watch = watched(self.theorem, example, self.time_share)
            with self.surroundings.seeded(example.seed), watch:
                return Scope(setup.at, arithmetic, self.theorem.given.run(setup))
        except Overtime:
            raise RunError(overtime_reason(host.get().time_limit), example, True) from None

    def judge(self, scope: Scope, admitted: Array = True) -> Evaluation:
        evaluation = self._compare(scope, admitted)
        is_alone = not scope.run.setup.batch and scope.arithmetic is FLOAT
        if self.own_quantities and is_alone and self.may_be_over(evaluation):
            evaluation = self.scrutinise(
                scope.scrutinised(max(scope.scrutiny, _FIRST_LOOK)), admitted
            )
        if np.count_nonzero(gave_nan := scope.gave_nan()) and scope.run.eps < HALF:
            is_fault = gave_nan & admitted & self._admits_instance(scope)
            evaluation = set_aside(evaluation, is_fault, Status.UNDEFINED)
        return evaluation

    def scrutinise(self, scope: Scope, admitted: Array = True) -> Evaluation:
        """The evaluation of one run, set aside if a user's quantity jumps within rounding."""
        evaluation = self._compare(scope, admitted)
        if np.isfinite(evaluation.error) or evaluation.status in (
            Status.EXCLUDED,
            Status.UNDEFINED,
        ):
            return evaluation
        if not np.isfinite(evaluation.measured - evaluation.bound):
            return evaluation
        return set_aside(evaluation, True, Status.DOUBTFUL if scope.tied else Status.BLURRED)

    def may_be_over(self, evaluation: Evaluation) -> Array:
        """Before any allowance for rounding."""
        excess, relation = evaluation.measured - evaluation.bound, self.theorem.claim.relation
        is_over = {"<=": excess > 0, ">=": excess < 0, "=": excess != 0}[relation]
        return (evaluation.score > 0) | (is_over & (not self.theorem.exists))

    def _compare(self, scope: Scope, admitted: Array) -> Evaluation:
        if not self._on_run:
            return compare(self.theorem, scope, admitted)
        met = [scope.holds(condition) for condition in self._on_run]
        if not self.is_trusted and scope.arithmetic is FLOAT:  # no exact rerun will settle a tie
            met = [m & ~scope.is_tied(c) for m, c in zip(met, self._on_run, strict=True)]
        evaluation = compare(self.theorem, scope, admitted & reduce(np.logical_and, met))
        if self.own_quantities and not scope.run.setup.batch and scope.arithmetic is FLOAT:
            failing = [c for c, m in zip(self._on_run, met, strict=True) if not np.all(m)]
            if failing and all(self._reads_a_nan(scope, condition) for condition in failing):
                return set_aside(evaluation, admitted, Status.UNDEFINED)
        return evaluation

    def _reads_a_nan(self, scope: Scope, condition: sympy.Basic) -> bool:
        own = (q for q in self.own_quantities if q in condition.free_symbols)
        has_diverged = scope.run.setup.started and np.any(scope.run.setup.started.has_diverged)
        return not has_diverged and any(np.isnan(scope.value(q)).any() for q in own)

    def _admits_instance(self, scope: Scope) -> Array:
        """Code may fail on an instance that a hypothesis about the instance excludes."""
        setup, admitted = scope.run.setup, np.True_
        unstarted = Scope(setup.at, setup.arithmetic, self._unstarted(setup))
        for condition in self._on_run:
            with suppress(Exception):
                terms = filter(is_read_from_run, terms_of(condition))
                if all(np.array_equal(scope.value(term), unstarted.value(term)) for term in terms):
                    admitted = admitted & scope.holds(condition)
        return admitted

    def audit(self, example: Example, run: Run) -> None:
        """A family that leaves its class is an error, whatever it does to the claim."""
        for broken in self.theorem.given.audit(run):
            self._has_left_class = True
            raise RunError(f"the family {example.family!r} left its class: {broken}", example)

    def audited(self, example: Example) -> Run | None:
        """The run, or None if it met a table of samples that no member of the class has."""
        try:
            scope = self.run(example)
            self.judge(scope)  # what the claim reads is part of what was met
            run: Run = scope.run
            self.audit(example, run)
        except UnsuitableError:
            return None
        return run

    def read(self, example: Example) -> Evaluation:
        return self.read_horizons(example, [example.sizes.get("T", 0)])[0]

    def read_horizons(self, example: Example, horizons: Sequence[int]) -> list[Evaluation]:
        """One evaluation for each horizon. Any but the example's own needs an anytime statement."""
        if not example.batch:
            return self.read_alone(example, horizons)
        if not self.batched:
            return self.read_apart(example, horizons)
        if len(pieces := self.pieces(example)) > 1:
            rows = zip(*self.read_each(pieces, horizons), strict=True)
            return [Evaluation(*map(np.concatenate, zip(*row, strict=True))) for row in rows]
        admitted = self.admits(example)
        if admitted.all():
            return self.batcher(example, horizons)
        evaluations = unread(example.batch, len(horizons))
        if admitted.any():
            fill(
                evaluations, admitted, self.batcher(example.select(admitted.nonzero()[0]), horizons)
            )
        return evaluations

    def pieces(self, examples: Example) -> list[Example]:
        """Batches that fit in memory."""
        (count,), sizes, given = examples.batch, dict(examples.sizes), self.theorem.given
        width = max(1, int(MOST_ENTRIES // given.cost(sizes.pop("T", 0), sizes)))
        if width < _NARROW and max(sizes.values(), default=0) >= _LONG:
            width = 1  # NumPy is several times slower on long arrays with a short last axis
        if count <= width or (given.random and not given.inputs):  # such a run keeps only counts
            return [examples]
        return [*map(examples.select, np.array_split(np.arange(count), math.ceil(count / width)))]

    def read_apart(self, examples: Example, horizons: Sequence[int]) -> list[Evaluation]:
        """A batch's evaluations, from one run at a time."""
        columns = self.read_each([*map(examples.select, range(*examples.batch))], horizons)
        return [stack(row) for row in zip(*columns, strict=True)]

    def read_alone(self, example: Example, horizons: Sequence[int]) -> list[Evaluation]:
        try:
            if self.admits(example):
                return self.read_at_once(example, horizons)
        except (ClaimError, RunError):
            raise
        except (Exception, SystemExit) as error:
            if not self._is_ruled_out(example):
                raise RunError(cause_of(error), example) from error
        return [EXCLUDED] * len(horizons)

    def read_each(
        self, examples: Sequence[Example], horizons: Sequence[int]
    ) -> list[list[Evaluation]]:
        """Read independent examples or batches, on many workers if they are slow."""
        is_here = self.batched and not self.is_marked and examples[0].batch  # as its batcher is
        return (Host() if is_here else host.get()).read_each(self, examples, horizons)

    def read_at_once(self, example: Example, horizons: Sequence[int]) -> list[Evaluation]:
        """From one run, of an example or a batch whose symbols meet the hypotheses."""
        try:
            scope, last = self.run(example), example.sizes.get("T", 0)
            evaluations = [
                self.judge(scope) if horizon == last else self._judge_earlier(scope, last - horizon)
                for horizon in horizons
            ]
        except NotOfferedError:
            count = len(horizons)
            return unread(example.batch, count) if example.batch else [EXCLUDED] * count
        self._audit_if_due(example, scope, evaluations)
        return evaluations

    def _read_marked(self, examples: Example, horizons: Sequence[int]) -> list[Evaluation]:
        try:
            return self.read_at_once(examples, horizons)
        except ClaimError:
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, RunError) and not error.example.batch:
                raise
            apart = self.read_apart(examples, horizons)  # which names the instance at fault
            if isinstance(error, RunError):  # the batch was only too slow
                return apart
            raise

    def _audit_if_due(
        self, example: Example, scope: Scope, evaluations: Sequence[Evaluation]
    ) -> None:
        if example.family not in self._own_families:
            return
        scores = np.max([evaluation.score for evaluation in evaluations], axis=0)
        due = self._audits.due(example.family, scores, _EVERY_BATCH if example.batch else _EVERY)
        for column in {int(scores.argmax())} if self._has_left_class else due:
            one = example.select(column) if example.batch else example
            self.audit(one, (self.run(one) if example.batch else scope).run)

    def _judge_earlier(self, scope: Scope, steps: int) -> Evaluation:
        earlier = scope.earlier(steps)
        return self.judge(earlier, _all(earlier, self._on_horizon, True))

    def _is_ruled_out(self, example: Example) -> bool:
        """Code may fail on an instance that a hypothesis about the instance excludes."""
        try:
            setup = self.prepare(example)
            return not _all(Scope(setup.at, FLOAT, self._unstarted(setup)), self._on_run, False)
        except Exception:
            return False

    def _unstarted(self, setup: Setup) -> Run:
        return self.theorem.given.run(replace(setup, steps=0, algorithm=None, arguments={}))

    @staticmethod
    def _parameter(scope: Scope, value: object) -> object:
        if not isinstance(value, sympy.Basic):
            return value
        return _schedule(scope, value) if value.has(t) else _plain(scope, value)


def _all(scope: Scope, conditions: Sequence[sympy.Basic], within_rounding: bool) -> Array:
    each = [scope.holds(condition, within_rounding=within_rounding) for condition in conditions]
    return reduce(np.logical_and, each) if each else np.True_
