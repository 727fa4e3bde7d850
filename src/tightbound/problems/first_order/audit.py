"""Tests one function against the inequalities that define its class."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tightbound.core.arithmetic import EPS, Array, norm
from tightbound.core.rounded import Rounded, add, multiply
from tightbound.pep.conditions import Condition, Sample
from tightbound.problems.first_order.blur import Sizes
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.trajectory import Trajectory

_TOLERANCE = 1e-10  # relative to the terms that cancel
_FAR = 1e6  # radii, beyond which only a run that diverges goes
_POINTS = 12  # from the run, and as many again at random


@dataclass(frozen=True)
class _Inexact:
    """Numbers or vectors for every pair of points, with how far rounding may have moved them."""

    value: Array
    error: Array = 0.0

    __array_ufunc__ = None

    def __add__(self, other: Any) -> "_Inexact":
        other = other if isinstance(other, _Inexact) else _Inexact(other)
        return _Inexact(
            *add(Rounded(self.value, self.error), Rounded(other.value, other.error), EPS)
        )

    def __mul__(self, other: Any) -> "_Inexact":
        other = other if isinstance(other, _Inexact) else _Inexact(other)
        mine, theirs = Rounded(self.value, self.error), Rounded(other.value, other.error)
        return _Inexact(*multiply(mine, theirs, EPS))

    def __matmul__(self, other: "_Inexact") -> "_Inexact":
        product = self * other
        return _Inexact(product.value.sum(axis=0), product.error.sum(axis=0))

    def __neg__(self) -> "_Inexact":
        return self * -1

    def __sub__(self, other: Any) -> "_Inexact":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "_Inexact":
        return _Inexact(other) - self

    def __truediv__(self, divisor: float) -> "_Inexact":
        return self * (1 / divisor)

    __radd__, __rmul__ = __add__, __mul__


def points_to_try(run: Trajectory) -> list[Array]:
    """The start, the minimiser, points that the run visited, and others near and far."""
    f, rng = run.f, np.random.default_rng(0)
    visited = [x for x, _ in run.queries] + run.outputs
    chosen = [visited[i] for i in np.linspace(0, len(visited) - 1, _POINTS, dtype=int)]
    scales = np.geomspace(1e-3, 3, _POINTS)
    nearby = [f.minimiser + f.radius * s * rng.standard_normal(f.start.shape) for s in scales]
    others = (f.project(x) for x in (*chosen, *nearby) if norm(x) < 1e100)
    return [f.project(f.start), f.project(f.minimiser), *others]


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

    fields = list(zip((np.transpose(points), g.T, values), errors, strict=True))
    a = Sample(*(_Inexact(value[..., None], error[:, None]) for value, error in fields))
    b = Sample(*(_Inexact(value[..., None, :], error[None]) for value, error in fields))
    for condition in (c for c in conditions if not (c.at_solution and f.feasible)):
        excess = condition.excess(a, b, constants)
        is_over = excess.value > excess.error
        if (is_over[:, 1] if condition.at_solution else is_over).any():
            sentence = condition.sentence or next(
                (c.sentence for c in conditions if c.sentence), ""
            )
            in_roles = sentence.format_map({role: role for role in constants})
            yield f'"{in_roles}" fails, or the gradient is not that of the value'
