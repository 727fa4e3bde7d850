"""A real function through given values and gradients: the family that attains a worst case.

Like any family it is in the class whatever numbers it draws, so a solver's error can only make
the attained value smaller.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array, as_float, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import UnsuitableError
from tightbound.core.estimation import Candidate
from tightbound.pep.conditions import Sample
from tightbound.pep.forms import Linear
from tightbound.pep.gram import GramModel
from tightbound.pep.solver import Solution
from tightbound.problems.first_order.envelope import Envelope, in_rationals, rational
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.smooth_convex import strengthened

FAMILY = "interpolant"
_SOFTNESS = Fraction(1, 10**9)  # rounds the kinks off well within the slack
_CUTOFFS = (1e-6, 1e-12)  # on the Gram matrix's eigenvalues: few dimensions first
_LIMIT = 1e50
_MOST_POINTS = 200
_shorter = np.vectorize(lambda number: float(f"{number:.13g}") + 0.0, otypes=[float])


@dataclass(frozen=True)
class Hull:
    """The convex hull of some points."""

    points: Array

    @cached_property
    def _envelope(self) -> Envelope:
        return Envelope(rational(self.points), 0, Fraction(1))

    def project(self, x: Array) -> Array:
        return in_rationals(self._envelope.grad, is_vector=True)(x)

    def violation(self, x: Array) -> Array:
        return abs(x - self.project(x)).max(axis=0)

    def lmo(self, g: Array) -> Array:
        return self.points[np.argmin(self.points @ g)]

    def diameter(self, d: int) -> Array:
        return max(norm(a - b) for a in self.points for b in self.points)

    def placed(self, origin: Array, scale: Array) -> "Hull":
        return Hull(origin + scale * self.points)

    def describe(self) -> Mapping[str, object]:
        return {"X": "the convex hull of the vertices", "vertices": self.points}


class Extension(NamedTuple):
    """How a table of samples becomes a function of the class."""

    # From the start, the rows, their heights and a tilt. It also gives the tilt as it is used.
    shape: Callable[[Array, Array, Array, Array], tuple[Shape, Array]]
    pieces: Callable[[Array, Array, Array], tuple[Array, Array]]  # from points, gradients, values
    # By how much a piece leads at its own point. Only a smooth convex function forgives a near
    # tie: on the others the run would leave the solver's points.
    slack: float
    differentiable: bool = True


def interpolant(draw: Draw, extension: Extension, is_constrained: bool, m: Array | None) -> Shape:
    """`m` is μ/L, for a strongly convex class."""
    d, count = draw.size("d", 1, _MOST_POINTS), draw.size("rows", 1, _MOST_POINTS)
    if draw.batch or count > _MOST_POINTS:
        raise UnsuitableError(FAMILY)

    def vectors(name: str, *shape: int) -> Array:
        return draw.uniform(name, -_LIMIT, _LIMIT, (*shape, d))

    start, rows = _shortened(vectors("start")), vectors("rows", count)
    heights = draw.uniform("heights", 0, _LIMIT, count)
    shape, p = extension.shape(
        start, rows, heights, vectors("tilt") if is_constrained else 0 * start
    )
    if m is not None:
        shape = strengthened(shape, draw.constant(1) * m)
    if not is_constrained:
        return shape
    corners = vectors("vertices", min(draw.size("vertices", 0, _MOST_POINTS), _MOST_POINTS))
    return _on_hull(shape, p, corners)


def _shortened(v: Array) -> Array:
    """No longer than 1, with no square root to leave the rationals."""
    return v / np.maximum(dot(v, v), 1 + 0 * v[0])


def _with_origin(rows: Array) -> Array:
    return rational(np.concatenate([0 * rows[:1], rows]))


def _smooth(
    is_convex: bool, start: Array, anchors: Array, heights: Array, p: Array
) -> tuple[Shape, Array]:
    z, tau = _with_origin(anchors), Fraction(1, 1 if is_convex else 2)
    envelope = Envelope(z, _with_origin(heights) + (1 - tau) * (z * z).sum(axis=1) / 2, tau)
    spread = "" if is_convex else " + Σ wᵢ‖zᵢ − z̄‖²/4"
    return Shape(
        value=in_rationals(lambda u: dot(u, u) / 2 - envelope.value(u), is_vector=False),
        grad=in_rationals(lambda u: u - envelope.grad(u), is_vector=True),
        start=start,
        formula=f"(the least ‖u − z̄‖²/2 + Σ wᵢhᵢ{spread} over averages z̄ = Σ wᵢzᵢ)",
        numbers={"z": as_float(z), "h": as_float(_with_origin(heights))},
    ), p


def _lipschitz(
    is_differentiable: bool, start: Array, rows: Array, offsets: Array, p: Array
) -> tuple[Shape, Array]:
    p = _shortened(p)
    slopes = np.array([_shortened(row) for row in rows]) - p
    envelope = Envelope(_with_origin(slopes), _with_origin(offsets), _SOFTNESS * is_differentiable)
    kinks = ", with the subgradient of the first largest piece"
    if is_differentiable:
        kinks = f", as its Moreau envelope with parameter {float(_SOFTNESS):g}"
    return Shape(
        value=in_rationals(envelope.value, is_vector=False),
        grad=in_rationals(envelope.grad, is_vector=True),
        start=start,
        formula=f"max(0, maxᵢ (aᵢ·u − bᵢ)){kinks}",
        numbers={"a": slopes, "b": offsets},
    ), p


def _anchors(x: Array, g: Array, f: Array) -> tuple[Array, Array]:
    return x - g, f - (g * g).sum(axis=1) / 2


def _tangents(x: Array, g: Array, f: Array) -> tuple[Array, Array]:
    return g, (g * x).sum(axis=1) - f


SMOOTH_CONVEX = Extension(partial(_smooth, True), _anchors, 0)
SMOOTH = Extension(partial(_smooth, False), _anchors, 2e-9)
MAXIMUM = Extension(partial(_lipschitz, False), _tangents, 4e-8, differentiable=False)
SOFTENED_MAXIMUM = Extension(partial(_lipschitz, True), _tangents, 4e-8)


def _on_hull(shape: Shape, p: Array, corners: Array) -> Shape:
    """Add p·u, over a set on which that is not negative, so that the origin stays the minimiser."""

    def uphill(v: Array) -> Array:
        return v - dot(p, v) / dot(p, p) * p if dot(p, v) < 0 else v

    start = uphill(shape.start)
    return replace(
        shape,
        value=lambda u: dot(p, u) + shape.value(u),
        grad=lambda u: p + shape.grad(u),
        start=start,
        feasible=Hull(np.array([0 * start, start, *map(uphill, corners)])),
        slope=np.linalg.norm(as_float(p)),
        formula=f"p·u + {shape.formula}",
        numbers={"p": p, **shape.numbers},
    )


def through(
    extension: Extension, start: Array, samples: Sample, hull: tuple[Array, Array] | None
) -> Candidate:
    """The numbers with which `interpolant` meets the samples. A set is its tilt and vertices."""
    rows, heights = extension.pieces(*samples)
    values = {"start": start, "rows": rows, "heights": heights.clip(0)}
    sizes = {"d": len(start), "rows": len(rows)}
    if hull:
        values["tilt"], values["vertices"] = hull
        sizes["vertices"] = len(values["vertices"])
    return Candidate(FAMILY, sizes, values, np.inf)


def candidates(
    extension: Extension, model: GramModel, solution: Solution, promise: float
) -> Iterator[Candidate]:
    """Those that pass through the solution's points."""
    by_rank = {len(c["x0"]): c for c in map(solution.coordinates, _CUTOFFS)}
    for coordinates in by_rank.values():
        found = _through_solution(extension, model, solution, coordinates)
        tidy = {name: _shorter(v.clip(-_LIMIT, _LIMIT)) for name, v in found.values.items()}
        yield Candidate(FAMILY, found.sizes, tidy, promise)


def _through_solution(
    extension: Extension, model: GramModel, solution: Solution, coordinates: dict[str, Array]
) -> Candidate:
    start, hull = coordinates["x0"], None
    # Where the bound is relative, the instance may be of any size, and the class wants R.
    scale = 1 / max(float(np.linalg.norm(start)), 1e-6) if model.pep.per else 1.0

    def places(vectors: Iterable[Linear]) -> Array:
        return scale * np.reshape([v.at(coordinates) for v in vectors], (-1, len(start)))

    solved, *samples = model.parts[0].samples.values()
    samples = samples or [solved]
    x, g = places(s.x for s in samples), places(s.grad for s in samples)
    f = scale**2 * np.array([solution.evaluate(sample.value) for sample in samples])
    for region in model.parts[1:]:
        solved, _, *corners = region.samples.values()
        hull = -scale * solved.grad.at(coordinates), places(s.x for s in corners)
    return through(extension, scale * start, Sample(x, g, f), hull)
