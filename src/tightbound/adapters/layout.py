"""A problem's flat vectors as a model's parameters: several arrays, each with its own shape."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError

ArrayShape: TypeAlias = tuple[int, ...]
Shapes: TypeAlias = Sequence[ArrayShape] | Callable[[int], Sequence[ArrayShape]]


def two_matrices(d: int) -> list[ArrayShape]:
    """Half of the coordinates each, as nearly square as they can be.

    >>> two_matrices(1), two_matrices(7)
    ([(1, 1)], [(2, 2), (3, 1)])
    """
    sizes = [size for size in (d - d // 2, d // 2) if size]
    widths = [max(k for k in range(1, math.isqrt(n) + 1) if n % k == 0) for n in sizes]
    return [(size // width, width) for size, width in zip(sizes, widths, strict=True)]


def checked_shapes(shapes: Shapes) -> Shapes:
    def is_shape(shape: object) -> bool:
        return isinstance(shape, tuple) and all(
            isinstance(n, int) and (n > 0 or n == -1) for n in shape
        )

    if callable(shapes):
        return shapes
    if not (isinstance(shapes, list | tuple) and shapes and all(map(is_shape, shapes))):
        raise ClaimError(f"shapes must be a list such as [(3, 2), (-1,)], not {shapes!r:.60}")
    if sum(shape.count(-1) for shape in shapes) > 1:
        raise ClaimError("only one length in shapes may be -1; give the others")
    return tuple(shapes)


def _fitted(shapes: Shapes, d: int) -> list[ArrayShape]:
    """A length of -1 takes the coordinates that are left."""
    asked = checked_shapes(shapes(d)) if callable(shapes) else shapes
    assert not callable(asked)
    left = d - sum(math.prod(shape) for shape in asked if -1 not in shape)
    fitted = [tuple(left // -math.prod(s) if n == -1 else n for n in s) for s in asked]
    sizes = [*map(math.prod, fitted)]
    if sum(sizes) != d or min(sizes) < 1:
        raise ClaimError(
            f"the shapes {list(asked)} cannot hold {d} coordinates; "
            'fix the dimension with at={"d": ...}, or give shapes as a function of it'
        )
    return fitted


class FlatProblem:
    """A function or a game, as an optimiser that only descends sees it.

    A game's players are joined in one vector, and the second one's gradient is negated.
    """

    def __init__(self, f: Any, start: Sequence[Array], shapes: Shapes) -> None:
        if len(start) not in (1, 2) or not hasattr(f, "grad"):
            raise ClaimError("an optimiser needs f.grad; use a class of functions or of games")
        self._f, self._shape, self.is_game = f, start[0].shape, len(start) == 2
        if len(self._shape) == 2 and shapes is two_matrices:  # the class has a shape of its own
            shapes = [self._shape]
        self.start = np.concatenate([np.asarray(player, float).ravel() for player in start])
        self.shapes = tuple(shape for player in start for shape in _fitted(shapes, player.size))

    def value(self, z: Array) -> float:
        return float(self._f(self.output(z)))

    def grad(self, z: Array) -> Array:
        if not self.is_game:
            return self._f.grad(self.output(z)).ravel()
        down, up = self._f.grad(*self.output(z))
        return np.concatenate([down, -up])

    def project(self, z: Array) -> Array:
        if not self.is_game:
            return self._f.project(self.output(z)).ravel()
        return np.concatenate(self._f.project(*self.output(z)))

    def check_stays_inside(self, *points: Array) -> None:
        if any(not np.array_equal(self.project(z), z, equal_nan=True) for z in points):
            raise ClaimError(
                "a schedule-free optimiser left the feasible set, and its own sequence cannot be "
                "projected from outside; use a class without constraints"
            )

    def output(self, z: Array) -> Any:
        return tuple(np.split(z, self._shape)) if self.is_game else z.reshape(self._shape)


def split(z: Array, shapes: Sequence[ArrayShape]) -> list[Array]:
    """Views of z, row by row."""
    pieces, used = [], 0
    for shape in shapes:
        pieces.append(z[used : (used := used + math.prod(shape))].reshape(shape))
    return pieces


def needs_values() -> ClaimError:
    return ClaimError(
        "this optimiser reads the loss, and a game has none that both players lower; "
        "use a class of functions"
    )
