"""A class that a user states by its conditions gets no certificate that it has not earned."""

import numpy as np
import pytest

from tightbound import ClaimError, Condition, Interpolation, Theorem, check, get, worst_case
from tightbound.algorithms.descent import gradient_descent
from tightbound.problems import (
    Constrained,
    FunctionClass,
    Monotone,
    Shape,
    SmoothConvex,
    UnitOperator,
    distance,
)
from tightbound.symbols import L, R, T, mu


def parabola(draw, half=0.5):
    c, start = draw.fraction("c"), draw.uniform("start", -1, 1, 1, simplest=1)
    return Shape(lambda u: half * c * u[0] ** 2, lambda u: c * u, start, "c u²/2")


def stated(inequality, family=parabola, **constants):
    class Own(FunctionClass):
        interpolation = Interpolation("own", [Condition("{x: 1}", inequality, at_solution=True)])
        families = {"parabola": family}  # noqa: RUF012

    given = Own(L=1, R=0.5, **constants)
    run = {"algorithm": gradient_descent, "params": {"step": 3}, "at": {T: 1}, "budget": 0.05}
    return Theorem("own", given=given, measure=distance, bound=10, **run)


def inwards(a, b, L, delta):
    return a.answer @ a.answer, L * (a.answer @ (a.x - b.x)) + delta - 1


def test_a_constant_term_of_zero_leaves_the_units_right():
    (case,) = worst_case(stated(inwards, delta=1)).worst_case
    assert (case.attained, case.certified) == pytest.approx((1, 1), rel=1e-5)


def test_a_condition_that_hangs_on_the_level_of_f_gets_no_certificate():
    assert not worst_case(stated(lambda a, b: (a.value, 1e9))).worst_case


def test_a_gradient_is_compared_with_values_that_no_condition_reads():
    result = check(stated(inwards, lambda draw: parabola(draw, half=1), delta=1), effort="quick")
    assert "gradient is not that of the value" in result.reason


def test_a_class_that_is_defined_by_its_minimiser_takes_no_constraint():
    with pytest.raises(ClaimError, match="moves the minimiser"):
        Constrained(stated(inwards, delta=1).given)


def test_a_constant_that_is_only_called_mu_is_no_strong_convexity():
    class Named(SmoothConvex):
        def __init__(self):
            FunctionClass.__init__(self, L=L, R=R, mu=mu)

    theorem = get("gd.smooth").replace(given=Named(), at={T: 1, mu: 1})
    assert worst_case(theorem).worst_case[0].certified == pytest.approx(1 / 6, rel=1e-5)


@pytest.mark.parametrize(
    ("apply", "resolvent"),
    [
        (lambda u: u / 2, lambda u, t: u / (1 - t / 2)),
        (lambda u: (u + 1) / 2, lambda u, t: (u - t / 2) / (1 + t / 2)),
    ],
    ids=["another resolvent", "another zero"],
)
def test_an_operators_resolvent_and_zero_are_audited(apply, resolvent):
    class Own(Monotone):
        families = {"own": lambda draw, m: UnitOperator(apply, resolvent, np.ones(1), "", {})}  # noqa: RUF012

    theorem = get("lit.monotone.proximal-point").replace(given=Own(R), at={T: 2}, budget=0.05)
    assert "left its class" in check(theorem, effort="quick").reason
