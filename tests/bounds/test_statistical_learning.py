"""The perceptron, PAC bounds and VC dimensions, each against an independent computation."""

from itertools import product

import mpmath
import numpy as np
import pytest
from scipy import optimize, stats
from sympy import Rational, log

from tightbound import ClaimError, Theorem, assert_refuted, assert_upheld, check, get
from tightbound.algorithms.classifiers import (
    Perceptron,
    TightestBox,
    TightestThreshold,
    least_training_error,
)
from tightbound.bounds.classes.shattering import FiniteClasses, Orderings, shattered
from tightbound.bounds.vc_dimension import labels_before_the_point
from tightbound.core.draw import Draw
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.problems.learning import concepts
from tightbound.problems.learning.concepts import intervals, rectangles, thresholds
from tightbound.problems.learning.distribution import (
    Distribution,
    DistributionRun,
    average_risk,
    expected_average_risk,
    inverse_squared_margin,
)
from tightbound.problems.learning.finite import Hypotheses, HypothesesRun, deviation, excess_risk
from tightbound.problems.learning.realisable import Realisable, risk, worst_consistent_risk
from tightbound.problems.learning.separable import Examples
from tightbound.problems.learning.stream import SeparableStream, StreamRun, misclassified
from tightbound.symbols import d, gamma, n

MISTAKES = get("perceptron.mistake-bound")
RUNS = 20_000


def scope_of(run_type, instance, steps, algorithm=None, batch=(), **arguments):
    setup = Setup(instance, {"T": steps}, steps, algorithm, arguments, batch)
    setup.constants = {"gamma": 0.1}
    return Scope(setup.at, run=run_type(setup))


def repeated(array):
    return np.repeat(np.asarray(array)[..., None], RUNS, axis=-1)


def assert_is_mean_of(exact, sample):
    assert sample.std() > 0
    assert exact == pytest.approx(sample.mean(), abs=4 * sample.std() / len(sample) ** 0.5)


def one_part(name, **changes):
    (part,) = get(name).parts.values()
    return part.replace(**changes)


class OwnPerceptron:
    def __init__(self, d):
        self.w = np.zeros(d)

    def predict(self, x):
        return np.sign(self.w @ x)

    def observe(self, x, y):
        if y * (self.w @ x) <= 0:
            self.w += y * x


class Forgetful(OwnPerceptron):
    def observe(self, x, y):
        if y * (self.w @ x) <= 0:
            self.w = y * x


def predicting(answer):
    class Fixed:
        def predict(self, x):
            return answer

        def observe(self, x, y):
            pass

    return Fixed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "at", "known"),
    [
        ("perceptron.mistake-bound", {"gamma": Rational(1, 3), "T": 20}, 1),
        ("perceptron.margin-count", {"gamma": Rational(1, 3), "T": 20}, 1),
        ("perceptron.online-to-batch:sample-margin", {"T": 5, "d": 3}, 1),
        ("pac.finite-class:uniform", {"T": 2125, "n": 1024, "delta": 0.05}, 0.44),
        ("pac.finite-class:uniform", {"T": 13, "n": 16, "delta": 0.05}, 0.42),
        ("pac.finite-class:sharp", {"T": 185, "n": 1, "delta": 0.05}, 0.16),
        ("pac.thresholds:any-erm", {}, 0.994),
        ("pac.thresholds:any-erm", {"T": 37, "delta": 0.05}, 0.806),
        ("pac.fundamental:thresholds", {"T": 25, "delta": 0.05}, 0.11),
        ("pac.fundamental:intervals", {"T": 38, "delta": 0.05}, 0.12),
        ("pac.fundamental:intervals", {"T": 1000, "delta": 0.05}, 0.084),
        ("pac.fundamental:sample-size", {"T": 1124, "delta": 0.05, "epsilon": 0.1}, 0.042),
        ("vc.finite-class", {}, 1),
    ],
)
def test_the_search_reaches_known_ratios(name, at, known):
    assert 0.9 * known <= assert_upheld(one_part(name, at=at)).ratio <= 1


def test_a_users_perceptron_is_upheld_and_a_forgetful_one_refuted():
    given = SeparableStream(d, gamma)
    given.effort = 0.1
    small = {"given": given, "at": {"T": 8, "d": 2}}
    assert (
        assert_upheld(MISTAKES.replace(algorithm=OwnPerceptron, **small), effort="quick").ratio
        > 0.9
    )
    assert_refuted(MISTAKES.replace(algorithm=Forgetful, **small), effort="quick")


@pytest.mark.parametrize("answer", [True, 0.3, None, [1, 1], [1, [1]], np.nan])
def test_an_unusable_prediction_is_an_error_with_a_remedy(answer):
    result = check(MISTAKES.replace(algorithm=predicting(answer), at={"T": 1}), effort="quick")
    assert result.verdict == "error"
    assert "predict(x) returned" in result.reason
    assert "+1" in result.reason


