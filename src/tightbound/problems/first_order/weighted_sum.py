"""An instance that is a weighted sum of functions, operators and sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from tightbound.core.arithmetic import Array, dot, norm
from tightbound.core.errors import UnusableOutputError
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.sets import FeasibleSet

Weights: TypeAlias = Mapping[int, Array]  # by piece
Root: TypeAlias = Callable[[int, Weights, Array], Array]  # the y with c·y + Σ weight·answer(y) = to


class Piece(NamedTuple):
    """A shape, plus the linear function that moves its minimiser off x*. A set is `feasible`."""

    shape: Shape
    weight: Array
    tilt: Array | None
    level: Array  # its value at x*
    kind: type[Objective] = Objective  # or that of an operator

    def grad(self, u: Array) -> Array:
        return self.shape.grad(u) if self.tilt is None else self.shape.grad(u) + self.tilt

    def value(self, u: Array) -> Array:
        return self.shape.value(u) if self.tilt is None else self.shape.value(u) + dot(self.tilt, u)

    @property
    def slope(self) -> Array:
        return self.shape.slope + (0 if self.tilt is None else norm(self.tilt))


@dataclass(frozen=True)
class Intersection:
    regions: Sequence[FeasibleSet]

    def project(self, x: Array) -> Array:
        raise UnusableOutputError("only one set at a time can be projected onto; ask that part")

    def violation(self, x: Array) -> Array:
        return reduce(np.maximum, (region.violation(x) for region in self.regions))

    def placed(self, origin: Array, scale: Array) -> "Intersection":
        return Intersection([region.placed(origin, scale) for region in self.regions])

    def describe(self) -> Mapping[str, object]:
        return {}


@dataclass(frozen=True)
class Sum(Objective):
    """The pieces' answers at x*, with their weights, add up to 0."""

    pieces: Sequence[Piece]
    offered: Mapping[str, Weights]  # what a method may ask about, by name
    root: Root

    @classmethod
    def of(
        cls, pieces: Sequence[Piece], offered: Mapping[str, Weights], root: Root, like: Objective
    ) -> Self:
        """`like` has the first piece."""
        weights = {k: piece.weight for k, piece in enumerate(pieces) if piece.weight != 0}
        whole = replace(
            _combined(pieces, weights, root),
            formula=" + ".join(f"φ_{name}(u)" for name in offered) or "Σ wₖφₖ(u)",
            slope=sum(piece.slope for piece in pieces),
        )
        least = sum(weight * pieces[k].level for k, weight in weights.items())
        return cls.like(like, shape=whole, minimum=least, pieces=pieces, offered=offered, root=root)

    def part(self, weights: Weights) -> Objective:
        level = sum(weight * self.pieces[k].level for k, weight in weights.items())
        shape = _combined(self.pieces, weights, self.root)
        placed = (self.minimiser, level, self.radius, self.height, True)
        kind = min((self.pieces[k].kind for k in weights), key=lambda kind: kind.has_values)
        return kind(shape, *placed, extras=self.extras)

    @cached_property
    def parts(self) -> Mapping[str, Objective]:
        return {name: self.part(weights) for name, weights in self.offered.items()}

    def __getattr__(self, name: str) -> Array:
        return (
            self.parts[name] if name in vars(self).get("offered", ()) else super().__getattr__(name)
        )

    @property
    def summands(self) -> Sequence[Objective]:
        placed = (self.minimiser, 0 * self.radius, self.radius, self.height, True)
        return [piece.kind(piece.shape, *placed) for piece in self.pieces]

    def as_start(self, x: Array) -> Array:
        return x

    def describe(self) -> Mapping[str, object]:
        shown = dict(super().describe())
        names = {k: name for name, weights in [*self.offered.items()][::-1] for k in weights}
        for k, (shape, weight, tilt, *_) in enumerate(self.pieces):
            is_alone = self.offered.get(names.get(k, "")) == {k: 1}
            name = names[k] if is_alone else f"{k + 1}"
            numbers = {**({} if tilt is None else {"p": tilt}), **shape.numbers}
            numbers |= shape.feasible.describe() if shape.feasible else {}
            numbers |= {} if weight == 1 else {"the weight": weight}
            shown[f"φ_{name}(u)"] = "p·u + " * (tilt is not None) + shape.formula
            shown |= {f"{key} of {name}": value for key, value in numbers.items()}
        for name, weights in (item for item in self.offered.items() if len(item[1]) > 1):
            shown[f"φ_{name}(u)"] = " + ".join(f"{w:.9g} φ_{k + 1}(u)" for k, w in weights.items())
        return shown


def _combined(pieces: Sequence[Piece], weights: Weights, root: Root) -> Shape:
    sets = [region for k in weights if (region := pieces[k].shape.feasible)]
    terms = {k: weight for k, weight in weights.items() if not pieces[k].shape.feasible}

    def scaled(t: Array) -> Weights:
        return {k: t * terms[k] if k in terms else 1 for k in weights}

    return Shape(
        value=lambda u: sum(weight * pieces[k].value(u) for k, weight in terms.items()),
        grad=lambda u: sum((weight * pieces[k].grad(u) for k, weight in terms.items()), 0 * u),
        start=pieces[0].shape.start,
        formula="",
        feasible=Intersection(sets) if len(sets) > 1 else next(iter(sets), None),
        slope=sum(abs(weight) * pieces[k].slope for k, weight in terms.items()),
        prox=lambda u, t: root(1, scaled(t), u),
        argmin=lambda v, t: root(0, scaled(t), v),
    )
