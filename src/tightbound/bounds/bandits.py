"""Regret of stochastic and adversarial bandits.

The lectures give most of these as O(·), which no finite run can refute, so each has here the
constant that its proof yields.
"""

from sympy import Min, Piecewise, Rational, cbrt, ceiling, log, oo, sqrt

from tightbound import AtMost, Equal, Erratum, Part, Theorem, in_expectation, with_probability
from tightbound.algorithms.bandits import UCB, Elimination, EpsilonGreedy, Exp3, ExploreFirst
from tightbound.bounds.classes.one_arm import PulledArm, chance_beyond, deviation
from tightbound.bounds.classes.one_round import BanditRound, costs, estimated_costs, probabilities
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in
from tightbound.problems.bandits import (
    AdversarialBandit,
    StochasticBandit,
    gaps,
    hardness,
    neglect,
    regret,
)
from tightbound.symbols import K, T, dot, epsilon, n, t, total

_SOURCE = "Lectures 12-13"
_radius = sqrt(2 * log(T) / n)
_two_thirds_rate = T ** Rational(2, 3) * cbrt(K * log(T))
_EXPLICIT = "The notes give the order only; the constants come from carrying out their proof."

hoeffding_radius = Theorem(
    "bandit.hoeffding-radius",
    title="An empirical mean lies within its confidence radius",
    source=f"{_SOURCE}, equation (1)",
    given=PulledArm(n),
    ranges={T: (2, oo)},
    measure=deviation,
    bound=_radius,
    holds=with_probability(1 - 2 / T**4),
    exact=1 - chance_beyond(_radius),
    notes="The number of pulls n must be fixed in advance.",
)

explore_first = Theorem(
    "bandit.explore-first",
    title="Explore first, then exploit",
    source=f"{_SOURCE}, Theorem 2.1",
    given=StochasticBandit(K),
    algorithm=ExploreFirst,
    params={"samples": ceiling(2 * _two_thirds_rate / K)},
    where=K <= T,
    measure=regret,
    bound=4 * _two_thirds_rate + K,
    holds=in_expectation,
    notes="The constant 4 is that of equation (4); the + K pays for rounding up the samples.",
)

epsilon_greedy = Theorem(
    "bandit.epsilon-greedy",
    title="ε-greedy with a decreasing chance of exploring",
    source=f"{_SOURCE}, Theorem 2.2",
    given=StochasticBandit(K),
    algorithm=EpsilonGreedy,
    params={"epsilon": Piecewise((1, t < 2), (Min(1, cbrt(K * log(t) / t)), True))},
    where=K <= T,
    measure=regret,
    bound=Rational(9, 2) * _two_thirds_rate,
    holds=in_expectation,
    notes=[
        "The printed εₜ is 0 at t = 1 and exceeds 1 soon after, so it is set to 1 there.",
        "The notes give the order only. Round t costs at most 3εₜ, and the sum gives 9/2.",
    ],
)

epsilon_greedy_printed = epsilon_greedy.replace(
    id="bandit.epsilon-greedy.printed",
    title="The regret of ε-greedy, with the constant 1 of its proof",
    source=f"{_SOURCE}, equation (9)",
    given=StochasticBandit(K, effort=1),
    bound=_two_thirds_rate,
    expected="refuted",
    erratum=Erratum(
        "proof step",
        "The cost of a round decreases, so the sum is more than T times the last term; "
        "exploring alone can cost more than this bound. The theorem's order is right.",
    ),
    notes=(),
)

elimination_two_arm = Theorem(
    "bandit.elimination-two-arm",
    title="Elimination between two arms",
    source=f"{_SOURCE}, Theorem 2.3",
    given=StochasticBandit(2),
    algorithm=Elimination,
    ranges={T: (2, oo)},
    claim={
        "regret": Part(AtMost(regret, 4 * sqrt(T * log(T)) + 2), holds=in_expectation),
        # While both arms are active they alternate.
        "keeps-the-best": Part(
            AtMost(neglect, 1),
            holds=with_probability(1 - 4 / T**3),
            given=StochasticBandit(2, effort=0.5),
            searched={T: (2, 300)},
        ),
    },
    notes=_EXPLICIT,
)


@built_in
class EliminationAsPrinted(Elimination):
    """Pull the active arms in turn, from arm 0. After each sweep drop any whose mean + r is below
    another's mean + r, where r = √(2 ln T / pulls).
    """

    def lower(self, mean: Array, radius: Array) -> Array:
        return mean + radius


elimination_two_arm_printed = elimination_two_arm.part("keeps-the-best").replace(
    id="bandit.elimination-two-arm.printed",
    title="Elimination keeps the best arm, with the lower confidence bound as printed",
    source=f"{_SOURCE}, Section 2.3.1",
    algorithm=EliminationAsPrinted,
    expected="refuted",
    erratum=Erratum(
        "typo",
        "The lower confidence bound is printed as mean + radius, the same as the upper. "
        "An arm is then dropped as soon as the two empirical means differ.",
    ),
    notes=(),
)

elimination = Theorem(
    "bandit.elimination",
    title="Successive elimination",
    source=f"{_SOURCE}, Theorem 2.4",
    given=StochasticBandit(K),
    algorithm=Elimination,
    where=K <= T,
    measure=regret,
    bound=4 * (K - 1) * sqrt(2 * T * log(T) / K) + K,
    holds=in_expectation,
    notes=_EXPLICIT,
)

ucb = Theorem(
    "bandit.ucb",
    title="UCB, whatever the gaps",
    source=f"{_SOURCE}, Theorem 2.5",
    given=StochasticBandit(K),
    algorithm=UCB,
    where=K <= T,
    measure=regret,
    bound=2 * sqrt(2 * (K - 1) * T * log(T)) + K,
    holds=in_expectation,
    notes=_EXPLICIT,
)

ucb_gap = ucb.replace(
    id="bandit.ucb-gap",
    title="UCB, in terms of the gaps",
    source=f"{_SOURCE}, Theorem 2.6",
    bound=8 * log(T) * hardness + total(gaps) + 2 * K / T**2,
)

exp3_unbiased = Theorem(
    "bandit.exp3-unbiased",
    title="Exp3's estimate of the costs is unbiased, with a bounded second moment",
    source=f"{_SOURCE}, Section 3.1",
    given=BanditRound(K),
    claim={
        "mean": Equal(estimated_costs, costs),
        "second-moment": Equal(dot(probabilities, estimated_costs**2), dot(costs, costs)),
        "at-most-K": AtMost(dot(probabilities, estimated_costs**2), K),
    },
    holds=in_expectation,
)

exp3 = Theorem(
    "bandit.exp3",
    title="Exp3 against an oblivious adversary",
    source=f"{_SOURCE}, Theorem 3.1",
    given=AdversarialBandit(K, effort=3),
    algorithm=Exp3,
    claim={
        "tuned": Part(
            AtMost(regret, sqrt(2 * T * K * log(K))),
            params={"step": sqrt(2 * log(K) / (T * K))},
            ranges={T: (1, oo)},
        ),
        "any-step": Part(
            AtMost(regret, K * T * epsilon / 2 + log(K) / epsilon),
            params={"step": epsilon},
            ranges={epsilon: (0, oo)},
            given=AdversarialBandit(K, effort=1),
            searched={T: (2, 1000), epsilon: (0.003, 2)},
        ),
    },
    holds=in_expectation,
)
