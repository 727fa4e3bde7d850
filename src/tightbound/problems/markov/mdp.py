"""One finite MDP, as a solver sees it."""

from dataclasses import dataclass

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.problems.arrays import one_hot
from tightbound.problems.sets import Simplex


@dataclass(frozen=True, kw_only=True)
class MDP:
    """A discounted MDP with S states and A actions. It does not give away its optimum.

    The value of a policy is V(s) = `weight` · E[Σₜ γᵗ r(sₜ, aₜ) | s₀ = s]. A policy is either S
    integers, the action in each state, or an S × A table of probabilities.

    Attributes:
        P: `P[s, a, s′]` is the probability that action a leads from s to s′.
        r: `r[s, a]` is the reward, in [0, 1].
        gamma: the discount.
        weight: 1 − γ where values are normalised, and otherwise 1.
        initial_values: S values for a solver to start from.
        initial_policy: a table of probabilities for a solver to start from, or to evaluate.
        rho: the distribution of the first state, where the class has one.

    >>> stay_or_go = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 1]]])
    >>> mdp = MDP(P=stay_or_go, r=np.array([[0.25, 0], [1, 1]]), gamma=0.5)
    >>> mdp.evaluate([1, 0]).tolist()
    [1.0, 2.0]
    """

    P: Array
    r: Array
    gamma: Array
    weight: Array = 1
    initial_values: Array = None
    initial_policy: Array = None
    rho: Array = None

    @property
    def states(self) -> int:
        """S, the number of states."""
        return len(self.r)

    @property
    def actions(self) -> int:
        """A, the number of actions."""
        return int(self.r.shape[1])

    @property
    def largest_value(self) -> Array:
        """The value of a reward of 1 at every step."""
        return self.weight / (1 - self.gamma)

    def q_values(self, values: Array, weight: Array = None) -> Array:
        """The S × A table weight · r(s, a) + γ Σ P(s′|s, a) values(s′)."""
        reward = self.r * (self.weight if weight is None else weight)
        return reward + np.add.reduce(self.P * values, axis=2) * self.gamma

    def probabilities(self, policy: Array) -> Array:
        """The policy as an S × A table."""
        policy = np.asarray(policy)
        return policy if policy.ndim == self.r.ndim else one_hot(policy, self.actions, axis=1)

    def evaluate(self, policy: Array) -> Array:
        """The policy's value in each state, by a linear solve."""
        table = self.probabilities(policy)
        return discounted_sum(self._chain(table), self.gamma, self._rewards(table))

    def visitation(self, policy: Array) -> Array:
        """d(s) = (1 − γ) Σₜ γᵗ Pr(sₜ = s), when s₀ is drawn from ρ."""
        backwards = self._chain(self.probabilities(policy)).swapaxes(0, 1)
        return discounted_sum(backwards, self.gamma, self.rho * (1 - self.gamma))

    def gradient(self, policy: Array) -> Array:
        """The derivative of V_ρ = Σ ρ(s) V(s) by each π(a|s), which is d(s) Q(s, a) / (1 − γ)."""
        chain, rest = self._chain(table := self.probabilities(policy)), 1 - self.gamma
        visits = discounted_sum(chain.swapaxes(0, 1), self.gamma, self.rho * rest) / rest
        values = discounted_sum(chain, self.gamma, self._rewards(table))
        return visits[:, None] * self.q_values(values)

    def project(self, table: Array) -> Array:
        """The policy nearest to an S × A table."""
        return Simplex().project(table.swapaxes(0, 1)).swapaxes(0, 1)

    def _chain(self, table: Array) -> Array:
        return np.add.reduce(table[:, :, None] * self.P, axis=1)

    def _rewards(self, table: Array) -> Array:
        return np.add.reduce(table * self.r, axis=1) * self.weight


def discounted_sum(chain: Array, gamma: Array, rewards: Array) -> Array:
    """(I − γ·chain)⁻¹ rewards, by Gauss-Jordan elimination in any arithmetic.

    The matrix is diagonally dominant, so no pivot is small and none needs choosing.
    """
    count = len(chain)
    rows = np.empty((count, count + 1, *chain.shape[2:]), np.result_type(chain, rewards, float))
    rows[:, :count], rows[:, count] = chain * -gamma, rewards
    for k in range(count):
        row, rest = rows[k], rows[:, k + 1 :]
        pivot = row[k + 1 :] / (row[k] + 1)
        rest -= rows[:, k, None] * pivot
        rest[k] = pivot
    return rows[:, count]
