"""Online convex optimisation. A method learns about the point it plays, and yields the next."""

from collections.abc import Iterator

from tightbound.algorithms.descent import projected_gradient_descent
from tightbound.algorithms.oracle import Oracle
from tightbound.algorithms.schedule import Schedule
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


@built_in
def online_gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← Π(x − η ∇ℓₜ(x)), where Π is the nearest point of the feasible set

    Zinkevich, "Online convex programming and generalized infinitesimal gradient ascent", 2003.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x, project=lambda x: max(x, 0.75))
    >>> next(online_gradient_descent(f, 2.0, step=lambda t: 0.25 / t))
    1.0
    """
    return projected_gradient_descent(f, x, step)
