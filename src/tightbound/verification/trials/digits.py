"""Clears a user's code of an excess that only amplified rounding made, by rerunning it finely."""

from contextlib import suppress
from functools import cached_property, wraps
from typing import Any

from tightbound.core.arithmetic import with_digits
from tightbound.core.run import batched
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner, steps_of

_DIGITS = 50
_MOST_ENTRIES = 2000


class FineRerun:
    """Code that makes floats of its own, or fails on other numbers, is not cleared."""

    def __init__(self, runner: Runner) -> None:
        self._theorem, self.cleared = runner.theorem, 0
        theorem = runner.theorem
        self._applies = (
            theorem.given.precise
            and theorem.holds.sense == "always"
            and theorem.precision == "float64"
            and not (runner.is_trusted or runner.own_quantities or theorem.exists)
            and not (theorem.given.random or "rng" in theorem.keywords)
            and callable(theorem.algorithm)
            and not isinstance(theorem.algorithm, type)
        )

    def clears(self, example: Example) -> bool:
        steps = steps_of(self._theorem, example.sizes)
        if not self._applies or self._theorem.given.cost(steps, example.sizes) > _MOST_ENTRIES:
            return False
        with suppress(Exception, SystemExit):
            if example.family in self._theorem.given.families and self._runner.is_marked:
                scope = self._runner.run(example, with_digits(_DIGITS))
                evaluation, started = self._runner.judge(scope), scope.run.setup.started
                is_met = evaluation.status == Status.EVIDENCE and not evaluation.score > 0
                if is_met and started and not started.gave_floats:
                    self.cleared += 1
                    return True
        return False

    @cached_property
    def _runner(self) -> Runner:
        algorithm: Any = self._theorem.algorithm

        @wraps(algorithm)
        def marked(*inputs: Any, **keywords: Any) -> Any:
            return algorithm(*inputs, **keywords)

        return Runner(self._theorem.replace(algorithm=batched(marked)))
