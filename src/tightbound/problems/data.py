"""Solvers that run once on data: a projection, a prox, a linear program, a fit."""

import copy
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.blame import in_family
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.problems.first_order.function import asked_for, by_name


class SolverRun(Run):
    """`x` is what the solver returned, as an array of floats."""

    def __init__(self, setup: Setup, inputs: Sequence[str]) -> None:
        super().__init__(setup)
        if setup.algorithm is None:
            return
        answer = setup.start(*(copy.deepcopy(self.instance[name]) for name in inputs))
        array = np.asarray(answer)
        if array.dtype.kind not in "fiub":
            raise UnusableOutputError(
                f"the solver gave {answer!r:.60}; return a number or an array, and do not yield"
            )
        self.heed_precision(array)
        self.x = array.astype(float)

    def gave_nan(self) -> Array:
        return np.isnan(vars(self).get("x", 0.0)).any()


class Data(ProblemClass, built_in=True):
    """Whatever your families make, for a function that is called once and returns an array.

    A quantity finds the family's dict as `run.instance`, and the answer as `run.x`. Nothing audits
    the families, so a counterexample is one only if its data is legal.

    Args:
        families: each is `family(draw, ...)`, and returns a dict of numbers and arrays.
        inputs: the entries that the function gets, in order. The others stay hidden from it.
        constants: the class's symbols. A family receives those that it names.
    """

    searched = MappingProxyType({"T": (1, 1)})
    longest_horizon = 1

    def __init__(
        self, families: Sequence[Callable[..., Any]], inputs: Sequence[str], **constants: object
    ) -> None:
        super().__init__(**constants)
        if not isinstance(inputs, list | tuple):
            raise ClaimError(f'inputs must be a list of names such as ["A", "b"], not {inputs!r}')
        self.families, self._names, self.inputs = by_name(families), tuple(inputs), len(inputs)
        self.own_families = frozenset(self.families)

    def assumptions(self) -> Sequence[str]:
        return [f"The data {', '.join(self._names)} comes from: {', '.join(self.families)}."]

    def build(self, family: str, draw: Draw, **constants: Array) -> Mapping[str, Any]:
        make = self.families[family]
        with in_family(family):
            made = make(draw, **asked_for(make, constants))
            if not isinstance(made, Mapping) or not made.keys() >= set(self._names):
                raise ClaimError(
                    f"it returned {made!r:.40}; return a dict with {', '.join(self._names)}"
                )
            return made

    def run(self, setup: Setup) -> SolverRun:
        return SolverRun(setup, self._names)

    def describe(self, run: Run) -> Mapping[str, object]:
        return {**run.instance, **({"answer": vars(run)["x"]} if "x" in vars(run) else {})}

    def __repr__(self) -> str:
        return f"Data({', '.join(self.families)})"
