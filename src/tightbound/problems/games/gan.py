"""A generative adversarial network on finitely many points."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array, divide, dot, indices, log
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import OfRun, Quantity, quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.laws import is_distribution


class Adversaries(NamedTuple):
    p: Array  # the data's distribution
    q: Array  # the generator's
    odds: Array  # the discriminator's, D/(1 − D), which keep both D and 1 − D accurate

    @property
    def discriminator(self) -> Array:
        return self.odds / (1 + self.odds)

    def objective(self, real: Array, fake: Array) -> Array:
        """For the discriminator D = real/(real + fake)."""
        return _mean_log(self.p, real, real + fake) + _mean_log(self.q, fake, real + fake)


def _mean_log(weights: Array, above: Array, below: Array) -> Array:
    """Σ weights · ln(above/below), with 0 ln 0 = 0."""
    return dot(weights, log(np.where(weights > 0, divide(above, below), 0 * weights + 1)))


def _distribution(draw: Draw, name: str, n: int) -> Array:
    weights = draw.fraction(name, n)
    weights = weights + ((weights.sum(axis=0) == 0) & (indices(weights) == 0))
    return weights / weights.sum(axis=0)


def _unrelated(draw: Draw, p: Array) -> Array:
    return _distribution(draw, "generated", len(p))


def _nearby(draw: Draw, p: Array) -> Array:
    share = draw.fraction("share", simplest=0)
    return (1 - share) * p + share * _unrelated(draw, p)


def _of_pair(name: str, latex: str, words: str, compute: OfRun) -> Quantity:
    return quantity(name, latex, words, lambda run: compute(run.instance), lambda run: 2)


gan_objective = _of_pair(
    "gan_objective",
    "V(D)",
    "𝔼ₚ ln D + 𝔼_q ln(1 − D), for any discriminator D",
    lambda pair: pair.objective(pair.odds, 0 * pair.odds + 1),
)
generator_cost = _of_pair(
    "generator_cost",
    "V(D^*)",
    "the same objective for the discriminator D* = p/(p + q)",
    lambda pair: pair.objective(pair.p, pair.q),
)
discriminator_error = _of_pair(
    "discriminator_error",
    r"\sum_x (p + q)(D - D^*)^2",
    "the discriminator's squared distance from D*, where the distributions have mass",
    lambda pair: dot(pair.p + pair.q, (pair.discriminator - divide(pair.p, pair.p + pair.q)) ** 2),
)
divergences_from_mixture = _of_pair(
    "divergences_from_mixture",
    r"\mathrm{KL}(p \| m) + \mathrm{KL}(q \| m)",
    "the relative entropies of p and of q from their mixture m = (p + q)/2",
    lambda pair: sum(_mean_log(side, side, (pair.p + pair.q) / 2) for side in (pair.p, pair.q)),
)
total_variation = _of_pair(
    "total_variation",
    r"\mathrm{TV}(p, q)",
    "the total variation distance between the data and the generator",
    lambda pair: abs(pair.p - pair.q).sum(axis=0) / 2,
)


class DiscreteGAN(ProblemClass, built_in=True):
    """Any two distributions on n points, the data's p and the generator's q, and any
    discriminator D with values in (0, 1).

    Goodfellow and others, "Generative adversarial nets", 2014.

    >>> print(DiscreteGAN().assumptions()[0])
    p and q are distributions on finitely many points, and D is any function on them.
    """

    families = MappingProxyType({"unrelated": _unrelated, "nearby": _nearby})
    vocabulary = vocabulary_of(
        gan_objective,
        generator_cost,
        discriminator_error,
        divergences_from_mixture,
        total_variation,
    )
    searched = MappingProxyType({"n": (1, 8)})
    batched = precise = True
    effort = 0.4

    def assumptions(self) -> Sequence[str]:
        return ["p and q are distributions on finitely many points, and D is any function on them."]

    def build(self, family: str, draw: Draw, **constants: Array) -> Adversaries:
        p = _distribution(draw, "data", draw.size("n", 1, 8))
        return Adversaries(p, self.families[family](draw, p), draw.scale("odds", 1e-6, 1e6, len(p)))

    def audit(self, run: Run) -> Iterable[str]:
        for name, side in zip("pq", run.instance, strict=False):
            if not is_distribution(side):
                yield f"{name} is not a distribution"

    def describe(self, run: Run) -> Mapping[str, object]:
        pair: Adversaries = run.instance
        return {"p": pair.p, "q": pair.q, "D": pair.discriminator}
