"""Clears code of an excess that only amplified rounding made, by rerunning it finely."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, wraps
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.arithmetic import EPS, is_exact
from tightbound.core.blur import Blur
from tightbound.core.eventually import Eventually
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import batched
from tightbound.core.scope import Scope
from tightbound.verification.trials.confirm import MOST_DIGITS, perturbed
from tightbound.verification.trials.drift import Drift
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.nearly_exact import nearly_exact
from tightbound.verification.trials.runner import Runner, steps_of
from tightbound.vmap.stand_ins import rebound

_DIGITS = 50  # and one for each step, which may amplify rounding tenfold
_FOR_AN_ALARM, _FOR_A_WITNESS = 2000, 200_000  # the most array entries
_NEIGHBOURS = 4
_BESIDE = 1e-8  # a relative move that is far beyond rounding, and keeps nearly any excess
_GRIDS = (0.3, 0.7, 1.9)  # of the rounding allowance
_FAR, _STEADY = 1e4, 100  # times the rounding allowance


class _Rerun(NamedTuple):
    scope: Scope
    meets_bound: bool


class _KeepingDigits(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, float)

    def __call__(cls, value: Any = 0.0) -> Any:
        return np.asarray(value).item() if is_exact(value) else float(value)


class _Real(metaclass=_KeepingDigits):
    """Stands in for `float`, as a function and as a dtype."""

    dtype = np.dtype(object)


class FineRerun:
    """Code that makes floats other than by `float`, or fails on other numbers, cannot be rerun."""

    def __init__(self, runner: Runner) -> None:
        self._in_floats, self._theorem, self.cleared = runner, runner.theorem, 0
        self.has_doubted = False  # then only a steady run is confirmed
        theorem = runner.theorem
        self._applies = (
            theorem.holds.sense == "always"
            and theorem.precision == "float64"
            and not (theorem.exists or theorem.given.random or "rng" in theorem.keywords)
            and callable(theorem.algorithm)
            and not isinstance(theorem.algorithm, type)
            and not theorem.given.measures_rounding
        )

    def clears(self, example: Example) -> bool | None:
        """An alarm of the search, which then goes on. None if it was not rerun."""
        if not self._applies or self._in_floats.is_trusted or self._in_floats.own_quantities:
            return None
        # Many digits never underflow, so a loop that halves a step may never end.
        fine = self._rerun(example, _FOR_AN_ALARM, self._digits(example), time_share=0.1)
        if fine is None:
            return None
        self.cleared += fine.meets_bound
        return fine.meets_bound

    def doubt(self, example: Example, *, is_in_floats: bool) -> str:
        """About a confirmed witness. There is one, so it may cost seconds."""
        if not self._applies or isinstance(self._theorem.claim, Eventually):
            return ""
        if self._rests_on_a_residue(example):
            return "not where the oracle's answers that are 0 but for rounding are made 0"
        drift = self._drift(example)
        drifts = drift is not None and drift.outgrows(_FAR)
        is_tie = drift is not None and drifts and drift.begins_with_a_tie()
        # Superlinear convergence uses up any few digits within a step.
        fine = (drifts or is_in_floats) and self._rerun(example, _FOR_A_WITNESS, MOST_DIGITS)
        if fine and fine.meets_bound:
            return "the same run meets it with many digits"
        if fine and self._are_one_run(self._in_floats.run(example), fine.scope):
            return ""
        if is_tie:
            stands = self._fails_beside_the_tie(example)
        elif fine:  # Many digits may drift too, only later. Then fewer go another way.
            coarse = self._rerun(example, _FOR_A_WITNESS, self._digits(example) // 2)
            stands = bool(
                coarse and Drift(self._in_floats, [fine.scope, coarse.scope]).is_negligible()
            )
        else:
            stands = not drifts
        return "" if stands else "runs that differ only by rounding drift far apart on the way"

    def _are_one_run(self, in_floats: Scope, fine: Scope) -> bool:
        return not Drift(self._in_floats, [in_floats, fine]).outgrows(_FAR)

    def _fails_beside_the_tie(self, example: Example) -> bool:
        """A small move settles a true tie, but not numbers that rounding has merged."""
        runner, rng = self._in_floats, np.random.default_rng(0)
        with suppress(Exception, SystemExit):
            moved = (perturbed(runner, example, _BESIDE, rng) for _ in range(_NEIGHBOURS))
            return any(runner.read(e).score > 0 and self.is_steady(e) for e in moved)
        return False

    def _digits(self, example: Example) -> int:
        return min(_DIGITS + steps_of(self._theorem, example.sizes), MOST_DIGITS)

    def _rerun(
        self, example: Example, most_entries: int, digits: int, time_share: float = 1
    ) -> _Rerun | None:
        """None if it cannot be made, or is over the bound after a cast that may have caused it."""
        steps, given = steps_of(self._theorem, example.sizes), self._theorem.given
        if not given.precise or given.cost(steps, example.sizes) > most_entries:
            return None
        with suppress(Exception, SystemExit):
            if example.family in given.families and self._runner.is_marked:
                arithmetic, casts = nearly_exact(digits)
                casts.clear()
                self._runner.time_share = time_share
                scope = self._runner.run(example, arithmetic)
                evaluation, started = self._runner.judge(scope), scope.run.setup.started
                is_over = bool(evaluation.score > 0)
                is_read = not casts if is_over else evaluation.status == Status.EVIDENCE
                if is_read and started and not started.gave_floats:
                    return _Rerun(scope, not is_over)
        return None

    def is_steady(self, example: Example) -> bool:
        """Stricter than `doubt`, since a search would find the gaps in that."""
        drift = self._drift(example)
        return not (drift is None or drift.outgrows(_STEADY) or self._rests_on_a_residue(example))

    def _rests_on_a_residue(self, example: Example) -> bool:
        """A sign or a normalised step magnifies what is left of a 0, however many the digits."""
        runner = self._in_floats
        with suppress(Exception, SystemExit):
            grids = (Blur(k * ROUNDING * EPS, spares_whole=True, snaps=True) for k in _GRIDS)
            for snapped in (runner.run(example, blur=grid) for grid in grids):
                evaluation = runner.judge(snapped)
                is_within = evaluation.status == Status.EVIDENCE and not evaluation.score > 0
                # What grows by degrees may be small in earnest, and many digits can tell.
                if is_within and Drift(runner, [runner.run(example), snapped]).leaps():
                    return True
        return False

    def _drift(self, example: Example) -> Drift | None:
        """Neighbours may settle on the same floats, so the oracle's answers are moved as well."""
        runner, rng = self._in_floats, np.random.default_rng(0)
        blur = Blur(4 * EPS, spares_whole=True)
        with suppress(Exception, SystemExit):
            moved = (perturbed(runner, example, 4 * EPS, rng) for _ in range(_NEIGHBOURS))
            nearby = (replace(e, symbols=example.symbols) for e in moved)  # √(1 − γ) is steep at 1
            return Drift(runner, [runner.run(example), *(runner.run(e, blur=blur) for e in nearby)])
        return None

    @cached_property
    def _runner(self) -> Runner:
        algorithm = rebound(self._theorem.algorithm, {id(float): _Real})

        @wraps(algorithm)
        def marked(*inputs: Any, **keywords: Any) -> Any:
            return algorithm(*inputs, **keywords)

        return Runner(self._theorem.replace(algorithm=batched(marked)))
