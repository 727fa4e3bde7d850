"""The classes that no statement of a course uses."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from sympy import Rational

from tightbound import Draw, Setup
from tightbound.problems import (
    BayesianBandit,
    Compressed,
    FiniteSum,
    RelaxedSmooth,
    SampledMDP,
    Smooth,
)
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.sampled import Simulator
from tightbound.strategies import instances

CLASSES = [
    RelaxedSmooth(2, 3),
    RelaxedSmooth(2, 3, 5, convex=True),
    Compressed(Smooth(1, 1), Rational(1, 3)),
    Compressed(FiniteSum(Smooth(1, 1)), Rational(1, 3)),
    BayesianBandit(3),
    SampledMDP(2, 2, 0.5),
]


def unstarted(problem, instance):
    constants = {role: float(value) for role, value in problem.constants.items()}
    return problem.run(Setup(instance, constants, constants=constants))


@pytest.mark.parametrize("problem", CLASSES, ids=repr)
def test_the_families_stay_in_the_class(problem):
    @settings(max_examples=25)
    @given(instances(problem))
    def audit(instance):
        with np.errstate(all="ignore"):
            assert list(problem.audit(unstarted(problem, instance))) == []

    audit()


def test_a_wall_meets_the_limit_on_its_curvature_and_the_audit_knows():
    problem = RelaxedSmooth(2, 3, 1)
    f = problem.build("wall", Draw({}, {}), L0=2, L1=3, R=1)
    assert f.grad(np.array([0.5])) == pytest.approx(2 / 3 * np.expm1(1.5))
    assert "curvature" in "".join(problem.audit(unstarted(problem, replace(f, height=2.2))))


def test_samples_follow_the_transitions():
    P = np.array([[[0.25, 0.75]], [[1.0, 0.0]]])
    mdp = Simulator(MDP(P=P, r=np.zeros((2, 1)), gamma=0.5), np.random.default_rng(0))
    assert np.mean([mdp.sample() for _ in range(2000)], axis=0) == pytest.approx(
        P[..., 1], abs=0.04
    )
    assert mdp.sample(1, 0) == 0
