"""An expectation over nothing: the class draws no noise, and the algorithm asks for none."""

import random
from dataclasses import replace

import numpy as np

from tightbound.core.arithmetic import FLOAT, Arithmetic
from tightbound.core.blur import Blur
from tightbound.core.scope import Scope
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.runner import NoisyAfterAll, Runner, steps_of

_FEWEST_REPEATS, _MOST_REPEATS, _LATER_REPEATS = 32, 256, 4


class _WatchedRunner(Runner):
    def run(
        self, example: Example, arithmetic: Arithmetic = FLOAT, blur: Blur | None = None
    ) -> Scope:
        scope = super().run(example, arithmetic, blur)
        if not self.is_trusted:
            following = random.random(), np.random.random()
            random.seed(example.seed)
            np.random.seed(example.seed)
            if following != (random.random(), np.random.random()):
                raise NoisyAfterAll("the algorithm draws random numbers, so one run shows nothing")
        return scope


class RepeatingJudge(Judge):
    """A generator that a user's code makes for itself shows only in what the code does."""

    _is_broken = False  # then the claim is false, and all that follows only simplifies

    def confirm(self, example: Example) -> Confirmation | None:
        confirmation = super().confirm(example)
        if self.runner.is_trusted:
            return confirmation
        first = self.runner.read(example)
        for seed in range(self._repeats(example) if confirmation else _LATER_REPEATS):
            again = self.runner.read(replace(example, seed=seed))
            if not np.array_equal(again[:2], first[:2], equal_nan=True):
                raise NoisyAfterAll("the algorithm's runs differ, so one run shows nothing")
        self._is_broken |= confirmation is not None
        return confirmation

    def _repeats(self, example: Example) -> int:
        if self._is_broken:
            return _LATER_REPEATS
        each = Judge.cost(self, steps_of(self.theorem, example.sizes), example.sizes, 1)
        return int(np.clip(self.budget / each, _FEWEST_REPEATS, _MOST_REPEATS))


class NoiselessJudge(RepeatingJudge):
    """One run is the expectation, unless the code turns out to toss coins."""

    runner_type = _WatchedRunner
