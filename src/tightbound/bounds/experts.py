"""Learning from expert advice."""

import numpy as np
from sympy import Interval, Rational, log, sqrt

from tightbound import AtLeast, AtMost, Erratum, Part, Theorem, in_expectation, with_probability
from tightbound.algorithms.experts import Hedge, RandomizedWeightedMajority, WeightedMajority
from tightbound.algorithms.schedule import Schedule
from tightbound.bounds.classes.coin_flips import CoinFlips, chance_of_best_loss_within, coin_regret
from tightbound.core.arithmetic import Array, as_float
from tightbound.core.run import built_in
from tightbound.problems import Experts, best_loss, expected_loss, expert_regret, mistakes
from tightbound.symbols import T, epsilon, n

_up_to_half = Interval.Lopen(0, Rational(1, 2))

weighted_majority = Theorem(
    "experts.weighted-majority",
    title="The mistakes of weighted majority",
    source="Lecture 5, Theorem 1.2",
    given=Experts(n, adaptive=True),
    algorithm=WeightedMajority,
    params={"step": epsilon},
    ranges={epsilon: _up_to_half},
    searched={T: (1, 1000)},
    measure=mistakes,
    bound=2 * (1 + epsilon) * best_loss + 2 * log(n) / epsilon,
    notes="The notes give no range for ε. The proof uses ε ≤ 1/2.",
)

weighted_majority_printed = weighted_majority.replace(
    id="experts.weighted-majority.printed",
    title="The mistakes of weighted majority, as printed",
    searched={T: (1, 100)},
    bound=2 * (1 + epsilon) * best_loss + log(n) / epsilon,
    expected="refuted",
    erratum=Erratum(
        "constant",
        "The last step of the proof drops the factor 2 from 2 ln(n)/ε. The bound is for any way "
        "of breaking ties, so a tie counts as a mistake.",
    ),
)

randomized = Theorem(
    "experts.randomized-weighted-majority",
    title="The expected mistakes of randomised weighted majority",
    source="Lecture 5, Theorem 2.1",
    given=Experts(n),
    algorithm=RandomizedWeightedMajority,
    params={"step": epsilon},
    ranges={epsilon: _up_to_half},
    measure=expected_loss,
    bound=(1 + epsilon) * best_loss + log(n) / epsilon,
    holds=in_expectation,
    exact=expected_loss,
)


@built_in
class SharedPenalty(WeightedMajority):
    """Follow expert i with probability ∝ wᵢ; if i was wrong, wⱼ ← (1 − η) wⱼ for every j.
    The weights start equal.
    """

    def __init__(self, n: int, step: Schedule, rng: np.random.Generator) -> None:
        super().__init__(n, step)
        self.rng = rng

    def observe(self, losses: Array) -> None:
        cumulative = as_float(self.weights()).cumsum(axis=0).reshape(len(losses), -1)
        point = self.rng.random(losses.shape[1:]) * cumulative[-1]
        followed = (cumulative < point).sum(axis=0).reshape(1, *losses.shape[1:])
        super().observe(np.take_along_axis(losses, followed, axis=0) + 0 * losses)


randomized_printed = randomized.replace(
    id="experts.randomized-weighted-majority.printed",
    title="Randomised weighted majority, as listed",
    source="Lecture 5, Algorithm 2",
    algorithm=SharedPenalty,
    exact=expected_loss,
    expected="refuted",
    erratum=Erratum(
        "listing",
        "The listing scales all the weights together, so the learner never leaves the uniform "
        "choice. Each expert that erred should lose weight, whoever was followed.",
    ),
)

randomized_large_step = randomized.replace(
    id="experts.randomized-weighted-majority.large-step",
    title="Randomised weighted majority, with any ε below 1",
    ranges={epsilon: (0, 1)},
    expected="refuted",
    erratum=Erratum(
        "unstated hypothesis",
        "The proof needs ln(1 − ε) ≥ −ε − ε², which holds for ε ≤ 1/2 and fails near 1.",
    ),
)

tuned_regret = Theorem(
    "experts.tuned-regret",
    title="The regret of randomised weighted majority with a tuned step",
    source="Lecture 5, Section 3",
    given=Experts(n),
    algorithm=RandomizedWeightedMajority,
    params={"step": sqrt(log(n) / T)},
    where=(n >= 2, log(n) < T),
    measure=expert_regret,
    bound=2 * sqrt(T * log(n)),
    holds=in_expectation,
    exact=expert_regret,
)

hedge = Theorem(
    "experts.hedge",
    title="The regret of Hedge",
    source="Beyond the notes; compare Lecture 5, Section 3",
    given=Experts(n, fractional=True),
    algorithm=Hedge,
    params={"step": sqrt(8 * log(n) / T)},
    where=n >= 2,
    measure=expert_regret,
    bound=sqrt(T * log(n) / 2),
    holds=in_expectation,
    exact=expert_regret,
)

_well_ahead = T / 2 - sqrt(T) / 4

lower_bound = Theorem(
    "experts.lower-bound",
    title="No learner's regret grows more slowly than √T",
    source="Lecture 5, Section 3",
    given=CoinFlips(),
    claim={
        "regret": Part(
            AtLeast(expert_regret, sqrt(T / 8)),
            algorithm=Hedge,
            params={"step": 1 / sqrt(T)},
            holds=in_expectation,
            exact=coin_regret,
        ),
        "best-expert": Part(
            AtMost(best_loss, _well_ahead),
            holds=with_probability(Rational(3, 8)),
            exact=chance_of_best_loss_within(_well_ahead),
        ),
    },
    notes="The notes say that one expert is Θ(√T) ahead of T/2 with high probability. For a fixed "
    "multiple of √T the probability is only a constant: for √T/4 it tends to 0.617.",
)
