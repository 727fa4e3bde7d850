"""Two vectors over an MDP's states, for lemmas on the Bellman operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.markov.backups import bellman, sup_norm
from tightbound.problems.markov.classes import FiniteMDP
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.measures import optimal_values, value_change, value_error


@dataclass(frozen=True, kw_only=True)
class WithTwoVectors(MDP):
    other_values: Array


class ValuePair(FiniteMDP, built_in=True):
    """An MDP with any two vectors `U` and `W` over its states, for lemmas on the Bellman operator.

    They need not be the values of any policy.
    """

    U = quantity("U", "U", "any vector over the states", lambda run: run.instance.initial_values)
    W = quantity(
        "W", "W", "any other vector over the states", lambda run: run.instance.other_values
    )
    # It has no policy, and so none of the measures of one.
    vocabulary = vocabulary_of(
        value_error, value_change, optimal_values, U, W, bellman=bellman, sup_norm=sup_norm
    )

    def promises(self) -> Sequence[str]:
        return ()

    def started(self, mdp: MDP, draw: Draw) -> MDP:
        U, W = draw.signed("U", 10, mdp.states, simplest=1), draw.signed("W", 10, mdp.states)
        return WithTwoVectors(**{**vars(mdp), "initial_values": U}, other_values=W)

    def describe(self, run: Run) -> Mapping[str, object]:
        shown = dict(super().describe(run))
        return {"U": shown.pop("initial values"), "W": run.instance.other_values, **shown}
