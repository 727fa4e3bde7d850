import numpy as np
import pytest
from hypothesis import given, settings

from tightbound import ClaimError, Theorem, check
from tightbound.core.run import Setup, batched
from tightbound.problems import (
    Composite,
    Constrained,
    LipschitzConvex,
    SmoothConvex,
    gap,
)
from tightbound.strategies import instances
from tightbound.symbols import L, R, T

SUMS = Composite(SmoothConvex(L, R))


@settings(max_examples=60)
@given(instances(SUMS, at={"L": 2, "R": 3}))
def test_the_parts_meet_their_definitions(f):
    assert not list(SUMS.audit(SUMS.run(Setup(f, {}, constants={"L": 2, "R": 3}))))
    near, step = 1e-10 * f.value_size(10), 0.3
    y = f.prox(f.start, step)
    for move in (
        np.random.default_rng(0).uniform(-1, 1, (8, len(y))) * np.logspace(0, -3, 8)[:, None]
    ):
        x = f.minimiser + move
        assert f(x) + f.penalty(x) >= f(f.minimiser) + f.penalty(f.minimiser) - near
        assert -near <= f(y + move) - f(y) - f.grad(y) @ move <= move @ move + near
        assert f.penalty(y + move) >= f.penalty(y) + (f.start - y) @ move / step - near


@batched
def proximal_gradient(f, x, step, shrink):
    while True:
        x = f.prox(x - step * f.grad(x), shrink * step)
        yield x


@pytest.mark.slow
def test_the_proximal_gradient_method_needs_the_right_prox():
    rate = Theorem(
        "rate",
        given=SUMS,
        algorithm=proximal_gradient,
        params={"step": 1 / L, "shrink": 1},
        at={T: (1, 10)},
        measure=gap,
        bound=L * R**2 / (4 * T),
    )
    right = check(rate)
    assert (right.verdict, right.ratio) == ("upheld", pytest.approx(1, abs=0.02))
    assert check(rate.replace(params={"shrink": 0.99})).verdict == "refuted"
    # What holds for a smooth function alone is too good for the sum.
    assert check(rate.replace(bound=L * R**2 / (4 * T + 2))).verdict == "refuted"


def test_the_other_part_must_be_smooth():
    with pytest.raises(ClaimError, match="Composite takes a class like"):
        Composite(LipschitzConvex(L, R))


@pytest.mark.parametrize("variation", [Composite, Constrained])
def test_no_class_may_drop_the_penalty(variation):
    with pytest.raises(ClaimError, match="must be the outermost class"):
        variation(SUMS)
