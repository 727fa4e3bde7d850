import json
import math
import re
from dataclasses import replace

import numpy as np
import pytest
import sympy
from scipy.stats import linregress, t

from tightbound import ClaimError, get
from tightbound.bounds.course import course as lectures
from tightbound.core.symbols import T
from tightbound.notation.growth import growth
from tightbound.reports.cost import read_timings
from tightbound.reports.page import render
from tightbound.reports.rates import RateSeries, answer
from tightbound.reports.slopes import assess, slope
from tightbound.results.comparison import Comparison, Contender, Growth, Rate
from tightbound.results.course import Course, Entry, Section
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.result import Result, Results
from tightbound.verification.rates import rates

HORIZONS = [100, 200, 400, 800, 1600]
SMOOTH = Contender("descent", "gd.smooth")

# From the theory, and not from the bounds. A geometric rate is the logarithm of its factor.
TIGHT = {
    "subgradient.lipschitz": -1 / 2,
    "gd.smooth": -1,
    "agd.smooth": -2,
    "gd.strongly-convex": 1,
    "agd.strongly-convex.distance": 1 / 2,
    "sgd.convex": -1 / 2,
    "sgd.strongly-convex": -1,
    "sgd.strongly-convex.weighted": -1,
    "experts.weighted-majority": 1,
    "experts.tuned-regret": 1 / 2,
    "experts.hedge": 1 / 2,
    "bandit.explore-first": 2 / 3,
    "bandit.epsilon-greedy": 2 / 3,
    "bandit.elimination": 1 / 2,
    "bandit.ucb": 1 / 2,
    "bandit.exp3": 1 / 2,
    "gda.diverges": math.log(1 + 1 / 16),
    "ogda.bilinear-rate": math.log(1 - 1 / 64),
    "mdp.value-iteration": math.log(0.8),
    "pac.finite-class": -1 / 2,
    "pac.fundamental": -1,
}


def measured(theorem, *comparisons, verdict=Verdict.UPHELD, seed=0):
    parts = [PartResult(name=name, verdict=verdict) for name in theorem.parts]
    result = Result(id=theorem.id, verdict=verdict, parts=parts)
    return rates(theorem, result, comparisons, seed=seed, effort="default")


def invented(worst, bound, growth):
    xs = np.array(HORIZONS, float)
    sides = {"measured": [*worst(xs)], "bound": [*bound(xs)]}
    return Rate(comparison="Rates", label="descent", values=HORIZONS, growth=growth, **sides)


def page_of(rate):
    comparison = Comparison("Rates", [SMOOTH], HORIZONS)
    course = Course("Notes", [Section("One", [Entry("1", "gd.smooth")])], "", [comparison])
    result = Result(id="gd.smooth", verdict=Verdict.UPHELD, rates=[rate])
    return render(Results(seed=0, course=course, results=[result]))


@pytest.mark.slow
@pytest.mark.parametrize("id", TIGHT)
def test_a_tight_rate_is_fitted_within_a_tenth(id):
    (comparison,) = lectures.comparisons_of(id)
    found = measured(get(id), comparison)
    assert found
    for rate in found:
        assert rate.growth.exponent == pytest.approx(TIGHT[id])
        assessment = assess(rate, geometric=comparison.geometric)
        fits = filter(None, (assessment.fitted, assessment.without_logs))
        assert min(abs(fit.value - TIGHT[id]) for fit in fits) <= 0.1
        assert assessment.standing == "tight"


def test_policy_iteration_ends_and_so_is_not_tight():
    (rate,) = measured(get("mdp.policy-iteration"), *lectures.comparisons)
    assert rate.measured[0] > 0 == rate.measured[-1]
    assert assess(rate, geometric=True).standing == "not tight"


