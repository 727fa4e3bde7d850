"""The page that compares rates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from tightbound.core.picture import Picture, Series
from tightbound.reports.slopes import TOLERANCE, Assessment, Slope, assess
from tightbound.reports.wording import greek, number
from tightbound.results.comparison import Comparison, Growth, Rate
from tightbound.results.finding import Formula
from tightbound.results.result import Result, Results


@dataclass(frozen=True)
class RateSeries:
    """A contender that was in the run."""

    rate: Rate
    result: Result
    colour: int
    comparison: Comparison

    @property
    def assessment(self) -> Assessment:
        return assess(self.rate, geometric=self.comparison.geometric)

    @property
    def bound(self) -> Formula | None:
        formula = self.rate.formula
        return Formula(text=formula[0], latex=formula[1]) if formula else None

    @property
    def theory(self) -> str:
        growth = self.rate.growth
        if growth is None:
            return ""
        return (
            self._exponent(growth.exponent)
            if self.comparison.geometric
            else _ratio(growth.exponent)
        )

    @property
    def logarithm(self) -> str:
        growth = self.rate.growth
        return logarithm(growth, greek(self.comparison.over)) if growth else ""

    @property
    def broken_at(self) -> float | None:
        """The first value at which the worst case is clearly over the bound."""
        rate = self.rate
        spans = rate.intervals or [(y, y) for y in rate.measured]
        for x, (low, high), bound in zip(rate.values, spans, rate.bound, strict=False):
            allowed = bound + (1 if self.comparison.reach else 1e-6 * abs(bound))
            if low - (high - low) > allowed:
                return x
        return None

    def written(self, slope: Slope) -> tuple[str, str]:
        """The estimate and its interval."""
        value, low, high = map(self._exponent, (slope.value, slope.low, slope.high))
        return value, f"{low} to {high}"

    def _exponent(self, value: float) -> str:
        if self.comparison.geometric:
            return number(math.exp(value), 5) if value < 700 else number(math.inf)
        return f"{round(value, 2) + 0.0:.2f}".replace("-", "−")


def logarithm(growth: Growth, symbol: str) -> str:
    """
    >>> logarithm(Growth(exponent=1, logs=0.5), "T"), logarithm(Growth(exponent=1, logs=2), "T")
    ('√(log T)', '(log T)^(2)')
    """
    forms = {0: "", 1: "log {}", 1 / 2: "√(log {})", 1 / 3: "∛(log {})"}
    return forms.get(growth.logs, f"(log {{}})^({_ratio(growth.logs)})").format(symbol)


def _ratio(value: float) -> str:
    nearest = Fraction(value).limit_denominator(12) if math.isfinite(value) else 0
    return str(nearest).replace("-", "−") if math.isclose(nearest, value) else number(value, 3)


def picture(comparison: Comparison, curves: list[RateSeries]) -> Picture:
    series = []
    for curve in curves:
        rate, colour = curve.rate, curve.colour
        series.append(Series("", rate.values, rate.bound, "dashed", colour=colour))
        series.append(
            Series(rate.label, rate.values, rate.measured, "path", rate.intervals, colour)
        )
    at = {name: value for curve in curves for name, value in curve.rate.at.items()}
    equals = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"
    fixed = ", ".join(greek(name) + equals + number(value, 3) for name, value in at.items())
    caption = "Marks are the worst cases found, and dashes the bounds"
    caption += f", with {fixed}." if fixed else "."
    if any(low < high for curve in curves for low, high in curve.rate.intervals or ()):
        caption += " A band is a 95% interval for the mean of fresh runs."
    over, reach = comparison.over, comparison.reach
    return Picture(
        caption=caption,
        x_label=comparison.x_label or ("horizon T" if over == "T" else greek(over)),
        y_label=comparison.y_label or (f"steps to reach {number(reach)}" if reach else "measure"),
        series=series,
        log_x=not comparison.geometric,
        log_y=True,
    )


def content(results: Results) -> Mapping[str, object] | None:
    measured = {
        (r.comparison, r.label): (r, result) for result in results.results for r in result.rates
    }
    shown = []
    for comparison in results.course.comparisons if results.course else ():
        keys = [(comparison.title, contender.label) for contender in comparison.contenders]
        curves = [
            RateSeries(*measured[key], i, comparison)
            for i, key in enumerate(keys)
            if key in measured
        ]
        absent = [
            c for c, key in zip(comparison.contenders, keys, strict=True) if key not in measured
        ]
        if curves:
            shown.append((comparison, picture(comparison, curves), curves, absent))
    return {"comparisons": shown, "tolerance": TOLERANCE} if shown else None
