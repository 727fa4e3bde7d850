"""The search's strength and soundness at full size. The tests have a quick version."""

import os
import runpy
from pathlib import Path

import pytest
from sympy import Rational, exp, log, sqrt

from tightbound import assert_refuted, assert_upheld, check, get
from tightbound.problems import gap
from tightbound.symbols import D, G, K, L, R, T, gamma, mu, n, rho, t

TRUE_WORST_CASES = {
    "gd.smooth": L * R**2 / (4 * T + 2),
    "gd.lipschitz": L * R / sqrt(T),
    "subgradient.lipschitz": L * R / sqrt(T),
    "pgd.smooth": L * R**2 / (4 * T),
    "gd.strongly-convex": (1 - mu / L) ** (2 * T) * R**2,
}
# Worst case over the bound of agd.strongly-convex, from performance estimation, by κ and T.
ACCELERATED = {
    4: {1: 0.321, 2: 0.167, 5: 0.039, 10: 0.0023},
    100: {1: 0.361, 2: 0.267, 5: 0.553, 10: 0.572},
    10_000: {1: 0.337, 2: 0.327, 5: 0.739, 10: 0.850},
}
UNDER = Rational(99, 100)


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


def projected_descent(f, x, step):
    while True:
        x = f.project(x - step * f.grad(x))
        yield x


@pytest.mark.parametrize("horizon", range(1, 51))
@pytest.mark.parametrize("id", TRUE_WORST_CASES)
def test_strength(id, horizon):
    assert_refuted(get(id).replace(bound=UNDER * TRUE_WORST_CASES[id], at={T: horizon}))


@pytest.mark.parametrize(
    ("kappa", "horizon"), [(k, h) for k in ACCELERATED for h in ACCELERATED[k]]
)
def test_strength_on_accelerated_descent(kappa, horizon):
    theorem = get("agd.strongly-convex").replace(at={T: horizon, mu: L / kappa})
    reached = assert_upheld(theorem).ratio
    assert reached == pytest.approx(
        ACCELERATED[kappa][horizon], rel=0.005, abs=5e-5 * 10 ** (horizon < 10)
    )
    stated = (L + mu) / 2 * R**2 * exp(-T / sqrt(L / mu))
    assert_refuted(theorem.replace(bound=0.99 * reached * stated))


@pytest.mark.parametrize("seed", range(100))
@pytest.mark.parametrize("plain", [False, True], ids=["built-in", "plain"])
def test_soundness(plain, seed):
    """The seeds take the five tight bounds in turn."""
    id = list(TRUE_WORST_CASES)[seed % len(TRUE_WORST_CASES)]
    scale = (1e-6, 1e6)
    tight = get(id).replace(bound=TRUE_WORST_CASES[id], at={T: (1, 500), L: scale, R: scale})
    if plain:
        tight = tight.replace(algorithm=projected_descent if id == "pgd.smooth" else descent)
    assert 0.9 < assert_upheld(tight, seed=seed, effort="quick").ratio <= 1


GENERATORS = runpy.run_path(str(Path(__file__).parents[1] / "tests/verification/hidden_truths.py"))
FIRST_SEED = int(os.environ.get("FIRST_SEED", "1000"))  # set another for fresh cases


@pytest.mark.parametrize(
    ("kind", "cases"),
    [("first_order", 200), ("online_game", 20), ("experts_game", 20), ("bandit_game", 20)],
)
@pytest.mark.parametrize(("share", "least"), [(0.9, 1), (0.99, 0.95), (1.001, 0)])
def test_hidden_truths(kind, cases, share, least):
    if share > 1 and kind in ("online_game", "bandit_game"):
        pytest.skip("their truths are for whole gradients and rewards, and the class has more")
    generated = map(GENERATORS[kind], range(FIRST_SEED, FIRST_SEED + cases))
    refuted = sum(check(case.at(share), proof="none").verdict == "refuted" for case in generated)
    print(f"{kind} at {share}: {refuted} of {cases} refuted")
    assert refuted >= least * cases if least else refuted == 0


# Each has a constant up to 100 times that of the true bound, and a rate that is too fast.
WRONG_RATES = [
    ("gd.smooth", {"bound": 25 * L * R**2 / T**2}),
    ("gd.smooth", {"bound": 25 * L * R**2 / T**1.1}),
    ("gd.smooth", {"bound": 25 * L * R**2 / (T * log(T + 1))}),
    ("gd.smooth", {"bound": 25 * L * R**2 * exp(-T / 50)}),
    ("gd.smooth", {"bound": 25 * L * R**2 / T, "params": {"step": 1 / (L * sqrt(t))}}),
    ("pgd.smooth", {"bound": 25 * L * R**2 / T**1.5}),
    ("agd.smooth", {"bound": 200 * L * R**2 / T**3}),
    ("agd.smooth", {"bound": 200 * L * R**2 / T**2.2}),
    ("gd.strongly-convex", {"bound": 100 * R**2 * exp(-T * sqrt(mu / L))}),
    ("gd.strongly-convex", {"bound": 100 * R**2 * exp(-2.02 * T * mu / L)}),
    ("subgradient.lipschitz", {"bound": 100 * L * R / T}),
    ("subgradient.lipschitz", {"bound": 100 * L * R / T**0.6}),
    (
        "subgradient.lipschitz",
        {"bound": 100 * L * R / sqrt(T), "measure": gap, "params": {"step": R / (L * sqrt(t))}},
    ),
    ("sgd.convex", {"bound": 100 * rho * R / T**0.75}),
    ("sgd.coordinate", {"bound": 100 * L * R / sqrt(T)}),
    ("online.gradient-descent", {"bound": 100 * G * D * log(T + 1)}),
    ("experts.hedge", {"bound": 30 * log(n) * T**0.25}),
    ("perceptron.mistake-bound", {"bound": 20 / gamma}),
    ("mdp.value-iteration", {"bound": 100 * gamma ** (1.1 * T)}),
    ("bandit.ucb", {"bound": 30 * K * log(T)}),
]


@pytest.mark.parametrize(("id", "changes"), WRONG_RATES)
def test_a_wrong_rate_is_not_upheld(id, changes):
    assert check(get(id).replace(**changes)).verdict in ("refuted", "inconclusive")
