"""Online convex optimisation. A method learns about the point it plays, and yields the next."""

from collections.abc import Iterator
from typing import Protocol

from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


class OnlineOracle(Protocol):
    """This round's loss, and the feasible set. The round ends when the method yields."""

    def __call__(self, x: Array) -> Array:
        """This round's loss at x."""

    def grad(self, x: Array) -> Array:
        """Its gradient at x, or a subgradient."""

    def project(self, x: Array) -> Array:
        """The feasible point nearest to x."""

    def lmo(self, g: Array) -> Array:
        """A feasible point with the least g · x."""


@built_in
def online_gradient_descent(f: OnlineOracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← Π(x − η ∇ℓₜ(x)), where Π is the nearest point of the feasible set

    Zinkevich, "Online convex programming and generalized infinitesimal gradient ascent", 2003.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x, project=lambda x: max(x, 0.75))
    >>> next(online_gradient_descent(f, 2.0, step=lambda t: 0.25 / t))
    1.0
    """
    for eta in schedule(step):
        x = f.project(x - eta * f.grad(x))
        yield x
