"""Looks beyond the usual window, for symbols on which a statement puts no limit."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from tightbound.core.draw import Size
from tightbound.core.problem import Numbers
from tightbound.verification.search.near_miss import close_in, is_near_miss
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Space, Structure, at_fraction

_NEAREST = 32  # values of one whole number that are all tried
_GROWTH = 1.6  # from each further value to the next
_COMBINATIONS = 256  # of small values, and half as many again at random


def look_far(searcher: Searcher, budget: float) -> None:
    """The searcher keeps the wider space, in which anything that it finds there is shrunk."""
    near, theorem = searcher.space, searcher.space.theorem
    far, closest = Space(theorem, near.pinned, is_far=True), searcher.tally.closest
    is_alone = isinstance(theorem.given, Numbers) and theorem.algorithm is None
    names = [n for n in far.whole if is_alone or far.domains[n].window != near.domains[n].window]
    base = closest.point.structure if closest else near.simplest_structure({})
    base = base and far.structure(base.family, base.sizes)
    is_wider = any(far.domains[n].window != near.domains[n].window for n in far.real)
    if base is None or not (names or is_alone or is_wider):
        return
    if is_wider and not is_alone and not searcher.runs_to_completion:
        # The same point of the cube is another example out there, so it gets a search of its own.
        with searcher.in_space(far) as wide:
            wide.successive_halving(wide.structures({"T": base.horizon or 0}), budget / 2)
            if is_near_miss(searcher) or is_near_miss(wide):
                close_in(wide, 2 * budget)
    if is_wider and not is_alone:
        for name in far.real:
            far.domains[name].window = near.domains[name].window
        if not names:
            return
    searcher.space, starts = far, [closest.point] if closest else []
    wanted = _whole_numbers(base, names, searcher.rng, _COMBINATIONS if is_alone else _NEAREST)
    structures = distinct(far.structure(base.family, base.sizes | sizes) for sizes in wanted)
    tried = [searcher.populate(structure, starts) for structure in structures]
    leaders = sorted(tried, key=lambda population: -population.score)[:3]
    searcher.successive_halving(
        distinct([base, *(p.structure for p in leaders)]), budget, [p.best for p in leaders]
    )


def _whole_numbers(
    base: Structure, names: list[str], rng: np.random.Generator, combinations: int
) -> Iterator[dict[str, int]]:
    sizes = [base.ranges[name] for name in names]
    for name, size in zip(names, sizes, strict=True):
        yield from ({name: value} for value in _outwards(size))
    if names:
        each = round(combinations ** (1 / len(names)))
        small = product(*(map(size.nth, range(min(each, size.count))) for size in sizes))
        spread = ([at_fraction(s, rng.random()) for s in sizes] for _ in range(combinations // 2))
        for values in (*small, *spread) if len(names) > 1 or combinations > _NEAREST else ():
            yield dict(zip(names, values, strict=True))


def _outwards(size: Size) -> Iterator[int]:
    """All the nearest, then both signs and both parities over every order of magnitude."""
    yield from map(size.nth, range(min(_NEAREST, size.count)))
    rank = _NEAREST
    while rank < size.count:
        yield from (
            size.nth(min(rank + k, size.count - 1)) for k in range(4 if size.low < 0 else 2)
        )
        rank = int(rank * _GROWTH)
    yield from (size.low, size.high)
