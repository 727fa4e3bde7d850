"""What is read from a method's code, and what is said when it cannot be."""

import copy
import random

import numpy as np
import pytest

from tightbound import Theorem, Verdict, check
from tightbound.algorithms.descent import subgradient_descent
from tightbound.algorithms.stochastic import stochastic_gradient_descent
from tightbound.problems import SmoothConvex, distance, first, gap
from tightbound.symbols import L, R, T
from tightbound.verification.check import worst_case

DESCENT = 1 / 14  # the worst gap after three steps of 1/L


def claim(algorithm, step=1 / L, bound=10 * L * R**2):
    return Theorem(
        "x",
        given=SmoothConvex(L, R),
        algorithm=algorithm,
        params={"step": step},
        at={T: 3},
        measure=gap,
        bound=bound,
    )


def repeating(update):
    def method(f, x, step):
        while True:
            x = update(f, x, step)
            yield x

    return method


def in_place(f, x, step):
    velocity, log = np.zeros_like(x), []
    while True:
        velocity[:] = -f.grad(copy.deepcopy(x))
        velocity *= np.float64(step)
        x += velocity
        log.append(f"{f(x):.3f}")
        yield {"x": x}


def aliased_momentum(f, x, step):
    """`before` is `x` itself, so there is no momentum, on tracers as on arrays."""
    while True:
        before = x
        x -= step * f.grad(x)
        x += 0.5 * (x - before)
        yield x


def swallowing(f, x, step):
    g = f.grad(x)
    try:
        if np.linalg.norm(g) > 1e30:
            g = 0 * g
    except Exception:
        pass
    return x - step * g


def adam(f, x, step):
    m = v = 0
    while True:
        g = f.grad(x)
        m, v = 0.9 * m + 0.1 * g, 0.99 * v + 0.01 * g * g
        x = x - step * m / (np.sqrt(v) + 1e-8)
        yield x


def clipping(f, x, step):
    g = f.grad(x)
    return x - step * g / max(1, np.linalg.norm(g) / 100)


def line_search(f, x, step):
    g = f.grad(x)
    for _ in range(30):
        if f(x - step * g) <= f(x):
            break
        step = step / 2
    return x - step * g


def two_faced(f, x, step):
    return x - (step / 2 if type(x) is np.ndarray else step) * f.grad(x)


def stopping_on_arrays(f, x, step):
    g = f.grad(x)
    return x if isinstance(g, np.ndarray) and np.linalg.norm(g) < 1e-30 else x - step * g


def stopping_on_floats(f, x, step):
    return x if isinstance(f(x), float) and f(x) < -1e30 else x - step * f.grad(x)


@pytest.mark.parametrize(
    "algorithm",
    [
        subgradient_descent,
        stochastic_gradient_descent,
        in_place,
        aliased_momentum,
        repeating(lambda f, x, step: sum([x / 3, (2 / 3) * x.copy()]) - f.grad(x) * step),
        repeating(lambda f, x, step: f.project(x - step * (f.grad(x) + f.grad(x)) / 2)),
    ],
)
def test_any_linear_way_of_writing_a_method_is_certified(algorithm):
    (case,) = worst_case(claim(algorithm)).worst_case
    assert case.attained == pytest.approx(DESCENT, rel=1e-6)
    assert DESCENT <= case.certified <= DESCENT * (1 + 2e-6)


def test_a_method_that_ends_keeps_its_last_output():
    def one_step(f, x, step):
        yield x - step * f.grad(x)

    assert worst_case(claim(one_step)).worst_case[0].certified == pytest.approx(1 / 6, rel=2e-6)


@pytest.mark.parametrize(
    "update",
    [
        lambda f, x, step: np.asarray(x) - step * np.asarray(f.grad(x)),
        lambda f, x, step: (x - step * f.grad(x)).astype(np.float32),
        lambda f, x, step: x + np.zeros(len(x)) - step * f.grad(x),
        swallowing,
        stopping_on_arrays,
        stopping_on_floats,
        lambda f, x, step: x if random.random() < 1e-9 else x - step * f.grad(x),
        lambda f, x, step: x if np.random.rand() < 1e-9 else x - step * f.grad(x),
    ],
)
def test_code_that_may_hide_a_branch_is_attained_but_not_certified(update):
    (case,) = worst_case(claim(repeating(update))).worst_case
    assert case.attained == pytest.approx(DESCENT, rel=1e-5)
    assert (case.certified, case.proof, case.within_bound) == (None, None, False)
    assert "only runs on numbers suggest" in case.reason


@pytest.mark.parametrize(
    ("algorithm", "why"),
    [
        (adam, "multiplies or divides vectors"),
        (repeating(clipping), "numpy's norm"),
        (repeating(line_search), "line search"),
        (repeating(lambda f, x, step: 0.999 * x - step * f.grad(x)), "weight decay"),
        (repeating(lambda f, x, step: x - step * np.asarray(f.grad(x)).clip(-9, 9)), "run to run"),
        (repeating(lambda f, x, step: x - np.random.rand() * step * f.grad(x)), "run to run"),
        (repeating(two_faced), "run to run"),
    ],
)
def test_a_method_that_is_not_linear_is_told_why(algorithm, why):
    result = worst_case(claim(algorithm))
    assert (result.verdict, result.worst_case) == (Verdict.INCONCLUSIVE, [])
    assert "not linear" in result.reason
    assert why in result.reason


def test_a_step_that_depends_on_the_instance_is_not_fixed():
    theorem = claim(in_place, step=distance.of(first) / (L * R))
    assert "depend on the instance" in worst_case(theorem).reason


def test_code_that_fails_is_an_error():
    result = worst_case(claim(repeating(lambda f, x, step: x[:0])))
    assert result.verdict is Verdict.ERROR
    assert "keep the start's shape" in result.reason


def test_a_method_that_is_not_linear_is_still_searched():
    upheld = check(claim(repeating(clipping)), effort="quick")
    assert (upheld.verdict, upheld.worst_case) == (Verdict.UPHELD, [])
    assert upheld.instances > 100
    assert upheld.notes[0].startswith("No exact worst case: the method is not linear")
