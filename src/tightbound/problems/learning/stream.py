"""Separable examples that are predicted one by one, and the mistakes made on them."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.draw import Draw
from tightbound.core.picture import Picture
from tightbound.core.problem import Rounds
from tightbound.core.quantity import OfRun, Quantity, quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.learning.classifier import Classifier
from tightbound.problems.learning.pictures import in_a_plane
from tightbound.problems.learning.separable import Examples, Separable, axes, cone, cycle, lopsided


class StreamRun(Run):
    """Each example is predicted, then observed."""

    instance: Examples

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.labels = self.instance.labels[: self.steps if setup.algorithm else 0]
        predictions, activations = [], []
        if setup.algorithm is not None:
            classifier = Classifier(self)

            def ask(x: Array) -> None:
                if classifier.has_activation:
                    activations.append(classifier.activation(x))
                predictions.append(classifier.predict(x))

            classifier.learn(zip(self.instance.points, self.labels, strict=False), ask)
        self._has_activations = bool(activations)
        self.predictions = np.reshape(predictions, self.labels.shape)
        self.activations = np.reshape(activations or predictions, self.labels.shape)

    def trace(self) -> Sequence[Mapping[str, object]]:
        events: list[Mapping[str, object]] = [{}]
        for t, y in enumerate(self.labels):
            activation = {"activation": self.activations[t]} if self._has_activations else {}
            answer = {"prediction": self.predictions[t], "y": y}
            events.append({"x": self.instance.points[t]} | activation | answer)
        return events

    def doubtful_rounds(self) -> Array:
        """An activation that may be a rounded zero puts its round and all later ones in doubt."""
        size = abs(as_float(self.activations))
        is_close = (size > 0) & (size <= self.allowance * size.max(axis=0, initial=1))
        return np.logical_or.accumulate(is_close).sum(axis=0)


def _count(name: str, rounds: OfRun, latex: str, words: str) -> Quantity:
    return quantity(
        name,
        latex,
        words,
        lambda run: rounds(run).sum(axis=0),
        size=lambda run: run.size_of_doubt(run.doubtful_rounds()),
        at_least=0,
        at_most=lambda run: run.steps,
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


class SeparableStream(Separable, built_in=True):
    """T labelled examples in the unit ball, separable through the origin with margin γ.

    An algorithm is a class. `predict(x)` returns −1 or +1, or 0, which is always a mistake. Then
    `observe(x, y)` receives the label, −1 or +1. `misclassified` counts the mistakes.
    `margin_errors` counts the rounds with y · `activation(x)` ≤ 0, for a class that has that
    method; for any other it counts the mistakes.

    Shalev-Shwartz and Ben-David, "Understanding machine learning", 2014, section 21.4.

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
        {"axes": axes, "lopsided": lopsided, "cycle": cycle, "any examples": cone}
    )
    rounds = MappingProxyType({"any examples": Rounds("across", has_edges=True)})
    vocabulary = vocabulary_of(misclassified, margin_errors, mistakes=misclassified)
    searched = MappingProxyType({"T": (1, 100), "d": (1, 12), "gamma": (0.1, 1)})
    precise = True
    rational_steps = 100
    effort = 0.6

    def build(self, family: str, draw: Draw, **constants: Array) -> Examples:
        return self.examples(family, draw, draw.steps, **constants)

    def run(self, setup: Setup) -> StreamRun:
        return StreamRun(setup)

    def audit(self, run: Run) -> Iterable[str]:
        return self.broken_by(run.instance, run)

    def describe(self, run: Run) -> Mapping[str, object]:
        predicted = {"predicted": run.predictions} if isinstance(run, StreamRun) else {}
        return {**run.instance.describe(), **predicted}

    def pictures(self, run: Run) -> Sequence[Picture]:
        examples = run.instance
        return (
            [in_a_plane(examples.points, examples.labels, examples.separator)] if run.steps else ()
        )

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 3 * (steps + 1) * sizes.get("d", 1)
