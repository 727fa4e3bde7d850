"""Families of transitions P[s, a, s′] and rewards r[s, a] in [0, 1]."""

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.problems.arrays import one_hot

Dynamics = tuple[Array, Array]
MOVES = ((0, 1), (1, 0), (0, -1), (-1, 0))  # east, south, west and north, as (down, across)


def deterministic(draw: Draw, S: int, A: int, gamma: Array) -> Dynamics:
    """Each action leads to one state."""
    following = draw.integers("next", 0, S - 1, (S, A))
    return one_hot(following, S, axis=2) * draw.constant(1), _rewards(draw, (S, A))


def chain(draw: Draw, S: int, A: int, gamma: Array) -> Dynamics:
    """A corridor with a prize at its far end, and a lure for staying put on the way."""
    state, action = np.indices((S, A))
    # The actions are to stay, to go on, to go back one, and to go back to the start.
    aim = np.choose(np.minimum(action, 3), [state, state + 1, state - 1, 0]).clip(0, S - 1)
    rewards = draw.constant(0, (S, A))
    rewards[:, 0] = _rewards(draw, (S,), "lure")
    rewards[-1] = draw.fraction("prize")
    return _slippery(draw, aim), rewards


def grid(draw: Draw, S: int, A: int, gamma: Array) -> Dynamics:
    """Cells in rows, each with its own reward. The actions are compass moves that may slip."""
    width = int(np.ceil(np.sqrt(S)))
    aim = neighbours(S, width)[:, np.arange(A) % len(MOVES)]
    return _slippery(draw, aim), np.repeat(_rewards(draw, (S, 1)), A, axis=1)


def dense(draw: Draw, S: int, A: int, gamma: Array) -> Dynamics:
    """Any action may lead anywhere."""
    return _any_transitions(draw, S, A), _rewards(draw, (S, A))


def near_ties(draw: Draw, S: int, A: int, gamma: Array) -> Dynamics:
    """The rewards differ, but all policies have nearly the same values.

    Rewards of the form h(s) − γ E h(s′) telescope, so only the small handicaps tell actions apart.
    """
    P = _any_transitions(draw, S, A)
    h = draw.uniform("shaping", 0, 1, S)
    handicap = draw.fraction("handicap", (S, A), simplest=0) * draw.scale("closeness", 1e-9, 1)
    return P, (h[:, None] - (P * h).sum(axis=2) * gamma - handicap + 2) / 3


def neighbours(cells: int, width: int) -> Array:
    """Where each move leads from each cell of a grid. A move off the grid stays put."""
    cell, (down, across) = np.arange(cells)[:, None], np.transpose(MOVES)
    aim, column = cell + down * width + across, cell % width + across
    return np.where((column >= 0) & (column < width) & (aim >= 0) & (aim < cells), aim, cell)


def distributions(draw: Draw, name: str, shape: tuple[int, ...]) -> Array:
    """Probabilities along the last axis of `shape`: each takes a share of what is left."""
    *rows, count = shape
    shares = np.moveaxis(draw.fraction(name, (*rows, count - 1)), len(rows), 0)
    left, taken = draw.constant(1, tuple(rows)), []
    for share in shares:
        taken.append(left * share)
        left = left * (1 - share)
    return np.moveaxis(np.array([*taken, left]), 0, len(rows))


def full_support(draw: Draw, S: int) -> Array:
    """A distribution of the first state, which leaves out none."""
    weights = draw.scale("start", 1e-3, 1, S)
    return weights / weights.sum(axis=0)


def _rewards(draw: Draw, shape: tuple[int, ...], name: str = "reward") -> Array:
    return draw.fraction(name, shape, simplest=0)


def _any_transitions(draw: Draw, S: int, A: int) -> Array:
    odds = draw.fraction("odds", (S, A, S))
    odds = np.where(odds.sum(axis=2, keepdims=True) == 0, odds + 1, odds)
    return odds / odds.sum(axis=2, keepdims=True)


def _slippery(draw: Draw, aim: Array) -> Array:
    """Each action reaches its aim, unless it slips and stays put."""
    S, slip = len(aim), draw.fraction("slip", simplest=0)
    moved, stayed = one_hot(aim, S, axis=2), one_hot(np.indices(aim.shape)[0], S, axis=2)
    return np.multiply.outer(moved, 1 - slip) + np.multiply.outer(stayed, slip)


FAMILIES = {
    "deterministic": deterministic,
    "chain": chain,
    "grid": grid,
    "dense": dense,
    "near-ties": near_ties,
}
