"""From a rejected claim to a small witness."""

import math
from dataclasses import replace

import numpy as np

from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.chance.curve import sampled_curve
from tightbound.verification.chance.sampled import Rejection, SampledJudge
from tightbound.verification.chance.survey import Finalist, NoisySearcher
from tightbound.verification.search.polish import polish, rounded
from tightbound.verification.search.searcher import Found
from tightbound.verification.search.shrink import shrink
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.example import Example
from tightbound.verification.witness import to_witness


def refutation(judge: SampledJudge, example: Example, confirmation: Confirmation) -> PartResult:
    if isinstance(confirmation, Rejection):
        sample = confirmation.sample
        witness = to_witness(judge.runner, replace(example, seed=confirmation.seed), confirmation)
        witness.evidence = {"replications": sample.runs, "level": confirmation.level}
    else:
        sample, witness = judge.sample(example, 1), to_witness(judge.runner, example, confirmation)
    return PartResult(
        verdict=Verdict.REFUTED,
        witness=witness,
        ratio=judge.ratio(sample),
        estimate=judge.estimate(confirmation),
    )


def from_rejection(searcher: NoisySearcher, found: Found, budget: float) -> PartResult:
    judge, space, structure = searcher.judge, searcher.space, found.point.structure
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
    is_free = sample.is_certain and judge.runner.batched
    if is_free or (is_cheap and is_steady):
        judge.credit = (20 if is_free else 2) * budget
        found = shrink(searcher, found)
        judge.credit = max(judge.credit, budget)
        example, rejection = polish(judge, space, found, searcher.rng)
    else:
        example, rejection = _simplify(judge, space, found, budget)
    result = refutation(judge, example, rejection)
    result.curve = sampled_curve(searcher, example, [finalist], budget / 5)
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
        least = (
            point.structure.ranges[name].simplest if name in point.structure.ranges else math.inf
        )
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
