"""Times each iterative algorithm on one instance, for the report's Cost page."""

from bisect import bisect_left
from functools import wraps

import numpy as np
import pytest

from tightbound import get
from tightbound.algorithms.planning import policy_iteration
from tightbound.core.quantity import Quantity
from tightbound.core.symbols import T
from tightbound.verification.search.space import Space, greatest
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import Runner

EPSILON, STEPS, MOST_STEPS = 0.01, 500, 10**18
# Any other symbol is 1.
AT = {"mu": 0.01, "K": 10, "n": 4, "m": 4, "d": 8, "S": 4, "A": 3, "gamma": 0.9, "epsilon": 0.5}
AT |= {"h": 0.25, "eta": 0.1}


@wraps(policy_iteration)
def policy_iteration_again(*arguments, **keywords):
    """It ends within a few steps, and a step that is not taken costs nothing."""
    while True:
        yield from policy_iteration(*arguments, **keywords)


# By group: a name, a statement, what must fall to ε (a rate if it ends in /T), and any changes.
CASES = {
    "Convex minimisation": [
        ("subgradient descent", "subgradient.lipschitz", "gap"),
        ("gradient descent", "gd.smooth", "gap"),
        ("projected gradient descent", "pgd.smooth", "gap"),
        ("accelerated descent", "agd.smooth", "gap"),
        ("gradient descent, strongly convex", "gd.strongly-convex", "distance²"),
        ("accelerated descent, strongly convex", "agd.strongly-convex.distance", "distance²"),
        ("stochastic gradient descent", "sgd.convex", "expected gap"),
        ("random coordinate descent", "sgd.coordinate", "expected gap"),
    ],
    "Online learning": [
        ("weighted majority", "experts.weighted-majority", None),
        ("randomised weighted majority", "experts.tuned-regret", "regret/T"),
        ("Hedge", "experts.hedge", "regret/T"),
        ("online gradient descent", "online.gradient-descent", "regret/T"),
        ("perceptron", "perceptron.mistake-bound", "mistakes/T", {"at": {"gamma": 0.1}}),
    ],
    "Bandits": [
        ("explore first", "bandit.explore-first", "regret/T"),
        ("ε-greedy", "bandit.epsilon-greedy", "regret/T"),
        ("elimination", "bandit.elimination", "regret/T"),
        ("UCB", "bandit.ucb", "regret/T"),
        ("Exp3", "bandit.exp3:tuned", "regret/T"),
    ],
    "Games": [
        ("descent-ascent", "gda.diverges:at-most", None),
        ("optimistic descent-ascent", "ogda.bilinear-rate:display", "distance"),
        ("no-regret self-play", "minimax.no-regret-gap:rate", "duality gap"),
        ("optimistic multiplicative weights", "omwu.last-iterate:simplex", None),
    ],
    "Markov decision processes": [
        ("policy evaluation", "mdp.policy-evaluation:iteration", "error"),
        ("value iteration", "mdp.value-iteration", "error"),
        (
            "policy iteration",
            "mdp.policy-iteration:contracts",
            "loss",
            {"algorithm": policy_iteration_again, "bound": "gamma**(T - 1)"},
        ),
        ("policy gradient", "pg.single-agent", "loss"),
        ("independent policy gradient", "mpg.pga", "Nash gap", {"at": {"n": 2, "S": 2, "A": 2}}),
    ],
}


def one_instance(theorem, at):
    """A seeded instance of the class's last family, which is its least simple."""
    space = Space(theorem.replace(at=at), at)
    structures = (space.structure(family, {}, greatest) for family in reversed(space.families))
    structure = next(filter(None, structures))
    cube = np.random.default_rng(0).uniform(0.2, 0.8, len(structure.group))
    return space.examples(structure, cube, seed=0)


def steps_to_epsilon(bound, scope):
    """The least T from which the bound, which must be falling by then, is at most ε."""
    fixed = bound.xreplace({s: float(scope.value(s)) for s in bound.free_symbols - {T}})
    horizons = range(2, MOST_STEPS)
    found = bisect_left(horizons, True, key=lambda n: bool(fixed.subs(T, float(n)) <= EPSILON))
    return horizons[found]


@pytest.mark.parametrize(
    ("group", "case"),
    [pytest.param(group, case, id=case[1]) for group, cases in CASES.items() for case in cases],
)
def test_cost(benchmark, group, case):
    name, statement, goal, changes = (*case, {})[:4]
    id, _, part = statement.partition(":")
    theorem = get(id).part(part).replace(**changes)
    wanted = AT | changes.get("at", {})
    at = {symbol: wanted.get(symbol, 1) for symbol in theorem.symbols if symbol != "T"}
    runner, example = Runner(theorem), one_instance(theorem, at | {"T": STEPS})
    assert runner.admits(example)

    @isolated()
    def run():
        scope = runner.run(example)
        scope.value(theorem.claim.measure)  # some runs wait until they are measured
        return scope

    scope = benchmark.pedantic(run, rounds=5, warmup_rounds=1)
    timing = {"algorithm": name, "statement": id, "group": group, "steps": scope.run.setup.steps}
    if goal:
        bound = theorem.claim.bound / (T if goal.endswith("/T") else 1)
        own = " on this instance" if bound.has(Quantity) else ""
        timing["goal"] = f"{goal} ≤ {EPSILON}{own}"
        timing["steps_to_goal"] = steps_to_epsilon(bound, scope)
    benchmark.extra_info["timing"] = timing | {"at": at}
