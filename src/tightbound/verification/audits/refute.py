"""The search of a check, for when all that matters is whether it refutes the claim."""

from contextlib import suppress

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.estimation import NoWorstCaseError
from tightbound.core.theorem import Theorem
from tightbound.results.audit import Outcome
from tightbound.results.finding import Verdict
from tightbound.verification.chance.survey import NoisySearcher, survey
from tightbound.verification.enumeration import enumerate_instances
from tightbound.verification.findings import from_undefined
from tightbound.verification.judges import searcher_for, with_judge
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import search
from tightbound.verification.search.searcher import Found
from tightbound.verification.sharpen import usual_horizons
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.precision import at_its_precision
from tightbound.verification.trials.trial import RunError
from tightbound.verification.worst_case import WorstCases


def try_to_refute(
    theorem: Theorem, effort: Effort, rng: np.random.Generator
) -> tuple[Outcome, str]:
    """The outcome, with where the claim failed or why it could not be judged.

    A counterexample is confirmed as in any check, but it is not shrunk or saved.
    """
    noise = rng.spawn(1)[0]

    def attempt(theorem: Theorem) -> tuple[Outcome, str]:
        return with_judge(theorem, lambda judge: _attempt(judge, effort, rng), rng=noise)

    try:
        return at_its_precision(theorem, attempt)
    except (RunError, ClaimError) as error:
        return Outcome.ERROR, str(error).removeprefix(f"{theorem.id}: ")


def _attempt(judge: Judge, effort: Effort, rng: np.random.Generator) -> tuple[Outcome, str]:
    searcher = searcher_for(judge, rng)
    searcher.shrinks = False
    try:
        if isinstance(searcher, NoisySearcher):
            _sample(searcher, effort)
        else:
            suspect = enumerate_instances(judge.theorem).suspect
            if suspect is not None and judge.confirm(suspect):
                return _caught(suspect)
            search(searcher, effort)
    except Found as found:
        return _caught(searcher.space.example(found.point))
    if searcher.tally.undefined is not None:
        result = from_undefined(judge, searcher.tally.undefined)
        if result.verdict is Verdict.REFUTED:
            return Outcome.CAUGHT, "on a run that overflows"
        return Outcome.ERROR, result.reason
    example = _exact_worst_case(judge.theorem, effort)
    return _caught(example) if example else (Outcome.MISSED, "")


def _sample(searcher: NoisySearcher, effort: Effort) -> None:
    judge = searcher.judge
    judge.allowance = judge.budget * effort.scale
    for nearest in survey(searcher, effort)[:1]:
        if nearest.sample.worst_entry().excess.mean() > 0:
            judge.credit, judge.allowance = np.inf, 2 * judge.allowance
            searcher.test(nearest.point)


def _exact_worst_case(theorem: Theorem, effort: Effort) -> Example | None:
    with suppress(NoWorstCaseError):
        cases = WorstCases(theorem)
        for setting in filter(None, map(cases.setting, usual_horizons(cases, effort))):
            with suppress(NoWorstCaseError):
                example = cases.attain(setting, cases.trace(setting)).example
                if cases.judge.confirm(example):
                    return example
    return None


def _caught(example: Example) -> tuple[Outcome, str]:
    family = example.family and f"in the family {example.family}"
    horizon = f"at T = {example.sizes['T']}" if "T" in example.sizes else ""
    return Outcome.CAUGHT, f"{family} {horizon}".strip()
