"""What is measured on the play of any game."""

from collections.abc import Sequence

import numpy as np

from tightbound.algorithms.minimax import Pair
from tightbound.core.arithmetic import Array, as_float, norm
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import quantity
from tightbound.core.rounded import ROUNDING
from tightbound.problems.games.game import GameRun


def reach(run: GameRun) -> Array:
    """How far from the origin the play has been. Rounding out there stays with it."""
    return run.reach + 1e-130


def equilibrium(run: GameRun) -> Array:
    if run.game.saddle is None:
        raise ClaimError("this class knows no equilibrium; use MatrixGame(unique=True)")
    return np.concatenate(run.game.saddle)


joint_norm = quantity(
    "joint_norm",
    r"\|z_T\|",
    "the norm of z = (x, y) after T steps",
    lambda run: norm(run.points[-1]),
    reach,
)
joint_start_norm = quantity(
    "joint_start_norm", r"\|z_0\|", "the norm of the start", lambda run: norm(run.points[0])
)
equilibrium_distance = quantity(
    "equilibrium_distance",
    r"\|z_T - z^*\|",
    "the distance from z = (x, y) to the equilibrium nearest to the start",
    lambda run: norm(run.points[-1] - equilibrium(run)),
    reach,
)
start_distance = quantity(
    "start_distance",
    r"\|z_0 - z^*\|",
    "the distance from the start to the nearest equilibrium",
    lambda run: norm(run.points[0] - equilibrium(run)),
    lambda run: reach(run.upto(0)),
)
gradient_length = quantity(
    "gradient_length",
    r"\|\nabla f(z_T)\|",
    "the norm of both players' gradients together",
    lambda run: norm(np.concatenate(run.game.grad(*run.pairs[run.steps]))),
    lambda run: reach(run) * run.game.value_size,
)


def _violation(run: GameRun, pair: Pair) -> Array:
    feasible = run.game.feasible
    return 0 * pair[0][0] if feasible is None else np.maximum(*map(feasible.violation, pair))


def if_feasible(run: GameRun, pairs: Sequence[Pair], gap: Array) -> Array:
    """Outside the feasible set a gap may be negative, which would reward leaving it."""
    violation = np.max([as_float(_violation(run, pair)) for pair in pairs], axis=0)
    return np.where(violation > 100 * ROUNDING * run.eps * (run.steps + 1), np.inf, gap)[()]


def _gap(run: GameRun, pair: Pair) -> Array:
    game, (x, y) = run.game, pair
    reply_x, reply_y = game.best_replies(x, y)
    return if_feasible(run, [pair], game(x, reply_y) - game(reply_x, y))


def _mean_regrets(run: GameRun) -> Array:
    # The terms that couple the players are linear, so the best reply to the mean is the best
    # fixed strategy in hindsight.
    game, (fixed_x, fixed_y) = run.game, run.game.best_replies(*run.mean)
    rounds = run.pairs[: run.steps + 1]
    return sum(game(x, fixed_y) - game(fixed_x, y) for x, y in rounds) / len(rounds)


def value_size(run: GameRun) -> Array:
    return run.game.value_size


infeasibility = quantity(
    "infeasibility",
    r"\operatorname{violation}(x_T, y_T)",
    "by how much the players break their constraints",
    lambda run: _violation(run, run.pairs[run.steps]),
    reach,
)
duality_gap = quantity(
    "duality_gap",
    r"\max_y f(x_T, y) - \min_x f(x, y_T)",
    "the duality gap of the last pair",
    lambda run: _gap(run, run.pairs[run.steps]),
    value_size,
)
mean_duality_gap = quantity(
    "mean_duality_gap",
    r"\max_y f(\bar{x}, y) - \min_x f(x, \bar{y})",
    "the duality gap of the players' mean strategies, the start included",
    lambda run: _gap(run, run.mean),
    value_size,
)
mean_regrets = quantity(
    "mean_regrets",
    r"\frac{\mathrm{Regret}_x + \mathrm{Regret}_y}{T}",
    "the two players' regrets together, per round",
    _mean_regrets,
    value_size,
)

OF_FREE_PLAY = (joint_norm, joint_start_norm, equilibrium_distance, start_distance, gradient_length)
OF_CONSTRAINED_PLAY = (infeasibility, duality_gap, mean_duality_gap, mean_regrets)
