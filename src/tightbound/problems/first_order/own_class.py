"""A class of functions that a user defines by its families and its assumptions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from tightbound.core.arithmetic import EPS, Array, indices, norm
from tightbound.core.blame import cause_of, in_family
from tightbound.core.blur import Blur
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.fault import OF_PARAMETERS
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Run
from tightbound.problems.arrays import remembering
from tightbound.problems.first_order.audit import broken_assumptions, points_to_try, sizes_at
from tightbound.problems.first_order.blur import BlurredFunction, Sizes
from tightbound.problems.first_order.classes import FirstOrderClass
from tightbound.problems.first_order.function import (
    Function,
    OwnFamily,
    asked_for,
    by_name,
    made_by,
)
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.sets import FeasibleSet
from tightbound.results.summary import numbers

Assumption = Callable[..., tuple[Array, Array]]

_TOLERANCE = 1e-10  # relative to the terms that cancel
_SPARE_PROBES = 24
_GRAIN_PROBES, _COARSEST_GRAIN = 21, 1e4 * EPS


@dataclass(frozen=True)
class Unscaled(Objective):
    """A function in its own coordinates. `radius` and `height` only size its rounding."""

    @classmethod
    def of(cls, f: Function) -> "Unscaled":
        centre, start = f.minimiser, np.array(f.start, float)
        radius = np.maximum(norm(start - centre), norm(centre))
        radius = radius + (radius == 0)
        others = (np.sin(k * (indices(centre) + 1)) for k in range(1, _SPARE_PROBES + 1))
        directions = chain([np.ones_like(centre), -np.ones_like(centre)], others)
        probes = chain([start], (centre + radius / len(centre) * u for u in directions))
        slopes = (norm(f.grad(f.feasible.project(x) if f.feasible else x)) for x in probes)
        finite = (np.where(slope < np.inf, slope, 0.0) for slope in slopes)
        # A slope of 0 says nothing of the terms that cancel. Only then are other directions
        # tried, because a wall in one of them would pass a true gap off as rounding. A batch goes
        # without them, since its alarms are read again alone.
        steepness = np.max([*islice(finite, 3)], axis=0)
        if centre.ndim == 1:
            steepness = steepness or float(next(filter(None, finite), 0.0))
        shape = Shape(f.value, f.grad, start, f.formula, f.numbers, feasible=f.feasible)
        return cls(shape, centre, f.value(centre), radius, steepness * radius, is_smooth=True)

    @cached_property
    def start(self) -> Array:
        return self.shape.start

    @cached_property
    def feasible(self) -> FeasibleSet | None:
        return self.shape.feasible

    @cached_property
    def grain(self) -> float:
        """Terms that cancel, as in √(1 + x²) − 1, leave a multiple of their last bit.

        A further function may hide that, so terms of unit size are always taken to cancel.
        """
        reaches = self.radius * np.geomspace(1e-2, 1e8, _GRAIN_PROBES)
        offset = np.sin(np.arange(1, len(self.start) + 1))
        with np.errstate(all="ignore"), suppress(Exception):  # f need not be defined out there
            values = (self(self.project(self.minimiser + r * offset)) for r in reaches)
            seen = list(islice((v for v in values if v != self.minimum and np.isfinite(v)), 4))
            return ROUNDING * max(min(map(_last_bit, seen), default=0), EPS)
        return ROUNDING * EPS

    def __call__(self, x: Array) -> Array:
        return self.shape.value(x)

    def gap(self, x: Array) -> Array:
        return self(x) - self.minimum

    def grad(self, x: Array) -> Array:
        return self.shape.grad(x)

    # Terms at unit distance may cancel however near the start is, as in √(1 + x²) − 1 or eˣ − 1.

    def gradient_size(self, reach: Array) -> Array:
        return super().gradient_size(reach) + self.steepness / self.radius

    def value_size(self, reach: Array) -> Array:
        return super().value_size(reach) + self.steepness / self.radius

    def describe(self) -> Mapping[str, object]:
        region = self.feasible.describe() if self.feasible else {}
        points = {"x*": self.minimiser, "f*": self.minimum, "start": self.start}
        return {"f": self.shape.formula, **self.shape.numbers, **region, **points}


def _last_bit(value: float) -> float:
    """No more than that of a number of modest size, or a round value would seem a coarse one."""
    numerator, denominator = float(value).as_integer_ratio()
    return min((numerator & -numerator) / denominator or EPS, _COARSEST_GRAIN)


class Functions(FirstOrderClass, built_in=True):
    """Your own class of functions. Algorithms and measures are those of `SmoothConvex`.

    Args:
        name: what reports call it.
        families: each is `family(draw, ...)` and returns a `Function` with a `start`.
        assumptions: by its sentence, each is `test(f, x, y, ...)` for two feasible points, and
            returns the two sides `left, right` of an inequality left ≤ right.
        constants: the class's symbols. A family or a test receives those that it names.
    """

    faults = OF_PARAMETERS

    def __init__(
        self,
        name: str,
        *,
        families: Sequence[OwnFamily],
        assumptions: Mapping[str, Assumption],
        **constants: object,
    ) -> None:
        super().__init__(**constants)
        self.name, self.families, self._tests = str(name), by_name(families), assumptions
        self.own_families = frozenset(self.families)
        tests = assumptions.values() if isinstance(assumptions, Mapping) else ()
        if not tests or not all(map(callable, tests)):
            raise ClaimError(
                "assumptions must be a dict of tests by their sentence, "
                'as in {"f is at most 1.": lambda f, x, y: (f(x), 1)}'
            )

    def assumptions(self) -> Sequence[str]:
        return list(self._tests)

    def build(self, family: str, draw: Draw, **constants: Array) -> Unscaled:
        make = self.families[family]
        with in_family(family):
            f = made_by(make, draw, **asked_for(make, constants))
            if f.start is None:
                raise ClaimError("its Function has no start; give start=")
            if f.L is not None:
                raise ClaimError("L= is for with_families; here, build the constant into f")
            return Unscaled.of(f)

    def audit(self, run: Run) -> Iterator[str]:
        assert isinstance(run, Trajectory)
        points, shape = points_to_try(run), run.f.shape
        shape = replace(shape, value=remembering(shape.value), grad=remembering(shape.grad))
        f = replace(run.f, shape=shape)
        yield from broken_assumptions(f, points, (), {})
        # Each point meets the minimiser, and another at about its own distance or step.
        pairs = [pair for x in points for pair in ((x, points[1]), (points[1], x))]
        pairs += zip(points, [*points[1:], points[0]], strict=True)
        for sentence, test in self._tests.items():
            keywords = asked_for(test, run.setup.constants)
            for x, y in pairs:
                if sides := _breach(sentence, test, f, x, y, keywords):
                    at = f"x = {numbers(x.tolist())}, y = {numbers(y.tolist())}"
                    yield f'"{sentence}" fails at {at}, where {sides}'
                    break

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * sizes.get("d", 1)

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.constants.values()))})"


def _breach(
    sentence: str, test: Assumption, f: Objective, x: Array, y: Array, keywords: Mapping[str, Any]
) -> str | None:
    """Both sides, if the left is over the right by more than rounding explains."""
    try:
        sides = test(f, x.copy(), y.copy(), **keywords)
    except Exception as error:
        raise ClaimError(
            f'the test of "{sentence}" raised {cause_of(error)}; '
            "it takes f, x, y, and then any of the class's constants"
        ) from error
    if not (isinstance(sides, tuple) and len(sides) == 2):
        raise ClaimError(
            f'the test of "{sentence}" gave {sides!r:.40}; '
            "return the two sides of left ≤ right as a pair, so that rounding can be allowed for"
        )
    left, right = (np.asarray(side, float) for side in sides)
    if (left <= right).all():
        return None
    slack = _TOLERANCE * (abs(left) + abs(right))
    if np.all((left <= right) | (left <= right + slack)):
        return None
    sizes = Sizes(*np.maximum(sizes_at(f, x), sizes_at(f, y)))
    blurred = BlurredFunction(f, Blur(_TOLERANCE), sizes)
    again = (test(blurred, x.copy(), y.copy(), **keywords) for _ in range(4))
    moves = (np.subtract(*sides) - (left - right) for sides in again)
    if np.all(left <= right + slack + np.max([*map(abs, moves)], axis=0)):
        return None
    return f"{numbers(left.tolist())} is not at most {numbers(right.tolist())}"
