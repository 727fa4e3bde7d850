"""How a problem class offers its exact worst cases to the engine."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.run import Setup
from tightbound.core.saved import Saved

UNBOUNDED = "the class puts no limit on the measure"
TABLE = "table"  # the family of an instance that is only its samples, and holds only if audited


class NoWorstCaseError(Exception):
    """There is no exact worst case, or no certificate of it. The message says why."""


class UnboundedError(NoWorstCaseError):
    def __init__(self) -> None:
        super().__init__(UNBOUNDED)


@dataclass(frozen=True, kw_only=True)
class Proof(Saved):
    """Weights that add a class's defining inequalities up to an upper bound."""

    problem: dict[str, Any]  # the class, the measure and the method's coefficients
    multipliers: dict[str, str]  # a rational for each inequality, by name


class Candidate(NamedTuple):
    """An instance that may attain the worst case, as the numbers that its family draws."""

    family: str
    sizes: dict[str, int]
    values: dict[str, Array]
    promise: float  # what a solver expects of it; never reported


class Estimation(Protocol):
    """The worst case of one run's algorithm, parameters and number of steps."""

    @property
    def problem(self) -> Mapping[str, Any]:
        """What a certificate would be about, as plain data. Reading it needs no solver."""

    def candidates(self) -> Iterator[Candidate]:
        """Simplest first. The engine runs the real code on each until one keeps its promise."""

    def exceeds(self, value: float) -> bool:
        """Whether the solver's optimum is above this by more than its tolerance."""

    def certify(self) -> tuple[float, Proof]:
        """A checked upper bound. Raises `NoWorstCaseError` if none is found."""


class Estimator(Protocol):
    """Finds the worst cases of one claim's measure."""

    typical: Mapping[str, sympy.Expr]  # values for the symbols at which 1 is degenerate
    longest: int  # the most steps
    may_fall_short: bool  # whether it may find no instance as bad as the conditions allow

    @property
    def per(self) -> sympy.Expr:
        """The factor of the bound that values are multiples of; usually 1."""

    @property
    def multiple(self) -> sympy.Expr:
        """The bound over `per`. If that is 1, it may lack terms that are taken off the measure."""

    def estimation(self, setup: Setup) -> Estimation:
        """Raises `NoWorstCaseError` if the algorithm is of the wrong kind.

        An argument that depends on the instance is given as its formula.
        """
