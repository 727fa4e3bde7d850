"""Sequences of convex losses whose best fixed point is known exactly.

Arrays keep coordinates on axis 0 and rounds on axis 1. `t` is one round, or a slice of them with
one point for each.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tightbound.core.arithmetic import Array, dot, norm, unit
from tightbound.core.errors import NotOfferedError
from tightbound.problems.sets import Ball, Box

Feasible: TypeAlias = Box | Ball
When: TypeAlias = int | slice


def linear_minimiser(feasible: Feasible, g: Array) -> Array:
    """A feasible point with the least g · x; the most central one if there are several."""
    if not isinstance(feasible, Box):
        return feasible.lmo(g)
    middle = (feasible.low + feasible.high) / 2
    return np.where(g > 0, feasible.low, np.where(g < 0, feasible.high, middle))


@dataclass(frozen=True)
class LinearLosses:
    slopes: Array

    def value(self, t: When, x: Array) -> Array:
        return dot(self.slopes[:, t], x)

    def grad(self, t: When, x: Array) -> Array:
        return self.slopes[:, t]

    def best(self, feasible: Feasible) -> Array:
        return linear_minimiser(feasible, self.slopes.sum(axis=1))

    def leader(self, rounds: int, feasible: Feasible, x: Array, step: Array) -> Array:
        """The best point for the first rounds; given x, with ‖y − x‖²/(2 step) added."""
        g = self.slopes[:, :rounds].sum(axis=1)
        return linear_minimiser(feasible, g) if x is None else feasible.project(x - step * g)

    def describe(self) -> Mapping[str, object]:
        return {"ℓₜ(x)": "gₜ · x", "g, a row for each round": self.slopes.T}


@dataclass(frozen=True)
class QuadraticLosses:
    centres: Array  # feasible, and so is their mean
    curvature: Array

    def value(self, t: When, x: Array) -> Array:
        offset = x - self.centres[:, t]
        return self.curvature * dot(offset, offset) / 2

    def grad(self, t: When, x: Array) -> Array:
        return self.curvature * (x - self.centres[:, t])

    def best(self, feasible: Feasible) -> Array:
        return self.centres.sum(axis=1) / max(self.centres.shape[1], 1)

    def leader(self, rounds: int, feasible: Feasible, x: Array, step: Array) -> Array:
        total = self.centres[:, :rounds].sum(axis=1)
        if x is None:
            return total / rounds
        pull = step * self.curvature
        return feasible.project((x + pull * total) / (1 + pull * rounds))

    def describe(self) -> Mapping[str, object]:
        rule = "c ‖x − aₜ‖² / 2"
        return {"ℓₜ(x)": rule, "c": self.curvature, "a, a row for each round": self.centres.T}


def _offset(t: When, x: Array, centre: Array) -> Array:
    return x - (centre[:, None] if isinstance(t, slice) else centre)


@dataclass(frozen=True)
class Distance:
    centre: Array
    slope: Array

    def value(self, t: When, x: Array) -> Array:
        return self.slope * norm(_offset(t, x, self.centre))

    def grad(self, t: When, x: Array) -> Array:
        return self.slope * unit(_offset(t, x, self.centre))

    def best(self, feasible: Feasible) -> Array:
        return feasible.project(self.centre)

    def leader(self, rounds: int, feasible: Feasible, x: Array, step: Array) -> Array:
        if x is not None:
            raise NotOfferedError("the regularised leader")
        return self.centre

    def describe(self) -> Mapping[str, object]:
        return {"ℓₜ(x)": "c ‖x − a‖", "c": self.slope, "a": self.centre}


@dataclass(frozen=True)
class Curved:
    """Linear losses, each plus the same parabola."""

    linear: LinearLosses
    centre: Array
    curvature: Array

    def value(self, t: When, x: Array) -> Array:
        offset = _offset(t, x, self.centre)
        return self.linear.value(t, offset) + self.curvature * dot(offset, offset) / 2

    def grad(self, t: When, x: Array) -> Array:
        return self.linear.grad(t, x) + self.curvature * _offset(t, x, self.centre)

    def best(self, feasible: Feasible) -> Array:
        return self.leader(max(self.linear.slopes.shape[1], 1), feasible, None, None)

    def leader(self, rounds: int, feasible: Feasible, x: Array, step: Array) -> Array:
        g, pull = self.linear.slopes[:, :rounds].sum(axis=1), rounds * self.curvature
        if x is None:
            return feasible.project(self.centre - g / pull)
        return feasible.project(self.centre + (x - self.centre - step * g) / (1 + step * pull))

    def describe(self) -> Mapping[str, object]:
        rule = "gₜ · (x − a) + c ‖x − a‖² / 2"
        return {**self.linear.describe(), "ℓₜ(x)": rule, "c": self.curvature, "a": self.centre}


Losses: TypeAlias = LinearLosses | QuadraticLosses | Distance | Curved


@dataclass(frozen=True)
class Contrary:
    """An adaptive adversary: a linear loss that rises towards whichever side the play is on."""

    anchor: Array
    slope: Array
    bend: Callable[[LinearLosses], Losses] = lambda linear: linear

    def against(self, plays: Array) -> Losses:
        slope, offsets = self.slope[:, None], plays - self.anchor[:, None]
        return self.bend(LinearLosses(np.where(dot(slope, offsets) >= 0, slope, -slope)))
