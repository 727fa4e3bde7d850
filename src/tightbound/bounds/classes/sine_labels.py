"""Fitting labels with the sign of a sine, in exact arithmetic."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import UnusableOutputError
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.faults import OF_ANSWERS


def _exactly(frequency: Any) -> Fraction:
    try:
        return Fraction(frequency.item() if isinstance(frequency, np.generic) else frequency)
    except (TypeError, ValueError, OverflowError):
        raise UnusableOutputError(
            f"the algorithm returned {frequency!r:.60}; return θ/π as a Fraction or a number"
        ) from None


class LabellingRun(Run):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        wanted = self.instance
        found: Array = setup.start(wanted.astype(object)) if setup.algorithm else 0
        self.frequencies = [*map(_exactly, found if setup.batch else [found])]
        # sin(πr) is positive just when r lies strictly between an even number and the next.
        signs = [
            [0 < frequency / 2**j % 2 < 1 for frequency in self.frequencies]
            for j in range(1, len(wanted) + 1)
        ]
        self.labels = np.reshape(signs, wanted.shape).astype(int)


mislabelled = quantity(
    "mislabelled",
    r"\#\{j : h_\theta(2^{-j}) \ne y_j\}",
    "the points that get the wrong label",
    lambda run: (run.labels != run.instance).sum(axis=0),
    at_least=0,
    at_most=lambda run: len(run.instance),
)


def _any_labels(draw: Draw, d: int) -> Array:
    return draw.integers("labels", 0, 1, d)


class SineLabels(ProblemClass, built_in=True):
    """Labels of 0 or 1 for the points 1/2, 1/4, ..., 1/2ᵈ, to be fitted by x ↦ [sin θx > 0].

    An algorithm is `recipe(labels)`, and returns θ/π. The measure is `mislabelled`.
    """

    families = MappingProxyType({"labels": _any_labels})
    vocabulary = vocabulary_of(mislabelled)
    searched = MappingProxyType({"d": (1, 64)})
    inputs = 1
    batched = precise = exhaustive = True
    effort = 0.3
    faults = OF_ANSWERS

    def __init__(self, d: object) -> None:
        super().__init__(d=d)

    def assumptions(self) -> Sequence[str]:
        return [
            f"The points 1/2ʲ, for j from 1 to {self.constants['d']}, have labels yⱼ of 0 or 1.",
            "The classifier with frequency θ gives x the label 1 just when sin θx > 0.",
        ]

    def run(self, setup: Setup) -> LabellingRun:
        return LabellingRun(setup)

    def describe(self, run: Run) -> Mapping[str, object]:
        if not isinstance(run, LabellingRun):
            return {"labels wanted": run.instance}
        return {
            "labels wanted": run.instance,
            "θ/π": str(run.frequencies[0]),
            "labels given": run.labels,
        }

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 200.0 * sizes.get("d", 1)