def test_each_horizon_gets_its_own_worst_instance_and_a_seed_repeats():
    comparison = Comparison("Rates", [SMOOTH], [5, 10, 20], at={"L": 3})
    (rate,) = measured(get("gd.smooth"), comparison)
    assert rate.measured == pytest.approx([3 / (4 * n + 2) for n in (5, 10, 20)], rel=0.01)
    assert rate.at == {"L": 3, "R": 1}
    assert measured(get("gd.smooth"), comparison) == [rate]


def test_the_steps_to_reach_a_value_match_the_closed_form():
    contender, kappas = Contender("descent", "gd.strongly-convex", effort=0.5), [4, 8, 16]
    comparison = Comparison("κ", [contender], kappas, over="L", reach=0.01)
    (rate,) = measured(get("gd.strongly-convex"), comparison)
    steps = np.log(0.01) / np.log(1 - 1 / np.array(kappas))
    assert rate.bound == pytest.approx(steps)
    assert rate.measured == pytest.approx(np.ceil(steps / 2))


def test_a_bound_of_a_worse_rate_is_called_not_tight():
    loose = get("gd.smooth").replace(bound="L*R**2/sqrt(T)")
    (rate,) = measured(loose, Comparison("Rates", [SMOOTH], [8, 16, 32]))
    assert assess(rate).standing == "not tight"
    assert "a better rate than the bound" in page_of(rate)


@pytest.mark.parametrize(
    ("contender", "changes", "reason"),
    [
        (Contender("a", "gd.smooth:tight"), {}, "not among the claims checked: gd.smooth"),
        (Contender("a", "gd.smooth", bound="bound/nonsense"), {}, "nonsense"),
        (SMOOTH, {"over": "kappa"}, "kappa"),
        (SMOOTH, {"values": [1.5, 2.5, 3.5]}, "1.5"),
        (Contender("a", "gd.strongly-convex"), {"at": {"mu": 2}}, "no instance meets"),
        (Contender("a", "sgd.strongly-convex"), {}, "rho, which differs"),
        (Contender("a", "pac.thresholds:tightest"), {}, "always or in expectation"),
    ],
)
def test_what_cannot_be_measured_says_why(contender, changes, reason):
    comparison = Comparison("Rates", [contender], **{"values": [2, 3, 4], **changes})
    (rate,) = measured(get(contender.id), comparison)
    assert reason in rate.reason
    assert not rate.measured


def test_a_refuted_statement_has_no_rate():
    comparison = Comparison("Rates", [SMOOTH], HORIZONS)
    (rate,) = measured(get("gd.smooth"), comparison, verdict=Verdict.REFUTED)
    assert "Not measured: its verdict is “refuted”" in page_of(rate)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (1 / (4 * T + 2), Growth(exponent=-1)),
        (sympy.harmonic(T) / T, Growth(exponent=-1, logs=1)),
        (2 + sympy.cbrt(T**2 * sympy.log(T)), Growth(exponent=2 / 3, logs=1 / 3)),
        (1 / sympy.log(T / (T + 1)) ** 2, Growth(exponent=2)),
        (sympy.exp(-T), None),
        (sympy.Symbol("c") / T, None),
    ],
    ids=str,
)
def test_growth(formula, expected):
    assert growth(formula, T) == expected


def test_the_fit_agrees_with_scipy():
    ys = np.random.default_rng(0).uniform(1, 2, len(HORIZONS)) / HORIZONS
    ours, theirs = slope(HORIZONS, ys), linregress(np.log(HORIZONS), np.log(ys))
    interval = t.interval(0.95, len(ys) - 2, theirs.slope, theirs.stderr)
    assert (ours.value, ours.low, ours.high) == pytest.approx((theirs.slope, *interval))


