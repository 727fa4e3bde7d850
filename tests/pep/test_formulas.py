"""Measures, starts and side conditions that are formulas in values and inner products."""

from dataclasses import replace

import numpy as np
import pytest
from sympy import Rational

from tightbound import Quantity, Theorem, check, get, in_expectation, worst_case
from tightbound.algorithms.descent import gradient_descent
from tightbound.pep.certificate import recheck
from tightbound.pep.checker import RejectedError
from tightbound.problems import (
    Composite,
    Constrained,
    FiniteSum,
    Inexact,
    Points,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    distance,
    first,
    gap,
    gradient_norm,
    squared_gradients,
    state,
)
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.problems.lemmas import f, grad, minimiser, minimum, vs, x, y
from tightbound.symbols import T, dot, n, norm, previous, total
from tightbound.verification.replay import replay

STRONG = SmoothStronglyConvex(2, Rational(1, 2), 3)


def descent(measure, bound=10**6, steps=2, **changes):
    run = {"given": STRONG, "algorithm": gradient_descent, "params": {"step": 0.5}, **changes}
    return Theorem("a", measure=measure, bound=bound, at={T: steps}, budget=0.05, **run)


def interval(theorem):
    (case,) = worst_case(theorem).worst_case
    return case.attained, case.certified


def away(run):
    return run.x - run.f.minimiser


@pytest.mark.parametrize(
    "square",
    [
        lambda run: away(run) @ away(run),
        lambda run: np.dot(away(run), away(run)),
        lambda run: np.sum(away(run) ** 2),
        lambda run: (away(run) * away(run)).sum(),
        lambda run: np.linalg.norm(away(run)) ** 2,
        lambda run: np.linalg.norm(run.iterates - run.f.minimiser, axis=1)[-1] ** 2,
    ],
)
def test_any_way_of_writing_a_square_is_solved(square):
    truth = 9 * 0.75**4
    assert interval(descent(Quantity("q", square))) == pytest.approx((truth, truth), rel=2e-6)


@pytest.mark.parametrize(
    ("read", "words"),
    [
        (lambda run: run.x @ run.x, "where x* lies"),
        (lambda run: run.f(run.x), "level of f"),
        (lambda run: away(run)[0] ** 2, "entries"),
        (lambda run: (away(run) @ away(run)) ** 0.5 + run.f(run.x) - run.f.minimum, "not linear"),
        (lambda run: run.f.radius * (away(run) @ away(run)), "uses radius"),
        (lambda run: abs(away(run) @ run.f.grad(run.x)), "inner product"),
        (lambda run: (run.f(run.x) - run.f(run.f.start)) ** 2, "values of f"),
    ],
)
def test_a_quantity_that_is_no_such_formula_is_told_why(read, words):
    result = worst_case(descent(Quantity("q", read)))
    assert (result.verdict, result.worst_case) == ("inconclusive", [])
    assert words in result.reason


def test_a_quantity_that_swallows_a_refusal_is_not_solved():
    def careful(run):
        try:
            return 1e3 if run.x[0] > 1e9 else away(run) @ away(run)
        except Exception:
            return away(run) @ away(run)

    assert not worst_case(descent(Quantity("q", careful))).worst_case


def test_a_side_condition_is_part_of_the_program():
    # From ‖∇f‖ ≤ 1/2 the start is within 1 of x*, and each step then contracts by 3/4.
    theorem = descent(distance**2, where=gradient_norm.of(first) <= 0.5)
    assert interval(theorem) == pytest.approx((0.75**4, 0.75**4), rel=2e-6)


def test_terms_of_the_bound_that_read_the_run_are_taken_off_the_measure():
    # With a step of 1/L the gradient vanishes at once on the steepest parabola.
    theorem = descent(squared_gradients, 1 + gap.of(first), steps=1)
    (case,) = worst_case(theorem).worst_case
    assert (case.less, case.bound) == ("gap.of(first)", 1)
    assert (case.attained, case.certified) == pytest.approx((36 - 9, 36 - 9), rel=2e-6)


def test_a_multiple_of_something_that_may_be_negative_is_not_certified():
    """It is at most once that, and so would seem to be at most twice that."""
    change = gap - gap.of(first) + distance.of(first) ** 2 / 2
    result = worst_case(descent(change - distance**2, 2 * change, steps=1))
    assert not any(case.within_bound for case in result.worst_case)
    assert result.verdict != "upheld"


def test_a_lemma_without_an_algorithm_has_a_worst_case():
    change = grad(x) - grad(y)
    sides = {"measure": norm(change) ** 2, "bound": 1.98 * dot(change, x - y)}
    lemma = Theorem("a", given=Points(SmoothConvex(2, 1)), **sides)
    result = worst_case(lemma)
    assert result.worst_case[0].attained == pytest.approx(2, rel=2e-6)
    assert replay(lemma, result.witness).verdict == "refuted"


