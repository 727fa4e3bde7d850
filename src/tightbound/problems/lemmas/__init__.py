"""Classes for lemmas, and the terms that let a lemma read like its textbook line."""

from tightbound.problems.lemmas.convex_sets import ConvexSets
from tightbound.problems.lemmas.functions import (
    BoundedGradient,
    Quadratic,
    TwiceDifferentiable,
    least_curvature,
)
from tightbound.problems.lemmas.points import Points
from tightbound.problems.lemmas.terms import (
    f,
    grad,
    hessian,
    minimiser,
    minimum,
    project,
    start,
    subgradient,
    theta,
    v,
    vs,
    x,
    y,
    ys,
)
from tightbound.problems.lemmas.vectors import Directions, Vectors, direction, g

__all__ = [
    "BoundedGradient",
    "ConvexSets",
    "Directions",
    "Points",
    "Quadratic",
    "TwiceDifferentiable",
    "Vectors",
    "direction",
    "f",
    "g",
    "grad",
    "hessian",
    "least_curvature",
    "minimiser",
    "minimum",
    "project",
    "start",
    "subgradient",
    "theta",
    "v",
    "vs",
    "x",
    "y",
    "ys",
]
