"""Exact line and span search, on the shapes for which it has a closed form."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tightbound.core.arithmetic import Array, as_float, divide, dot
from tightbound.core.errors import NotOfferedError
from tightbound.problems.first_order.shape import Shape

_DEPENDENT = 1e-20  # the share of a direction's square that is left of it by rounding alone


def conjugated(
    directions: Sequence[Array], A: Callable[[Array], Array]
) -> Iterator[tuple[Array, Array]]:
    """Gram-Schmidt in the inner product u·Av. It gives each new direction v with its Av."""
    found: list[tuple[Array, Array]] = []
    for v in directions:
        before = as_float(dot(v, A(v)))
        for axis, image in 2 * found:  # a second pass undoes the rounding of the first
            v = v - divide(dot(image, v), dot(image, axis)) * axis
        v = v * (as_float(dot(v, A(v))) > _DEPENDENT * before)
        if np.any(v != 0):
            found.append((v, A(v)))
            yield found[-1]


def line_search(shape: Shape, u: Array, directions: Sequence[Array]) -> Array:
    if shape.line_search:
        return shape.line_search(u, directions)
    if shape.is_quadratic:
        for axis, image in conjugated(directions, shape.grad):
            u = u - divide(dot(image, u), dot(image, axis)) * axis
        return u
    if len(u) > 1 or np.any(shape.grad(0 * u) != 0):
        raise NotOfferedError("a line search")
    return u * ~np.any([v != 0 for v in directions], axis=0)
