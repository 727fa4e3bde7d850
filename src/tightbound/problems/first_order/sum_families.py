"""The families of a sum. Each part has its solution at the origin, and a tilt then moves it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

import numpy as np

from tightbound.core.arithmetic import Array, divide, dot, norm
from tightbound.core.draw import Draw
from tightbound.pep.conditions import Summand
from tightbound.problems.first_order import proximable
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.parts import Kernel, RelativelySmooth
from tightbound.problems.first_order.shape import Shape, draw_direction, draw_start
from tightbound.problems.first_order.weighted_sum import Piece
from tightbound.problems.operators import OperatorClass
from tightbound.problems.sets import Affine, Box, FeasibleSet


def drawn_pieces(
    family: str,
    draw: Draw,
    parts: Mapping[str, FunctionClass],
    summands: Sequence[Summand],
    constants: Mapping[str, Array],
) -> tuple[list[Piece], Array]:
    """The pieces, and the curvature that is their unit."""
    is_planar, one, R = family == "plane", draw.constant(1), constants["R"]
    start = draw_start(draw, draw.fixed_size("d", 2) if is_planar else draw.size("d", 1, 3))
    own = {name: s.constants(constants) for name, s in zip(parts, summands, strict=True)}
    unit = next((own[n]["L"] for n, p in parts.items() if "L" in own[n] and p.is_smooth), None)
    unit = draw.scale("steepness", 1e-5, 1e5) if unit is None else unit * one
    slopes = {n: own[n]["L"] / (unit * R) for n, part in parts.items() if not part.is_smooth}

    weights = [draw.arithmetic.convert(summand.weight) for summand in summands]
    others = [draw.signed(f"tilt of {name}", 100, len(start)) for name in [*parts][1:]]
    first = -sum(w * p for w, p in zip(weights[1:], others, strict=True)) / weights[0]
    tilts = dict(zip(parts, [first, *others], strict=True))
    # A Lipschitz part leaves little room for a tilt, and sets that meet at an angle leave none.
    crowding = reduce(np.maximum, (2 * norm(tilts[name]) / slopes[name] for name in slopes), one)
    is_angled = is_planar and any(s.is_set and "D" not in s.constants(constants) for s in summands)
    tilts = {name: p / crowding * (not is_angled) for name, p in tilts.items()}

    shapes = []
    for (name, part), summand in zip(parts.items(), summands, strict=True):
        of, given = cast(Draw, _Suffixed(draw, f" of {name}")), own[name]
        if summand.is_set:
            width = given["D"] / R * one if "D" in given else None
            region = _line(of) if is_angled and width is None else _box(of, tilts[name], width)
            shapes.append(Shape(lambda u: 0 * u[0], lambda u: 0 * u, start, "0", feasible=region))
        elif name in slopes:
            room = (slopes[name] - norm(tilts[name])) / norm(draw.constant(1, len(start)))
            shapes.append(proximable.kink(of, start, 0 * one, room))
        else:
            shapes.append(_curved(family, of, part, start, {k: v / unit for k, v in given.items()}))
    for shape, summand in zip(shapes, summands, strict=True):
        start = shape.feasible.project(start) if shape.feasible and summand.holds_start else start
    if sum(summand.holds_start for summand in summands) > 1:  # only x* is sure to lie in them all
        held = (s.feasible for s, k in zip(shapes, summands, strict=True) if k.holds_start)
        start = start * np.all([region.violation(start) <= 0 for region in held if region], axis=0)
    pieces = zip(shapes, weights, tilts.values(), strict=True)
    return [Piece(replace(shape, start=start), w, p, 0) for shape, w, p in pieces], unit


def _curved(
    family: str, draw: Draw, part: FunctionClass, start: Array, given: Mapping[str, Array]
) -> Shape:
    m, is_free = given.get("mu", 0), isinstance(part, Kernel | RelativelySmooth)
    if isinstance(part, Kernel):  # so that a mirror step has a solution
        m = m + draw.scale("floor", 1e-4, 1e2)
    is_smooth = "L" in given and not is_free
    k = given["L"] if is_smooth else m + draw.scale("weight", 1e-4, 1e4)
    if family == "plane" and isinstance(part, OperatorClass):
        turn = part.families["rotation"](draw, m / k)
        return Shape(
            *(lambda u: 0 * u[0], lambda u: k * turn.apply(u), start),
            formula=f"k · {turn.formula}",
            numbers={"k": k, **turn.numbers},
            slope=k,
            prox=lambda u, t: turn.resolvent(u, k * t),
        )
    is_kinked = family == "kink" and not (is_smooth or is_free or isinstance(part, OperatorClass))
    return (proximable.kink if is_kinked else proximable.huber)(draw, start, m, k)


def _box(draw: Draw, normal: Array, width: Array | None) -> FeasibleSet:
    """One that has this normal at the origin."""
    low = draw.scale("below", 1e-3, 10, len(normal)) * (normal >= 0)
    high = draw.scale("above", 1e-3, 10, len(normal)) * (normal <= 0)
    share = 1 if width is None else np.minimum(divide(width, norm(low + high)), 10 + 0 * width)
    return Box(-share * low, share * high)


def _line(draw: Draw) -> FeasibleSet:
    across = draw_direction(draw, "normal", 2)
    return Affine(0 * across, (across / dot(across, across))[None])


@dataclass(frozen=True)
class _Suffixed:
    """A part's own draws."""

    draw: Draw
    suffix: str

    def __getattr__(self, kind: str) -> Any:
        return lambda name, *rest, **more: getattr(self.draw, kind)(
            name + self.suffix, *rest, **more
        )