def test_a_rounded_zero_puts_the_rest_of_the_stream_in_doubt():
    def doubt(second):
        examples = Examples(np.array([[0.1, 0.2, 0.3], second, second]), np.array([-1] * 3), None)
        return scope_of(StreamRun, examples, 3, Perceptron).evaluate(misclassified).error

    assert doubt([0.0, 0.0, 0.5]) < 1e-9
    assert doubt([0.5, 0.5, -0.5]) == pytest.approx(2)


def test_on_axes_both_sides_of_online_to_batch_count_the_axes_seen():
    axes = Distribution(Examples(np.eye(3), np.ones(3, int), None), np.full(3, 1 / 3))
    scope = scope_of(DistributionRun, axes, 5, Perceptron, at_zero=0)
    seen = 3 * (1 - (2 / 3) ** 5)
    assert scope.value(expected_average_risk) == pytest.approx(seen / 5)
    assert scope.value(inverse_squared_margin) == pytest.approx(seen)


def test_the_expected_risk_of_the_perceptron_is_the_mean_over_samples():
    points, labels = np.array([[0.3, 0.9], [-0.3, 0.8], [0.5, -0.1]]), np.array([1, -1, 1])
    masses = np.array([0.5, 0.3, 0.2])
    once = Distribution(Examples(points, labels, None), masses)
    often = Distribution(Examples(repeated(points), repeated(labels), None), repeated(masses))
    exact = scope_of(DistributionRun, once, 5, Perceptron, at_zero=0).value(expected_average_risk)
    sample = scope_of(DistributionRun, often, 5, Perceptron, (RUNS,), at_zero=0).value(average_risk)
    assert_is_mean_of(exact, sample)
    own = scope_of(DistributionRun, once, 5, OwnPerceptron, d=2).value(expected_average_risk)
    assert own == pytest.approx(exact)


@pytest.mark.parametrize("seed", range(4))
def test_the_samples_margin_is_that_of_a_quadratic_program(seed):
    points = np.random.default_rng(seed).uniform([0.2, -0.6], 0.6, (4, 2))
    support = Distribution(Examples(points, np.ones(4, int), None), np.full(4, 0.25))
    separating = optimize.LinearConstraint(points, 1)
    shortest = optimize.minimize(lambda w: w @ w, [5, 0], constraints=separating, tol=1e-12)
    # So large a sample holds every point.
    measured = scope_of(DistributionRun, support, 500).value(inverse_squared_margin)
    assert measured == pytest.approx(shortest.fun, rel=1e-6)


def training(given, steps, algorithm=None, batch=()):
    """The points beside the faces share a mass of 0.4."""
    values = {"visits": np.full(batch, 0.2 * steps / len(given.concepts.faces))}
    task = given.build("equal masses", Draw({}, values, steps=steps, batch=batch))
    return scope_of(given.run, task, steps, algorithm, batch)


@pytest.mark.parametrize(
    ("concept", "learner"),
    [(thresholds, TightestThreshold), (intervals, TightestBox), (rectangles, TightestBox)],
)
@pytest.mark.parametrize("measure", [risk, worst_consistent_risk])
def test_exact_chances_are_the_frequencies_in_real_training(concept, learner, measure):
    exact = training(Realisable(concept), 8, learner).value(measure.chance_within(0.12))
    sample = training(Realisable(concept), 8, learner, (RUNS,)).value(measure)
    assert_is_mean_of(exact, sample <= 0.12)


def test_the_worst_threshold_fails_unless_both_neighbours_are_seen():
    scope = training(Realisable(thresholds), 12)
    failure = 1 - scope.value(worst_consistent_risk.chance_within(0.19))
    assert failure == pytest.approx(2 * 0.8**12 - 0.6**12)


def test_a_risk_within_rounding_of_the_bound_is_in_doubt():
    scope = training(Realisable(thresholds), 12)
    assert scope.evaluate(worst_consistent_risk.chance_within(0.2)).error > 0.1


def test_a_users_classifier_is_sampled():
    part = one_part("pac.thresholds:tightest", algorithm=predicting(-1), at={"T": 10})
    assert assert_refuted(part, effort="quick").estimate.replications > 0


def test_half_the_sample_size_for_thresholds_is_refuted():
    bound = get("pac.thresholds").part("any-erm").claim.bound / 2
    exact = worst_consistent_risk.chance_within(bound)
    assert_refuted(one_part("pac.thresholds:any-erm", bound=bound, exact=exact, at={"T": 50}))


