"""Policy gradient, for one agent and in Markov potential games."""

from sympy import oo, sqrt

from tightbound import AtLeast, AtMost, Part, Theorem
from tightbound.algorithms.policy_gradient import independent_policy_gradient, policy_gradient
from tightbound.problems import ExploringMDP, MarkovPotentialGame
from tightbound.problems.markov import (
    A,
    S,
    agent_gains,
    agent_slopes,
    agent_visit_ratios,
    best_slope,
    least_nash_gap,
    maximiser_gain,
    mismatch,
    potential,
    potential_range,
    squared_move,
    start_loss,
    start_value,
    visit_ratio,
    worst_mismatch,
)
from tightbound.symbols import T, gamma, n, previous

# How smooth the value and the potential are, as functions of the probabilities.
_beta = 2 * gamma * A / (1 - gamma) ** 3
_game_beta = 2 * n * A / (1 - gamma) ** 3

_rate = 8 * mismatch * sqrt(gamma * S * A / T) / (1 - gamma) ** 3
_game_rate = worst_mismatch * sqrt(32 * S * n * A * potential_range / ((1 - gamma) ** 5 * T))

single_agent = Theorem(
    "pg.single-agent",
    title="Projected policy gradient reaches the optimum",
    source="Lecture 17, Theorem 2.1",
    given=ExploringMDP(S, A, gamma),
    algorithm=policy_gradient,
    params={"step": 1 / _beta},
    where=_rate < 1 / (1 - gamma),
    searched={gamma: (0, 0.25)},
    measure=start_loss,
    bound=_rate,
    budget=3,  # the climb is slow along the edge of the side condition, where the ratio is largest
    notes=(
        "This rate is nearly vacuous. No policy loses more than 1/(1 − γ), and with S = A = D = 2 "
        "the bound falls below that only after 156 steps at γ = 0.1, 8,192 at γ = 0.5 and nine "
        "million at γ = 0.9. The side condition keeps the search where the bound says something, "
        "which means a small γ. The lemmas pg.ascent and pg.gradient-domination bite at every "
        "step.",
        "The notes give only O(1/ε²), with no step size, and do not say that ρ must cover every "
        "state. The step and the constant follow Agarwal, Kakade, Lee and Mahajan (2021), as "
        "recalled and not compared with the paper.",
    ),
)

ascent = Theorem(
    "pg.ascent",
    title="Each step of policy gradient raises the value",
    source="Lecture 17, a step towards Theorem 2.1",
    given=ExploringMDP(S, A, gamma),
    algorithm=policy_gradient,
    params={"step": 1 / _beta},
    ranges={T: (2, oo)},
    searched={T: (2, 8)},
    claim=AtLeast(start_value - previous(start_value), _beta / 2 * squared_move),
)

gradient_domination = Theorem(
    "pg.gradient-domination",
    title="A policy with a flat gradient is nearly optimal",
    source="Lecture 17, a step towards Theorem 2.1",
    given=ExploringMDP(S, A, gamma),
    measure=start_loss,
    bound=visit_ratio * best_slope,
)

deterministic_nash = Theorem(
    "mpg.deterministic-nash",
    title="A Markov potential game has a deterministic Nash policy",
    source="Lecture 17, Theorem 2.2",
    given=MarkovPotentialGame(n, S, A, gamma),
    measure=maximiser_gain,
    bound=0,
    notes="The policy is exhibited: it is a deterministic maximiser of the potential.",
)

independent = Theorem(
    "mpg.pga",
    title="Independent policy gradient comes near a Nash policy",
    source="Lecture 17, Theorem 2.3",
    given=MarkovPotentialGame(n, S, A, gamma),
    algorithm=independent_policy_gradient,
    params={"step": 1 / _game_beta},
    where=_game_rate < potential_range,
    searched={T: (300, 300), n: (2, 2), S: (1, 2), A: (2, 2), gamma: (0, 0.25)},
    measure=least_nash_gap,
    bound=_game_rate,
    notes=(
        "This rate is nearly vacuous. No agent can gain more than the potential's range, and the "
        "bound is never below that before 128 steps. With two agents and S = A = D = 2 it takes at "
        "least 1,560 steps at γ = 0.1, 16,384 at γ = 0.5 and ten million at γ = 0.9. The side "
        "condition keeps the search where the bound says something: small games with a small γ. "
        "The lemmas of mpg.ascent bite at every step.",
        "The notes give only O(1/ε²), with no step size. The guarantee is for the best iterate, "
        "and needs ρ to cover every state.",
    ),
)

potential_ascent = Theorem(
    "mpg.ascent",
    title="Independent steps raise the potential, and flat gradients mean a Nash policy",
    source="Lecture 17, steps towards Theorem 2.3",
    given=MarkovPotentialGame(n, S, A, gamma),
    claim={
        "potential": Part(
            AtLeast(potential - previous(potential), _game_beta / 2 * squared_move),
            algorithm=independent_policy_gradient,
            params={"step": 1 / _game_beta},
            ranges={T: (2, oo)},
            searched={T: (2, 4)},
        ),
        "domination": AtMost(agent_gains, agent_visit_ratios * agent_slopes),
    },
)
