"""Reads a claim's formula off a traced run, as values and inner products."""

import operator
from collections.abc import Collection
from functools import reduce
from typing import Any

import numpy as np
import sympy

from tightbound.core import operators
from tightbound.core.quantity import Quantity, depends_on_run
from tightbound.core.scope import Scope
from tightbound.pep.proxy import Border
from tightbound.pep.recording import WIDTH
from tightbound.pep.scalars import UntraceableError, extreme
from tightbound.pep.tracer import Tracer
from tightbound.problems.first_order.measures import Measure, move, points_of
from tightbound.problems.first_order.tables import Traced
from tightbound.problems.first_order.trajectory import Trajectory

_OF_VALUES: dict[Any, Any] = {
    sympy.Add: lambda *terms: sum(terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: operator.pow,
    sympy.Min: lambda *terms: extreme(terms, 1),
    sympy.Max: lambda *terms: extreme(terms, -1),
    operators.norm: np.linalg.norm,
    operators.dot: operator.matmul,
    operators.smallest: lambda terms: extreme([*terms], 1),
    operators.largest: lambda terms: extreme([*terms], -1),
    operators.total: sum,
}


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, Tracer) and value.weights.ndim > 1)


class FormulaReader:
    """`unwrapped` are the class's own quantities that only add up values, and so need no border."""

    def __init__(
        self, tables: Traced, names: Collection[str], unwrapped: Collection[Quantity] = ()
    ) -> None:
        self._tables, self._unwrapped = tables, unwrapped
        self._refusals = tables.recording.refusals
        self.border = Border(self._refusals, WIDTH, names)

    def read(self, formula: sympy.Basic, run: Trajectory) -> Any:
        """A number, or a stand-in. Raises `UntraceableError`, whose message is the reason."""
        before = len(self._refusals)
        try:
            found = self._value(formula, run)
            if len(self._refusals) == before:
                return found
        except Exception as error:
            self._refusals.append(str(error))
        reason = self._refusals[before]
        del self._refusals[before:]
        raise UntraceableError(reason)

    def _value(self, formula: sympy.Basic, run: Trajectory) -> Any:
        if not depends_on_run(formula):
            return float(Scope(run.at).value(formula))
        if isinstance(formula, Measure):
            return self._measure(formula, run)
        if formula == move:
            before, now = run.outputs[max(run.steps - 1, 0)], run.outputs[run.steps]
            return np.linalg.norm(self.border.inwards(now - before))
        if isinstance(formula, Quantity):
            return formula.compute(run if formula in self._unwrapped else self.border.inwards(run))
        if isinstance(formula, operators.previous) and run.steps:
            return self._value(formula.args[0], run.upto(run.steps - 1))
        if applied := getattr(formula, "applies", ""):
            return getattr(self.border.inwards(run.f), applied)(self._value(formula.args[0], run))
        if formula.func not in _OF_VALUES:
            raise UntraceableError(f"applies {formula.func}")
        terms = [self._value(term, run) for term in formula.args]
        if formula.func in (operators.norm, operators.dot) and any(map(_has_rows, terms)):
            raise UntraceableError(f"applies {formula.func} to rows")
        return _OF_VALUES[formula.func](*terms)

    def _measure(self, measure: Measure, run: Trajectory) -> Any:
        def at(x: Any) -> Any:
            match measure.of_point.modelled_as:
                case "gap":
                    return run.f.gap(x) + self._tables.indicator(x)
                case "distance":
                    return np.linalg.norm(self.border.inwards(x - run.f.minimiser))
                case "gradient_norm":
                    return np.linalg.norm(self.border.inwards(run.f.grad(x)))
            raise UntraceableError(f"reads {measure}")

        values = [*map(at, points_of(run, measure.pick))]
        values = values if measure.power == 1 else [value**measure.power for value in values]
        return extreme(values, 1) if measure.pick.kind == "best" else sum(values) / len(values)
