"""A linear system, as the algorithm that runs it."""

from collections.abc import Iterator

from tightbound.core.arithmetic import Array, matvec
from tightbound.core.run import built_in


@built_in
def linear_iteration(A: Array, x: Array) -> Iterator[Array]:
    """x ← Ax"""
    while True:
        x = matvec(A, x)
        yield x
