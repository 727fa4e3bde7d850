"""Classes of binary classifiers, by the labellings that they give to a finite set of points.

A labelling is a whole number whose bit i says that point i is positive. All of it is exact.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, count, permutations, product

Coordinates = tuple[float, ...]


def _bits(truths: Iterable[bool]) -> int:
    return sum(int(truth) << i for i, truth in enumerate(truths))


def by_thresholds(points: Sequence[Coordinates]) -> set[int]:
    return {0} | {_bits(x <= cut for x in points) for cut in points}


def by_boxes(points: Sequence[Coordinates]) -> set[int]:
    labellings = {2 ** len(points) - 1}
    for axis in zip(*points, strict=True):
        slabs = {_bits(low <= x <= high for x in axis) for low in axis for high in axis}
        labellings = {labelling & slab for labelling in labellings for slab in slabs}
    return {0} | labellings


# The demand a · w ≥ 0, or a · w > 0 where the flag is set.
_Demand = tuple[tuple[int, ...], bool]


def _is_feasible(demands: set[_Demand], unknowns: int) -> bool:
    """Fourier-Motzkin elimination, in whole numbers."""
    for _ in range(unknowns):
        kept = {(a[1:], is_strict) for a, is_strict in demands if a[0] == 0}
        rising, falling = ([c for c in demands if sign * c[0][0] > 0] for sign in (1, -1))
        for (a, a_strict), (b, b_strict) in product(rising, falling):
            row = [a[0] * y - b[0] * x for x, y in zip(a[1:], b[1:], strict=True)]
            divisor = math.gcd(*row) or 1
            kept.add((tuple(entry // divisor for entry in row), a_strict or b_strict))
        demands = kept
    return not any(is_strict for _, is_strict in demands)


def by_halfspaces(points: Sequence[tuple[int, ...]]) -> set[int]:
    """The sets w · x ≥ 0, on points with whole coordinates."""

    def demands(labelling: int) -> set[_Demand]:
        return {
            (x, False) if labelling >> i & 1 else (tuple(-entry for entry in x), True)
            for i, x in enumerate(points)
        }

    return {s for s in range(2 ** len(points)) if _is_feasible(demands(s), len(points[0]))}


def most_shattered(labellings: set[int], size: int) -> int:
    """The most of the `size` points on which the labellings take every pattern."""

    def shatters_some(number: int) -> bool:
        subsets = map(sum, combinations([1 << i for i in range(size)], number))
        return any(len({s & subset for s in labellings}) == 2**number for subset in subsets)

    return next(number for number in count() if not shatters_some(number + 1))


@dataclass(frozen=True, repr=False)
class Concepts:
    """A class whose labellings depend only on the order of the points along each axis.

    Parting two equal coordinates loses none of them, so sets without ties are the ones to try.
    """

    name: str
    labellings: Callable[[Sequence[Coordinates]], set[int]]
    faces: tuple[Coordinates, ...]  # the outward normals of one concept, each at distance 1 from 0

    @property
    def dimension(self) -> int:
        return len(self.faces[0])

    @cached_property
    def vc_dimension(self) -> int:
        """Found by trying every order of 1, 2, ... points, until no order is shattered."""

        def shatters_some(size: int) -> bool:
            orders = product(permutations(range(size)), repeat=self.dimension - 1)
            sets = (list(zip(range(size), *order, strict=True)) for order in orders)
            return any(len(self.labellings(points)) == 2**size for points in sets)

        return next(size for size in count() if not shatters_some(size + 1))

    def __repr__(self) -> str:
        return self.name


thresholds = Concepts("thresholds", by_thresholds, ((1,),))
intervals = Concepts("intervals", by_boxes, ((1,), (-1,)))
rectangles = Concepts("rectangles", by_boxes, ((1, 0), (-1, 0), (0, 1), (0, -1)))
