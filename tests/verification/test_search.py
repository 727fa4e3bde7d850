"""The search is strong and sound. benchmarks/test_power.py runs the same at full size."""

import math

import numpy as np
import pytest
from sympy import Rational, sqrt

import tightbound
from tightbound import assert_refuted, assert_upheld, check, get
from tightbound.symbols import L, R, T, mu
from tightbound.verification.judges import judge_for, searcher_for
from tightbound.verification.trials.isolation import isolated

TRUE_WORST_CASES = {
    "gd.smooth": L * R**2 / (4 * T + 2),
    "gd.lipschitz": L * R / sqrt(T),
    "subgradient.lipschitz": L * R / sqrt(T),
    "pgd.smooth": L * R**2 / (4 * T),
    "gd.strongly-convex": (1 - mu / L) ** (2 * T) * R**2,
}
WIDE = {"L": (1e-6, 1e6), "R": (1e-6, 1e6)}


def descent(f, x, step):
    while True:
        x -= step * f.grad(x)
        yield x


def single_precision_descent(f, x, step):
    x = x.astype(np.float32)
    while True:
        x = x - np.float32(step) * f.grad(x).astype(np.float32)
        yield x


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [1, 7, 50])
@pytest.mark.parametrize("id", TRUE_WORST_CASES)
def test_a_bound_one_per_cent_under_the_truth_is_refuted(id, horizon):
    tightened = get(id).replace(bound=Rational(99, 100) * TRUE_WORST_CASES[id], at={T: horizon})
    assert_refuted(tightened, effort="quick")


@pytest.mark.slow
@pytest.mark.parametrize(("kappa", "horizon", "ratio"), [(4, 2, 0.167), (100, 10, 0.572)])
def test_the_worst_case_of_accelerated_descent_is_reached(kappa, horizon, ratio):
    theorem = get("agd.strongly-convex").replace(at={T: horizon, L: 1, mu: 1 / kappa})
    assert assert_upheld(theorem).ratio == pytest.approx(ratio, rel=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("id", TRUE_WORST_CASES)
def test_a_bound_that_is_met_with_equality_is_upheld_at_any_scale(id):
    tight = get(id).replace(bound=TRUE_WORST_CASES[id], at=WIDE)
    assert 0.99 < assert_upheld(tight, effort="quick").ratio <= 1


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [descent, single_precision_descent])
def test_plain_code_is_not_refuted_by_its_rounding(algorithm):
    tight = get("gd.smooth.tight").replace(algorithm=algorithm, at={**WIDE, "T": (1, 20)})
    assert 0.99 < assert_upheld(tight, effort="quick").ratio <= 1


def test_double_precision_code_keeps_its_own_allowance():
    bound = (1 - Rational(1, 10**7)) * TRUE_WORST_CASES["gd.smooth"]
    assert_refuted(
        get("gd.smooth").replace(algorithm=descent, bound=bound, at={T: 1}), effort="quick"
    )


def test_divergence_is_refuted_even_where_the_run_overflows():
    assert_refuted(get("gd.smooth").replace(params={"step": 1e6 / L}, at={T: 500}), effort="quick")


def test_an_overshoot_is_shown_from_the_plainest_start():
    witness = check(get("gd.last-not-best").part("overshoots")).witness
    assert witness.instance.values["start_radius"] == 1


def test_a_dropped_projection_is_refuted():
    assert_refuted(get("pgd.smooth").replace(algorithm=descent), effort="quick")


@pytest.mark.parametrize("at", [{}, {T: 7}])
def test_an_off_by_one_is_pointed_out(at):
    late = get("gd.smooth.tight").replace(steps=T - 1, at=at)
    assert any("off by one" in note for note in assert_refuted(late, effort="quick").notes)


def test_a_wrong_constant_at_one_horizon_is_not_called_off_by_one():
    bound = Rational(99, 100) * TRUE_WORST_CASES["gd.smooth"]
    result = assert_refuted(get("gd.smooth").replace(bound=bound, at={T: 7}), effort="quick")
    assert not any("off by one" in note for note in result.notes)


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (lambda x: x * math.nan, "NaN"),
        (lambda x: np.append(x, 0), "shape"),
        (lambda x: None, "None"),
        (lambda x: {"y": x}, '"x"'),
    ],
)
def test_unusable_output_is_an_error_with_its_instance(output, words):
    def broken(f, x):
        while True:
            yield output(x)

    result = check(get("gd.smooth").replace(algorithm=broken, at={T: (1, 3)}), effort="quick")
    assert (result.verdict, result.witness is None) == ("error", False)
    assert words in result.reason


def test_side_conditions_that_never_hold_are_inconclusive():
    theorem = get("gd.smooth").replace(where=L * R + 1 / (L * R) < 1)
    with pytest.raises(AssertionError, match="side conditions"):
        assert_upheld(theorem, effort="quick")


def test_races_too_short_for_every_size_take_the_families_in_turn():
    theorem = get("experts.randomized-weighted-majority")
    searcher = searcher_for(judge_for(theorem), np.random.default_rng(0))
    structures = searcher.structures({"T": 100})
    costs = [searcher.cost(s, searcher.population(s)) for s in structures]
    families = list(theorem.given.families)
    # Two thirds of it pay for each family's smallest size, and begin on one more.
    budget = 1.5 * (sum(costs[: len(families)]) + min(costs) / 2)
    with isolated():
        races = [
            searcher.successive_halving(searcher.structures({"T": 100}), budget) for _ in families
        ]
    assert {len(successive_halving) for successive_halving in races} == {len(families) + 1}
    largest = [
        p.structure.family
        for successive_halving in races
        for p in successive_halving
        if p.structure.sizes["n"] == 16
    ]
    assert largest == families


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_a_short_search_reaches_a_late_family_at_a_large_size(seed):
    assert_refuted(
        get("experts.randomized-weighted-majority.large-step"), seed=seed, effort="quick"
    )


def test_a_check_leaves_the_global_generators_alone():
    np.random.seed(5)
    expected = np.random.RandomState(5).random()
    tightbound.check(get("gd.smooth").replace(algorithm=descent, at={T: 1}), effort="quick")
    assert np.random.random() == expected
