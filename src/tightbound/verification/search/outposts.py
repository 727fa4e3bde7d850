"""Fresh searches at the ends of a statement, for failures that no trend in its window foretells."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tightbound.core.theorem import Theorem
from tightbound.verification.search.domain import LARGEST_SIZE
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.evolution import Population, sample
from tightbound.verification.search.horizons import further_budget
from tightbound.verification.search.near_miss import close_in, is_near_miss
from tightbound.verification.search.searcher import Found, Searcher, distinct, variants_first
from tightbound.verification.search.space import Space, Structure
from tightbound.verification.search.strata import floor_price, spread_over, strata
from tightbound.verification.search.tally import Tally
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.own_classes import is_own
from tightbound.verification.trials.runner import further_out
from tightbound.verification.trials.watch import host

_FURTHER, _LARGER = 10, 5  # times the windows of T, and of the sizes
_SMALL_WINDOW = 16
_REACHES = (1, 0.7, 0.4)  # powers of those factors, of which the first that is affordable is used
_LEADERS = 4
_PROBED = 32  # instances
_MOST_ALARMS = 2  # a long run is dear to confirm, and its rounding raises many


@dataclass
class _Survey:
    """What the strata showed far out. It has no `reach` if none was affordable."""

    reach: dict[str, int] = field(default_factory=dict)
    structures: list[Structure] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    found: Found | None = None
    has_misled: bool = False


class Outposts:
    """Made before the search in the window, of which the survey needs nothing but the judge.

    So an idle worker may make it meanwhile, with a new judge. That will not do where the judge
    keeps the account of false alarms, or has since found that batches mislead or do not pay.
    """

    def __init__(self, searcher: Searcher, effort: Effort) -> None:
        judge, theorem = searcher.judge, searcher.judge.theorem
        self._searcher, self._effort = searcher, effort
        self._afresh: Callable[[], _Survey] | None = None
        is_own_code = theorem.algorithm is not None and not judge.runner.is_trusted
        self._is_due = is_own_code and effort.scale >= 1 and searcher.space.horizons is not None
        self._was_batched = judge.runner.batched
        if self._is_due and not judge.is_sampled:
            given = type(judge), self._was_batched, effort, searcher.rng.spawn(1)[0]
            self._afresh = host.get().begin(_survey_afresh, theorem, *given)

    def search(self) -> None:
        """Raises `Found`, and leaves the searcher in a space that holds the counterexample."""
        searcher, judge, near = self._searcher, self._searcher.judge, self._searcher.space
        if not (self._is_due and near.horizons and (closest := searcher.tally.closest)):
            return
        budget, ratio = further_budget(judge, self._effort), searcher.tally.ratio
        if judge.is_sampled and near.horizons.count > 1:
            # The shortest runs had the least budget, yet often have their outcomes listed.
            with further_out(), searcher.in_space(near) as outpost:
                _search(outpost, strata(near, {"T": max(near.horizons.low, 1)}), budget / 8)
        if self._afresh and judge.runner.batched == self._was_batched:
            survey = self._afresh()
        else:
            survey = _survey(searcher, self._effort)
        if judge.batcher:
            judge.batcher.has_misled |= survey.has_misled
        if not survey.reach:
            return
        with further_out(), searcher.in_space(_far(near, survey.reach)) as outpost:
            outpost.tally, outpost.most_alarms = survey.tally, _MOST_ALARMS
            if survey.found:
                raise survey.found
            leader, far = closest.point.structure, survey.reach["T"]
            own = outpost.space.structure(leader.family, leader.sizes | {"T": far})
            is_new = own and all(own.key != structure.key for structure in survey.structures)
            if own and is_new and far > near.horizons.high:
                _climb(outpost, [outpost.populate(own, [closest.point])], budget / 4 / _LEADERS)
            if is_near_miss(outpost) and outpost.tally.ratio > 1.05 * ratio:
                close_in(outpost, budget / 2)


def _survey_afresh(
    theorem: Theorem, kind: type[Judge], batched: bool, effort: Effort, rng: np.random.Generator
) -> _Survey:
    judge = kind(theorem)
    judge.runner.batched &= batched
    searcher = Searcher(judge, space := Space(theorem), rng)
    if judge.batcher and space.horizons:  # to learn what the code's branches cost
        with further_out():
            for structure in strata(space, {"T": space.horizons.high})[:1]:
                judge.read(space.examples(structure, sample(structure, _PROBED, rng), 0))
    return _survey(searcher, effort)


def _survey(searcher: Searcher, effort: Effort) -> _Survey:
    """On long runs: each stratum with sizes of 2, and with large ones."""
    judge, near, survey = searcher.judge, searcher.space, _Survey()
    budget = further_budget(judge, effort)
    assert near.horizons is not None
    with further_out():
        for power in (2, *_REACHES) if effort.scale > 1 else _REACHES:
            reach = _reach(near, power)
            space, far = _far(near, reach), {"T": reach["T"]}
            is_longer = reach["T"] > near.horizons.high
            small = strata(space, dict.fromkeys(reach, 2) | far) if is_longer else []
            structures = distinct([*small, *(strata(space, reach) if reach != far else [])])
            if floor_price(searcher, structures) <= budget:
                outpost = type(searcher)(judge, space, searcher.rng)
                survey = _Survey(reach, structures, outpost.tally)
                try:
                    _search(outpost, structures, budget / 4)
                except Found as found:
                    survey.found = found
                break
    survey.has_misled = bool(judge.batcher and judge.batcher.has_misled)
    return survey


def _reach(near: Space, power: float) -> dict[str, int]:
    theorem, horizons, domain = near.theorem, near.horizons, near.domains["T"]
    assert horizons is not None
    far = int(min(horizons.high * _FURTHER**power, domain.stated_top, domain.most))
    reach = {"T": horizons.high if domain.is_relative else far}
    for name, (_, high) in theorem.searched.items():
        is_free = name in near.whole or not (name in near.real or is_own(theorem.given))
        if name != "T" and is_free and isinstance(high, int) and high <= _SMALL_WINDOW:
            top = near.domains[name].stated_top if name in near.whole else LARGEST_SIZE
            if top > high:
                reach[name] = int(min(high * _LARGER ** min(power, 1), top))
    return reach


def _far(near: Space, reach: dict[str, int]) -> Space:
    return Space(near.theorem, near.pinned, is_far=True, reach=reach)


def _search(searcher: Searcher, structures: list[Structure], budget: float) -> None:
    searcher.most_alarms = _MOST_ALARMS
    searcher.judge.fund_tests(8 * budget, 8 * budget)
    _climb(searcher, variants_first(spread_over(searcher, structures))[:_LEADERS], budget)


def _climb(searcher: Searcher, leaders: list[Population], budget: float) -> None:
    end = searcher.spent + budget
    while searcher.spent < end and (leaders := [p for p in leaders if not p.has_stalled]):
        for population in leaders:
            population.evolve()
