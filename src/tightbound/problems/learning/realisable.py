"""PAC learning of a threshold, an interval or a rectangle that labels the data without error."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.faults import OF_CLASSIFIERS
from tightbound.problems.laws import (
    Law,
    Risk,
    draw_points,
    is_distribution,
    law_of_points_seen,
    members,
)
from tightbound.problems.learning.classifier import Classifier
from tightbound.problems.learning.concepts import Concepts

_MOST_NEAR_FACES = 8  # points; the exact laws have a term for each subset of them
_SPACING = 0.1


@dataclass(frozen=True, eq=False)
class Layout:
    """The target's centre, then points in line with each face, inside it and outside."""

    concepts: Concepts
    points: Array
    labels: Array
    wrong_sets: Array  # for each hypothesis, the bits of the points that it gets wrong


@cache
def _layout(concepts: Concepts, each_side: int) -> Layout:
    depths = [*range(-each_side, 0), *range(1, each_side + 1)]
    near = [np.multiply(face, 1 + _SPACING * depth) for face in concepts.faces for depth in depths]
    points = np.array([np.zeros(concepts.dimension), *near])
    is_positive = (points @ np.transpose(concepts.faces) < 1).all(axis=1)
    target = is_positive @ 2 ** np.arange(len(points))
    wrong_sets = np.array(sorted(concepts.labellings([*map(tuple, points)]))) ^ target
    return Layout(concepts, points, np.where(is_positive, 1, -1), wrong_sets)


@dataclass(frozen=True)
class RealisableInstance:
    layout: Layout
    masses: Array


def _equal_masses(draw: Draw, count: int) -> Array:
    """The points near the faces expect equally many visits, and the centre has the rest."""
    each = np.minimum(draw.scale("visits", 0.1, 30) / max(draw.steps, 1), 1 / count)
    return np.array([1 - count * each, *[each] * count]).clip(0)


def _any_masses(draw: Draw, count: int) -> Array:
    masses = np.concatenate([draw.constant(1, 1), draw.scale("odds", 1e-5, 10, count)])
    return masses / masses.sum(axis=0)


class RealisableRun(Run):
    instance: RealisableInstance

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not setup.is_trusted:
            _ = self.risk  # a user's code runs now, while it is seeded and timed

    @cached_property
    def sample(self) -> Array:
        return draw_points(self.setup.rng, self.instance.masses, self.steps)

    @cached_property
    def risk(self) -> Array:
        return (self.instance.masses * self.errors_after(self.sample)).sum(axis=0)

    def trace(self) -> Sequence[Mapping[str, object]]:
        layout = self.instance.layout
        return [{}, *({"x": layout.points[i], "y": layout.labels[i]} for i in self.sample)]

    def errors_after(self, sample: Array) -> Array:
        """Whether a learner that has seen the sample is wrong about each point."""
        if self.setup.algorithm is None:
            raise ClaimError("risk needs a learner; add algorithm=, or use worst_consistent_risk")
        layout, classifier = self.instance.layout, Classifier(self)
        classifier.learn((layout.points[chosen].T, layout.labels[chosen]) for chosen in sample)
        points = layout.points.reshape(*layout.points.shape, *[1] * (sample.ndim - 1))
        shape = layout.points.shape + sample.shape[1:]
        return classifier.errors(np.broadcast_to(points, shape), layout.labels)

    @cached_property
    def worst_by_points_seen(self) -> Array:
        """For each set of points, the largest risk of a hypothesis that is right on all of them."""
        masses, wrong_sets = self.instance.masses, self.instance.layout.wrong_sets
        worst = np.zeros((2 ** len(masses), *masses.shape[1:]))
        worst[wrong_sets] = members(len(masses))[wrong_sets] @ masses
        for bit in range(len(masses)):
            halves = worst.reshape(-1, 2, 2**bit, *masses.shape[1:])
            halves[:, 1] = halves.max(axis=1)
        return worst[::-1]  # from the points unseen to the points seen

    def law_of(self, by_points_seen: Array) -> Law:
        return Law(by_points_seen, law_of_points_seen(self.instance.masses, self.steps))


def _worst_consistent_risk(run: RealisableRun) -> Array:
    seen = np.bitwise_or.reduce(1 << run.sample, axis=0)
    return np.take_along_axis(run.worst_by_points_seen, seen[None], axis=0)[0]


