"""Newton's method."""

from collections.abc import Iterator

import numpy as np

from tightbound.algorithms.oracle import Oracle
from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array, indices
from tightbound.core.run import built_in


@built_in
def newton(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← x − η ∇²f(x)⁻¹ ∇f(x)

    The Hessian must be positive definite.

    Nocedal and Wright, "Numerical optimization", 2006, section 3.3.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x, hessian=lambda x: 2 * np.eye(2))
    >>> next(newton(f, np.array([3.0, 4.0]), step=1))
    array([0., 0.])
    """
    for eta in schedule(step):
        x = x - eta * _solve(f.hessian(x), f.grad(x))
        yield x


def _solve(matrix: Array, b: Array) -> Array:
    """Gaussian elimination, in any arithmetic. A definite matrix needs no row swaps."""
    rows = np.concatenate([matrix, b[:, None]], axis=1)
    for i in range(len(b)):
        pivot = rows[i] / rows[i, i]
        rows = np.where(indices(rows) > i, rows - rows[:, i, None] * pivot, rows)
        rows[i] = pivot
    x = rows[:, -1]
    for i in reversed(range(len(b))):
        x[:i] -= rows[:i, i] * x[i]
    return x
