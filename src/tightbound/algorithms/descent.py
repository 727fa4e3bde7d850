"""Gradient methods. Each yields its output after every step, and never the start."""

from collections.abc import Iterator

from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array
from tightbound.core.protocols import Oracle
from tightbound.core.run import built_in


@built_in
def gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← x − η ∇f(x)"""
    for eta in schedule(step):
        x = x - eta * f.grad(x)
        yield x


@built_in
def projected_gradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← Π(x − η ∇f(x)), where Π is the nearest point of the feasible set"""
    for eta in schedule(step):
        x = f.project(x - eta * f.grad(x))
        yield x


@built_in
def subgradient_descent(f: Oracle, x: Array, step: Schedule) -> Iterator[Array]:
    """x ← x − η g, for whichever subgradient g ∈ ∂f(x) the oracle gives"""
    return gradient_descent(f, x, step)


@built_in
def accelerated_gradient_descent(
    f: Oracle, x: Array, step: Schedule, momentum: Schedule
) -> Iterator[Array]:
    """y′ = x − η ∇f(x), then x ← y′ + momentum · (y′ − y); the output is y′

    Nesterov, "A method of solving a convex programming problem with convergence rate O(1/k²)",
    1983.
    """
    y = x
    for eta, gamma in zip(schedule(step), schedule(momentum), strict=True):
        y, y_before = x - eta * f.grad(x), y
        x = y + gamma * (y - y_before)
        yield y
