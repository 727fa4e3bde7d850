"""Online convex optimisation: the regret, tight bounds, and methods that break theirs."""

from itertools import count

import numpy as np
import pytest
from sympy import sqrt, symbols

from tightbound import ClaimError, Theorem, assert_refuted, assert_upheld, check, get
from tightbound.algorithms.online import online_gradient_descent
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.problems import state
from tightbound.problems.online.convex import OnlineConvex
from tightbound.problems.online.losses import Distance, LinearLosses, QuadraticLosses
from tightbound.problems.online.rounds import (
    OnlineProblem,
    OnlineRun,
    online_regret,
    squared_partials,
)
from tightbound.problems.sets import Ball, Box
from tightbound.symbols import T, total

G, D = symbols("G D", positive=True)
DESCENT = get("online.gradient-descent")
SEGMENT = Box(np.array([-1.0]), np.array([1.0]))


def play(algorithm, problem, rounds, **arguments):
    setup = Setup(problem, {"T": rounds}, rounds, algorithm, arguments, constants={"G": 3, "D": 2})
    return Scope(setup.at, run=OnlineRun(setup))


def on_segment(start, slopes):
    return OnlineProblem(SEGMENT, np.array([start], float), LinearLosses(np.array([slopes], float)))


def follow_the_leader(f, x):
    slope = 0
    while True:
        slope = slope + f.grad(x)
        x = f.lmo(slope)
        yield x


def adam(f, x, keeps_largest):
    """With β₁ = 0, β₂ = 0.1 and the step 0.5/√t. Keeping the largest v makes it AMSGrad."""
    average = v = 0 * x
    for t in count(1):
        g = f.grad(x)
        average = 0.1 * average + 0.9 * g**2
        v = np.maximum(keeps_largest * v, average / (1 - 0.1**t))
        x = f.project(x - 0.5 / np.sqrt(t) * g / np.where(v > 0, np.sqrt(v), 1))
        yield {"x": x, "v": v}


# At G = 3 and D = 2.
ADAM_BOUND = (
    4 * total(sqrt(T * state("v")))
    + 1.5 / sqrt(0.9) * total(sqrt(squared_partials))
    + 12 * sqrt(0.9)
)


@pytest.mark.parametrize("feasible", [Box(-np.ones(2), np.ones(2)), Ball(np.zeros(2), 1.0)])
@pytest.mark.parametrize("kind", ["linear", "quadratic", "distance"])
def test_regret_is_measured_against_the_best_point_of_a_fine_grid(feasible, kind):
    data = np.random.default_rng(0).uniform(-0.7, 0.7, (2, 9))
    losses, loss = {
        "linear": (LinearLosses(data), lambda t, x: x @ data[:, t]),
        "quadratic": (QuadraticLosses(data, 1.0), lambda t, x: ((x - data[:, t]) ** 2).sum(-1) / 2),
        "distance": (Distance(data[:, 0], 1.0), lambda t, x: np.hypot(*(x - data[:, 0]).T)),
    }[kind]
    scope = play(online_gradient_descent, OnlineProblem(feasible, np.zeros(2), losses), 9, step=0.3)
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 401)] * 2), -1).reshape(-1, 2)
    grid = grid[np.hypot(*grid.T) <= 1] if isinstance(feasible, Ball) else grid
    paid = sum(loss(t, scope.run.outputs[t]) for t in range(9))
    least = sum(loss(t, grid) for t in range(9)).min()
    assert -1e-12 <= scope.value(online_regret) - (paid - least) <= 0.03


@pytest.mark.parametrize("rounds", [4, 100])
def test_the_search_meets_the_bound_of_gradient_descent(rounds):
    assert 0.999 <= assert_upheld(DESCENT.replace(at={"T": rounds})).ratio <= 1


def test_the_search_meets_jensens_inequality():
    assert 0.999 <= assert_upheld(get("online.jensen"), effort="quick").ratio <= 1


def test_a_slightly_smaller_bound_is_refuted():
    assert_refuted(DESCENT.replace(bound="0.98 * G * D * sqrt(T)", at={"T": 25}))


def test_the_leader_is_always_wrong_on_alternating_losses():
    problem = on_segment(0, [0.5, -1, 1, -1, 1])
    assert play(follow_the_leader, problem, 5).value(online_regret) == 4.5


def test_following_the_leader_is_refuted_with_a_transcript_that_adds_up():
    given = OnlineConvex(G, D)
    given.effort = 0.1
    theorem = DESCENT.replace(given=given, algorithm=follow_the_leader, at={"T": 5, "d": 1})
    witness = assert_refuted(theorem, effort="quick").witness
    assert witness.measured == pytest.approx(regret_from(witness.instance.description))


def test_an_adaptive_witness_shows_the_rounds_as_they_were_played():
    given = OnlineConvex(G, D, adaptive=True)
    given.families = {"contrary": given.families["contrary"]}
    theorem = DESCENT.replace(given=given, bound=G * D * sqrt(T) / 3, at={"T": 6, "d": 1})
    witness = assert_refuted(theorem, effort="quick").witness
    shown = witness.instance.description
    assert len(np.unique(shown["g, a row for each round"])) == 2
    assert witness.measured == pytest.approx(regret_from(shown))


def regret_from(shown):
    slopes, plays = (np.array(shown[f"{name}, a row for each round"]) for name in ("g", "plays"))
    return (slopes * (plays - shown["best fixed point"])).sum()


def test_a_bound_may_read_the_gradients_and_the_methods_state():
    def excess(rounds, keeps_largest):
        problem = on_segment(1, np.resize([3, -1, -1], rounds))
        scope = play(adam, problem, rounds, keeps_largest=keeps_largest)
        return scope.value(online_regret - ADAM_BOUND)

    assert excess(132, False) < 0 < excess(135, False)
    assert excess(135, True) < 0


@pytest.mark.slow
def test_periodic_losses_refute_adam():
    given = OnlineConvex(3, 2, shape="box")
    given.effort = 0.6
    given.families = {"periodic linear": given.families["periodic linear"]}
    theorem = Theorem(
        "adam",
        given=given,
        algorithm=adam,
        params={"keeps_largest": False},
        at={"T": 150, "d": 1},
        measure=online_regret,
        bound=ADAM_BOUND,
    )
    assert_refuted(theorem, effort="quick")


def test_a_play_outside_the_set_is_an_error():
    def unprojected(f, x, step):
        while True:
            x = x - step * f.grad(x)
            yield x

    result = check(DESCENT.replace(algorithm=unprojected, at={"T": 4}), effort="quick")
    assert result.verdict == "error"
    assert "yield f.project(x)" in result.reason


def test_an_unknown_shape_lists_the_known_ones():
    with pytest.raises(ClaimError, match="box, ball"):
        OnlineConvex(G, D, shape="simplex")
