"""Monotone operators: their conditions, their families, their oracle and their measure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, divide, dot, norm, sqrt
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.picture import Picture
from tightbound.core.run import Run
from tightbound.pep.conditions import Condition, Interpolation
from tightbound.problems.arrays import clip
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.interpolations import (
    cocoercive,
    lipschitz,
    monotone,
    strongly_monotone,
)
from tightbound.problems.first_order.measures import PointMeasure, distance, move
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_direction, draw_start
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.trajectory import ProximalOracle, RecordingOracle


@dataclass(frozen=True)
class UnitOperator:
    """What a family returns: φ, which is m-strongly monotone and 1-Lipschitz, with φ(0) = 0."""

    apply: Callable[[Array], Array]
    resolvent: Callable[[Array, Array], Array]  # of u and t: the y with y + t·φ(y) = u
    start: Array  # within distance 1 of the origin
    formula: str
    numbers: Mapping[str, Array]


def shape_of(unit: UnitOperator) -> Shape:
    parts = (unit.apply, unit.start, unit.formula, unit.numbers)
    return Shape(lambda u: 0 * u[0], *parts, prox=unit.resolvent)


def linear(draw: Draw, a: Array, b: Array, c: Array, d: Array) -> UnitOperator:
    def resolvent(u: Array, t: Array) -> Array:
        p, q, r, s = 1 + t * a, t * b, t * c, 1 + t * d
        return np.array([s * u[0] - q * u[1], p * u[1] - r * u[0]]) / (p * s - q * r)

    return UnitOperator(
        lambda u: np.array([a * u[0] + b * u[1], c * u[0] + d * u[1]]),
        resolvent,
        draw_start(draw, 2),
        "M u",
        {"M": np.array([[a, b], [c, d]])},
    )


def rotation(draw: Draw, m: Array) -> UnitOperator:
    along = m + (1 - m) * draw.uniform("along", 0, 1, simplest=0)
    across = draw.fraction("across") * sqrt(np.maximum(1 - along * along, 0 * m))
    return linear(draw, along, across, -across, along)


def shear(draw: Draw, m: Array) -> UnitOperator:
    """A mixture of a projection and a quarter turn, which is not a normal matrix."""
    v, share = draw_direction(draw, "axis", 2), draw.fraction("share")
    pull, turn = (1 - m) * share / dot(v, v), (1 - m) * (1 - share)
    mixed = pull * v[0] * v[1]
    return linear(draw, m + pull * v[0] ** 2, mixed + turn, mixed - turn, m + pull * v[1] ** 2)


def saturating(draw: Draw, m: Array) -> UnitOperator:
    """The gradient of a Huber function, on a line."""
    h = draw.scale("threshold", 1e-4, 1)
    return UnitOperator(
        lambda u: m * u + (1 - m) * clip(u, -h, h),
        lambda u, t: (u - t * (1 - m) * clip(u / (1 + t), -h, h)) / (1 + t * m),
        draw_start(draw, 1),
        "m u + (1 − m) clip(u, −h, h)",
        {"m": m, "h": h},
    )


class ScaledOperator(Objective):
    """A(x) = steepness · φ((x − x*)/radius). It stands where a function's gradient does."""

    name = "A(x)"
    has_values = False
    other_fault = "x* is not its zero, or its resolvent is not its own"

    def __call__(self, x: Array) -> Array:
        return self.grad(x)

    def resolvent(self, x: Array, step: Array) -> Array:
        return self.prox(x, step)

    def value(self, x: Array) -> Array:
        return self.minimum

    def gap(self, x: Array) -> Array:
        raise ClaimError("an operator has no gap; measure its residual, distance or move")

    def value_size(self, reach: Array) -> Array:
        return self.gradient_size(reach)

    def describe(self) -> Mapping[str, object]:
        return {
            self.name: f"{self.steepness:.9g} · φ((x − x*)/{self.radius:.9g})",
            "φ(u)": self.shape.formula,
            **self.shape.numbers,
            "x*": self.minimiser,
            "start": self.start,
        }


class OperatorOracle(ProximalOracle):
    def __call__(self, x: Array) -> Array:
        return self.grad(x)

    def resolvent(self, x: Array, step: Array) -> Array:
        """The y with y + step · A(y) = x."""
        y = self.prox(x, step)
        self._run.queries.append((y.copy(), divide(x - y, step)))
        return y


residual = PointMeasure(
    "residual",
    r"\operatorname{res}(%s)",
    "‖A(x)‖, or ‖x − A(x)‖ where a fixed point is sought",
    lambda run, x: norm(run.f.grad(x)),
    lambda f, reach: f.gradient_size(reach),
    "gradient_norm",
).at_last


