"""The search for a counterexample: explore, optimise on a grid of horizons, and fill it in."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from tightbound.core.draw import Size
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.far import look_far
from tightbound.verification.search.look_ahead import look_ahead
from tightbound.verification.search.near_miss import close_in, is_near_miss
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Point, at_fraction
from tightbound.verification.search.strata import cover
from tightbound.verification.trials.judge import Judge

_H = TypeVar("_H", int, int | None)

_GRID_POINTS = 5  # above the first three horizons
_MOST_BETWEEN = 128  # horizons read off one run
_RESTARTS = 2
_MOST_HORIZONS, _BEST_HORIZONS = 48, 16  # that are optimised one by one, and then again
_TIGHT = 1e-6  # a bound that is met so closely leaves no horizon room to be worse
_SIZES_BETWEEN = 24


def horizon_grid(horizons: Size) -> list[int]:
    """The first three horizons, then a few spread geometrically up to the last."""
    low, high = horizons.low, horizons.high
    first = range(low, min(low + 3, high + 1))
    spread = np.geomspace(max(first[-1], 1), max(high, 1), _GRID_POINTS + 1)[1:-1]
    rounded = (int(float(f"{horizon:.1g}")) for horizon in spread)
    return sorted({*first, high, *(horizon for horizon in rounded if low < horizon < high)})


def by_cost(judge: Judge, grid: Sequence[_H], budget: float) -> dict[_H, float]:
    """The budget in shares that give each horizon as many runs."""
    costs = np.array([judge.cost(0 if h is None else h, {}, 1) for h in grid])
    return dict(zip(grid, budget * costs / costs.sum(), strict=True))


def further_budget(judge: Judge, effort: Effort) -> float:
    """For a search beyond the families. They were written for the built-in methods."""
    seconds = 0.12 if judge.runner.is_trusted else 2 if judge.runner.batched else 4
    return seconds * judge.discount * effort.scale * judge.theorem.budget


def search(searcher: Searcher, effort: Effort) -> None:
    """Raises `Found` if it finds one; the searcher's tally says what was tried."""
    from tightbound.verification.search.explore import explore  # Hypothesis is slow to import

    judge, horizons = searcher.judge, searcher.space.horizons
    budget = judge.budget * effort.scale
    explore(searcher, effort.examples, budget / 2)
    cover(searcher, [*horizon_grid(horizons)] if horizons else [None], budget / 8)
    if not judge.runner.is_trusted:
        sample_blindly(searcher, min(budget, further_budget(judge, effort) / 4))
    for _ in range(round(judge.restarts * effort.scale)):
        searcher.successive_halving(searcher.structures({}), judge.budget / 2)
    if horizons is None:
        search_at(searcher, None, budget / 4, [])
        _vary_sizes(searcher, budget / 20)
        _unbalance_sizes(searcher, budget / 40)
        if is_near_miss(searcher):
            close_in(searcher, budget / 16)
        look_far(searcher, budget / 4)
        return
    # Time grows with a horizon beyond the usual one, so that the search is no weaker there.
    budget *= max(1.0, horizons.high / judge.theorem.searched.get("T", (1, 100))[1])
    grid = horizon_grid(horizons)
    shares = by_cost(judge, grid, budget)
    leaders: dict[int, list[Point]] = {}
    for below, horizon in zip([None, *grid], grid, strict=False):
        leaders[horizon] = search_at(
            searcher, horizon, shares[horizon], [] if below is None else leaders[below]
        )
    for below, horizon in pairwise(grid):
        if horizon - below > 1:
            _fill_in(
                searcher,
                below,
                horizon,
                leaders[below][:2] + leaders[horizon][:2],
                shares[horizon] / 2,
            )
    look_ahead(searcher, further_budget(judge, effort))
    _vary_sizes(searcher, budget / 10)
    _unbalance_sizes(searcher, budget / 20)
    if not judge.anytime:
        _vary_horizon(searcher, horizons, budget)
    if is_near_miss(searcher):
        close_in(searcher, budget / 4)
    look_far(searcher, budget / 4)


def sample_blindly(searcher: Searcher, budget: float) -> None:
    """Where nothing has a slope, every climb stalls at once, and only fresh draws can find more."""
    end = searcher.spent + budget
    while searcher.spent < end and searcher.tally.is_flat:
        structures = [s for s in searcher.structures({}, at_random=True) if len(s.group)]
        if not structures:
            return
        for structure in structures:
            searcher.populate(structure)


