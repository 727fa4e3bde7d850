"""Minimising over a closed convex set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tightbound.core.arithmetic import Array, dot, indices, norm
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Summand
from tightbound.problems.constants import chosen_names
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.interpolations import convex_set
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_direction, draw_reflection
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.matrices import draw_axis
from tightbound.problems.sets import Affine, Ball, Box, FeasibleSet, Simplex

# A set that holds the origin, and a vector s with s · u ≥ 0 all over it.
SetWithNormal = tuple[FeasibleSet, Array]


def box(draw: Draw, d: int) -> SetWithNormal:
    is_active = draw.integers("active", 0, 1, d, simplest=1)
    low, high = draw.scale("below", 1e-3, 10, d), draw.scale("above", 1e-3, 10, d)
    return Box(-low * (1 - is_active), high), is_active * draw.fraction("push", d)


def ball(draw: Draw, d: int) -> SetWithNormal:
    is_active, inward = draw.integers("active", 0, 1, simplest=1), draw_direction(draw, "inward", d)
    radius, depth = draw.scale("radius", 0.1, 10), (1 - is_active) * draw.fraction("depth")
    return Ball(radius * (1 - depth) * inward, radius), is_active * inward


def simplex(draw: Draw, d: int) -> SetWithNormal:
    is_active = draw.integers("active", 0, 1, d, simplest=1)
    is_active = is_active * (indices(is_active) != d - 1)
    weights = draw.scale("below", 1e-3, 10, d) * (1 - is_active)
    return Simplex(-weights, weights.sum(axis=0)), is_active * draw.fraction("push", d)


def affine(draw: Draw, d: int) -> SetWithNormal:
    count = min(draw.size("normals", 1, min(d - 1, 4)), d)
    reflect = draw_reflection(draw, d)
    normals = np.array([reflect(draw_axis(draw, d, k)) for k in range(count)])
    return Affine(draw.constant(0, d), normals), normals[0]


REGIONS: dict[str, Callable[[Draw, int], SetWithNormal]] = {
    "box": box,
    "simplex": simplex,
    "affine": affine,
    "ball": ball,
}
_BOUNDED = ("box", "simplex", "ball")


class Constrained(Variation, built_in=True):
    """The same functions, minimised over a set that `f.project` projects onto.

    The gradient need not vanish at the minimiser. Outside the set the gap is infinite.

    Bubeck, "Convex optimization: algorithms and complexity", 2015, section 3.2.

    Args:
        functions: a class such as SmoothConvex(L, R).
        sets: the kinds of set to try. "polytope" stands for every bounded convex set.

    >>> from tightbound.problems import SmoothConvex
    >>> print(Constrained(SmoothConvex(L=1, R=2)).assumptions()[-1])
    The start is in X, within 2 of x*.
    """

    is_constrained = goes_inside_chance = True

    def __init__(self, functions: FunctionClass, sets: Sequence[str] = tuple(REGIONS)) -> None:
        super().__init__(functions)
        functions.check_may_be_tilted("Constrained")
        named = chosen_names("set", sets, [*REGIONS, "polytope"])
        each = (kind for name in named for kind in (_BOUNDED if name == "polytope" else [name]))
        self.sets = tuple(dict.fromkeys(each))
        self.is_any_set = set(self.sets) == REGIONS.keys()
        self.is_any_bounded_set = "polytope" in named and not self.is_any_set
        is_any = self.is_any_set or self.is_any_bounded_set
        self.is_modelled = is_any and functions.has_worst_cases and not functions.is_constrained

    def tabulated(self, sizes: Mapping[str, int], steps: int) -> Sequence[Summand]:
        return [*self.summands, Summand(convex_set(), "X.", is_set=True, holds_start=True)]

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        return tables.objective({"f": {0: 1}, "X": {1: 1}})

    def assumptions(self) -> Sequence[str]:
        R = self.constants["R"]
        kinds = "" if self.is_any_set else f" ({', '.join(self.sets)})"
        kinds = " and bounded" if self.is_any_bounded_set else kinds
        return (
            *self.promises(),
            f"X is closed and convex{kinds}, and x* minimises f over X.",
            f"The start is in X, within {R} of x*.",
        )

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        free = super().shape(family, draw, **constants)
        region, push = REGIONS[draw.choice("set", self.sets)](draw, len(free.start))
        push = push / np.maximum(norm(push), draw.constant(1))
        if self.is_smooth:
            slope, rest = draw.scale("pressure", 1e-6, 100), draw.constant(1)
        else:
            slope = draw.fraction("pressure", simplest=0)
            rest = 1 - slope
        return replace(
            free,
            value=lambda u: rest * free.value(u) + slope * dot(push, u),
            grad=lambda u: rest * free.grad(u) + slope * push,
            hessian=None,
            prox=None,
            is_quadratic=False,
            start=region.project(free.start),
            feasible=region,
            slope=slope,
            formula=f"p·u + r · {free.formula}",
            numbers={"p": slope * push, "r": rest, **free.numbers},
        )
