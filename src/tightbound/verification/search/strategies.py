"""Hypothesis strategies over a search space.

A point is one short string of bytes, which is three times as quick to draw as its integers one by
one. Bulk noise comes from a seed.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Size
from tightbound.core.problem import ProblemClass
from tightbound.core.theorem import Theorem
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space, Structure, at_fraction
from tightbound.verification.trials.runner import Runner

_SIZE_LEVELS = 24
# What a level makes of a knob: 0 is its simplest value, then its ends, a grid, and noise.
_GRID = (1.0, 0.0, 0.5, 0.25, 0.75, 0.1, 0.9)
_LEVELS = 2 * len(_GRID)


class CoarsePoint(NamedTuple):
    """A coarse point. Its levels are dealt out in turn to whatever the family asks for."""

    sizes: tuple[int, ...]
    family: int
    levels: tuple[int, ...]
    seed: int

    def structure(self, space: Space) -> Structure | None:
        asked: list[str] = []

        def choose(name: str, size: Size) -> int:
            asked.append(name)
            return at_fraction(size, self.sizes[(len(asked) - 1) % len(self.sizes)] / _SIZE_LEVELS)

        return space.structure(space.families[self.family], {}, choose)

    def cube(self, structure: Structure, count: int) -> Array:
        """`count` points that differ only in the knobs left to noise."""
        levels = np.resize(self.levels, len(structure.shapes))[structure.group, None]
        noise = sample(structure, count, np.random.default_rng(self.seed))
        on_grid = np.array(_GRID)[(levels - 1) % len(_GRID)]
        coarse = np.where(levels == 0, structure.simplest[:, None], on_grid)
        return np.where(levels > len(_GRID), noise, coarse)


def coarse_points(space: Space) -> st.SearchStrategy[CoarsePoint]:
    def decoded(drawn: bytes) -> CoarsePoint:
        sizes = tuple(byte % (_SIZE_LEVELS + 1) for byte in drawn[:4])
        levels = tuple(byte % (_LEVELS + 1) for byte in drawn[5:16])
        return CoarsePoint(
            sizes, drawn[4] % len(space.families), levels, int.from_bytes(drawn[16:])
        )

    return st.binary(min_size=18, max_size=18).map(decoded)


def instances(
    problem: ProblemClass, *, at: Mapping[Any, object] | None = None
) -> st.SearchStrategy[Any]:
    """Instances of a problem class, for your own `@given` tests.

    `at` fixes or confines symbols, as in `{"L": 1, "R": (1, 10), "d": 3}`.
    """
    theorem = Theorem("instances", given=problem, measure=0, bound=0, at=at)
    space, runner = Space(theorem), Runner(theorem)

    def build(coarse: CoarsePoint) -> Any:
        with np.errstate(all="ignore"):
            structure = coarse.structure(space)
            assume(structure is not None)
            assert structure is not None
            example = space.examples(structure, coarse.cube(structure, 1)[:, 0], coarse.seed)
            assume(runner.admits(example))
            return runner.prepare(example).instance

    return coarse_points(space).map(build)
