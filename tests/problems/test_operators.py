"""Monotone operators against closed forms, and a user's subclass against its parent."""

import numpy as np
import pytest

from tightbound import ClaimError, Condition, Interpolation, Theorem, check, get, worst_case
from tightbound.problems import Monotone, SmoothConvex, UnitOperator, distance, gap, move
from tightbound.symbols import L, R, T, mu
from tightbound.verification.search.space import generic_examples
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.judge import Judge


def proximal_point(A, x, step):
    while True:
        x = A.resolvent(x, step)
        yield x


def forward(A, x, step):
    while True:
        x = x - step * A(x)
        yield x


PROXIMAL = Theorem(
    "proximal",
    given=Monotone(R),
    algorithm=proximal_point,
    params={"step": 1},
    measure=move**2,
    bound=R**2 / T,
    at={T: (1, 5)},
    budget=0.1,
)


@pytest.mark.parametrize("steps", [2, 5])
def test_the_proximal_point_method_has_the_worst_case_of_gu_and_yang(steps):
    (case,) = worst_case(PROXIMAL.replace(at={T: steps}, budget=0.5)).worst_case
    exact = (1 - 1 / steps) ** (steps - 1) / steps  # 0.08192 after five steps
    assert case.attained <= exact * (1 + 1e-9)
    assert exact <= case.certified
    assert [case.attained, case.certified] == pytest.approx([exact, exact], rel=1e-4)


def test_the_search_breaks_a_bound_that_is_too_small():
    assert check(PROXIMAL.replace(bound=R**2 / (3 * T)), effort="quick").verdict == "refuted"


def test_forward_steps_contract_only_with_strong_monotonicity():
    strong = PROXIMAL.replace(
        given=Monotone(R, mu, L),
        algorithm=forward,
        params={"step": mu / L**2},
        measure=distance**2,
        bound=R**2 * (1 - mu**2 / L**2) ** T,
    )
    (case,) = worst_case(strong.replace(at={T: 2})).worst_case
    assert case.certified == pytest.approx(0.99**2, rel=1e-5)
    plain = PROXIMAL.replace(
        given=Monotone(R, L=L), algorithm=forward, params={"step": 0.1 / L}, measure=distance
    )
    assert check(plain.replace(bound=R), effort="quick").verdict == "refuted"


@pytest.mark.parametrize("given", [Monotone(R), Monotone(R, mu), Monotone(R, mu, L)], ids=repr)
def test_every_family_is_in_its_class_and_inverts_its_resolvent(given):
    theorem = PROXIMAL.replace(given=given)
    runner = Judge(theorem).runner
    for example in filter(runner.admits, generic_examples(theorem, 30)):
        run = runner.run(example).run
        assert not list(given.audit(run))
        y = run.f.resolvent(run.f.start, 0.7)
        np.testing.assert_allclose(y + 0.7 * run.f(y), run.f.start, rtol=1e-7)


def test_the_audit_catches_a_family_that_is_not_monotone():
    def repelling(draw, m):
        return UnitOperator(lambda u: -u / 2, lambda u, t: u / (1 - t / 2), np.ones(1), "−u/2", {})

    class Careless(Monotone):
        families = {"repelling": repelling}  # noqa: RUF012

    result = check(PROXIMAL.replace(given=Careless(R)), effort="quick")
    assert result.verdict == "error"
    assert '"A is monotone." fails' in result.reason


def test_an_operator_has_no_gap():
    with pytest.raises(ClaimError, match="no gap"):
        check(PROXIMAL.replace(measure=gap), effort="quick")


def test_a_class_of_ones_own_is_certified_from_its_conditions():
    def cocoercive(a, b, L):
        change = a.answer - b.answer
        return change @ change, L * (change @ (a.x - b.x))

    class Cocoercive(Monotone):
        interpolation = Interpolation("cocoercive", [Condition("A is cocoercive.", cocoercive)])
        families = {"saturating": Monotone.families["saturating"]}  # noqa: RUF012

    theorem = PROXIMAL.replace(
        given=Cocoercive(R, L=L), algorithm=forward, params={"step": 1 / L}, at={T: 3}
    )
    (case,) = worst_case(theorem.replace(measure=distance, bound=R)).worst_case
    assert case.certified == pytest.approx(1, rel=1e-5)


def test_a_subclass_keeps_its_parents_batches_and_worst_cases():
    class Renamed(SmoothConvex):
        effort = 0.5

    theorem = get("gd.smooth.tight").replace(given=Renamed(L, R), at={T: 3})
    with isolated():
        assert Judge(theorem).runner.batched
    (case,) = worst_case(theorem).worst_case
    assert [case.attained, case.certified] == pytest.approx([1 / 14] * 2, rel=1e-5)
