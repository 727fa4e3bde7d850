"""Methods for min over x, max over y of f(x, y). Each yields the pair (x, y) after every step."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Protocol, TypeAlias

import numpy as np

from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array, NotRationalError, exp
from tightbound.core.run import built_in

Pair: TypeAlias = tuple[Array, Array]

_MOST_TERMS = 500
_LARGEST_TERM = 3  # of a series, in units of its first


class GameOracle(Protocol):
    """A game as its players see it."""

    def __call__(self, x: Array, y: Array) -> Array:
        """What x pays to y."""

    def grad(self, x: Array, y: Array) -> Pair:
        """The gradients in x and in y."""

    def project(self, x: Array, y: Array) -> Pair:
        """The nearest feasible pair."""


@built_in
def descent_ascent(f: GameOracle, x: Array, y: Array, step: Schedule) -> Iterator[Pair]:
    """x ← x − η ∇ₓf and y ← y + η ∇ᵧf at once, each projected if it is constrained

    Daskalakis and Panageas, "The limit points of (optimistic) gradient descent in min-max
    optimization", 2018.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x, y: (y, x), project=lambda x, y: (x, y))
    >>> next(descent_ascent(f, 1.0, 1.0, step=0.5))
    (0.5, 1.5)
    """
    for eta in schedule(step):
        gx, gy = f.grad(x, y)
        x, y = f.project(x - eta * gx, y + eta * gy)
        yield x, y


@built_in
def optimistic_descent_ascent(f: GameOracle, x: Array, y: Array, step: Schedule) -> Iterator[Pair]:
    """x ← x − η ∇ₓf + (η/2) · the previous ∇ₓf, and y likewise uphill. At the first step the
    previous gradient is the present one.

    Daskalakis and Panageas, "The limit points of (optimistic) gradient descent in min-max
    optimization", 2018.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x, y: (y, x), project=lambda x, y: (x, y))
    >>> next(optimistic_descent_ascent(f, 1.0, 1.0, step=0.5))
    (0.75, 1.25)
    """
    gx, gy = before_x, before_y = f.grad(x, y)
    for eta in schedule(step):
        x, y = f.project(x - eta * (gx - before_x / 2), y + eta * (gy - before_y / 2))
        yield x, y
        before_x, before_y, (gx, gy) = gx, gy, f.grad(x, y)


@built_in
def continuous_descent_ascent(f: GameOracle, x: Array, y: Array, step: Array) -> Iterator[Pair]:
    """x′ = −η ∇ₓf and y′ = η ∇ᵧf, seen at times 1, 2, ...

    The gradient must be linear. The flow is then a matrix exponential, summed to full precision.
    """
    if isinstance(x.flat[0], Fraction):
        raise NotRationalError("the flow")
    while True:
        x, y = _flow(f, x, y, step)
        yield x, y


def _flow(f: GameOracle, x: Array, y: Array, time: Array) -> Pair:
    size = abs(x).sum(axis=0) + abs(y).sum(axis=0)
    (u, v), (dx, dy) = (x, y), (x, y)
    for order in range(1, _MOST_TERMS):
        gx, gy = f.grad(dx, dy)
        dx, dy = -time * gx / order, time * gy / order
        u, v, term = u + dx, v + dy, abs(dx).sum(axis=0) + abs(dy).sum(axis=0)
        # Large terms would cancel, and take the digits with them.
        if np.any(term > _LARGEST_TERM * size):
            return _flow(f, *_flow(f, x, y, time / 2), time / 2)
        if np.all(size + term == size):
            break
    return u, v


def reweighted(weights: Array, factors: Array) -> Array:
    weights = weights * factors
    return weights / np.add.reduce(weights)


@built_in
def no_regret_self_play(
    f: GameOracle, x: Array, y: Array, step: Schedule, step_y: Schedule
) -> Iterator[Pair]:
    """xᵢ ∝ xᵢ exp(−η (Ay)ᵢ) and yⱼ ∝ yⱼ exp(η_y (Aᵀx)ⱼ): each player has a step of its own"""
    for eta, eta_y in zip(schedule(step), schedule(step_y), strict=True):
        losses, gains = f.grad(x, y)
        x, y = reweighted(x, exp(-eta * losses)), reweighted(y, exp(eta_y * gains))
        yield x, y


@built_in
def multiplicative_weights(f: GameOracle, x: Array, y: Array, step: Schedule) -> Iterator[Pair]:
    """xᵢ ∝ xᵢ exp(−η (Ay)ᵢ) and yⱼ ∝ yⱼ exp(η (Aᵀx)ⱼ)

    Freund and Schapire, "Adaptive game playing using multiplicative weights", 1999.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x, y: (np.array([np.log(3), 0]), np.zeros(2)))
    >>> x, y = next(multiplicative_weights(f, np.full(2, 0.5), np.full(2, 0.5), step=1))
    >>> x
    array([0.25, 0.75])
    """
    return no_regret_self_play(f, x, y, step, step)


@built_in
def optimistic_multiplicative_weights(
    f: GameOracle, x: Array, y: Array, step: Schedule
) -> Iterator[Pair]:
    """xᵢ ∝ xᵢ exp(−2η (Ay)ᵢ + η · the previous (Ay)ᵢ), and y likewise uphill

    Daskalakis and Panageas, "Last-iterate convergence: zero-sum games and constrained min-max
    optimization", 2019.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x, y: (np.array([np.log(3), 0]), np.zeros(2)))
    >>> half = np.full(2, 0.5)
    >>> x, y = next(optimistic_multiplicative_weights(f, half, half, step=1))
    >>> x
    array([0.25, 0.75])
    """
    losses, gains = old_losses, old_gains = f.grad(x, y)
    for eta in schedule(step):
        x = reweighted(x, exp(-eta * (2 * losses - old_losses)))
        y = reweighted(y, exp(eta * (2 * gains - old_gains)))
        yield x, y
        old_losses, old_gains, (losses, gains) = losses, gains, f.grad(x, y)
