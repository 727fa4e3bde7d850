"""There must be an instance for each value that a statement ranges over."""

import pytest
from sympy import Matrix, Rational, symbols

from tightbound import AtLeast, Equal, Theorem, check
from tightbound.algorithms.descent import gradient_descent
from tightbound.problems import SmoothConvex, gap
from tightbound.symbols import L, R, T

x, h = symbols("x h", real=True)
NEARLY_TIGHT = AtLeast(gap, L * R**2 / (4 * T + 3))  # the worst case has 4T + 2


def exists(claim, **changes):
    arguments = {"given": SmoothConvex(L, R), "algorithm": gradient_descent, "exists": True}
    theorem = Theorem("my", claim=claim, **arguments | {"params": {"step": 1 / L}} | changes)
    return check(theorem, effort="quick")


def test_a_finite_range_of_horizons_is_proved_at_every_scale():
    result = exists(NEARLY_TIGHT, ranges={T: (1, 6)})
    assert result.verdict == "proved"
    assert "at each T, and it scales to every L, R" in result.reason


def test_an_endless_range_is_only_upheld():
    result = exists(AtLeast(gap, L * R**2 / (8 * T)))
    assert result.verdict == "upheld"
    assert "exists=[T]" in result.notes[0]


def test_one_horizon_without_an_instance_is_named():
    result = exists(AtLeast(gap, L * R**2 / 11), ranges={T: (1, 3)})
    assert result.verdict == "inconclusive"
    assert "at T = 3" in result.reason


def test_a_symbol_may_be_chosen():
    assert exists(AtLeast(gap, L * R**2 / 11), exists=[T]).verdict == "proved"


@pytest.mark.parametrize("bound", [R**2 / 7, L * R / 7, Rational(1, 7)], ids=str)
def test_a_bound_of_the_wrong_degree_is_not_proved_from_one_scale(bound):
    assert exists(AtLeast(gap, bound), at={T: 1}).verdict == "inconclusive"


def test_code_with_a_scale_of_its_own_is_not_proved():
    def exact_when_flat(f, x, step):
        yield x - step * f.grad(x) * (1 if step < 1e9 else 0.999)

    assert exists(NEARLY_TIGHT, algorithm=exact_when_flat, at={T: 1}).verdict == "upheld"


def test_a_ranged_parameter_is_not_picked():
    changes = {"params": {"step": h / L}, "ranges": {h: (0, 1)}, "at": {T: 1}}
    assert exists(AtLeast(gap, L * R**2 / 5), **changes).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (Equal(x, 5), "inconclusive"),
        (Equal(4 * x**2, 1), "proved"),
        (Equal(x, x + Rational(1, 10**20)), "inconclusive"),
        (AtLeast(Matrix([x, 1 - x]), Matrix([0.6, 0.6])), "inconclusive"),
        (AtLeast(Matrix([x, 1 - x]), Matrix([0.4, 0.4])), "proved"),
    ],
    ids=str,
)
def test_among_symbols_alone(claim, verdict):
    theorem = Theorem("my", ranges={x: (0, 1)}, claim=claim, exists=True)
    assert check(theorem, effort="quick").verdict == verdict
