"""How much time and memory a user's code may take."""

import time
from dataclasses import dataclass

COLLECT_AFTER = 50_000  # new objects. At Python's own 700, imports take a fifth longer.
_LONGEST_LOOK = 1.0  # seconds between two looks at a stopwatch, on a busy machine


@dataclass(frozen=True)
class Limits:
    seconds: float = 30.0  # for one run of an algorithm on one instance
    gigabytes: float = 4.0  # for one worker process, with those that it starts


def overtime_reason(time_limit: float) -> str:
    return (
        f"one run took over {time_limit:g} s; look for a loop that never yields, "
        "or raise --time-limit"
    )


class Stopwatch:
    """Counts the time that the process was awake. It must be read a few times a second.

    A long gap between readings in which the process did no work was a suspension.
    """

    def __init__(self) -> None:
        self._seconds = 0.0
        self._clock, self._work = time.monotonic(), time.process_time()

    def seconds(self) -> float:
        clock, work = time.monotonic(), time.process_time()
        gap = clock - self._clock
        self._seconds += gap if gap <= _LONGEST_LOOK else min(gap, work - self._work)
        self._clock, self._work = clock, work
        return self._seconds
