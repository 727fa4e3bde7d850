"""False alarms and coverage, briefly. benchmarks/test_calibration.py has the full size."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import binomtest, ttest_1samp

from tightbound.verification.chance import betting, binomial
from tightbound.verification.chance.interval import confidence_interval
from tightbound.verification.chance.sample import Replications

CALIBRATION = runpy.run_path(str(Path(__file__).with_name("calibration.py")))


@pytest.mark.slow
@pytest.mark.parametrize("name", CALIBRATION["CASES"])
def test_a_bound_met_with_equality_is_seldom_refuted(name):
    rates = CALIBRATION["calibrate"](name, 60)
    assert max(rates.refuted, rates.rejected) <= 0.05
    assert rates.covered >= 0.9


def test_a_fair_game_leaves_the_expected_wealth_at_one():
    paths = np.array(np.meshgrid(*[[-1.0, 3.0]] * 6)).reshape(6, -1).T
    chances = np.where(paths > 0, 0.25, 0.75).prod(axis=1)
    wealth = np.exp([betting.log_wealth(path, -1) for path in paths])
    assert chances @ wealth == pytest.approx(1)


@pytest.mark.parametrize("count", [30, 3000])
def test_the_lower_end_is_where_the_wealth_meets_the_level(count):
    values = np.random.default_rng(0).exponential(size=count) - 2
    edge = brentq(lambda m: betting.log_wealth(values - m, -2 - m) - np.log(1e3), -1.999, 0)
    assert edge - 2e-6 < betting.lower_end(values, -2, 1e-3) <= edge


def test_the_detectable_mean_needs_just_the_runs_allowed():
    heights = np.random.default_rng(0).exponential(size=500)
    mean = betting.detectable_mean(heights - 2, -2, 1e-3, 400)
    shifted = heights / heights.mean() * (2 + mean) - 2
    assert 390 < betting.runs_needed(shifted, -2, 1e-3) <= 400


def interval_of(values):
    """For a measure that is never negative and has no upper limit, against a bound of 0."""
    zeros = np.zeros(len(values))
    entry = Replications(
        values, zeros, zeros + 1, values, zeros, zeros + np.inf, zeros, zeros, zeros
    )
    return confidence_interval(entry, is_probability=False)


def test_the_open_end_of_an_interval_allows_for_skew():
    # The mean is 2. Student's interval ends below it for 7% of such samples.
    samples = np.random.default_rng(0).exponential(size=(1500, 256)) ** 2
    assert np.mean([interval_of(values)[1] < 2 for values in samples]) < 0.05


def test_without_skew_the_open_end_is_students():
    values = np.arange(20.0)
    expected = ttest_1samp(values, 0).confidence_interval(0.95).high
    assert interval_of(values)[1] == pytest.approx(expected)


@pytest.mark.parametrize("failures", [0, 1, 17, 40])
def test_the_binomial_interval_is_clopper_and_pearsons(failures):
    expected = binomtest(failures, 40).proportion_ci(0.95, "exact")
    assert binomial.interval(failures, 40, 0.025) == pytest.approx(tuple(expected))
