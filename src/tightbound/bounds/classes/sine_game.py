"""The game sin(x + y) on a square, which is neither convex nor concave."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of


class Position(NamedTuple):
    x: Array
    y: Array
    width: Array

    def replies_to(self, other: Array) -> Array:
        """f at the two ends, and at the first crest and trough if they are within reach."""
        turning = (np.minimum((turn - other) % (2 * np.pi), self.width) for turn in _TURNS)
        return np.sin([other + reply for reply in (0, self.width, *turning)])


_TURNS = (np.pi / 2, 3 * np.pi / 2)

best_against_x = quantity(
    "best_against_x",
    r"\max_y \sin(x + y)",
    "what the maximiser gets by moving second",
    lambda run: run.instance.replies_to(run.instance.x).max(axis=0),
    lambda run: 2 * run.instance.width,
)
best_against_y = quantity(
    "best_against_y",
    r"\min_x \sin(x + y)",
    "what the minimiser pays by moving second",
    lambda run: run.instance.replies_to(run.instance.y).min(axis=0),
    lambda run: 2 * run.instance.width,
)


class SineGame(ProblemClass, built_in=True):
    """f(x, y) = sin(x + y) on [0, width]². An instance is a first move for each player."""

    vocabulary = vocabulary_of(best_against_x, best_against_y)
    batched = True
    effort = 0.1

    def __init__(self, width: object) -> None:
        super().__init__(width=width)

    def assumptions(self) -> Sequence[str]:
        return [f"f(x, y) = sin(x + y), with x and y anywhere from 0 to {self.constants['width']}."]

    def build(self, family: str, draw: Draw, **constants: Array) -> Position:
        width = constants["width"]
        return Position(width * draw.uniform("x", 0, 1), width * draw.uniform("y", 0, 1), width)

    def audit(self, run: Run) -> Iterable[str]:
        at: Position = run.instance
        grid = np.linspace(0, at.width, 1001)
        for first in (at.x, at.y):
            replies, tried = at.replies_to(first), np.sin(first + grid)
            if tried.max() > replies.max() + 1e-12 or tried.min() < replies.min() - 1e-12:
                yield "a best reply can be bettered"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"x": run.instance.x, "y": run.instance.y}
