"""Everything that a worst case depends on, as the plain data that a certificate stores."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from tightbound.pep.forms import decimal
from tightbound.pep.inequality import Inequality
from tightbound.pep.trace import Method


@dataclass(frozen=True)
class Label:
    """What a certificate calls its class."""

    functions: str
    constrained: bool = False
    differentiable: bool = True


@dataclass(frozen=True)
class Metric:
    """A power of a measure, taken at the iterate or iterates that `pick` names."""

    measure: Literal["gap", "distance", "gradient_norm", "move", "diameter"]
    pick: Literal[
        "first", "previous", "last", "mean", "weighted_mean", "suffix_mean", "best", "average"
    ]
    counts_start: bool = True
    power: float = 1.0

    @property
    def modelled_power(self) -> int:
        """The power of the measure that is linear in values and inner products."""
        return 1 if self.measure == "gap" or self.pick == "average" else 2

    @property
    def degree(self) -> float:
        """How it grows when a smooth instance is magnified and L is kept."""
        return self.power * (2 if self.measure == "gap" else 1)

    def __str__(self) -> str:
        pick = self.pick + ".without_start" * (not self.counts_start)
        name = (
            self.measure
            if pick == "last" or self.measure == "diameter"
            else f"{self.measure}.of({pick})"
        )
        return name if self.power == 1 else f"{name}**{self.power:g}"


@dataclass(frozen=True)
class Term:
    weight: float
    metric: Metric


@dataclass(frozen=True)
class Addend:
    """A further part of a sum."""

    inequalities: tuple[Inequality, ...]
    differentiable: bool


@dataclass(frozen=True)
class PEP:
    """How large can `metric` be, from a start within R of x*, or else where `per` + `plus` is 1?

    L sets the unit of the answers, and mu is the curvature that is split off the function.
    """

    kind: Label
    L: float
    mu: float
    R: float
    metric: Metric
    per: Metric | None
    method: Method
    plus: tuple[Term, ...] = ()
    inequalities: tuple[Inequality, ...] = ()
    addends: tuple[Addend, ...] = ()

    @property
    def is_homogeneous(self) -> bool:
        return not any("1" in inequality.terms for inequality in self.inequalities)

    @property
    def slope(self) -> Fraction:
        """The unit of the answers."""
        return decimal(self.L) * (decimal(self.R) if self.is_homogeneous else 1)

    def unit(self, metric: Metric) -> Fraction:
        """Of the measure, where the program has L = R = 1."""
        radius, slope = decimal(self.R), self.slope
        return {"gap": slope * radius, "gradient_norm": slope}.get(metric.measure, radius)
