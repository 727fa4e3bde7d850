"""Tests one function against the inequalities that define its class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tightbound.core.arithmetic import Array, norm
from tightbound.problems.first_order.blur import Sizes
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.trajectory import Trajectory

_TOLERANCE = 1e-10  # relative to the terms that cancel
_FAR = 1e6  # radii, beyond which only a run that diverges goes
_POINTS = 12  # from the run, and as many again at random


@dataclass(frozen=True)
class Regularity:
    """What a class promises of f: curvature within limits, and a limit on the slope."""

    least_curvature: float = -np.inf
    most_curvature: float = np.inf
    steepest: float = np.inf


def broken_assumptions(run: Trajectory, promised: Regularity) -> Iterator[str]:
    return broken_promises(run.f, points_to_try(run), promised)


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
    local = abs(f(x)) + slope * position + f.grain / _TOLERANCE
    value = f.value_size(reach) + (local if np.isfinite(local) else 0)
    return Sizes(
        position,
        gradient + (slope if np.isfinite(slope) else 0) + f.grain / _TOLERANCE / position,
        value,
    )


def broken_promises(f: Objective, points: Sequence[Array], promised: Regularity) -> Iterator[str]:
    x, g = np.array(points), np.array([f.grad(point) for point in points])
    values = np.array([f(point) for point in points])
    slack = _TOLERANCE * np.array([sizes_at(f, point).value for point in points])

    for point, value, slope in zip(points, values, g, strict=True):
        if f.reach(point) < _FAR * f.radius and not np.isfinite([value, *slope]).all():
            yield "f or its gradient overflows or is NaN; write it stably, as np.logaddexp does"
            return

    reach = _TOLERANCE * f.position_size(f.reach(f.start))
    if norm(f.start - f.minimiser) > f.radius + reach:
        yield "the start is further than R from the minimiser"
    if f.feasible and max(map(f.feasible.violation, (f.start, f.minimiser))) > reach:
        yield "the start or the minimiser is not feasible"
    if (values < f.minimum - slack).any() or abs(f(f.minimiser) - f.minimum) > slack[1]:
        yield "f* is not the minimum"
    if (np.linalg.norm(g, axis=1) > promised.steepest * (1 + _TOLERANCE)).any():
        yield "a gradient is longer than the Lipschitz constant"

    moves = x[:, None] - x[None]
    above_tangent = values[:, None] - values[None] - (moves * g[None]).sum(axis=2)
    half_square = (moves**2).sum(axis=2) / 2
    apart = half_square > 0
    pair_slack = (4 * (slack[:, None] + slack[None]))[apart]
    above_tangent, half_square = above_tangent[apart], half_square[apart]
    if (above_tangent < promised.least_curvature * half_square - pair_slack).any():
        yield "f curves less than the class promises, or its gradient is not that of its value"
    if (above_tangent > promised.most_curvature * half_square + pair_slack).any():
        yield "f curves more than L allows, or its gradient is not that of its value"
