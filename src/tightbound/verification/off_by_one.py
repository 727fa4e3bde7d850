"""Sources count their steps in three ways, so say when the count is likely all that is wrong."""

from tightbound.core.errors import ClaimError
from tightbound.verification.judges import judge_for
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import search, search_at
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import RunError

_FIRST_LOOK = 0.05  # of the search's budget
_TIGHT = 0.999


def off_by_one(original: Searcher, point: Point, example: Example, effort: Effort) -> list[str]:
    """The note, if with a step more or fewer the bound is met exactly and never broken.

    A further step rescues any bound that is a little too small, but leaves it loose.
    """
    theorem, horizons = original.judge.theorem, original.space.horizons
    if theorem.algorithm is None or horizons is None or theorem.exact is not None:
        return []
    for shift in (1, -1) if not original.space.reach else ():
        judge = judge_for(theorem.replace(steps=theorem.steps + shift))
        searcher = Searcher(judge, Space(judge.theorem), original.rng)
        tally = searcher.tally
        try:
            evaluation = judge.read(example)
            if evaluation.status != Status.EVIDENCE or evaluation.score > 0:
                continue
            search_at(searcher, point.structure.horizon, _FIRST_LOOK * judge.budget, [point])
            if tally.ratio < _TIGHT:
                continue
            search(searcher, effort)
        except (Found, RunError, ClaimError):
            continue
        if not tally.unconfirmed and tally.undefined is None:
            return [
                f"With steps = {judge.theorem.steps} in place of {theorem.steps} the search finds "
                "the bound met and never broken, so the claim may be off by one in T."
            ]
    return []