def search_at(
    searcher: Searcher, horizon: int | None, budget: float, starts: Sequence[Point]
) -> list[Point]:
    """Race the families at one horizon. Returns each population's best point, best first."""
    wanted = {} if horizon is None else {"T": horizon}
    end = searcher.spent + budget
    if champion := searcher.tally.best_by_horizon.get(horizon):
        starts = [champion.point, *starts]
    carried = (
        searcher.space.structure(start.structure.family, start.structure.sizes | wanted)
        for start in starts[:2]
    )
    populations = searcher.successive_halving(
        distinct([*carried, *searcher.structures(wanted)]), budget, starts
    )
    for _ in range(_RESTARTS):
        if searcher.spent < end - budget / 4:
            populations += searcher.successive_halving(
                searcher.structures(wanted, at_random=True), end - searcher.spent
            )
    return [population.best for population in sorted(populations, key=lambda p: -p.score)]


def _vary_sizes(searcher: Searcher, budget: float) -> None:
    """A whole number in the bound may be worst between its ends, where only luck has looked."""
    closest = searcher.tally.closest
    if closest is None:
        return
    point, space, structure = closest.point, searcher.space, closest.point.structure
    wanted = (
        structure.sizes | {name: at_fraction(structure.ranges[name], fraction)}
        for fraction in np.linspace(0, 1, _SIZES_BETWEEN)
        for name in space.whole
        if name != "T"
    )
    others = distinct(space.structure(structure.family, sizes) for sizes in wanted)
    searcher.successive_halving(
        [other for other in others if other.key != structure.key], budget, [point]
    )


def _unbalance_sizes(searcher: Searcher, budget: float) -> None:
    """The races take all sizes to the same end, where a matrix is square. Move one at a time."""
    closest = searcher.tally.closest
    if closest is None:
        return
    structure = closest.point.structure
    free = {k: size for k, size in structure.ranges.items() if k != "T" and size.low < size.high}
    if len(free) < 2:
        return
    ends = [{name: end} for name, size in free.items() for end in (size.low, size.high)]
    others = distinct(searcher.space.structure(structure.family, structure.sizes | e) for e in ends)
    searcher.successive_halving([other for other in others if other.key != structure.key], budget)


def _vary_horizon(searcher: Searcher, horizons: Size, budget: float) -> None:
    """Floors and counts make the ratio jump with T, so its peak may be at any horizon."""
    closest = searcher.tally.closest
    if closest is None or closest.evaluation.score > -_TIGHT:
        return
    point, structure = closest.point, closest.point.structure
    if structure.horizon in (horizons.low, horizons.high):
        return
    shortest = range(horizons.low, min(horizons.low + _MOST_HORIZONS, horizons.high) + 1)
    wanted = (structure.sizes | {"T": horizon} for horizon in shortest)
    others = distinct(searcher.space.structure(structure.family, sizes) for sizes in wanted)
    # The ratio is not monotone in T, so optimise each horizon before dropping any.
    climbed = [
        searcher.successive_halving([other], budget / len(others) / 2, [point])[0]
        for other in others
    ]
    for population in sorted(climbed, key=lambda p: -p.score)[:_BEST_HORIZONS]:
        searcher.successive_halving(
            [population.structure], budget / _BEST_HORIZONS / 2, [population.best]
        )


def _fill_in(
    searcher: Searcher, below: int, above: int, points: list[Point], budget: float
) -> None:
    """Try the grid's best points at the horizons between, and optimise where one stands out."""
    judge, space = searcher.judge, searcher.space
    between = np.arange(below + 1, above)
    most = _MOST_BETWEEN if judge.anytime else 3
    horizons = sorted(map(int, searcher.rng.permutation(between)[:most]))
    for structure in distinct(point.structure for point in points):
        related = [point for point in points if point.structure.family == structure.family]
        for horizon in horizons[-1:] if judge.anytime else horizons:
            moved = space.structure(structure.family, structure.sizes | {"T": horizon})
            if moved is None:
                continue
            cube = np.stack([point.moved_to(moved).cube for point in related], axis=-1)
            if not judge.anytime:
                searcher.score(moved, cube)
                continue
            examples = space.examples(moved, cube, related[0].seed)
            evaluations = judge.runner.read_horizons(examples, horizons)
            for earlier, evaluation in zip(horizons, evaluations, strict=True):
                shorter = examples.at_horizon(earlier)
                steps = moved.steps - (horizon - earlier)
                searcher.observe(
                    replace(moved, sizes=shorter.sizes, steps=steps), cube, shorter, evaluation
                )

    best_by_horizon = searcher.tally.best_by_horizon
    scores = {
        h: r.evaluation.score for h, r in best_by_horizon.items() if h and below <= h <= above
    }
    peak = max(scores, key=lambda horizon: scores[horizon], default=below)
    if peak not in (below, above):
        search_at(searcher, peak, budget, points)
