"""Scores a run in floats by how nearly it has settled beyond the bound."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.claims import AtLeast, Claim, Equal
from tightbound.core.eventually import Autonomous, Eventually
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.verification.limits.settling import Settling, settling
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner

CLEAR = 100  # times the rounding allowance, for an excess to be worth verifying
_MOST_FAILURES = 7  # in a row of one kind, after which that kind raises no alarm
STALL, _POINT, _CYCLE = range(3)


def excess_of(claim: Claim, measured: Array, bound: Array) -> Array:
    if isinstance(claim, Equal):
        return abs(measured - bound)
    return bound - measured if isinstance(claim, AtLeast) else measured - bound


def kind_of(seen: Settling) -> Array:
    return np.where(seen.period > 1, _CYCLE, np.where(seen.has_moved, _POINT, STALL))


class LimitRunner(Runner):
    """An evaluation's score is positive where the run seems to have settled beyond the bound.

    Its ratio is the excess at the end as a share of that at the start.
    """

    def __init__(self, theorem: Theorem) -> None:
        super().__init__(theorem)
        self.anytime = False
        self.claim = cast(Eventually, theorem.claim).inner
        self.failures: Counter[int] = Counter()
        self._plain = Runner(theorem.replace(claim=self.claim))

    def judge(self, scope: Scope, admitted: Array = True) -> Evaluation:
        return self.inspect(scope, admitted)[0]

    def read_each(
        self, examples: Sequence[Example], horizons: Sequence[int]
    ) -> list[list[Evaluation]]:
        # Another worker would know nothing of the failures so far.
        return [self.read_horizons(example, horizons) for example in examples]

    def inspect(self, scope: Scope, admitted: Array = True) -> tuple[Evaluation, Settling, Array]:
        """The evaluation, how the run settles, and whether it ends clearly beyond the bound."""
        run = scope.run
        end = self._plain.judge(scope, admitted)
        start = self._plain.judge(scope.earlier(run.steps))
        excess = excess_of(self.claim, end.measured, end.bound)
        left = np.fmax(excess - end.error, 0)
        at_first = abs(excess_of(self.claim, start.measured, start.bound))
        share = left / (at_first + end.error + 1e-300)
        lingering, is_clear = np.fmin(share, 1), excess > CLEAR * end.error

        orbit = as_float(cast(Autonomous, self.theorem.given).orbit(run))
        seen = settling(orbit, lingering, run.eps)
        # Climb first towards runs that are slow to die down, then towards those that close up.
        slowness = np.where(at_first > CLEAR * end.error, seen.persistence, -16)
        # Rewarding more would tune the run onto an unstable cycle, which traps nothing.
        closing = np.clip(np.log10(lingering / seen.closure), 0, 2)
        merit = np.nan_to_num(np.where(is_clear & (lingering > 1e-3), closing, slowness), nan=-16)
        trusted = [k for k in (STALL, _POINT, _CYCLE) if self.failures[k] < _MOST_FAILURES]
        alarm = is_clear & seen.is_settled & np.isin(kind_of(seen), trusted)
        # Coarse scores let a population stall, and so give the other families their turn.
        score = np.where(alarm, 1 + seen.is_exact + lingering, (merit.round(1) - 20) / 40)

        overflows = np.fmax.reduce(abs(orbit), axis=(0, 1)) > 1e100
        status = np.where(end.status == Status.BLURRED, Status.EVIDENCE, end.status)
        status = np.where(overflows & (status == Status.UNDEFINED), Status.EVIDENCE, status)
        share = np.where(at_first > CLEAR * end.error, share, np.nan)
        share = np.where(overflows & ~(excess <= 0), np.inf, share)
        counts = status == Status.EVIDENCE
        score, share = np.where(counts, score, -np.inf), np.where(counts, share, np.nan)
        return end._replace(score=score[()], ratio=share[()], status=status[()]), seen, is_clear
