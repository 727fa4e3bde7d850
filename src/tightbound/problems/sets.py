"""Closed convex sets, the projections onto them, and their linear minimisers."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol, cast

import numpy as np

from tightbound.core.arithmetic import (
    Array,
    cumulative,
    divide,
    dot,
    first_largest,
    indices,
    norm,
    sqrt,
    unit,
)
from tightbound.core.errors import ClaimError
from tightbound.problems.arrays import clip


class FeasibleSet(Protocol):
    def project(self, x: Array) -> Array:
        """The point of the set nearest to x."""

    def violation(self, x: Array) -> Array:
        """By how much x breaks the set's defining constraints; at most zero inside."""

    def placed(self, origin: Array, scale: Array) -> "FeasibleSet":
        """The set origin + scale · self."""

    def describe(self) -> Mapping[str, object]: ...


class BoundedSet(Protocol):
    def lmo(self, g: Array) -> Array:
        """A point of the set with the least g · x."""

    def diameter(self, d: int) -> Array:
        """The greatest Euclidean distance between two of its points, in dimension d."""


def bounded(region: FeasibleSet | None, term: str) -> BoundedSet:
    """The region, for a term that needs it to be bounded."""
    if not (hasattr(region, "lmo") and hasattr(region, "diameter")):
        raise ClaimError(
            f"{term} needs a bounded set; "
            'use a class such as Constrained(SmoothConvex(L, R), ["box", "simplex", "ball"])'
        )
    return cast(BoundedSet, region)


@dataclass(frozen=True)
class Box:
    """The points with low ≤ x ≤ high, entry by entry."""

    low: Array
    high: Array

    def project(self, x: Array) -> Array:
        return clip(x, self.low, self.high)

    def violation(self, x: Array) -> Array:
        return np.maximum(self.low - x, x - self.high).max(axis=0)

    def lmo(self, g: Array) -> Array:
        return np.where(g < 0, self.high, self.low)

    def diameter(self, d: int) -> Array:
        widths = self.high - self.low
        return norm(widths) if np.ndim(widths) else sqrt(d * widths**2)

    def placed(self, origin: Array, scale: Array) -> "Box":
        return Box(origin + scale * self.low, origin + scale * self.high)

    def describe(self) -> Mapping[str, object]:
        return {"X": "the box from low to high", "low": self.low, "high": self.high}


@dataclass(frozen=True)
class Ball:
    """The points within `radius` of `centre`."""

    centre: Array
    radius: Array

    def project(self, x: Array) -> Array:
        length = norm(x - self.centre)
        nearest = self.centre + divide(self.radius, length) * (x - self.centre)
        return np.where(length <= self.radius, x, nearest)

    def violation(self, x: Array) -> Array:
        return norm(x - self.centre) - self.radius

    def lmo(self, g: Array) -> Array:
        return self.centre - self.radius * unit(g)

    def diameter(self, d: int) -> Array:
        return 2 * self.radius

    def placed(self, origin: Array, scale: Array) -> "Ball":
        return Ball(origin + scale * self.centre, scale * self.radius)

    def describe(self) -> Mapping[str, object]:
        return {"X": "‖x − centre‖ ≤ radius", "centre": self.centre, "radius": self.radius}


def _descending(v: Array) -> Array:
    """NumPy sorts a batch lane by lane, which is slow where each has only a few entries."""
    if len(v) > 4 or v.size < 30 * len(v) ** 2:
        return np.sort(v, axis=0)[::-1]
    rows = list(v)
    for i, j in combinations(range(len(v)), 2):
        rows[i], rows[j] = np.maximum(rows[i], rows[j]), np.minimum(rows[i], rows[j])
    return np.array(rows)


@dataclass(frozen=True)
class Simplex:
    """The points x ≥ corner with Σ(x − corner) = total."""

    corner: Array = 0
    total: Array = 1

    def project(self, x: Array) -> Array:
        # Lower all entries by one threshold and cut at zero (Held, Wolfe and Crowder, 1974).
        y = x - self.corner
        y = y - y.max(axis=0)  # or a far-off point would swamp the total
        sums = cumulative(_descending(y))
        threshold = ((sums - self.total) / (indices(y) + 1)).max(axis=0)
        return self.corner + np.maximum(y - threshold, 0 * threshold)

    def violation(self, x: Array) -> Array:
        y = x - self.corner
        return np.maximum((-y).max(axis=0), abs(y.sum(axis=0) - self.total))

    def lmo(self, g: Array) -> Array:
        return self.corner + self.total * first_largest(-g)

    def diameter(self, d: int) -> Array:
        return sqrt(2 * (d > 1) * self.total**2)

    def placed(self, origin: Array, scale: Array) -> "Simplex":
        return Simplex(origin + scale * self.corner, scale * self.total)

    def describe(self) -> Mapping[str, object]:
        rule = "x ≥ corner, Σ(x − corner) = total"
        return {"X": rule, "corner": self.corner, "total": self.total}


@dataclass(frozen=True)
class Affine:
    """The points x with normal · (x − point) = 0 for each of some mutually orthogonal normals."""

    point: Array
    normals: Array

    def project(self, x: Array) -> Array:
        for normal in self.normals:
            x = x - divide(dot(normal, x - self.point), dot(normal, normal)) * normal
        return x

    def violation(self, x: Array) -> Array:
        return np.max([abs(dot(normal, x - self.point)) for normal in self.normals], axis=0)

    def placed(self, origin: Array, scale: Array) -> "Affine":
        return Affine(origin + scale * self.point, self.normals)

    def describe(self) -> Mapping[str, object]:
        return {"X": "normals · (x − point) = 0", "point": self.point, "normals": self.normals}
