"""A function at unit constants, with its minimum of 0 at the origin."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from tightbound.core.arithmetic import Array, divide, dot, indices, norm, unit
from tightbound.core.draw import Draw
from tightbound.problems.sets import FeasibleSet

OfPoint: TypeAlias = Callable[[Array], Array]

_MOST_STORED = 300_000  # coordinates in one trajectory


class Ramp(NamedTuple):
    """The partial derivatives m·u + c·clip(u, −h, h), with a jump at 0 from −down to up."""

    m: Array
    c: Array
    h: Array
    up: Array
    down: Array


@dataclass(frozen=True)
class Shape:
    """What a family returns. The class scales and shifts it into an `Objective`."""

    value: OfPoint
    grad: OfPoint
    start: Array  # within distance 1 of the origin
    formula: str  # in u, for a reader
    numbers: Mapping[str, Array] = field(default_factory=dict)  # those that the formula names
    hessian: OfPoint | None = None
    feasible: FeasibleSet | None = None
    slope: Array = 0  # the gradient's norm at the origin, where a constraint holds it up
    prox: Callable[[Array, Array], Array] | None = None  # of u and t: the y with y + t·grad(y) = u
    argmin: Callable[[Array, Array], Array] | None = None  # of v and t: the y with t·grad(y) = v
    line_search: Callable[[Array, Sequence[Array]], Array] | None = None
    is_quadratic: bool = False
    ramp: Ramp | None = None  # its gradient, where it has that form


ShapeFamily: TypeAlias = Callable[[Draw], Shape]


def draw_direction(draw: Draw, name: str, d: int) -> Array:
    """A unit vector; the simplest has equal entries."""
    v = draw.uniform(name, -1, 1, d, simplest=1)
    length = norm(v)
    if not np.count_nonzero(length == 0):
        return v / length
    return unit(v + ((length == 0) & (indices(v) == 0)))


def draw_start(draw: Draw, d: int) -> Array:
    return draw.fraction("start_radius") * draw_direction(draw, "start_direction", d)


def draw_rows(draw: Draw, name: str, count: int, d: int) -> Array:
    """A matrix whose rows have norm at most 1."""
    rows = draw.uniform(name, -1, 1, (count, d), simplest=1)
    lengths = norm(rows.swapaxes(0, 1))
    return rows / np.maximum(lengths, draw.constant(1))[:, None]


def draw_reflection(draw: Draw, d: int, name: str = "mirror") -> OfPoint:
    """An orthogonal map that is its own inverse and mixes all coordinates."""
    v = draw.uniform(name, -1, 1, d, simplest=1)
    scaled = divide(2 * v, dot(v, v))
    return lambda u: u - dot(v, u) * scaled


def one_per_step(draw: Draw, per_step: int = 1) -> int:
    """The dimension in which every step can meet fresh coordinates, as far as memory allows."""
    return min(per_step * draw.steps + 1, max(8, _MOST_STORED // (draw.steps + 1)))
