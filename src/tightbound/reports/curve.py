"""The plot of a part's worst values beside its bound."""

import math

from tightbound.core.picture import Picture, Series
from tightbound.reports.wording import greek, number, sides
from tightbound.results.finding import Curve, PartResult, Statement, Verdict

_WIDE = 8  # the ratio of largest to smallest from which an axis is logarithmic


def curve_picture(part: PartResult) -> Picture | None:
    curve = part.curve
    is_identity = part.statement is not None and part.statement.relation == "="
    # No instance of a true identity is worse than another.
    if curve is None or (is_identity and part.verdict in (Verdict.UPHELD, Verdict.PROVED)):
        return None
    values = curve.bound + curve.measured
    if part.verdict in (Verdict.UPHELD, Verdict.PROVED) and _is_flat(values):
        return None
    horizons = [float(horizon) for horizon in curve.horizons]
    measured, allowed = sides(part.statement)
    series = [
        Series("worst found", horizons, curve.measured, "path", curve.intervals, colour=0),
        Series(allowed, horizons, curve.bound, "dashed", colour=1),
    ]
    if part.verdict is Verdict.REFUTED and part.witness:
        broken = [i for i, horizon in enumerate(horizons) if horizon == part.witness.at.get("T")]
        heights = [curve.measured[i] for i in broken]
        series.append(
            Series("refuted here", [horizons[i] for i in broken], heights, "points", colour=3)
        )
    at = ", ".join(f"{greek(name)} = {number(value, 3)}" for name, value in curve.at.items())
    caption = f"The worst instance found at each horizon{f', with {at}' if at else ''}."
    if any(low < high for low, high in curve.intervals or ()):
        caption += " The band is a confidence interval."
    y_label = _measure_name(part.statement) or measured
    if curve.per and set(curve.bound) == {1}:
        y_label = f"{measured} / bound"
        caption += " Each instance has a bound of its own, and is divided by it."
    elif curve.per:
        y_label += ", rescaled"
        unit = greek(curve.per.text).replace("_", " ")
        caption += f" Both sides are divided by {unit}, which differs between instances."
    if _sags(curve):
        caption += " Long runs get less search, so the last point may be well short of the worst."
    # A measure may touch zero under a bound that spans many decades.
    has_zeros_only = min(values, default=0) == 0 and sum(v > 0 for v in curve.measured) > 1
    return Picture(
        caption=caption,
        x_label="horizon T",
        y_label=y_label,
        series=series,
        log_x=_is_wide(horizons),
        log_y=_is_wide(curve.bound if has_zeros_only else values),
    )


def _is_flat(values: list[float]) -> bool:
    """Two level lines, one on the other, show nothing."""
    return all(math.isclose(value, values[0], rel_tol=1e-3) for value in values)


def _sags(curve: Curve) -> bool:
    """Whether a sampled curve keeps up with its bound until the last horizon, and then drops."""
    pairs = zip(curve.measured, curve.bound, strict=False)
    shares = [measured / bound if bound > 0 else math.nan for measured, bound in pairs][-3:]
    if not curve.intervals or len(shares) < 3:
        return False
    return shares[1] >= 0.9 * shares[0] and shares[2] < 0.75 * shares[1]


def _is_wide(values: list[float]) -> bool:
    finite = [value for value in values if math.isfinite(value)]
    return bool(finite) and min(finite) > 0 and max(finite) >= _WIDE * min(finite)


def _measure_name(statement: Statement | None) -> str:
    """The measure, if it is what the curve shows and is short enough for an axis."""
    if statement is None or statement.probability:
        return ""
    text = greek(statement.measure.text).replace("_", " ").replace(".of(", " (")
    if len(text) > 28 or "*" in text:
        return ""
    return f"expected {text}" if statement.sense == "in expectation" else text
