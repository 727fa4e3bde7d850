"""How runs that differ only by rounding part, step by step."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise

import numpy as np

from tightbound.core.arithmetic import as_float
from tightbound.core.quantity import depends_on_run
from tightbound.core.scope import Scope
from tightbound.verification.trials.runner import Runner

_COMPARED = 2000  # steps
_APART, _LEAP, _JUMP = 10, 1e3, 1e7  # times the rounding allowance


class Drift:
    """The first of the runs is over the bound."""

    def __init__(self, runner: Runner, runs: Sequence[Scope]) -> None:
        self._runner, self._runs, claim = runner, runs, runner.theorem.claim
        self._sides = [side for side in (claim.measure, claim.bound) if depends_on_run(side)]
        self._excess, self._last = float(runner.judge(runs[0]).excess), runs[0].run.steps
        self._stride = self._last // _COMPARED + 1
        self._steps = range(self._last, 0, -self._stride)[::-1]
        self._spread = cache(self._spread_and_allowance)

    def outgrows(self, allowances: float) -> bool:
        """At any step, since they may end together at a limit that the exact run never reaches."""
        each = map(self._spread, reversed(self._steps))
        return any(spread > min(allowances * error, self._excess / 10) for spread, error in each)

    def is_negligible(self) -> bool:
        """Where a bound is tight, a run with many digits may exceed it by its own rounding."""
        most, others = 1e-9 * self._excess, map(self._runner.judge, self._runs[1:])
        return (
            self._excess > 0
            and np.ptp([self._excess, *(other.excess for other in others)]) <= most
            and all(self._spread(step)[0] <= most for step in self._steps)
        )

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
        spread = allowance = 0.0
        for side in self._sides:
            with suppress(Exception):  # a side need not have a value at every step
                each = [run.earlier(self._last - step).evaluate(side) for run in self._runs]
                spread += float(np.max(np.ptp([as_float(one.value) for one in each], axis=0)))
                allowance += float(np.max(each[0].error))
        return spread, allowance
