"""Follows the exact worst cases in T, where the families fall short of them and show no growth."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from tightbound.core.estimation import NoWorstCaseError
from tightbound.results.finding import PartResult
from tightbound.verification.findings import confirmed_finding
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.trend import Axis, Rung, Trend
from tightbound.verification.trials.judge import Judge
from tightbound.verification.worst_case import Attained, WorstCases

FALLS_SHORT = 1.03  # an exact worst case so far above the families'
_HORIZONS = (1, 2, 3, 6, 10, 20)  # and twice the last at a high effort


def attained_beyond(cases: WorstCases, horizon: int, effort: Effort) -> Iterator[Attained]:
    """Each is solved only when it is asked for."""
    top = cases.space.domains["T"].stated_top
    for further in (*_HORIZONS, *[2 * _HORIZONS[-1]] * (effort.scale > 1)):
        if horizon < further <= top and (setting := cases.setting(further)):
            with suppress(NoWorstCaseError):
                yield cases.attain(setting, cases.trace(setting))


def exact_trend(
    judge: Judge, result: PartResult, of_families: Mapping[int, float], effort: Effort
) -> Trend | PartResult:
    """Or the refutation, if the claim breaks on the way. `of_families` are ratios, by horizon."""
    rungs = [Rung(c.T, c.attained / c.bound) for c in result.worst_case if c.bound and not c.less]
    is_short = any(y > FALLS_SHORT * of_families.get(int(x), y) for x, y, _ in rungs)
    if not (is_short and Trend(rungs).is_open):
        return Trend([])
    theorem = judge.theorem
    axis = Axis("T", WorstCases(theorem).space.domains["T"].stated_top)
    cases = WorstCases(theorem.replace(at={"T": (0, min(axis.top, 100))}))
    for _, example, reading in attained_beyond(cases, int(Trend(rungs).last.x), effort):
        if reading.score > 0 and (confirmation := judge.confirm(example)):
            return confirmed_finding(judge, example, confirmation)
        rungs.append(Rung(example.sizes["T"], float(reading.ratio)))
        trend = Trend(rungs)
        if not (trend.grows or trend.will_cross or (trend.rises and len(rungs) < 4)):
            break
    return Trend(rungs, axis)
