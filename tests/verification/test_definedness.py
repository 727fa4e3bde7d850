"""A side is read as it was written, and on its whole domain."""

import pytest
from sympy import Interval, Sum, Symbol, log, oo

from tightbound import ClaimError, Theorem, check
from tightbound.symbols import T, t

x = Symbol("x", real=True)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("exp(log(x))", "x"),
        ("sqrt(x)*sqrt(x)", "x"),
        ("(x-1)^2/(x-1)", "x-1"),
        ("1/(1/x)", "x"),
        ("(x^0.5)^4", "x^2"),
        ("sqrt(x)^2/x^2", "1/x"),
    ],
)
def test_what_sympy_would_cancel_in_text_must_still_be_defined(text, value):
    claim = Theorem("a", ranges={x: Interval(-2, 2)}, measure=text, bound=value)
    assert check(claim, effort="quick").verdict == "error"
    claim = Theorem("a", ranges={x: Interval(2, 3)}, measure=text, bound=value)
    assert check(claim, effort="quick").verdict == "proved"


def test_a_horizon_declared_nonnegative_starts_at_zero():
    T = Symbol("T", integer=True, nonnegative=True)
    assert check(Theorem("a", measure=1, bound=T), effort="quick").witness.at == {"T": 0}


@pytest.mark.parametrize(
    ("measure", "bound"),
    [("1/T", "1"), (Sum(t**-2, (t, 1, T)), 2 - 1 / T), (Sum(1 / t, (t, 1, T)), 1 + log(T))],
)
def test_a_horizon_starts_at_one_where_a_side_has_no_value_at_zero(measure, bound):
    claim = Theorem("a", measure=measure, bound=bound)
    assert check(claim, effort="quick").verdict in ("upheld", "proved")
    assert check(claim.replace(bound=0.99), effort="quick").witness.at == {"T": 1}


def test_a_pole_in_the_stated_range_is_an_error_and_no_counterexample():
    result = check(Theorem("a", measure=1 / T, bound=1, at={T: (0, 5)}), effort="quick")
    assert (result.verdict, result.witness.at) == ("error", {"T": 0})


def test_an_existence_claim_about_symbols_is_tried_far_out():
    claim = Theorem("a", ranges={x: (0, 1)}, measure="T", bound=500 * x, exists=True)
    assert check(claim, effort="quick").verdict == "inconclusive"


def test_an_endless_sum_that_is_not_proved_is_refused():
    m = Symbol("m", integer=True)
    with pytest.raises(ClaimError, match="has no end"):
        check(Theorem("a", ranges={x: (0, 2)}, measure=Sum(x**m, (m, 0, oo)), bound=2))
