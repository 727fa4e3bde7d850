"""Everything that a worst case depends on, as the plain data that a certificate stores."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, TypeAlias

from tightbound.pep.forms import decimal
from tightbound.pep.inequality import Inequality

# A vector: its weights on the start less x*, and then on the answer to each call.
Row: TypeAlias = list[float]


@dataclass(frozen=True)
class Call:
    """A question to an oracle, about x* + start · (the start − x*) + Σ at[k] · (answer k).

    An answer that is a point counts as that point less the start.

    | Asks | Answer |
    |---|---|
    | gradient | Of `part`, at the point. An implicit step's point includes its own answer. |
    | projection | Of the point, onto the set. |
    | vertex | The point of the set that lies least far along the point less the start. |
    | root | The y with weights[0] · (y − x*) + Σ weights[k + 1] · ∂fₖ(y) ∋ the point less x*. |
    | search | The minimiser of `part` on the point plus the span of `along`. |
    | block | Block `part` of the point less x*, among weights[0] orthogonal subspaces. |
    | point, vector | Any point within R of x*, and any vector at all. |
    """

    asks: Literal["gradient", "projection", "vertex", "root", "search", "block", "point", "vector"]
    at: list[float]
    part: int = 0
    start: float = 1.0
    weights: list[float] = field(default_factory=list)
    along: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Method:
    calls: list[Call]
    outputs: list[list[float]]  # after 1, 2, ... steps, as the start plus these times the answers


@dataclass(frozen=True)
class Formula:
    """A constant, plus weighted inner products, plus weighted values of parts above that at x*."""

    constant: float = 0.0
    products: list[tuple[float, Row, Row]] = field(default_factory=list)
    values: list[tuple[float, int, Row]] = field(default_factory=list)
    members: list[tuple[int, Row]] = field(default_factory=list)  # of sets, or it is infinite


@dataclass(frozen=True)
class Label:
    """What a certificate calls its class."""

    functions: str
    constrained: bool = False
    differentiable: bool = True


@dataclass(frozen=True)
class Metric:
    """A power of a measure, taken at the iterate or iterates that `pick` names.

    The measure "formula" is the least of `formulas`, or their largest where it is the start's size.
    """

    measure: Literal["gap", "distance", "gradient_norm", "move", "diameter", "formula"]
    pick: Literal[
        "first", "previous", "last", "mean", "weighted_mean", "suffix_mean", "best", "average"
    ]
    counts_start: bool = True
    power: float = 1.0
    formulas: tuple[Formula, ...] = ()
    unit: float = 1.0  # of the formulas

    @property
    def is_quadratic(self) -> bool:
        return self.measure in ("gap", "formula")

    @property
    def modelled_power(self) -> int:
        """The power of the measure that is linear in values and inner products."""
        return 1 if self.is_quadratic or self.pick == "average" else 2

    @property
    def degree(self) -> float:
        """How it grows when a smooth instance is magnified and L is kept."""
        return self.power * (2 if self.is_quadratic else 1)

    def __str__(self) -> str:
        pick = self.pick + ".without_start" * (not self.counts_start)
        is_plain = pick == "last" or self.measure == "diameter"
        name = self.measure if is_plain else f"{self.measure}.of({pick})"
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
    weights: tuple[float, ...] = ()  # of the parts in the sum, where any is not 1
    sets: tuple[int, ...] = ()  # the parts that are sets
    start_in: tuple[int, ...] = ()  # those of them that hold the start
    agreeing: tuple[int, ...] = ()  # the parts whose answer at x* is that of the first
    where: tuple[Formula, ...] = ()  # each is at most 0

    @property
    def parts(self) -> tuple[Addend, ...]:
        return (Addend(self.inequalities, self.kind.differentiable), *self.addends)

    @property
    def is_homogeneous(self) -> bool:
        return not any("1" in each.terms for part in self.parts for each in part.inequalities)

    @property
    def slope(self) -> Fraction:
        """The unit of the answers."""
        return decimal(self.L) * (decimal(self.R) if self.is_homogeneous else 1)

    def unit(self, metric: Metric) -> Fraction:
        """Of the measure, where the program has L = R = 1."""
        radius, slope = decimal(self.R), self.slope
        units = {"gap": slope * radius, "gradient_norm": slope, "formula": decimal(metric.unit)}
        return units.get(metric.measure, radius)
