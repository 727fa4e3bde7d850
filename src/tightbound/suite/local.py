"""Checks statements in this machine's sandboxes, and gives their errands to the idle ones."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Any

from tightbound.results.finding import Verdict
from tightbound.results.result import Result
from tightbound.suite.cores import usable_cores
from tightbound.suite.errands import Errands
from tightbound.suite.pool import Pool
from tightbound.suite.sandbox import Breakdown, Sandbox
from tightbound.suite.tasks import Check, Job, Lost, Replay, Task
from tightbound.verification.carried_state import keeps_state
from tightbound.verification.resources import Limits
from tightbound.verification.trials.runner import Runner


class Workers:
    """They last as long as `stack`. Without a `count`, there is one for each core."""

    def __init__(self, count: int | None, limits: Limits, pool: Pool, stack: ExitStack) -> None:
        self.count, self.limits = count or usable_cores(), limits
        self._pool, self._stack, self._unfinished = pool, stack, set[Future[Result]]()
        # Errands queue behind the checks, and so get only the cores that those leave idle.
        self._drivers = self._helpers = self._threads()

    def start(self, checks: Sequence[Check]) -> list[Future[Result]]:
        started = [self._drivers.submit(self.result, check) for check in checks]
        self._unfinished.update(started)
        for future in started:
            future.add_done_callback(self._unfinished.discard)
        return started

    def result(self, check: Check) -> Result:
        outcome = self._outcome(check)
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

    def perform(self, task: Task) -> Any:
        """Its outcome, or a fault in place of that."""
        return self._pool.perform(task, self.limits)

    def _outcome(self, check: Check) -> Any:
        with closing(Errands(self._helpers, self.perform, self._idle)) as errands:
            return self._pool.perform(check, self.limits, serve=lambda call: call(errands))

    def _idle(self) -> int:
        """The further cores that one check may count on."""
        return math.ceil(self.count / max(len(self._unfinished), 1)) - 1

    def _threads(self) -> ThreadPoolExecutor:
        threads = ThreadPoolExecutor(self.count)
        self._stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        return threads

    def _failure(self, job: Job, breakdown: Breakdown) -> Result:
        if breakdown.running is None:
            return job.failure(breakdown.reason)
        # To describe the instance may run the very code that broke down.
        task = Lost(job, breakdown.reason, *breakdown.running)
        described = self._pool.perform(task, self.limits)
        if isinstance(described, Result):
            return described
        return job.failure(breakdown.reason, breakdown.running.part)