def test_a_potential_lemma_that_holds_only_on_reachable_states_fails_from_any():
    def momentum(f, x, z):
        yield {"x": x - f.grad(z) / 2, "z": x}

    def lemma(z):
        given = {"given": Points(STRONG), "algorithm": momentum, "params": {"z": z}, "steps": 1}
        return Theorem("a", **given, measure=gap, bound=previous(gap), budget=0.05)

    assert check(lemma(x), effort="quick", proof="none").verdict == "upheld"
    assert check(lemma(y), effort="quick").verdict == "refuted"


def test_yielded_values_and_vectors_are_read():
    def noting(f, x):
        while True:
            x, before = x - f.grad(x) / 2, x
            yield {"x": x, "fall": f(before) - f(x), "move": x - before}

    theorem = descent(norm(state("move")) ** 2, state("fall"), 1, algorithm=noting, params={})
    theorem = theorem.replace(given=Smooth(2, 3))
    assert interval(theorem) == pytest.approx((1, 1), rel=2e-6)  # the descent lemma


@pytest.mark.parametrize(
    "change",
    [
        lambda problem: problem["metric"]["formulas"][0]["products"][0].__setitem__(0, 2.0),
        lambda problem: problem["metric"].update(unit=1e-3),
        lambda problem: problem["metric"]["formulas"][0]["values"][0].__setitem__(1, 7),
        lambda problem: problem["metric"]["formulas"][0]["products"][0][1].extend([1.0] * 9),
        lambda problem: problem["metric"]["formulas"][0].update(constant=float("nan")),
        lambda problem: problem.pop("where"),
    ],
)
def test_a_certificate_whose_formulas_were_changed_is_rejected(change):
    measure = f(x) - f(minimiser) + norm(x - minimiser) ** 2
    theorem = descent(measure, where=gradient_norm.of(first) <= 0.5)
    (case,) = worst_case(theorem).worst_case
    assert "its formula ≤" in recheck(case.proof, case.certified, NAMED)
    change(case.proof.problem)
    with pytest.raises(RejectedError):
        recheck(replace(case.proof), case.certified, NAMED)


@pytest.mark.parametrize(
    ("id", "at", "column"),
    [
        ("inexact-gradient", {"T": 2, "epsilon": 0.1}, "errors"),
        ("span-search", {"T": 2}, "values"),
        ("bregman.gradient", {"T": 2}, "answers 3"),
        ("projections.alternating", {"T": 2}, "answers"),
        ("online.gradient-descent", {"T": 2}, "answers"),
        ("sgd.interpolating", {"n": 2, "h": 0.5}, "values"),
    ],
)
def test_each_kind_of_table_refutes_until_it_is_changed(id, at, column):
    theorem = get(f"lit.{id}").replace(at=at)
    theorem = theorem.replace(bound=theorem.claim.bound / 10)
    witness = worst_case(theorem).witness
    assert (witness.instance.family, replay(theorem, witness).verdict) == ("table", "refuted")
    witness.instance.values[column] = (1.1 * np.array(witness.instance.values[column])).tolist()
    assert replay(theorem, witness).verdict == "inconclusive"


def test_a_composites_gradient_is_that_of_its_smooth_part():
    def proximal_gradient(f, x, step):
        while True:
            x = f.prox(x - step * f.grad(x), step)
            yield x

    # The start may minimise f and not f + h, so no multiple of its gradient is a bound.
    bound, given = 100 * gradient_norm.of(first), Composite(STRONG)
    result = worst_case(descent(distance, bound, 1, given=given, algorithm=proximal_gradient))
    assert result.verdict != "upheld"
    assert not any(case.within_bound for case in result.worst_case)
    shrinks = descent(gradient_norm, gradient_norm.of(first), 1, given=given)
    assert interval(shrinks)[1] == pytest.approx(1 - 0.5 * 0.5, rel=1e-5)


def test_the_norm_of_rows_is_not_taken_for_one_number():
    given, where = Points(STRONG, 2), norm(vs) <= 1
    result = worst_case(Theorem("a", given=given, measure=norm(total(vs)), bound=1.5, where=where))
    assert result.verdict != "upheld"
    assert not any(case.within_bound for case in result.worst_case)


def test_one_value_of_a_whole_number_in_the_class_does_not_stand_for_all():
    theorem = descent(distance, 3, 1, given=Inexact(STRONG, absolute=n), ranges={n: (1, 5)})
    assert "not all n were solved" in worst_case(theorem).reason


def test_a_second_point_lies_in_the_set():
    given = Points(Constrained(SmoothConvex(3, 2)))
    below = Theorem("a", given=given, measure=minimum - f(y), bound=0.01, budget=0.05)
    assert interval(below)[1] == pytest.approx(0, abs=1e-5)


@pytest.mark.slow
def test_a_random_method_skips_the_families_that_have_no_prox():
    def stochastic_proximal_point(f, x):
        while True:
            x = f.prox(x, 0.5, f.sample())
            yield x

    theorem = Theorem(
        "a",
        given=FiniteSum(SmoothStronglyConvex(4, 1, 2), agreeing=True),
        algorithm=stochastic_proximal_point,
        measure=distance**2,
        bound=1.78,  # R² / (1 + μ/2)² is 16/9
        at={T: 1, n: 2},
        holds=in_expectation,
        budget=0.1,
    )
    assert check(theorem, effort="quick").verdict == "upheld"
