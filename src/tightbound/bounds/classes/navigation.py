"""Mazes in which the only reward is for reaching a goal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.run import Run
from tightbound.problems.arrays import one_hot
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.markov.base import MarkovClass, check_size
from tightbound.problems.markov.families import MOVES, neighbours
from tightbound.problems.markov.mdp import MDP
from tightbound.problems.markov.measures import best, mdp_quantity
from tightbound.problems.markov.run import MDPRun

_EAST, _SOUTH, _WEST, _NORTH = range(len(MOVES))


@dataclass(frozen=True, kw_only=True)
class Maze(MDP):
    """The states are the cells, row by row, and then a sink that follows the goal."""

    moves: Array  # the cell that each move leads to from each cell
    goal: Array

    def distances(self) -> Array:
        """The fewest moves from each cell to the goal, counted without any values."""
        cells = len(self.moves)
        found = cells * (1 - one_hot(self.goal, cells, axis=0))
        for _ in range(cells):
            found = np.minimum(found, 1 + self.after_moving(found).min(axis=1))
        return found

    def after_moving(self, by_cell: Array) -> Array:
        return np.take_along_axis(by_cell[:, None], self.moves, axis=0)


def maze(draw: Draw, gamma: Array) -> Maze:
    """Each cell may have a wall to its west or to its north, so all reach the first cell."""
    width, height = draw.size("width", 1, 4), draw.size("height", 1, 3)
    cells = width * height
    check_size(cells + 1, len(MOVES))
    walls = draw.integers("walls", 0, 2, cells)  # none, to the west, to the north
    goal = draw.integers("goal", 0, cells - 1)
    moves = np.multiply.outer(neighbours(cells, width), np.ones(draw.batch, int))
    for cell in range(width, cells):
        for wall, out, back, other in (
            (1, _WEST, _EAST, cell - 1),
            (2, _NORTH, _SOUTH, cell - width),
        ):
            if cell % width:
                moves[cell, out] = np.where(walls[cell] == wall, cell, other)
                moves[other, back] = np.where(walls[cell] == wall, other, cell)
    at_goal = np.repeat(one_hot(goal, cells + 1, axis=0)[:, None], len(MOVES), axis=1)
    following = np.where(at_goal, cells, np.concatenate([moves, np.full_like(moves[:1], cells)]))
    one = draw.constant(1)
    P = one_hot(following, cells + 1, axis=2) * one
    return Maze(
        P=P,
        r=at_goal * one,
        gamma=gamma * one,
        weight=one - gamma,
        initial_values=draw.constant(0, cells + 1),
        initial_policy=draw.constant(0.25, (cells + 1, len(MOVES))),
        moves=moves,
        goal=goal,
    )


@mdp_quantity("moves_to_goal", "d", "the fewest moves from each cell to the goal", size=None)
def moves_to_goal(run: MDPRun) -> Array:
    return run.instance.distances()


@mdp_quantity("cell_values", "V^*", "the most that any policy gets from each cell")
def cell_values(run: MDPRun) -> Array:
    return best(run).values[:-1]


@mdp_quantity("path_values", r"V^{\mathrm{shortest}}", "the values of following a shortest path")
def path_values(run: MDPRun) -> Array:
    maze: Maze = run.instance
    nearer = maze.after_moving(maze.distances()).argmin(axis=1)
    return maze.evaluate(np.concatenate([nearer, nearer[:1]]))[:-1]  # any move does in the sink


class Navigation(MarkovClass, built_in=True):
    """Mazes of up to 4 × 3 cells, with the moves east, south, west and north.

    Acting in the goal pays 1 and leads to a sink that pays nothing. Values are normalised.
    """

    families = MappingProxyType({"maze": maze})
    vocabulary = vocabulary_of(moves_to_goal, cell_values, path_values)
    searched = MappingProxyType({"T": (1, 50), "gamma": (0, 0.99)})
    effort = 0.4

    def __init__(self, gamma: object) -> None:
        super().__init__(gamma)

    def assumptions(self) -> Sequence[str]:
        return [
            "The states are the cells of a connected maze. A move into a wall stays put.",
            "Acting in the goal pays 1, and leads to a sink. Nothing else pays.",
            f"Values are normalised by 1 − γ, with discount {self.constants['gamma']}.",
        ]

    def describe(self, run: Run) -> Mapping[str, object]:
        maze: Maze = run.instance
        return {"next cell, going east, south, west, north": maze.moves, "goal": maze.goal}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        states = sizes.get("width", 1) * sizes.get("height", 1) + 1
        return (steps + states**2 / 8) * states**2
