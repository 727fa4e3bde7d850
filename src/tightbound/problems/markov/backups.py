"""The terms of the Bellman equations."""

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.quantity import operator
from tightbound.core.rounded import Rounded
from tightbound.core.scope import Scope
from tightbound.problems.markov.mdp import MDP, discounted_sum
from tightbound.problems.markov.measures import best, mdp_quantity
from tightbound.problems.markov.run import MDPRun


@operator(r"\left\| %s \right\|_\infty", reads_run=False)
def sup_norm(scope: Scope, v: Rounded) -> Rounded:
    """The largest absolute value among a vector's entries."""
    return Rounded(abs(v.value).max(axis=0), _worst_error(v))


@operator(r"\left(w r + \gamma P %s\right)", words="one step of lookahead, by state and action")
def lookahead(scope: Scope, v: Rounded) -> Rounded:
    return _lookahead(scope, v)


@operator(
    r"\mathcal{T} %s",
    words="the Bellman operator, which takes V to maxₐ (w r(s, a) + γ Σ P(s′|s, a) V(s′))",
)
def bellman(scope: Scope, v: Rounded) -> Rounded:
    q = _lookahead(scope, v)
    return Rounded(q.value.max(axis=1), q.error)


def _lookahead(scope: Scope, v: Rounded) -> Rounded:
    mdp: MDP = scope.run.instance
    size = as_float(mdp.weight) + v.magnitude.max(axis=0)
    return Rounded(mdp.q_values(v.value), _worst_error(v) + (mdp.states + 2) * scope.eps * size)


def _worst_error(v: Rounded) -> Array:
    return np.broadcast_to(v.error, np.shape(v.value)).max(axis=0)


@mdp_quantity("optimal_q", "Q^*", "the value of taking an action, and then acting optimally")
def optimal_q(run: MDPRun) -> Array:
    return run.instance.q_values(best(run).values)


@mdp_quantity("best_action_q", r"\max_b Q^*(\cdot, b)", "each state's largest Q*")
def best_action_q(run: MDPRun) -> Array:
    return optimal_q.compute(run).max(axis=1)


@mdp_quantity(
    "greedy_values", r"V^{\mathrm{greedy}}", "the values of a policy that is greedy for V*"
)
def greedy_values(run: MDPRun) -> Array:
    return run.instance.evaluate(optimal_q.compute(run).argmax(axis=1))


def _pair_chain(run: MDPRun) -> Array:
    """P^π, the chain that the policy makes of the pairs of a state and an action."""
    mdp: MDP = run.instance
    chain = mdp.P[:, :, :, None] * mdp.probabilities(run.output("policy"))
    return chain.reshape(mdp.states * mdp.actions, mdp.states * mdp.actions, *run.setup.batch)


@mdp_quantity(
    "policy_q", r"Q^{\pi}", "w (I − γP^π)⁻¹ r, solved over pairs of a state and an action"
)
def policy_q(run: MDPRun) -> Array:
    mdp: MDP = run.instance
    rewards = mdp.r.reshape(-1, *run.setup.batch) * mdp.weight
    return discounted_sum(_pair_chain(run), mdp.gamma, rewards).reshape(mdp.r.shape)


@mdp_quantity("own_action_q", r"Q^{\pi}(s, \pi(s))", "Q^π, averaged over the policy's own action")
def own_action_q(run: MDPRun) -> Array:
    return (run.instance.probabilities(run.output("policy")) * policy_q.compute(run)).sum(axis=1)


@mdp_quantity(
    "inverse_norm",
    r"\|(I - \gamma P^{\pi})^{-1}\|_\infty",
    "the inverse's largest sum of absolute values along a row",
    size=lambda run: 1 / (1 - run.instance.gamma) ** 2,
)
def inverse_norm(run: MDPRun) -> Array:
    chain = _pair_chain(run)
    count = len(chain)
    columns = np.broadcast_to(chain[:, :, None], (count, count, *chain.shape[1:]))
    identity = np.eye(count, dtype=int).reshape(count, count, *[1] * len(run.setup.batch))
    return abs(discounted_sum(columns, run.instance.gamma, identity)).sum(axis=1).max(axis=0)
