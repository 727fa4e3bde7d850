"""False claims whose fault lies where one symbolic pass of the loop does not look."""

import math
from itertools import count

import numpy as np
import pytest
from sympy import Max, Min, Rational, Symbol, sqrt

from tightbound import Quantity, Theorem, in_expectation, recurrence
from tightbound.problems import (
    RandomCoordinate,
    SmoothConvex,
    distance,
    gap,
    gradient_norm,
    move,
    state,
)
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.prover import prove
from tightbound.symbols import L, R, T, d

c = Symbol("c", positive=True)
falling = recurrence("falling", start=1, rule=lambda before, k: before - Rational(1, 10**6))
squared_slope = gradient_norm**2 / L
first_error = Quantity(
    "first_error", lambda run: np.linalg.norm(run.x - run.f.start + run.f.grad(run.f.start))
)


def descent(f, x, L):
    while True:
        x = x - f.grad(x) / L
        yield x


def unit_steps(f, x):
    while True:
        x = x - f.grad(x)
        yield x


def one_clock_for_all_passes(f, x, L):
    clock = count(1)
    while True:
        for _, n in zip(range(1), clock):  # noqa: B905
            x = x - max(1, n - 100_000) / L * f.grad(x)
        yield x


def long_steps_first(f, x, L, c):
    for n in count(1):
        h = c / n
        x = x - h / L * f.grad(x)
        yield {"x": x, "h": h}


def changes_the_start_by_another_name(f, x, L, c):
    h, start = 1 / (L * (1 + math.sqrt(c - 1))), x
    while True:
        old = x
        x = x - h * f.grad(x)
        old -= 10 / L * f.grad(old)
        yield start


def changes_what_a_generator_holds(f, x, L, c):
    steps = descent(f, x, L * (1 + math.sqrt(c - 1)))
    x += 10 / L * f.grad(x)
    yield from steps


def has_no_schedules(f, x, L, schedules=()):
    for _ in zip(*schedules, strict=True):
        x = x - f.grad(x) / L
        yield x


FALSE = {
    "a sequence turns negative": {
        "algorithm": descent,
        "where": falling(T) <= 1,
        "measure": distance**2,
        "bound": (1 + falling(T)) * R**2,
    },
    "an iterator outlives the pass": {
        "algorithm": one_clock_for_all_passes,
        "measure": gap,
        "bound": L * R**2 / (2 * T),
    },
    "a condition holds at the horizon alone": {
        "algorithm": long_steps_first,
        "ranges": {c: (0, 20)},
        "where": state("h") <= 1,
    },
    "an array has two names": {
        "algorithm": changes_the_start_by_another_name,
        "ranges": {c: (2, 3)},
    },
    "an array is held by a generator that has not started": {
        "algorithm": changes_what_a_generator_holds,
        "ranges": {c: (2, 3)},
    },
    "a zip of nothing ends at once": {
        "algorithm": has_no_schedules,
        "measure": gap,
        "bound": L * R**2 / (2 * T),
    },
    "the mean of a norm is under its root mean square": {
        "given": RandomCoordinate(SmoothConvex(L, R)),
        "algorithm": unit_steps,
        "steps": 1,
        "at": {d: 4},
        "holds": in_expectation,
        "measure": first_error,
        "bound": sqrt(1 - 1 / d) * move,
    },
    "a maximum of three": {
        "measure": Min(gap, squared_slope / 2),
        "bound": Max(-gap, -L * distance**2, -squared_slope),
    },
}


@pytest.mark.parametrize("case", FALSE)
def test_it_is_not_proved(case):
    usual = {"given": SmoothConvex(L, R), "measure": distance, "bound": R}
    (part,) = Theorem("false", **usual | FALSE[case]).parts.values()
    with pytest.raises(NoProofError):
        prove(part, 100_000)
