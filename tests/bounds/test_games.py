"""Games: algorithms against closed forms, and checks that are tight and can fail."""

from itertools import islice

import numpy as np
import pytest
import sympy
from scipy.linalg import expm

from tightbound import AtLeast, AtMost, Equal, Theorem, check, get
from tightbound.algorithms import minimax
from tightbound.bounds.classes.sine_game import SineGame, best_against_x, best_against_y
from tightbound.bounds.last_iterate import optimistic_weights_as_printed
from tightbound.core.run import Setup
from tightbound.problems.games import local
from tightbound.problems.games.game import Game, GameRun
from tightbound.problems.games.matrix import maximin, pure_maximin
from tightbound.problems.games.value import maximin_value, minimax_value


def after(steps, algorithm, game, step):
    return np.concatenate(next(islice(algorithm(game, *game.start, step), steps - 1, None)))


@pytest.mark.parametrize("step", [0.3, 60])
def test_the_flow_is_the_matrix_exponential(step):
    A = np.random.default_rng(0).normal(size=(2, 3))
    game = Game(matrix=A, start=(np.ones(2), np.ones(3)))
    field = np.block([[np.zeros((2, 2)), -A], [A.T, np.zeros((3, 3))]])
    expected = expm(7 * step * field) @ np.ones(5)
    assert after(7, minimax.continuous_descent_ascent, game, step) == pytest.approx(expected, 1e-10)


def test_the_printed_listing_leaves_the_simplex_and_ends_at_the_wrong_corner():
    game = Game(matrix=np.array([[1.0, 0], [2, 1]]), start=(np.full(2, 0.5), np.full(2, 0.5)))
    printed, mended = optimistic_weights_as_printed, minimax.optimistic_multiplicative_weights
    assert after(1, printed, game, 0.1)[2:].sum() == pytest.approx(9 / 7)
    assert after(900, printed, game, 0.1) == pytest.approx([0, 1, 0, 9 / 7])
    assert after(900, mended, game, 0.1) == pytest.approx([1, 0, 1, 0])


def test_the_printed_listing_shrinks_to_a_two_by_two_game():
    result = check(get("omwu.last-iterate.printed"))
    for part in result.parts:
        assert part.verdict == "refuted"
        assert np.shape(part.witness.instance.description["A"]) == (2, 2)


@pytest.mark.parametrize(
    ("id", "best_known"),
    [
        ("minimax.no-regret-gap:rate", 0.51),
        ("gda.diverges:at-least", 1),
        ("gda.diverges:at-most", 1),
        ("ogda.bilinear-rate:display", 0.98),
        ("ogda.bilinear-rate:proof", 0.93),
        ("localnash.stable-not-nash:stable", 1),
        ("gan.optimal-discriminator:unique", 1),
        ("gan.global-optimum:only-if", 1),
    ],
)
def test_the_search_comes_near_the_best_known_ratio(id, best_known):
    assert 0.9 * best_known <= check(get(id), effort="quick").ratio <= 1


@pytest.mark.parametrize(
    ("id", "changes"),
    [
        ("omwu.last-iterate:stays-near", {"algorithm": minimax.multiplicative_weights}),
        ("ogda.bilinear-rate:display", {"algorithm": minimax.descent_ascent}),
        ("gda.continuous-conservation", {"algorithm": minimax.descent_ascent}),
        ("gda.diverges:at-least", {"algorithm": minimax.optimistic_descent_ascent}),
        ("minimax.no-regret-gap:rate", {"params": {"step": "1/T"}}),
        ("minimax.von-neumann:matrix", {"claim": Equal(maximin, pure_maximin)}),
        ("localnash.inclusions:nash-spectrum", {"given": local.QuadraticGame()}),
        (
            "localnash.inclusions:gda-to-ogda",
            {"claim": AtMost(local.ogda_radius, 1, where=local.gda_radius < 1)},
        ),
    ],
)
def test_a_wrong_method_or_a_dropped_hypothesis_is_refuted(id, changes):
    (part,) = get(id).parts.values()
    assert check(part.replace(**changes)).verdict == "refuted"


