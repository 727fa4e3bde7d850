"""The true optimum of an MDP, by routes that neither value nor policy iteration takes."""

from itertools import product
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.problems.arrays import one_hot
from tightbound.problems.markov.mdp import MDP, discounted_sum

MOST_ENUMERATED = 81  # policies: four states with three actions each


class Optimum(NamedTuple):
    values: Array
    policy: Array  # the action in each state


def optimum(mdp: MDP) -> Optimum:
    few = mdp.actions**mdp.states <= MOST_ENUMERATED
    return by_enumeration(mdp) if few else by_simplex_method(mdp)


def by_enumeration(mdp: MDP) -> Optimum:
    """V*(s) as it is defined: the most that any deterministic policy gets from s."""
    policies = np.array(list(product(range(mdp.actions), repeat=mdp.states))).T
    taken = np.arange(mdp.states)[:, None], policies
    values = discounted_sum(mdp.P[taken].swapaxes(1, 2), mdp.gamma, mdp.r[taken] * mdp.weight)
    return Optimum(values.max(axis=1), policies[:, values.sum(axis=0).argmax(axis=0)])


def by_simplex_method(mdp: MDP) -> Optimum:
    """Solves the MDP's linear program: a basis is a policy, and a pivot changes one action."""
    policy = mdp.r.argmax(axis=1)
    values = mdp.evaluate(policy)
    while True:
        q = mdp.q_values(values)
        entering = one_hot((q.max(axis=1) - values).argmax(axis=0), mdp.states, axis=0)
        pivoted = np.where(entering, q.argmax(axis=1), policy)
        reached = mdp.evaluate(pivoted)
        # Only a strict gain is taken, so rounding cannot make it cycle between tied policies.
        gains = reached.sum(axis=0) > values.sum(axis=0)
        if not np.any(gains):
            return Optimum(values, policy)
        policy, values = np.where(gains, pivoted, policy), np.where(gains, reached, values)
