"""Work that a check will need, and that an idle worker may do meanwhile.

The check takes back whatever has not been begun when it is needed, and does again whatever failed.
So its result is the same on any number of cores.
"""

import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from threading import Event, get_ident
from typing import Any

from tightbound.suite.tasks import Declare, Errand, Task

_QUICK = 0.3  # seconds. A check that ends by then starts no other worker.


class Errands:
    """Those of one check. Its worker calls the public methods, but for `close`."""

    def __init__(
        self, helpers: Executor, perform: Callable[[Task], Any], idle: Callable[[], int]
    ) -> None:
        self._helpers, self._perform, self.idle = helpers, perform, idle
        self._outcomes: dict[int, Future[Any]] = {}
        self._ready: set[int] = set()  # the helpers whose workers have the statement
        self._ended, self._slow_from = Event(), time.monotonic() + _QUICK

    def offer(self, errand: Errand) -> int:
        """Returns the number by which to collect it."""
        outcome: Future[Any] = Future()
        self._outcomes[id(outcome)] = outcome
        self._helpers.submit(self._attempt, errand, outcome)
        return id(outcome)

    def collect(self, number: int) -> Any:
        """None, if it was not begun or has failed."""
        outcome = self._outcomes.pop(number)
        return None if outcome.cancel() else outcome.result()

    def close(self) -> None:
        for outcome in self._outcomes.values():
            outcome.cancel()
        self._ended.set()

    def _attempt(self, errand: Errand, outcome: Future[Any]) -> None:
        self._ended.wait(self._slow_from - time.monotonic())
        if get_ident() not in self._ready and not outcome.cancelled():
            self._perform(Declare(errand.job))  # nobody is to wait for a worker to start
            self._ready.add(get_ident())
        if outcome.set_running_or_notify_cancel():
            answer = None
            with suppress(Exception):
                answer = self._perform(errand)
            outcome.set_result(None if isinstance(answer, Exception) else answer)
