"""The plot of a part's worst values beside its bound."""

import math
import re
from dataclasses import replace

from tightbound.core.picture import Picture, Series
from tightbound.reports.wording import greek, number, share, sides
from tightbound.results.finding import Curve, PartResult, Statement, Verdict, Witness

_AGREES = 0.05  # by which share a plot may differ from the headline without a remark
_CLOSE = 0.1  # within which share a mark seems to lie on the bound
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
    marks: list[Series] = []
    remark = _beside_the_headline(part, curve)
    if part.verdict is Verdict.REFUTED and part.witness:
        curve, marks, remark = _with_counterexample(curve, part.witness)
    series = [
        Series("worst found", horizons, curve.measured, "path", curve.intervals, colour=0),
        Series(allowed, horizons, curve.bound, "dashed", colour=1),
        *marks,
    ]
    at = _settings(curve.at)
    caption = f"The worst instance found at each horizon{f', with {at}' if at else ''}."
    if any(low < high for low, high in curve.intervals or ()):
        caption += " The band is a confidence interval."
        ends = zip(curve.intervals or (), curve.bound, strict=False)
        if any(low < bound < high for (low, high), bound in ends):
            caption += " Where it covers the bound, the runs are too few to settle the claim."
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
        caption=caption + remark,
        x_label="horizon T",
        y_label=y_label,
        series=series,
        log_x=_is_wide(horizons),
        log_y=_is_wide(curve.bound if has_zeros_only else values),
    )


def _with_counterexample(curve: Curve, witness: Witness) -> tuple[Curve, list[Series], str]:
    """The search behind the curve may have missed the counterexample, or found worse."""
    horizon, measured, bound = witness.at.get("T"), witness.measured, witness.bound
    if horizon not in curve.horizons or measured is None or bound is None:
        return curve, [], " The counterexample is not among these."
    index = curve.horizons.index(int(horizon))
    drawn, heights = curve.bound[index], list(curve.measured)
    height = measured * drawn / bound if bound * drawn > 0 else measured - bound + drawn
    remark = ""
    if not curve.per and not math.isclose(bound, drawn, rel_tol=1e-6):
        remark = " The counterexample has a bound of its own, and is rescaled to the one drawn."
    if (height - heights[index]) * (height - drawn) > 0:
        heights[index] = height
    pairs = zip(heights, curve.bound, strict=False)
    if any(
        b * drawn > 0 and ((y - b) / b) * drawn / ((height - drawn) or math.inf) > 1.01
        for y, b in pairs
    ):
        remark += " The counterexample was chosen to be simple, and need not be the worst."
    if math.isclose(height, drawn, rel_tol=_CLOSE):
        remark += (
            f" The counterexample misses the line by only {share(abs(height / (drawn or 1) - 1))}."
        )
    mark = Series("the counterexample", [float(horizon)], [height], "points", colour=3)
    return replace(curve, measured=heights), [mark], remark


def _beside_the_headline(part: PartResult, curve: Curve) -> str:
    """Why the share of the bound that the page reports is not the one that the plot shows."""
    pairs = zip(curve.measured, curve.bound, strict=False)
    is_lower = part.statement is not None and part.statement.relation == ">="
    shares = [b / y if is_lower else y / b for y, b in pairs if y > 0 and b > 0]
    if part.ratio is None or math.isclose(max(shares, default=0), part.ratio, rel_tol=_AGREES):
        return ""
    where = f", at {_settings(part.closest.at)}" if part.closest and part.closest.at else ""
    return (
        f" These reach {share(max(shares, default=0))} of the bound. The {share(part.ratio)} "
        f"above comes from the search over all values{where}."
    )


def _settings(at: dict[str, int | float]) -> str:
    return ", ".join(f"{greek(name)} = {number(value, 3)}" for name, value in at.items())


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
    text = greek(statement.measure.text).replace("_", " ")
    text = re.sub(r"\.of\(([a-z ]+)\)", r" (\1)", text)
    if len(text) > 28 or re.search(r"[*.,]|\w\(", text):
        return ""
    is_mean = statement.sense == "in expectation" and not text.startswith("expected")
    return f"expected {text}" if is_mean else text
