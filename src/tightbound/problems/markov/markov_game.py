"""One Markov game, as its agents see it."""

from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.problems.arrays import one_hot
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.sets import Simplex


@dataclass(frozen=True, kw_only=True)
class MarkovGame:
    """A discounted game of n agents with S states and A actions each. Values are not normalised.

    A policy is an n × S × A table of probabilities, or n × S integer actions. The Aⁿ joint
    actions are numbered as in `np.ravel_multi_index`, with the first agent's changing slowest.

    Attributes:
        P: `P[s, j, s′]` is the probability that joint action j leads from s to s′.
        r: `r[i, s, j]` is agent i's reward, in [0, 1].
        stage_potential: a reward `[s, j]` whose value is the game's potential.
        gamma: the discount.
        rho: the distribution of the first state.
        initial_policy: a table of probabilities to start from.
    """

    P: Array
    r: Array
    stage_potential: Array
    gamma: Array
    rho: Array
    initial_policy: Array
    initial_values = None

    @property
    def largest_value(self) -> Array:
        """The value of a reward of 1 at every step."""
        return 1 / (1 - self.gamma)

    def probabilities(self, policy: Array) -> Array:
        """The policy as an n × S × A table."""
        policy, table = np.asarray(policy), self.initial_policy
        return policy if policy.ndim == table.ndim else one_hot(policy, table.shape[2], axis=2)

    def facing(self, agent: int, policy: Array) -> MDP:
        """The MDP that one agent faces while the others keep to their policies."""
        policy = self.probabilities(policy)
        agents, _states, actions = policy.shape[:3]
        others = _joint([own for i, own in enumerate(policy) if i != agent])[:, None]
        joint = _joint_actions(agent, agents, actions)
        return MDP(
            P=(self.P[:, joint] * others[:, :, :, None]).sum(axis=2),
            r=(self.r[agent][:, joint] * others).sum(axis=2),
            gamma=self.gamma,
            rho=self.rho,
        )

    def gradient(self, policy: Array) -> Array:
        """For each agent, the derivative of its own value V_ρ by its own probabilities."""
        return np.array([self.facing(i, policy).gradient(own) for i, own in enumerate(policy)])

    def project(self, table: Array) -> Array:
        """The policy nearest to an n × S × A table."""
        return Simplex().project(table.swapaxes(0, 2)).swapaxes(0, 2)

    def team(self, reward: Array) -> MDP:
        """The MDP of one planner who picks the joint action, and is paid `reward[s, j]`."""
        return MDP(P=self.P, r=reward, gamma=self.gamma, rho=self.rho)

    def potential(self, policy: Array) -> Array:
        """φ in each state. When one agent changes policy, its value changes as φ does."""
        return self.team(self.stage_potential).evaluate(_joint(self.probabilities(policy)))


def for_many_policies(game: MarkovGame) -> MarkovGame:
    """The game with one more axis before the batch's, along which policies may differ."""
    return replace(
        game,
        P=game.P[:, :, :, None],
        r=game.r[:, :, :, None],
        rho=game.rho[:, None],
        initial_policy=game.initial_policy[:, :, :, None],
    )


@cache
def _joint_actions(agent: int, agents: int, actions: int) -> Array:
    """The number of each joint action, by this agent's action and then by the others'."""
    by_each_action = np.arange(actions**agents).reshape([actions] * agents)
    return np.moveaxis(by_each_action, agent, 0).reshape(actions, -1)


def _joint(policies: Array) -> Array:
    """The probability of each joint action of independent agents, by state."""

    def together(first: Array, second: Array) -> Array:
        return (first[:, :, None] * second[:, None]).reshape(len(first), -1, *first.shape[2:])

    return reduce(together, policies)
