"""Limits on an expression that hold on every run of an instance, by interval arithmetic."""

from contextlib import suppress
from functools import reduce

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.operators import norm, previous
from tightbound.core.quantity import Quantity, depends_on_run
from tightbound.core.scope import Scope

Span = tuple[Array, Array]

_UNKNOWN: Span = (-np.inf, np.inf)
_INCREASING = {
    sympy.Add: np.add,
    sympy.Max: np.maximum,
    sympy.Min: np.minimum,
}


def sure_limits(formula: sympy.Basic, scope: Scope, before: Scope | None = None) -> Span:
    """Infinite where nothing is known.

    `before` has the instance but no run and no noise, so what it can evaluate is not random.
    """
    if not depends_on_run(formula):
        return (as_float(scope.value(formula)),) * 2
    if before is not None:
        with suppress(Exception):
            value = as_float(before.value(formula))
            if np.all(value == as_float(scope.value(formula))):
                return value, value
    if isinstance(formula, Quantity):
        low, high = formula.at_least, formula.at_most
        return (
            -np.inf if low is None else scope.declared(low),
            np.inf if high is None else scope.declared(high),
        )
    if isinstance(formula, norm):
        return 0.0, np.inf
    if isinstance(formula, previous):
        if scope.run.setup.past is not None:  # then all before the last step is fixed
            return (as_float(scope.value(formula)),) * 2
        return sure_limits(formula.args[0], scope.earlier(1))
    arguments = formula.args
    if not isinstance(formula, (*_INCREASING, sympy.Mul, sympy.Pow, sympy.Abs, sympy.exp)):
        return _UNKNOWN
    return _combine(formula, [sure_limits(part, scope, before) for part in arguments])


def _combine(formula: sympy.Basic, spans: list[Span]) -> Span:
    if join := _INCREASING.get(type(formula)):
        return reduce(join, (low for low, _ in spans)), reduce(join, (high for _, high in spans))
    if isinstance(formula, sympy.Mul):
        return reduce(_product, spans)
    low, high = spans[0]
    if isinstance(formula, sympy.exp):
        return np.exp(low), np.exp(high)
    if isinstance(formula, sympy.Abs) or formula.exp.is_even:
        low, high = np.maximum(np.maximum(low, -high), 0.0), np.maximum(-low, high)
    if isinstance(formula, sympy.Abs):
        return low, high
    # Over a base that is not negative, a power is monotone in each argument.
    least, most = _hull([np.power(base, exponent) for base in (low, high) for exponent in spans[1]])
    return np.where(low >= 0, least, -np.inf), np.where(low >= 0, most, np.inf)


def _product(a: Span, b: Span) -> Span:
    return _hull([np.where((x == 0) | (y == 0), 0.0, x * y) for x in a for y in b])


def _hull(corners: list[Array]) -> Span:
    return reduce(np.minimum, corners), reduce(np.maximum, corners)
