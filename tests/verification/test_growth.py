"""Rates are checked as rates."""

import math

import numpy as np
import pytest
from sympy import Sum, Symbol, log, pi, sqrt

from tightbound import AtLeast, AtMost, ClaimError, Eventually, Theorem, check, get
from tightbound.problems import distance, gap
from tightbound.symbols import D, G, L, O, R, T, gamma, t
from tightbound.verification.replay import replay
from tightbound.verification.search.ascent import is_at_a_limit
from tightbound.verification.search.space import Point, Space
from tightbound.verification.search.tally import Record
from tightbound.verification.search.trend import Rung, Trend
from tightbound.verification.trials.judge import Judge

j, x = Symbol("j", integer=True, positive=True), Symbol("x", positive=True)
DESCENT = get("gd.smooth")
LAST_SUBGRADIENT = get("subgradient.lipschitz").replace(
    params={"step": R / (L * sqrt(t))}, steps=T, measure=gap, bound=100 * L * R / sqrt(T)
)


def trend_of(ratio):
    return Trend(Rung(T, ratio(T)) for T in (1, 2, 3, 6, 10, 20, 50, 100, 300, 1000))


@pytest.mark.parametrize(
    ("ratio", "law", "decades"),
    [
        (lambda T: T**0.1 / 100, "like T^0.10", 20),
        (lambda T: (math.log(T) + 0.5) / 100, "logarithmically", 99.5 / math.log(10)),
        (lambda T: 1.001**T / 100, "faster than a power", math.log10(math.log(100, 1.001))),
    ],
)
def test_a_trend_names_its_law_and_its_crossing(ratio, law, decades):
    trend = trend_of(ratio)
    assert trend.will_cross
    assert law in trend.law
    assert trend.crossing == pytest.approx(decades, rel=0.1)


@pytest.mark.parametrize(
    "ratio",
    [
        lambda T: T / (T + 0.5),
        lambda T: (T / (T + 30)) ** 2,
        lambda T: 1 - 1 / sqrt(T + 1),
        lambda T: 1 - 1 / (2 + math.log(T)),
        lambda T: 0.5 + (-1) ** T / 100,
    ],
)
def test_a_bounded_ratio_is_not_said_to_cross(ratio):
    assert not trend_of(lambda T: float(ratio(T))).will_cross


def test_a_ratio_that_levels_off_above_one_is_said_to_cross():
    trend = trend_of(lambda T: 1.02 * T / (T + 50))
    assert trend.will_cross
    assert 1.02 <= trend.limit() < 1.04  # from 0.97, and with a transient that makes it overshoot


def test_a_slow_approach_to_a_limit_above_one_is_said_to_cross():
    trend = Trend(Rung(T, 1.2 - 0.55 * T**-0.3) for T in (1, 2, 3, 5, 10, 20))
    assert trend.will_cross
    assert 1 < trend.limit() <= 1.2
    assert 10**trend.crossing == pytest.approx(2.75 ** (1 / 0.3), rel=0.1)


@pytest.mark.parametrize(("measure", "is_felt"), [(gap, True), (distance.of("first"), False)])
@np.errstate(all="ignore")
def test_a_scale_at_the_end_of_its_range_explains_a_turn_only_if_it_matters(measure, is_felt):
    """A Huber function's gap is about its threshold, and the start does not depend on that."""
    theorem = DESCENT.replace(measure=measure, bound=10, at={L: 1, R: 1})
    judge, space = Judge(theorem), Space(theorem, {"T": 3})
    huber = space.structure("huber", {"T": 3})
    cube, rows = huber.simplest.copy(), huber.split(np.arange(len(huber.simplest)))
    cube[[rows[name] for name, knob in huber.knobs.items() if knob.spacing == "log"]] = 0
    example = space.example(point := Point(huber, cube))
    assert is_at_a_limit(judge, Record(point, example, judge.read(example))) is is_felt


