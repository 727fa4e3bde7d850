"""The search for a counterexample: explore, climb at a ladder of horizons, then fill in between."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tightbound.core.draw import Size
from tightbound.verification.search.climb import Climber, distinct
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.explore import explore
from tightbound.verification.search.far import look_far
from tightbound.verification.search.space import Point, at_fraction

_RUNGS = 5  # above the first three horizons
_MOST_BETWEEN = 128  # horizons read off one run
_RESTARTS = 2
_TEETH, _TALLEST = 48, 16  # horizons that each get a climb of their own, and a second one
_TIGHT = 1e-6  # a bound that is met so closely has no room for teeth
_SIZES_BETWEEN = 24


def ladder(horizons: Size) -> list[int]:
    """The first three horizons, then a few spread geometrically up to the last."""
    low, high = horizons.low, horizons.high
    first = range(low, min(low + 3, high + 1))
    spread = np.geomspace(max(first[-1], 1), max(high, 1), _RUNGS + 1)[1:-1]
    rounded = (int(float(f"{rung:.1g}")) for rung in spread)
    return sorted({*first, high, *(rung for rung in rounded if low < rung < high)})


def search(climber: Climber, effort: Effort) -> None:
    """Raises `Found` if it finds one; the climber's tally says what was tried."""
    judge, horizons = climber.judge, climber.space.horizons
    budget = judge.budget * effort.scale
    explore(climber, effort.examples, budget / 2)
    for _ in range(round(judge.heats * effort.scale)):
        climber.race(climber.structures({}), judge.budget / 2)
    if horizons is None:
        climb_at(climber, None, budget / 4, [])
        _vary_sizes(climber, budget / 20)
        _unbalance_sizes(climber, budget / 40)
        look_far(climber, budget / 4)
        return
    # Time grows with a horizon beyond the usual one, so that the search is no weaker there.
    budget *= max(1.0, horizons.high / judge.theorem.searched.get("T", (1, 100))[1])
    rungs = ladder(horizons)
    weights = np.array([judge.cost(rung, {}, 1) for rung in rungs])
    shares = dict(zip(rungs, budget * weights / weights.sum(), strict=True))
    leaders: dict[int, list[Point]] = {}
    for below, rung in zip([None, *rungs], rungs, strict=False):
        leaders[rung] = climb_at(
            climber, rung, shares[rung], [] if below is None else leaders[below]
        )
    for below, rung in pairwise(rungs):
        if rung - below > 1:
            _fill_in(climber, below, rung, leaders[below][:2] + leaders[rung][:2], shares[rung] / 2)
    _vary_sizes(climber, budget / 10)
    _unbalance_sizes(climber, budget / 20)
    if not judge.anytime:
        _vary_horizon(climber, horizons, budget)
    look_far(climber, budget / 4)


def climb_at(
    climber: Climber, horizon: int | None, budget: float, starts: Sequence[Point]
) -> list[Point]:
    """Race the families at one horizon. Returns each population's best point, best first."""
    wanted = {} if horizon is None else {"T": horizon}
    end = climber.spent + budget
    if champion := climber.tally.champions.get(horizon):
        starts = [champion.point, *starts]
    carried = (
        climber.space.structure(start.structure.family, start.structure.sizes | wanted)
        for start in starts[:2]
    )
    populations = climber.race(distinct([*carried, *climber.structures(wanted)]), budget, starts)
    for _ in range(_RESTARTS):
        if climber.spent < end - budget / 4:
            populations += climber.race(
                climber.structures(wanted, at_random=True), end - climber.spent
            )
    return [population.best for population in sorted(populations, key=lambda p: -p.score)]


def _vary_sizes(climber: Climber, budget: float) -> None:
    """A whole number in the bound may be worst between its ends, where only luck has looked."""
    closest = climber.tally.closest
    if closest is None:
        return
    point, space, structure = closest.point, climber.space, closest.point.structure
    wanted = (
        structure.sizes | {name: at_fraction(structure.ranges[name], fraction)}
        for fraction in np.linspace(0, 1, _SIZES_BETWEEN)
        for name in space.whole
        if name != "T"
    )
    others = distinct(space.structure(structure.family, sizes) for sizes in wanted)
    climber.race([other for other in others if other.key != structure.key], budget, [point])


def _unbalance_sizes(climber: Climber, budget: float) -> None:
    """The races take all sizes to the same end, where a matrix is square. Move one at a time."""
    closest = climber.tally.closest
    if closest is None:
        return
    structure = closest.point.structure
    free = {k: size for k, size in structure.ranges.items() if k != "T" and size.low < size.high}
    if len(free) < 2:
        return
    ends = [{name: end} for name, size in free.items() for end in (size.low, size.high)]
    others = distinct(climber.space.structure(structure.family, structure.sizes | e) for e in ends)
    climber.race([other for other in others if other.key != structure.key], budget)


def _vary_horizon(climber: Climber, horizons: Size, budget: float) -> None:
    """A worst case inside the range may be one tooth of a saw, as floors and counts make."""
    closest = climber.tally.closest
    if closest is None or closest.reading.score > -_TIGHT:
        return
    point, structure = closest.point, closest.point.structure
    if structure.horizon in (horizons.low, horizons.high):
        return
    shortest = range(horizons.low, min(horizons.low + _TEETH, horizons.high) + 1)
    wanted = (structure.sizes | {"T": horizon} for horizon in shortest)
    others = distinct(climber.space.structure(structure.family, sizes) for sizes in wanted)
    # A tooth's height shows only at its tip, so none is dropped before it has been climbed.
    climbed = [climber.race([other], budget / len(others) / 2, [point])[0] for other in others]
    for population in sorted(climbed, key=lambda p: -p.score)[:_TALLEST]:
        climber.race([population.structure], budget / _TALLEST / 2, [population.best])


def _fill_in(climber: Climber, below: int, above: int, points: list[Point], budget: float) -> None:
    """Try the rungs' best points at the horizons between, and climb where one stands out."""
    judge, space = climber.judge, climber.space
    between = np.arange(below + 1, above)
    most = _MOST_BETWEEN if judge.anytime else 3
    horizons = sorted(map(int, climber.rng.permutation(between)[:most]))
    for structure in distinct(point.structure for point in points):
        related = [point for point in points if point.structure.family == structure.family]
        for horizon in horizons[-1:] if judge.anytime else horizons:
            moved = space.structure(structure.family, structure.sizes | {"T": horizon})
            if moved is None:
                continue
            cube = np.stack([point.moved_to(moved).cube for point in related], axis=-1)
            if not judge.anytime:
                climber.score(moved, cube)
                continue
            examples = space.examples(moved, cube, related[0].seed)
            readings = judge.trial.read_horizons(examples, horizons)
            for earlier, reading in zip(horizons, readings, strict=True):
                shorter = examples.at_horizon(earlier)
                steps = moved.steps - (horizon - earlier)
                climber.observe(
                    replace(moved, sizes=shorter.sizes, steps=steps), cube, shorter, reading
                )

    champions = climber.tally.champions
    scores = {h: r.reading.score for h, r in champions.items() if h and below <= h <= above}
    peak = max(scores, key=lambda horizon: scores[horizon], default=below)
    if peak not in (below, above):
        climb_at(climber, peak, budget, points)
