"""The axis of a plot: its limits, its ticks, and where a value falls on it."""

import math
from collections.abc import Iterable

from tightbound.reports.wording import superscript

_TICKS = 5
_LARGEST = 1e300  # beyond which the axis's own length could overflow


def can_draw(value: float, is_log: bool) -> bool:
    return abs(value) < _LARGEST and (value > 0 or not is_log)


class Axis:
    """Covers `values`, of which there is at least one, between the pixels `start` and `end`."""

    def __init__(self, values: Iterable[float], is_log: bool, start: float, end: float) -> None:
        self.is_log, self.start, self.end = is_log, start, end
        given = list(values)
        self._is_whole = all(float(value).is_integer() for value in given)
        low, high = self._scaled(min(given)), self._scaled(max(given))
        size = max(abs(low), abs(high))
        is_flat = high - low <= max(1e-9 * size, 1 / _LARGEST)
        margin = (0.1 * size if size > 1e-290 else 1) if is_flat else 0.04 * (high - low)
        self.low, self.high = low - margin, high + margin

    def __call__(self, value: float) -> float:
        share = (self._scaled(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's pixel and label."""
        if not self.is_log:
            return self._even_ticks(self.low, self.high)
        if self.high - self.low < 0.9:
            return self._even_ticks(10**self.low, 10**self.high)
        stride = math.ceil((self.high - self.low) / (_TICKS + 1))
        leads = (1, 2, 5) if self.high - self.low < 2 else (1,)
        powers = range(math.floor(self.low), math.ceil(self.high) + 1)
        values = (float(f"{lead}e{k}") for k in powers if k % stride == 0 for lead in leads)
        return [(self(v), _label(v, 1)) for v in values if self._covers(v)]

    def _even_ticks(self, low: float, high: float) -> list[tuple[float, str]]:
        unit = 10.0 ** math.floor(math.log10((high - low) / _TICKS))
        step = next(unit * k for k in (1, 2, 5, 10) if (high - low) / (unit * k) <= _TICKS + 1)
        step = max(step, 1) if self._is_whole and high - low > 1 else step
        digits = 2 + max(0, math.ceil(math.log10(max(abs(low), abs(high)) / step)))
        values = (k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1))
        return [(self(v), _label(v, digits)) for v in values if self._covers(v)]

    def _covers(self, value: float) -> bool:
        return can_draw(value, self.is_log) and self.low <= self._scaled(value) <= self.high

    def _scaled(self, value: float) -> float:
        return math.log10(value) if self.is_log else value


def _label(value: float, digits: int) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:.{max(digits, 5)}g}".replace("-", "−")
    lead, power = f"{value:.{digits - 1}e}".split("e")
    times = f"{float(lead):.{digits}g}×".replace("-", "−")
    times = times.removesuffix("1×") if abs(float(lead)) == 1 else times
    return f"{times}10{superscript(int(power))}"
