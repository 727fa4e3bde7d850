"""False claims that show nothing inside the window."""

from itertools import count

import pytest
from sympy import Symbol, log, sqrt

from tightbound import Theorem, check, with_probability
from tightbound.algorithms.descent import gradient_descent
from tightbound.algorithms.experts import WeightedMajority
from tightbound.problems import (
    Experts,
    FiniteSum,
    Noisy,
    Smooth,
    SmoothConvex,
    best_loss,
    gap,
    gradient_norm,
    mean,
    mistakes,
)
from tightbound.symbols import R, T, delta, n
from tightbound.verification.replay import replay


def turns_round(f, x):
    for k in count(1):
        x = x + (-1 if k < 400 else 1) * f.grad(x)
        yield x


def aggregated_gradient(f, x):
    table = [f.grad(x, i) for i in range(f.n)]
    total = sum(table)
    for k in count():
        g = f.grad(x, k % f.n)
        total, table[k % f.n] = total + g - table[k % f.n], g
        x = x - total / (4 * f.n)
        yield x


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


# The ratio falls from T = 1 on, so no trend leads to step 400.
LATE = Theorem("late", given=SmoothConvex(1, 1), algorithm=turns_round, measure=gap, bound=1)


def refuted(theorem, **options):
    witness = check(theorem, **options).witness
    assert replay(theorem, witness).verdict == "refuted"
    return witness


@pytest.mark.slow
def test_a_failure_beyond_the_window_is_found_and_shrunk():
    assert 400 < refuted(LATE).at["T"] < 1000


@pytest.mark.slow
def test_no_outpost_leaves_a_stated_range():
    result = check(LATE.replace(ranges={T: (1, 399)}))
    assert (result.verdict, result.parts[0].covered["T"][1]) == ("upheld", 399)


@pytest.mark.slow
def test_a_size_beyond_its_window_is_tried():
    theorem = Theorem(
        "stale",
        given=FiniteSum(SmoothConvex(1, 1)),
        algorithm=aggregated_gradient,
        measure=gap,
        bound=10 * n / T,
    )
    assert refuted(theorem).at["n"] > 6  # gradients that are n steps old need steps of about 1/n


@pytest.mark.slow
def test_a_rare_error_is_made_as_rare_as_the_claim_allows():
    sigma = Symbol("sigma", positive=True)
    theorem = Theorem(
        "sub-gaussian",
        given=Noisy(SmoothConvex(1, R), sigma),
        algorithm=descent,
        params={"step": 1 / (1 + sigma * sqrt(T) / R)},
        ranges={delta: (0, 0.1)},
        measure=gap.of(mean),
        bound=R**2 / T + 2 * sigma * R * sqrt(log(1 / delta) / T),
        holds=with_probability(1 - delta),
    )
    assert refuted(theorem).instance.values["skew"] > 10


def test_a_small_gradient_can_be_followed_by_a_large_one():
    theorem = Theorem(
        "last",
        given=Smooth(1, 1),
        algorithm=gradient_descent,
        params={"step": 1},
        at={T: 60},
        measure=gradient_norm**2,
        bound=10 / T,
    )
    assert refuted(theorem).measured <= 1 / 4  # half of the way up, and half of it down


@pytest.mark.slow
def test_a_fixed_sequence_can_keep_a_bare_majority_wrong():
    theorem = Theorem(
        "two",
        given=Experts(n),
        algorithm=WeightedMajority,
        params={"step": 0.5},
        measure=mistakes,
        bound=2 * (best_loss + log(n, 2)),
    )
    assert refuted(theorem).at["n"] > 2
