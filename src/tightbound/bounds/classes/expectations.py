"""Expectations of a formula over one random variable, by summation."""

from typing import Any, ClassVar

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, exp, log
from tightbound.core.quantity import Operator
from tightbound.core.rounded import Rounded, multiply
from tightbound.core.scope import Scope

z = sympy.Symbol("z", real=True)  # a sample
heads = sympy.Symbol("k", integer=True, nonnegative=True)

_PER_UNIT, _REACH = 12, 9  # the normal law's nodes: so many per unit, so many units either way


def normal_density(u: sympy.Expr) -> sympy.Expr:
    return sympy.exp(-(u**2) / 2) / sympy.sqrt(2 * sympy.pi)


class _Expectation(Operator):
    """The first argument is a formula in `variable`, and the others set its law."""

    variable: ClassVar[sympy.Symbol]
    reads_run = False

    @property
    def free_symbols(self) -> set[sympy.Basic]:
        return set().union(*(argument.free_symbols for argument in self.args)) - {self.variable}

    def _eval_derivative(self, symbol: sympy.Symbol) -> Any:
        if any(argument.has(symbol) for argument in self.args[1:]):
            return None
        return self.func(self.args[0].diff(symbol), *self.args[1:])

    def _on_new_axis(self, scope: Scope, values: Array) -> Array:
        """The values in the scope's arithmetic, on an axis before all others."""
        axes = max(np.ndim(v.value if isinstance(v, Rounded) else v) for v in scope.at.values())
        return scope.arithmetic.convert(values).reshape(-1, *[1] * axes)

    def _terms(self, scope: Scope, points: Rounded, weights: Rounded) -> Rounded:
        values = scope.binding({self.variable.name: points}).evaluate(self.args[0])
        terms = multiply(weights, values, len(weights.value) * scope.eps)
        return Rounded(*np.broadcast_arrays(*terms))


class over_normal(_Expectation):
    """`over_normal(formula, m)` is the formula's expectation for `z` drawn from N(m, 1).

    The formula must be smooth, and grow no faster than a polynomial. The trapezoidal rule then
    converges geometrically, and its error is counted with the rounding.
    """

    variable = z
    template = r"\mathbb{E}_z\left[%s \mid z \sim N(%s, 1)\right]"

    def in_closed_form(self) -> sympy.Expr | None:
        """For a polynomial in z, from the moments of the normal law. A proof uses this."""
        formula, centre = self.args
        logarithms = {e: sympy.expand_log(e) for e in formula.atoms(sympy.log)}
        polynomial = formula.xreplace(logarithms).xreplace({z: centre + z}).as_poly(z)
        if polynomial is None or centre.has(z):
            return None
        terms = polynomial.terms()
        return sympy.Add(*(c * sympy.factorial2(n - 1) for (n,), c in terms if n % 2 == 0))

    def compute(self, scope: Scope) -> Rounded:
        nodes = np.arange(-_PER_UNIT * _REACH, _PER_UNIT * _REACH + 1)
        offsets, centre = self._on_new_axis(scope, nodes) / _PER_UNIT, scope.evaluate(self.args[1])
        density = exp(-offsets * offsets / 2)
        weights = Rounded(density / density.sum(), 0.0)
        points = Rounded(
            centre.value + offsets, centre.error + scope.eps * (centre.magnitude + _REACH)
        )
        terms = self._terms(scope, points, weights)
        total = terms.value.sum(axis=0)
        # Half of the nodes give a far worse rule, so the difference overstates this one's error.
        coarseness = Rounded(total - 2 * terms.value[::2].sum(axis=0), 0.0).magnitude
        tails = _PER_UNIT * (terms.magnitude[0] + terms.magnitude[-1])
        return Rounded(total, terms.error.sum(axis=0) + coarseness + tails)


class over_binomial(_Expectation):
    """`over_binomial(formula, T, p)` is its expectation for the number of `heads` in T tosses."""

    variable = heads
    template = r"\mathbb{E}_k\left[%s \mid k \sim \mathrm{Bin}(%s, %s)\right]"

    def compute(self, scope: Scope) -> Rounded:
        tosses = round(float(scope.value(self.args[1])))
        k = self._on_new_axis(scope, np.arange(tosses + 1))
        p, q = scope.evaluate(self.args[2]), scope.evaluate(1 - self.args[2])
        # In logarithms, since the binomial coefficients overflow from about 1,000 tosses.
        log_choose = np.cumsum(np.concatenate([k[:1], log(k[:0:-1] / k[1:])]), axis=0)
        chances = Rounded(exp(log_choose + k * log(p.value) + (tosses - k) * log(q.value)), 0.0)
        logs = tosses - np.log(p.magnitude * q.magnitude)
        doubt = tosses * (p.error / p.magnitude + q.error / q.magnitude + scope.eps * logs)
        terms = self._terms(
            scope, Rounded(k, 0.0), chances._replace(error=doubt * chances.magnitude)
        )
        return Rounded(terms.value.sum(axis=0), terms.error.sum(axis=0))
