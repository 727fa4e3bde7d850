"""A limit is refuted by a trap that was verified, and by nothing else."""

import itertools
import math
import operator

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tightbound import AtLeast, AtMost, ClaimError, Equal, Theorem, check, in_expectation
from tightbound.algorithms.descent import gradient_descent, subgradient_descent
from tightbound.core.eventually import Eventually
from tightbound.core.run import batched
from tightbound.problems import SmoothStronglyConvex, distance, first, gap, mean
from tightbound.symbols import L, R, T, mu
from tightbound.verification.limits.affine_form import AffineForm, UndecidedError
from tightbound.verification.limits.limit import LimitJudge
from tightbound.verification.replay import replay
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated

CONVERGES = Eventually(AtMost(distance, 0))
STEP, MOMENTUM = 1 / 9, 4 / 9  # Polyak's tuning for mu = 1 and L = 25


def limit(algorithm, **changes):
    arguments = {"given": SmoothStronglyConvex(25, 1, R), "claim": CONVERGES, **changes}
    return Theorem("limit", algorithm=algorithm, **arguments)


def heavy_ball(f, x, L, mu):
    step = 4 / (math.sqrt(L) + math.sqrt(mu)) ** 2
    momentum = ((np.sqrt(L) - np.sqrt(mu)) / (np.sqrt(L) + np.sqrt(mu))) ** 2
    before = x
    while True:
        x, before = x - step * f.grad(x) + momentum * (x - before), x
        yield x


# f' = 25x, x + 24 and 25x - 24, broken at 1 and 2.
KNOWN_CYCLE = Example(
    "piecewise-quadratic",
    {"T": 100, "d": 1, "pieces": 3},
    {"R": np.float64(4)},
    {
        "curvature": np.array([[1.0, 1], [0, 1], [1, 1]]),
        "width": np.full((2, 2), 0.25),
        "start_radius": np.float64(3.3 / 4),
    },
)


def confirmation(algorithm, example=KNOWN_CYCLE, **changes):
    with isolated():
        return LimitJudge(limit(algorithm, **changes)).confirm(example)


@pytest.mark.slow
def test_the_search_finds_a_cycle_of_the_heavy_ball_and_its_witness_replays():
    theorem = limit(heavy_ball)
    result = check(theorem)
    assert result.verdict == "refuted"
    assert "a cycle of period" in result.witness.confirmed
    assert replay(theorem, result.witness).verdict == "refuted"


def in_place(f, x):
    velocity = 0 * x
    while True:
        velocity *= MOMENTUM
        velocity -= STEP * f.grad(x)
        x += velocity
        yield x


def in_floats(f, x):
    yield from in_place(f, np.array(x, dtype=float))


class Momentum:
    def __init__(self, f, x):
        self.grad, self.x, self.velocity = f.grad, x, 0

    def __iter__(self):
        return self

    def __next__(self):
        self.velocity = MOMENTUM * self.velocity - STEP * self.grad(self.x)
        self.x = self.x + self.velocity
        return self.x


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [heavy_ball, in_place, in_floats, Momentum])
def test_a_known_cycle_is_verified_however_the_method_is_written(algorithm):
    found = confirmation(algorithm)
    cycle = sorted(np.ravel(found.evidence["cycle"]))
    assert cycle == pytest.approx([-1.8024, 0.6465, 2.1159], abs=1e-4)
    assert ("its own floats" in found.method) == (algorithm is in_floats)


def switch_to_descent(f, x, is_time):
    """Cycles for a long while, and then converges."""
    for output in in_place(f, x):
        yield output
        if is_time():
            break
    yield from gradient_descent(f, x, 1 / 25)


def counts_in_a_local(f, x):
    method, steps = in_place(f, x), 0
    while steps < 10**5:
        steps += 1
        yield next(method)
    yield from gradient_descent(f, x, 1 / 25)


def counts_in_an_iterator(f, x):
    yield from itertools.islice(in_place(f, x), 10**5)
    yield from gradient_descent(f, x, 1 / 25)


def counts_in_a_closure(f, x):
    calls = []
    yield from switch_to_descent(f, x, lambda: calls.append(0) or len(calls) > 10**5)


CALLS = {"count": 0}


def counts_in_a_global(f, x):
    def is_time():
        CALLS["count"] += 1
        return CALLS["count"] % 10**5 == 0

    yield from switch_to_descent(f, x, is_time)


def counts_in_the_iterate_type(f, x):
    clock = [1 + 0 * x[0]]

    def is_time():
        clock[0] = clock[0] + 1e-13
        return clock[0] > 2

    yield from switch_to_descent(f, x, is_time)