@pytest.mark.parametrize(
    ("worst", "standing", "words"),
    [
        (lambda x: np.log(x) / x / 3, "tight", "with the bound's logarithm"),
        (lambda x: 1 / x, "tight", "no logarithm"),
        (lambda x: x**-1.15, "not tight", "better rate"),
        (lambda x: 1e-3 * x**-0.5, "unsettled", "closing in"),
        (lambda x: np.array([1, 0.1, 1, 0.1, 0.4]) / x, "unsettled", "scattered"),
        (lambda x: (x < 500) / x, "not tight", "zero"),
    ],
)
def test_the_data_decide_whether_a_rate_is_tight(worst, standing, words):
    found = assess(invented(worst, lambda x: np.log(x) / x, Growth(exponent=-1, logs=1)))
    assert found.standing == standing
    assert words in found.reason


@pytest.mark.parametrize(
    ("power", "wanted"),
    [(-2, "b (exponent −2.00) has the best rate, ahead of a"), (-1.02, "about the same")],
)
def test_a_comparison_opens_with_its_answer(power, wanted):
    comparison = Comparison("Rates", [SMOOTH], HORIZONS)
    rates = {
        label: invented(lambda x, p=p: x ** float(p), lambda x: 1 / x, Growth(exponent=-1))
        for label, p in {"a": -1, "b": power}.items()
    }
    curves = [RateSeries(replace(r, label=k), None, 0, comparison) for k, r in rates.items()]
    assert wanted in answer(comparison, curves)


def test_worst_cases_on_a_bound_are_tight_though_its_own_slope_has_not_settled():
    def bound(x):
        return 1 / (x + 500) ** 2

    assert assess(invented(bound, bound, Growth(exponent=-2))).standing == "tight"


def test_a_value_over_the_bound_is_pointed_out():
    rate = invented(lambda x: 1 / x, lambda x: 500 / x**2, Growth(exponent=-2))
    assert "over this bound at T = 800" in page_of(rate)
    assert "over this bound" not in page_of(replace(rate, bound=rate.measured))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"contenders": ["gd.smooth"]}, "list of Contender"),
        ({"contenders": [SMOOTH, SMOOTH]}, "one label"),
        ({"values": [1, 2]}, "at least 3"),
        ({"values": [3, 2, 1]}, "rise"),
        ({"over": T}, 'over="T"'),
        ({"at": {"L": "2"}}, "numbers by name"),
        ({"reach": 0.1}, "cannot set T"),
        ({"contenders": [Contender("a", "gd.smoth")]}, "gd.smooth"),
    ],
)
def test_a_malformed_comparison_is_refused(changes, words):
    arguments = {"title": "Rates", "contenders": [SMOOTH], "values": HORIZONS, **changes}
    sections = [Section("One", [Entry("1", "gd.smooth")])]
    with pytest.raises(ClaimError, match=words):
        Course("Notes", sections, comparisons=[Comparison(**arguments)])


def test_timings_become_a_table(tmp_path):
    timing = {"algorithm": "descent", "statement": "gd.smooth", "steps": 500, "steps_to_goal": 200}
    machine = {"node": "private-host", "cpu": {"brand_raw": "Some CPU"}, "system": "Linux"}
    machine |= {"machine": "x86_64", "python_implementation": "CPython", "python_version": "3.11"}
    benchmarks = [{"stats": {"median": 0.01}, "extra_info": i} for i in ({"timing": timing}, {})]
    file = tmp_path / "timings.json"
    file.write_text(json.dumps({"machine_info": machine, "benchmarks": benchmarks}))
    page = render(Results(seed=0, results=[], timings=read_timings(file)))
    assert re.findall(r"<td>(.*?)</td>", page) == ["20 µs", "200", "4 ms"]
    assert "Some CPU" in page
    assert "private-host" not in page


@pytest.mark.parametrize("content", [None, "{", "[]", '{"benchmarks": [{"extra_info": 1}]}'])
def test_a_bad_file_of_timings_gets_a_remedy(tmp_path, content):
    file = tmp_path / "timings.json"
    if content:
        file.write_text(content)
    with pytest.raises(ClaimError, match="--benchmark-json"):
        read_timings(file)
