"""Finite probability laws, from which chances and quantiles are exact."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, cumulative
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression
from tightbound.core.quantity import OfRun, Operator, Quantity, quantity
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run
from tightbound.core.scope import Scope


class Law(NamedTuple):
    """Outcomes lie along axis 0."""

    values: Array
    chances: Array

    def chance_at_most(self, limit: Rounded, rounding: float) -> Rounded:
        """Outcomes within rounding of the limit count, and add their chance to the error."""
        missing = [1] * (np.ndim(limit.value) + 1 - np.ndim(self.values))
        values, chances = (side.reshape(*side.shape, *missing) for side in self)
        slack = limit.error + rounding * (1 + abs(values))
        doubtful = (chances * (abs(values - limit.value) <= slack)).sum(axis=0)
        beyond = (chances * (values > limit.value + slack)).sum(axis=0)
        return Rounded(1 - beyond, abs(doubtful) + rounding * len(values))

    def quantile(self, level: Array, rounding: float) -> Rounded:
        """The least v with P(value ≤ v) ≥ level. The error is how far rounding could raise it."""
        order = np.argsort(-self.values, axis=0)
        values, chances = (np.take_along_axis(side, order, axis=0) for side in self)
        above, slack = cumulative(chances) - chances, rounding * len(values)
        low, high = (
            np.where(above <= 1 - level + margin, values, values[0]).min(axis=0)
            for margin in (slack, -slack)
        )
        return Rounded(low, high - low)


def is_distribution(masses: Array) -> bool:
    return bool(masses.min() >= 0 and abs(masses.sum() - 1) <= 1e-12)


def binomial_law(trials: int, chance: Array) -> Array:
    """The probability of 0, 1, ..., `trials` successes."""
    from scipy.special import gammaln, xlog1py, xlogy

    k = np.arange(trials + 1).reshape(-1, *[1] * np.ndim(chance))
    ways = gammaln(trials + 1) - gammaln(k + 1) - gammaln(trials - k + 1)
    law = np.exp(ways + xlogy(k, chance) + xlog1py(trials - k, -chance))
    return law / law.sum(axis=0)


def members(count: int) -> Array:
    """Row s says which of `count` points are in the set whose bits are s."""
    return (np.arange(2**count)[:, None] >> np.arange(count)) & 1


def law_of_points_seen(masses: Array, draws: int) -> Array:
    """For each set of points, the chance that a sample holds just those, by inclusion-exclusion."""
    chances = np.minimum(members(len(masses)) @ masses, 1) ** draws
    for bit in range(len(masses)):
        halves = chances.reshape(-1, 2, 2**bit, *masses.shape[1:])
        halves[:, 1] -= halves[:, 0]
    return chances


def draw_points(rng: np.random.Generator, masses: Array, draws: int) -> Array:
    """The indices of an i.i.d. sample, one row for each draw."""
    chosen = rng.random((draws, 1, *masses.shape[1:]))
    return (masses.cumsum(axis=0)[:-1] <= chosen).sum(axis=1)


class Risk(Quantity):
    """A random number in [0, 1] whose law over all samples is known."""

    law: Callable[[Any], Law]

    @classmethod
    def with_law(cls, name: str, compute: OfRun, law: OfRun, *, latex: str, words: str) -> Self:
        self = cls(name, compute, size=lambda run: 1, latex=latex, words=words, built_in=True)
        self.at_least, self.at_most, self.law = lambda run: 0, lambda run: 1, law
        return self

    def chance_within(self, limit: object) -> sympy.Expr:
        """The exact probability that it is at most `limit`, for a theorem's `exact=`."""
        return _chance_within(self, expression(limit, "the limit"))

    def quantile(self, level: object) -> Quantity:
        """The least value that it stays within with probability `level`. It is not random."""
        probability = expression(level, "the level")

        def from_law(run: Run) -> Rounded:
            return self.law(run).quantile(Scope(run.at).value(probability), run.allowance)

        def exactly(run: Run) -> Rounded:
            for symbol in probability.free_symbols:
                if symbol.name not in run.at:
                    raise ClaimError(f"{symbol} is unbound; add ranges={{{symbol}: (0, 1)}}")
            rounded: Rounded = run.remember((quantile, run.steps), lambda: from_law(run))
            return rounded

        quantile = quantity(
            f"{self.name}.quantile({probability})",
            rf"Q_{{{sympy.latex(probability)}}}\left[{self.latex}\right]",
            f"the exact ({probability})-quantile, over samples, of {self.words}",
            lambda run: exactly(run).value,
            size=lambda run: 1 + run.size_of_doubt(exactly(run).error),
            at_least=self.at_least,
            at_most=self.at_most,
        )
        return quantile


class _chance_within(Operator):
    template = r"\Pr\left[%s \le %s\right]"

    def compute(self, scope: Scope) -> Rounded:
        risk, limit = self.args
        law: Law = risk.law(scope.run)
        return law.chance_at_most(scope.evaluate(limit), scope.allowance)
