"""Sources count their steps in three ways, so say when the count may be all that is wrong."""

from tightbound.core.errors import ClaimError
from tightbound.verification.judges import judge_for
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import search, search_at
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.reading import Status
from tightbound.verification.trials.trial import RunError

_FIRST_LOOK = 0.05  # of the search's budget
_TIGHT = 0.999


def off_by_one(original: Searcher, point: Point, example: Example, effort: Effort) -> list[str]:
    """The note, if the claim that `example` refutes survives with a step more or fewer."""
    theorem, horizons = original.judge.theorem, original.space.horizons
    if theorem.algorithm is None or horizons is None or theorem.exact is not None:
        return []
    for shift in (1, -1):
        judge = judge_for(theorem.replace(steps=theorem.steps + shift))
        searcher = Searcher(judge, Space(judge.theorem), original.rng)
        try:
            reading = judge.read(example)
            if reading.status != Status.EVIDENCE or reading.score > 0:
                continue
            # A fault that is not in the count is most likely to show again where it was found.
            search_at(searcher, point.structure.horizon, _FIRST_LOOK * judge.budget, [point])
            # At one horizon, a further step would rescue any bound that is a little too tight.
            if horizons.low == horizons.high and searcher.tally.ratio < _TIGHT:
                continue
            search(searcher, effort)
        except (Found, RunError, ClaimError):
            continue
        tally = searcher.tally
        if tally.unconfirmed or tally.undefined is not None:
            continue
        note = f"With steps = {judge.theorem.steps} in place of {theorem.steps} the search finds "
        if tally.ratio >= _TIGHT:
            return [note + "the bound met and never broken, so the claim may be off by one in T."]
        return [
            note + "no counterexample. The claim may be off by one in T, "
            "or the shift may only hide another fault."
        ]
    return []
