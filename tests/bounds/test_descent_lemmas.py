"""Directions, Newton's method, and what proofs read off a run, against worked numbers."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

import tightbound
from tightbound import assert_refuted, assert_upheld, check
from tightbound.algorithms.descent import accelerated_gradient_descent, gradient_descent
from tightbound.algorithms.directions import negative_gradient, steepest_l1, steepest_l2
from tightbound.algorithms.newton import newton
from tightbound.bounds.classes.along_run import estimate, least_estimate, wander
from tightbound.core.draw import Draw
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.problems import LipschitzConvex, SmoothStronglyConvex, gap, gradient_norm
from tightbound.problems.lemmas import Points, y
from tightbound.symbols import B, L, R, mu


def run(problem, family, values, algorithm, steps, arguments, **constants):
    values = {name: np.array(value, float) for name, value in values.items()}
    sizes = {"d": len(values["start_direction"])}
    instance = problem.build(family, Draw(sizes, values), **constants)
    return problem.run(Setup(instance, {}, steps, algorithm, arguments, constants=constants))


def test_the_directions_for_three_four():
    g = np.array([3.0, 4.0])
    assert steepest_l2(g) == pytest.approx([-0.6, -0.8])
    assert steepest_l1(g).tolist() == [0, -1]
    assert g @ negative_gradient(g) == -25


@pytest.mark.parametrize("g", [[2, -5, 1], [3, -3], [0, 0], [-1e-9]])
def test_the_l1_direction_solves_the_linear_program(g):
    g = np.array(g, float)
    best = linprog(np.concatenate([g, -g]), A_ub=np.ones((1, 2 * len(g))), b_ub=[1])
    assert abs(steepest_l1(g)).sum() <= 1
    assert g @ steepest_l1(g) == pytest.approx(best.fun, abs=1e-8)


def test_a_users_direction_is_checked():
    lemma = tightbound.get("steepest.l1").part("slope").replace(at={"d": 2})
    assert_refuted(lemma.replace(algorithm=lambda g: -np.sign(g) * (abs(g) == abs(g).max())))
    result = check(lemma.replace(algorithm=lambda g: 1.0))
    assert result.verdict == "error"
    assert "return an array of reals of shape" in result.reason


def quadratic(matrix):
    return SimpleNamespace(grad=lambda x: matrix @ x, hessian=lambda x: matrix)


def test_newton_solves_the_handouts_example_exactly():
    f = quadratic(np.array([[Fraction(1, 50), 0], [0, Fraction(200)]]))
    start = np.array([Fraction(-10), Fraction(-1, 10)])
    assert f.grad(start).tolist() == [Fraction(-1, 5), -20]
    assert next(newton(f, start, 1)).tolist() == [0, 0]


def test_newtons_step_matches_lapack():
    rng = np.random.default_rng(0)
    root, g = rng.standard_normal((6, 6)), rng.standard_normal(6)
    f = SimpleNamespace(grad=lambda x: g, hessian=lambda x: root @ root.T)
    assert next(newton(f, np.zeros(6), 0.5)) == pytest.approx(
        -np.linalg.solve(root @ root.T, g) / 2
    )


def test_a_damped_newton_step_falls_short():
    lemma = tightbound.get("newton.quadratic").part("any-quadratic")
    assert_refuted(lemma.replace(params={"step": 1 - 1e-9}))


def test_a_fixed_step_cycles_on_a_huber_function():
    values = {"delta": 0.1, "start_direction": [1]}
    ran = run(
        LipschitzConvex(B, R), "rounded-l1", values, gradient_descent, 3, {"step": 0.75}, L=1, R=1
    )
    assert ran.iterates.ravel() == pytest.approx([1, 0.25, -0.5, 0.25])
    assert [gap.compute(ran.upto(t)) for t in range(4)] == pytest.approx([0.95, 0.2, 0.45, 0.2])
    assert wander.compute(ran) == pytest.approx(0.75)


def test_the_cycle_that_is_found_is_exact():
    witness = assert_upheld(tightbound.get("gd.last-not-best:cycles")).witness
    assert witness.confirmed == "rerun in exact rationals"
    assert witness.measured > witness.bound


def test_short_steps_on_a_smooth_function_never_overshoot():
    lemma = tightbound.get("gd.last-not-best").part("overshoots")
    smooth = lemma.replace(given=SmoothStronglyConvex(L, mu, R), params={"step": "h/L"})
    assert check(smooth, effort="quick").verdict == "inconclusive"


def test_steps_with_a_finite_sum_stop_short():
    problem, steps = SmoothStronglyConvex(L, mu, R), {"step": lambda t: 2.0**-t}
    ran = run(
        problem, "quadratic", {"start_direction": [1]}, gradient_descent, 60, steps, L=1, mu=1, R=1
    )
    assert gradient_norm.compute(ran) == pytest.approx(0.288788, abs=1e-6)
    limit = tightbound.get("gd.fixed-point").part("limit")
    assert_refuted(limit.replace(bound=2 * L * wander, at={"T": 2}))


def test_the_sum_of_the_vanilla_analysis_is_an_identity_of_this_step_only():
    identity = tightbound.get("gd.vanilla").part("sum")
    assert_refuted(identity.replace(params={"step": "1.000001*eta"}, at={"T": 2}))


def test_the_estimate_sequence_matches_its_recurrence():
    constants = {"L": 9.0, "mu": 1.0, "R": 2.0}
    values = {
        "start_direction": [1, -0.5],
        "delta": [0.1, 0.3],
        "shift": [1, 2],
        "level": 3,
        "y_radius": 0.5,
    }
    ran = run(
        Points(SmoothStronglyConvex(L, mu, R)),
        "huber",
        values,
        accelerated_gradient_descent,
        4,
        {"step": 1 / 9, "momentum": 0.5},
        **constants,
    )
    f = ran.f

    def phi(point):
        value = f(f.start) + np.sum((point - f.start) ** 2) / 2
        for x, g in ran.queries:
            value = 2 / 3 * value + (f(x) + g @ (point - x) + np.sum((point - x) ** 2) / 2) / 3
        return value

    scope = Scope({}, run=ran)
    assert scope.value(estimate(y)) == pytest.approx(phi(f.y))
    assert scope.value(least_estimate) == pytest.approx(minimize(phi, f.start).fun)


def test_without_momentum_the_estimate_sequence_falls_below_the_value():
    assert_refuted(
        tightbound.get("agd.estimate-lower").replace(params={"momentum": 0}, at={"T": 20})
    )
