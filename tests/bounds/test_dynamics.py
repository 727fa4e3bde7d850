"""Linear systems, stationary points and saddles: the checks are tight, and they can fail."""

import numpy as np
import pytest

from tightbound import AtMost, ClaimError, check, get
from tightbound.core.arithmetic import matvec
from tightbound.core.run import batched
from tightbound.problems.dynamics.linear import LinearSystem
from tightbound.problems.dynamics.measures import spectral_radius, start_norm, state_norm
from tightbound.problems.dynamics.saddle import saddle_distance
from tightbound.symbols import T
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import Runner


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [1, 2, 7, 13, 20])
def test_the_search_reaches_the_worst_case_for_stationary_points(horizon):
    worst = 2 * (horizon + 1) / (3 * horizon + 2)
    ratio = check(get("gd.stationary").replace(at={T: horizon}), effort="quick").ratio
    assert 0.99 * worst <= ratio <= worst + 1e-9


@pytest.mark.parametrize(
    "id",
    [
        "lds.contraction",
        "lds.nonsymmetric:spectral-radius",
        "lds.stable-subspace",
        "lds.divergence:grows",
        "gd.quadratic.minimum",
        "gd.quadratic.stable-set:if",
        "gd.quadratic.stable-set:only-if",
    ],
)
def test_each_rate_is_attained(id):
    assert check(get(id), effort="quick").ratio == pytest.approx(1, abs=1e-6)


def test_the_spectral_radius_is_a_rate_only_with_symmetry():
    rate = get("lds.contraction").replace(claim=AtMost(state_norm, spectral_radius**T * start_norm))
    assert check(rate, effort="quick").verdict == "upheld"
    assert check(rate.replace(given=LinearSystem()), effort="quick").verdict == "refuted"


def test_a_start_outside_the_stable_subspace_breaks_its_rate():
    anywhere = get("lds.stable-subspace").replace(given=LinearSystem(symmetric=True))
    assert check(anywhere, effort="quick").verdict == "refuted"


@batched
def heads_for_the_saddle(f, x, step):
    while True:
        x = x / 2
        yield x


@pytest.mark.parametrize("id", ["gd.quadratic.avoids-saddle", "gd.avoids-saddle"])
def test_a_method_that_saddles_attract_is_refuted(id):
    assert (
        check(get(id).replace(algorithm=heads_for_the_saddle), effort="quick").verdict == "refuted"
    )


def test_a_users_own_linear_iteration_runs():
    def transposed(A, x):
        while True:
            x = np.dot(x, A)
            yield x

    assert (
        check(get("lds.power").replace(algorithm=transposed), effort="quick").verdict == "refuted"
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_quick_search_meets_matrices_that_are_not_symmetric(seed):
    parts = get("lds.nonsymmetric").parts
    assert check(parts["transient"], effort="quick", seed=seed).verdict == "proved"
    too_fast = parts["norm"].replace(bound=spectral_radius**T * start_norm)
    assert check(too_fast, effort="quick", seed=seed).verdict == "refuted"


def test_a_horizon_at_which_powers_overflow_is_refused():
    with pytest.raises(ClaimError, match="over the limit of 1,000"):
        check(get("lds.power").replace(at={T: 1200}))


def test_a_run_that_overflows_has_left_the_saddle():
    runner = Runner(get("gd.quadratic.avoids-saddle"))
    symbols = dict.fromkeys(["L", "gamma", "R", "sigma", "h"], np.float64(1))
    values = {"is_negative": np.ones(2), "turns": np.array([0.5])}
    with isolated():
        scope = runner.run(Example("quadratic", {"T": 1200, "d": 2}, symbols, values))
        assert np.isnan(scope.run.x).all()
        assert scope.value(saddle_distance) == np.inf


def test_a_norm_that_overflows_before_its_bound_refutes_nothing():
    def plain(A, x):
        while True:
            x = A @ x
            yield x

    runner = Runner(get("lds.divergence").part("grows-only-then").replace(algorithm=plain))
    with isolated():
        evaluation = runner.read(
            Example("diagonal", {"T": 600, "d": 1}, {}, {"eigenvalues": [2.0]})
        )
    assert evaluation.measured == np.inf > evaluation.bound
    assert evaluation.score < 0


def test_a_saddles_witness_shows_the_mean_start_and_not_one_that_was_drawn():
    theorem = get("gd.avoids-saddle")
    symbols = dict.fromkeys(["L", "gamma", "R", "sigma", "h"], np.float64(1))
    with isolated():
        run = Runner(theorem).run(Example("quadratic", {"T": 1, "d": 2}, symbols, {})).run
    assert theorem.given.describe(run)["mean start"].tolist() == [0, 0]


@pytest.mark.slow
def test_rounding_that_is_amplified_at_every_precision_refutes_nothing():
    @batched
    def cancels(A, x):
        while True:
            x = matvec(A, x)
            x = x * (10**12 + 1) - x * 10**12
            yield x

    exact_in_theory = get("lds.power").replace(algorithm=cancels, at={T: 41})
    assert check(exact_in_theory, effort="quick").verdict == "upheld"
