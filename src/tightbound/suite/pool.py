"""Sandboxes that are kept between tasks, since one takes a second to start."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from tightbound.core.errors import ClaimError
from tightbound.results.finding import WhatIf
from tightbound.results.result import Result
from tightbound.suite.progress import Progress
from tightbound.suite.sandbox import Breakdown, Sandbox, fresh_sandbox
from tightbound.suite.selection import files_named
from tightbound.suite.tasks import Check, Errand, Load, Task
from tightbound.verification.resources import Limits
from tightbound.verification.trials.runner import RunError


class Pool:
    def __init__(self) -> None:
        self._all: dict[Sandbox, str] = {}  # with the run that each was started for
        self._idle: list[Sandbox] = []
        self._lock, self._is_closed = threading.Lock(), False
        self.hear: Callable[[Progress], None] = lambda progress: None
        self.code: dict[str, str] = {}  # as a sandbox's, of them all

    def perform(
        self,
        task: Task,
        limits: Limits,
        *,
        serve: Callable[[Any], Any] | None = None,
        run: str = "",
    ) -> Any:
        """The task's outcome. A fault is returned, not raised, so that no scheduler retries it."""
        with self.borrow(run) as sandbox:
            try:
                outcome = sandbox.call(task, limits, serve, self.hear)
            except (ClaimError, RunError, Breakdown) as error:
                return error
            if task.job.shipments:
                if isinstance(task, Errand) and sandbox.printed():
                    return None  # so the check does it again, and has those lines for its note
                if isinstance(outcome, Result) and (printed := sandbox.printed()):
                    outcome.notes.append(f"The last that the code printed: {printed}")
                if isinstance(task, Check) and sandbox.gigabytes() > limits.gigabytes / 2:
                    sandbox.close()  # or the next statement would be blamed for this one's leak
            return outcome

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for sandbox in self._all:
            sandbox.close()

    @contextmanager
    def borrow(self, run: str = "") -> Iterator[Sandbox]:
        """A cluster outlives a run, and a sandbox would keep that run's modules as they were."""
        with self._lock:
            if self._is_closed:
                raise InterruptedError
            for stale in [idle for idle in self._idle if self._all[idle] != run]:
                self._idle.remove(stale)
                stale.close()
            sandbox = self._idle.pop() if self._idle else fresh_sandbox()
            self._all = {s: r for s, r in self._all.items() if s.is_open} | {sandbox: run}
        try:
            yield sandbox
        finally:
            with self._lock:
                self.code = self.code | sandbox.code
                if sandbox.is_open:
                    self._idle.append(sandbox)


@contextmanager
def pool_for(
    targets: Sequence[str],
    what_if: WhatIf | None,
    limits: Limits,
    meanwhile: Callable[[], object] = lambda: None,
) -> Iterator[Pool]:
    """Sandboxes for a command. A file whose top level hangs or crashes is refused here."""
    with closing(Pool()) as pool:
        for file in dict.fromkeys(files_named(targets, what_if)):
            with pool.borrow() as sandbox:
                try:
                    sandbox.begin(Load(file, what_if.fit if what_if else None), limits)
                    meanwhile()
                    sandbox.finish(limits)
                except Breakdown as breakdown:
                    raise ClaimError(f"{file} cannot be loaded: {breakdown.reason}") from None
        yield pool
