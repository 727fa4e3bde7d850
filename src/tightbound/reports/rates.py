"""The page that compares rates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from tightbound.core.picture import Picture, Series
from tightbound.reports.slopes import TOLERANCE, Assessment, Slope, assess
from tightbound.reports.wording import greek, number
from tightbound.results.comparison import Comparison, Growth, Rate
from tightbound.results.finding import Formula
from tightbound.results.result import Result, Results

_MOST_IN_ONE_PLOT = 3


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


def answer(comparison: Comparison, curves: list[RateSeries]) -> str:
    """Which contender's worst cases have the best rate, and which the worst, in a sentence."""
    exponents = {}
    for curve in curves:
        if curve.rate.measured and curve.rate.measured[-1] == 0:
            exponents[curve.rate.label] = Slope(*[-math.inf] * 3), "falls to zero"
        elif fitted := curve.assessment.fitted:
            kind = "factor per step" if comparison.geometric else "exponent"
            exponents[curve.rate.label] = fitted, f"{kind} {curve.written(fitted)[0]}"
    if len(exponents) < 2:
        return ""
    ranked = sorted(exponents.items(), key=lambda item: item[1][0].value)
    ties: list[list[str]] = []
    level = math.nan
    for label, (fit, words) in ranked:
        tolerance = TOLERANCE * (abs(fit.value) if comparison.geometric else 1)
        if not (fit.value == level or fit.low - level <= tolerance):
            level = fit.high
            ties.append([])
        ties[-1].append(f"{label} ({words})")
    best, *rest = (" and ".join(labels) for labels in ties)
    if not rest:
        return f"In the worst cases found, the rates are about the same: {best}."
    verb = "share" if len(ties[0]) > 1 else "has"
    return (
        f"In the worst cases found, {best} {verb} the best rate, ahead of {', then '.join(rest)}."
    )


def pictures(comparison: Comparison, curves: list[RateSeries]) -> list[Picture]:
    """One plot; or where that would be a tangle, the worst cases together and each by its bound."""
    whole = picture(comparison, curves)
    if len(curves) <= _MOST_IN_ONE_PLOT:
        return [whole]
    worst = [replace(series, intervals=None) for series in whole.series if series.label]
    together = replace(
        whole, series=worst, caption="The worst cases found. Each is drawn beside its bound below."
    )
    return [together, *(picture(comparison, [curve]) for curve in curves)]


def picture(comparison: Comparison, curves: list[RateSeries]) -> Picture:
    series = []
    for curve in curves:
        rate, colour = curve.rate, curve.colour
        series.append(Series("", rate.values, rate.bound, "dashed", colour=colour))
        series.append(
            Series(rate.label, rate.values, rate.measured, "path", rate.intervals, colour)
        )
    at = {name: value for curve in curves for name, value in curve.rate.at.items()}
    fixed = ", ".join(f"{greek(name)} = {number(value, 3)}" for name, value in at.items())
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
        curves, absent = [], []
        for colour, contender in enumerate(comparison.contenders):
            if found := measured.get((comparison.title, contender.label)):
                curves.append(RateSeries(*found, colour, comparison))
            else:
                absent.append(contender)
        if curves:
            drawn = pictures(comparison, curves)
            shown.append((comparison, answer(comparison, curves), drawn, curves, absent))
    return {"comparisons": shown, "tolerance": TOLERANCE} if shown else None
