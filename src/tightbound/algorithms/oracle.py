"""What a first-order method is given."""

from typing import Protocol

from tightbound.core.arithmetic import Array


class Oracle(Protocol):
    """A function as a first-order method sees it. It does not give away its minimiser."""

    def __call__(self, x: Array) -> Array:
        """The value at x."""

    def grad(self, x: Array) -> Array:
        """The gradient at x, or a subgradient."""

    def hessian(self, x: Array) -> Array:
        """The matrix of second derivatives, where the class has one."""

    def project(self, x: Array) -> Array:
        """The feasible point nearest to x."""
