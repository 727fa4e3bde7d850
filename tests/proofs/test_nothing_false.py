"""The prover is asked directly, with no search before it to refute the claim."""

import pytest
from sympy import Abs, Eq, Interval, Ne, Rational, Sum, Symbol, exp, log, oo, sqrt, symbols

from tightbound import Theorem, get
from tightbound.problems import SmoothConvex, gap, state
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.prover import prove
from tightbound.suite.catalogue import headings
from tightbound.symbols import L, R, T, mu, n, previous, step

WORK = 400_000
HAIR = Rational(1, 10**12)
h = Symbol("h", positive=True)
a, b = symbols("a b", real=True)
TIGHT = [
    *("gd.smooth.tight", "gd.lipschitz.average-value", "gd.distance-monotone", "lds.contraction"),
    *("online.gradient-descent", "projection.pythagoras", "lit.gradient-descent", "lit.halpern"),
    *("lit.subgradient", "lit.proximal-point", "lit.gradient-descent.contraction"),
    *("lit.monotone.accelerated", "lit.quadratic-growth.heavy-ball", "lit.restricted-secant"),
    "mle.coin.strong-convexity.tight",
]


def is_proved(theorem, work=WORK):
    try:
        return all(prove(part, work) for part in theorem.parts.values())
    except NoProofError:
        return False


@pytest.mark.slow
def test_no_refuted_statement_of_either_course_is_proved():
    refuted = [get(id) for id, heading in headings().items() if heading.expected == "refuted"]
    assert len(refuted) > 25
    assert [theorem.id for theorem in refuted if is_proved(theorem)] == []


@pytest.mark.parametrize(
    "id", [TIGHT[0], *(pytest.param(id, marks=pytest.mark.slow) for id in TIGHT[1:])]
)
def test_a_tight_bound_is_proved_and_not_a_hair_less(id):
    theorem = get(id)
    share = 1 + HAIR if theorem.claim.relation == ">=" else 1 - HAIR
    assert is_proved(theorem)
    assert not is_proved(theorem.replace(bound=share * theorem.claim.bound), WORK / 2)


def test_a_range_that_is_a_hair_too_wide_is_not_proved():
    monotone = get("gd.distance-monotone")
    assert is_proved(monotone)
    assert not is_proved(monotone.replace(where=h <= 2 + HAIR))
    assert not is_proved(monotone.replace(where=(), searched={h: (0.1, 2)}))


def test_every_horizon_of_the_range_counts():
    late = get("gd.smooth").replace(bound=L * R**2 / (4 * T + 2) * (1 - (2 - T) * HAIR))
    assert not is_proved(late.replace(searched={T: (2, 50)}), WORK / 4)
    assert not is_proved(get("gd.smooth").replace(ranges={T: (0, oo)}))


def descent(f, x, L, step=1):
    while True:
        x = x - step * f.grad(x) / L
        yield {"x": x, "step": step}


def about_descent(**stated):
    return Theorem("descent", algorithm=descent, **{"given": SmoothConvex(L, R)} | stated)


def test_a_constant_of_the_class_hides_a_parameter_of_its_name():
    stated = {"given": SmoothConvex(h, R), "params": {"L": 4 * h}, "measure": gap}
    assert is_proved(about_descent(**stated, bound=2 * L * R**2 / T))
    assert not is_proved(about_descent(**stated, bound=L * R**2 / (2 * T)), WORK / 8)


def test_the_index_of_a_sum_does_not_reach_into_a_parameter():
    stated = {"params": {"step": 1 / n}, "ranges": {n: (1, 9)}, "bound": Sum(n * step, (n, 1, T))}
    assert is_proved(about_descent(**stated, measure=T / n))
    assert not is_proved(about_descent(**stated, measure=T), WORK / 8)


def test_a_state_has_no_value_before_the_first_step():
    stated = {"measure": state("step"), "bound": previous(state("step"))}
    assert is_proved(about_descent(**stated, ranges={T: (2, 9)}))
    assert not is_proved(about_descent(**stated, searched={T: (2, 9)}))


def test_a_rate_that_is_a_little_too_fast_is_not_proved():
    rate = get("gd.strongly-convex")
    assert is_proved(rate.replace(bound=(1 - mu / L) ** (2 * T) * R**2))
    assert not is_proved(rate.replace(bound=(1 - mu / L) ** (3 * T) * R**2))


@pytest.mark.parametrize(
    ("holds", "measure", "bound", "more"),
    [
        (True, 2 * a * b, a**2 + b**2, {}),
        (False, (2 + HAIR) * a * b, a**2 + b**2, {}),
        (True, Abs(a + b), Abs(a) + Abs(b), {}),
        (False, Abs(a) + Abs(b), Abs(a + b), {}),
        (True, log(h), h - 1, {}),
        (False, h - 1, log(h), {}),
        (True, 1 + a, exp(a), {}),
        (False, exp(a), 1 + a + a**2, {}),
        (True, 1 + h * T, (1 + h) ** T, {}),
        (False, 1 + a * T, (1 + a) ** T, {}),
        (True, 0, 1 / h, {"ranges": {h: (0, 1)}}),
        (False, 0, 1 / (1 - h), {"ranges": {h: Interval.Lopen(0, 1)}}),  # undefined at 1
        (False, 0, sqrt(1 - h), {"ranges": {h: (0, 2)}}),
        (True, 0, 1 / a**2, {"where": Ne(a, 0)}),
        (False, 0, 1 / a**2, {}),
        (True, a * b, Rational(1, 4), {"where": Eq(a + b, 1)}),
        (False, a**2, 0, {"where": Eq(a * b, 0)}),
    ],
)
def test_scalar_claims(holds, measure, bound, more):
    assert is_proved(Theorem("scalar", measure=measure, bound=bound, **more)) is holds


@pytest.mark.parametrize(
    "id", ["smooth.quadratic-bound", "strongly-convex.first-order", "projection.obtuse"]
)
def test_no_lemma_cites_itself(id):
    with pytest.raises(NoProofError, match="may not cite itself"):
        prove(get(id), WORK)
