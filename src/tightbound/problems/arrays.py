"""Array idioms that work in any arithmetic, with or without a batch."""

import numpy as np

from tightbound.core.arithmetic import Array


def numbered(count: int, batch: tuple[int, ...]) -> Array:
    """0, 1, ..., count − 1 along axis 0, shaped to broadcast against the batch."""
    return np.arange(count).reshape(-1, *[1] * len(batch))


def clip(u: Array, low: Array, high: Array) -> Array:
    # np.clip is three times slower on small arrays.
    return np.minimum(np.maximum(u, low), high)


def one_hot(index: Array, count: int, axis: int) -> Array:
    """Zeros with a 1 at `index`, along a new axis."""
    return np.moveaxis((np.asarray(index)[..., None] == np.arange(count)).astype(int), -1, axis)
