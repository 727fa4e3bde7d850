"""What the search asks of a statement: score these examples, confirm this one, and at what cost."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from tightbound.core.theorem import Theorem
from tightbound.results.confidence import Estimate, Subject
from tightbound.results.finding import PartResult
from tightbound.verification.trials.batching import Batcher, batcher_for, batches_are_faithful
from tightbound.verification.trials.confirm import Confirmation, confirm
from tightbound.verification.trials.digits import FineRerun
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.precision import PrecisionDetector
from tightbound.verification.trials.runner import Runner, steps_of

# The cost model, in nominal seconds. Only its proportions matter.
_PER_STEP = 15e-6
_PER_RUN = 20 * _PER_STEP
_PER_ENTRY = 30e-9
_OUTCOMES = 4  # of a typical last step, each of which reruns the past
_MOST_ENTRIES = 400_000  # in one batch, where the population can be that small
_PATIENCE = 12  # times the budget, for code that runs one instance at a time
_RESEEDING = 0.1  # nominal seconds spent looking for a seed that repeats an alarm


def is_about_probability(theorem: Theorem) -> bool:
    return theorem.holds.sense == "with probability"


def subject_of(theorem: Theorem) -> Subject:
    return "chance of failure" if is_about_probability(theorem) else "expectation"


class Measurement(NamedTuple):
    evaluation: Evaluation
    margin: float | None = None  # half the width of a confidence interval, where it is sampled


class Judge:
    """Judges a claim that must hold on every run. Other senses of a claim subclass it."""

    runner_type: type[Runner] = Runner
    restarts = 0  # short races from scratch before the search, where there are many false summits
    is_sampled = False  # whether an evaluation is noisy, so that only `confirm` can show an excess
    unconfirmed_is_doubt = True  # whether an alarm that is not confirmed spoils the verdict

    def __init__(self, theorem: Theorem) -> None:
        self.theorem = theorem
        runner = self.runner = self.runner_type(theorem)
        self.batcher: Batcher | None = None
        if runner.is_marked and not runner.is_trusted:
            runner.batched = runner.is_marked = batches_are_faithful(Runner(theorem))
        elif not runner.is_marked and (batcher := batcher_for(runner)):
            runner.batcher = self.batcher = batcher
        self.detector, self.fine = PrecisionDetector(self.runner), FineRerun(self.runner)
        self.is_random = (
            theorem.given.random or "rng" in theorem.keywords or not self.runner.batched
        )
        self.anytime = self.runner.anytime
        dropped = self.batcher.dropped if self.batcher else float(not runner.batched)
        self._patience = 1 + (_PATIENCE - 1) * dropped**2
        self.budget = 0.5 * self._patience * theorem.given.effort * theorem.budget

    @property
    def discount(self) -> float:
        """On the cost of single runs, if the budget was set for batches that have since stopped."""
        return self._patience / _PATIENCE if self.batcher and not self.runner.batched else 1

    def read(self, examples: Example) -> Evaluation:
        return self.runner.read(examples)

    def measure(self, example: Example) -> Measurement:
        """An evaluation that is fit to report."""
        return Measurement(self.read(example))

    def best_of(self, ranked: Example) -> tuple[int, Measurement]:
        """The best column of a batch that a search has ranked."""
        return 0, self.measure(ranked.select(0))

    def fund_tests(self, each: float, in_all: float) -> None:
        """Set the modelled time that confirmations may take, where they have no fixed length."""

    def confirm(self, example: Example) -> Confirmation | None:
        if self.fine.has_doubted and not self.fine.is_steady(example):
            return None
        if is_cleared := self.fine.clears(example):
            return None
        self.detector.inspect(example)
        if self.detector.may_explain(example):
            return None
        return confirm(self.runner, example, is_over_finely=is_cleared is False)

    def alone(self, example: Example) -> Example:
        """An example from a batch, with a seed that shows its fault when it is run by itself.

        A batch shares one stream of noise, so a column taken out of it meets other noise.
        """
        if not (self.is_random and self.runner.batched):
            return example
        cost = self.cost(steps_of(self.theorem, example.sizes), example.sizes, 1)
        for offset in range(max(8, int(_RESEEDING / cost))):
            reseeded = replace(example, seed=example.seed + offset)
            evaluation = self.runner.read(reseeded)
            if evaluation.score > 0 or evaluation.status == Status.UNDEFINED:
                return reseeded
        return example

    def estimate(self, confirmation: Confirmation) -> Estimate | None:
        """What is known of the expectation or probability, for a claim about one."""
        if self.theorem.holds.sense == "always":
            return None
        interval = (confirmation.measured, confirmation.measured)
        return Estimate(
            of=subject_of(self.theorem), interval=interval, confidence=1, replications=0
        )

    def review(self, result: PartResult) -> PartResult:
        """The last word on a claim that the search upheld or refuted."""
        return result

    def population(self, steps: int, sizes: Mapping[str, int]) -> int:
        if not self.runner.batched:
            return 16
        entries = self._entries(steps, sizes)
        # While runs are this small, a generation costs the same whatever its size.
        count = max(min(256, 20_000 // entries), min(96, max(16, _MOST_ENTRIES // entries)))
        reruns = self.batcher.reruns(sizes.get("T", 0)) if self.batcher else 0
        return int(min(count, 16 / reruns) if reruns else count)

    def cost(self, steps: int, sizes: Mapping[str, int], count: int) -> float:
        """The modelled time to read `count` examples."""
        runs: float = 1 if self.runner.batched else count
        if self.batcher:  # however it was budgeted, it can pay for as many single runs as others
            reruns = count * self.batcher.reruns(sizes.get("T", steps))
            runs = max(1, reruns * self._patience / _PATIENCE)
        entries = count * self._entries(steps, sizes)
        outcomes = _OUTCOMES if self.theorem.holds.is_given_the_past else 1
        return outcomes * (runs * (_PER_RUN + _PER_STEP * steps) + _PER_ENTRY * entries)

    def _entries(self, steps: int, sizes: Mapping[str, int]) -> float:
        return self.theorem.given.cost(steps, {k: v for k, v in sizes.items() if k != "T"})
