"""A floor of tries for every family, variant and size, before any race can starve one."""

import math
from functools import partial
from itertools import cycle, islice

from tightbound.core.draw import Size
from tightbound.verification.search.evolution import Population
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Space, Structure, at_fraction

FEWEST = 160  # instances that are tried, whatever they cost. An upheld claim needs half of them.
_EACH = 6  # in a stratum, at least
_CLIMBS = 8  # generations for each variant, at most


def strata(space: Space, wanted: dict[str, int]) -> list[Structure]:
    """Each family with each value of each of its choices, and at small and large sizes."""
    found = []
    for offset, family in enumerate(space.families):
        simplest = space.structure(family, wanted)
        counts = [s.count for s in simplest.ranges.values() if s.is_choice] if simplest else []
        for turn in range(max([2, *counts])):
            found.append(space.structure(family, wanted, partial(_in_turn, turn, offset)))
    return distinct(found)


def _in_turn(turn: int, offset: int, name: str, size: Size) -> int:
    """Choices of unlike lengths meet in other pairs for each family."""
    if size.is_choice:
        return size.nth((turn + offset) % size.count)
    return at_fraction(size, (0, 1, 0.5)[turn % 3])


def cover(searcher: Searcher, horizons: list[int | None], budget: float) -> None:
    """At the longest of these horizons that the budget allows, or else the shortest."""
    is_trusted = searcher.judge.runner.is_trusted
    budget /= 3 if is_trusted else 1
    end = searcher.spent + budget
    for horizon in reversed(horizons):
        structures = strata(searcher.space, {} if horizon is None else {"T": horizon})
        if is_trusted:  # its populations are large, and every race begins with the smallest sizes
            structures = [s for s in structures if s.choices or s.sizes != _smallest(s)]
        if floor_price(searcher, structures) <= budget:
            break
    tried = spread_over(searcher, structures)
    for _ in range(_CLIMBS // 2 if tried and not is_trusted else 0):
        max(tried, key=lambda p: (not p.has_stalled, p.score)).evolve()
    # A variant that starts behind may end far ahead, so each climbs among its own.
    variants = dict.fromkeys(choice for structure in structures for choice in structure.choices)
    for variant in islice(cycle(variants), _CLIMBS * len(variants)):
        if searcher.spent < end:
            own = (p for p in tried if variant in p.structure.choices)
            max(own, key=lambda p: (not p.has_stalled, p.score)).evolve()


def floor_price(searcher: Searcher, structures: list[Structure]) -> float:
    return sum(searcher.cost(structure, _floor(structures)) for structure in structures)


def spread_over(searcher: Searcher, structures: list[Structure]) -> list[Population]:
    """The first generation in each."""
    is_batched, floor = searcher.judge.runner.batched, _floor(structures)
    counts = (max(floor, is_batched * searcher.population(s) // 2) for s in structures)
    return [
        Population(structure, each if len(structure.group) else 1, searcher.score, searcher.rng)
        for structure, each in zip(structures, counts, strict=True)
    ]


def _floor(structures: list[Structure]) -> int:
    return max(math.ceil(FEWEST / max(len(structures), 1)), _EACH)


def _smallest(structure: Structure) -> dict[str, int]:
    least = {name: size.simplest for name, size in structure.ranges.items() if name != "T"}
    return structure.sizes | least
