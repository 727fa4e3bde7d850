"""Reverse mode against closed forms, and the power of the generated programs to find its faults."""

from fractions import Fraction

import numpy as np
import pytest

import tightbound
from tightbound import assert_refuted, assert_upheld
from tightbound.algorithms.autodiff import Variable, reverse_mode
from tightbound.bounds.classes.programs import weighted_residuals
from tightbound.core import arithmetic


def test_the_handouts_example():
    def f(v):
        return v[0] ** 2 * v[1] + v[1] + 2

    point = np.array([Fraction(3), Fraction(4)])
    assert f(point) == 42
    assert reverse_mode(f, point).tolist() == [24, 10]


def test_constants_on_either_side_stay_exact():
    def f(v):
        return 3 / v[0] + (1 - v[1]) / 7 + 2 * v[0] ** 0

    gradient = reverse_mode(f, np.array([Fraction(2), Fraction(5), Fraction(1)]))
    assert gradient.tolist() == [Fraction(-3, 4), Fraction(-1, 7), 0]


def test_a_long_chain_needs_no_recursion_and_no_walk_of_every_path():
    def f(v):
        value = v[0]
        for _ in range(5000):
            value = (value + value) / 2
        return value

    assert reverse_mode(f, np.array([1.0])) == 1


FAULTS = {
    "cos": lambda s: Variable(s.tape, arithmetic.cos(s.value), (s, arithmetic.sin(s.value))),
    "sin": lambda s: Variable(
        s.tape, arithmetic.sin(s.value), (s, arithmetic.cos(s.value) * 1000001 / 1000000)
    ),
    "exp": lambda s: Variable(s.tape, arithmetic.exp(s.value), (s, s.value)),
    "log": lambda s: Variable(s.tape, arithmetic.log(s.value), (s, 1)),
    "__pow__": lambda s, n: Variable(s.tape, s.value**n, (s, n * s.value**n)),
    "__neg__": lambda s: Variable(s.tape, -s.value, (s, 1)),
}


@pytest.mark.parametrize("rule", FAULTS)
def test_a_wrong_rule_is_found(rule, monkeypatch):
    monkeypatch.setattr(Variable, rule, FAULTS[rule])
    assert_refuted(tightbound.get("autodiff.reverse:any-program"), effort="quick")


def test_overwriting_an_adjoint_is_found():
    def overwriting(f, x):
        tape = []
        inputs = [Variable(tape, entry) for entry in x]
        f(inputs).adjoint = 1
        for variable in reversed(tape):
            for source, slope in variable.sources:
                source.adjoint = variable.adjoint * slope
        return [variable.adjoint for variable in inputs]

    lemma = tightbound.get("autodiff.reverse").part("any-program")
    assert_refuted(lemma.replace(algorithm=overwriting), effort="quick")


def test_a_users_complex_step_gives_the_regression_gradient():
    def complex_step(f, x):
        return [f(x + 1e-30j * axis).imag / 1e-30 for axis in np.eye(len(x))]

    lemma = tightbound.get("regression.gradient").part("sum")
    assert_upheld(lemma.replace(algorithm=complex_step), effort="quick")
    assert_refuted(lemma.replace(bound=-weighted_residuals), effort="quick")
