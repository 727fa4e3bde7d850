"""Keeps an eye on each run of a user's code, so that a run that never ends can be named."""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from tightbound.core.theorem import Theorem
from tightbound.verification.resources import Limits, Stopwatch
from tightbound.verification.trials.evaluation import Evaluation
from tightbound.verification.trials.example import Example

_T = TypeVar("_T")

_GLANCE = 0.2


class Overtime(BaseException):
    """Raised inside a run that is over the time limit. `except Exception` does not swallow it."""


class Reader(Protocol):
    theorem: Theorem

    @property
    def mode(self) -> Mapping[str, bool]: ...

    def read_horizons(self, example: Example, horizons: Sequence[int]) -> list[Evaluation]: ...


@dataclass
class Host:
    """What the process that runs a check offers it. A worker overrides the methods."""

    time_limit: float = Limits.seconds

    def running(self, theorem: Theorem, example: Example | None) -> None:
        """A run of a user's code begins, or with None has ended."""

    def saw(self, theorem: Theorem, examples: Example, evaluation: Evaluation) -> None:
        """The search has tried this batch."""

    def begin(self, work: Callable[..., _T], theorem: Theorem, *arguments: Any) -> Callable[[], _T]:
        """What gives `work(theorem, *arguments)` when called. An idle worker may get there first.

        So the work depends on nothing else, and its arguments and its answer can be pickled.
        """
        return partial(work, theorem, *arguments)

    def read_each(
        self, runner: Reader, examples: Sequence[Example], horizons: Sequence[int]
    ) -> list[list[Evaluation]]:
        """Read independent examples, here or wherever there are idle workers."""
        return [runner.read_horizons(example, horizons) for example in examples]


host: ContextVar[Host] = ContextVar("host", default=Host())  # noqa: B039
_stopwatch = Stopwatch()
_deadlines: dict[int, float] = {}  # by thread
_lock = threading.Lock()
_watchdog: list[threading.Thread] = []


@contextmanager
def watched(theorem: Theorem, example: Example, share: float = 1) -> Iterator[None]:
    """`share` is how much of the time limit the run may take."""
    present, thread = host.get(), threading.get_ident()
    present.running(theorem, example.select(0) if example.batch else example)
    with _lock:
        # A batch that is slow is run again one by one, and only that decides.
        allowed = share * present.time_limit / (4 if example.batch else 1)
        _deadlines[thread] = _stopwatch.seconds() + allowed
        if not any(dog.is_alive() for dog in _watchdog):
            _watchdog[:] = [threading.Thread(target=_watch, daemon=True)]
            _watchdog[0].start()
    try:
        yield
    finally:
        with _lock:
            _deadlines.pop(thread, None)
        present.running(theorem, None)


def _watch() -> None:
    """Ends when it finds nothing to watch, so that a finished check leaves no thread behind."""
    while True:
        time.sleep(_GLANCE)
        with _lock:
            if not _deadlines:
                _watchdog.clear()
                return
            now = _stopwatch.seconds()
            for thread in [thread for thread, deadline in _deadlines.items() if deadline < now]:
                del _deadlines[thread]
                target, exception = ctypes.c_ulong(thread), ctypes.py_object(Overtime)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(target, exception)
