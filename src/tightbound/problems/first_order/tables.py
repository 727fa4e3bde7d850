"""The source of an instance that is only its answers: a table for each part of its class.

A class builds such an instance once, in `from_tables`. With `Drawn` tables it is a worst case that
code can run on, and with `Traced` ones it reads the code's coefficients.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import NotOfferedError, UnsuitableError
from tightbound.core.estimation import TABLE, Candidate, NoWorstCaseError
from tightbound.core.run import Run, Setup
from tightbound.pep.conditions import Sample, Summand
from tightbound.pep.forms import decimal
from tightbound.pep.inequality import at_any_values, inequalities, may_be_tilted
from tightbound.pep.recording import Recording
from tightbound.problems.first_order.interpolant import Extension
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.table import LIMIT, MOST_ROWS, Table
from tightbound.problems.first_order.weighted_sum import Piece, Sum, Weights

Supply = Callable[[int], Array]  # the k-th of some vectors


def _suffix(part: int) -> str:
    return f" {part + 1}" if part else ""


def is_a_parabola(constants: Mapping[str, float]) -> bool:
    return "L" in constants and constants.get("mu") == constants["L"]


class Tables(ABC):
    """Points are in units of `radius`, from x*, and answers in units of `slope`."""

    summands: Sequence[Summand]
    steps: int
    start: Array
    minimiser: Array
    radius: Array
    slope: Array
    pieces: Sequence[Piece]
    _sizes: Mapping[str, Any]

    def size(self, name: str) -> int:
        return int(self._sizes[name])

    @abstractmethod
    def root(self, c: int, weights: Weights, to: Array) -> Array:
        """The y with c·y + Σ weight · (the part's answer at y) = to."""

    @abstractmethod
    def violation(self, part: int, u: Array) -> Array:
        """Takes u for a point of that set."""

    @abstractmethod
    def points(self, name: str) -> Supply:
        """Any points within R of x*."""

    @abstractmethod
    def vectors(self, name: str) -> Supply:
        """Any vectors at all, but for what is then required of them."""

    def dot(self, u: Array, v: Array) -> Any:
        return dot(u, v)

    @abstractmethod
    def require(self, excess: Any) -> None:
        """That this, which is made of `dot`s, be at most 0."""

    def objective(self, offered: Mapping[str, Weights] | None = None) -> Objective:
        first = self.pieces[0]
        like = Objective(
            *(first.shape, self.minimiser, first.level, self.radius, self.radius * self.slope),
            is_smooth=True,
            extras={"tables": self},
        )
        return (
            like if len(self.pieces) == 1 else Sum.of(self.pieces, offered or {}, self.root, like)
        )

    def _tilts(self, own: Callable[[int], Array], weights: Sequence[Array]) -> list[Array]:
        """Each part's answer at x*. With their weights they add up to 0."""
        free = {k: own(k) for k, each in enumerate(self.summands) if k and not each.shares_tilt}
        rest = sum(weight for k, weight in enumerate(weights) if k not in free)
        first = -sum((weights[k] * p for k, p in free.items()), self.minimiser) / rest
        return [free.get(k, first) for k in range(len(weights))]

    def _shape(self, k: int, value: Any, grad: Any, formula: str, **others: Any) -> Shape:
        if self.summands[k].is_set:
            region = _TabulatedSet(self, k)
            return Shape(
                lambda u: 0, lambda u: 0 * u, self.start, formula, feasible=region, **others
            )
        return Shape(value, grad, self.start, formula, **others)


class Tabulable(Protocol):
    """A class whose instances a table for each summand can stand for."""

    @property
    def constants(self) -> Mapping[str, sympy.Expr]: ...

    @property
    def random(self) -> bool: ...

    @property
    def is_constrained(self) -> bool:
        """Whether its last summand is the set of `Constrained`."""

    @property
    def names(self) -> Collection[str]:
        """Those of its parts."""

    @property
    def sizes(self) -> Collection[str]:
        """The whole numbers that its worst case depends on."""

    @property
    def extension(self) -> Extension | None: ...

    @property
    def has_tables(self) -> bool: ...

    @property
    def is_narrower(self) -> bool: ...

    def tabulated(self, sizes: Mapping[str, int], steps: int) -> Sequence[Summand]: ...

    def from_tables(self, tables: Tables, **constants: Array) -> Any: ...

    def run(self, setup: Setup) -> Run: ...


@dataclass(frozen=True)
class _TabulatedSet:
    tables: Tables
    part: int
    origin: Array = 0
    scale: Array = 1

    def project(self, x: Array) -> Array:
        return self.origin + self.scale * self.tables.root(1, {self.part: 1}, self._unit(x))

    def lmo(self, g: Array) -> Array:
        return self.origin + self.scale * self.tables.root(0, {self.part: 1}, -g / self.scale)

    def violation(self, x: Array) -> Array:
        return np.apply_along_axis(partial(self.tables.violation, self.part), 0, self._unit(x))[()]

    def diameter(self, d: int) -> Array:
        raise NotOfferedError("a diameter")

    def placed(self, origin: Array, scale: Array) -> "_TabulatedSet":
        return replace(self, origin=origin, scale=scale)

    def describe(self) -> Mapping[str, object]:
        return {"X": "the convex hull of the points that the run found in it"}

    def _unit(self, x: Array) -> Array:
        return (x - self.origin) / self.scale


class Drawn(Tables):
    """The numbers of a witness."""

    def __init__(self, draw: Draw, summands: Sequence[Summand], constants: Mapping[str, Array]):
        self.summands, self.steps, self._draw, self._is_spoilt = summands, draw.steps, draw, False
        self._constants = {role: float(value) for role, value in constants.items()}
        d = draw.size("d", 1, MOST_ROWS)
        self.start = _within_one(draw.uniform("start", -1, 1, d))
        self.minimiser, self._sizes = 0 * self.start, draw.sizes
        self.radius = constants.get("R", constants.get("D", 1)) * draw.constant(1)
        self.slope = draw.scale("slope", 1e-100, 1e100)
        weights = [draw.constant(summand.weight) for summand in summands]
        tilts = self._tilts(lambda k: draw.uniform(f"tilt{_suffix(k)}", -LIMIT, LIMIT, d), weights)
        self._tables: list[Table] = []
        self.pieces = [self._piece(k, tilts[k], weight) for k, weight in enumerate(weights)]

    def _piece(self, k: int, p: Array, weight: Array) -> Piece:
        summand = self.summands[k]
        interpolation, own = summand.interpolation, summand.constants(self._constants)
        is_tilted = len(self.summands) > 1 and may_be_tilted(at_any_values(interpolation, own))
        self._tables.append(table := Table(self._draw, _suffix(k), 0 * p if is_tilted else p))
        if summand.holds_start:
            table.member(self.start)
        shape = self._shape(
            *(k, table.value, table.grad),
            f"one with these answers at these points, by {interpolation.theorem}",
            numbers={"points": table.points, "answers": table.answers}
            | ({"values": table.values} if table.values.any() else {}),
            slope=abs(table.answers).max(),
            prox=lambda u, t: self.root(1, {k: t}, u),
            line_search=table.line_search,
        )
        return Piece(shape, weight, p if is_tilted else None, 0 * self.radius)

    def root(self, c: int, weights: Weights, to: Array) -> Array:
        *others, last = sorted(weights, key=lambda k: self.summands[k].is_set)
        tilts = [w * tilt for k, w in weights.items() if (tilt := self.pieces[k].tilt) is not None]
        to, tables, lead = to - sum(tilts), self._tables, self._tables[last]
        rows = {k: [*map(tables[k].nearest, lead.points)] for k in others}
        left = to - sum((weights[k] * tables[k].answers[rows[k]] for k in others), 0 * lead.points)
        misses = [left - weights[last] * lead.answers - c * lead.points]
        misses += [tables[k].points[rows[k]] - lead.points for k in others]
        row = int(norm(as_float(np.hstack(misses)).T).argmin())
        if not c:
            lead.correct(row, left[row] / weights[last])
        y = left[row] - weights[last] * lead.answers[row] if c else lead.points[row].copy()
        for k in weights:
            tables[k].note(rows[k][row] if k in rows else row, y, norm(as_float(to)))
        return y

    def violation(self, part: int, u: Array) -> Array:
        self._tables[part].member(u)
        return 0.0

    def points(self, name: str) -> Supply:
        supply = self._supply(name, 1)
        return lambda k: self.radius * _within_one(supply(k))

    def vectors(self, name: str) -> Supply:
        supply = self._supply(name, LIMIT)
        return lambda k: self.slope * supply(k)

    def _supply(self, name: str, limit: float) -> Supply:
        count = self._draw.size(f"rows of {name}", 0, MOST_ROWS)
        rows = self._draw.uniform(name, -limit, limit, (count, len(self.start)))
        return lambda k: rows[k] if k < count else 0 * self.start

    def require(self, excess: Array) -> None:
        self._is_spoilt |= not excess <= 0

    def check(self) -> None:
        """Raises `UnsuitableError` unless a member of the class gives the answers that it gave."""
        if self._is_spoilt:
            raise UnsuitableError("an answer is further off than the class allows")
        for table, summand in zip(self._tables, self.summands, strict=True):
            stated, own = summand.interpolation, summand.constants(self._constants)
            if is_a_parabola(own):
                raise UnsuitableError("with mu = L the conditions say nothing of values")
            table.check(
                inequalities(stated, own, decimal(self.radius), decimal(self.slope), 0),
                is_single=stated.is_single_valued,
                is_strict=stated.is_strict,
            )


def as_candidate(
    start: Array,
    slope: Array,
    columns: Sequence[Sample],
    tilts: Sequence[Array],
    supplied: Mapping[str, Array],
    promise: float,
) -> Candidate:
    """The numbers from which `Drawn` makes these tables. `columns` and `tilts` are by part."""
    values, sizes = {"start": start, **supplied}, {"d": len(start)}
    sizes |= {f"rows of {name}": len(rows) for name, rows in supplied.items()}
    for k, (x, answer, value) in enumerate(columns):
        own = {"points": x, "answers": answer, "values": value} | ({"tilt": tilts[k]} if k else {})
        values |= {name + _suffix(k): entries for name, entries in own.items()}
        sizes[f"rows{_suffix(k)}"] = len(x)
    values = {name: entries.clip(-LIMIT, LIMIT) for name, entries in values.items()}
    return Candidate(TABLE, sizes, values | {"slope": slope}, promise)


def _within_one(v: Array) -> Array:
    return v / np.maximum(norm(v) * (1 + 1e-13), 1 + 0 * v[0])


class Traced(Tables):
    """Each answer is a new unknown.

    Attributes:
        supplied: for each name of `points` and `vectors`, the calls that gave them.
    """

    def __init__(
        self,
        recording: Recording,
        summands: Sequence[Summand],
        sizes: Mapping[str, Any],
        steps: int,
    ) -> None:
        self.recording, self.summands, self._sizes, self.steps = recording, summands, sizes, steps
        self.minimiser, self.start = recording.minimiser, recording.start
        self.radius = self.slope = 1.0
        self.supplied: dict[str, list[int]] = {}
        self.pieces = [self._piece(k, summand.weight) for k, summand in enumerate(summands)]
        self.is_constrained = False  # then its one set is not counted as a part

    def _piece(self, k: int, weight: float) -> Piece:
        ask, scalar = self.recording.ask, self.recording.scalar
        shape = self._shape(
            *(k, lambda u: scalar("value", u, k), lambda u: ask("gradient", lambda _: u, k), ""),
            prox=lambda u, t: self.root(1, {k: t}, u),
            line_search=lambda u, directions: ask("search", lambda _: u, k, along=directions),
        )
        return Piece(shape, weight, None, 0.0 if self.summands[k].is_set else scalar("level", v=k))

    def root(self, c: int, weights: Weights, to: Array) -> Array:
        ask, (k, *others) = self.recording.ask, weights
        if not others and self.summands[k].is_set:
            asks, at = ("projection", to) if c else ("vertex", -to)
            return ask(asks, lambda _: at, self._number(k))
        if not others and c:
            return to - weights[k] * ask("gradient", lambda g: to - weights[k] * g, k)
        every = (float(weights.get(k, 0)) for k in range(len(self.summands)))
        return ask("root", lambda _: to, weights=(c, *every))

    def block(self, v: Array, index: int, count: int) -> Array:
        return self.recording.ask("block", lambda _: v, int(index), (count,))

    def violation(self, part: int, u: Array) -> Array:
        self.require(self.recording.scalar("member", u, self._number(part)))
        return 0.0

    def indicator(self, x: Array) -> Any:
        """0, where x is known to lie in every set."""
        sets = (self._number(k) for k, summand in enumerate(self.summands) if summand.is_set)
        return sum(self.recording.scalar("member", x - self.minimiser, k) for k in sets)

    def _number(self, part: int) -> int:
        return 0 if self.is_constrained else part

    def points(self, name: str) -> Supply:
        supply = partial(self._fresh, "point", self.supplied.setdefault(name, []))
        return lambda k: self.minimiser + supply(k)

    def vectors(self, name: str) -> Supply:
        return partial(self._fresh, "vector", self.supplied.setdefault(name, []))

    def _fresh(self, kind: str, calls: list[int], k: int) -> Array:
        if k != len(calls):
            raise NoWorstCaseError("none is known for an inexact oracle that is run twice")
        calls.append(len(self.recording.questions))
        return self.recording.ask(kind, lambda _: 0 * self.start)

    def dot(self, u: Array, v: Array) -> Any:
        return self.recording.scalar("product", u, v)

    def require(self, excess: Any) -> None:
        self.recording.required.append(excess)
