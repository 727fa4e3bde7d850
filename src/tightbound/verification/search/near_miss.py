"""A near miss earns further races, for as long as they bring it nearer."""

from tightbound.verification.search.searcher import Searcher, distinct

_NEAR, _MET = -0.5, -1e-4  # scores: half of the bound, and all of it
_GAIN = 1e-3
_MOST_ROUNDS = 6
_BESIDE = (0.6, 1.6)  # times the leader's horizon


def is_near_miss(searcher: Searcher) -> bool:
    closest = searcher.tally.closest
    return closest is not None and _NEAR < closest.evaluation.score < _MET


def close_in(searcher: Searcher, budget: float) -> None:
    """Each round climbs on from the leader, at its horizon and beside it, and also afresh."""
    for _ in range(_MOST_ROUNDS):
        if (before := searcher.tally.closest) is None:
            return
        point, own = before.point, before.point.structure
        here = {} if own.horizon is None else {"T": own.horizon}
        beside = (own.sizes | {"T": round(k * own.horizon)} for k in _BESIDE if own.horizon)
        others = (searcher.space.structure(own.family, sizes) for sizes in beside)
        searcher.successive_halving(distinct([own, *others]), budget / 2, [point])
        searcher.successive_halving(distinct([own, *searcher.structures(here)]), budget / 2)
        after = searcher.tally.closest
        if after is None or after.evaluation.score < before.evaluation.score + _GAIN:
            return
        budget *= 1.5