@pytest.mark.slow
def test_a_gap_that_was_hard_on_shorter_runs_does_not_pass_for_a_levelling_off():
    """UCB's regret reaches a multiple of √(KT), but only logarithmic regret on any one bandit."""
    result = check(get("bandit.ucb").replace(bound="30*K*log(T)"))
    assert (result.verdict, "still grows" in result.reason) == ("inconclusive", True)


@pytest.mark.slow
def test_exact_worst_cases_are_followed_while_their_limit_may_be_over_the_bound():
    theorem = get("online.gradient-descent").replace(
        params={"step": D / (G * sqrt(t))}, bound=1.31 * G * D * sqrt(T)
    )
    witness = check(theorem).witness
    assert (witness.instance.family, witness.at["T"]) == ("table", 20)
    assert replay(theorem, witness).verdict == "refuted"


def test_a_wrong_rate_is_refuted_where_it_first_fails():
    theorem = DESCENT.replace(bound=30 * L * R**2 / T**2)
    witness = check(theorem, effort="quick").witness
    assert witness.at["T"] == 121  # the first T with T² > 30 (4T + 2)
    assert replay(theorem, witness).verdict == "refuted"


def test_a_stated_range_is_never_left():
    result = check(
        DESCENT.replace(bound=30 * L * R**2 / T**2, ranges={T: (1, 120)}), effort="quick"
    )
    assert (result.verdict, result.parts[0].covered["T"]) == ("upheld", (1, 120))


def test_a_real_symbol_is_followed_to_where_the_claim_fails():
    result = check(Theorem("log", measure=log(x), bound=100), effort="quick")
    assert result.witness.at["x"] > math.exp(100)


@pytest.mark.parametrize("ranges", [{}, {gamma: (0, 1)}, {gamma: (0.995, 1)}])
def test_the_window_of_a_class_narrows_no_claim(ranges):
    inverse = get("mdp.policy-evaluation").part("inverse")
    theorem = inverse.replace(claim=AtMost(inverse.claim.measure, 300), ranges=ranges)
    assert check(theorem, effort="quick").witness.at["gamma"] > 1 - 1 / 300


@pytest.mark.slow
@pytest.mark.parametrize(
    ("term", "bound", "verdict"),
    [(1 / j, 8, "refuted"), (1 / j, 100, "inconclusive"), (1 / j**2, pi**2 / 6, "upheld")],
)
def test_a_series_is_followed(term, bound, verdict):
    theorem = Theorem("series", measure=Sum(term, (j, 1, T)), bound=bound)
    assert check(theorem, effort="quick").verdict == verdict


@pytest.mark.slow
def test_growth_that_only_the_exact_worst_cases_show():
    result = check(LAST_SUBGRADIENT, effort="quick")
    assert result.verdict == "inconclusive"
    assert "logarithmically in T" in result.reason


@pytest.mark.slow
def test_a_lower_order_term_of_the_bound_is_not_growth():
    padded = DESCENT.replace(bound=L * R**2 * (1 / T + 10**6 / T**2))
    assert check(padded, effort="quick").verdict == "upheld"


@pytest.mark.slow
@pytest.mark.parametrize(("power", "verdict"), [(1, "upheld"), (1.01, "inconclusive")])
def test_steps_that_are_barely_summable_do_not_converge(power, verdict):
    theorem = DESCENT.replace(claim=Eventually(AtMost(gap, 0)), params={"step": 1 / (L * t**power)})
    assert check(theorem, effort="quick").verdict == verdict


@pytest.mark.slow
def test_an_unknown_constant_may_not_depend_on_what_the_bound_names():
    result = check(DESCENT.replace(bound=O(L * R / T), at={T: (1, 3)}), effort="quick")
    assert result.verdict == "inconclusive"
    assert "grows like R^1.00" in result.reason


def test_an_unknown_constant_belongs_in_an_upper_bound():
    with pytest.raises(ClaimError, match="upper bound"):
        DESCENT.replace(claim=AtLeast(gap, O(1 / T)))
