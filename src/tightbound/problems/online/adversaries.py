"""Families of loss sequences for online convex optimisation."""

from dataclasses import dataclass

import numpy as np

from tightbound.core.arithmetic import Array, norm
from tightbound.core.draw import Draw
from tightbound.problems.online.losses import (
    Contrary,
    Distance,
    Feasible,
    LinearLosses,
    QuadraticLosses,
)
from tightbound.problems.online.patterns import periodic, round_numbers, with_ending, with_opening


@dataclass(frozen=True)
class Arena:
    """Draws feasible points and admissible slopes, with a row for each round."""

    draw: Draw
    feasible: Feasible
    centre: Array
    G: Array
    D: Array

    def points(self, name: str, rounds: int) -> Array:
        offsets = self.draw.uniform(name, -1, 1, (rounds, len(self.centre)))
        inside = [self.feasible.project(self.centre + self.D / 2 * row) for row in offsets]
        return np.reshape(inside, offsets.shape)

    def slopes(self, name: str, rounds: int) -> Array:
        rows = self.draw.uniform(name, -1, 1, (rounds, len(self.centre)), simplest=1)
        return self.G * rows / np.maximum(norm(rows.swapaxes(0, 1)), 1)[:, None]


def _linear(rows: Array) -> LinearLosses:
    return LinearLosses(rows.swapaxes(0, 1))


def cycle(arena: Arena, longest: int = 6) -> LinearLosses:
    return _linear(periodic(arena.draw, arena.slopes, longest))


def cycle_between(arena: Arena) -> LinearLosses:
    draw, rows = arena.draw, arena.slopes
    return _linear(with_ending(draw, rows, with_opening(draw, rows, periodic(draw, rows, 3))))


def zigzag(arena: Arena) -> LinearLosses:
    """One slope, with its sign flipped in every round but the last few."""
    draw, slope = arena.draw, arena.slopes("slope", 1)
    flipped = np.concatenate([slope, -slope])[np.arange(draw.steps) % 2]
    opened = with_opening(draw, lambda name, _: slope * draw.fraction(name), flipped)
    return _linear(with_ending(draw, lambda name, _: slope, opened))


def spike(arena: Arena) -> LinearLosses:
    """A rare steep loss, and gentler ones against it in between."""
    draw, slope = arena.draw, arena.slopes("slope", 1)
    period = draw.integers("spike every", 2, 40)
    is_spike = round_numbers(draw) % period == 0
    undone = draw.uniform("share undone", 0, 1, simplest=0.5)
    return _linear(np.where(is_spike, slope, -slope * undone / (period - 1)))


def raw(arena: Arena) -> LinearLosses:
    return _linear(arena.slopes("slopes", arena.draw.steps))


def quadratic(arena: Arena, longest: int = 4) -> QuadraticLosses:
    centres = periodic(arena.draw, arena.points, longest).swapaxes(0, 1)
    return QuadraticLosses(centres, arena.G / arena.D * arena.draw.fraction("curvature"))


def distance(arena: Arena) -> Distance:
    return Distance(arena.points("minimiser", 1)[0], arena.G * arena.draw.fraction("slope"))


def contrary(arena: Arena) -> Contrary:
    return Contrary(arena.points("anchor", 1)[0], arena.slopes("slope", 1)[0])
