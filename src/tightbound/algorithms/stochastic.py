"""Gradient methods for an oracle whose answers are right only on average."""

from collections.abc import Iterator
from typing import Protocol

from tightbound.algorithms.descent import gradient_descent, projected_gradient_descent
from tightbound.algorithms.oracle import Oracle
from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array, indices
from tightbound.core.run import built_in


class Coordinates(Protocol):
    def sample(self) -> Array:
        """A coordinate, drawn uniformly."""

    def partial(self, x: Array, j: Array) -> Array:
        """The partial derivative along coordinate j."""


@built_in
def stochastic_gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← x − η v, where v is the oracle's random estimate of a subgradient at x

    Robbins and Monro, "A stochastic approximation method", 1951.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x + 1)
    >>> next(stochastic_gradient_descent(f, 1.0, step=0.25))
    0.25
    """
    return gradient_descent(f, x, step)


@built_in
def projected_stochastic_gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← Π(x − η v), where v estimates the gradient and Π is the nearest feasible point

    Nemirovski, Juditsky, Lan and Shapiro, "Robust stochastic approximation approach to stochastic
    programming", 2009.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x, project=lambda x: max(x, 0.75))
    >>> next(projected_stochastic_gradient_descent(f, 1.0, step=0.25))
    0.75
    """
    return projected_gradient_descent(f, x, step)


@built_in
def random_coordinate_descent(f: Coordinates, x: Array, step: Schedule) -> Iterator[Array]:
    """Draw j uniformly from the d coordinates, then xⱼ ← xⱼ − η d ∂ⱼf(x)

    The factor d makes it stochastic gradient descent with the step η.

    Nesterov, "Efficiency of coordinate descent methods on huge-scale optimization problems", 2012.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> import numpy as np
    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(sample=lambda: 1, partial=lambda x, j: x[j])
    >>> next(random_coordinate_descent(f, np.ones(2), step=0.25))
    array([1. , 0.5])
    """
    for eta in schedule(step):
        j = f.sample()
        x = x - eta * len(x) * f.partial(x, j) * (indices(x) == j)
        yield x
