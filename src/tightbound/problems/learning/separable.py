"""Examples in the unit ball that a hyperplane through the origin separates with a margin."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, dot, floor, norm, sqrt, unit
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run
from tightbound.problems.arrays import numbered
from tightbound.problems.constants import check_count, positive
from tightbound.problems.faults import OF_CLASSIFIERS


@dataclass(frozen=True)
class Examples:
    points: Array  # one to a row
    labels: Array
    separator: Array  # of any length

    def describe(self) -> dict[str, object]:
        return {
            "x, a row for each example": self.points,
            "y": self.labels,
            "unit separator": unit(as_float(self.separator)),
        }


def _labelled(draw: Draw, signed: Array, separator: Array) -> Examples:
    """From the vectors y·x, which are all that the margin constrains."""
    labels = 1 - 2 * draw.integers("negative", 0, 1, len(signed))
    return Examples(labels[:, None] * signed, labels, separator)


def axes(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """As many coordinate axes as the margin allows, in turn. No label tells of another."""
    used = np.minimum(as_float(floor(1 / gamma**2)), d).astype(int)
    axis = numbered(d, draw.batch)
    turn = numbered(count, draw.batch)[:, None] % used
    separator = (1 - 2 * draw.integers("flipped", 0, 1, d)) * (axis < used) * draw.constant(1)
    return _labelled(draw, (axis == turn) * separator, separator)


def cone(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """Any examples with the margin, by their parts along the separator and across it."""
    tilt = draw.signed("separator", 10, d, simplest=1)
    separator = unit(np.where(norm(tilt) == 0, tilt + 1, tilt))[:, None]
    along = 1 - (1 - gamma) * draw.fraction("nearness to the margin", count)
    across = draw.uniform("across", -8, 8, (count, d)).swapaxes(0, 1)
    across = across - dot(across, separator) * separator
    across = across / np.maximum(norm(across), 1) * sqrt(1 - along**2)
    return _labelled(draw, (along * separator + across).swapaxes(0, 1), separator[:, 0])


def cycle(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """A few examples, passed over again and again."""
    period = draw.size("period", 1, 6)
    few, turns = cone(draw, period, d, gamma), np.arange(count) % period
    return Examples(few.points[turns], few.labels[turns], few.separator)


def lopsided(draw: Draw, count: int, d: int, gamma: Array) -> Examples:
    """Two examples on the margin, as far apart as they can be. One is the rarer."""
    axis = numbered(d, draw.batch)
    turn = numbered(count, draw.batch)[:, None]
    side = np.where((turn + 1) % draw.integers("rare every", 2, 12) == 0, -1, 1)
    separator = (axis == 0) * draw.constant(1)
    return _labelled(draw, gamma * separator + side * (axis == 1) * sqrt(1 - gamma**2), separator)


class Separable(ProblemClass, built_in=True):
    """What the stream and the distribution share."""

    families = MappingProxyType({"axes": axes, "any examples": cone})
    batched = True
    faults = OF_CLASSIFIERS

    def __init__(self, d: object, gamma: object) -> None:
        super().__init__(d=d, gamma=gamma)
        check_count(self.constants["d"], "the dimension")

    def conditions(self) -> Sequence[sympy.Basic]:
        gamma = self.constants["gamma"]
        return [*positive([gamma]), sympy.Le(gamma, 1, evaluate=False)]

    def assumptions(self) -> Sequence[str]:
        d, gamma = self.constants["d"], self.constants["gamma"]
        return [
            f"Every example x has {d} coordinates, ‖x‖ ≤ 1, and a label y of −1 or +1.",
            f"Some unit vector w* has y w*·x ≥ {gamma} > 0 for every example.",
        ]

    def examples(self, family: str, draw: Draw, count: int, d: int, gamma: Array) -> Examples:
        drawn: Examples = self.families[family](draw, count, d, gamma * draw.constant(1))
        return drawn

    @staticmethod
    def broken_by(examples: Examples, run: Run) -> Iterable[str]:
        near = 1e-12
        if (np.linalg.norm(examples.points, axis=1) > 1 + near).any():
            yield "an example is outside the unit ball"
        margins = examples.labels * (examples.points @ unit(examples.separator))
        if not (margins >= run.setup.constants["gamma"] - near).all():
            yield "an example is inside the margin"
