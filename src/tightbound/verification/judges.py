"""Which judge a statement gets, and which searcher a judge."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from tightbound.core.claims import in_expectation
from tightbound.core.errors import ClaimError
from tightbound.core.eventually import Eventually
from tightbound.core.past import UNSTEERABLE
from tightbound.core.theorem import Theorem
from tightbound.results.confidence import FALSE_ALARM
from tightbound.verification.chance.averaged import AveragingJudge, ListingJudge
from tightbound.verification.chance.exact import ExactJudge
from tightbound.verification.chance.noiseless import NoiselessJudge
from tightbound.verification.chance.sampled import SampledJudge
from tightbound.verification.chance.survey import NoisySearcher
from tightbound.verification.limits.limit import LimitJudge
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.space import Space
from tightbound.verification.trials.judge import Judge, is_about_probability
from tightbound.verification.trials.runner import NoisyAfterAll
from tightbound.verification.trials.surroundings import Surroundings

_T = TypeVar("_T")


def judge_for(
    theorem: Theorem,
    false_alarm: float = FALSE_ALARM,
    rng: np.random.Generator | None = None,
    *,
    is_noisy: bool = False,
) -> Judge:
    """`is_noisy` says that the algorithm was seen to have randomness of its own."""
    if isinstance(theorem.claim, Eventually):
        return LimitJudge(theorem)
    if theorem.holds.sense == "always":
        return Judge(theorem)
    if theorem.exact is not None:
        return ExactJudge(theorem)
    has_own_generator = "rng" not in theorem.keywords and Surroundings(theorem.algorithm).draws
    if theorem.holds.is_given_the_past:
        if has_own_generator:
            raise ClaimError(f"{theorem.id}: {UNSTEERABLE}")
        return SampledJudge(theorem, false_alarm, rng) if is_noisy else ListingJudge(theorem)
    is_noisy |= has_own_generator  # however seldom that matters
    is_random = is_noisy or theorem.given.random or "rng" in theorem.keywords
    if is_random or is_about_probability(theorem):
        judge = SampledJudge(theorem, false_alarm, rng)
        judge.runner.lists_outcomes &= not is_noisy
        return judge
    return NoiselessJudge(theorem)


def exact_judge(theorem: Theorem) -> Judge:
    """For a worst case or a table, whose expectation is never sampled."""
    is_averaged = theorem.given.random and theorem.holds == in_expectation
    return AveragingJudge(theorem) if is_averaged else judge_for(theorem)


def with_judge(
    theorem: Theorem,
    work: Callable[[Judge], _T],
    false_alarm: float = FALSE_ALARM,
    rng: np.random.Generator | None = None,
) -> _T:
    """Do the work, and do it again if the code turns out to toss coins, or a batch to be wrong."""
    try:
        outcome = work(judge := judge_for(theorem, false_alarm, rng))
        if judge.batcher and judge.batcher.has_misled:
            judge = judge_for(theorem, false_alarm, rng)
            judge.runner.batched = False
            return work(judge)
        return outcome
    except NoisyAfterAll:
        return work(judge_for(theorem, false_alarm, rng, is_noisy=True))


def searcher_for(judge: Judge, rng: np.random.Generator) -> Searcher:
    space = Space(judge.theorem)
    if isinstance(judge, SampledJudge):
        return NoisySearcher(judge, space, rng)
    return Searcher(judge, space, rng)
