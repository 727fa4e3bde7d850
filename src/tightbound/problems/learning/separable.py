"""Examples in the unit ball that a hyperplane through the origin separates with a margin."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, dot, floor, norm, sqrt, unit
from tightbound.core.draw import Draw
from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import OfRun, Quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.arrays import numbered
from tightbound.problems.constants import check_count, positive
from tightbound.problems.doubt import relative_rounding, size_of_doubt
from tightbound.problems.faults import OF_CLASSIFIERS
from tightbound.problems.learning.classifier import Classifier
from tightbound.problems.learning.pictures import in_a_plane


@dataclass(frozen=True)
class Examples:
    points: Array  # one to a row
    labels: Array
    separator: Array  # of any length

    def describe(self) -> dict[str, object]:
        return {
            "x, a row for each example": self.points,
            "y": self.labels,
            "unit separator": unit(as_float(self.separator)),
        }


def _labelled(draw: Draw, signed: Array, separator: Array) -> Examples:
    """From the vectors y·x, which are all that the margin constrains."""
    labels = 1 - 2 * draw.integers("negative", 0, 1, len(signed))
    return Examples(labels[:, None] * signed, labels, separator)


def _axes(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """As many coordinate axes as the margin allows, in turn. No label tells of another."""
    used = np.minimum(as_float(floor(1 / gamma**2)), d).astype(int)
    axis = numbered(d, draw.batch)
    turn = numbered(count, draw.batch)[:, None] % used
    separator = (1 - 2 * draw.integers("flipped", 0, 1, d)) * (axis < used) * draw.constant(1)
    return _labelled(draw, (axis == turn) * separator, separator)


def _cone(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """Any examples with the margin, by their parts along the separator and across it."""
    tilt = draw.signed("separator", 10, d, simplest=1)
    separator = unit(np.where(norm(tilt) == 0, tilt + 1, tilt))[:, None]
    along = 1 - (1 - gamma) * draw.fraction("nearness to the margin", count)
    across = draw.uniform("across", -2, 2, (count, d)).swapaxes(0, 1)
    across = across - dot(across, separator) * separator
    across = across / np.maximum(norm(across), 1) * sqrt(1 - along**2)
    return _labelled(draw, (along * separator + across).swapaxes(0, 1), separator[:, 0])


def _cycle(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """A few examples, passed over again and again."""
    period = draw.size("period", 1, 6)
    few, turns = _cone(draw, period, d, gamma), np.arange(count) % period
    return Examples(few.points[turns], few.labels[turns], few.separator)


def _lopsided(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """Two examples on the margin, as far apart as they can be. One is the rarer."""
    axis = numbered(d, draw.batch)
    turn = numbered(count, draw.batch)[:, None]
    side = np.where((turn + 1) % draw.integers("rare every", 2, 12) == 0, -1, 1)
    separator = (axis == 0) * draw.constant(1)
    return _labelled(draw, gamma * separator + side * (axis == 1) * sqrt(1 - gamma**2), separator)


class Separable(ProblemClass):
    """What the stream and the distribution share."""

    families = MappingProxyType({"axes": _axes, "any examples": _cone})
    batched = True
    faults = OF_CLASSIFIERS

    def __init__(self, d: object, gamma: object) -> None:
        super().__init__(d=d, gamma=gamma)
        check_count(self.constants["d"], "the dimension")

    def conditions(self) -> Sequence[sympy.Basic]:
        gamma = self.constants["gamma"]
        return [*positive([gamma]), sympy.Le(gamma, 1, evaluate=False)]

    def assumptions(self) -> Sequence[str]:
        d, gamma = self.constants["d"], self.constants["gamma"]
        return [
            f"Every example x has {d} coordinates, ‖x‖ ≤ 1, and a label y of −1 or +1.",
            f"Some unit vector w* has y w*·x ≥ {gamma} for every example.",
        ]

    def examples(self, family: str, draw: Draw, count: int, d: int, gamma: Array) -> Examples:
        drawn: Examples = self.families[family](draw, count, d, gamma * draw.constant(1))
        return drawn

    @staticmethod
    def broken_by(examples: Examples, run: Run) -> Iterable[str]:
        near = 1e-12
        if (np.linalg.norm(examples.points, axis=1) > 1 + near).any():
            yield "an example is outside the unit ball"
        margins = examples.labels * (examples.points @ unit(examples.separator))
        if not (margins >= run.setup.constants["gamma"] - near).all():
            yield "an example is inside the margin"


class Stream(Run):
    """Each example is predicted, then observed."""

    instance: Examples

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.labels = self.instance.labels[: self.steps if setup.algorithm else 0]
        predictions, activations = [], []
        if setup.algorithm is not None:
            classifier = Classifier(self)
            for x, y in zip(self.instance.points, self.labels, strict=False):
                if classifier.has_activation:
                    activations.append(classifier.activation(x))
                predictions.append(classifier.predict(x))
                classifier.observe(x, y)
        self.predictions = np.reshape(predictions, self.labels.shape)
        self.activations = np.reshape(activations or predictions, self.labels.shape)

    def doubtful_rounds(self) -> Array:
        """An activation that may be a rounded zero puts its round and all later ones in doubt."""
        size = abs(as_float(self.activations))
        is_close = (size > 0) & (size <= relative_rounding(self) * size.max(axis=0, initial=1))
        return np.logical_or.accumulate(is_close).sum(axis=0)


def _count(name: str, rounds: OfRun, latex: str, words: str) -> Quantity:
    return Quantity(
        name,
        lambda run: rounds(run).sum(axis=0),
        size=lambda run: size_of_doubt(run, run.doubtful_rounds()),
        at_least=lambda run: 0,
        at_most=lambda run: run.steps,
        latex=latex,
        words=words,
        batched=True,
    )


misclassified = _count(
    "misclassified",
    lambda run: run.predictions != run.labels,
    "M_T",
    "the examples whose label was not predicted",
)
margin_errors = _count(
    "margin_errors",
    lambda run: run.labels * run.activations <= 0,
    r"\sum_t \mathbf{1}[y_t\, w_t \cdot x_t \le 0]",
    "the examples that were not strictly on their own side of the learner's hyperplane",
)


class SeparableStream(Separable):
    """T labelled examples in the unit ball, separable through the origin with margin γ.

    An algorithm is a class. `predict(x)` returns −1 or +1, or 0, which is always a mistake. Then
    `observe(x, y)` receives the label, −1 or +1. `misclassified` counts the mistakes.
    `margin_errors` counts the rounds with y · `activation(x)` ≤ 0, for a class that has that
    method; for any other it counts the mistakes.

    Args:
        d: the dimension.
        gamma: the margin, at most 1.

    >>> from tightbound import Theorem
    >>> from tightbound.algorithms.classifiers import Perceptron
    >>> from tightbound.symbols import d, gamma
    >>> novikoff = Theorem(
    ...     "novikoff",
    ...     given=SeparableStream(d, gamma),
    ...     algorithm=Perceptron,
    ...     measure=misclassified,
    ...     bound=1 / gamma**2,
    ... )
    """

    families = MappingProxyType(
        {"axes": _axes, "lopsided": _lopsided, "cycle": _cycle, "any examples": _cone}
    )
    vocabulary = MappingProxyType(
        {"misclassified": misclassified, "mistakes": misclassified, "margin_errors": margin_errors}
    )
    searched = MappingProxyType({"T": (1, 100), "d": (1, 12), "gamma": (0.1, 1)})
    precise = True
    rational_steps = 100
    effort = 0.6

    def build(self, family: str, draw: Draw, **constants: Array) -> Examples:
        return self.examples(family, draw, draw.steps, **constants)

    def run(self, setup: Setup) -> Stream:
        return Stream(setup)

    def audit(self, run: Run) -> Iterable[str]:
        return self.broken_by(run.instance, run)

    def describe(self, run: Run) -> Mapping[str, object]:
        predicted = {"predicted": run.predictions} if isinstance(run, Stream) else {}
        return {**run.instance.describe(), **predicted}

    def pictures(self, run: Run) -> Sequence[Picture]:
        examples = run.instance
        return (
            [in_a_plane(examples.points, examples.labels, examples.separator)] if run.steps else ()
        )

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 3 * (steps + 1) * sizes.get("d", 1)
