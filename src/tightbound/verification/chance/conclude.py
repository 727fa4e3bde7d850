"""From the survey of a sampled claim to its verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

from tightbound.core.claims import AtMost
from tightbound.results.finding import Curve, PartResult, Verdict
from tightbound.verification.chance.curve import sampled_curve
from tightbound.verification.chance.sample import Replications, joined, standard_error
from tightbound.verification.chance.sampled import MOST_RUNS, SampledJudge
from tightbound.verification.chance.survey import (
    Finalist,
    NoisySearcher,
    budget_for,
    riskiest,
    survey,
)
from tightbound.verification.search.curve import typical_symbols
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.space import Point
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.witness import to_witness

_MOST_RUNS = 4096  # for an estimate
_SUSPICIOUS = 4.5  # standard errors over the bound
_WIDE = 0.25  # of the bound: two standard errors beyond this leave a near miss undecided
_LIKELIER = 10
_RUNAWAY = 1e9  # times the bound at the shortest horizon
_REMEDY = "raise the effort, fix the symbols near this instance with --at, or give exact="


def conclude(searcher: NoisySearcher, effort: Effort) -> PartResult | None:
    """Raises `Found`. None if no instance was evidence."""
    judge = searcher.judge
    budget = judge.allowance = budget_for(judge, effort)
    judge.suspicions, judge.insists = [], False
    finalists = survey(searcher, effort)
    # Where runs are few, one that doubled the bound is reason enough to look again.
    if not judge.runner.batched and searcher.loudest > 1:
        finalists = sorted([*finalists, *survey(searcher, effort)], key=lambda f: -f.rank)
    if suspect := searcher.suspect:
        if max(judge.suspicions) > 1:
            _test_in_earnest(searcher, suspect, 6 * budget)
        example = searcher.space.example(suspect)
        again = Finalist(suspect, 0, judge.sample(example, judge.affordable(example, budget / 4)))
        result, _ = _examine(searcher, again, [again, *finalists], budget)
        if result and result.verdict is Verdict.INCONCLUSIVE:
            return result
    if (risky := riskiest(searcher)) and _may_break(risky.sample.worst_entry()):
        # It was chosen by these runs, so as many again are added.
        more = judge.sample(searcher.space.example(risky.point), risky.sample.runs)
        risky = risky._replace(sample=joined([risky.sample, more]))
        result, _ = _examine(searcher, risky, [risky, *finalists], budget)
        if result and result.verdict is Verdict.INCONCLUSIVE:
            return result
    for finalist in finalists:
        result, sample = _examine(searcher, finalist, finalists, budget)
        if result and result.verdict is Verdict.UPHELD:
            searcher.best = [finalist._replace(sample=sample), *finalists]
            reference = typical_symbols(searcher, finalist.point)
            result.curve = sampled_curve(searcher, reference, searcher.best, budget / 5)
            if reason := _why_runaway(judge, reference, result.curve):
                result = replace(result, verdict=Verdict.INCONCLUSIVE, reason=reason)
        if result:
            return result
    return None


def _examine(
    searcher: NoisySearcher, nearest: Finalist, finalists: Sequence[Finalist], budget: float
) -> tuple[PartResult | None, Replications]:
    """The verdict if this finalist is the worst, from more runs; None if it is no evidence."""
    judge, example, sample = searcher.judge, searcher.space.example(nearest.point), nearest.sample
    runs = min(judge.affordable(example, budget / 4), _MOST_RUNS)
    if judge.price(example, runs) <= budget / 2 or judge.summary(sample).score > -_WIDE:
        sample = joined([sample, judge.sample(example, runs)])
    while _is_noisy(sample.worst_entry()) and 2 * sample.runs <= MOST_RUNS:
        if judge.price(example, sample.runs) > budget:
            break
        sample = joined([sample, judge.sample(example, sample.runs)])
    evaluation = judge.summary(sample)
    if evaluation.status != Status.EVIDENCE:
        return None, sample
    estimate = judge.estimate_from(sample, judge.level, judge.most_runs(example))
    entry = sample.worst_entry()
    if entry.excess.mean() > 0:
        _test_in_earnest(searcher, nearest.point, 2 * budget)
    if judge.is_probability and _is_noisy(entry) and not _is_suspicious(entry):
        # A tight bound on a rare failure is beyond any sample. A likelier one can speak for it.
        allowed = (float(finalist.sample.bound.mean()) for finalist in finalists)
        if (
            max(allowed) > _LIKELIER * entry.bound.mean()
            and entry.excess.mean() < entry.bound.mean()
        ):
            return None, sample
    sides = Confirmation(float(entry.measured.mean()), float(entry.bound.mean()), "")
    closest = to_witness(judge.runner, example, sides)
    result = PartResult(verdict=Verdict.UPHELD, closest=closest, estimate=estimate)
    if reason := _why_hidden(judge, entry, finalists):
        return replace(result, verdict=Verdict.INCONCLUSIVE, reason=reason), sample
    if not entry.is_certain and entry.ceiling.max() == math.inf:
        result.notes.append(
            "Nothing limits how far one run can miss the bound, so no sample rules out rare runs "
            "that would break it."
        )
    ratio = judge.ratio(sample)
    # Half of all samples overshoot a bound that is met with equality.
    return replace(result, ratio=None if ratio is None else min(ratio, 1.0)), sample


def _test_in_earnest(searcher: NoisySearcher, point: Point, allowance: float) -> None:
    """The excess may come from rare disasters, which a test's first few runs would miss."""
    judge = searcher.judge
    judge.credit, judge.allowance, judge.insists = math.inf, allowance, True
    searcher.test(point)


def _is_suspicious(entry: Replications) -> bool:
    return bool(entry.excess.mean() > _SUSPICIOUS * standard_error(entry.excess))


def _may_break(entry: Replications) -> bool:
    return bool(entry.excess.mean() + 2 * standard_error(entry.excess) > 0)


def _is_noisy(entry: Replications) -> bool:
    size = abs(float(entry.bound.mean())) or float(abs(entry.measured).mean() - entry.floor[0])
    return bool(2 * standard_error(entry.excess) > _WIDE * size) and _may_break(entry)


def _why_hidden(
    judge: SampledJudge, entry: Replications, finalists: Sequence[Finalist]
) -> str | None:
    if _is_suspicious(entry):
        return (
            f"the mean of {entry.runs:,} runs breaks the bound, but not clearly enough "
            f"to rule out chance; {_REMEDY}"
        )
    if _is_noisy(entry):
        return f"noise hides the answer after {entry.runs:,} runs; {_REMEDY}"
    if judge.is_probability:
        allowed = max(float(finalist.sample.bound.mean()) for finalist in finalists)
        if 0 < allowed * _MOST_RUNS < 1:
            return (
                f"no sample can check a chance of failure as small as {allowed:.1g}; "
                "give exact=, or check the claim where that chance is larger"
            )
    return None


def _why_runaway(judge: SampledJudge, example: Example, curve: Curve | None) -> str | None:
    """A method that diverges can carry with it a bound that is read from its run."""
    if curve is None or judge.is_probability or not isinstance(judge.theorem.claim, AtMost):
        return None
    first, last = curve.bound[0], curve.measured[-1]
    if not 0 < _RUNAWAY * first < last or judge.runner.is_bound_fixed(example):
        return None
    return (
        f"the method seems to diverge: the measure reaches {last:.1g} by T = {curve.horizons[-1]}, "
        "and the bound holds only because it grows with the run; shorten the steps"
    )
