"""What is measured on a solver's output.

Without an algorithm, the "last output" is the instance's initial values or policy.
"""

from collections.abc import Callable
from typing import Any

from tightbound.core.arithmetic import Array
from tightbound.core.quantity import OfRun, Quantity, quantity
from tightbound.problems.markov.optimum import Optimum, optimum
from tightbound.problems.markov.run import MDPRun


def value_size(run: MDPRun) -> Array:
    """A solve amplifies rounding by 1/(1 − γ), and a tie that it breaks wrongly does so again."""
    return run.instance.largest_value / (1 - run.instance.gamma) ** 2


def mdp_quantity(
    name: str, latex: str, words: str, size: OfRun | None = value_size, **limits: Any
) -> Callable[[OfRun], Quantity]:
    """Makes a quantity of a function. Its rounding is that of a value, unless `size` is given."""
    return lambda compute: quantity(name, latex, words, compute, size, **limits)


def best(run: MDPRun) -> Optimum:
    found: Optimum = run.remember("optimum", lambda: optimum(run.instance))
    return found


def values_of_policy(run: MDPRun) -> Array:
    return run.remember(("V", run.last), lambda: run.instance.evaluate(run.output("policy")))


def largest_value(run: MDPRun) -> Array:
    return run.instance.largest_value


@mdp_quantity("optimal_values", "V^*", "the most that any policy gets from each state")
def optimal_values(run: MDPRun) -> Array:
    return best(run).values


@mdp_quantity("policy_values", r"V^{\pi}", "the policy's value in each state, by a linear solve")
def policy_values(run: MDPRun) -> Array:
    return values_of_policy(run)


@mdp_quantity(
    "value_error", r"\|V - V^*\|_\infty", "the largest error of the last values", at_least=0
)
def value_error(run: MDPRun) -> Array:
    return abs(run.output("values") - best(run).values).max(axis=0)


@mdp_quantity(
    "evaluation_error",
    r"\|V - V^{\pi}\|_\infty",
    "how far the last values are from those of the initial policy π",
)
def evaluation_error(run: MDPRun) -> Array:
    return abs(run.output("values") - values_of_policy(run.upto(0))).max(axis=0)


@mdp_quantity(
    "value_change",
    r"\|V - V_{\mathrm{previous}}\|_\infty",
    "the largest change that the last sweep made; the first is measured from the initial values",
)
def value_change(run: MDPRun) -> Array:
    return abs(run.output("values") - run.output("values", max(run.last - 1, 0))).max(axis=0)


@mdp_quantity(
    "policy_loss",
    r"\|V^* - V^{\pi}\|_\infty",
    "the most that the last policy loses against the optimum, from any state",
    at_most=largest_value,
)
def policy_loss(run: MDPRun) -> Array:
    return (best(run).values - values_of_policy(run)).max(axis=0)
