"""The maximum of affine functions, smoothed, and evaluated exactly.

A worst case makes many pieces tie, which is where floats would go wrong by far more than the
rounding that a check allows for. So the work is done in rationals, whatever comes in.
"""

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
        self.slopes, self.offsets, self.tau = slopes, offsets, tau
        self._penalties = tau * (slopes * slopes).sum(axis=1) / 2
        self._known: dict[tuple[Fraction, ...], tuple[Fraction, Array]] = {}

    def value(self, u: Array) -> Fraction:
        return self._at(u)[0]

    def grad(self, u: Array) -> Array:
        return self._at(u)[1]

    def _at(self, u: Array) -> tuple[Fraction, Array]:
        if tuple(u) not in self._known:
            self._known[tuple(u)] = self._maximise(self.slopes @ u - self.offsets)
        return self._known[tuple(u)]

    def _maximise(self, pieces: Array) -> tuple[Fraction, Array]:
        """An active-set method. The slopes with positive weight stay affinely independent."""
        slopes, tau = self.slopes, self.tau
        first = int((pieces - self._penalties).argmax())
        weights = {first: Fraction(1)}
        while True:
            grad = sum(weight * slopes[i] for i, weight in weights.items())
            gains = pieces - tau * (slopes @ grad)
            entering, level = int(gains.argmax()), gains[next(iter(weights))]
            if gains[entering] == level:
                return level + tau * np.dot(grad, grad) / 2, grad
            self._bring_in(entering, gains[entering] - level, weights)

    def _bring_in(self, entering: int, advantage: Fraction, weights: dict[int, Fraction]) -> None:
        """Move weight to a piece, keeping the others' gains equal, until its own is level."""
        gained = Fraction(0)
        while weights and advantage:
            first, *others = weights
            edges = self.slopes[[*others, entering]] - self.slopes[first]
            shares, squared_distance = _nearest_in_span(edges)
            losses = dict(zip(weights, [1 - sum(shares), *shares], strict=True))
            curvature = self.tau * squared_distance
            length = min(weights[i] / loss for i, loss in losses.items() if loss > 0)
            if curvature * length > advantage:
                length = advantage / curvature
            gained, advantage = gained + length, advantage - length * curvature
            for i, loss in losses.items():
                weights[i] -= length * loss
                if not weights[i]:
                    del weights[i]
        weights[entering] = gained


def _nearest_in_span(edges: Array) -> tuple[Array, Fraction]:
    """The combination of the other rows that is nearest to the last, and its squared distance."""
    gram = edges @ edges.T
    for k in range(len(gram) - 1):
        row = gram[k, k:] / gram[k, k]
        gram[:, k:] -= np.outer(gram[:, k], row)
        gram[k, k:] = row
    return gram[:-1, -1], gram[-1, -1]
