"""False claims whose ratio is held level by a trivial case, or by the top of a size."""

from itertools import count

import pytest
from sympy import Symbol

from tightbound import Theorem, check, in_expectation
from tightbound.problems import Constrained, Noisy, SmoothStronglyConvex, diameter, distance, gap
from tightbound.symbols import R, T, mu


def descent(f, x):
    while True:
        x = x - f.grad(x) / 2
        yield x


def frank_wolfe(f, x):
    for k in count(1):
        x = x + 2 / (k + 1) * (f.lmo(f.grad(x)) - x)
        yield x


def test_a_term_that_is_met_trivially_does_not_hide_another():
    sigma = Symbol("sigma", positive=True)
    theorem = Theorem(
        "noise-floor",
        given=Noisy(SmoothStronglyConvex(1, mu, R), sigma),
        algorithm=descent,
        searched={T: (1, 5)},
        measure=distance**2,
        bound=(1 - mu / 2) ** T * R**2 + 2 * sigma**2,
        holds=in_expectation,
    )
    assert check(theorem, effort="quick").witness.at["T"] > 8  # each step adds at most σ²/4


@pytest.mark.slow
def test_a_size_is_followed_after_the_horizon_has_levelled_off():
    theorem = Theorem(
        "frank-wolfe",
        given=Constrained(SmoothStronglyConvex(1, 1, 1), ["simplex"]),
        algorithm=frank_wolfe,
        measure=gap,
        bound=20 * diameter**2 / T**2,
    )
    assert check(theorem, proof="none").verdict in ("refuted", "inconclusive")
