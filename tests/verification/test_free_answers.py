"""The search of the oracle's answers, on code that is not linear."""

import numpy as np
import pytest

from tightbound import Theorem, check, worst_case
from tightbound.problems import (
    Composite,
    Constrained,
    LipschitzConvex,
    Monotone,
    Nonexpansive,
    SmoothConvex,
    gap,
    residual,
)
from tightbound.symbols import T
from tightbound.verification.replay import replay


def capped_momentum(f, x):
    g = direction = f.grad(x)
    while True:
        x = x - direction
        yield x
        new = f.grad(x)
        momentum = min(new @ new / (g @ g), 0.5) if g @ g > 0 else 0
        direction, g = new + momentum * direction, new


def hidden(method):
    """The same method on its class, where no point is so far out, but no longer linear."""

    def clipped(f, x):
        for y in method(f, x):
            yield y / np.maximum(1, (y - x) @ (y - x) / 1e8)

    return clipped


def projected(f, x):
    for step in (1.5, 0.2, 0.9):
        x = f.project(x - step * f.grad(x))
        yield x


def proximal(f, x):
    for step in (1.9, 0.3, 2.5):
        x = f.prox(x - step * f.grad(x), step)
        yield x


def anchored(A, x):
    start = x
    for share in (0.1, 0.6, 0.3):
        x = share * start + (1 - share) * A(x)
        yield x


def extragradient(A, x):
    for step in (0.9, 0.4, 1.2):
        x = x - step * A(A.resolvent(x - step * A(x), 0.3))
        yield x


def test_capped_momentum_is_refuted_beyond_the_families():
    """A function in three dimensions gives 0.043198, and the families stop at 0.031."""
    claim = {"given": SmoothConvex(1, 1), "algorithm": capped_momentum, "at": {T: 5}}
    theorem = Theorem("capped", **claim, measure=gap, bound=0.99 * 0.043198)
    result = check(theorem)
    assert replay(theorem, result.witness).verdict == "refuted"
    assert result.witness.instance.family == "interpolant"
    assert result.parts[0].pictures


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "method", "measure"),
    [
        (Constrained(LipschitzConvex(1, 1)), projected, gap),
        (Composite(SmoothConvex(1, 1)), proximal, gap),
        (Nonexpansive(1), anchored, residual),
        (Monotone(1, L=1), extragradient, residual),
    ],
)
def test_the_search_comes_as_far_as_the_exact_worst_case_and_no_further(given, method, measure):
    plain = Theorem("plain", given=given, algorithm=method, at={T: 3}, measure=measure, bound=99)
    (case,) = worst_case(plain).worst_case
    result = check(plain.replace(algorithm=hidden(method), bound=1.001 * case.certified))
    assert (result.verdict, result.worst_case) == ("upheld", [])
    assert result.parts[0].closest.measured > 0.99 * case.attained
