"""Exact expectations, for a run that can list every way that chance could have fallen."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import sympy

from tightbound.core.arithmetic import FLOAT, Arithmetic, Array, as_float
from tightbound.core.blur import Blur
from tightbound.core.errors import NotOfferedError
from tightbound.core.rounded import Rounded, add, multiply
from tightbound.core.run import Run
from tightbound.core.scope import Scope
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.runner import NoisyAfterAll, Runner

_PARTS = 5  # into which its pasts typically split a batch
_CALLS = 3  # of the oracle in a step, as in variance reduction


class Averaged(Scope):
    """An expression is its mean over the outcomes, and a condition must hold on all of them."""

    def __init__(self, scope: Scope, outcomes: Sequence[tuple[Array, Run]]) -> None:
        super().__init__(scope.at, scope.arithmetic, scope.run, scope.scrutiny)
        self.outcomes = [(p, self._beside(run.at, run)) for p, run in outcomes]
        for _, each in self.outcomes:  # their errors add up, so they share the first look's tries
            each.blurs = math.ceil(self.blurs / len(outcomes))

    def scrutinised(self, scrutiny: int) -> Scope:
        return Averaged(super().scrutinised(scrutiny), [(p, s.run) for p, s in self.outcomes])

    def gave_nan(self) -> Array:
        return reduce(np.logical_or, (scope.gave_nan() for _, scope in self.outcomes))

    def is_tied(self, condition: sympy.Basic) -> Array:
        return reduce(np.logical_or, (scope.is_tied(condition) for _, scope in self.outcomes))

    def value(self, expression: sympy.Basic) -> Array:
        return self.evaluate(expression).value

    def _compute(self, expression: sympy.Basic) -> Rounded:
        terms = (
            multiply(Rounded(p, self.allowance * as_float(p)), scope.evaluate(expression), self.eps)
            for p, scope in self.outcomes
        )
        return reduce(lambda a, b: add(a, b, self.eps), terms)

    def holds(self, condition: sympy.Basic, *, within_rounding: bool = False) -> Array:
        each = (
            (as_float(p) == 0) | scope.holds(condition, within_rounding=within_rounding)
            for p, scope in self.outcomes
        )
        return reduce(np.logical_and, each)


class _AveragingRunner(Runner):
    is_exact_mean = True

    def run(
        self, example: Example, arithmetic: Arithmetic = FLOAT, blur: Blur | None = None
    ) -> Scope:
        scope = super().run(example, arithmetic, blur)
        if not (outcomes := scope.run.outcomes()):
            raise self.unlisted()
        return Averaged(scope, outcomes)

    def unlisted(self) -> Exception:
        return NotOfferedError("a list of its outcomes")


class AveragingJudge(Judge):
    """Counts only the instances whose expectation is exact."""

    runner_type = _AveragingRunner


class _ListingRunner(_AveragingRunner):
    def unlisted(self) -> Exception:
        return NoisyAfterAll("the last step has too many outcomes to list")


class ListingJudge(Judge):
    """For a claim given the past, until a step turns up that has to be sampled."""

    runner_type = _ListingRunner

    def cost(self, steps: int, sizes: Mapping[str, int], count: int) -> float:
        if not self.runner.batched:
            return super().cost(steps, sizes, count)
        return _PARTS * super().cost(_CALLS * steps, sizes, count)
