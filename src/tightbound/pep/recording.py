"""An oracle that answers each question with a new basis vector, and notes what it was asked."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.problem import Call, Formula, Row
from tightbound.pep.scalars import Monomial, Scalar, UntraceableError

MOST_STEPS = 40
MOST_CALLS = MOST_STEPS + 2  # of one kind, to one part
MOST_ANSWERS = 3 * MOST_CALLS
WIDTH = MOST_ANSWERS + 2  # x*, the start less x*, and then the answers
ROUNDING = 1e-11
_MOST_VALUES = 10_000
_USES_VALUES = "uses values of f, as a line search does"
_POINTS = ("projection", "vertex", "root", "search", "point")


class Question(NamedTuple):
    asks: Any
    part: int
    weights: tuple[float, ...]
    vectors: Array  # the point less x*, and then any directions


class Recording:
    """With unit vectors for a basis, a point's entries are its coefficients.

    Given the `script` of such a recording and another basis, it gives the same answers in that one.
    """

    def __init__(self, basis: Array = None, script: Sequence[int] | None = None) -> None:
        self.basis = np.eye(WIDTH) if basis is None else basis
        self.minimiser, self.start = self.basis[:2].copy()
        self._script = None if script is None else iter(script)
        self.refusals: list[str] = []
        self.questions: list[Question] = []  # one for each answer
        self.log: list[tuple[int, Question]] = []  # as they were asked, repeats included
        self.required: list[Scalar] = []
        self.tolerance = ROUNDING
        self.random_values: np.random.Generator | None = None  # for code that needs real floats
        self.is_reading = False  # whether it is a claim that asks, and not the method
        self._earlier: dict[tuple[Any, ...], int] = {}
        self._lately: dict[tuple[Any, ...], int] = {}
        self._values = 0

    def begin(self) -> None:
        """A further run gets the old answer to an old question."""
        self._earlier = self._lately | self._earlier

    def ask(
        self,
        asks: str,
        point: Callable[[Array], Array],
        part: int = 0,
        weights: Sequence[float] = (),
        along: Sequence[Array] = (),
    ) -> Array:
        """`point` gives the point that is asked about, which may depend on the answer."""
        known = len(self.questions)
        if self._script is not None:
            index = next(self._script, 0)
        else:
            key = (asks, part, *weights, np.array([point(-self.minimiser), *along]).tobytes())
            index = known if asks in ("point", "vector") else self._earlier.get(key, known)
            self._lately.setdefault(key, index)
            if self.is_reading:
                self.begin()
        if index == MOST_ANSWERS:
            raise NoWorstCaseError(f"the method asks over {MOST_ANSWERS} questions; lower T")
        answer = self.basis[2 + index].copy()
        question = Question(asks, part, tuple(weights), np.array([point(answer), *along]))
        if index == known and self._script is None:
            if [q[:2] for q in self.questions].count((asks, part)) == MOST_CALLS:
                raise NoWorstCaseError(f"the method asks for over {MOST_CALLS} {asks}s; lower T")
            self.questions.append(question)
        if not self.is_reading:
            self.log.append((index, question))
        return self.start + answer if asks in _POINTS else answer

    def scalar(self, kind: str, u: Array = None, v: Any = None) -> Any:
        if kind == "value":
            self._values += not self.is_reading
            if self._values > _MOST_VALUES:
                raise NoWorstCaseError(not_linear(_USES_VALUES))
        if self.random_values and not self.is_reading and kind in ("value", "level"):
            return np.float64(self.random_values.standard_normal())
        return Scalar([[Monomial(kind, 1, u, v)]], self.refusals, _USES_VALUES)

    def row(self, vector: Array) -> Row:
        """Without the last digits' rounding, which would tell equal points apart."""
        if not np.isfinite(vector).all():
            raise NoWorstCaseError("the coefficients overflow")
        of_points = [2 + k for k, q in enumerate(self.questions) if q.asks in _POINTS]
        rounding = self.tolerance * (1 + abs(vector[of_points]).sum())
        if abs(vector[0]) > rounding:
            raise NoWorstCaseError(
                "the method is not linear in the gradients alone: its steps depend on where the "
                "origin lies, as with weight decay"
            )
        start, rest = float(vector[1]), vector[2:]
        start = round(start) if abs(start - round(start)) <= rounding else start
        kept = np.where(abs(rest) > 1e-15 * abs(rest).max(), rest, 0.0)
        return [*map(tidy, (start, *np.trim_zeros(kept, "b")))]

    def calls(self) -> Iterator[Call]:
        for asks, part, weights, vectors in self.questions:
            (start, *at), *along = map(self.row, vectors)
            start += asks in ("vertex", "point", "vector")
            yield Call(asks, at, part, start, [*map(tidy, weights)], along)

    def formula(self, terms: Sequence[Monomial]) -> Formula:
        """Raises `UntraceableError` if it depends on where x* or f* lies."""
        merged: dict[tuple[Any, ...], list[float]] = {}
        for kind, weight, u, v in terms:
            try:
                rows = (tuple(self.row(a)) if isinstance(a, np.ndarray) else a for a in (u, v))
                merged.setdefault((kind, *rows), []).append(weight)
            except NoWorstCaseError:
                raise UntraceableError("depends on where x* lies; use x − x*") from None
        kept = [
            (kind, tidy(sum(weights)), u, v)
            for (kind, u, v), weights in merged.items()
            if kind == "member" or abs(sum(weights)) > 1e-12 * sum(map(abs, weights))
        ]
        if any(kind == "level" for kind, *_ in kept):
            raise UntraceableError("depends on the level of f; use differences of values")
        return Formula(
            sum((w for kind, w, _, _ in kept if kind == "constant"), 0.0),
            [(w, [*u], [*v]) for kind, w, u, v in kept if kind == "product"],
            [(w, part, [*u]) for kind, w, u, part in kept if kind == "value"],
            [(part, [*u]) for kind, _, u, part in kept if kind == "member"],
        )


def tidy(weight: float) -> float:
    return float(f"{weight:.15g}")


def not_linear(deed: str) -> str:
    where = f" (tracing stopped where it {deed})" if deed else ""
    return f"the method is not linear: its coefficients change from run to run{where}"
