"""The rate that measured worst cases follow, and whether it is the bound's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tightbound.results.comparison import FEWEST_POINTS, Rate
from tightbound.results.confidence import CONFIDENCE

TOLERANCE = 0.1  # between exponents; for a geometric rate, as a share of the bound's exponent

Standing = Literal["tight", "not tight", "unsettled"]


@dataclass(frozen=True)
class Slope:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Assessment:
    standing: Standing
    reason: str = ""
    fitted: Slope | None = None
    without_logs: Slope | None = None  # once the bound's logarithmic factor is divided out


def slope(xs: Sequence[float], ys: Sequence[float], *, geometric: bool = False) -> Slope | None:
    """Least squares of log y on log x, or on x, with Student's interval."""
    from scipy.special import stdtrit

    kept = {x: y for x, y in zip(xs, ys, strict=False) if 0 < x < math.inf and 0 < y < math.inf}
    if len(kept) < FEWEST_POINTS:
        return None
    across = np.array([*kept]) if geometric else np.log([*kept])
    (value, _), covariance = np.polyfit(across, np.log([*kept.values()]), 1, cov=True)
    margin = stdtrit(len(kept) - 2, (1 + CONFIDENCE) / 2) * math.sqrt(covariance[0, 0])
    return Slope(float(value), float(value - margin), float(value + margin))


def assess(rate: Rate, *, geometric: bool = False) -> Assessment:
    fitted, theory = slope(rate.values, rate.measured, geometric=geometric), rate.growth
    if rate.measured and rate.measured[-1] == 0:
        reason = (
            "The worst case found falls to zero, or to within rounding of it, which the bound "
            "does not. Only the points before that are drawn and fitted."
        )
        return Assessment("not tight", reason, fitted)
    if fitted is None:
        return Assessment("unsettled", "Too few values are positive for a line to be fitted.")
    pairs = zip(rate.measured, rate.bound, strict=False)
    if rate.bound and all(math.isclose(y, bound, rel_tol=0.01) for y, bound in pairs):
        return Assessment("tight", "The worst cases meet the bound at every point.", fitted)
    if theory is None:
        return Assessment("unsettled", "SymPy found no such rate in the bound.", fitted)

    triples = zip(rate.values, rate.measured, rate.bound, strict=False)
    divided = [
        y / bound * x**theory.exponent if bound else 0 for x, y, bound in triples if theory.logs
    ]
    without_logs = slope(rate.values, divided)
    candidates = filter(None, (fitted, without_logs))
    nearest = min(candidates, key=lambda each: abs(each.value - theory.exponent))
    tolerance = TOLERANCE * (abs(theory.exponent) if geometric and theory.exponent else 1)

    def outcome(standing: Standing, reason: str) -> Assessment:
        return Assessment(standing, reason, fitted, without_logs)

    if abs(nearest.value - theory.exponent) <= tolerance:
        if not theory.logs:
            return outcome("tight", "")
        if nearest is fitted:
            return outcome(
                "tight", "In its power only: the worst cases fit better with no logarithm."
            )
        return outcome(
            "tight", "The worst cases fit better with the bound's logarithm than without."
        )
    if nearest.low <= theory.exponent <= nearest.high:
        return outcome("unsettled", "The worst cases are too scattered to tell; raise the effort.")
    if nearest.value > theory.exponent:
        return outcome("unsettled", "The worst cases are still closing in on the bound.")
    return outcome("not tight", "The worst cases found have a better rate than the bound.")
