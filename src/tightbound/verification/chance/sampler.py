"""Runs examples again and again with independent noise."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from tightbound.core.arithmetic import FLOAT, Arithmetic, Array, as_float, filled
from tightbound.core.blur import Blur
from tightbound.core.claims import AtLeast, Equal
from tightbound.core.errors import ClaimError
from tightbound.core.run import Run, Setup
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.verification.chance.averaged import Averaged
from tightbound.verification.chance.sample import Replications, joined
from tightbound.verification.chance.sure import sure_limits
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import is_about_probability
from tightbound.verification.trials.runner import Runner

_SEEDS = 2**31
_EXCLUDED = Replications(np.nan, np.nan, 1, np.nan, np.nan, np.nan, -np.inf, Status.EXCLUDED, 0)


def as_batch(example: Example) -> Example:
    """One example as a batch of one."""
    return replace(
        example,
        symbols={name: np.asarray(value)[..., None] for name, value in example.symbols.items()},
        values={name: np.asarray(value)[..., None] for name, value in example.values.items()},
        batch=(1,),
    )


def _kind(family: str, sizes: Mapping[str, int], *, at_any_horizon: bool) -> tuple[object, ...]:
    return (family, *(item for item in sizes.items() if item[0] != "T" or not at_any_horizon))


def _filled(shape: tuple[int, ...]) -> Replications:
    return Replications(*(np.full(shape, float(value)) for value in _EXCLUDED))


def _without_run(setup: Setup) -> Scope:
    setup = replace(setup, algorithm=None, arguments={})
    vars(setup).update(rng=None, seed=None)  # whatever asks for noise fails here
    return Scope(setup.at, FLOAT, Run(setup))


class _Detailed(Evaluation):
    sides: Replications


class Sampler(Runner):
    """A runner that keeps both sides of every entry of the claim, with their sure limits."""

    _before: Scope

    def __init__(self, theorem: Theorem) -> None:
        super().__init__(theorem)
        self._enumerated: set[tuple[object, ...]] = set()
        self.lists_outcomes = True

    @property
    def mode(self) -> Mapping[str, bool]:
        return {"lists_outcomes": self.lists_outcomes}

    def is_enumerated(self, family: str, sizes: Mapping[str, int]) -> bool:
        """Whether one run has so far been enough for examples of this kind."""
        kinds = (_kind(family, sizes, at_any_horizon=flag) for flag in (False, True))
        return not self._enumerated.isdisjoint(kinds)

    @contextmanager
    def single_runs(self) -> Iterator[None]:
        """Meanwhile no outcomes are listed. To average only some runs would bias their mean."""
        listed, self.lists_outcomes = self.lists_outcomes, False
        try:
            yield
        finally:
            self.lists_outcomes = listed

    def sample(self, examples: Example, runs: int, rng: np.random.Generator) -> Replications:
        """`runs` independent runs of each example of a batch, all at once if it is batched."""
        family, sizes = examples.family, examples.sizes
        if self.lists_outcomes and self.is_enumerated(family, sizes):
            once = self._sample(examples, 1, rng)
            if np.all((once.outcomes > 0) | (once.status == Status.EXCLUDED)):
                return once.at(np.s_[..., np.zeros(runs, int)])
            self._enumerated -= {_kind(family, sizes, at_any_horizon=f) for f in (False, True)}
        sample = self._sample(examples, runs, rng)
        if sample.outcomes.any():
            # Outcomes multiply with the horizon, unless there is only one.
            self._enumerated.add(_kind(family, sizes, at_any_horizon=sample.outcomes.max() == 1))
        return sample

    def _sample(self, examples: Example, runs: int, rng: np.random.Generator) -> Replications:
        admitted = np.flatnonzero(self.admits(examples))
        if not len(admitted):
            return _filled((1, *examples.batch, runs))
        columns = np.repeat(admitted, runs)
        is_batched, horizons = self.batched, [examples.sizes.get("T", 0)]
        each = (
            self.pieces(examples.select(columns)) if is_batched else map(examples.select, columns)
        )
        seeded = [replace(example, seed=int(rng.integers(_SEEDS))) for example in each]
        evaluations = [evaluation for (evaluation,) in self.read_each(seeded, horizons)]
        if is_batched and not self.batched:  # the code has turned out to need single runs
            return self._sample(examples, runs, rng)
        # A run that fails on an instance that the hypotheses exclude is never judged.
        flat = joined(
            [
                evaluation.sides
                if isinstance(evaluation, _Detailed)
                else _filled((1, *(one.batch or [1])))
                for evaluation, one in zip(evaluations, seeded, strict=True)
            ]
        )
        whole = _filled((len(flat.excess), *examples.batch, runs))
        for target, field in zip(whole, flat, strict=True):
            target[:, admitted] = field.reshape(-1, len(admitted), runs)
        return whole

    def is_bound_fixed(self, example: Example) -> bool:
        """Whether the instance settles the bound, whatever the run does."""
        try:
            _without_run(self.prepare(example)).value(self.theorem.claim.bound)
        except Exception:
            return False
        return True

    def run(
        self, example: Example, arithmetic: Arithmetic = FLOAT, blur: Blur | None = None
    ) -> Scope:
        scope = super().run(example, arithmetic, blur)
        outcomes = scope.run.outcomes() if self.lists_outcomes else None
        # Outcomes share their instance, so no run has changed it.
        is_fresh = outcomes and arithmetic is FLOAT
        self._before = _without_run(scope.run.setup if is_fresh else self.prepare(example))
        return Averaged(scope, outcomes) if outcomes else scope

    def judge(self, scope: Scope, admitted: Array = True) -> Evaluation:
        if isinstance(scope, Averaged) and is_about_probability(self.theorem):
            return self._chance_of_failure(scope, admitted)
        evaluation = _Detailed(*super().judge(scope, admitted))
        sides = self._sides(scope, evaluation)
        if is_about_probability(self.theorem):
            sides = self._failures(scope, evaluation, sides)
        elif not sides.is_certain:
            self._check_floor(sides)
        evaluation.sides = sides if scope.run.setup.batch else sides.at(np.s_[..., None])
        return evaluation

    def _chance_of_failure(self, scope: Averaged, admitted: Array) -> Evaluation:
        """Exact, from every outcome. Its score is the quantile's, so it has a slope to climb."""
        each = [self.judge(outcome, admitted).sides for _, outcome in scope.outcomes]  # type: ignore[attr-defined]
        runs = Replications(*map(np.concatenate, zip(*each, strict=True)))  # a row for each outcome
        chances = np.array([filled(as_float(p), runs.score.shape[1:]) for p, _ in scope.outcomes])
        allowed, order = runs.bound[0], np.argsort(-runs.score, axis=0, kind="stable")
        is_too_likely = np.take_along_axis(chances, order, 0).cumsum(axis=0) > allowed * (1 + 1e-9)
        quantile = np.where(is_too_likely, np.take_along_axis(runs.score, order, 0), -np.inf)
        failing, status = (chances * runs.measured).sum(axis=0), np.zeros(allowed.shape)
        for fault in (Status.DOUBTFUL, Status.UNDEFINED, Status.EXCLUDED):
            status = np.where(((runs.status == fault) & (chances > 0)).any(axis=0), fault, status)
        ceiling = runs.ceiling.max(axis=0)
        score = np.where(status, -np.inf, quantile.max(axis=0).clip(-1e300))
        fields = (
            failing,
            allowed,
            1,
            failing - allowed,
            -allowed,
            ceiling,
            score,
            status,
            len(each),
        )
        sides = Replications(*(filled(field, allowed.shape)[None] for field in fields))
        figures = (failing, allowed, 1e-9 * allowed, score, failing / allowed, status)
        evaluation = _Detailed(*(f if scope.run.setup.batch else f[0] for f in figures))
        evaluation.sides = sides
        return evaluation

    def _sides(self, scope: Scope, evaluation: Evaluation) -> Replications:
        claim, batch = self.theorem.claim, scope.run.setup.batch
        left, right = scope.evaluate(claim.measure), scope.evaluate(claim.bound)
        measured, bound = as_float(left.value), as_float(right.value)
        (left_low, left_high), (right_low, right_high) = (
            sure_limits(side, scope, self._before) for side in (claim.measure, claim.bound)
        )
        low, high = left_low - right_high, left_high - right_low
        difference = measured - bound
        error = np.where(np.isinf(difference), 0.0, left.error + right.error)
        outside = (difference + error < low) | (difference - error > high)
        if np.any(outside & (evaluation.status != Status.EXCLUDED)):
            raise ClaimError(
                f"{self.theorem.id}: a run of {claim} went beyond a quantity's at_least or "
                "at_most; these must hold on every run"
            )
        shape = np.broadcast_shapes(np.shape(difference), batch)
        outcomes = len(scope.outcomes) if isinstance(scope, Averaged) else 0

        def towards(sign: int, floor: Array, ceiling: Array) -> Replications:
            floor = np.minimum(floor, 0)  # only rounding may have put it above, on a true claim
            excess = sign * difference - error
            # Only a test needs the floor. Raised to it, an exact 0 ≤ 0 would lead the climb.
            excess = excess if isinstance(scope, Averaged) else np.maximum(excess, floor)
            fields = (
                measured,
                bound,
                sign,
                excess,
                floor,
                ceiling,
                evaluation.score,
                evaluation.status,
            )
            return Replications(
                *(filled(f, shape).reshape(-1, *batch) for f in (*fields, outcomes))
            )

        if isinstance(claim, Equal):
            return joined([towards(1, low, high), towards(-1, -high, -low)], axis=0)
        return towards(-1, -high, -low) if isinstance(claim, AtLeast) else towards(1, low, high)

    def _failures(self, scope: Scope, evaluation: Evaluation, sides: Replications) -> Replications:
        allowed = as_float(scope.value(1 - self.theorem.holds.probability))
        if np.any((allowed < 0) & (evaluation.status != Status.EXCLUDED)):
            raise ClaimError(
                f"{self.theorem.id}: the probability {self.theorem.holds.probability} is above 1; "
                "give the chance that the claim holds, such as 1 - delta"
            )
        failed = (evaluation.score > 0) * 1.0
        ceiling = np.where((sides.ceiling > 0).any(axis=0), 1 - allowed, 0.0)
        status = np.where(np.isnan(allowed), Status.UNDEFINED, evaluation.status)
        status = np.where(evaluation.status == Status.EXCLUDED, Status.EXCLUDED, status)
        fields = (failed, allowed, 1, failed - allowed, -allowed, ceiling, evaluation.score, status)
        return Replications(
            *(np.broadcast_to(f, (1, *scope.run.setup.batch)) for f in (*fields, 0))
        )

    def _check_floor(self, sides: Replications) -> None:
        is_open = (sides.floor == -np.inf) & np.isfinite(sides.excess)
        if not np.any(is_open & (sides.status != Status.EXCLUDED)):
            return
        claim = self.theorem.claim
        ends = ("at_most", "at_least") if isinstance(claim, AtLeast) else ("at_least", "at_most")
        if isinstance(claim, Equal):
            ends = ("at_least and at_most",) * 2
        raise ClaimError(
            f"{self.theorem.id}: no sample can test E[{claim.measure}] without a sure limit; "
            f"give exact=, or give the measure's quantities {ends[0]}, and {ends[1]} to any "
            "in the bound that read more than run.instance and run.at"
        )
