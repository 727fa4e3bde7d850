"""The class of Markov potential games."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.run import Run
from tightbound.problems.constants import count_at, vocabulary_of
from tightbound.problems.markov import families, nash
from tightbound.problems.markov.base import MarkovClass, check_size, describe_transitions
from tightbound.problems.markov.markov_game import MarkovGame
from tightbound.problems.markov.slopes import squared_move

# The transitions, each agent's rewards, and the stage potential.
GameDynamics = tuple[Array, Array, Array]

_MOST_AGENTS = 8
_AUDITED_CHANGES = 4  # for each agent


def deterministic_team(draw: Draw, n: int, S: int, A: int, gamma: Array) -> GameDynamics:
    """All agents get one reward, and each joint action leads to one state."""
    P, reward = families.deterministic(draw, S, A**n, gamma)
    return P, np.array([reward] * n), reward


def dense_team(draw: Draw, n: int, S: int, A: int, gamma: Array) -> GameDynamics:
    """All agents get one reward, and a joint action may lead anywhere."""
    P, reward = families.dense(draw, S, A**n, gamma)
    return P, np.array([reward] * n), reward


def stage_games(draw: Draw, n: int, S: int, A: int, gamma: Array) -> GameDynamics:
    """A potential game in each state: a common reward, plus a term that only the others decide.

    Actions must not move the state, or that term would become each agent's own concern.
    """
    P = np.repeat(families.distributions(draw, "moves", (S, 1, S)), A**n, axis=1)
    share = draw.fraction("common share")
    common = draw.fraction("reward", (S, A**n), simplest=0) * share
    private = draw.fraction("private", (n, S, A ** (n - 1)), simplest=0) * (1 - share)
    by_others = np.arange(A ** (n - 1)).reshape([A] * (n - 1))
    others = [np.broadcast_to(np.expand_dims(by_others, i), [A] * n).ravel() for i in range(n)]
    return P, np.array([common + private[i][:, others[i]] for i in range(n)]), common


class MarkovPotentialGame(MarkovClass, built_in=True):
    """Markov games in which a change of one agent's policy moves its value and a potential alike.

    The families are teams with a common reward, and potential games in each state whose actions
    do not move the state. Values are not normalised, and ρ leaves out no state.

    An algorithm is a generator `method(game, ...)` that gets a `MarkovGame`. After each step it
    yields all the agents' policies, as an n × S × A table of probabilities or as n × S integer
    actions. `nash_gap` reads the last of them, and `least_nash_gap` the best.

    Leonardos, Overman, Panageas and Piliouras, "Global convergence of multi-agent policy gradient
    in Markov potential games", 2022.

    Args:
        n, S, A: the numbers of agents, of states, and of each agent's actions.
        gamma: the discount. The search stays at or below 0.99 unless `at` says otherwise.

    >>> MarkovPotentialGame(n=2, S=2, A=2, gamma=0.5)
    MarkovPotentialGame(2, 2, 2, 1/2)
    """

    families = MappingProxyType(
        {
            "deterministic-team": deterministic_team,
            "dense-team": dense_team,
            "stage-games": stage_games,
        }
    )
    vocabulary = vocabulary_of(
        nash.nash_gap,
        nash.least_nash_gap,
        nash.potential,
        nash.potential_range,
        nash.worst_mismatch,
        squared_move,
    )
    searched = MappingProxyType(
        {"T": (1, 50), "n": (2, 3), "S": (1, 3), "A": (2, 3), "gamma": (0, 0.99)}
    )
    rational_steps = 3
    effort = 0.4

    def __init__(self, n: object, S: object, A: object, gamma: object) -> None:
        super().__init__(gamma, n=n, S=S, A=A)
        if self.constants["n"] == 1:
            raise ClaimError("a game needs two agents or more; for one, use ExploringMDP")

    def conditions(self) -> Sequence[sympy.Basic]:
        agents = self.constants["n"]
        return [*super().conditions(), *([] if agents.is_number else [agents >= 2])]

    def assumptions(self) -> Sequence[str]:
        n, S, A, gamma = self.constants.values()
        return [
            f"The game has {n} agents with {A} actions each, {S} states, rewards in [0, 1] and "
            f"discount {gamma}. Values are not normalised.",
            "When one agent changes its policy, its value from each state changes exactly as a "
            "common potential does.",
            "The first state is drawn from ρ, which gives every state some probability.",
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> MarkovGame:
        n, S, A = constants["n"], constants["S"], constants["A"]
        if n > _MOST_AGENTS:
            raise ClaimError(f"{n} agents is over the limit of {_MOST_AGENTS}; use fewer")
        check_size(S, A**n)
        gamma = constants["gamma"] * draw.constant(1)
        P, r, stage_potential = self.families[family](draw, n, S, A, gamma)
        return MarkovGame(
            P=P,
            r=r,
            stage_potential=stage_potential,
            gamma=gamma,
            rho=families.full_support(draw, S),
            initial_policy=families.distributions(draw, "policy", (n, S, A)),
        )

    def audit(self, run: Run) -> Iterable[str]:
        yield from super().audit(run)
        game: MarkovGame = run.instance
        agents, states, actions = game.initial_policy.shape
        rng = np.random.default_rng(0)
        for agent in list(range(agents)) * _AUDITED_CHANGES:
            before, after = rng.dirichlet(np.ones(actions), (2, agents, states))
            after[np.arange(agents) != agent] = np.delete(before, agent, axis=0)
            own = game.facing(agent, before)
            change = own.evaluate(after[agent]) - own.evaluate(before[agent])
            unexplained = change - (game.potential(after) - game.potential(before))
            if abs(as_float(unexplained)).max() > 1e-12 * game.largest_value**2:
                yield f"agent {agent}'s value does not change as the potential does"
                return

    def describe(self, run: Run) -> Mapping[str, object]:
        game: MarkovGame = run.instance
        rewards = {f"agent {i}'s reward": reward for i, reward in enumerate(game.r)}
        if (game.r == game.r[0]).all():
            rewards = {"common reward": game.r[0]}
        return {
            "actions": "joint, with the first agent's changing slowest",
            **describe_transitions(game.P),
            **{f"{name}, by state and action": reward for name, reward in rewards.items()},
            "ρ": game.rho,
            **{f"agent {i}'s initial policy": own for i, own in enumerate(game.initial_policy)},
        }

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        n, S, A = (count_at(self.constants[role], sizes) for role in "nSA")
        return float((steps + 4) * n * S * S * A**n / 4)
