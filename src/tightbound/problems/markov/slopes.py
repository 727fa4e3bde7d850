"""The terms of policy gradient, which need a distribution ρ of the first state."""

from tightbound.core.arithmetic import Array, as_float, dot
from tightbound.core.quantity import quantity
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.measures import best, largest_value, mdp_quantity, values_of_policy
from tightbound.problems.markov.run import MDPRun


def share_size(run: MDPRun) -> Array:
    """The rounding in a quotient of two shares of time, of which none is below (1 − γ) min ρ."""
    return 1 / ((1 - run.instance.gamma) ** 2 * run.instance.rho.min(axis=0))


@mdp_quantity(
    "start_value", r"V_\rho(\pi)", "the policy's value, with the first state drawn from ρ"
)
def start_value(run: MDPRun) -> Array:
    return dot(run.instance.rho, values_of_policy(run))


@mdp_quantity(
    "start_loss",
    r"V^*_\rho - V_\rho(\pi)",
    "what the policy loses against the optimum, with the first state drawn from ρ",
    at_most=largest_value,
)
def start_loss(run: MDPRun) -> Array:
    return dot(run.instance.rho, best(run).values - values_of_policy(run))


def _squared_move(run: MDPRun) -> Array:
    ends = run, run.upto(max(run.steps - 1, 0))
    after, before = (run.instance.probabilities(end.output("policy")) for end in ends)
    return ((after - before) ** 2).reshape(-1, *run.setup.batch).sum(axis=0)


squared_move = quantity(
    "squared_move",
    r"\|\pi - \pi_{\mathrm{previous}}\|^2",
    "the squared length of the last step, over all the probabilities",
    _squared_move,
    size=lambda run: as_float(_squared_move(run)) ** 0.5,
)


@mdp_quantity(
    "mismatch",
    "D",
    "the largest d*(s)/ρ(s), where d* is an optimal policy's discounted share of time in s",
    size=share_size,
)
def mismatch(run: MDPRun) -> Array:
    return (run.instance.visitation(best(run).policy) / run.instance.rho).max(axis=0)


@mdp_quantity(
    "visit_ratio",
    r"\|d^*/d^{\pi}\|_\infty",
    "how many times more an optimal policy visits some state than this policy does",
    size=share_size,
)
def visit_ratio(run: MDPRun) -> Array:
    return visits_against(run.instance, best(run).policy, run.output("policy"))


@mdp_quantity(
    "best_slope",
    r"\max_{\pi'} \langle \pi' - \pi, \nabla V_\rho(\pi) \rangle",
    "the steepest rise that the gradient promises towards any other policy",
)
def best_slope(run: MDPRun) -> Array:
    return steepest_rise(run.instance, run.instance.probabilities(run.output("policy")))


def visits_against(mdp: MDP, other: Array, policy: Array) -> Array:
    return (mdp.visitation(other) / mdp.visitation(policy)).max(axis=0)


def steepest_rise(mdp: MDP, policy: Array) -> Array:
    gradient = mdp.gradient(policy)
    return (gradient.max(axis=1) - (policy * gradient).sum(axis=1)).sum(axis=0)
