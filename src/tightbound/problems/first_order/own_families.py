"""Adds a user's families to a built-in class of functions."""

import copy
from functools import wraps
from types import MappingProxyType
from typing import TypeVar

import numpy as np

from tightbound.core.arithmetic import norm
from tightbound.core.blame import in_family
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.function import OwnFamily, by_name, made_by
from tightbound.problems.first_order.shape import Shape, ShapeFamily, draw_start

_C = TypeVar("_C", bound=FunctionClass)


def with_families(functions: _C, *families: OwnFamily, only: bool = False) -> _C:
    """The same class, searched with these families too, or with `only` these.

    A family is `family(draw)` and returns a `Function` with its own constant `L`. The class
    rescales and shifts it, and draws the start. A strongly convex class adds its own μ‖x‖²/2.
    """
    if not (isinstance(functions, FunctionClass) and functions.takes_families):
        raise ClaimError(f"with_families takes a class like SmoothConvex(L, R), not {functions!r}")
    extended = copy.copy(functions)
    extended.own_families = functions.own_families | by_name(families).keys()
    if isinstance(extended, Variation):
        extended.functions = with_families(extended.functions, *families, only=only)
        kept = {*functions.families, *by_name(families)}  # a variation may have left some out
        inner = extended.functions.families
        extended.families = MappingProxyType({name: inner[name] for name in inner if name in kept})
        return extended
    own = {n: _at_unit_constants(n, f, functions.is_smooth) for n, f in by_name(families).items()}
    extended.families = MappingProxyType(own if only else {**functions.families, **own})
    extended.is_confined = only
    return extended


def _at_unit_constants(name: str, family: OwnFamily, is_smooth: bool) -> ShapeFamily:
    @wraps(family)
    def shape(draw: Draw) -> Shape:
        with in_family(name):
            g = made_by(family, draw)
            if g.L is None or not np.all((g.L >= 0) & (np.inf > g.L)):
                kind = "smoothness" if is_smooth else "Lipschitz"
                raise ClaimError(f"L is {g.L}; give the function's {kind} constant as L=")
            if g.start is not None or g.feasible is not None:
                raise ClaimError("the class draws the start and any set; leave them out")
        # A constant function has any L. Much nearer than `closest`, rounding would swamp g − g*.
        L, centre, least = np.maximum(g.L, 1e-9), g.minimiser, g.value(g.minimiser)
        closest = norm(centre) + ((1 + abs(least)) / L) ** (0.5 if is_smooth else 1)
        r = closest * draw.scale("zoom", 0.5, 300)
        steepness = L * r if is_smooth else L
        return Shape(
            value=lambda u: (g.value(centre + r * u) - least) / (steepness * r),
            grad=lambda u: g.grad(centre + r * u) / steepness,
            start=draw_start(draw, len(centre)),
            formula=f"(g(z + r·u) − g(z))/{np.max(steepness * r):.9g}, where g is {g.formula}",
            numbers={**g.numbers, "z": centre, "r": r},
        )

    return shape
