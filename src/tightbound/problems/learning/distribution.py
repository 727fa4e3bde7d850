"""Independent examples from a separable distribution, and the risk of an online learner on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.laws import draw_points, is_distribution, law_of_points_seen, members
from tightbound.problems.learning.classifier import Classifier
from tightbound.problems.learning.separable import Examples, Separable

_LARGEST_SUPPORT = 4
_MOST_SAMPLES = 256  # to list, for an exact expectation


@dataclass(frozen=True)
class Distribution:
    support: Examples
    masses: Array


class DistributionRun(Run):
    instance: Distribution

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if not setup.is_trusted:
            _ = self.risks  # a user's code runs now, while it is seeded and timed

    @cached_property
    def sample(self) -> Array:
        return draw_points(self.setup.rng, self.instance.masses, self.steps)

    @cached_property
    def risks(self) -> list[Array]:
        return self.risks_along(self.sample)

    def trace(self) -> Sequence[Mapping[str, object]]:
        support, rounds = self.instance.support, zip(self.risks, self.sample, strict=True)
        events = (
            {"true error before": risk, "x": support.points[i], "y": support.labels[i]}
            for risk, i in rounds
        )
        return [{}, *events]

    def risks_along(self, sample: Array) -> list[Array]:
        """The true risk before each example. Axes after the first are further samples."""
        support, masses = self.instance.support, self.instance.masses
        spread = (*range(-sample.ndim + 1, -len(self.setup.batch)),)
        points, labels, masses = (
            np.expand_dims(each, spread) for each in (support.points, support.labels, masses)
        )
        points = np.broadcast_to(points, points.shape[:2] + sample.shape[1:])
        classifier, risks = Classifier(self), []
        classifier.learn(
            ((np.choose(chosen, points), np.choose(chosen, labels)) for chosen in sample),
            lambda x: risks.append((masses * classifier.errors(points, labels)).sum(axis=0)),
        )
        return risks


def _mean(risks: list[Array]) -> Array:
    return sum(risks) / len(risks)


def _over_every_sample(run: DistributionRun) -> Array:
    masses, batch = run.instance.masses, run.setup.batch
    if len(masses) ** run.steps > _MOST_SAMPLES:
        raise ClaimError("there are too many samples to list; give the class enumerable=True")
    samples = np.indices([len(masses)] * run.steps).reshape(run.steps, -1)
    chances = masses[samples].prod(axis=0)
    if not run.setup.is_trusted:
        return chances @ [_mean(run.risks_along(sample)) for sample in samples.T]
    shared = samples.reshape(*samples.shape, *[1] * len(batch))
    risks = run.risks_along(np.broadcast_to(shared, samples.shape + batch))
    return (chances * _mean(risks)).sum(axis=0)


def _inverse_squared_margins(signed: Array) -> Array:
    """1/γ² for each subset of the vectors y·x, where γ is the subset's widest margin.

    By duality it is the largest (Σα)² / ‖Σαᵢ yᵢxᵢ‖² over α ≥ 0. The best α solves the Gram system
    of its support vectors, and every subset is tried as those.
    """
    subsets = members(len(signed))
    gram = np.einsum("id...,jd...->...ij", signed, signed)
    values = np.zeros((len(subsets), *gram.shape[:-2]))
    for index, subset in enumerate(subsets[1:] == 1, 1):
        block = gram[..., subset, :][..., subset]
        alpha = np.maximum(np.linalg.pinv(block, hermitian=True).sum(axis=-1), 0)
        own = alpha.sum(axis=-1) ** 2 / np.einsum("...i,...ij,...j", alpha, block, alpha)
        values[index] = np.maximum(own, values[index ^ (1 << np.flatnonzero(subset))].max(axis=0))
    return values


@lru_cache(maxsize=1)
def _remembered_margins(signed: bytes, shape: tuple[int, ...]) -> Array:
    """Each replication of a user's learner asks again, and the answer costs more than its run."""
    return _inverse_squared_margins(np.frombuffer(signed).reshape(shape))


def _mean_inverse_squared_margin(run: Run) -> Array:
    support, masses = run.instance.support, run.instance.masses
    signed = np.asarray(support.labels[:, None] * support.points, float)
    margins = _remembered_margins(signed.tobytes(), signed.shape)
    return (law_of_points_seen(masses, run.at["T"]) * margins).sum(axis=0)


average_risk = quantity(
    "average_risk",
    r"\frac{1}{T} \sum_t \mathrm{err}(w_t)",
    "the true error of the classifier held before an example chosen uniformly at random",
    lambda run: _mean(run.risks),
    at_least=0,
    at_most=1,
)
expected_average_risk = quantity(
    "expected_average_risk",
    "",
    "the expectation of that error, from running the learner on every possible sample",
    _over_every_sample,
)
inverse_squared_margin = quantity(
    "inverse_squared_margin",
    r"\mathbb{E}\left[1/\gamma_S^2\right]",
    "the expectation of 1/γ², where γ is the widest margin of the sample itself",
    _mean_inverse_squared_margin,
    size=lambda run: 2**_LARGEST_SUPPORT / run.setup.constants["gamma"] ** 4,
)


class SeparableDistribution(Separable, built_in=True):
    """T independent examples from a distribution on the unit ball that has margin γ.

    An algorithm is a class with `predict(x)` and `observe(x, y)`, as for `SeparableStream`. Before
    each example it is asked about every point of the support, so `predict` must not learn.
    `average_risk` is its true error, averaged over those T moments.

    Cesa-Bianchi, Conconi and Gentile, "On the generalization ability of on-line learning
    algorithms", 2004.

    Args:
        d: the dimension.
        gamma: the margin, at most 1.
        enumerable: keep the support so small that every sample can be listed, which
            `exact=expected_average_risk` needs. T is then at most 8.

    >>> print(SeparableDistribution(d=2, gamma=0.5).assumptions()[0])
    The T examples are independent draws from one distribution.
    """

    vocabulary = vocabulary_of(average_risk, inverse_squared_margin)
    random = True
    effort = 0.3

    def __init__(self, d: object, gamma: object, *, enumerable: bool = False) -> None:
        super().__init__(d, gamma)
        self.enumerable = enumerable
        if enumerable:
            self.longest_horizon = _MOST_SAMPLES.bit_length() - 1
        horizons = (1, min(self.longest_horizon, 30))
        self.searched = MappingProxyType({"T": horizons, "d": (1, 4), "gamma": (0.2, 1)})

    def assumptions(self) -> Sequence[str]:
        return [
            "The T examples are independent draws from one distribution.",
            *super().assumptions(),
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> Distribution:
        sizes = range(1, _LARGEST_SUPPORT + 1)
        most = max(k for k in sizes if not self.enumerable or k**draw.steps <= _MOST_SAMPLES)
        count = draw.size("support", 1, most)
        masses = draw.scale("masses", 0.001, 1, count)
        return Distribution(self.examples(family, draw, count, **constants), masses / masses.sum(0))

    def run(self, setup: Setup) -> DistributionRun:
        return DistributionRun(setup)

    def audit(self, run: Run) -> Iterable[str]:
        yield from self.broken_by(run.instance.support, run)
        if not is_distribution(run.instance.masses):
            yield "the masses are not a distribution"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {**run.instance.support.describe(), "probability": run.instance.masses}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        count = sizes.get("support", 1)
        samples = count**steps if self.enumerable else 1
        return float(samples * (steps + 1) * (count + 2) * sizes.get("d", 1) / 2)
