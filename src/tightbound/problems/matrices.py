"""Small matrices for families: rows on axis 0, columns on axis 1, and any batch last."""

from itertools import combinations
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, NotRationalError, indices, is_exact
from tightbound.core.draw import Draw
from tightbound.core.errors import TooLargeError

LARGEST_SIDE = 200


def transposed(matrix: Array) -> Array:
    return matrix.swapaxes(0, 1)


def product(left: Array, right: Array) -> Array:
    return (left[:, :, None] * right[None]).sum(axis=1)


def diagonal(entries: Array) -> Array:
    if len(entries) > LARGEST_SIDE:
        raise TooLargeError(
            f"a dense matrix of side {len(entries):,} is over the limit of {LARGEST_SIDE}; "
            "lower the dimension"
        )
    return entries[:, None] * (indices(entries)[:, None] == indices(entries)[None])


def identity(draw: Draw, size: int) -> Array:
    return diagonal(draw.constant(1, size))


def draw_axis(draw: Draw, size: int, index: int) -> Array:
    """A column of the identity."""
    ones = draw.constant(1, size)
    return ones * (indices(ones) == index)


def on_circle(t: Array) -> tuple[Array, Array]:
    """The cosine and sine of the angle whose half has the tangent t. They are rational if t is."""
    return (1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)


def draw_rotation(draw: Draw, name: str, size: int) -> Array:
    """An orthogonal matrix with rational entries: one turn in each coordinate plane."""
    rows, planes = list(identity(draw, size)), list(combinations(range(size), 2))
    half_tangents = draw.uniform(name, -1, 1, len(planes)) if planes else ()
    for (i, j), t in zip(planes, half_tangents, strict=True):
        cos, sin = on_circle(t)
        rows[i], rows[j] = cos * rows[i] - sin * rows[j], sin * rows[i] + cos * rows[j]
    return np.array(rows)


def in_basis(basis: Array, matrix: Array) -> Array:
    """Q·M·Qᵀ"""
    return product(basis, product(matrix, transposed(basis)))


def spectral_norm(matrix: Array) -> Array:
    if not is_exact(matrix):
        return np.linalg.norm(matrix, 2, axis=(0, 1))
    context = _context(matrix)
    return max(context.svd_r(context.matrix(matrix.tolist()), compute_uv=False))


def eigenvalues(matrix: Array) -> Array:
    """Complex, in no particular order."""
    if not is_exact(matrix):
        return np.moveaxis(np.linalg.eigvals(np.moveaxis(matrix, (0, 1), (-2, -1))), -1, 0) + 0j
    context = _context(matrix)
    return np.array([*map(context.mpc, context.eig(context.matrix(matrix.tolist()))[0])])


def _context(matrix: Array) -> Any:
    if not hasattr(matrix.flat[0], "context"):
        raise NotRationalError("a spectrum")
    return matrix.flat[0].context
