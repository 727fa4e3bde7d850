"""The points that a run asks one oracle about, and the answers that it gets.

A table is no function. But if the samples that a run met pass the class's conditions, a theorem
says that some member of the class gives just those answers.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from tightbound.core.arithmetic import EPS, Array, NotRationalError, as_float, dot, norm
from tightbound.core.blur import is_blurring
from tightbound.core.draw import Draw
from tightbound.core.errors import NotOfferedError, UnsuitableError
from tightbound.core.rounded import ROUNDING
from tightbound.pep.inequality import Inequality
from tightbound.pep.recording import MOST_CALLS
from tightbound.problems.first_order.line_search import conjugated

LIMIT = 1e9  # of an entry, in the units of the radius and the slope
MOST_ROWS = 4 * MOST_CALLS
_SAME = ROUNDING * EPS  # points so close, for their size, are one point with other roundings


class Table:
    """It answers from the nearest row, and notes what it has said. Row 0 is the solution's."""

    def __init__(self, draw: Draw, suffix: str, at_solution: Array) -> None:
        rows, d = draw.size(f"rows{suffix}", 1, MOST_ROWS), len(at_solution)

        def column(name: str, *shape: int) -> Array:
            drawn = draw.uniform(name + suffix, -LIMIT, LIMIT, (rows, *shape))
            return np.concatenate([0 * drawn[:1], drawn])

        self.points, self.answers = column("points", d), column("answers", d)
        self.values, self.answers[0] = column("values"), at_solution
        self._met: list[tuple[Array, Array, Array]] = []  # points, with their answers and values
        self._places = np.zeros((0, d))  # those points, in floats
        self._rows: set[int] = set()
        self._has_two_answers = self._gave_values = False
        self.note(0, self.points[0])

    def nearest(self, u: Array) -> int:
        return int(norm(as_float(self.points - u).T).argmin())

    def value(self, u: Array) -> Array:
        self._gave_values = True
        return self.values[self.note(self.nearest(u), u)]

    def grad(self, u: Array) -> Array:
        return self.answers[self.note(self.nearest(u), u)]

    def member(self, u: Array) -> None:
        """Of a set, which 0 is a normal of everywhere."""
        self._note(u, 0 * u, 0, 0)

    def note(self, row: int, u: Array, size: Array = 0) -> int:
        """`size` is that of the terms that cancelled in u."""
        self._rows.add(row)
        self._note(u, self.answers[row].copy(), self.values[row], size)
        return row

    def correct(self, row: int, answer: Array) -> None:
        """An answer that an equation fixes is worked out, since a solver's only nearly meets it."""
        if is_blurring.get():
            return
        if row not in self._rows:
            self.answers[row] = answer
        elif _length(answer - self.answers[row]) > _SAME * _length(answer):
            raise NotOfferedError("two answers at one point")

    def line_search(self, u: Array, directions: Sequence[Array]) -> Array:
        if isinstance(u[0], Fraction):
            raise NotRationalError("the digits would multiply at each step")
        axes = [*conjugated(directions, lambda v: v)]

        def within(v: Array) -> Array:
            return sum((dot(axis, v) / dot(axis, axis) * axis for axis, _ in axes), 0 * v)

        rows = zip(self.points - u, self.answers, strict=True)
        row = int(np.argmin([_length(x - within(x)) + _length(within(g)) for x, g in rows]))
        y = u + within(self.points[row] - u)
        self.correct(row, self.answers[row] - within(self.answers[row]))
        self.note(row, y, _length(u))
        return y

    def _note(self, u: Array, answer: Array, value: Array, size: Array) -> None:
        if is_blurring.get():
            return
        apart = norm((self._places - as_float(u)).T)
        here = [self._met[k] for k in np.flatnonzero(apart <= _SAME * (size + 2 * _length(u)))]
        if not any((g == answer).all() and f == value for _, g, f in here):
            self._has_two_answers |= bool(here)
            self._met.append((here[0][0] if here else u, answer, value))
            self._places = np.vstack([self._places, as_float(self._met[-1][0])])

    def check(self, stated: Sequence[Inequality], *, is_single: bool, is_strict: bool) -> None:
        """Raises `UnsuitableError` unless all that it has said meets the conditions, exactly."""
        x, g, f = (np.array(column, float) for column in zip(*self._met, strict=True))
        if len(x) > 2 * MOST_ROWS or not np.isfinite([x, g]).all():
            raise UnsuitableError("the run has left the table")
        if self._has_two_answers and is_single:
            raise UnsuitableError("the table gives two answers at one point")
        if self._gave_values and not any(each.form["fa"] for each in stated):
            raise UnsuitableError("the conditions say nothing of values")
        # Floats are whole multiples of one power of two, and whole numbers are far quicker.
        unit = max(Fraction(entry).denominator for entry in (*x.flat, *g.flat, *f))
        whole = np.frompyfunc(lambda entry: int(Fraction(entry) * unit), 1, 1)
        vectors, f = {"x": whole(x), "g": whole(g)}, whole(f) * unit
        products = {u + v: vectors[u] @ vectors[v].T for u, v in ("xx", "gx", "gg")}
        a, b = np.indices((len(x), len(x)))

        def product(*names: str) -> Array:
            u, v = sorted(names)
            return products[u[0] + v[0]][sides[u[1]], sides[v[1]]]

        sides = {"a": a}
        for each in stated:
            sides["b"] = {"pairs": b, "points": a, "solution": 0 * b}[each.over]
            common = math.lcm(*(weight.denominator for _, weight in each.form))
            terms = each.evaluated(lambda name: f[sides[name[1]]], product, unit**2)
            excess = sum(int(weight * common) * term for weight, term in terms)
            is_over = excess >= 0 if is_strict else excess > 0
            if np.any(is_over & ((a != b) | (each.over != "pairs"))):
                raise UnsuitableError("the table breaks a condition of its class")


def _length(v: Array) -> float:
    return float(norm(as_float(v)))
