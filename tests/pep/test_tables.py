"""A table refutes only if it passes its class's conditions exactly, on the run at hand."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from tightbound import ClaimError, Theorem, assert_same, check, get, worst_case
from tightbound.pep.certificate import recheck
from tightbound.pep.checker import RejectedError
from tightbound.problems import (
    Composite,
    Convex,
    ConvexQuadraticGrowth,
    Monotone,
    Nonexpansive,
    SmoothConvex,
    SmoothStronglyConvex,
    SumOf,
    distance,
    gap,
    gradient_norm,
    residual,
)
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.symbols import L, R, T, mu, rho
from tightbound.verification.replay import replay
from tightbound.verification.search.space import generic_examples
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import Runner


def too_small(id):
    theorem = get(id).replace(at={T: 3})
    return theorem.replace(bound=0.99 * theorem.claim.bound)


@pytest.fixture(scope="module", params=["lit.halpern", "lit.fista.simple", "lit.proximal-point"])
def refuted(request):
    theorem = too_small(request.param)
    return theorem, worst_case(theorem)


def test_a_table_refutes_and_replays(refuted):
    theorem, result = refuted
    assert result.witness.instance.family == "table"
    assert replay(theorem, result.witness).verdict == "refuted"


@pytest.mark.parametrize("column", ["answers", "start"])
def test_a_table_that_was_changed_refutes_nothing(refuted, column):
    theorem, result = refuted
    witness = copy.deepcopy(result.witness)
    values = witness.instance.values
    values[column] = (np.array(values[column]) * (1.05 if column == "answers" else 0.95)).tolist()
    assert replay(theorem.replace(bound=0), witness).verdict == "inconclusive"


def test_a_table_says_nothing_of_other_code():
    def slower(A, x):
        while True:
            x = (9 * x + A(x)) / 10
            yield x

    theorem = too_small("lit.halpern")
    witness = worst_case(theorem).witness
    assert replay(theorem.replace(algorithm=slower), witness).verdict == "inconclusive"


def test_a_certificate_that_was_changed_is_rejected(refuted):
    (case,) = refuted[1].worst_case
    assert "in any dimension" in recheck(case.proof, case.certified, NAMED)
    name = max(case.proof.multipliers, key=lambda name: name != "start")
    fewer = {k: v for k, v in case.proof.multipliers.items() if k != name} | {"start": "1/1000"}
    with pytest.raises(RejectedError):
        recheck(replace(case.proof, multipliers=fewer), case.certified, NAMED)


def test_conditions_that_are_only_necessary_refute_nothing():
    def extragradient(A, x, step):
        while True:
            x = x - step * A(x - step * A(x))
            yield x

    theorem = Theorem(
        "extragradient",
        given=Monotone(R, L=L),
        algorithm=extragradient,
        params={"step": 1 / (2 * L)},
        at={T: 5, L: 1, R: 1},
        measure=residual**2,
        bound=0.37,  # rotations reach 0.354, and the conditions allow 0.383
        budget=0.1,
    )
    result = check(theorem, effort="quick")
    assert result.verdict == "inconclusive"
    assert "need not come from a member" in result.reason


def forward_backward(f, x, step):
    while True:
        x = f.prox(x - step * f.grad(x), step)
        yield x


def test_a_composite_has_the_worst_case_of_any_convex_penalty():
    theorem = get("lit.proximal-point").replace(
        given=Composite(SmoothConvex(L, R)), algorithm=forward_backward, params={"step": 1 / L}
    )
    (case,) = worst_case(theorem.replace(at={T: 3, L: 2, R: 3}, bound=L * R**2)).worst_case
    assert (case.attained, case.certified) == pytest.approx((18 / 12, 18 / 12), rel=1e-5)


def test_a_subgradient_at_a_prox_is_not_taken_for_the_one_that_the_prox_implies():
    result = worst_case(get("lit.proximal-point").replace(measure=gradient_norm, at={T: 1}))
    assert (result.verdict, result.worst_case) == ("inconclusive", [])


@pytest.mark.parametrize(
    "given",
    [
        Convex(R),
        Convex(R, mu),
        ConvexQuadraticGrowth(L, R),
        Nonexpansive(R, rho),
        SumOf(R, f=SmoothStronglyConvex(L, mu), g=Convex()),
        SumOf(R, f=Convex(mu=mu), g=Convex(), h=SmoothConvex(L)),
    ],
    ids=repr,
)
def test_every_family_is_in_its_class(given):
    theorem = Theorem("a", given=given, measure=distance, bound=R)
    runner = Runner(theorem)
    with isolated():
        examples = [*filter(runner.admits, generic_examples(theorem, 40))]
        assert len(examples) > 10
        assert not [broken for e in examples for broken in given.audit(runner.run(e).run)]


def test_the_prox_of_a_part_is_its_minimiser_on_a_fine_grid():
    theorem = Theorem("a", given=SumOf(1, f=SmoothConvex(1), g=Convex()), measure=gap, bound=1)
    for example in generic_examples(theorem, 6):
        problem = Runner(theorem).prepare(replace(example, sizes={"d": 1})).instance
        for part in problem.parts.values():
            y = part.prox(problem.start, 0.7)
            grid = y + np.linspace(-1, 1, 201)[:, None]
            costs = [0.7 * part(z) + (z - problem.start)[0] ** 2 / 2 for z in grid]
            assert np.argmin(costs) == 100


@pytest.mark.slow
def test_two_implementations_can_be_compared_on_a_sum():
    def spelt_out(problem, x, step):
        while True:
            y = x.copy()
            y -= step * problem.f.grad(x)
            x = problem.g.prox(y, step)
            yield x

    def prox_first(problem, x, step):
        while True:
            x = problem.g.prox(x, step)
            x = x - step * problem.f.grad(x)
            yield x

    theorem = get("lit.proximal-gradient")
    shared = {"given": theorem.given, "params": {"step": 1 / L}, "at": {T: 3}, "effort": "quick"}
    assert_same(theorem.algorithm, spelt_out, **shared)
    with pytest.raises(AssertionError):
        assert_same(theorem.algorithm, prox_first, **shared)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: SumOf(R, f=SmoothConvex(L, R), g=Convex()), "only the sum has one"),
        (lambda: SumOf(R, f=SmoothConvex(L)), "two parts"),
        (lambda: SumOf(R, grad=Convex(), g=Convex()), "another name"),
        (lambda: Theorem("a", given=SmoothConvex(L), measure=gap, bound=1), "needs R"),
    ],
)
def test_a_malformed_sum_is_refused(make, words):
    with pytest.raises(ClaimError, match=words):
        make()


def with_table(theorem, **values):
    witness = worst_case(theorem.replace(bound=0)).witness
    witness.instance.values.update(values)
    witness.instance.sizes.update(d=1, rows=len(values["points"]))
    return replay(theorem, witness).verdict


def test_a_table_may_not_give_an_operator_two_answers_at_one_point():
    theorem = get("lit.monotone.accelerated").replace(at={T: 1, "h": 2, R: 1})
    rows = {"points": [[0.625], [0.5]], "answers": [[0.25], [200.0]], "values": [0, 0]}
    assert with_table(theorem, start=[1 - 1e-9], slope=1, **rows) == "inconclusive"


def test_a_tiny_table_is_checked_as_a_large_one_is():
    theorem = get("lit.proximal-point").replace(
        given=Convex(R, mu=1), at={T: 1, "h": 1, R: 1}, measure=distance
    )
    theorem = theorem.replace(bound=0.51 * distance.of("first"))
    rows = {"points": [[1.0]], "answers": [[1.0]], "values": [0.5]}
    assert with_table(theorem, start=[9e-14], slope=1, **rows) == "inconclusive"


def test_a_prox_that_is_asked_for_twice_keeps_its_table():
    def twice(f, x, step):
        while True:
            x = (f.prox(x, step) + f.prox(x, step)) / 2
            yield x

    result = worst_case(too_small("lit.proximal-point").replace(algorithm=twice))
    assert result.witness.instance.family == "table"


def test_a_worst_case_without_a_limit_is_not_upheld():
    def forward(A, x):
        while True:
            x = x - A(x)
            yield x

    claim = {"measure": distance, "bound": 1e9, "at": {T: 1}, "budget": 0.05}
    theorem = Theorem("a", given=Monotone(1), algorithm=forward, **claim)
    assert check(theorem, effort="quick").verdict == "inconclusive"
