"""The simplest formulas whose values at some points lie within given intervals."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, combinations_with_replacement, product
from math import ceil, floor, log2, prod
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.proofs.signs import Function, value_at

_LARGEST_DENOMINATOR = 64
_MOST_FACTORS = 9


def simplest_between(low: float, high: float) -> Fraction | None:
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        found = simplest_between(-high, -low)
        return found and -found
    if low <= 1 <= high:
        return Fraction(1)
    for q in range(1, _LARGEST_DENOMINATOR + 1) if low <= high < np.inf else ():
        if (p := ceil(low * q)) <= floor(high * q):
            return Fraction(p, q)
    return None


@cache
def _exponents(count: int, divisible: tuple[bool, ...]) -> Array:
    """Of the products of up to three of the factors, the simplest first."""
    rows = []
    for size in range(min(count, 3) + 1):
        for chosen in combinations(range(count), size):
            powers = ((1, 2, -1, -2) if divisible[n] else (1, 2) for n in chosen)
            for each in product(*powers):
                rows.append(row := [0] * count)
                for n, power in zip(chosen, each, strict=True):
                    row[n] = power
    return np.array(sorted(rows, key=lambda row: sum(map(abs, row)))).reshape(len(rows), count)


class Guesser:
    def __init__(self, field: Any, factors: Sequence[tuple[Function, bool]], points: Array) -> None:
        """Each factor comes with whether it is never 0, and so may divide."""
        self.field, self.points = field, points
        self.factors = [factor for factor, _ in factors[:_MOST_FACTORS]]
        self.exponents = _exponents(len(self.factors), tuple(d for _, d in factors[:_MOST_FACTORS]))
        values = np.array([value_at(f, points) for f in self.factors]).reshape(-1, points.shape[1])
        with np.errstate(all="ignore"):
            self.products = (values[None] ** self.exponents[:, :, None]).prod(axis=1)
        lengths = np.array([0.9 + 0.1 * len(f.numer) for f in self.factors])
        self.costs = abs(self.exponents) @ lengths + 0.2 * (self.exponents < 0).sum(axis=1)

    def _product(self, row: int) -> Function:
        powers = zip(self.factors, self.exponents[row].tolist(), strict=True)
        return prod((factor**n for factor, n in powers), start=self.field.one)

    def _number(self, c: Fraction) -> Function:
        return self.field(c.numerator) / c.denominator

    def within(self, low: Array, high: Array) -> Iterator[Function]:
        """Multiples of products of the factors, and then short polynomials over such products."""
        if (low <= 0).all() and (high >= 0).all():
            yield self.field.zero
        with np.errstate(all="ignore"):
            ends = np.sort([low / self.products, high / self.products], axis=0)
        lows, highs, found = ends[0].max(axis=1), ends[1].min(axis=1), []
        for row in np.flatnonzero(lows <= highs)[:200]:
            if c := simplest_between(lows[row], highs[row]):
                cost = self.costs[row] + 0.6 * log2(abs(c.numerator) * c.denominator)
                found.append((cost, row, c))
        for _, row, c in sorted(found)[:3]:
            yield self._number(c) * self._product(row)
        middle, half = (low + high) / 2, (high - low) / 2
        if len(low) == 1:
            for share in (0.3, 0.02):
                if c := simplest_between(middle[0] - share * half[0], middle[0] + share * half[0]):
                    yield self._number(c)
        elif np.median(half / abs(middle)) < 0.01:  # or nearly anything would fit
            yield from self._polynomials(middle, half)

    def _polynomials(self, middle: Array, half: Array) -> Iterator[Function]:
        plain = [f for f in self.factors if f.numer.is_monomial and f.denom == 1]
        degrees = range(5 if len(plain) == 1 else 3)
        monomials = [
            prod(chosen, start=self.field.one)
            for degree in degrees
            for chosen in combinations_with_replacement(plain, degree)
        ]
        values = np.array([value_at(m, self.points) for m in monomials])
        rows = np.flatnonzero(np.isfinite(self.products).all(axis=1) & (self.costs < 4.7))[:80]
        for size in range(2, min(len(middle) - 1, len(monomials) + 1, 5 if len(plain) == 1 else 4)):
            chosen = np.array(list(combinations(range(len(monomials)), size)))
            for row in rows:
                basis = (values[chosen] * self.products[row] / half).swapaxes(1, 2)
                fits = np.linalg.pinv(basis) @ (middle / half)
                rounded = np.round(fits * 24) / 24
                misses = abs((basis @ rounded[:, :, None])[:, :, 0] - middle / half).max(axis=1)
                for n in np.flatnonzero(
                    (misses <= 1) & rounded.all(axis=1) & (abs(rounded).max(axis=1) < 20)
                )[:1]:
                    terms = zip(rounded[n], chosen[n], strict=True)
                    top = sum(
                        self._number(Fraction(round(c * 24), 24)) * monomials[m] for c, m in terms
                    )
                    yield top * self._product(row)
