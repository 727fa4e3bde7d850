"""An instance: a shape, scaled to the class's constants and moved away from the origin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from tightbound.core.arithmetic import Array, as_float, dot, norm
from tightbound.core.errors import NotOfferedError, UnusableOutputError
from tightbound.problems.first_order.line_search import line_search
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.sets import FeasibleSet


@dataclass(frozen=True)
class Objective:
    """f(x) = minimum + height · φ((x − minimiser)/radius), where φ is the shape."""

    shape: Shape
    minimiser: Array
    minimum: Array
    radius: Array
    height: Array
    is_smooth: bool  # whether the gradient grows with the distance, or stays bounded
    extras: Mapping[str, Any] = field(default_factory=dict, kw_only=True)  # read as attributes

    has_values = True
    other_fault = "the gradient is not that of the value"  # when a condition of its class fails

    @classmethod
    def like(cls, other: "Objective", **changes: Any) -> Self:
        """One of this kind, with the other's fields but for these."""
        kept = (each.name for each in fields(cls) if each.name not in changes)
        return cls(**{name: getattr(other, name) for name in kept}, **changes)

    def carrying(self, **extras: Any) -> Self:
        """With what a wrapper adds, such as noise or further points."""
        return replace(self, extras={**self.extras, **extras})

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("extras", ()):
            raise AttributeError(f"the instance has no {name}", name=name, obj=self)
        return vars(self).setdefault(name, self.extras[name])  # where it is found much sooner

    @cached_property
    def start(self) -> Array:
        return self.minimiser + self.radius * self.shape.start

    @cached_property
    def feasible(self) -> FeasibleSet | None:
        region = self.shape.feasible
        return None if region is None else region.placed(self.minimiser, self.radius)

    @cached_property
    def steepness(self) -> Array:
        return self.height / self.radius

    @cached_property
    def grain(self) -> float:
        """By how much a value may be off however small it is, because terms cancel inside f."""
        return 0.0

    def __call__(self, x: Array) -> Array:
        return self.minimum + self.gap(x)

    def value(self, x: Array) -> Array:
        return self(x)

    def gap(self, x: Array) -> Array:
        return self.height * self.shape.value(self._unit(x))

    def grad(self, x: Array) -> Array:
        return self.steepness * self.shape.grad(self._unit(x))

    def hessian(self, x: Array) -> Array:
        if self.shape.hessian is None:
            raise UnusableOutputError("this class promises no Hessian; use one that does")
        return self.steepness / self.radius * self.shape.hessian(self._unit(x))

    def prox(self, x: Array, step: Array) -> Array:
        if self.shape.prox is None:
            raise NotOfferedError("a prox")
        t = step * self.steepness / self.radius
        return self.minimiser + self.radius * self.shape.prox(self._unit(x), t)

    def argmin(self, v: Array) -> Array:
        assert self.shape.argmin is not None
        y = self.shape.argmin(v / self.radius, self.steepness / self.radius)
        return self.minimiser + self.radius * y

    def line_search(self, x: Array, directions: Sequence[Array]) -> Array:
        scaled = [v / self.radius for v in directions]
        return self.minimiser + self.radius * line_search(self.shape, self._unit(x), scaled)

    def divergence(self, x: Array, y: Array) -> Array:
        """f(x) − f(y) − ∇f(y)·(x − y)"""
        inner = self.tables.dot if "tables" in self.extras else dot
        return self.gap(x) - self.gap(y) - inner(self.grad(y), x - y)

    @property
    def summands(self) -> "Sequence[Objective]":
        """The parts of a sum, each without the linear term that moves its minimiser off x*."""
        return [self]

    def project(self, x: Array) -> Array:
        return x if self.feasible is None else self.feasible.project(x)

    def as_start(self, x: Array) -> Array:
        """The nearest point that a method might be started from."""
        return self.project(x)

    def reach(self, x: Array) -> Array:
        """The distance from the minimiser, in floats."""
        return norm(as_float(x - self.minimiser))

    # The sizes of the terms that cancel, for points within `reach` of the minimiser.

    def position_size(self, reach: Array) -> Array:
        return as_float(self.radius) + norm(as_float(self.minimiser)) + reach

    def gradient_size(self, reach: Array) -> Array:
        units = self.position_size(reach) / as_float(self.radius)
        return as_float(self.steepness) * (as_float(self.shape.slope) + units)

    def value_size(self, reach: Array) -> Array:
        growth = reach / as_float(self.radius) if self.is_smooth else 0
        slope = as_float(self.steepness) * (1 + as_float(self.shape.slope) + growth)
        return abs(as_float(self.minimum)) + slope * self.position_size(reach)

    def describe(self) -> Mapping[str, object]:
        point = "x − x*" if self.minimiser.any() else "x"
        if self.radius != 1:
            point = ("x" if point == "x" else f"({point})") + f"/{self.radius:.9g}"
        factor = f"{self.height:.9g} · " if self.height != 1 else ""
        return {
            "f(x)": f"{'f* + ' if self.minimum else ''}{factor}φ({point})",
            "φ(u)": self.shape.formula,
            **self.shape.numbers,
            **(self.feasible.describe() if self.feasible else {}),
            "x*": self.minimiser,
            "f*": self.minimum,
            "start": self.start,
        }

    def _unit(self, x: Array) -> Array:
        return (x - self.minimiser) / self.radius
