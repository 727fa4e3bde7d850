"""The classes of finite MDPs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.run import Run
from tightbound.problems.constants import count_at, vocabulary_of
from tightbound.problems.markov import families, measures, slopes
from tightbound.problems.markov.backups import bellman, sup_norm
from tightbound.problems.markov.base import MarkovClass, check_size, describe_transitions
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.optimum import MOST_ENUMERATED, optimum

S = sympy.Symbol("S", integer=True, positive=True)  # states
A = sympy.Symbol("A", integer=True, positive=True)  # actions


class FiniteMDP(MarkovClass, built_in=True):
    """Discounted MDPs with S states, A actions and rewards in [0, 1].

    The families are deterministic, chains, grids, dense, and near-ties. The true optimum comes
    from trying every policy where there are at most 81, and otherwise from the simplex method.

    An algorithm is a generator `solver(mdp, ...)` that gets an `MDP`. After each step it yields

    - values: one float for each state, which `value_error` and `value_change` read;
    - a policy: one integer action for each state, or an S × A table of probabilities, which
      `policy_loss` and `policy_values` read;
    - or both, as `{"values": ..., "policy": ...}`.

    A generator that ends keeps its last output, or the initial values and policy if it made none.
    So a solver that runs to completion yields once, and its theorem sets `steps=1`. No claim in
    the catalogue needs a solver to start from `mdp.initial_values` or `mdp.initial_policy`.

    Puterman, "Markov decision processes", 1994, chapter 6.

    Args:
        S, A: the numbers of states and actions, as whole numbers or integer symbols.
        gamma: the discount. The search stays at or below 0.99 unless `at` says otherwise.
            The allowance for rounding grows as 1/(1 − γ)², and hides most faults past 0.999999.
        normalised: whether values carry the factor 1 − γ, and so lie in [0, 1]. Most libraries'
            values do not.

    >>> from tightbound import Theorem, check
    >>> from tightbound.problems.markov.measures import policy_loss
    >>> from tightbound.symbols import gamma
    >>> def myopic(mdp):
    ...     yield mdp.r.argmax(axis=1)
    >>> claim = Theorem(
    ...     "myopic", given=FiniteMDP(2, 2, gamma), algorithm=myopic, steps=1,
    ...     measure=policy_loss, bound=0.1,
    ... )
    >>> print(check(claim).verdict)
    refuted
    """

    families = MappingProxyType(families.FAMILIES)
    vocabulary = vocabulary_of(
        measures.value_error,
        measures.value_change,
        measures.evaluation_error,
        measures.policy_loss,
        measures.policy_values,
        measures.optimal_values,
        bellman=bellman,
        sup_norm=sup_norm,
    )
    searched = MappingProxyType({"T": (1, 50), "S": (1, 6), "A": (1, 4), "gamma": (0, 0.99)})
    rational_steps = 100
    effort = 0.5

    def __init__(self, S: object, A: object, gamma: object, *, normalised: bool = True) -> None:
        super().__init__(gamma, S=S, A=A)
        self.normalised = normalised

    def assumptions(self) -> Sequence[str]:
        S, A, gamma = self.constants.values()
        return [
            f"The MDP has {S} states, {A} actions, rewards in [0, 1] and discount {gamma}.",
            "Values are normalised: V = w E Σₜ γᵗ rₜ with w = 1 − γ, so they lie in [0, 1]."
            if self.normalised
            else "Values are not normalised: V = w E Σₜ γᵗ rₜ with w = 1.",
            *self.promises(),
        ]

    def promises(self) -> Sequence[str]:
        """The assumptions on what the instance holds besides the MDP."""
        return ["The initial policy is any policy, and the initial values lie in V's range."]

    def build(self, family: str, draw: Draw, **constants: Array) -> MDP:
        S, A, gamma = constants["S"], constants["A"], constants["gamma"] * draw.constant(1)
        check_size(S, A)
        P, r = self.families[family](draw, S, A, gamma)
        weight = 1 - gamma if self.normalised else draw.constant(1)
        return self.started(MDP(P=P, r=r, gamma=gamma, weight=weight), draw)

    def started(self, mdp: MDP, draw: Draw) -> MDP:
        """The MDP, with what a solver starts from."""
        return replace(
            mdp,
            initial_values=draw.fraction("values", mdp.states, simplest=0) * mdp.largest_value,
            initial_policy=families.distributions(draw, "policy", (mdp.states, mdp.actions)),
        )

    def describe(self, run: Run) -> Mapping[str, object]:
        mdp: MDP = run.instance
        best = optimum(mdp)
        shown = {
            **describe_transitions(mdp.P),
            "reward, by state and action": mdp.r,
            "ρ": mdp.rho,
            "initial values": mdp.initial_values,
            "initial chance of each action, by state": mdp.initial_policy,
            "optimal actions": best.policy,
            "V*": best.values,
        }
        return {name: value for name, value in shown.items() if value is not None}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        S, A = count_at(self.constants["S"], sizes), count_at(self.constants["A"], sizes)
        solves = A**S if A**S <= MOST_ENUMERATED else 4 * S
        return ((steps + 1) * S * S * A + solves * S**3 / 2) / 4

    def __repr__(self) -> str:
        return super().__repr__()[:-1] + (")" if self.normalised else ", normalised=False)")


class ExploringMDP(FiniteMDP, built_in=True):
    """MDPs whose first state is drawn from a distribution ρ that leaves out no state.

    This is the setting of policy gradient. Values are not normalised. An algorithm is as for
    `FiniteMDP`, and may also use `mdp.rho`, `mdp.gradient(policy)` and `mdp.project(table)`.
    `start_loss` is what its last policy loses against the optimum, from ρ.

    Agarwal, Kakade, Lee and Mahajan, "On the theory of policy gradient methods", 2021.

    Args:
        S: the number of states.
        A: the number of actions.
        gamma: the discount.

    >>> print(ExploringMDP(S=2, A=3, gamma=0.5).assumptions()[0])
    The MDP has 2 states, 3 actions, rewards in [0, 1] and discount 1/2.
    """

    vocabulary = vocabulary_of(
        FiniteMDP.vocabulary,
        slopes.start_value,
        slopes.start_loss,
        slopes.squared_move,
        slopes.mismatch,
        slopes.visit_ratio,
        slopes.best_slope,
    )
    searched = MappingProxyType({**FiniteMDP.searched, "S": (1, 4), "A": (1, 3)})
    rational_steps = 3

    def __init__(self, S: object, A: object, gamma: object) -> None:
        super().__init__(S, A, gamma, normalised=False)

    def promises(self) -> Sequence[str]:
        return ["The first state is drawn from ρ, which gives every state some probability."]

    def started(self, mdp: MDP, draw: Draw) -> MDP:
        return replace(
            mdp,
            initial_values=draw.constant(0, mdp.states),
            initial_policy=families.distributions(draw, "policy", (mdp.states, mdp.actions)),
            rho=families.full_support(draw, mdp.states),
        )

    __repr__ = MarkovClass.__repr__
