"""What a paper's method is told, and what its bound is about."""

import functools
from itertools import count

import numpy as np
import pytest
import sympy

from tightbound import AtMost, ClaimError, Equal, Quantity, Theorem, check, worst_case
from tightbound.core.scope import Scope
from tightbound.core.signature import schedules_of
from tightbound.problems import (
    Constrained,
    LipschitzConvex,
    MatrixGame,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    Vectors,
    average,
    best,
    duality_gap,
    first,
    gap,
    gradient_norm,
    minimum,
    state,
)
from tightbound.symbols import L, R, T, norm


def scheduled(f, x, step):
    for k in count(1):
        x = x - step(k) * f.grad(x)
        yield x


def verdict(theorem):
    return check(theorem.replace(budget=0.1), effort="quick").verdict


squares = (gradient_norm**2).of(average)
stationary = Theorem(
    "t",
    given=Smooth(L, R),
    algorithm=scheduled,
    params={"step": 1 / L},
    at={T: 2},
    measure=squares,
    bound=2 * L * gap.of(first) / (T + 1),
)


def test_the_average_of_a_square_is_the_mean_of_the_squares():
    by_hand = Quantity("mean", lambda run: sum(run.f.grad(x) @ run.f.grad(x) for x in run.iterates))
    assert verdict(stationary.replace(claim=Equal(squares, by_hand / (T + 1)))) == "upheld"
    assert verdict(stationary.replace(bound=gradient_norm.of(average) ** 2)) == "refuted"


def test_a_power_of_a_measure_is_still_sympys():
    assert gap**2 == sympy.Pow(gap, 2) == gap * gap
    assert sympy.expand((gap + 1) ** 2 - gap**2) == 2 * gap + 1
    assert (gap**2).of(best) == gap.of(best) ** 2
    assert stationary.replace(measure="(gradient_norm**2).of(average)").claim.measure == squares
    with pytest.raises(ClaimError, match="whole positive power"):
        (gap**0.5).of(average)


def test_its_exact_worst_case_is_not_that_of_the_squared_average():
    """On x²/2 from 1 the gradients are 1 and 0, and on a Huber function both are 1/2."""
    one_step = stationary.replace(given=SmoothConvex(1, 1), params={"step": 1}, bound=1, at={T: 1})
    (case,) = worst_case(one_step).worst_case
    assert case.certified == pytest.approx(1 / 2, rel=1e-4)


@pytest.mark.slow
def test_a_constant_schedule_and_a_mean_of_squares_are_proved(with_proofs):
    moved = (gradient_norm**2).of(average.without_start)
    rate = stationary.replace(at={T: (1, 3)}, measure=moved, bound=2 * L * gap.of(first) / T)
    assert verdict(rate) == "proved"
    assert verdict(rate.replace(bound=L * gap.of(first) / T)) == "refuted"


def test_only_an_argument_that_is_just_called_is_a_schedule():
    def either(f, x, step, momentum, **others):
        yield x - (step(1) if callable(step) else step) * momentum(1) * abs(x)

    def decorator(wrapper):
        return functools.wraps(scheduled)(wrapper)

    assert schedules_of(either) == {"momentum"}
    assert schedules_of(functools.partial(scheduled)) == {"step"}
    assert schedules_of(decorator(lambda *given, **named: scheduled(*given, **named))) == {"step"}
    assert not schedules_of(decorator(lambda f, x, step: scheduled(f, x, lambda k: step)))


def test_a_polyak_step_is_told_the_minimum():
    def polyak(f, x, least):
        while True:
            g = f.grad(x)
            x = x - (f(x) - least) * g / np.maximum(g @ g, 1e-300)
            yield x

    rate = Theorem(
        "t",
        given=LipschitzConvex(1, 1),
        algorithm=polyak,
        params={"least": minimum},
        at={T: 2},
        measure=gap.of(best),
        bound=1 / sympy.sqrt(T + 1),
    )
    assert verdict(rate) == "upheld"
    assert verdict(rate.replace(params={"least": minimum + 1})) == "refuted"


def test_a_method_may_clip_to_the_ends_of_a_box():
    def clipped(f, x):
        yield {"x": np.clip(x - f.grad(x), *f.bounds()), "y": f.project(x - f.grad(x))}

    box = Constrained(SmoothConvex(1, 1), ["box"])
    apart = Quantity("apart", lambda run: abs(run.x - run.state["y"]).max())
    assert (
        verdict(Theorem("t", given=box, algorithm=clipped, at={T: 1}, measure=apart, bound=0))
        == "upheld"
    )


def test_a_game_shows_its_matrix_and_keeps_what_is_yielded():
    def player(f, x, y):
        while True:
            yield {"x": x, "y": y, "error": f.payoffs @ y - f.grad(x, y)[0], "top": f.payoffs.max()}

    game = Theorem(
        "t",
        given=MatrixGame(0, 1),
        algorithm=player,
        at={T: 2},
        measure=norm(state("error")),
        bound=0,
    )
    assert verdict(game) == "upheld"
    assert verdict(game.replace(claim=AtMost(duality_gap, state("top")))) == "upheld"
    assert verdict(game.replace(claim=AtMost(duality_gap, state("top") / 4))) == "refuted"


def test_sizes_are_in_run_at_and_a_limit_may_be_a_formula():
    seen = []

    def dimension(run):
        seen.append(Scope(run.at, run=run).declared(size.at_most) == 4 * run.steps)
        return run.at["d"] - len(run.x)

    size = Quantity("size", dimension, at_most=4 * T)
    assert verdict(stationary.replace(claim=Equal(size, 0))) == "upheld"
    assert np.all(seen[-1])


def test_no_certificate_rests_on_the_dimension_that_happened_to_be_drawn():
    wide = Quantity("wide", lambda run: (run.f(run.x) - run.f.minimum) * run.at["d"])
    theorem = stationary.replace(given=SmoothConvex(L, R), measure=wide, bound=L * R**2)
    assert not worst_case(theorem).worst_case
    assert worst_case(theorem.replace(measure=gap)).worst_case


def on_simplex(v, total):
    u = np.sort(v)[::-1]
    return np.maximum(v + ((total - u.cumsum()) / np.arange(1, len(v) + 1)).min(), 0)


@pytest.mark.parametrize(
    ("total", "fault", "expected"), [(1, 0, "upheld"), (1000, 0, "upheld"), (1, 1e-12, "refuted")]
)
def test_a_quantitys_own_constant_rounds_however_small_the_instance(total, fault, expected):
    def violation(run):
        return abs(on_simplex(run.instance.x, total + fault).sum() - total)

    assert (
        verdict(Theorem("t", given=Vectors(), measure=Quantity("v", violation), bound=0))
        == expected
    )


def test_a_corner_of_a_quantity_is_not_taken_for_rounding():
    stuck = Quantity("stuck", lambda run: np.linalg.norm(run.x - run.f.minimiser))

    def nearly(f, x):
        yield x - f.grad(x) + 1e-11

    bowl = SmoothStronglyConvex(1, 1, 1)
    exact = Theorem("t", given=bowl, algorithm=nearly, at={T: 1, "d": 2}, measure=stuck, bound=0)
    assert verdict(exact) == "refuted"
