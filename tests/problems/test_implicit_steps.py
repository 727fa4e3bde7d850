"""Each family's prox, mirror step, line search and error, against its definition."""

import numpy as np
import pytest
from scipy.optimize import minimize

from tightbound import ClaimError, Theorem, check, get, in_expectation, worst_case
from tightbound.core.errors import NotOfferedError
from tightbound.problems import (
    Cocoercive,
    Composite,
    Constrained,
    Convex,
    ConvexSet,
    FiniteSum,
    Inexact,
    Kernel,
    LipschitzConvex,
    Minus,
    Monotone,
    Noisy,
    Nonexpansive,
    PolyakLojasiewicz,
    RelativelySmooth,
    RestrictedSecant,
    SmoothConvex,
    SmoothStronglyConvex,
    SumOf,
    distance,
    gap,
)
from tightbound.symbols import L, R, T, mu
from tightbound.verification.search.space import generic_examples
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import Runner

STRONG = SmoothStronglyConvex(2, 0.5, 1)
RELATIVE = SumOf(1, f=RelativelySmooth(2), X=ConvexSet(holds_start=True), h=Kernel())


def runs(given, count=24):
    theorem = Theorem("a", given=given, measure=distance, bound=1)
    runner = Runner(theorem)
    with isolated():
        found = [runner.run(e).run for e in generic_examples(theorem, count) if runner.admits(e)]
    assert len(found) > count / 4
    return found


def offered(given, ask):
    found = []
    for run in runs(given):
        try:
            found.append((run.f, ask(run.f)))
        except NotOfferedError:
            continue
    assert len(found) >= 4
    return found


def assert_least(cost, y, project=lambda z: z):
    moves = (
        np.random.default_rng(0).standard_normal((40, len(y))) * np.geomspace(1e-3, 1, 40)[:, None]
    )
    assert cost(y) <= min(cost(project(y + move)) for move in moves) + 1e-9 * (1 + abs(cost(y)))


@pytest.mark.parametrize(
    "given",
    [
        Cocoercive(L, R),
        PolyakLojasiewicz(L, mu),
        RestrictedSecant(L, mu, R),
        RELATIVE,
        SumOf(R, f=LipschitzConvex(L), g=Minus(SmoothConvex(mu)), X=ConvexSet(D=1)),
        SumOf(R, A=Monotone(mu=mu, L=L), B=Cocoercive(L), X=ConvexSet(), Y=ConvexSet()),
        FiniteSum(Composite(SmoothConvex(L, R))),
        Noisy(Composite(SmoothConvex(L, R)), 1),
    ],
    ids=repr,
)
def test_every_family_is_in_its_class(given):
    with isolated():
        assert not [broken for run in runs(given, 40) for broken in given.audit(run)]


@pytest.mark.parametrize("given", [SmoothConvex(2, 1), STRONG, LipschitzConvex(2, 1)], ids=repr)
def test_every_convex_class_has_a_prox(given):
    for f, y in offered(given, lambda f: f.prox(f.start, 0.7)):
        assert_least(lambda z, f=f: 0.7 * f.gap(z) + (z - f.start) @ (z - f.start) / 2, y)


@pytest.mark.parametrize("given", [Nonexpansive(1, 0.9), Cocoercive(2, 1)], ids=repr)
def test_a_resolvent_solves_its_equation(given):
    for A, y in offered(given, lambda A: A.resolvent(A.start, 0.7)):
        np.testing.assert_allclose(y + 0.7 * A.grad(y), A.start, atol=1e-11)


def test_a_terms_prox_solves_its_equation():
    for f, y in offered(FiniteSum(Composite(STRONG)), lambda f: f.term(0).prox(f.start, 0.7)):
        np.testing.assert_allclose(y + 0.7 * f.term_grad(y, 0), f.start, atol=1e-10)


def test_a_mirror_step_is_the_least_point_of_its_set():
    def step(whole):
        return whole.part({**whole.offered["h"], 1: 1}).argmin(whole.h.grad(whole.start) - 0.3)

    for whole, y in offered(RELATIVE, step):
        assert whole.X.feasible.violation(y) < 1e-12
        cost = lambda z, f=whole: f.h.divergence(z, f.start) + 0.3 * z.sum()  # noqa: E731
        assert_least(cost, y, whole.X.project)


