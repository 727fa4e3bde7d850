"""The search's strength and soundness at full size. The tests have a quick version."""

import pytest
from sympy import Rational, exp, sqrt

from tightbound import assert_refuted, assert_upheld, get
from tightbound.symbols import L, R, T, mu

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
