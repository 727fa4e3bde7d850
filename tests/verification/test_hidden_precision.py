"""Code that hands back doubles gets the allowance of the type that it really computes in."""

import numpy as np
import pytest
from sympy import Rational

from tightbound import (
    AtMost,
    Eventually,
    assert_refuted,
    assert_upheld,
    check,
    get,
    in_expectation,
    same_outputs,
    with_probability,
)
from tightbound.problems import Noisy, Quadratic, SmoothConvex, SmoothStronglyConvex, distance
from tightbound.symbols import L, R, T, mu

TIGHT = get("gd.smooth.tight").replace(at={T: 2})


def single(x):
    return x.astype(np.float32).astype(float)


def half(x):
    return x.astype(np.float16).astype(float)


def bfloat16(x):
    mantissas, exponents = np.frexp(x)
    return np.ldexp(np.round(256 * mantissas) / 256, exponents)


def descent_in(rounded):
    def descent(f, x, step):
        while True:
            x = rounded(f.project(x - step * f.grad(x)))
            yield x

    return descent


def single_precision_gradients(f, x, step):
    while True:
        x = x - step * f.grad(x).astype(np.float32)
        yield x


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [descent_in(single), single_precision_gradients])
def test_single_precision_is_noticed_behind_doubles(algorithm):
    result = assert_upheld(TIGHT.replace(algorithm=algorithm), effort="quick")
    assert 0.99 < result.ratio <= 1
    assert any("single precision" in note for note in result.notes)


@pytest.mark.slow
def test_a_projection_rounded_to_single_precision_is_still_feasible():
    theorem = get("pgd.smooth").replace(algorithm=descent_in(single), at={T: 2})
    assert_upheld(theorem, effort="quick")


@pytest.mark.slow
@pytest.mark.parametrize(
    "theorem",
    [
        get("sgd.convex").replace(at={T: 2}),
        TIGHT.replace(holds=in_expectation),
        TIGHT.replace(holds=with_probability(0.9)),
        TIGHT.replace(given=Noisy(SmoothConvex(L, R), 0), holds=in_expectation),
        get("gd.strongly-convex").replace(
            claim=Eventually(AtMost(distance, 0)), params={"step": 1.5 / L}, at={mu: L / 2, T: 60}
        ),
    ],
    ids=["noisy", "noiseless", "probability", "listed outcomes", "limit"],
)
def test_single_precision_is_noticed_in_every_sense_of_a_claim(theorem):
    theorem = theorem.replace(algorithm=descent_in(single), budget=0.3)
    assert check(theorem, effort="quick").verdict != "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("at", [{}, {L: 1, R: 1}, {R: 1000}], ids=str)
@pytest.mark.parametrize(("rounded", "name"), [(half, "half precision"), (bfloat16, "bfloat16")])
def test_a_16_bit_float_is_noticed_behind_doubles(rounded, name, at):
    result = check(TIGHT.replace(algorithm=descent_in(rounded), at=at, budget=0.3), effort="quick")
    assert result.verdict in ("upheld", "inconclusive")
    assert any(name in note for note in result.notes)


def test_an_instance_too_large_for_half_precision_refutes_nothing():
    algorithm = descent_in(lambda x: x.astype(np.float16))
    theorem = get("gd.smooth").replace(algorithm=algorithm, at={T: 2, R: 1000}, budget=0.3)
    assert check(theorem, effort="quick").verdict == "upheld"


@pytest.mark.slow
@pytest.mark.parametrize("grid", [1, 16, 128, 256, 1000, 1024, 2048])
def test_rounding_to_a_fixed_grid_is_a_fault(grid):
    algorithm = descent_in(lambda x: np.round(grid * x) / grid)
    assert_refuted(TIGHT.replace(algorithm=algorithm, at={L: 1, R: 1}), effort="quick")


@pytest.mark.slow
@pytest.mark.parametrize("holds", [in_expectation, with_probability(0.9)], ids=["mean", "p"])
def test_single_precision_does_not_hide_a_false_bound(holds):
    bound = Rational(99, 100) * L * R**2 / (4 * T + 2)
    theorem = TIGHT.replace(algorithm=descent_in(single), bound=bound, holds=holds)
    assert_refuted(theorem, effort="quick")


def gradients_in(rounded):
    def descent(f, x, step):
        while True:
            x = x - step * rounded(f.grad(x))
            yield x

    return descent


@pytest.mark.slow
@pytest.mark.parametrize("rounded", [half, bfloat16, np.float16, lambda g: np.asarray(g, "f2")])
def test_16_bit_gradients_refute_nothing_by_rounding_or_range(rounded):
    result = check(TIGHT.replace(algorithm=gradients_in(rounded), budget=0.2), effort="quick")
    assert result.verdict == "upheld"


@pytest.mark.parametrize(("share", "verdict"), [(0.9, "inconclusive"), (0.1, "refuted")])
def test_16_bits_do_not_uphold_a_false_bound(share, verdict):
    false = TIGHT.replace(algorithm=gradients_in(half), bound=share * L * R**2 / 6, at={T: 1})
    assert check(false.replace(budget=0.3), effort="quick").verdict == verdict


@pytest.mark.parametrize("precision", ["float32", "float16", "bfloat16"])
def test_any_statement_may_declare_its_precision(precision):
    slightly_false = TIGHT.replace(bound=(1 - 1e-9) * L * R**2 / (4 * T + 2))
    assert_refuted(slightly_false, effort="quick")
    assert_upheld(slightly_false.replace(precision=precision), effort="quick")


def momentum(f, x, rounded, step):
    x, velocity = rounded(x), 0
    while True:
        velocity = rounded(0.9 * velocity + rounded(f.grad(x)))
        x = rounded(x - rounded(step * velocity))
        yield x


@pytest.mark.slow
@pytest.mark.parametrize("rounded", [half, bfloat16])
@pytest.mark.parametrize(("step", "verdict"), [(0.3, "upheld"), (0.4, "refuted")])
def test_a_comparison_in_16_bits_tells_rounding_from_a_longer_step(rounded, step, verdict):
    coarse, fine = (
        lambda f, x: momentum(f, x, rounded, 0.3),
        lambda f, x: momentum(f, x, np.array, step),
    )
    pair = same_outputs(coarse, fine, given=SmoothConvex(1, 1), at={T: (1, 3)}, budget=0.2)
    assert check(pair).verdict == verdict


def conjugate_gradient(f, x, step, in_half=False):
    g = f.grad(x)
    p = -g
    while True:
        if in_half or g.dtype == np.float32:
            g = g.astype(np.float16)
        curved = f.grad(x + p) - g
        x = x + (g @ g) / (p @ curved + 1e-300) * p
        new = f.grad(x)
        g, p = new, -new + (new @ new) / (g @ g + 1e-300) * p
        yield x


@pytest.mark.slow
def test_double_precision_is_never_taken_for_less():
    theorem = TIGHT.replace(
        given=Quadratic(SmoothStronglyConvex(L, mu, R)),
        algorithm=conjugate_gradient,
        bound=1e-9 * L * R**2,
        at={T: 2, "d": 3, mu: L / 100},
    )
    result = assert_refuted(theorem, effort="quick")
    assert not any("precision" in note for note in result.notes)
