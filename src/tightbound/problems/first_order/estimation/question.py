"""Everything that a worst case depends on, as the plain data that a certificate stores."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from tightbound.pep.trace import Method

Functions: TypeAlias = Literal[
    "smooth", "smooth convex", "smooth strongly convex", "Lipschitz convex"
]


@dataclass(frozen=True)
class Kind:
    """A class of functions whose interpolation conditions are known."""

    functions: Functions
    constrained: bool = False
    differentiable: bool = True

    @property
    def is_smooth(self) -> bool:
        return self.functions != "Lipschitz convex"


@dataclass(frozen=True)
class Metric:
    """A power of a measure, taken at the iterate or iterates that `pick` names."""

    measure: Literal["gap", "distance", "gradient_norm"]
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
        name = self.measure if pick == "last" else f"{self.measure}.of({pick})"
        return name if self.power == 1 else f"{name}**{self.power:g}"


@dataclass(frozen=True)
class Term:
    weight: float
    metric: Metric


@dataclass(frozen=True)
class Question:
    """How large can `metric` be, from a start within R of x*, or else where `per` + `plus` is 1?"""

    kind: Kind
    L: float
    mu: float
    R: float
    metric: Metric
    per: Metric | None
    method: Method
    plus: tuple[Term, ...] = ()

    def unit(self, metric: Metric) -> Fraction:
        """Of the measure, where the program has L = R = 1."""
        radius = decimal(self.R)
        slope = decimal(self.L) * (radius if self.kind.is_smooth else 1)
        return {"gap": slope * radius, "distance": radius, "gradient_norm": slope}[metric.measure]

    def __str__(self) -> str:
        kind, constants = self.kind, f"L = {self.L:g}"
        if kind.functions == "smooth strongly convex":
            constants += f", mu = {self.mu:g}"
        if self.per is None:
            constants += f", R = {self.R:g}"
        on = " on any closed convex set" * kind.constrained
        return f"every {kind.functions} function{on} with {constants}, in any dimension"


def decimal(number: float) -> Fraction:
    """A float stands for the decimal that it prints as, here as in a witness."""
    return Fraction(repr(float(number)))
