"""Tells a worker's parent whether a user's code is getting on. The parent keeps the time."""

import signal
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

_INTERVAL = 0.25
_ORPHAN_AFTER = 10.0  # seconds past the limit, by when a parent would have stopped the process


@contextmanager
def heartbeat(
    files: Collection[str],
    limit: float,
    reason: str,
    run: Callable[[], object],
    beat: Callable[[str], None],
) -> Iterator[None]:
    """Each beat is "", or the `reason` if one run, or one call into the files, is still going on.

    `run` gives something that differs for each run, and None between runs.
    """
    thread, done = threading.get_ident(), threading.Event()

    def watch() -> None:
        before = None
        while not done.wait(_INTERVAL):
            _set_alarm(limit + _ORPHAN_AFTER)
            stack = traceback.walk_stack(sys._current_frames()[thread])
            own = [frame for frame, _ in stack if frame.f_code.co_filename in files]
            call = (running := run()) or (own[-1] if own else None)
            if call is None or call is not before:
                beat("")
            elif running:  # it has an instance to show, in place of a line
                beat(reason)
            else:
                beat(f"{Path(own[0].f_code.co_filename).name}, line {own[0].f_lineno}: {reason}")
            before = call

    watcher = threading.Thread(target=watch, daemon=True)
    _set_alarm(limit + _ORPHAN_AFTER)
    beat("")
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        _set_alarm(0)


def _set_alarm(seconds: float) -> None:
    """Compiled code can keep every thread from seeing that the parent is gone."""
    if sys.platform != "win32":
        # This timer counts the process's own work, and so stands still while it is suspended.
        signal.setitimer(signal.ITIMER_PROF, min(seconds, 1e8))
