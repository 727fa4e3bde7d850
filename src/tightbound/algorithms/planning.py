"""Dynamic programming for a known MDP. Each method yields after every sweep of the states."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.run import built_in


class KnownMDP(Protocol):
    """What these methods use of an MDP."""

    @property
    def initial_values(self) -> Array: ...
    @property
    def initial_policy(self) -> Array: ...
    def q_values(self, values: Array, weight: Array = None) -> Array: ...
    def evaluate(self, policy: Array) -> Array: ...


@built_in
def policy_evaluation(mdp: KnownMDP) -> Iterator[Mapping[str, Array]]:
    """V(s) ← Σₐ π(a|s) (w r(s, a) + γ Σ P(s′|s, a) V(s′)), for the MDP's initial policy π

    Puterman, "Markov decision processes", 1994, section 6.1.

    >>> from types import SimpleNamespace
    >>> q = lambda v, weight=None: np.array([[0.0, 1.0]]) + 0.5 * v[:, None]  # one state
    >>> uniform = np.full((1, 2), 0.5)
    >>> mdp = SimpleNamespace(initial_values=np.zeros(1), initial_policy=uniform, q_values=q)
    >>> next(policy_evaluation(mdp))
    {'values': array([0.5])}
    """
    values = mdp.initial_values
    while True:
        values = (mdp.initial_policy * mdp.q_values(values)).sum(axis=1)
        yield {"values": values}


@built_in
def value_iteration(mdp: KnownMDP) -> Iterator[Mapping[str, Array]]:
    """V(s) ← maxₐ (w r(s, a) + γ Σ P(s′|s, a) V(s′))

    The policy that it yields takes the actions that attain the maximum.

    Puterman, "Markov decision processes", 1994, section 6.3.

    >>> from types import SimpleNamespace
    >>> q = lambda v, weight=None: np.array([[0.0, 1.0]]) + 0.5 * v[:, None]  # one state
    >>> next(value_iteration(SimpleNamespace(initial_values=np.zeros(1), q_values=q)))
    {'values': array([1.]), 'policy': array([1])}
    """
    values = mdp.initial_values
    while True:
        q = mdp.q_values(values)
        values = q.max(axis=1)
        yield {"values": values, "policy": q.argmax(axis=1)}


@built_in
def policy_iteration(mdp: KnownMDP, weight: Array = None) -> Iterator[Mapping[str, Array]]:
    """Solve for the values V of π, then π(s) ← argmaxₐ (weight · r(s, a) + γ Σ P(s′|s, a) V(s′))

    It stops once the values no longer change. The weight defaults to the one in the values.

    Puterman, "Markov decision processes", 1994, section 6.4.

    Args:
        weight: of the reward in the greedy step.

    >>> from types import SimpleNamespace
    >>> q = lambda v, weight=None: np.array([[0.0, 1.0]]) + 0.5 * v[:, None]  # one state
    >>> mdp = SimpleNamespace(initial_policy=np.zeros(1), evaluate=lambda pi: 2.0 * pi, q_values=q)
    >>> next(policy_iteration(mdp))
    {'values': array([2.]), 'policy': array([1])}
    """
    values = mdp.evaluate(mdp.initial_policy)
    while True:
        policy = mdp.q_values(values, weight).argmax(axis=1)
        values, before = mdp.evaluate(policy), values
        yield {"values": values, "policy": policy}
        if np.all(values == before):
            return
