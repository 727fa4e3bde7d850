"""The family that attains worst cases is in its class whatever numbers it is given."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tightbound import Theorem
from tightbound.algorithms.descent import projected_gradient_descent
from tightbound.core.arithmetic import RATIONAL, with_digits
from tightbound.problems import (
    Constrained,
    LipschitzConvex,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    gap,
)
from tightbound.problems.first_order.envelope import Envelope, rational
from tightbound.symbols import L, R
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner

CLASSES = [
    SmoothConvex(L, R),
    SmoothStronglyConvex(L, L / 5, R),
    Smooth(L, R),
    LipschitzConvex(L, R),
    LipschitzConvex(L, R, differentiable=True),
]


@pytest.mark.parametrize("problem", [*CLASSES, *map(Constrained, CLASSES)], ids=repr)
@pytest.mark.parametrize("seed", range(3))
def test_random_numbers_pass_the_audit_in_every_arithmetic(problem, seed):
    rng, d = np.random.default_rng(seed), seed + 1
    shapes = {"start": d, "rows": (5, d), "tilt": d, "vertices": (3, d), "shift": d}
    values = {name: rng.standard_normal(shape) for name, shape in shapes.items()}
    values["heights"] = rng.uniform(0, 0.3, 5)
    sizes = {"T": 3, "d": d, "rows": 5, "vertices": 3}
    example = Example("interpolant", sizes, {"L": 2.0, "R": 3.0}, values)
    runner = Runner(
        Theorem(
            "x",
            given=problem,
            algorithm=projected_gradient_descent,
            params={"step": 1 / L},
            measure=gap,
            bound=1,
        )
    )
    scope = runner.run(example)
    assert list(problem.audit(scope.run)) == []
    for arithmetic in (RATIONAL, with_digits(40)):
        precise = runner.run(example, arithmetic).value(gap)
        assert float(precise) == pytest.approx(scope.value(gap), abs=1e-11)


@settings(max_examples=60)
@given(st.integers(1, 3), st.integers(1, 7), st.sampled_from([0, 1, 5]), st.integers(0, 99))
def test_the_envelope_meets_its_dual_exactly_even_among_ties(d, count, tau, seed):
    """E(u) is also the least of maxᵢ (aᵢ·v − bᵢ) + ‖u − v‖²/(2τ), which v = u − τ∇E attains."""
    rng = np.random.default_rng(seed)
    slopes, offsets, u = (
        rational(rng.integers(-2, 3, shape).astype(float)) for shape in ((count, d), count, d)
    )
    envelope = Envelope(slopes, offsets, Fraction(tau))
    g = envelope.grad(u)
    assert envelope.value(u) == max(slopes @ (u - tau * g) - offsets) + tau * (g @ g) / 2
