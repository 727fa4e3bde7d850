"""Maxima of linear functions that open one fresh coordinate at each step.

Added to ‖u‖²/2 they are the hard cases for steps that fall as 1/t. A first step of 1/μ forgets
the start, so the difficulty cannot come from the start, as it does for the max norm.
"""

import numpy as np

from tightbound.core.arithmetic import Array, cumulative, dot, first_largest, indices, norm, unit
from tightbound.core.draw import Draw
from tightbound.problems.first_order.shape import Shape, one_per_step


def _links(draw: Draw) -> tuple[Array, Array]:
    """1, 2, ... along the chain, and how far each piece pushes into its fresh coordinate."""
    d = draw.fixed_size("d", max(one_per_step(draw), 2))
    j = draw.constant(1, d - 1) * (indices(draw.constant(1, d - 1)) + 1)
    lag, ends = draw.scale("lag", 1e-2, 10), draw.scale("end_pushes", 0.4, 2.5, 2)
    return j, j / (j + lag) * np.where(j == 1, ends[0], np.where(j == d - 1, ends[1], 1))


def _maximum(pieces: Array) -> Array:
    """The largest piece, or else 0."""
    top = pieces.max(axis=0)
    return np.maximum(top, 0 * top)


def _chosen(pieces: Array) -> Array:
    """A mask of the first piece that reaches that maximum."""
    return first_largest(pieces) & (pieces >= 0)


def relay(draw: Draw) -> Shape:
    """Each piece undoes the push of the one before. A wall that no step sees adds them all up."""
    j, b = _links(draw)
    a, zero = b * (1 - draw.fraction("slack", simplest=0) / (j + 1)), draw.constant(0, 1)
    a = a * np.where(j == len(j), draw.scale("last_pull", 0.4, 2.5), 1)
    # Coordinate 0 serves only to lift the wall, at the start, to a share of the first piece.
    height, aside = draw.fraction("wall", simplest=0.9), draw.scale("aside", 0.05, 20)
    lift = (height * a[:1] + draw.fraction("wall_at_start", simplest=0.9) * b[:1]) / aside
    wall = np.concatenate([lift, height * a])

    def pieces(u: Array) -> Array:
        links = np.concatenate([zero, a * u[1:]]) - np.concatenate([b * u[1:], zero])
        return np.concatenate([links, zero + dot(wall, u)])

    def grad(u: Array) -> Array:
        chosen = _chosen(pieces(u))
        return np.concatenate([zero, a * chosen[1:-1] - b * chosen[:-2]]) + wall * chosen[-1]

    direction = np.concatenate([zero + aside, zero - 1, 0 * b[1:]])
    return Shape(
        value=lambda u: _maximum(pieces(u)),
        grad=grad,
        start=draw.fraction("start_radius") * unit(direction),
        formula="max(0, maxⱼ (aⱼ₋₁uⱼ₋₁ − bⱼuⱼ), c·u), counting u from 0 and a and b from 1",
        numbers={"a": a, "b": b, "c": wall},
        slope=np.maximum(norm(wall), 2 * b.max(axis=0)),
    )


def staircase(draw: Draw) -> Shape:
    """Each piece takes back only a little of every earlier push, so the pushes pile up.

    After Harvey, Liaw, Plan and Randhawa, "Tight analyses for non-smooth stochastic gradient
    descent", who show with it that the last iterate needs the logarithm.
    """
    j, b = _links(draw)
    a = b * draw.fraction("pull") / (1 + draw.scale("patience", 0.1, 10) * (len(j) - j))
    zero = draw.constant(0, 1)

    def pieces(u: Array) -> Array:
        earlier = cumulative(np.concatenate([zero, a * u[1:]]))
        return earlier - np.concatenate([b * u[1:], zero])

    def grad(u: Array) -> Array:
        chosen = _chosen(pieces(u))
        is_earlier = indices(a) < chosen.argmax(axis=0)
        return np.concatenate([zero, a * is_earlier - b * chosen[:-1]])

    return Shape(
        value=lambda u: _maximum(pieces(u)),
        grad=grad,
        start=np.concatenate([draw.fraction("start_radius", simplest=0) + zero, 0 * b]),
        formula="max(0, maxⱼ (Σ aᵢuᵢ over i < j, less bⱼuⱼ)), counting u from 0 and a and b from 1",
        numbers={"a": a, "b": b},
        slope=norm(a) + b.max(axis=0),
    )
