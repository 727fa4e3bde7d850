"""Projected gradient ascent on tables of action probabilities, with exact gradients."""

from collections.abc import Iterator
from typing import Protocol

from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


class Environment(Protocol):
    """What these methods use of an MDP or a Markov game."""

    @property
    def initial_policy(self) -> Array: ...
    def gradient(self, policy: Array) -> Array: ...
    def project(self, table: Array) -> Array: ...


@built_in
def policy_gradient(mdp: Environment, step: Schedule) -> Iterator[Array]:
    """π ← Π(π + η ∇V(π)), where Π projects each state's row onto the simplex

    Agarwal, Kakade, Lee and Mahajan, "On the theory of policy gradient methods", 2021, section 4.

    Args:
        step: η, as a number or a function of t = 1, 2, ...

    >>> from types import SimpleNamespace
    >>> mdp = SimpleNamespace(initial_policy=0.5, gradient=lambda p: 1, project=lambda p: min(p, 1))
    >>> next(policy_gradient(mdp, step=0.25))
    0.75
    """
    policy = mdp.initial_policy
    for eta in schedule(step):
        policy = mdp.project(policy + eta * mdp.gradient(policy))
        yield policy


@built_in
def independent_policy_gradient(game: Environment, step: Schedule) -> Iterator[Array]:
    """πᵢ ← Π(πᵢ + η ∇ᵢVⁱ(π)) for all agents i at once, each climbing its own value

    A game stacks its agents' policies, and their gradients, so the update is that of one agent.

    Leonardos, Overman, Panageas and Piliouras, "Global convergence of multi-agent policy gradient
    in Markov potential games", 2022.

    Args:
        step: η, as a number or a function of t = 1, 2, ...
    """
    return policy_gradient(game, step)
