"""From the survey of a sampled claim to its verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tightbound.core.claims import AtMost
from tightbound.core.result import Curve, PartResult, Verdict
from tightbound.verification.chance.sample import Sample, joined, standard_error
from tightbound.verification.chance.sampled import Rejection, SampledJudge
from tightbound.verification.chance.survey import Finalist, NoisyClimber, budget_for, survey
from tightbound.verification.search.climb import Found
from tightbound.verification.search.curve import clearest, typical_symbols
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import ladder
from tightbound.verification.search.polish import polish, rounded
from tightbound.verification.search.shrink import shrink
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.reading import Status
from tightbound.verification.witness import to_witness

_MOST_RUNS = 4096  # for an estimate
_SUSPICIOUS = 4.5  # standard errors over the bound
_WIDE = 0.25  # of the bound: two standard errors beyond this leave a near miss undecided
_RUNAWAY = 1e9  # times the bound at the shortest horizon
_REMEDY = "raise the effort, fix the symbols near this instance with --at, or give exact="


def conclude(climber: NoisyClimber, effort: Effort) -> PartResult | None:
    """None if no instance was evidence."""
    judge = climber.judge
    budget = judge.allowance = budget_for(judge, effort)
    judge.suspicions, judge.insists = [], False
    try:
        finalists = survey(climber, effort)
        # Where runs are few, one that doubled the bound is reason enough to look again.
        if not judge.trial.batched and climber.loudest > 1:
            finalists = sorted([*finalists, *survey(climber, effort)], key=lambda f: -f.rank)
        if suspect := climber.suspect:
            if max(judge.suspicions) > 1:
                _test_in_earnest(climber, suspect, 6 * budget)
            example = climber.space.example(suspect)
            again = Finalist(
                suspect, 0, judge.sample(example, judge.affordable(example, budget / 4))
            )
            result, _ = _examine(climber, again, [again, *finalists], budget)
            if result and result.verdict is Verdict.INCONCLUSIVE:
                return result
        for finalist in finalists:
            result, sample = _examine(climber, finalist, finalists, budget)
            if result and result.verdict is Verdict.UPHELD:
                known = [finalist._replace(sample=sample), *finalists]
                reference = typical_symbols(climber, finalist.point)
                result.curve = _curve(climber, reference, known, budget / 5)
                if reason := _why_runaway(judge, reference, result.curve):
                    result = replace(result, verdict=Verdict.INCONCLUSIVE, reason=reason)
            if result:
                return result
    except Found as found:
        return _from_rejection(climber, found, budget)
    return None


def refutation(judge: SampledJudge, example: Example, confirmation: Confirmation) -> PartResult:
    if isinstance(confirmation, Rejection):
        sample = confirmation.sample
        witness = to_witness(judge.trial, replace(example, seed=confirmation.seed), confirmation)
        witness.evidence = {"replications": sample.runs, "level": confirmation.level}
    else:
        sample, witness = judge.sample(example, 1), to_witness(judge.trial, example, confirmation)
    return PartResult(
        verdict=Verdict.REFUTED,
        witness=witness,
        ratio=_ratio(judge, sample),
        estimate=judge.estimate(confirmation),
    )


def _ratio(judge: SampledJudge, sample: Sample) -> float | None:
    ratio = float(judge.summary(sample).ratio)
    return None if math.isnan(ratio) else ratio


def _examine(
    climber: NoisyClimber, nearest: Finalist, finalists: Sequence[Finalist], budget: float
) -> tuple[PartResult | None, Sample]:
    """The verdict if this finalist is the worst, from more runs; None if it is no evidence."""
    judge, example, sample = climber.judge, climber.space.example(nearest.point), nearest.sample
    runs = min(judge.affordable(example, budget / 4), _MOST_RUNS)
    if judge.price(example, runs) <= budget / 2 or judge.summary(sample).score > -_WIDE:
        sample = joined([sample, judge.sample(example, runs)])
    reading = judge.summary(sample)
    if reading.status != Status.EVIDENCE:
        return None, sample
    estimate = judge.estimate_from(sample, judge.level, judge.most_runs(example))
    entry = sample.worst_entry()
    if entry.excess.mean() > 0:
        _test_in_earnest(climber, nearest.point, 2 * budget)
    sides = Confirmation(float(entry.measured.mean()), float(entry.bound.mean()), "")
    closest = to_witness(judge.trial, example, sides)
    result = PartResult(verdict=Verdict.UPHELD, closest=closest, estimate=estimate)
    if reason := _why_hidden(judge, entry, finalists):
        return replace(result, verdict=Verdict.INCONCLUSIVE, reason=reason), sample
    ratio = _ratio(judge, sample)
    # Half of all samples overshoot a bound that is met with equality.
    return replace(result, ratio=None if ratio is None else min(ratio, 1.0)), sample


def _test_in_earnest(climber: NoisyClimber, point: Point, allowance: float) -> None:
    """The excess may come from rare disasters, which a test's first few runs would miss."""
    judge = climber.judge
    judge.credit, judge.allowance, judge.insists = math.inf, allowance, True
    climber.test(point)


