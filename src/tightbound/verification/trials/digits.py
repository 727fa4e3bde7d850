"""Clears code of an excess that only amplified rounding made, by rerunning it finely."""

from contextlib import suppress
from functools import cached_property, wraps
from typing import Any

import numpy as np

from tightbound.core.arithmetic import EPS, with_digits
from tightbound.core.run import batched
from tightbound.verification.trials.confirm import MOST_DIGITS, perturbed
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner, steps_of

_DIGITS = 50  # and one for each step, which may amplify rounding tenfold
_FOR_AN_ALARM, _FOR_A_WITNESS = 2000, 200_000  # the most array entries
_COMPARED, _SETTLED = 200, 10  # steps in all, and those of them in a row within the bound


class FineRerun:
    """Code that makes floats of its own, or fails on other numbers, cannot be rerun."""

    def __init__(self, runner: Runner) -> None:
        self._in_floats, self._theorem, self.cleared = runner, runner.theorem, 0
        theorem = runner.theorem
        self._applies = (
            theorem.holds.sense == "always"
            and theorem.precision == "float64"
            and not (theorem.exists or theorem.given.random or "rng" in theorem.keywords)
            and callable(theorem.algorithm)
            and not isinstance(theorem.algorithm, type)
        )

    def clears(self, example: Example) -> bool | None:
        """An alarm of the search, which then goes on. None if it was not rerun."""
        if not self._applies or self._in_floats.is_trusted or self._in_floats.own_quantities:
            return None
        is_cleared = self._meets_bound(example, _FOR_AN_ALARM)
        self.cleared += bool(is_cleared)
        return is_cleared

    def doubt(self, example: Example) -> str:
        """About a witness that only floats have confirmed. There is one, so it may cost seconds."""
        is_met = self._applies and self._meets_bound(example, _FOR_A_WITNESS)
        if is_met is None and self._drifts(example):
            return "runs that differ only by rounding drift far apart on the way"
        return "the same run meets it with many digits" if is_met else ""

    def _meets_bound(self, example: Example, most_entries: int) -> bool | None:
        """None if it cannot be rerun."""
        steps, given = steps_of(self._theorem, example.sizes), self._theorem.given
        if not given.precise or given.cost(steps, example.sizes) > most_entries:
            return None
        with suppress(Exception, SystemExit):
            if example.family in given.families and self._runner.is_marked:
                scope = self._runner.run(example, with_digits(min(_DIGITS + steps, MOST_DIGITS)))
                evaluation, started = self._runner.judge(scope), scope.run.setup.started
                is_read = evaluation.status == Status.EVIDENCE or evaluation.score > 0
                if is_read and started and not started.gave_floats:
                    return not evaluation.score > 0
        return None

    def _drifts(self, example: Example) -> bool:
        """Whether neighbouring runs that were within the bound part by degrees, and far.

        They may end together all the same, on a cycle that the exact run never reaches. A tie parts
        them at once, and chaos while they are beyond the bound.
        """
        runner, rng = self._in_floats, np.random.default_rng(0)
        with suppress(Exception, SystemExit):
            scopes = [runner.run(perturbed(runner, example, 4 * EPS, rng)) for _ in range(4)]
            evaluation, steps = runner.judge(scopes[0]), scopes[0].run.steps
            over, has_begun = evaluation.measured - evaluation.bound, False
            excess, side, within = abs(over), np.sign(over), 0
            for back in reversed(range(0, steps, steps // _COMPARED + 1)):
                each = [s.earlier(back).evaluate(self._theorem.claim.measure) for s in scopes]
                spread = np.max(np.ptp([measure.value for measure in each], axis=0))
                if spread > excess / 10:
                    return has_begun
                within = within + 1 if np.all(side * (each[0].value - evaluation.bound) < 0) else 0
                is_parting = max(np.max(each[0].error), 1e-6 * excess) < spread < excess / 1e3
                has_begun |= bool(is_parting and within >= _SETTLED)
        return False

    @cached_property
    def _runner(self) -> Runner:
        algorithm: Any = self._theorem.algorithm

        @wraps(algorithm)
        def marked(*inputs: Any, **keywords: Any) -> Any:
            return algorithm(*inputs, **keywords)

        return Runner(self._theorem.replace(algorithm=batched(marked)))
