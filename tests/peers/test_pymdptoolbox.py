from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from mdptoolbox import mdp as toolbox

from tightbound import Theorem, check
from tightbound.algorithms.planning import policy_iteration, value_iteration
from tightbound.problems.markov.classes import A, FiniteMDP, S
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.measures import policy_loss
from tightbound.problems.markov.optimum import optimum
from tightbound.strategies import instances
from tightbound.symbols import epsilon, gamma

PLAIN = FiniteMDP(S, A, gamma, normalised=False)


def solved(solver, mdp, *arguments, **options):
    solving = solver(mdp.P.swapaxes(0, 1), mdp.r, mdp.gamma, *arguments, **options)
    solving.run()
    return solving


def is_degenerate(mdp):
    """Its value iteration takes the logarithm of zero here, where the best reward is optimal."""
    return np.ptp(mdp.r.max(axis=1)) < 1e-12 or mdp.P.min(axis=(0, 1)).sum() > 1 - 1e-12


# Most of the simple instances are degenerate.
@settings(max_examples=80, suppress_health_check=[HealthCheck.filter_too_much])
@given(instances(PLAIN))
def test_value_iteration_agrees_sweep_for_sweep(mdp):
    assume(not is_degenerate(mdp))
    theirs = solved(toolbox.ValueIteration, mdp, 1e-6)
    from_zero = replace(mdp, initial_values=np.zeros(mdp.states))
    *_, ours = islice(value_iteration(from_zero), theirs.iter)
    assert ours["values"] == pytest.approx(theirs.V, abs=1e-10)


@settings(max_examples=80)
@given(instances(PLAIN))
def test_policy_iteration_and_the_optimum_agree(mdp):
    theirs = solved(toolbox.PolicyIteration, mdp, max_iter=50)
    *_, ours = islice(policy_iteration(mdp), 50)
    assert ours["values"] == pytest.approx(theirs.V, abs=1e-9)
    assert optimum(mdp).values == pytest.approx(theirs.V, abs=1e-9)
    assert mdp.evaluate(theirs.policy) == pytest.approx(theirs.V, abs=1e-9)


def epsilon_optimal(solver, extra_sweeps=0):
    def solve(mdp, epsilon):
        if is_degenerate(mdp):
            yield mdp.r.argmax(axis=1)
            return
        solving = solver(mdp.P.swapaxes(0, 1), mdp.r, mdp.gamma, epsilon)
        solving.max_iter += extra_sweeps
        solving.run()
        yield solving.policy

    return Theorem(
        "epsilon-optimal",
        given=PLAIN,
        algorithm=solve,
        steps=1,
        ranges={epsilon: (1e-6, 1)},
        measure=policy_loss,
        bound=epsilon,
    )


def test_its_gauss_seidel_solver_returns_a_policy_worse_than_epsilon():
    assert check(epsilon_optimal(toolbox.ValueIterationGS)).verdict == "refuted"


def test_its_plain_solver_caps_its_sweeps_one_too_early():
    mdp = MDP(P=np.eye(2)[[[1, 0], [0, 0]]], r=np.array([[0.42, 0.43], [0, 0.57]]), gamma=0.3)
    returned = solved(toolbox.ValueIteration, mdp, 0.02)
    assert returned.max_iter == 1
    assert max(optimum(mdp).values - mdp.evaluate(returned.policy)) == pytest.approx(16 / 455)
    assert check(epsilon_optimal(toolbox.ValueIteration, extra_sweeps=1)).verdict == "upheld"