def _why_hidden(judge: SampledJudge, entry: Sample, finalists: Sequence[Finalist]) -> str | None:
    excess, error = float(entry.excess.mean()), float(standard_error(entry.excess))
    size = abs(float(entry.bound.mean())) or float(abs(entry.measured).mean() - entry.floor[0])
    if excess > _SUSPICIOUS * error:
        return (
            f"the mean of {entry.runs:,} runs breaks the bound, but not clearly enough "
            f"to rule out chance; {_REMEDY}"
        )
    if 2 * error > _WIDE * size and excess + 2 * error > 0:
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
    if not 0 < _RUNAWAY * first < last or judge.trial.is_bound_fixed(example):
        return None
    return (
        f"the method seems to diverge: the measure reaches {last:.1g} by T = {curve.horizons[-1]}, "
        "and the bound holds only because it grows with the run; shorten the steps"
    )


def _curve(
    climber: NoisyClimber, reference: Example, finalists: Sequence[Finalist], budget: float
) -> Curve | None:
    """Each horizon's best finalist, measured with the reference's symbols."""
    judge, horizons = climber.judge, climber.space.horizons
    if horizons is None or not finalists:
        return None
    at = {k: v for k, v in reference.sizes.items() if k in judge.theorem.symbols and k != "T"}
    pinned = at | {name: float(value) for name, value in reference.symbols.items()}
    space, rungs = Space(judge.theorem, pinned), ladder(horizons)
    samples: dict[int, Sample] = {}
    examples: dict[int, Example] = {}
    for rung in rungs:
        best = min(finalists, key=lambda f: abs((f.point.structure.horizon or 0) - rung))
        old = best.point.structure
        structure = space.structure(old.family, old.sizes | {"T": rung})
        if structure is None:
            continue
        example = examples[rung] = space.example(best.point.moved_to(structure))
        runs = min(judge.affordable(example, budget / len(rungs)), _MOST_RUNS // 8)
        if structure.key == old.key and not reference.symbols:
            samples[rung] = best.sample
        elif judge.price(example, runs) <= budget:
            samples[rung] = judge.sample(example, runs)
    shown = {h: s for h, s in samples.items() if judge.summary(s).status == Status.EVIDENCE}
    if len(shown) < 2:
        return None
    entries = [sample.worst_entry() for sample in shown.values()]
    return Curve(
        at=dict(pinned),
        horizons=list(shown),
        measured=[float(entry.measured.mean()) for entry in entries],
        bound=[float(entry.bound.mean()) for entry in entries],
        intervals=[judge.interval(sample) for sample in shown.values()],
        sample=to_witness(judge.trial, examples[clearest(shown)], None),
    )


def _from_rejection(climber: NoisyClimber, found: Found, budget: float) -> PartResult:
    judge, space, structure = climber.judge, climber.space, found.point.structure
    first = found.confirmation
    sample = (
        first.sample
        if isinstance(first, Rejection)
        else judge.sample(space.example(found.point), 1)
    )
    finalist = Finalist(found.point, 0, sample)
    count = judge.population(structure.steps, structure.sizes)
    is_cheap = 20 * judge.cost(structure.steps, structure.sizes, count) < judge.budget
    judge.allowance, judge.insists = budget / 4, False
    # Without noise the ordinary shrinking works, which climbs again at each smaller size.
    is_steady = not judge.is_probability and not np.ptp(sample.excess, axis=-1).any()
    is_free = sample.is_certain and judge.trial.batched
    if is_free or (is_cheap and is_steady):
        judge.credit = (20 if is_free else 2) * budget
        found = shrink(climber, found)
        judge.credit = max(judge.credit, budget)
        example, rejection = polish(judge, space, found, climber.rng)
    else:
        example, rejection = _simplify(judge, space, found, budget)
    result = refutation(judge, example, rejection)
    result.curve = _curve(climber, example, [finalist], budget / 5)
    return result


def _simplify(
    judge: SampledJudge, space: Space, found: Found, budget: float
) -> tuple[Example, Confirmation]:
    """Lower the sizes and round the numbers, keeping each change that fails a test of its own."""
    point, best = found.point, (space.example(found.point), found.confirmation)

    def fails(example: Example) -> bool:
        nonlocal best
        if rejection := judge.confirm(example):
            best = example, rejection
        return rejection is not None

    def resized(name: str, value: int) -> Point | None:
        structure = space.structure(point.structure.family, point.structure.sizes | {name: value})
        return point.moved_to(structure) if structure else None

    judge.credit = budget / 2
    for name in sorted(point.structure.ranges, key=lambda name: name == "T"):
        least = point.structure.ranges[name].low if name in point.structure.ranges else math.inf
        while (present := point.structure.sizes.get(name, 0)) > least:
            halved = int(float(f"{present // 2:.1g}"))
            values = (least, halved, present - 1) if present <= 10 else (least, halved)
            smaller = (resized(name, int(v)) for v in dict.fromkeys(values) if least <= v < present)
            moved = next((p for p in smaller if p and fails(space.example(p))), None)
            if moved is None or moved.structure.sizes[name] >= present:
                break
            point = moved
    judge.credit = budget
    rounded(space, point, fails)
    return best