def _law_of_risk(run: RealisableRun) -> Law:
    """Trains the learner on every set of points. The built-in ones ignore order and repeats."""
    if not run.setup.is_trusted:
        raise ClaimError("the law of risk is known only for the built-in learners; drop exact=")
    sets = members(len(run.instance.masses)).T
    samples = np.where(sets, np.arange(len(sets))[:, None], sets.argmax(axis=0))
    return run.law_of(run.errors_after(samples).T @ run.instance.masses)


risk = Risk.with_law(
    "risk",
    lambda run: run.risk,
    _law_of_risk,
    latex=r"\mathrm{err}(h_S)",
    words="the true error of the learner's classifier",
)
worst_consistent_risk = Risk.with_law(
    "worst_consistent_risk",
    _worst_consistent_risk,
    lambda run: run.law_of(run.worst_by_points_seen),
    latex=r"\max_{h :\, \mathrm{err}_S(h) = 0} \mathrm{err}(h)",
    words="the largest true error of a hypothesis that fits the sample",
)
vc_dimension = quantity(
    "vc_dimension",
    "d",
    "the class's VC dimension, found by shattering",
    lambda run: run.instance.layout.concepts.vc_dimension,
)


class Realisable(ProblemClass, built_in=True):
    """T independent examples, labelled by one of `thresholds`, `intervals` or `rectangles`.

    The distributions lie on a few points near the target's faces, where a sample can mislead, so
    true errors are exact. A threshold labels the points to its left +1.

    An algorithm is a class. `observe(x, y)` receives each example, with y = ±1, and then
    `predict(x)` is asked about every point. `risk` is its true error. `worst_consistent_risk`
    needs no algorithm, and covers every ERM rule. Each has `.chance_within(bound)`, for `exact=`,
    and `.quantile(level)`.

    Shalev-Shwartz and Ben-David, "Understanding machine learning", 2014, chapter 3.

    Args:
        concepts: the class that labels the examples.

    >>> from sympy import log
    >>> from tightbound import Theorem
    >>> from tightbound.problems.learning.concepts import intervals
    >>> from tightbound.symbols import T, delta
    >>> any_erm = Theorem(
    ...     "any-erm",
    ...     given=Realisable(intervals),
    ...     ranges={delta: (0, 1)},
    ...     measure=worst_consistent_risk.quantile(1 - delta),
    ...     bound=4 * log(4 / delta) / T,
    ... )
    """

    families = MappingProxyType({"equal masses": _equal_masses, "any masses": _any_masses})
    vocabulary = vocabulary_of(risk, worst_consistent_risk, vc_dimension)
    searched = MappingProxyType({"T": (1, 1000), "delta": (0.001, 0.5)})
    random = batched = True
    faults = OF_CLASSIFIERS

    def __init__(self, concepts: Concepts) -> None:
        if not isinstance(concepts, Concepts):
            raise ClaimError(
                f"Realisable takes thresholds, intervals or rectangles, not {concepts!r}"
            )
        super().__init__()
        self.concepts = concepts

    def assumptions(self) -> Sequence[str]:
        return [
            "The sample S is T independent draws from one distribution.",
            f"H is the class of {self.concepts}, and one of them gives the labels.",
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> RealisableInstance:
        most = min(_MOST_NEAR_FACES // (2 * len(self.concepts.faces)), 2)
        layout = _layout(self.concepts, draw.size("points each side of a face", 1, most))
        return RealisableInstance(layout, self.families[family](draw, len(layout.points) - 1))

    def run(self, setup: Setup) -> RealisableRun:
        return RealisableRun(setup)

    def audit(self, run: Run) -> Iterable[str]:
        task: RealisableInstance = run.instance
        if not is_distribution(task.masses):
            yield "the masses are not a distribution"
        if 0 not in task.layout.wrong_sets:
            yield f"none of the {self.concepts} gives the labels"

    def describe(self, run: Run) -> Mapping[str, object]:
        layout, masses = run.instance.layout, run.instance.masses
        return {"x, one to a row": layout.points, "y": layout.labels, "probability": masses}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        near = 2 * len(self.concepts.faces) * sizes.get("points each side of a face", 1)
        return steps / 4 + 6 * 2.0**near

    def __repr__(self) -> str:
        return f"Realisable({self.concepts})"
