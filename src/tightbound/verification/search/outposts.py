"""Fresh searches at the ends of a statement, for failures that no trend in its window foretells."""

from contextlib import suppress

from tightbound.core.errors import ClaimError
from tightbound.verification.search.domain import LARGEST_SIZE
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import further_budget
from tightbound.verification.search.near_miss import close_in, is_near_miss
from tightbound.verification.search.searcher import Searcher, distinct, variants_first
from tightbound.verification.search.space import Space, Structure
from tightbound.verification.search.strata import floor_price, spread_over, strata
from tightbound.verification.trials.own_classes import is_own
from tightbound.verification.trials.runner import RunError

_FURTHER, _LARGER = 10, 5  # times the windows of T, and of the sizes
_SMALL_WINDOW = 16
_REACHES = (1, 0.7, 0.4)  # powers of those factors, of which the first that is affordable is used
_LEADERS = 4
_MOST_ALARMS = 2  # a long run is dear to confirm, and its rounding raises many


def search_outposts(searcher: Searcher, effort: Effort) -> None:
    """Raises `Found`, and leaves the searcher in a space that holds the counterexample."""
    judge, near, tally = searcher.judge, searcher.space, searcher.tally
    if near.horizons is None or tally.closest is None:
        return
    budget, ratio = further_budget(judge, effort), tally.ratio
    # Code that fails only out here has been asked for more than its statement searches.
    with suppress(RunError, ClaimError):
        if judge.is_sampled and near.horizons.count > 1:
            # The shortest runs had the least budget, yet often have their outcomes listed.
            with searcher.in_space(near) as outpost:
                _search(outpost, strata(near, {"T": max(near.horizons.low, 1)}), budget / 8)
        for power in (2, *_REACHES) if effort.scale > 1 else _REACHES:
            space, structures = _far(near, tally.closest.point.structure, power)
            if floor_price(searcher, structures) <= budget:
                with searcher.in_space(space) as outpost:
                    _search(outpost, structures, budget / 4)
                    if is_near_miss(outpost) and outpost.tally.ratio > 1.05 * ratio:
                        close_in(outpost, budget / 2)
                return


def _far(near: Space, leader: Structure, power: float) -> tuple[Space, list[Structure]]:
    """On long runs: the leader's structure, and each stratum with sizes of 2 and large ones."""
    theorem, horizons, domain = near.theorem, near.horizons, near.domains["T"]
    assert horizons is not None
    far = {"T": int(min(horizons.high * _FURTHER**power, domain.stated_top, domain.most))}
    far["T"] = horizons.high if domain.is_relative else far["T"]
    sizes = {}
    for name, (_, high) in theorem.searched.items():
        is_free = name in near.whole or not (name in near.real or is_own(theorem.given))
        if name != "T" and is_free and isinstance(high, int) and high <= _SMALL_WINDOW:
            top = near.domains[name].stated_top if name in near.whole else LARGEST_SIZE
            if top > high:
                sizes[name] = int(min(high * _LARGER ** min(power, 1), top))
    space = Space(theorem, near.pinned, is_far=True, reach=far | sizes)
    small = strata(space, far | dict.fromkeys(sizes, 2)) if far["T"] > horizons.high else []
    own = [space.structure(leader.family, leader.sizes | far)] if small else []
    large = strata(space, far | sizes) if sizes else []
    return space, distinct([*own, *small, *large])


def _search(searcher: Searcher, structures: list[Structure], budget: float) -> None:
    searcher.most_alarms = _MOST_ALARMS
    searcher.judge.fund_tests(8 * budget, 8 * budget)
    leaders = variants_first(spread_over(searcher, structures))[:_LEADERS]
    end = searcher.spent + budget
    while searcher.spent < end and (leaders := [p for p in leaders if not p.has_stalled]):
        for population in leaders:
            population.evolve()