def waits_for_luck(f, x):
    yield from switch_to_descent(f, x, lambda: np.random.random() < 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(
    "algorithm",
    [
        counts_in_a_local,
        counts_in_an_iterator,
        counts_in_a_closure,
        counts_in_a_global,
        counts_in_the_iterate_type,
        waits_for_luck,
    ],
)
def test_a_cycle_that_the_method_will_leave_refutes_nothing(algorithm):
    assert confirmation(algorithm) is None


def test_a_cycle_that_cannot_be_followed_is_inconclusive():
    @batched
    def flips(f, x):
        for _ in itertools.count():
            x = x - 2 / 25 * f.grad(x)
            yield x

    result = check(limit(flips, searched={T: (1, 20)}), effort="quick")
    assert result.verdict == "inconclusive"
    assert "its state holds a count" in result.reason


def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x


def descent_in_floats(f, x, step):
    yield from descent(f, x.astype(float), float(step))


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [descent, descent_in_floats])
@pytest.mark.parametrize("step", ["1e-6", "1e-20", "2/25 - 1e-30", "exp(-1000)"])
def test_no_step_that_converges_is_taken_for_a_trap(algorithm, step):
    if algorithm is descent_in_floats and step.startswith("2/25"):
        step = "2/25 - 1e-13"  # in its own floats the first is 2/25, which does cycle
    example = Example("quadratic", {"T": 100, "d": 1}, {"R": np.float64(1)}, {})
    assert confirmation(algorithm, example, params={"step": step}) is None


def test_a_step_too_small_to_move_a_float_is_inconclusive_with_the_tolerance_reached():
    theorem = limit(
        gradient_descent, given=SmoothStronglyConvex(L, mu, R), params={"step": "1e-20/L"}
    )
    result = check(theorem, effort="quick")
    assert (result.verdict, result.ratio) == ("inconclusive", None)
    assert "1 on half" in result.notes[0]


@pytest.mark.parametrize("algorithm", [gradient_descent, subgradient_descent])
def test_the_step_that_only_just_fails_is_refuted_by_an_exact_cycle(algorithm):
    result = check(limit(algorithm, params={"step": "2/25"}), effort="quick")
    assert "a cycle of period 2" in result.witness.confirmed
    assert "repeats exactly" in result.witness.confirmed


@pytest.mark.slow
def test_a_bias_is_refuted_by_a_fixed_point():
    def with_weight_decay(f, x):
        while True:
            x = x - (f.grad(x) + x) / 26
            yield x

    found = check(limit(with_weight_decay, claim=Eventually(Equal(gap, 0))), effort="quick").witness
    assert "a fixed point" in found.confirmed
    assert found.measured > 0


def test_a_lower_limit_is_refuted_by_convergence():
    stays_away = Eventually(AtLeast(gap + 1, 1 + gap.of(first) / 2))
    result = check(
        limit(gradient_descent, params={"step": "1/50"}, claim=stays_away), effort="quick"
    )
    assert result.verdict == "refuted"


def test_growth_without_limit_is_never_upheld():
    result = check(limit(gradient_descent, params={"step": 3}), effort="quick")
    assert result.verdict == "inconclusive"
    assert "grow without limit" in result.reason


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"claim": Eventually(AtMost(gap.of(mean), 0))}, "quantities of the last output"),
        ({"claim": Eventually(AtMost(gap, 1 / T))}, "has no horizon"),
        ({"params": {"step": 1 / T}}, "has no horizon"),
        ({"holds": in_expectation}, "neither exists= nor holds="),
        ({"at": {T: 3}}, "at least 12"),
    ],
)
def test_a_limit_that_could_not_be_refuted_is_refused(changes, message):
    with pytest.raises(ClaimError, match=message):
        check(limit(gradient_descent, **{"params": {"step": 0.01}, **changes}))


UNARY = ["exp", "log", "sqrt", "sin", "cos", "tanh"]
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv]


@given(
    centre=st.floats(0.1, 3),
    radius=st.sampled_from([0.0, 1e-12, 1e-5, 1e-2]),
    unknown=st.sampled_from([-1, -0.3, 1]),
    program=st.lists(st.tuples(st.sampled_from(UNARY + BINARY), st.integers(0, 9)), max_size=8),
)
def test_an_enclosure_contains_the_true_value(centre, radius, unknown, program):
    with mpmath.workdps(80):
        ours = [AffineForm(centre, np.array([radius])), AffineForm.of(0.3)]
        true = [mpmath.mpf(centre) + mpmath.mpf(radius) * unknown, mpmath.mpf(3) / 10]
        for operation, index in program:
            try:
                if operation in UNARY:
                    ours.append(getattr(ours[-1], operation)())
                    true.append(getattr(mpmath, operation)(true[-1]))
                else:
                    ours.append(operation(ours[-1], ours[index % len(ours)]))
                    true.append(operation(true[-1], true[index % len(true)]))
            except (UndecidedError, OverflowError, ZeroDivisionError):
                break
            linear = mpmath.mpf(ours[-1].centre) + mpmath.mpf(ours[-1].terms.sum()) * unknown
            assert abs(true[-1] - linear) <= ours[-1].slack + 1e-70
