"""Which evaluations of a search get a check that costs several runs."""

from collections import Counter

import numpy as np

from tightbound.core.arithmetic import Array

_GAIN, _LEAST_GAIN = 0.25, 1e-6  # of a record: a share of its distance from the bound, and outright


class SpotChecks:
    """A family's first evaluations, a steady share of the rest, and each that is a clear record.

    A climb would exploit a fault, and so set records.
    """

    def __init__(self, first: int) -> None:
        self._first, self._seen = first, Counter[str]()
        self._records: dict[str, float] = {}

    def due(self, family: str, scores: Array, every: int) -> set[int]:
        """The instances of this evaluation to check. `scores` has one for each."""
        seen = self._seen[family] = self._seen[family] + 1
        best, record = int(scores.argmax()), self._records.get(family)
        score = float(scores.flat[best])
        # Any instance gets a turn, since one whose score is understated would never lead.
        turn, wait = divmod(seen, 1 if seen <= self._first else every)
        columns = set() if wait else {turn % scores.size}
        if score > (-np.inf if record is None else record + _GAIN * abs(record) + _LEAST_GAIN):
            self._records[family] = score
            columns.add(best)
        return columns
