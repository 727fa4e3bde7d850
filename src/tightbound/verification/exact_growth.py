"""Follows the exact worst cases in T, where the families fall short of them and show no growth."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from tightbound.core.estimation import NoWorstCaseError
from tightbound.results.finding import PartResult
from tightbound.verification.findings import confirmed_finding
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.trend import Axis, Rung, Trend
from tightbound.verification.trials.judge import Judge
from tightbound.verification.worst_case import Attained, WorstCases

FALLS_SHORT = 1.03  # an exact worst case so far above the families'
_HORIZONS = (1, 2, 3, 6, 10, 20)
_LONGEST = 40  # at a high effort, or where a counterexample is expected


def attained_beyond(cases: WorstCases, horizon: int, effort: Effort) -> Iterator[Attained]:
    """Each is solved only when it is asked for."""
    horizons = (*_HORIZONS, *[_LONGEST] * (effort.scale > 1))
    return _attained(cases, (further for further in horizons if further > horizon))


def _attained(cases: WorstCases, horizons: Iterable[int]) -> Iterator[Attained]:
    for horizon in horizons:
        if horizon <= cases.space.domains["T"].stated_top and (setting := cases.setting(horizon)):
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

    def further() -> Iterator[Attained]:
        for attained in attained_beyond(cases, int(Trend(rungs).last.x), effort):
            yield attained
            trend = Trend(rungs)
            # Short runs understate the way that is left, so twice that way counts.
            if not (trend.grows or trend.limit(2) > 1 or (trend.rises and len(rungs) < 4)):
                return
        if (trend := Trend(rungs, axis)).will_cross and trend.crossing < math.log10(_LONGEST):
            leap = int(min(1.15 * 10**trend.crossing + 1, _LONGEST, axis.top))
            yield from _attained(cases, [leap] * (leap > trend.last.x))

    for _, example, evaluation in further():
        if evaluation.score > 0 and (confirmation := judge.confirm(example)):
            return confirmed_finding(judge, example, confirmation)
        rungs.append(Rung(example.sizes["T"], float(evaluation.ratio)))
    return Trend(rungs, axis)
