"""Tells a run that is slow from one that stops short of the limit, by following it much further.

While a method converges at a linear rate or like a power of T, doubling the steps takes at least
as much off the logarithm of the excess as the doubling before did. Otherwise the gains dwindle.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tightbound.core.claims import Claim
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.verification.limits.steering import CLEAR, excess_of
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner

_FURTHER = (8, 100, 1000)  # times the horizon; the first only to see whether it has arrived
_SAMPLES, _CLOSELY = 24, 1000  # steps read in each doubling, for the top of an oscillation
_DWINDLING = 0.95  # the share of its gain that a doubling keeps, up to which one run is enough
_STEADY = 0.999  # and up to which two are, if they agree


class Stall(NamedTuple):
    steps: int
    excess: float
    kept: float  # the share of its gain that the last doubling kept

    def is_clear(self, others: Iterable["Stall"]) -> bool:
        """A mix of two rates also dwindles a little, but by another share on each instance."""
        is_shared = any(2 / 3 < (1 - self.kept) / (1 - other.kept) < 3 / 2 for other in others)
        return self.kept < _DWINDLING or is_shared


def stall(theorem: Theorem, claim: Claim, example: Example) -> Stall | None:
    """Where the run has all but stopped gaining, if it has at two horizons far apart."""
    found: Stall | None = None
    for factor in _FURTHER:
        steps = min(factor * example.sizes["T"], theorem.given.longest_horizon)
        tops = _tops(
            Runner(theorem.replace(claim=claim, at={"T": steps})), example.at_horizon(steps)
        )
        if tops is None or (factor != _FURTHER[0] and not _kept(*tops) < _STEADY):
            return None
        earlier = found.kept if found and factor == _FURTHER[-1] else 0
        found = Stall(steps, tops[-1], max(_kept(*tops), earlier))
    return found


def _tops(runner: Runner, example: Example) -> list[float] | None:
    """A few samples may miss the top of a slow oscillation, so a stall is read again closely."""
    scope = runner.run(example)
    tops = _sampled_tops(runner, scope, _SAMPLES)
    return _sampled_tops(runner, scope, _CLOSELY) if tops and _kept(*tops) < _STEADY else tops


def _sampled_tops(runner: Runner, scope: Scope, samples: int) -> list[float] | None:
    """The largest excess in each of the last three doublings; None if one is lost in rounding."""
    steps, tops = scope.run.steps, []
    for last in (steps // 4, steps // 2, steps):
        # Half of them in a row, since a spread could fall in step with a cycle.
        spread = np.linspace(last // 2, last, samples // 2, dtype=int)
        chosen = {*spread.tolist(), *range(last // 2, min(last // 2 + _SAMPLES // 2, last))}
        evaluations = [runner.judge(scope.earlier(steps - step)) for step in chosen]
        excesses = [excess_of(runner.theorem.claim, r.measured, r.bound) for r in evaluations]
        tops.append(float(np.max(excesses)))
        if not CLEAR * max(evaluation.error for evaluation in evaluations) < tops[-1] < math.inf:
            return None
    return tops


def _kept(early: float, middle: float, late: float) -> float:
    """1 unless the geometric series of the gains to come falls short of a factor e."""
    before, now = math.log(early / middle), math.log(middle / late)
    if now <= 0:
        return 0.0
    return now / before if now**2 < before - now else 1.0
