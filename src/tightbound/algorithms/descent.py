"""Gradient methods. Each yields its output after every step, and never the start."""

from collections.abc import Iterator

from tightbound.algorithms.oracle import Oracle
from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


@built_in
def gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← x − η ∇f(x)

    Bubeck, "Convex optimization: algorithms and complexity", 2015, chapter 3.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x)
    >>> next(gradient_descent(f, 1.0, step=0.25))
    0.5
    """
    for eta in schedule(step):
        x = x - eta * f.grad(x)
        yield x


@built_in
def projected_gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← Π(x − η ∇f(x)), where Π is the nearest point of the feasible set

    Bubeck, "Convex optimization: algorithms and complexity", 2015, section 3.1.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x, project=lambda x: max(x, 0.75))
    >>> next(projected_gradient_descent(f, 1.0, step=0.25))
    0.75
    """
    for eta in schedule(step):
        x = f.project(x - eta * f.grad(x))
        yield x


@built_in
def subgradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← x − η g, for whichever subgradient g ∈ ∂f(x) the oracle gives

    Shor, "Minimization methods for non-differentiable functions", 1985.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 1 if x > 0 else -1)
    >>> next(subgradient_descent(f, 1.0, step=0.25))
    0.75
    """
    return gradient_descent(f, x, step)


@built_in
def accelerated_gradient_descent(
    f: Oracle, x: Array, step: Schedule, momentum: Schedule
) -> Iterator[Array]:
    """y′ = x − η ∇f(x), then x ← y′ + momentum · (y′ − y); the output is y′, and y is the output
    before it, at first the start

    Nesterov, "A method of solving a convex programming problem with convergence rate O(1/k²)",
    1983.

    Args:
        step: η, as a number or a function of t = 1, 2, ...
        momentum: likewise, such as (t − 1)/(t + 2).

    >>> from types import SimpleNamespace
    >>> f = SimpleNamespace(grad=lambda x: 2 * x)
    >>> method = accelerated_gradient_descent(f, 1.0, step=0.25, momentum=0.5)
    >>> next(method), next(method)
    (0.5, 0.125)
    """
    y = x
    for eta, gamma in zip(schedule(step), schedule(momentum), strict=True):
        y, y_before = x - eta * f.grad(x), y
        x = y + gamma * (y - y_before)
        yield y
