"""The search when scores are noisy: climb on a few runs, then measure the leaders afresh."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, cycle
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.verification.chance.sample import Replications
from tightbound.verification.chance.sampled import SampledJudge
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.evolution import Population
from tightbound.verification.search.far import look_far
from tightbound.verification.search.horizons import further_budget, horizon_grid, search_at
from tightbound.verification.search.look_ahead import look_ahead
from tightbound.verification.search.searcher import Found, Searcher, distinct
from tightbound.verification.search.space import Point, Space, Structure
from tightbound.verification.search.strata import cover, strata
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example

_FINALISTS = 4  # of each structure
_MOST_STRUCTURES = 4  # at each horizon
_FULL_CLIMB = 160  # examples for each family
_RECORD = 1.3
_LEAST_BUDGET = 0.25
_LARGEST_POPULATION = 128
_CERTAINTY = 0.03  # what an exact score is worth over a sampled one
_MOST_RUNS = 1024  # of a finalist
_LOUDEST, _RISKY_RUNS = 10, 60  # instances, and the runs of each, whatever they cost


class Finalist(NamedTuple):
    """`rank` comes from other runs than `sample`, so choosing by it does not bias the sample."""

    point: Point
    rank: float
    sample: Replications
    promise: float = 0.0  # its score on all runs, with no mark against noise


class NoisySearcher(Searcher):
    """Most alarms are luck. One that is not confirmed stays in the race, and counts for nothing."""

    judge: SampledJudge

    def __init__(self, judge: SampledJudge, space: Space, rng: np.random.Generator) -> None:
        super().__init__(judge, space, rng)
        self.leaders: dict[tuple[object, ...], list[tuple[float, Point]]] = defaultdict(list)
        self.loudest = 1.0  # the highest alarm so far; a score of 1 is twice the bound
        self.suspect: Point | None = None  # furthest over the bound in a test that it survived
        self.best: list[Finalist] = []  # of a claim that stands, the nearest to the bound first

    def cost(self, structure: Structure, count: int) -> float:
        return super().cost(structure, math.ceil(count / self._saving(structure)))

    def population(self, structure: Structure) -> int:
        return min(super().population(structure) * self._saving(structure), _LARGEST_POPULATION)

    def _saving(self, structure: Structure) -> int:
        """Where one run is exact, the columns meant for its replications take other examples."""
        is_exact = self.judge.runner.is_enumerated(structure.family, structure.sizes)
        return self.judge.plan(structure.steps, structure.sizes)[1] if is_exact else 1

    def observe(
        self, structure: Structure, cube: Array, examples: Example, evaluation: Evaluation
    ) -> Array:
        self.tally.add(structure, cube, examples, evaluation)
        scores = np.where(evaluation.status == Status.EVIDENCE, evaluation.score, -np.inf)
        best = [c for c in np.argsort(-scores, kind="stable")[:2] if scores[c] > -np.inf]
        points = [(float(scores[c]), Point(structure, cube[:, c].copy())) for c in best]
        if points:
            kept = [*self.leaders[structure.key], *points]
            self.leaders[structure.key] = sorted(kept, key=lambda pair: -pair[0])[:_FINALISTS]
        for score, point in points:
            if score > _RECORD * self.loudest:
                # Lesser alarms must not use up the credit for one that is far louder.
                self.loudest = score
                self.judge.credit = max(self.judge.credit, self.judge.allowance / 100)
            if score > 0:
                self.test(point)
        # A vacuous instance may lead the climb only where there is nothing better.
        return np.where(evaluation.status == Status.VACUOUS, evaluation.score - 1, evaluation.score)

    def test(self, point: Point) -> None:
        known = len(self.judge.suspicions)
        if rejection := self.judge.confirm(self.space.example(point)):
            raise Found(point, rejection)
        if self.judge.suspicions[known:] == [max(self.judge.suspicions, default=None)]:
            self.suspect = point


def budget_for(judge: SampledJudge, effort: Effort) -> float:
    """Replications thin a search out, so a budget that is small already is not cut further."""
    return max(judge.budget * effort.scale, min(judge.budget, _LEAST_BUDGET))


def survey(searcher: NoisySearcher, effort: Effort) -> list[Finalist]:
    """Raises `Found`, or returns the finalists with the nearest to the bound first."""
    from tightbound.verification.search.explore import explore  # Hypothesis is slow to import

    judge, space = searcher.judge, searcher.space
    budget = budget_for(judge, effort)
    grid: list[int | None] = [*horizon_grid(space.horizons)] if space.horizons else [None]
    costs = np.array([_generation(judge, horizon) for horizon in grid])
    judge.credit = budget / 8
    if 20 * costs[-1] < budget:
        explore(searcher, effort.examples, budget / 4)
    judge.credit = max(judge.credit, budget / 4)
    cover(searcher, grid, budget / (4 if judge.runner.batched else 2))
    # Long runs get less than their due, and the longest only what it takes to measure the leaders.
    weights = np.sqrt(costs) * np.where(costs <= max(budget / 6, costs[0]), 1, 1e-3)
    finalists: list[Finalist] = []
    carried: list[Point] = []
    for horizon, share in zip(grid, budget * weights / weights.sum(), strict=True):
        judge.credit = max(judge.credit, 0) + share * (0.5 if judge.runner.batched else 1.5)
        measured = _measure(searcher, _candidates(searcher, horizon, share, carried), share / 2)
        judge.credit = max(judge.credit, 0) + share / 2
        for finalist in measured[:3]:
            if finalist.promise > 0:
                searcher.test(finalist.point)
        finalists += measured
        carried = [finalist.point for finalist in measured] or carried
    judge.credit = max(judge.credit, budget / 4)
    if ahead := look_ahead(searcher, further_budget(judge, effort)):
        finalists += _measure(searcher, [[point] for point in ahead], budget / 20)
    look_far(searcher, budget / 8)
    for horizon in sorted(set(searcher.tally.best_by_horizon) - set(grid), key=lambda h: h or 0):
        # Hypothesis strays between the grid's horizons, and may have done better there.
        champion = searcher.tally.best_by_horizon[horizon]
        if champion.evaluation.score > max((f.rank for f in finalists), default=-np.inf):
            finalists += _measure(searcher, [[champion.point]], budget / 50)
    return sorted(finalists, key=lambda finalist: -finalist.rank)


def riskiest(searcher: NoisySearcher) -> Finalist | None:
    """At the longest horizon, the worst of the instances on which a single run overshot.

    Slow code gets so few runs that an easy instance leads, and hides one that will overtake it.
    """
    judge, horizons = searcher.judge, searcher.space.horizons
    if judge.runner.batched or judge.is_probability or horizons is None:
        return None
    leaders = sorted(chain.from_iterable(searcher.leaders.values()), key=lambda pair: -pair[0])
    loud = [point for score, point in leaders if score > 0][:_LOUDEST]
    if not loud or not horizons.high / 100 <= (loud[0].structure.horizon or 0) < horizons.high:
        return None

    def measured(point: Point, horizon: int) -> Finalist:
        point = next((group[0] for group in _moved(searcher, [point], horizon)), point)
        return Finalist(point, 0, judge.sample(searcher.space.example(point), _RISKY_RUNS))

    def overshoot(point: Point) -> float:
        """The loudest run is often the rarest, so shorter runs say how much each adds to a mean."""
        entry = measured(point, max(horizons.high // 50, horizons.low)).sample.worst_entry()
        return float(entry.excess.mean() + entry.excess.std()) / (abs(entry.bound.mean()) or 1)

    return measured(max(loud, key=overshoot), horizons.high)


def _generation(judge: SampledJudge, horizon: int | None) -> float:
    return judge.cost(horizon or 0, {}, judge.population(horizon or 0, {}))


def _candidates(
    searcher: NoisySearcher, horizon: int | None, budget: float, carried: Sequence[Point]
) -> list[list[Point]]:
    """Climb in full, or scout, or only carry the leaders up, as the budget allows."""
    judge, moved = searcher.judge, _moved(searcher, carried, horizon)
    generations = int(budget / _generation(judge, horizon))
    covered = [group[0] for group in _leaders_at(searcher, horizon)[:2]]
    if moved and not generations:
        return [*moved, *([point] for point in covered)]
    carried = [*covered[:1], *carried]
    if generations * judge.population(horizon or 0, {}) >= _FULL_CLIMB * len(
        searcher.space.families
    ):
        search_at(searcher, horizon, budget, carried)
    else:
        starts = [*covered[:1], *(group[0] for group in moved)]
        # A user's code gets so few runs for its price that it needs more.
        _scout(searcher, horizon, budget * (1 if judge.runner.batched else 2), starts)
    return _leaders_at(searcher, horizon)


def _scout(
    searcher: NoisySearcher, horizon: int | None, budget: float, starts: list[Point]
) -> None:
    """Spend two generations in three on new ground, since a rare disaster leaves no slope."""
    space, end = searcher.space, searcher.spent + budget
    wanted = {} if horizon is None else {"T": horizon}
    leading = distinct(start.structure for start in starts[:2])
    leading = distinct([*leading, *(_at_unseen_sizes(searcher, each) for each in leading[:1])])
    # A horizon's budget may not reach the end of the tour, so the next begins with what is left.
    seen = Counter(_kind(group[0][1].structure) for group in searcher.leaders.values())
    tour = sorted(strata(space, wanted), key=lambda structure: seen[_kind(structure)])
    populations: list[Population] = []
    # A family without noise shows nothing of a chance of failure, so each must have its turn.
    owed = (
        len(space.families)
        if searcher.judge.is_probability and searcher.judge.runner.batched
        else 0
    )
    for visit, structure in enumerate(chain(leading, cycle(tour))):
        if searcher.spent >= end and visit > len(leading) + owed:
            break
        is_new = all(population.structure.key != structure.key for population in populations)
        related = [start for start in starts if start.structure.family == structure.family]
        populations.append(searcher.populate(structure, related if is_new else []))
        movable = [population for population in populations if len(population.cube)]
        if visit % 2 and searcher.spent < end and movable:
            max(movable, key=lambda p: (not p.has_stalled, p.score)).evolve()


def _at_unseen_sizes(searcher: NoisySearcher, structure: Structure) -> Structure | None:
    """A bound that was trivial at large sizes on shorter runs may bite there now."""
    unseen = {
        name: size.high
        for name, size in structure.ranges.items()
        if name != "T" and searcher.tally.covered.get(name, (0, size.high))[1] < size.high
    }
    space = searcher.space
    return space.structure(space.families[0], structure.sizes | unseen) if unseen else None


def _kind(structure: Structure) -> tuple[object, ...]:
    return structure.family, *structure.choices


def _leaders_at(searcher: NoisySearcher, horizon: int | None) -> list[list[Point]]:
    groups = [g for g in searcher.leaders.values() if g[0][1].structure.horizon == horizon]
    groups.sort(key=lambda group: -group[0][0])
    # The luckiest are often the noisiest, so the best of each family comes before any second best.
    families = [group[0][1].structure.family for group in groups]
    order = sorted(range(len(groups)), key=lambda i: families[:i].count(families[i]))
    return [[point for _, point in groups[i]] for i in order]


def _moved(
    searcher: NoisySearcher, points: Sequence[Point], horizon: int | None
) -> list[list[Point]]:
    groups: dict[tuple[object, ...], list[Point]] = defaultdict(list)
    for point in points:
        sizes = point.structure.sizes | {"T": horizon or 0}
        if structure := searcher.space.structure(point.structure.family, sizes):
            groups[structure.key].append(point.moved_to(structure))
    return list(groups.values())


def _measure(
    searcher: NoisySearcher, groups: Sequence[list[Point]], budget: float
) -> list[Finalist]:
    """Fresh runs for as many groups as the budget allows. Each group shares a structure."""
    judge, finalists, left = searcher.judge, [], budget
    groups = groups[: max(_MOST_STRUCTURES, len(searcher.space.families))]
    for group in groups:
        structure = group[0].structure
        total = judge.affordable(searcher.space.example(group[0]), budget / len(groups))
        points = list({point.cube.tobytes(): point for point in group}.values())[
            : max(total // 16, 1)
        ]
        half = min(total // len(points), _MOST_RUNS) // 2
        cube = np.stack([point.cube for point in points], axis=-1)
        examples = searcher.space.examples(structure, cube, 0)
        sample = judge.sample(examples, 2 * half)
        whole = judge.summary(sample, caution=0)
        searcher.tally.add(structure, cube, examples, judge.summary(sample))
        scores = np.array([judge.summary(sample.at(np.s_[..., :half])).score, whole.score])
        if sample.is_certain:
            scores += _CERTAINTY * np.minimum(abs(scores), abs(1 + scores))
        finalists += [
            Finalist(point, float(rank), sample.at(np.s_[:, column, half:]), float(promise))
            for column, (point, rank, promise) in enumerate(zip(points, *scores, strict=True))
            if whole.status[column] == Status.EVIDENCE
        ]
        left -= judge.price(examples, 2 * half * len(points))
        if left <= 0:
            break
    return sorted(finalists, key=lambda finalist: -finalist.promise)
