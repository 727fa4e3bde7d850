"""Checks statements in this machine's sandboxes, and spreads slow runs over the idle ones."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tightbound.results.finding import Verdict
from tightbound.results.result import Result
from tightbound.suite.cores import usable_cores
from tightbound.suite.pool import Pool
from tightbound.suite.sandbox import Breakdown, Sandbox
from tightbound.suite.tasks import Check, Job, Lost, Read, Replay, Task
from tightbound.verification.carried_state import keeps_state
from tightbound.verification.resources import Limits
from tightbound.verification.trials.runner import Runner


class Workers:
    """They last as long as `stack`. Without a `count`, there is one for each core."""

    def __init__(self, count: int | None, limits: Limits, pool: Pool, stack: ExitStack) -> None:
        self.count, self.limits = count or usable_cores(), limits
        self._threads = ThreadPoolExecutor(self.count)
        stack.callback(self._threads.shutdown, wait=False, cancel_futures=True)
        self._pool, self._checks = pool, list[Check]()  # those under way

    def result(self, check: Check) -> Result:
        self._checks.append(check)
        try:
            outcome = self._outcome(check)
        finally:
            self._checks.remove(check)
        if isinstance(outcome, Breakdown):
            return self._failure(check.job, outcome)
        if isinstance(outcome, Exception):
            raise outcome
        assert isinstance(outcome, Result)
        return self._replayed_afresh(check.job, outcome)

    def _replayed_afresh(self, job: Job, result: Result) -> Result:
        """Code may keep state where no look into its process finds it, as in another library."""
        witness = result.witness
        if not (job.shipments and witness and result.verdict is Verdict.REFUTED):
            return result
        if not Runner(job.selected.load().parts[witness.part]).surroundings.doubt:
            return result
        with closing(Sandbox()) as sandbox, suppress(Breakdown):
            if sandbox.call(Replay(job, witness), self.limits).verdict is Verdict.REFUTED:
                return result
        return job.failure(keeps_state("a place that a fresh process lacks"), witness.part)

    def perform_all(self, tasks: Sequence[Task]) -> list[Any]:
        """Their outcomes in order, with a fault in place of any that failed."""
        return list(self._threads.map(partial(self._pool.perform, limits=self.limits), tasks))

    def _outcome(self, check: Check) -> Any:
        return self._pool.perform(check, self.limits, share=self._share)

    def _failure(self, job: Job, breakdown: Breakdown) -> Result:
        if breakdown.running is None:
            return job.failure(breakdown.reason)
        # To describe the instance may run the very code that broke down.
        task = Lost(job, breakdown.reason, *breakdown.running)
        described = self._pool.perform(task, self.limits)
        if isinstance(described, Result):
            return described
        return job.failure(breakdown.reason, breakdown.running.part)

    def _cores_for_one(self) -> int:
        return math.ceil(self.count / len(self._checks))

    def _share(self, read: Read) -> Any:
        """None, if no core is idle."""
        if (cores := self._cores_for_one()) < 2:
            return None
        size = math.ceil(len(read.examples) / cores)
        starts = range(0, len(read.examples), size)
        pieces = [replace(read, examples=read.examples[i : i + size]) for i in starts]
        answers = self.perform_all(pieces)
        # The first fault in order, as one process would have met it.
        fault = next((answer for answer in answers if isinstance(answer, Exception)), None)
        return fault or [evaluations for answer in answers for evaluations in answer]
