"""Judges a claim about an expectation or a probability by sampling."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from tightbound.core.claims import Equal
from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.results.confidence import FALSE_ALARM, Estimate
from tightbound.verification.chance import betting, binomial
from tightbound.verification.chance.interval import confidence_interval, student_margin
from tightbound.verification.chance.noiseless import RepeatingJudge
from tightbound.verification.chance.sample import (
    CAUTION,
    Replications,
    by_mean,
    by_quantile,
    joined,
)
from tightbound.verification.chance.sampler import Sampler, as_batch
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Measurement, is_about_probability, subject_of
from tightbound.verification.trials.runner import steps_of

MOST_RUNS = 2**16  # of one instance
_FEWEST_RUNS = 64  # that a test may take, whatever they cost
_ENTRIES_IN_SEARCH, _ENTRIES_IN_TEST = 1_000_000, 3_000_000  # in one batch
_OVERRUN = 2
_GAUGED_RUNS = 16
_MEASURED_RUNS = 32
_BOOKKEEPING = 30  # the statistics of one run, in entries
_NARROWEST, _WIDEST = 32, 8192


@dataclass(frozen=True)
class Rejection(Confirmation):
    """A test that the claim failed. The same seed repeats it."""

    seed: int
    level: float
    sample: Replications


class SampledJudge(RepeatingJudge):
    """`read` is a cheap and noisy guide for the search. Only `confirm` is a test.

    The k-th test has level false_alarm/(k(k+1)) and noise that nothing else has seen, so all of
    them together err with probability at most `false_alarm`.
    """

    runner_type = Sampler
    runner: Sampler
    is_sampled = True

    def __init__(
        self,
        theorem: Theorem,
        false_alarm: float = FALSE_ALARM,
        rng: np.random.Generator | None = None,
    ) -> None:
        if theorem.exists:
            raise ClaimError(
                f"{theorem.id}: no sample can prove that an instance exists; add exact="
            )
        super().__init__(theorem)
        self.anytime = False
        self.false_alarm, self.rng = false_alarm, rng or np.random.default_rng(0)
        self.is_probability = is_about_probability(theorem)
        claim = theorem.claim
        self.has_ratio = not (isinstance(claim, Equal) or claim.bound == 0 or claim.measure == 0)
        self.tests = 0
        self.insists = False  # whether a test goes on although its first runs show no excess
        self.suspicions: list[float] = []  # scores of tests that ended over the bound, unproven
        self.allowance = self.budget  # the modelled time that one test may take
        self.credit = math.inf  # and what is left for all of them

    @property
    def level(self) -> float:
        """That of the next test."""
        return self.false_alarm / ((self.tests + 1) * (self.tests + 2))

    def read(self, examples: Example) -> Evaluation:
        runs = self.plan(steps_of(self.theorem, examples.sizes), examples.sizes)[1]
        batch = examples if examples.batch else as_batch(examples)
        sample = self.runner.sample(batch, runs, np.random.default_rng([examples.seed, 2]))
        evaluation = by_quantile(sample) if self.is_probability else self.summary(sample)
        return evaluation if examples.batch else evaluation.select(0)

    def measure(self, example: Example) -> Measurement:
        """On the same noise each time, so that nearby examples can be compared."""
        return self.measured(self.sample(example, _MEASURED_RUNS, np.random.default_rng(0)))

    def best_of(self, ranked: Example) -> tuple[int, Measurement]:
        """The largest of many noisy means is too large, so the winner is measured on other runs."""
        half = _MEASURED_RUNS if self.runner.batched else _MEASURED_RUNS // 4
        sample = self.runner.sample(ranked, 2 * half, self.rng)
        winner = int(self.summary(sample.at(np.s_[..., :half]), caution=0).score.argmax())
        return winner, self.measured(sample.at(np.s_[:, winner, half:]))

    def measured(self, sample: Replications) -> Measurement:
        margin = student_margin(sample.worst_entry().measured)
        return Measurement(self.summary(sample, caution=0), margin)

    def fund_tests(self, each: float, in_all: float) -> None:
        self.allowance, self.credit = each, in_all
        self.insists &= math.isinf(in_all)

    def summary(self, sample: Replications, caution: float = CAUTION) -> Evaluation:
        return by_mean(sample, self.has_ratio or self.is_probability, caution)

    def ratio(self, sample: Replications) -> float | None:
        ratio = float(self.summary(sample).ratio)
        return None if math.isnan(ratio) else ratio

    def sample(
        self, examples: Example, runs: int, rng: np.random.Generator | None = None
    ) -> Replications:
        """Fresh runs of each example, in batches of a bounded size."""
        batch = examples if examples.batch else as_batch(examples)
        width = max(1, self.width(examples, _ENTRIES_IN_TEST) // batch.batch[0])
        pieces = (min(width, runs - done) for done in range(0, runs, width))
        sample = joined([self.runner.sample(batch, piece, rng or self.rng) for piece in pieces])
        return sample if examples.batch else sample.at(np.s_[:, 0])

    def confirm(self, example: Example) -> Confirmation | None:
        if self.credit <= 0:
            return None
        is_enumerated = self.runner.is_enumerated(example.family, example.sizes)
        if is_enumerated and self.sample(example, 1).is_certain:
            self.credit -= 2 * self.price(example, 1)
            return super().confirm(example)
        level, self.tests = self.level, self.tests + 1
        fresh = replace(example, seed=int(self.rng.integers(2**31)))
        rejection, sample = self.test(fresh, level, self.most_runs(example), gives_up=True)
        evaluation = self.summary(sample)
        if not rejection and evaluation.status == Status.EVIDENCE and evaluation.score > 0:
            self.suspicions.append(float(evaluation.score))
        return rejection

    def test(
        self, example: Example, level: float, most: int, *, gives_up: bool
    ) -> tuple[Confirmation | None, Replications]:
        """Sample until the claim is rejected. To give up early can only lower the false alarms."""
        was_batched = self.runner.batched
        rejection, sample = self._test(example, level, most, gives_up)
        if rejection or gives_up or not (self.batcher and was_batched):
            return rejection, sample
        self.runner.batched = False  # the test to repeat may have met the noise of single runs
        return self._test(example, level, most, gives_up)

    def _test(
        self, example: Example, level: float, most: int, gives_up: bool
    ) -> tuple[Confirmation | None, Replications]:
        rng = np.random.default_rng([example.seed, 3])
        first = min(256, self.width(example, _ENTRIES_IN_TEST)) if self.runner.batched else 16
        sample = self.sample(example, first, rng)
        if sample.is_certain:
            return super().confirm(example), sample
        with self.runner.single_runs():
            if sample.outcomes.any():
                sample = self.sample(example, first, rng)
            return self._play_on(example, sample, rng, level, most, gives_up)

    def _play_on(
        self,
        example: Example,
        sample: Replications,
        rng: np.random.Generator,
        level: float,
        most: int,
        gives_up: bool,
    ) -> tuple[Confirmation | None, Replications]:
        rejection = None
        while self.summary(sample).status == Status.EVIDENCE:
            if method := self._rejects(sample, level):
                for offset in range(_GAUGED_RUNS):
                    self.detector.inspect(replace(example, seed=example.seed + offset))
                rejection = self._rejection(example, sample, level, method)
                break
            if self._should_stop(sample, level, most) if gives_up else sample.runs >= most:
                break
            more = sample.runs if self.runner.batched else sample.runs // 4
            sample = joined([sample, self.sample(example, more, rng)])
        self.credit -= self.price(example, sample.runs)
        return rejection, sample

    def alone(self, example: Example) -> Example:
        """With a seed whose run is not a number: no other single run shows anything."""
        seeds = (replace(example, seed=example.seed + offset) for offset in range(_FEWEST_RUNS))
        return next((e for e in seeds if self.runner.read(e).status == Status.UNDEFINED), example)

    def estimate(self, confirmation: Confirmation) -> Estimate | None:
        if not isinstance(confirmation, Rejection):
            return super().estimate(confirmation)
        return self.estimate_from(confirmation.sample, confirmation.level, confirmation.sample.runs)

    def estimate_from(self, sample: Replications, level: float, most: int) -> Estimate | None:
        """`level` and `most` are those of the test that would be made on this instance."""
        entry = sample.worst_entry()
        bound, floor = float(entry.bound.mean()), float(entry.floor[0])
        if sample.is_certain:
            return super().estimate(Confirmation(float(entry.measured[0]), bound, ""))
        if self.is_probability:
            excess = binomial.detectable_rate(most, bound, level) - bound
        else:
            excess = betting.detectable_mean(entry.excess, floor, level / len(sample.excess), most)
            # One run in `most` may be as bad as a run can be, and never be seen.
            excess = max(excess, (float(entry.ceiling.max()) - float(entry.excess.mean())) / most)
        return Estimate(
            of=subject_of(self.theorem),
            interval=self.interval(sample),
            replications=sample.runs,
            detectable=excess / abs(bound) if bound and math.isfinite(excess) else None,
        )

    def interval(self, sample: Replications) -> tuple[float, float]:
        return confidence_interval(sample.worst_entry(), is_probability=self.is_probability)

    def population(self, steps: int, sizes: Mapping[str, int]) -> int:
        return self.plan(steps, sizes)[0]

    def cost(self, steps: int, sizes: Mapping[str, int], count: int) -> float:
        return super().cost(steps, sizes, count * self.plan(steps, sizes)[1])

    def width(self, example: Example, entries: float) -> int:
        """How many runs go in one batch."""
        each = self._entries(steps_of(self.theorem, example.sizes), example.sizes)
        return int(min(max(entries // each, _NARROWEST), _WIDEST))

    def price(self, example: Example, runs: int) -> float:
        """The modelled time of so many runs."""
        width = min(runs, self.width(example, _ENTRIES_IN_TEST))
        steps = steps_of(self.theorem, example.sizes)
        return runs / width * super().cost(steps, example.sizes, width)

    def affordable(self, example: Example, budget: float) -> int:
        """How many runs the budget buys. A batch costs little more than a run, so it is filled."""
        runs = min(int(budget * MOST_RUNS / self.price(example, MOST_RUNS)), MOST_RUNS)
        return max(runs, _NARROWEST if self.runner.batched else 4)

    def most_runs(self, example: Example) -> int:
        return max(self.affordable(example, self.allowance), _FEWEST_RUNS)

    def plan(self, steps: int, sizes: Mapping[str, int]) -> tuple[int, int]:
        """The size of a population in the search, and the runs of each member."""
        if not self.runner.batched:
            return 8, 1 if steps > 100 else 8 if self.is_probability else 2
        columns = max(_ENTRIES_IN_SEARCH // self._entries(steps, sizes), _NARROWEST)
        runs = int(min(max(columns // 32, 2), 64 if self.is_probability else 6))
        return int(min(columns // runs, 32 if self.is_probability else 64)), runs

    def _entries(self, steps: int, sizes: Mapping[str, int]) -> float:
        return super()._entries(steps, sizes) + _BOOKKEEPING

    def _rejects(self, sample: Replications, level: float) -> str | None:
        floors = sample.floor[:, 0]
        if not np.allclose(sample.floor, floors[:, None], rtol=1e-9, atol=0):
            raise ClaimError(
                f"{self.theorem.id}: a sure limit or the probability changes with the noise; "
                "compute it from the instance alone"
            )
        if self.is_probability:
            failures = int(sample.measured.sum())
            is_rejected = binomial.rejects(failures, sample.runs, -floors[0], level)
            return "an exact binomial test" if is_rejected else None
        wealth = max(map(betting.log_wealth, sample.excess, floors))
        return "a betting test" if wealth >= math.log(len(floors) / level) else None

    def _should_stop(self, sample: Replications, level: float, most: int) -> bool:
        needed = self._needed(sample, level)
        if sample.runs < _FEWEST_RUNS:  # too few to tell how long it will take
            return math.isinf(needed) and not self.insists
        # A test that is on its way to a verdict is worth finishing.
        limit = most * (_OVERRUN if needed < _OVERRUN * most else 1)
        return sample.runs >= min(limit, MOST_RUNS) or needed > most * (
            _OVERRUN + 512 / sample.runs
        )

    def _needed(self, sample: Replications, level: float) -> float:
        floors = sample.floor[:, 0]
        if self.is_probability:
            return binomial.runs_needed(sample.measured.mean(), -floors[0], level)
        entries = zip(sample.excess, floors, strict=True)
        return min(betting.runs_needed(*entry, level / len(floors)) for entry in entries)

    def _rejection(
        self, example: Example, sample: Replications, level: float, test: str
    ) -> Rejection:
        self.runner.audit(example, self.runner.run(example).run)
        entry = sample.worst_entry()
        method = f"by {test} on {sample.runs:,} fresh runs, at level {level:.1g}"
        measured, bound = float(entry.measured.mean()), float(entry.bound.mean())
        return Rejection(measured, bound, method, example.seed, level, sample)
