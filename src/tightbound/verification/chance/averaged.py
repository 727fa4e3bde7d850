"""Exact expectations, for a run that can list every way that chance could have fallen."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.rounded import Rounded, add, multiply
from tightbound.core.run import Run
from tightbound.core.scope import Scope


class Averaged(Scope):
    """An expression is its mean over the outcomes, and a condition must hold on all of them."""

    def __init__(self, scope: Scope, outcomes: Sequence[tuple[Array, Run]]) -> None:
        super().__init__(scope.at, scope.arithmetic, scope.run, scope.scrutiny)
        self.outcomes = [(p, self._beside(run.at, run)) for p, run in outcomes]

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
