"""Statements whose rates are to be measured side by side, and what the measuring finds."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

from tightbound.core.errors import ClaimError
from tightbound.core.saved import Saved

FEWEST_POINTS = 3  # through which a line has an interval


@dataclass(frozen=True)
class Contender(Saved):
    """One curve of a comparison.

    Args:
        label: its name in the legend.
        statement: the id of a statement with an upper bound, or `ID:PART`.
        measure, bound: formulas to draw in place of the statement's own, which they may name as
            `measure` and `bound`. They put unlike statements on one scale.
        effort: scales the budget of its searches.
    """

    label: str
    statement: str
    measure: str = "measure"
    bound: str = "bound"
    effort: float = 1.0

    def __post_init__(self) -> None:
        for name in ("label", "statement", "measure", "bound"):
            if not isinstance(value := getattr(self, name), str) or not value.strip():
                raise ClaimError(f"a contender's {name} must be some text, not {value!r:.60}")
        if not _is_positive(self.effort):
            raise ClaimError(f"a contender's effort must be above 0, not {self.effort!r:.60}")

    @property
    def id(self) -> str:
        return self.statement.partition(":")[0]

    @property
    def part(self) -> str:
        return self.statement.partition(":")[2]


@dataclass(frozen=True)
class Comparison(Saved):
    """Worst cases and bounds of several statements, as one symbol grows.

    Args:
        title: its heading.
        contenders: the statements.
        values: those of the growing symbol, at least three and rising.
        over: the growing symbol.
        at: the other symbols, and families' sizes. A symbol of a bound that is left out is 1.
        reach: compare the steps that bring the measure down to this, and not the measure itself.
        geometric: fit a factor per step, and not an exponent.
        x_label, y_label: for the axes.
        about: a few sentences for the reader.
    """

    title: str
    contenders: list[Contender]
    values: list[int | float]
    over: str = "T"
    at: dict[str, int | float] = field(default_factory=dict)
    reach: float | None = None
    geometric: bool = False
    x_label: str = ""
    y_label: str = ""
    about: str = ""

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise ClaimError(f"the comparison {self.title!r:.60} {fault}")

    def _fault(self) -> str | None:
        texts = (self.title, self.over, self.x_label, self.y_label, self.about)
        if not all(isinstance(text, str) for text in texts) or not self.title.strip():
            return 'needs text for its title, labels and symbol, as in over="T"'
        contenders, values = _as_list(self.contenders), _as_list(self.values)
        if not contenders or not all(isinstance(c, Contender) for c in contenders):
            return "needs a list of Contender(label, statement)"
        if len({contender.label for contender in self.contenders}) < len(contenders):
            return "has two contenders with one label; rename one"
        if len(values) < FEWEST_POINTS or not all(map(_is_positive, values)):
            return f"needs a list of at least {FEWEST_POINTS} positive values"
        if any(a >= b for a, b in pairwise(self.values)):
            return "needs values that rise; sort them"
        if not isinstance(self.at, dict) or not all(
            isinstance(name, str) and _is_number(value) for name, value in self.at.items()
        ):
            return 'needs numbers by name for at, as in at={"L": 1}'
        if self.over in self.at:
            return f"both varies and fixes {self.over}; take it out of at"
        if self.reach is not None and "T" in (self.over, *self.at):
            return "looks for the T that reaches a value, so cannot set T; vary another symbol"
        if self.reach is not None and not _is_positive(self.reach):
            return "needs a positive number for reach"
        return None


@dataclass(frozen=True, kw_only=True)
class Growth(Saved):
    """A bound for large x: about xᵉˣᵖᵒⁿᵉⁿᵗ (log x)ˡᵒᵍˢ, or exp(exponent · x) if it is geometric."""

    exponent: float
    logs: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Rate(Saved):
    """What was measured for one contender. A worst case that is lost in rounding is saved as 0."""

    comparison: str  # its title
    label: str
    values: list[float] = field(default_factory=list)
    measured: list[float] = field(default_factory=list)
    bound: list[float] = field(default_factory=list)
    intervals: list[tuple[float, float]] | None = None  # around `measured`, where it is sampled
    at: dict[str, int | float] = field(default_factory=dict)
    formula: tuple[str, str] | None = None  # the bound that is drawn, as text and as LaTeX
    growth: Growth | None = None
    reason: str = ""  # why there are no values, or fewer than were asked for


def _as_list(items: object) -> list[object]:
    return list(items) if isinstance(items, list | tuple) else []


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _is_positive(value: object) -> bool:
    return isinstance(value, int | float) and 0 < value < math.inf
