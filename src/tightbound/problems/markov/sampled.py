"""MDPs whose transitions are seen only through samples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.fault import OF_PARAMETERS, wrapped
from tightbound.core.run import Setup
from tightbound.core.signature import Algorithm
from tightbound.problems.markov.classes import FiniteMDP
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.run import MDPRun


class Simulator:
    """A generative model: all of an MDP but P."""

    def __init__(self, mdp: MDP, rng: np.random.Generator) -> None:
        self.r, self.gamma, self.weight = mdp.r, mdp.gamma, mdp.weight
        self.states, self.actions = mdp.states, mdp.actions
        self.initial_values, self.initial_policy = mdp.initial_values, mdp.initial_policy
        self._edges, self._rng = mdp.P.cumsum(axis=2)[:, :, :-1], rng

    def sample(self, *place: Array) -> Array:
        """`sample(s, a)` draws the next state, and `sample()` an S × A table of them."""
        edges = self._edges[place]
        return (edges <= self._rng.random((*edges.shape[:-1], 1))).sum(axis=-1)


class SampledMDP(FiniteMDP, built_in=True):
    """The MDPs of `FiniteMDP`, where a solver gets `mdp.sample` in place of `mdp.P`.

    `mdp.sample(s, a)` draws a next state, and `mdp.sample()` one for every state and action, all
    independently. The rewards `mdp.r` are known. The arguments are those of `FiniteMDP`.

    >>> print(SampledMDP(2, 2, 0.5).assumptions()[-1])
    The solver knows the rewards, and sees transitions only as independent samples.
    """

    random = True
    batched = precise = False
    faults = OF_PARAMETERS  # type: ignore[assignment]

    def promises(self) -> Sequence[str]:
        seen = "The solver knows the rewards, and sees transitions only as independent samples."
        return [*super().promises(), seen]

    def run(self, setup: Setup) -> MDPRun:
        def by_samples(solver: Algorithm, mdp: MDP, /, **params: Any) -> Any:
            return solver(Simulator(mdp, setup.rng), **params)

        if setup.algorithm is None:
            return MDPRun(setup)
        solver = wrapped(setup.algorithm, by_samples, keeps_trust=False)
        return MDPRun(replace(setup, algorithm=solver))
