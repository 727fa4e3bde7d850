"""One method, run from two points of one instance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, norm
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Quantity, quantity
from tightbound.core.run import Setup
from tightbound.pep.tracer import Tracer
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.lemmas.points import Points
from tightbound.problems.lemmas.terms import supplied


def _length(v: Array) -> Array:
    return np.linalg.norm(v) if isinstance(v, Tracer) else norm(v)


def _separation(name: str, latex: str, words: str, step: Callable[[Trajectory], int]) -> Quantity:
    def other(run: Trajectory) -> Any:
        return supplied(run, "other", name, "TwoStarts(SmoothConvex(L, R))")

    def size(run: Trajectory) -> Array:
        return run.f.position_size(np.maximum(run.reach, other(run).upto(run.steps).reach))

    return quantity(
        name,
        latex,
        words,
        lambda run: _length(run.outputs[step(run)] - other(run).outputs[step(run)]),
        size=size,
        at_least=0,
    )


separation = _separation(
    "separation",
    r"\|x_{\mathrm{last}} - y_{\mathrm{last}}\|",
    "the distance between the last outputs of the two runs",
    lambda run: run.steps,
)
start_separation = _separation(
    "start_separation",
    r"\|x_{\mathrm{start}} - y_{\mathrm{start}}\|",
    "the distance between the two starts",
    lambda run: 0,
)


class TwoStarts(Points, built_in=True):
    """The method runs twice, from the start and from `y`, as a contraction factor needs.

    The measures are `separation` and `start_separation`, and `run.other` is the second run.

    Args:
        functions: any class of functions or operators without a random oracle.

    >>> from tightbound.problems import SmoothConvex
    >>> print(TwoStarts(SmoothConvex(L=1, R=2)).assumptions()[-1])
    The method is also run from a point y within 2 of x*.
    """

    def __init__(self, functions: FunctionClass) -> None:
        super().__init__(functions)
        if functions.random:
            raise ClaimError("TwoStarts takes a class without noise, such as SmoothConvex(L, R)")
        self.vocabulary = vocabulary_of(self.vocabulary, separation, start_separation)
        self.momentary = ()

    def assumptions(self) -> Sequence[str]:
        within = "in X, " * self.functions.is_constrained + f"within {self.constants['R']}"
        again = f"The method is also run from a point y {within} of x*."
        return (*self.functions.assumptions(), again)

    def run(self, setup: Setup) -> Trajectory:
        run, moved = super().run(setup), replace(setup.instance)
        vars(moved)["start"] = moved.y
        vars(run)["other"] = super().run(replace(setup, instance=moved))
        return run
