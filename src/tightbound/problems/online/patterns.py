"""The shape of most hard sequences: an opening, a cycle that stalls the learner, then an ending."""

from collections.abc import Callable

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.problems.arrays import numbered

# Draws the rounds of one section: given a name and a count, an array with a row for each round.
Rows = Callable[[str, int], Array]


def round_numbers(draw: Draw) -> Array:
    """0, 1, ..., T − 1, shaped to broadcast against one vector for each round."""
    return numbered(draw.steps, draw.batch)[:, None]


def periodic(draw: Draw, rows: Rows, longest: int) -> Array:
    """A few rounds, repeated."""
    period = draw.size("period", 1, longest)
    return rows("cycle", period)[np.arange(draw.steps) % period]


def with_opening(draw: Draw, rows: Rows, sequence: Array) -> Array:
    """The sequence with another first round, which sets the cycle off centre."""
    return np.where(round_numbers(draw) == 0, rows("opening", 1), sequence)


def with_ending(draw: Draw, rows: Rows, sequence: Array) -> Array:
    """The sequence with its last rounds all alike, which lets one fixed choice pull ahead."""
    length = draw.integers("ending length", 0, draw.steps)
    return np.where(round_numbers(draw) >= draw.steps - length, rows("ending", 1), sequence)
