"""Directions of descent, chosen from the gradient g."""

import numpy as np

from tightbound.core.arithmetic import Array, first_largest, unit
from tightbound.core.run import built_in


@built_in
def negative_gradient(g: Array) -> Array:
    """d = −g"""
    return -g


@built_in
def steepest_l2(g: Array) -> Array:
    """d = −g/‖g‖₂, or 0 where g = 0

    Boyd and Vandenberghe, "Convex optimization", 2004, section 9.4.

    >>> steepest_l2(np.array([3.0, -4.0]))
    array([-0.6,  0.8])
    """
    return -unit(g)


@built_in
def steepest_l1(g: Array) -> Array:
    """d = −sign(gᵢ) eᵢ, for the first i with the largest |gᵢ|

    Boyd and Vandenberghe, "Convex optimization", 2004, section 9.4.

    >>> steepest_l1(np.array([-3.0, -4.0]))
    array([0., 1.])
    """
    return -np.sign(g) * first_largest(abs(g))