@pytest.mark.parametrize(("width", "value"), [(1, sympy.sin(1)), (sympy.pi, 0)])
def test_on_some_squares_the_sine_game_has_no_gap(width, value):
    claims = {
        "x": AtLeast(best_against_x + 1, value + 1),
        "y": AtMost(best_against_y + 1, value + 1),
    }
    result = check(Theorem("sine", given=SineGame(width), claim=claims))
    assert result.verdict == "upheld"
    assert [part.ratio for part in result.parts] == pytest.approx([1, 1])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("radius", "algorithm"),
    [
        (local.gda_radius, minimax.descent_ascent),
        (local.ogda_radius, minimax.optimistic_descent_ascent),
    ],
)
def test_each_spectral_radius_is_the_rate_of_its_algorithm(radius, algorithm, seed):
    rng = np.random.default_rng(seed)
    p, q, x, y = rng.uniform(-1, 1, (4, 2))
    game = local.QuadraticPayoff(matrix=rng.uniform(-1, 1, (2, 2)), p=p, q=q, start=(x, y))
    early, late = (np.linalg.norm(after(steps, algorithm, game, 0.3)) for steps in (300, 900))
    measured = (late / early) ** (1 / 600)
    assert radius.compute(GameRun(Setup(game, {"step": 0.3}))) == pytest.approx(measured, rel=3e-3)


def test_values_of_known_games():
    rock_paper_scissors = np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]])
    assert minimax_value(rock_paper_scissors) == pytest.approx(0, abs=1e-12)
    assert maximin_value(np.array([[3.0, -1], [-2, 1]])) == pytest.approx(1 / 7)
    assert minimax_value(np.full((2, 3), 5.0)) == pytest.approx(5)


@pytest.mark.slow
def test_a_users_generator_runs_from_the_command_line(cli, write):
    write(
        "mine.py",
        """
        def extragradient(f, x, y, step):
            while True:
                gx, gy = f.grad(x, y)
                gx, gy = f.grad(x - step * gx, y + step * gy)
                x -= step * gx
                y += step * gy
                yield x, y

        def forgets_y(f, x, y, step):
            while True:
                yield x
        """,
    )
    common = ("--effort", "quick", "--jobs", 1, "--at", "T=1..5", "--algorithm")
    assert cli("verify", "ogda.bilinear-rate:display", *common, "mine.py:extragradient").status == 0
    broken = cli("verify", "ogda.bilinear-rate:display", *common, "mine.py:forgets_y")
    assert "use a pair (x, y)" in broken.results["ogda.bilinear-rate"]["reason"]


def test_leaving_the_simplex_does_not_close_the_duality_gap():
    def vanishes(f, x, y):
        yield 0 * x, 0 * y

    rate = get("minimax.no-regret-gap").part("rate")
    assert check(rate.replace(algorithm=vanishes), effort="quick").verdict == "refuted"


def test_the_printed_rate_is_refuted_by_a_run_that_converges_to_the_wrong_point():
    witness = check(get("ogda.bilinear-rate.printed"), effort="quick").witness
    start = np.concatenate([witness.instance.description[side] for side in ("x₀", "y₀")])
    assert abs(start).tolist() == [1, 1, 1]
    assert sorted(abs(np.ravel(witness.evidence["fixed point"]))) == pytest.approx(
        [0, 0, 1], abs=1e-6
    )


def test_a_slow_outward_spiral_is_no_support_for_convergence():
    spiral = get("ogda.bilinear-rate.printed").replace(
        given=get("ogda.bilinear-rate").part("display").given,
        algorithm=minimax.descent_ascent,
        params={"step": "1/(100*L)"},
        at={"T": 30},
    )
    (part,) = check(spiral, effort="quick").parts
    assert part.verdict == "inconclusive"
    assert "every run ended further" in part.reason
    assert "A" in part.closest.instance.description


@pytest.mark.slow
def test_a_run_that_keeps_moving_away_is_mentioned():
    limit = get("omwu.last-iterate").part("limit")
    plain = limit.replace(algorithm=minimax.multiplicative_weights, at={"T": 100, "eta": 0.1})
    (part,) = check(plain, effort="quick").parts
    assert any("One run moved away" in note for note in part.notes)