class OperatorClass(FunctionClass, built_in=True):
    """The base of classes of operators, which stand where gradients do and have no values."""

    instance: type[ScaledOperator] = ScaledOperator
    oracle: type[RecordingOracle] = OperatorOracle
    vocabulary = vocabulary_of(residual, distance, move)
    momentary = tuple(m.of(pick) for m in (residual, distance) for pick in ("first", "last"))
    is_outermost = True
    takes_families = False

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        unit = self.families[family](
            draw, constants.get("mu", 0) / constants["L"] * draw.constant(1)
        )
        return shape_of(unit)

    def assumptions(self) -> Sequence[str]:
        return (*self.promises(), f"The start is within {self.constants['R']} of a zero x* of A.")

    def placed(self, shape: Shape, draw: Draw, R: Array, L: Array) -> Objective:
        radius = R * draw.constant(1)
        zero = radius * draw.signed("shift", 100, len(shape.start))
        return self.instance(shape, zero, 0 * radius, radius, L * radius**2, True)

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        return self.instance.like(tables.objective())

    def pictures(self, run: Run) -> Sequence[Picture]:
        return ()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v}' for k, v in self.constants.items())})"


class Monotone(OperatorClass, built_in=True):
    """Monotone operators with a zero within R of the start. An algorithm is `method(A, x, ...)`.

    It may call `A(x)` and `A.resolvent(x, step)`. See Ryu and Yin, "Large-Scale Convex
    Optimization: Algorithms and Analyses via Monotone Operators" (2022), chapter 2.

    Args:
        R: the greatest distance from the start to a zero.
        mu: ⟨A(x) − A(y), x − y⟩ ≥ μ‖x − y‖².
        L: ‖A(x) − A(y)‖ ≤ L‖x − y‖, or None for no such limit.

    >>> Monotone(R=1, L=2).assumptions()
    ('A is monotone.', 'A is 2-Lipschitz.', 'The start is within 1 of a zero x* of A.')
    """

    families = MappingProxyType({"rotation": rotation, "shear": shear, "saturating": saturating})

    is_proximable = True

    def __init__(self, R: object = None, mu: object = 0, L: object = None) -> None:
        given = ({} if L is None else {"L": L}) | ({"mu": mu} if mu != 0 else {})
        super().__init__(**given, R=R)

    @property
    def interpolation(self) -> Interpolation:
        """With L these are necessary only, so a worst case may stay an interval."""
        conditions = [
            Condition("A is {mu}-strongly monotone.", strongly_monotone, "monotone")
            if "mu" in self.constants
            else Condition("A is monotone.", monotone, "monotone")
        ]
        if "L" in self.constants:
            conditions.append(Condition("A is {L}-Lipschitz.", lipschitz, "lipschitz"))
        theorem = "" if "L" in self.constants else "Minty's extension theorem"
        return Interpolation("monotone operator", conditions, theorem)

    def conditions(self) -> Sequence[sympy.Basic]:
        mu, L = (self.constants.get(role) for role in ("mu", "L"))
        return [*super().conditions(), *([sympy.Le(mu, L, evaluate=False)] if mu and L else [])]


def averaged_rotation(draw: Draw, m: Array) -> UnitOperator:
    """Halfway between the identity and a rotation."""
    s, size = draw.signed("turn", 100), draw.fraction("size")
    along = size / (1 + s * s)
    return linear(draw, along, s * along, -s * along, along)


class Cocoercive(OperatorClass, built_in=True):
    """Operators with ⟨A(x) − A(y), x − y⟩ ≥ ‖A(x) − A(y)‖²/L. They are used as `Monotone` ones.

    Bauschke and Combettes, "Convex analysis and monotone operator theory in Hilbert spaces", 2017,
    chapter 4.

    Args:
        L: the reciprocal of the constant of cocoercivity.
        R: the greatest distance from the start to a zero.

    >>> print(Cocoercive(L=2, R=1).assumptions()[0])
    A is 1/2-cocoercive.
    """

    families = MappingProxyType({"rotation": averaged_rotation, "saturating": saturating})
    is_proximable = True
    interpolation = Interpolation(
        "cocoercive operator",
        [Condition("A is 1/{L}-cocoercive.", cocoercive, "cocoercive")],
        "Kirszbraun's extension theorem",
    )

    def __init__(self, L: object, R: object = None) -> None:
        super().__init__(L=L, R=R)
