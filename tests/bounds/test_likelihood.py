"""The likelihood examples: exact laws against sampling, and sums against SciPy."""

import math

import numpy as np
import pytest
import sympy
from scipy import integrate, stats

from tightbound import check, get
from tightbound.algorithms.schedule import schedule
from tightbound.algorithms.stochastic import stochastic_gradient_descent
from tightbound.bounds.classes.expectations import heads, over_binomial, over_normal, z
from tightbound.bounds.classes.gaussian_law import gaussian_coverage, gaussian_gap
from tightbound.core.arithmetic import with_digits
from tightbound.core.scope import Scope
from tightbound.problems import distance, gap, last, mean
from tightbound.symbols import T, t
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner

x, m, p = sympy.symbols("x m p", real=True)


def runs(theorem, horizon, copies, **symbols):
    symbols = {name: np.full(copies, float(value)) for name, value in symbols.items()}
    return Runner(theorem).run(Example("", {"T": horizon}, symbols, {}, seed=0, batch=(copies,)))


def agrees(samples, exact):
    return abs(samples.mean() - exact) < 4 * samples.std() / math.sqrt(len(samples))


@pytest.mark.parametrize("step", [1 / t, 1 / (4 * t), 0.5, 1.7])
def test_the_exact_law_is_that_of_the_algorithm_with_any_step(step):
    theorem = get("mle.gaussian.rate").part("without-start").replace(params={"step": step})
    scope = runs(theorem, 12, 40_000, m=1.5)
    for pick in (last, mean, mean.without_start):
        assert agrees(scope.value(gap.of(pick)), scope.value(gaussian_gap(pick))[0])
    assert agrees(scope.value(distance) <= 0.4, scope.value(gaussian_coverage(0.4))[0])


def test_the_exact_gap_meets_its_closed_forms():
    rate = get("mle.gaussian.rate").part("with-start")
    harmonic = sum(1 / k for k in range(1, 24))
    with_start = runs(rate, 24, 1, m=10).value(gaussian_gap(mean))
    assert with_start == pytest.approx((100 + 46 - harmonic) / (2 * 24**2))
    assert with_start > 0.1  # though 24 is the printed T for ε = 0.1
    assert runs(rate, 8, 1, m=10).value(gaussian_gap(last)) == pytest.approx(1 / 14)
    slow = runs(get("mle.gaussian.rate.other-steps"), 50, 1, m=1)
    assert slow.value(gaussian_gap(mean)) == pytest.approx(0.098528, abs=1e-6)


@pytest.mark.parametrize(
    ("id", "worst"),
    [
        ("mle.gaussian.sgd-mean:risk", 1),
        ("mle.gaussian.rate:without-start", 1),
        ("mle.gaussian.concentration:three-sigma", 2 * stats.norm.sf(3) / 0.003),
        ("mle.coin.gradient:bounded", 1),
        ("mle.coin.strong-convexity", 0.25),
    ],
)
def test_the_search_reaches_the_worst_case(id, worst):
    assert check(get(id), effort="quick").ratio == pytest.approx(worst, rel=0.01)


@pytest.mark.parametrize(
    ("id", "horizon"), [("mle.gaussian.rate.other-steps", 50), ("mle.coin.stddev.printed", 1)]
)
def test_a_misprint_is_found_at_a_short_horizon(id, horizon):
    assert check(get(id)).witness.at["T"] <= horizon


def test_a_users_generator_is_run_on_real_samples():
    def forgetful(f, x, step):
        for eta in schedule(step):
            x = x - np.sqrt(eta) * f.grad(x)
            yield x

    result = check(
        get("mle.gaussian.sgd-mean").part("identity").replace(algorithm=forgetful), effort="quick"
    )
    assert (result.verdict, result.witness.at["T"]) == ("refuted", 2)


def test_the_coin_needs_its_projection():
    projected = get("mle.coin.sgd").part("error")
    printed = projected.replace(algorithm=stochastic_gradient_descent)
    assert set(runs(printed, 2, 50, p=0.5, c=0.25).run.x[0]) == {-1.5, 2.5}
    assert set(runs(projected, 2, 50, p=0.5, c=0.25).run.x[0]) == {0.25, 0.75}


def test_the_coins_error_is_that_of_the_sample_mean_in_the_end():
    # With the step 1/(4t) at p = 1/2, SGD is asymptotically efficient.
    efficient = get("mle.coin.sgd").part("error").replace(params={"step": 1 / (4 * t)})
    errors = runs(efficient, 1000, 2000, p=0.5, c=0.25).value(distance) ** 2
    assert errors.mean() == pytest.approx(1 / 4000, rel=0.15)


@pytest.mark.parametrize(("centre", "depth"), [(0.5, -0.013579), (1, -0.163169), (2, -1.367280)])
def test_the_mixtures_risk_agrees_with_adaptive_quadrature(centre, depth):
    def by_scipy(at):
        def loss(sample):
            return -np.log((stats.norm.pdf(sample - at) + stats.norm.pdf(sample + at)) / 2)

        return stats.norm(centre).expect(loss, lb=-12, ub=14)

    formula = get("mle.mixture.objective").part("formula").claim.measure
    at_m, at_zero = (
        Scope({"x": np.float64(at), "m": np.float64(centre)}).value(formula) for at in (centre, 0)
    )
    assert at_m == pytest.approx(by_scipy(centre), abs=1e-8)
    assert at_m - at_zero == pytest.approx(depth, abs=1e-6)
    f = runs(get("mle.mixture.sgd").part("keeps-its-side"), 1, 1, m=centre, x_0=0, h=1).run.f
    assert (f.minimum, f(f.start)) == pytest.approx((at_m, at_zero))


@pytest.mark.parametrize("sharpness", [0.1, 3, 30])
def test_the_error_of_the_quadrature_is_within_its_allowance(sharpness):
    def integrand(u):
        return u * math.tanh(sharpness * u) * stats.norm.pdf(u - 0.3)

    truth = sum(integrate.quad(integrand, *ends, epsabs=1e-14)[0] for ends in ((-12, 0), (0, 12)))
    scope = Scope({"x": np.float64(sharpness), "m": np.float64(0.3)})
    found = scope.evaluate(over_normal(z * sympy.tanh(x * z), m))
    assert abs(found.value - truth) <= found.error < 1e-2


@pytest.mark.parametrize("tosses", [1, 30, 5000])
def test_binomial_sums_agree_with_scipy(tosses):
    biases = np.array([1e-6, 0.3, 0.999])
    formula = over_binomial(sympy.Piecewise((1, heads <= T / 3), (0, True)), T, p)
    found = Scope({"T": tosses, "p": biases}).value(formula)
    assert found == pytest.approx(stats.binom.cdf(tosses // 3, tosses, biases), abs=1e-9)


def test_binomial_sums_gain_from_more_digits():
    digits = with_digits(50)
    found = Scope({"T": 20, "p": digits.convert(0.3)}, digits).value(over_binomial(heads, T, p))
    assert abs(found - 6) < 1e-45


@pytest.mark.parametrize("start", [-2.5, -0.3, 0.3])
def test_sgd_finds_the_mixtures_mean_on_the_side_where_it_starts(start):
    theorem = get("mle.mixture.sgd").part("keeps-its-side")
    ends = runs(theorem, 2000, 100, m=1.5, x_0=start, h=1).run.x
    assert ends == pytest.approx(math.copysign(1.5, start), abs=0.2)


def test_a_longer_step_changes_sides():
    theorem = get("mle.mixture.sgd").part("keeps-its-side").replace(params={"step": 3 / t})
    assert check(theorem, effort="quick").verdict == "refuted"
