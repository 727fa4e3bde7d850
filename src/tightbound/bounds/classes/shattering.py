"""Finite sets of points, and how many of them a class of classifiers shatters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import check_count, count_at, vocabulary_of
from tightbound.problems.learning.concepts import Concepts, by_halfspaces, most_shattered


@dataclass(frozen=True)
class PointSet:
    points: Array  # whole numbers, one point to a row
    labellings: Callable[[Any], set[int]]

    def each(self, function: Callable[[Any], int]) -> Array:
        """`function` of the points as a list of tuples, for each instance of the batch."""
        columns = np.moveaxis(self.points.reshape(*self.points.shape[:2], -1), -1, 0).tolist()
        found = [function([*map(tuple, column)]) for column in columns]
        return np.reshape(found, self.points.shape[2:])[()]


def _shattered(run: Run) -> Array:
    labellings = run.instance.labellings
    return run.instance.each(lambda points: most_shattered(labellings(points), len(points)))


shattered = quantity(
    "shattered",
    r"\mathrm{VCdim}(\mathcal{H}_C)",
    "the size of the largest subset of the points C that the class shatters",
    _shattered,
    at_least=0,
    at_most=lambda run: len(run.instance.points),
)
span_dimension = quantity(
    "span_dimension",
    r"\dim \operatorname{span} C",
    "the dimension of the space that the points span",
    lambda run: run.instance.each(np.linalg.matrix_rank),
)


def _within(limit: int, **sizes: int) -> None:
    for name, size in sizes.items():
        if size > limit:
            raise ClaimError(
                f"{name} = {size} is over the limit of {limit} for shattering; lower it"
            )


class PointSets(ProblemClass, built_in=True):
    """A finite set of points C, and a class H of classifiers on it. The measure is `shattered`."""

    vocabulary = vocabulary_of(shattered)
    batched = precise = True
    effort = 0.3

    def __init__(self, **constants: object) -> None:
        super().__init__(**constants)
        for role, size in self.constants.items():
            check_count(size, role)

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"points, one to a row": run.instance.points}


class Orderings(PointSets, built_in=True):
    """Every set of n points, for `thresholds`, `intervals` or `rectangles`.

    These see only the order of the points along each axis, and a tie never gives them a further
    labelling. So the orders are all the instances there are, and listing them is a proof.
    """

    exhaustive = True
    searched = MappingProxyType({"n": (1, 6)})

    def __init__(self, concepts: Concepts, n: object) -> None:
        super().__init__(n=n)
        self.concepts = concepts
        self.families = MappingProxyType({"orders": self._ordered})

    def _ordered(self, draw: Draw, n: int) -> PointSet:
        _within(12, n=n)
        in_line = np.broadcast_to(np.arange(n), (*draw.batch, n)).T
        axes = [in_line]
        for axis in range(1, self.concepts.dimension):
            ranks = in_line.copy()
            for i in range(1, n):
                ranks[i] = draw.integers(f"rank of point {i} so far, on axis {axis}", 0, i)
                ranks[:i] += ranks[:i] >= ranks[i]
            axes.append(ranks)
        return PointSet(np.stack(axes, axis=1), self.concepts.labellings)

    def assumptions(self) -> Sequence[str]:
        return [
            f"H is the class of {self.concepts}, and C any {self.constants['n']} points.",
            "Only the points' order along each axis matters, and a tie adds no labelling.",
        ]

    def audit(self, run: Run) -> Iterable[str]:
        if any(len(set(axis)) < len(axis) for axis in run.instance.points.T):
            yield "two points share a coordinate"

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 300.0 * 2.0 ** count_at(self.constants["n"], sizes)

    def __repr__(self) -> str:
        return f"Orderings({self.concepts}, {self.constants['n']})"


def _table(draw: Draw, n: int, d: int) -> PointSet:
    _within(12, d=d)

    def labellings(points: Sequence[tuple[int, ...]]) -> set[int]:
        return {sum(y << i for i, y in enumerate(h)) for h in zip(*points, strict=True)}

    # A point is known only by the labels that the hypotheses give it.
    return PointSet(draw.integers("labels", 0, 1, (d, n)), labellings)


class FiniteClasses(PointSets, built_in=True):
    """Every class of at most n hypotheses on a domain of d points."""

    families = MappingProxyType({"tables": _table})
    exhaustive = True
    searched = MappingProxyType({"n": (1, 16), "d": (1, 5)})

    def __init__(self, n: object, d: object) -> None:
        super().__init__(n=n, d=d)

    def assumptions(self) -> Sequence[str]:
        return [
            "H has at most {n} hypotheses, on a domain C of {d} points.".format(**self.constants)
        ]

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"labels, a row for each hypothesis": run.instance.points.T}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 60.0 * count_at(self.constants["n"], sizes) * count_at(self.constants["d"], sizes)


def _lattice(reach: int) -> Callable[[Draw, int, int], PointSet]:
    def family(draw: Draw, d: int, n: int) -> PointSet:
        _within(6, d=d, n=n)
        return PointSet(draw.integers("points", -reach, reach, (n, d)), by_halfspaces)

    return family


class Halfspaces(PointSets, built_in=True):
    """n points with whole coordinates in dimension d, labelled by whether w · x ≥ 0.

    Whether some w gives a labelling is decided exactly, by eliminating its coordinates in turn.
    `span_dimension` is the rank of the points.
    """

    # Small coordinates give zeros, repeats and dependent sets; large ones, general position.
    families = MappingProxyType({"signs": _lattice(1), "lattice": _lattice(50)})
    vocabulary = vocabulary_of(shattered, span_dimension)
    searched = MappingProxyType({"d": (1, 4), "n": (1, 5)})

    def __init__(self, d: object, n: object) -> None:
        super().__init__(d=d, n=n)

    def assumptions(self) -> Sequence[str]:
        text = "H is the halfspaces w · x ≥ 0 in dimension {d}, and C any {n} points."
        return [text.format(**self.constants)]

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (
            300.0
            * 2.0 ** count_at(self.constants["n"], sizes)
            * count_at(self.constants["d"], sizes)
        )
