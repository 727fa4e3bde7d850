"""The maximum of affine functions, smoothed, and evaluated exactly.

A worst case makes many pieces tie, which is where floats would go wrong by far more than the
rounding that a check allows for. So the work is done in rationals, whatever comes in.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, as_float, is_exact


def rational(values: Array) -> Array:
    def one(value: Any) -> Fraction:
        if hasattr(value, "man_exp"):  # a many-digit float
            mantissa, exponent = value.man_exp
            return (1 if value > 0 else -1) * int(mantissa) * Fraction(2) ** int(exponent)
        return Fraction(value)

    return np.frompyfunc(one, 1, 1)(values)


def in_rationals(
    function: Callable[[Array], Array], *, is_vector: bool
) -> Callable[[Array], Array]:
    """`function`, for a point in any arithmetic. Its result is rounded once, at the end."""

    def wrapped(u: Array) -> Array:
        if not (abs(as_float(u)) < 1e100).all():
            return np.full(np.shape(u) if is_vector else (), np.nan)[()]
        result = function(rational(u))
        if not is_exact(u):
            return as_float(result)
        return np.frompyfunc(lambda r: (0 * u[0] + r.numerator) / r.denominator, 1, 1)(result)

    return wrapped


class Envelope:
    """E(u) = the maximum over weights w in the simplex of w·(Au − b) − τ‖Aᵀw‖²/2.

    For any A and b it is convex, its gradient Aᵀw is (1/τ)-Lipschitz, and where A's first row and
    b's first entry are zero and b ≥ 0, its minimum is 0 at the origin.
    """

    def __init__(self, slopes: Array, offsets: Array, tau: Fraction) -> None:
        # Over one denominator, since products of whole numbers are far quicker than of fractions.
        self._slopes, self._unit = _over_one_denominator(slopes)
        self._gram, self.offsets = self._slopes @ self._slopes.T, offsets
        self._curvature = tau * self._unit**2
        self._penalties = self._curvature / 2 * self._gram.diagonal()
        self._known: dict[tuple[Fraction, ...], tuple[Fraction, Array]] = {}

    def value(self, u: Array) -> Fraction:
        return self._at(u)[0]

    def grad(self, u: Array) -> Array:
        return self._at(u)[1]

    def _at(self, u: Array) -> tuple[Fraction, Array]:
        if (key := tuple(u)) not in self._known:
            whole, unit = _over_one_denominator(u)
            pieces = self._slopes @ whole * (self._unit * unit) - self.offsets
            self._known[key] = self._maximise(pieces)
        return self._known[key]

    def _maximise(self, pieces: Array) -> tuple[Fraction, Array]:
        """An active-set method. The slopes with positive weight stay affinely independent."""
        weights = {int((pieces - self._penalties).argmax()): Fraction(1)}
        heights, height = _over_one_denominator(pieces)
        while True:
            active, (shares, share) = [*weights], _over_one_denominator([*weights.values()])
            pulls, pull = self._gram[:, active] @ shares, self._curvature * share
            (a, b), unit = _over_one_denominator([height, pull])
            gains = a * heights - b * pulls
            entering, level = int(gains.argmax()), gains[active[0]]
            if gains[entering] == level:
                value = unit * level + pull * share * (shares @ pulls[active]) / 2
                return value, shares @ self._slopes[active] * (self._unit * share)
            self._bring_in(entering, unit * (gains[entering] - level), weights)

    def _bring_in(self, entering: int, advantage: Fraction, weights: dict[int, Fraction]) -> None:
        """Move weight to a piece, keeping the others' gains equal, until its own is level."""
        gained = Fraction(0)
        while weights and advantage:
            corners = [*weights, entering]
            gram = self._gram[np.ix_(corners, corners)]
            edges = gram[1:, 1:] - gram[1:, :1] - gram[:1, 1:] + gram[0, 0]
            shares, squared_distance = _nearest_in_span(edges)
            losses = dict(zip(weights, [1 - sum(shares), *shares], strict=True))
            curvature = self._curvature * squared_distance
            length = min(weights[i] / loss for i, loss in losses.items() if loss > 0)
            if curvature * length > advantage:
                length = advantage / curvature
            gained, advantage = gained + length, advantage - length * curvature
            for i, loss in losses.items():
                weights[i] -= length * loss
                if not weights[i]:
                    del weights[i]
        weights[entering] = gained


def _over_one_denominator(fractions: Array) -> tuple[Array, Fraction]:
    """Whole numbers, and the unit that they count."""
    flat = np.asarray(fractions, object)
    common = math.lcm(*(each.denominator for each in flat.flat))
    whole = [each.numerator * (common // each.denominator) for each in flat.flat]
    return np.array(whole, object).reshape(flat.shape), Fraction(1, common)


def _nearest_in_span(gram: Array) -> tuple[list[Fraction], Fraction]:
    """The combination of the other vectors that is nearest to the last, and its squared distance.

    By Bareiss's elimination, whose divisions leave no remainder.
    """
    pivot = 1
    for k in range(len(gram) - 1):
        row = gram[k, k:].copy()
        gram[:, k:] = (row[0] * gram[:, k:] - np.outer(gram[:, k], row)) // pivot
        gram[k, k:], pivot = row, row[0]
    *shares, squared_distance = (Fraction(entry, pivot) for entry in gram[:, -1])
    return shares, squared_distance
