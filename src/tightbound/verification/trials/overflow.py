"""Tells a formula that has no value from one whose value floats lost on the way."""

from collections.abc import Mapping

import numpy as np
import sympy

from tightbound.core.arithmetic import FLOAT, Array
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run
from tightbound.core.scope import Scope

_NEVER_ZERO = (sympy.Pow, sympy.exp, sympy.Mul)
_NOT_OF_NUMBERS = (sympy.Piecewise, sympy.Derivative)


def leaves_floats(formula: sympy.Basic, scope: Scope) -> Array:
    """Where a part of a formula in symbols overflows or underflows, as in 2ⁿ/3ⁿ."""
    lost: list[Array] = [np.False_]
    _Watchful(scope.at, scope.run, formula, lost).evaluate(formula)
    return np.any(np.broadcast_arrays(*lost), axis=0)


class _Watchful(Scope):
    def __init__(
        self, at: Mapping[str, Array], run: Run, whole: sympy.Basic, lost: list[Array]
    ) -> None:
        super().__init__(at, FLOAT, run)
        self._whole, self._lost = whole, lost

    def binding(self, names: Mapping[str, Array]) -> Scope:
        return _Watchful({**self.at, **names}, self.run, self._whole, self._lost)

    def _compute(self, expression: sympy.Basic) -> Rounded:
        result = super()._compute(expression)
        is_step = isinstance(expression, (*_NEVER_ZERO, sympy.Function))
        if is_step and not isinstance(expression, _NOT_OF_NUMBERS) and expression != self._whole:
            is_lost = np.isinf(result.value)
            is_lost = is_lost | ((result.value == 0) & isinstance(expression, _NEVER_ZERO))
            for value in (self.evaluate(argument).value for argument in expression.args):
                is_lost = is_lost & np.isfinite(value) & (value != 0)
            self._lost.append(is_lost)
        return result
