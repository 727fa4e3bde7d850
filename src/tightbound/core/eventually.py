"""Claims about limits, and what a problem class supplies so that they can be judged."""

from collections.abc import Collection
from typing import Protocol, Self, runtime_checkable

from tightbound.core.arithmetic import Array
from tightbound.core.claims import AtLeast, AtMost, Claim, Equal
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Quantity
from tightbound.core.run import Run


class Eventually(Claim):
    """The claim holds in the limit: within any tolerance, from some step on.

    `Eventually(AtMost(distance, 0))` says that the distance tends to zero. It is refuted only by
    a verified cycle, fixed point or invariant set, and never by slow progress.

    >>> from tightbound.problems import distance
    >>> print(Eventually(AtMost(distance, 0)))
    distance <= 0 in the limit
    """

    def __init__(self, claim: Claim) -> None:
        if not isinstance(claim, AtMost | AtLeast | Equal):
            raise ClaimError(
                f"Eventually takes one claim, as in Eventually(AtMost(distance, 0)), not {claim}"
            )
        super().__init__(claim.measure, claim.bound, where=claim.where)
        self.inner = claim
        self.relation = claim.relation  # type: ignore[misc]

    def with_sides(self, measure: object, bound: object) -> Self:
        return type(self)(self.inner.with_sides(measure, bound))

    def __str__(self) -> str:
        return f"{self.inner} in the limit"


@runtime_checkable
class Autonomous(Protocol):
    """A `precise` problem class whose algorithms are generators, and whose oracle has no memory.

    An algorithm that comes back to an earlier state must then repeat itself for ever.
    """

    @property
    def momentary(self) -> Collection[Quantity]:
        """The quantities that depend on the instance and the last output alone."""

    def orbit(self, run: Run) -> Array:
        """The start and every output, one to a row."""
