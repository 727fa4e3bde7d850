"""Tests one function against the inequalities that define its class."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from tightbound.core.arithmetic import EPS, Array, norm
from tightbound.core.errors import ClaimError
from tightbound.core.rounded import Rounded, add, multiply
from tightbound.pep.conditions import Condition, Sample
from tightbound.problems.first_order.blur import Sizes
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.trajectory import Trajectory

_TOLERANCE = 1e-10  # relative to the terms that cancel
_FAR = 1e6  # radii, beyond which only a run that diverges goes
_SLICES = 200
_MOST_ENTRIES = 10**6  # of the pairs that are compared at one time
_POINTS = 12  # from the run, and as many again at random


@dataclass(frozen=True)
class _Pairwise:
    """Numbers or vectors for every pair of points, with how far rounding may have moved them."""

    value: Array
    error: Array = 0.0

    __array_ufunc__ = None

    def __add__(self, other: Any) -> "_Pairwise":
        other = other if isinstance(other, _Pairwise) else _Pairwise(other)
        return _Pairwise(
            *add(Rounded(self.value, self.error), Rounded(other.value, other.error), EPS)
        )

    def __mul__(self, other: Any) -> "_Pairwise":
        other = other if isinstance(other, _Pairwise) else _Pairwise(other)
        mine, theirs = Rounded(self.value, self.error), Rounded(other.value, other.error)
        return _Pairwise(*multiply(mine, theirs, EPS))

    def __matmul__(self, other: "_Pairwise") -> "_Pairwise":
        product = self * other
        return _Pairwise(product.value.sum(axis=0), product.error.sum(axis=0))

    def __neg__(self) -> "_Pairwise":
        return self * -1

    def __sub__(self, other: Any) -> "_Pairwise":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "_Pairwise":
        return _Pairwise(other) - self

    def __truediv__(self, divisor: float) -> "_Pairwise":
        return self * (1 / divisor)

    __radd__, __rmul__ = __add__, __mul__


def points_to_try(run: Trajectory) -> list[Array]:
    """The start, the minimiser, points that the run visited, and others near and far."""
    f, rng = run.f, np.random.default_rng(0)
    visited = [x for x, _ in run.queries] + run.outputs
    chosen = [visited[i] for i in np.linspace(0, len(visited) - 1, _POINTS, dtype=int)]
    scales = np.geomspace(1e-3, 3, _POINTS)
    nearby = [f.minimiser + f.radius * s * rng.standard_normal(f.start.shape) for s in scales]
    others = (f.as_start(x) for x in (*chosen, *nearby) if norm(x) < 1e100)
    return [f.as_start(f.start), f.as_start(f.minimiser), *others]


def sizes_at(f: Objective, x: Array) -> Sizes:
    """A function that is flat at the start and the minimiser need not be flat at x."""
    reach, slope = f.reach(x), norm(f.grad(x))
    position, gradient = f.position_size(reach), f.gradient_size(reach)
    local = abs(f.value(x)) + slope * position + f.grain / _TOLERANCE
    value = f.value_size(reach) + (local if np.isfinite(local) else 0)
    return Sizes(
        position,
        gradient + (slope if np.isfinite(slope) else 0) + f.grain / _TOLERANCE / position,
        value,
    )


def broken_assumptions(
    f: Objective,
    points: Sequence[Array],
    conditions: Sequence[Condition],
    constants: Mapping[str, float],
) -> Iterator[str]:
    """The second of the points is the minimiser."""
    g, values = np.array([f.grad(x) for x in points]), np.array([f.value(x) for x in points])
    errors = _TOLERANCE * np.array([sizes_at(f, point) for point in points]).T
    slack = errors[2]

    for point, value, slope in zip(points, values, g, strict=True):
        if f.reach(point) < _FAR * f.radius and not np.isfinite([value, *slope]).all():
            yield "f or its gradient overflows or is NaN; write it stably, as np.logaddexp does"
            return

    reach = _TOLERANCE * f.position_size(f.reach(f.start))
    if norm(f.start - f.minimiser) > f.radius + reach:
        yield "the start is further than R from the minimiser"
    if f.feasible and max(map(f.feasible.violation, (f.start, f.minimiser))) > reach:
        yield "the start or the minimiser is not feasible"
    if (values < f.minimum - slack).any() or abs(f.value(f.minimiser) - f.minimum) > slack[1]:
        yield "f* is not the minimum"

    # The answer 0 at x*, and those that implicit steps imply, must fit in with the rest.
    x, step = np.array(points), f.radius / f.steepness
    if not f.feasible:
        x, g = np.vstack([x, x[1]]), np.vstack([g, g[1]])
        values, errors, g[1] = np.append(values, values[1]), np.c_[errors, errors[:, 1]], 0
    if f.shape.prox:
        ends = np.array([f.prox(point, step) for point in x])
        x, g = np.vstack([x, ends]), np.vstack([g, (x - ends) / step])
        values, errors = np.append(values, [*map(f.value, ends)]), np.tile(errors, 2)

    fields = list(zip((x.T, g.T, values), errors, strict=True))
    blocks = np.array_split(np.arange(len(x)), min(len(x), 1 + len(x) * x.size // _MOST_ENTRIES))
    rows = [Sample(*(_Pairwise(v[..., k, None], e[k, None]) for v, e in fields)) for k in blocks]
    b = Sample(*(_Pairwise(value[..., None, :], error[None]) for value, error in fields))
    for condition in (c for c in conditions if not (c.at_solution and f.feasible)):
        excesses = (condition.excess(a, b, constants) for a in rows)
        is_over = np.vstack([excess.value > excess.error for excess in excesses])
        if (is_over[:, 1] if condition.at_solution else is_over).any():
            worded = next((c for c in (condition, *conditions) if c.sentence), condition)
            sentence = worded.in_words({role: role for role in constants})
            yield f'"{sentence}" fails, or {f.other_fault}'
    if f.has_values and not any(_reads_values(c, rows[0], b, constants) for c in conditions):
        yield from _unlike_its_gradient(f, slack[0])


def _reads_values(
    condition: Condition, a: Sample, b: Sample, constants: Mapping[str, float]
) -> bool:
    with suppress(ClaimError):
        condition.excess(a._replace(value=None), b._replace(value=None), constants)
        return False
    return True


def _unlike_its_gradient(f: Objective, slack: float) -> Iterator[str]:
    """The slopes on the way from x* to the start must add up to the rise."""
    way = (f.start - f.minimiser) / _SLICES
    rises = np.array([f.grad(f.minimiser + (k + 0.5) * way) @ way for k in range(_SLICES)])
    doubt = abs(np.diff(rises, prepend=0, append=0)).sum() + slack
    if abs(rises.sum() - (f.value(f.start) - f.value(f.minimiser))) > doubt:
        yield f.other_fault