def test_exact_chances_for_a_finite_class_are_the_frequencies_on_drawn_examples():
    hypotheses = Hypotheses(5, 0.3, 0.45)
    is_wrong = np.random.default_rng(0).random((RUNS, 30, 5)) < hypotheses.risks
    errors = is_wrong.mean(axis=1).T
    deviations = abs(errors.T - hypotheses.risks).max(axis=1)
    scope = scope_of(HypothesesRun, hypotheses, 30)
    assert_is_mean_of(scope.value(deviation.chance_within(0.16)), deviations <= 0.16)
    assert_is_mean_of(
        scope.value(excess_risk.chance_within(0.1)), least_training_error(errors) == 4
    )
    assert scope.value(deviation.quantile(0.9)) == pytest.approx(np.quantile(deviations, 0.9))


def test_the_deviation_of_fair_coins_has_a_binomial_tail():
    scope = scope_of(HypothesesRun, Hypotheses(1024, 0.5, 0.5), 532)
    within = (1 - 2 * stats.binom.sf(319, 532, 0.5)) ** 1024
    assert scope.value(deviation.chance_within(0.1)) == pytest.approx(within, abs=1e-10)


def test_a_choice_that_is_no_index_is_an_error():
    result = check(one_part("pac.finite-class:erm", algorithm=lambda errors: errors.min()))
    assert result.verdict == "error"
    assert "return the index of a hypothesis" in result.reason


def test_vc_dimensions():
    assert [c.vc_dimension for c in (thresholds, intervals, rectangles)] == [1, 2, 4]


@pytest.mark.parametrize("seed", range(5))
def test_halfspaces_label_points_as_a_linear_program_says(seed):
    points = np.random.default_rng(seed).integers(-1, 2, (4, 3))

    def is_feasible(labelling):
        is_positive = (labelling >> np.arange(4)) & 1
        rows = np.where(is_positive[:, None], -points, points)
        return optimize.linprog(np.zeros(3), rows, is_positive - 1, bounds=(None, None)).success

    assert concepts.by_halfspaces([*map(tuple, points.tolist())]) == {
        *filter(is_feasible, range(16))
    }


def test_the_frequency_gives_every_labelling_to_the_real_sine():
    with mpmath.workdps(40):
        for labels in product((0, 1), repeat=6):
            ratio = labels_before_the_point(labels)
            theta = mpmath.pi * ratio.numerator / ratio.denominator
            assert tuple(mpmath.sin(theta / 2**j) > 0 for j in range(1, 7)) == labels


def test_the_orderings_are_every_permutation_once():
    ranks = np.array([*product(range(2), range(3), range(4))]).T
    values = {f"rank of point {i} so far, on axis 1": row for i, row in enumerate(ranks, 1)}
    points = Orderings(rectangles, 4).build("orders", Draw({}, values, batch=(24,)), n=4).points
    assert len({tuple(order) for order in points[:, 1].T}) == 24


def finite_class(**changes):
    claim = {"given": FiniteClasses(n, d), "measure": shattered, "bound": n - 1}
    return Theorem("listed", **claim | changes)


def test_a_complete_exact_enumeration_is_a_proof():
    result = check(finite_class(ranges={n: (1, 3), d: (1, 2)}))
    assert (result.verdict, result.instances) == ("proved", 2 + 4 + 8 + 4 + 16 + 64)
    assert check(get("vc.examples")).verdict == "proved"


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ranges": {n: (1, 3)}},
        {"at": {n: 2, d: 2}},
        {"searched": {n: (1, 2), d: (1, 2)}},
        {"ranges": {n: (1, 3), d: (1, 2)}, "bound": log(n, 2)},  # not rational
        {"ranges": {n: (2, 2), d: (2, 2)}, "bound": n - 1 - Rational(1, 10**30)},  # false by a hair
    ],
)
def test_any_other_enumeration_is_only_a_note(changes):
    result = check(finite_class(**changes), effort="quick")
    assert result.verdict == "upheld"
    assert result.notes[0].startswith("Every instance")


def test_the_enumeration_finds_the_least_counterexample():
    witness = assert_refuted(finite_class(bound=log(n))).witness
    assert witness.at == {"n": 2, "d": 1}
    assert_refuted(Theorem("few", given=Orderings(rectangles, 5), measure=shattered, bound=3))


def test_a_set_too_large_to_shatter_is_refused():
    with pytest.raises(ClaimError, match="over the limit of 6"):
        check(one_part("vc.halfspaces:at-most", at={"d": 20}))


class AddsEveryExample:
    w = 0

    def predict(self, x):
        return np.sign(np.sum(self.w * x))

    def observe(self, x, y):
        self.w = self.w + y * x


@pytest.mark.slow
def test_a_perceptron_that_also_learns_from_its_successes_is_refuted():
    theorem = get("perceptron.mistake-bound").replace(algorithm=AddsEveryExample)
    assert check(theorem, effort="quick").verdict == "refuted"
