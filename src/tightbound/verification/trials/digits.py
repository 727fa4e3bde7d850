"""Clears code of an excess that only amplified rounding made, by rerunning it finely."""

from contextlib import suppress
from functools import cached_property, wraps
from typing import Any

from tightbound.core.arithmetic import with_digits
from tightbound.core.run import batched
from tightbound.verification.trials.confirm import MOST_DIGITS
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner, steps_of

_DIGITS = 50  # and one for each step, which may amplify rounding tenfold
_FOR_AN_ALARM, _FOR_A_WITNESS = 2000, 200_000  # the most array entries


class FineRerun:
    """Code that makes floats of its own, or fails on other numbers, is not cleared."""

    def __init__(self, runner: Runner) -> None:
        self._theorem, self.cleared = runner.theorem, 0
        theorem = runner.theorem
        self._applies = (
            theorem.given.precise
            and theorem.holds.sense == "always"
            and theorem.precision == "float64"
            and not (theorem.exists or theorem.given.random or "rng" in theorem.keywords)
            and callable(theorem.algorithm)
            and not isinstance(theorem.algorithm, type)
        )
        self._screens = not (runner.is_trusted or runner.own_quantities)

    def clears(self, example: Example) -> bool:
        """An alarm of the search, which then goes on."""
        is_cleared = self._screens and self._meets_bound(example, _FOR_AN_ALARM)
        self.cleared += is_cleared
        return is_cleared

    def overturns(self, example: Example) -> bool:
        """A witness that only floats have confirmed. There is one, so it may cost seconds."""
        return self._meets_bound(example, _FOR_A_WITNESS)

    def _meets_bound(self, example: Example, most_entries: int) -> bool:
        steps = steps_of(self._theorem, example.sizes)
        if not self._applies or self._theorem.given.cost(steps, example.sizes) > most_entries:
            return False
        with suppress(Exception, SystemExit):
            if example.family in self._theorem.given.families and self._runner.is_marked:
                scope = self._runner.run(example, with_digits(min(_DIGITS + steps, MOST_DIGITS)))
                evaluation, started = self._runner.judge(scope), scope.run.setup.started
                is_met = evaluation.status == Status.EVIDENCE and not evaluation.score > 0
                return bool(is_met and started and not started.gave_floats)
        return False

    @cached_property
    def _runner(self) -> Runner:
        algorithm: Any = self._theorem.algorithm

        @wraps(algorithm)
        def marked(*inputs: Any, **keywords: Any) -> Any:
            return algorithm(*inputs, **keywords)

        return Runner(self._theorem.replace(algorithm=batched(marked)))