def test_a_bregman_prox_step_is_least_at_a_kink_too():
    given = SumOf(1, f=Convex(), h=Kernel())
    for whole, y in offered(given, lambda f: f.part({0: 0.7, 1: 1}).argmin(f.h.grad(f.start))):
        assert_least(lambda z, f=whole: 0.7 * f.f.gap(z) + f.h.divergence(z, f.start), y)


def test_a_span_search_agrees_with_scipy():
    def directions(f):
        return np.array([f.grad(f.start), np.cos(f.start), 2 * f.grad(f.start)])

    for f, y in offered(STRONG, lambda f: f.line_search(f.start, [*directions(f)])):
        least = minimize(lambda c, f=f: f.gap(f.start + c @ directions(f)), np.zeros(3), tol=1e-12)
        assert f.gap(y) == pytest.approx(least.fun, abs=1e-9)


def test_an_error_stays_within_its_limit():
    for run in runs(Inexact(STRONG, 0.3, 0.2)):
        f, x = run.f, run.f.start
        for call in range(2):
            g, y = f.grad(x), f.errors.prox(call, f, x, 0.7) if f.shape.prox else None
            e = f.errors.grad(call, g) - g
            assert e @ e <= 0.09 * g @ g + 0.04 + 1e-12
            if y is not None:
                e = y + 0.7 * f.grad(y) - x
                assert e @ e <= 0.09 * (y - x) @ (y - x) + 0.04 + 1e-9


def test_an_absolute_error_has_its_closed_form():
    run = {"algorithm": get("gd.smooth").algorithm, "params": {"step": 0.5}, "at": {T: 2}}
    theorem = Theorem("a", given=Inexact(STRONG, absolute=0.2), **run, measure=distance, bound=9)
    (case,) = worst_case(theorem).worst_case
    truth = 0.75**2 + 0.1 * (1 + 0.75)
    assert (case.attained, case.certified) == pytest.approx((truth, truth), rel=2e-6)


@pytest.mark.parametrize(
    ("outside", "inside"),
    [
        (lambda: Composite(FiniteSum(STRONG)), lambda: FiniteSum(Composite(STRONG))),
        (lambda: Constrained(Noisy(STRONG, 1)), lambda: Noisy(Constrained(STRONG), 1)),
    ],
)
def test_wrappers_compose_in_either_order(outside, inside):
    assert (repr(outside()), outside().assumptions()) == (repr(inside()), inside().assumptions())


@pytest.mark.slow
def test_plain_code_that_takes_prox_steps_is_searched_on_the_families_that_have_one():
    def implicit(f, x, step):
        while True:
            x = f.prox(x, step)
            yield x

    run = {"given": SmoothConvex(L, R), "algorithm": implicit, "params": {"step": 1 / L}}
    theorem = Theorem("a", **run, measure=gap, bound=L * R**2 / (4 * T + 2))
    assert check(theorem, effort="quick", proof="none").verdict == "upheld"
    assert check(theorem.replace(bound=L * R**2 / (4 * T + 3)), effort="quick").verdict == "refuted"


def test_a_worst_case_over_terms_is_for_a_stated_number_of_them():
    theorem = get("lit.sgd.interpolating")
    plain = {"algorithm": theorem.algorithm, "params": {"step": 0.5}, "holds": in_expectation}
    result = worst_case(Theorem("a", given=FiniteSum(STRONG), **plain, measure=gap, bound=9))
    assert "depends on n" in result.reason


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: SumOf(R, f=RelativelySmooth(L), g=Convex()), "beside a Kernel"),
        (lambda: SumOf(R, f=Convex(), g=PolyakLojasiewicz(L, mu)), "use one such as"),
        (lambda: Theorem("a", given=ConvexSet(), measure=gap, bound=1), "only a part"),
        (lambda: Minus(Monotone()), "Minus takes"),
        (lambda: Inexact(STRONG), "needs a limit"),
        (lambda: Inexact(STRONG, 0.1, of="value"), "unknown kind of answer"),
    ],
)
def test_a_malformed_class_is_refused(make, words):
    with pytest.raises(ClaimError, match=words):
        make()
