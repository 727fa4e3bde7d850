"""Tells from a few values whether a sequence levels off or grows, and where it will reach 1.

All of it rests on the local exponent, d ln y / d ln x. That stays put for a power, falls like
1/ln x for a power of a logarithm, and falls faster for anything that is bounded.
"""

import math
from bisect import bisect
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

_BOUNDED = 1.4  # the power of 1/ln x from which the exponent counts as dying out
# Bends. A true bound's ratio may long rise like √ln x, so growth that slow needs exact values.
SLOWEST, _SLOW, _POWER = -2.5, -0.6, 0.7
_LEAST_EXPONENT, _LEAST_IF_NOISY = 0.02, 0.06  # less may be the work of the search, or of luck
_FLAT = 1e-4
_SPENT = 0.015  # an exponent at which a sequence that is levelling off has all but done so
_NOISY = 0.005
_NEAR = 3  # decades; a crossing so near counts, however slow the growth is yet


class Rung(NamedTuple):
    x: float
    y: float
    margin: float = 0.0  # by which y may be off


class Axis(NamedTuple):
    """x is the symbol's size, or 1 over its distance from a finite `end`, which it is `side` of."""

    name: str
    top: float = math.inf  # the greatest x that the statement allows
    end: float = math.inf
    side: float = -1
    slowest: float = _SLOW  # the least bend that counts as growth
    steep: float = math.inf  # an exponent above which no sign of levelling off is believed

    @property
    def furthest(self) -> float:
        """The x that floats can still tell from the end."""
        return 1e13 / abs(self.end) if 0 < abs(self.end) < math.inf else 1e150

    @property
    def formula(self) -> str:
        if math.isinf(self.end):
            return self.name
        return f"(1/|{self.name} − {self.end:g}|)" if self.end else f"(1/{self.name})"

    def x(self, value: float) -> float:
        return abs(value) if math.isinf(self.end) else 1 / abs(value - self.end)

    def value(self, x: float) -> float:
        return -self.side * x if math.isinf(self.end) else self.end + self.side / x

    def at(self, decades: float) -> str:
        """The symbol at x = 10 ** decades, which may be far beyond floats."""
        power, sign = (decades, -self.side) if math.isinf(self.end) else (-decades, self.side)
        if abs(power) > 300:
            size = f"10^{power:.3g}"
        else:
            size = f"{10**power:,.0f}" if 0 <= power < 6 else f"{10**power:.0e}"
        if 0 < abs(self.end) < math.inf:
            return f"{self.name} = {self.end:g} {'+' if sign > 0 else '−'} {size}"
        return f"{self.name} = {'−' * (sign < 0)}{size}"


_HORIZON = Axis("T")


