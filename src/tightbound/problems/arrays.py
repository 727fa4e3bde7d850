"""Array idioms that work in any arithmetic, with or without a batch."""

from collections.abc import Callable

import numpy as np

from tightbound.core.arithmetic import Array

_MOST_KEPT, _WIDEST = 512, 1024  # answers, and the entries of a point


def numbered(count: int, batch: tuple[int, ...]) -> Array:
    """0, 1, ..., count − 1 along axis 0, shaped to broadcast against the batch."""
    return np.arange(count).reshape(-1, *[1] * len(batch))


def clip(u: Array, low: Array, high: Array) -> Array:
    # np.clip is three times slower on small arrays.
    return np.minimum(np.maximum(u, low), high)


def one_hot(index: Array, count: int, axis: int) -> Array:
    """Zeros with a 1 at `index`, along a new axis."""
    return np.moveaxis((np.asarray(index)[..., None] == np.arange(count)).astype(int), -1, axis)


def remembering(function: Callable[..., Array]) -> Callable[..., Array]:
    """A function of a point, and perhaps an index, that is asked about few points many times."""
    kept: dict[tuple[object, ...], Array] = {}

    def remembered(x: Array, *index: Array) -> Array:
        if type(x) is not np.ndarray or x.dtype.char != "d" or x.size > _WIDEST:
            return function(x, *index)
        key = x.shape, x.tobytes(), *[i if type(i) is int else np.array(i).tobytes() for i in index]
        if key not in kept:
            if len(kept) >= _MOST_KEPT:
                return function(x, *index)
            kept[key] = function(x, *index)
        return kept[key].copy("K")

    return remembered
