"""Ends a worker whose user's code is stuck outside a run, as a quantity or a family may be."""

import signal
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from tightbound.verification.resources import Stopwatch

_GLANCE = 0.25
_GRACE = 2.0  # a run's own watch goes first, since it can name the instance
_PATIENCE = 10.0  # with a thread that gets no turn


@contextmanager
def stalls_reported(
    files: Collection[str], seconds: float, report: Callable[[str], None]
) -> Iterator[None]:
    """`report` is given the place of any call into the named files that outlasts the limit."""
    thread, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        entered, since, stopwatch = None, 0.0, Stopwatch()
        while not done.wait(_GLANCE):
            # Compiled code can keep every thread from running. Then the system ends the process.
            _set_alarm(seconds + _PATIENCE)
            own = _own_frames(sys._current_frames()[thread], files)
            if not own or own[-1] is not entered:
                entered, since = own[-1] if own else None, stopwatch.seconds()
            elif stopwatch.seconds() - since > seconds + _GRACE:
                report(f"{Path(own[0].f_code.co_filename).name}, line {own[0].f_lineno}")
                return

    watcher = threading.Thread(target=watch, daemon=True)
    _set_alarm(seconds + _PATIENCE)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        _set_alarm(0)


def _own_frames(top: FrameType, files: Collection[str]) -> list[FrameType]:
    """From the innermost outwards."""
    return [frame for frame, _ in traceback.walk_stack(top) if frame.f_code.co_filename in files]


def _set_alarm(seconds: float) -> None:
    if sys.platform != "win32":
        # This timer counts the process's own work, and so stands still while it is suspended.
        signal.setitimer(signal.ITIMER_PROF, min(seconds, 1e8))
