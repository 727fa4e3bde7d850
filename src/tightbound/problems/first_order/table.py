"""A worst case as a table: the points that a method asks about, and the answers that it gets.

A table is no function. But if the samples that a run met pass the class's conditions, a theorem
says that some member of the class gives just those answers.
"""

from collections.abc import Mapping
from fractions import Fraction
from itertools import permutations

import numpy as np

from tightbound.core.arithmetic import EPS, Array, as_float, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import UnsuitableError
from tightbound.core.estimation import TABLE, Candidate
from tightbound.core.rounded import ROUNDING
from tightbound.pep.conditions import Interpolation, Sample
from tightbound.pep.forms import Linear, decimal
from tightbound.pep.gram import GramModel
from tightbound.pep.solver import Solution
from tightbound.pep.trace import MOST_CALLS
from tightbound.problems.first_order.shape import Shape

FAMILY = TABLE
_LIMIT = 1e9  # of an entry, in the units of the radius and the slope
_MOST_ROWS = 4 * MOST_CALLS
_SAME = ROUNDING * EPS  # points so close, for their size, are one point with other roundings
_exact = np.vectorize(lambda number: Fraction(float(number)), otypes=[object])


class Table:
    """It answers from the nearest row, and notes what it has said. Row 0 is the solution's."""

    def __init__(self, draw: Draw, d: int, suffix: str) -> None:
        rows = draw.size(f"rows{suffix}", 1, _MOST_ROWS)

        def column(name: str, *shape: int) -> Array:
            drawn = draw.uniform(name + suffix, -_LIMIT, _LIMIT, (rows, *shape))
            return np.concatenate([0 * drawn[:1], drawn])

        self.points, self.answers = column("points", d), column("answers", d)
        self.values = column("values")
        self._met: list[tuple[int, Array]] = [(0, self.points[0])]
        self._has_two_answers = False

    def shape(self, start: Array, interpolation: Interpolation) -> Shape:
        return Shape(
            value=lambda u: self.values[self._row(u, 0)],
            grad=lambda u: self.answers[self._row(u, 0)],
            prox=lambda u, t: u - t * self.answers[self._row(u, t)],
            start=start,
            formula=f"one with these answers at these points, by {interpolation.theorem}",
            numbers={"points": self.points, "answers": self.answers}
            | ({"values": self.values} if self.values.any() else {}),
            slope=abs(self.answers).max(),
            table=self,
        )

    def _row(self, u: Array, step: Array) -> int:
        """That of the y with y + step · answer(y) = u."""
        row = int(norm(as_float(self.points + step * self.answers - u).T).argmin())
        y = as_float(u - step * self.answers[row])
        near = _SAME * (norm(as_float(u)) + norm(y))
        rows_here = {k for k, x in self._met if norm(y - as_float(x)) <= near}
        self._has_two_answers |= bool(rows_here - {row})
        if row not in rows_here:
            self._met.append((row, y))
        return row

    def check(
        self,
        interpolation: Interpolation,
        constants: Mapping[str, float],
        radius: float,
        slope: float,
    ) -> None:
        """Raises `UnsuitableError` unless all that it has said meets the conditions, exactly."""
        if len(self._met) > 2 * _MOST_ROWS or not np.isfinite([x for _, x in self._met]).all():
            raise UnsuitableError("the run has left the table")
        exact = {role: decimal(value) for role, value in constants.items()}
        if self._has_two_answers and interpolation.is_single_valued:
            raise UnsuitableError("the table gives two answers at one point")
        if is_a_parabola(constants):
            raise UnsuitableError("with mu = L the conditions say nothing of values")
        R, G = decimal(radius), decimal(slope)
        samples = [
            Sample(R * _exact(x), G * _exact(self.answers[k]), G * R * Fraction(self.values[k]))
            for k, x in self._met
        ]
        for condition in interpolation.conditions:
            is_paired = condition.is_pairwise(exact) and not condition.at_solution
            pairs = permutations(samples, 2) if is_paired else ((a, samples[0]) for a in samples)
            if any(condition.excess(a, b, exact) > 0 for a, b in pairs):
                raise UnsuitableError("the table breaks a condition of its class")


def is_a_parabola(constants: Mapping[str, float]) -> bool:
    return "L" in constants and constants.get("mu") == constants["L"]


def draw_table_start(draw: Draw) -> Array:
    start = draw.uniform("start", -1, 1, draw.size("d", 1, _MOST_ROWS))
    return start / np.maximum(norm(start) * (1 + 1e-13), draw.constant(1))


def suffix_of(part: int) -> str:
    return f" {part + 1}" if part else ""


def candidate(model: GramModel, solution: Solution, promise: float) -> Candidate:
    values = _numbers(model, solution, solution.coordinates(1e-15))
    suffixes = map(suffix_of, range(len(model.parts)))
    sizes = {f"rows{suffix}": len(values[f"points{suffix}"]) for suffix in suffixes}
    return Candidate(FAMILY, {"d": len(values["start"]), **sizes}, values, promise)


def _numbers(
    model: GramModel, solution: Solution, coordinates: Mapping[str, Array]
) -> dict[str, Array]:
    start = coordinates["x0"]
    # Where the bound is relative, the instance may be of any size, and the class wants R.
    scale = (1 - 1e-9) / max(float(norm(start)), 1) if model.pep.per else 1.0

    def place(v: Linear) -> Array:
        each = (weight * coordinates.get(name, 0.0) for name, weight in v.in_floats())
        return scale * sum(each, np.zeros(len(start)))

    values = {"start": place(model.start)}
    for index, part in enumerate(model.parts):
        samples = list(part.samples.values())
        samples, suffix = samples[1:] or samples, suffix_of(index)
        values |= {
            f"points{suffix}": np.array([place(s.x) for s in samples]),
            f"answers{suffix}": np.array([place(s.grad) for s in samples]),
            f"values{suffix}": scale**2 * np.array([solution.evaluate(s.value) for s in samples]),
        }
        values |= {f"tilt{suffix}": place(part.tilt)} if index else {}
    unit = {"slope": np.float64(model.pep.slope)}
    return {name: entries.clip(-_LIMIT, _LIMIT) for name, entries in values.items()} | unit
