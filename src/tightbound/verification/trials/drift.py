"""How runs that differ only by rounding part, step by step."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise

import numpy as np

from tightbound.core.arithmetic import as_float
from tightbound.core.scope import Scope
from tightbound.verification.trials.runner import Runner

_COMPARED = 2000  # steps
_APART, _LEAP, _JUMP = 10, 1e3, 1e7  # times the measure's rounding allowance


class Drift:
    """The first of the runs is over the bound."""

    def __init__(self, runner: Runner, runs: Sequence[Scope]) -> None:
        self._runs, self._measure = runs, runner.theorem.claim.measure
        evaluation, self._last = runner.judge(runs[0]), runs[0].run.steps
        self._excess = abs(evaluation.measured - evaluation.bound)
        self._stride = self._last // _COMPARED + 1
        self._steps = range(self._last, 0, -self._stride)[::-1]
        self._spread = cache(self._spread_and_allowance)

    def outgrows(self, allowances: float) -> bool:
        """At any step, since they may end together at a limit that the exact run never reaches."""
        each = map(self._spread, reversed(self._steps))
        return any(spread > min(allowances * error, self._excess / 10) for spread, error in each)

    def is_negligible(self) -> bool:
        return all(self._spread(step)[0] <= 1e-9 * self._excess for step in self._steps)

    def leaps(self) -> bool:
        """Whether they part much further from one compared step to the next."""
        each = [(0.0, 0.0), *map(self._spread, self._steps)]
        return any(now > _LEAP * max(before, error) for (before, _), (now, error) in pairwise(each))

    def begins_with_a_tie(self) -> bool:
        """A tie parts them at once, and either way is that of a nearby instance."""
        seen = next(filter(self._are_apart, self._steps), self._last)
        first = next(filter(self._are_apart, range(max(seen - self._stride, 0) + 1, seen)), seen)
        spread, allowance = self._spread(first)
        return spread > _JUMP * allowance

    def _are_apart(self, step: int) -> bool:
        spread, allowance = self._spread(step)
        return spread > _APART * allowance

    def _spread_and_allowance(self, step: int) -> tuple[float, float]:
        with suppress(Exception):  # a measure need not have a value at every step
            each = [run.earlier(self._last - step).evaluate(self._measure) for run in self._runs]
            spread = np.ptp([as_float(measure.value) for measure in each], axis=0)
            return float(np.max(spread)), float(np.max(each[0].error))
        return 0.0, 0.0