class Trend:
    """How y goes at the far end of the rungs."""

    def __init__(self, rungs: Iterable[Rung], axis: Axis = _HORIZON) -> None:
        self.axis = axis
        self.rungs = sorted(rung for rung in rungs if rung.x >= 1 and math.isfinite(rung.y))

    @property
    def last(self) -> Rung:
        return self.rungs[-1]

    @property
    def exponent(self) -> float:
        """The present one; 0 unless y clearly rises."""
        near = self._spaced(2)
        return _sure_exponent(*near[-2:]) if len(near) > 1 else 0.0

    @property
    def rises(self) -> bool:
        wide = self._spaced(self._stride)
        if len(wide) < 2 or not _sure_exponent(*wide[-2:]) > _FLAT:
            return False
        return self.last.y + self.last.margin > (1 + _FLAT) * self._spaced(2)[-2].y

    @property
    def grows(self) -> bool:
        """Whether it rises with no sign of levelling off."""
        return self._bend > self.axis.slowest

    @property
    def is_sustained(self) -> bool:
        """Whether the growth is too steady and too fast to be an accident."""
        near = self._spaced(2, count=4)
        if not self.grows or not all(a.y < b.y for a, b in pairwise(near)):
            return False
        least = _LEAST_IF_NOISY if self.last.margin > _NOISY * self.last.y else _LEAST_EXPONENT
        exponent = max(self.exponent, _sure_exponent(*self._spaced(self._stride)[-2:]))
        is_near = self.exponent > 0 and self.crossing < math.log10(self.last.x) + _NEAR
        return exponent > least or (is_near and self._bend > 1)

    @property
    def is_open(self) -> bool:
        """Whether going further could change what it says."""
        is_unsettled = self.grows or len(self.rungs) < 3 or self.exponent > _SPENT
        return self.rises and (is_unsettled or self.limit(0.95) > 1)

    @property
    def will_cross(self) -> bool:
        """Whether it is clearly on its way past 1, within the range that is stated."""
        is_bound_up = self.rises and (self.is_sustained or self.limit(0.6) > 1 > self.last.y)
        return is_bound_up and self.crossing <= math.log10(max(self.axis.top, 1))

    @property
    def doubt(self) -> str:
        """Why a ratio with this trend upholds nothing."""
        how = self.law if self.grows else f"towards {self.limit():.4g}"
        return (
            f"measured/bound is {self.last.y:.3g} at {self.where} and still grows {how}, so it "
            f"would pass 1 near {self.axis.at(self.crossing)}; correct the bound, give "
            f"{self.axis.name} a range, or raise the effort"
        )

    @property
    def where(self) -> str:
        return self.axis.at(math.log10(self.last.x))

    def limit(self, share: float = 1) -> float:
        """Where it levels off, were the distance a power of 1/x; or that share of the way there."""
        near = self._spaced(2)
        if len(near) < 3 or not 0 < near[0].y < near[1].y < near[2].y:
            return self.last.y

        a, b = (near[2].x / rung.x for rung in near[:2])
        earlier, later = (math.log(q.y / p.y) for p, q in pairwise(near))

        def mismatch(power: float) -> float:
            return float((a**power - b**power) / (b**power - 1) - earlier / later)

        if not mismatch(0.01) < 0 < mismatch(8):
            return self.last.y
        # An approach that is slower than 1/√x counts as that fast, which understates the limit.
        power = bisect(range(8_000_000), 0.0, 500_000, key=lambda k: mismatch(k / 1e6)) / 1e6
        return self.last.y * math.exp(min(share * later / (b**power - 1), 99))

    @property
    def crossing(self) -> float:
        """The decimal logarithm of the x at which y will reach 1."""
        before, (x, y, _) = self._spaced(2)[-2:]
        exponent, left = max(_exponent(before, self.last), _FLAT), max(-math.log(y), 0.0)
        if self._is_explosive:
            return math.log10(x + left * (x - before.x) / exponent / math.log(x / before.x))
        if self._bend > _POWER:
            return math.log10(x) + left / exponent / math.log(10)
        power = exponent * _depth(before, self.last)  # of ln x
        return ((math.log(x) + 0.5) * math.exp(min(left / power, 99)) - 0.5) / math.log(10)

    @property
    def law(self) -> str:
        """The growth, in words that follow "grows"."""
        name = self.axis.formula
        if self._is_explosive:
            return f"faster than a power of {name}"
        if self._bend > _POWER:
            return f"like {name}^{_exponent(*self._spaced(2)[-2:]):.2f}"
        return f"logarithmically in {name}"

    @property
    def _is_explosive(self) -> bool:
        near = self._spaced(2)
        return len(near) == 3 and _exponent(*near[1:]) > 1.6 * _exponent(*near[:2]) > 0

    @property
    def _stride(self) -> float:
        return min(max(self.last.x ** (1 / 3), 2), 10) if self.rungs else 2

    @property
    def _bend(self) -> float:
        """How fast dy/d ln x grows, for y's own growth; -inf for a y that is levelling off.

        It is 1 for a power, 0 for a logarithm, and -1 for its square root. Near rungs are free of
        the start's transient, and distant ones of the search's noise.
        """
        found = [1.0 if self.exponent > self.axis.steep else -math.inf]
        for stride in (2, self._stride) if self.rises else ():
            if len(three := self._spaced(stride)) < 3:
                continue
            a, b, c = three
            b = b._replace(y=b.y + max(b.margin, c.margin) / 2)
            if 0 < a.y < b.y < c.y:
                slowing = math.log(_exponent(a, b) / _exponent(b, c))
                bend = 1 - 2 * slowing / math.log(c.y / a.y)
                is_dying = slowing > _BOUNDED * math.log(_depth(b, c) / _depth(a, b))
                found += [bend] * (not is_dying or (stride == 2 and bend > 0))
        return max(found)

    def _spaced(self, stride: float, count: int = 3) -> list[Rung]:
        """The last few, each about that factor below the next."""
        chosen = self.rungs[-1:]
        while chosen and len(chosen) < count:
            top = chosen[0].x
            if not (below := [rung for rung in self.rungs if rung.x <= top / 1.3]):
                break
            chosen.insert(0, min(below, key=lambda rung: abs(math.log(stride * rung.x / top))))
        return chosen


def _exponent(a: Rung, b: Rung) -> float:
    return math.log(b.y / a.y) / math.log(b.x / a.x) if a.y > 0 and b.y > 0 else 0.0


def _sure_exponent(a: Rung, b: Rung) -> float:
    return max(_exponent(a._replace(y=a.y + a.margin), b._replace(y=b.y - b.margin)), 0)


def _depth(a: Rung, b: Rung) -> float:
    """ln x between the two, shifted as a harmonic number is."""
    return math.log(a.x * b.x) / 2 + 0.5
