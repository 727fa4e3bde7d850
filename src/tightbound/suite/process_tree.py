"""A process with those that it has started, and the memory that they hold."""

import time
from contextlib import suppress

import psutil

_CENSUS = 0.5  # seconds between searches for descendants, each of which reads every process


class ProcessTree:
    def __init__(self, pid: int) -> None:
        self._root = psutil.Process(pid)
        self._descendants: list[psutil.Process] = []
        self._their_bytes, self._counted_at = 0, time.monotonic()

    def gigabytes(self) -> float:
        with suppress(psutil.Error):
            if time.monotonic() - self._counted_at > _CENSUS:
                self._descendants = self._root.children(recursive=True)
                self._their_bytes = sum(map(_unshared_bytes, self._descendants))
                self._counted_at = time.monotonic()
            return (self._root.memory_info().rss + self._their_bytes) / 2**30
        return 0.0

    def is_stopped(self) -> bool:
        with suppress(psutil.Error):
            return self._root.status() == psutil.STATUS_STOPPED
        return False

    def kill_descendants(self) -> None:
        """Those last seen, even if they have left the process group."""
        for process in self._descendants:
            with suppress(psutil.Error):
                process.kill()


def _unshared_bytes(process: psutil.Process) -> int:
    """A fork's resident size would count its parent's memory again."""
    with suppress(psutil.Error):
        return int(process.memory_full_info().uss)
    return 0
