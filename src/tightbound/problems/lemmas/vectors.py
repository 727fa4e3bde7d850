"""Lemmas about plain vectors, and about directions chosen from a gradient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.faults import OF_ANSWERS
from tightbound.problems.lemmas.answer import AnswerRun, answer
from tightbound.problems.lemmas.terms import of_instance, theta, v, x, y

g = of_instance("g", "g", "the gradient", "Directions()")
direction = quantity("direction", "d", "the direction that the method picks", answer)


@dataclass(frozen=True)
class VectorPair:
    x: Array
    y: Array
    theta: Array


@dataclass(frozen=True)
class Gradient:
    g: Array
    v: Array


def _two_vectors(draw: Draw, first: str, second: str) -> tuple[Array, Array]:
    """Inequalities between vectors are tight where they are parallel, so that is made likely."""
    d = draw.size("d", 1, 8)
    one = draw.signed(first, 100, d, simplest=1)
    return one, draw.signed(second, 100, d) + draw.signed("parallel", 10) * one


def _pair(draw: Draw) -> VectorPair:
    return VectorPair(*_two_vectors(draw, "x", "y"), draw.fraction("theta", simplest=0.5))


def _any_gradient(draw: Draw) -> Gradient:
    return Gradient(*_two_vectors(draw, "g", "v"))


def _whole_gradient(draw: Draw) -> Gradient:
    """Ties and zeros that are exact, and so survive the jitter that confirms a witness."""
    d, one = draw.size("d", 1, 8), draw.constant(1)
    whole = draw.integers("whole_g", -3, 3, d, simplest=1), draw.integers("whole_v", -3, 3, d)
    return Gradient(*(one * vector for vector in whole))


class Vectors(ProblemClass, built_in=True):
    """Any two vectors `x` and `y` of one dimension d, and a weight `theta` from 0 to 1."""

    families = MappingProxyType({"vectors": _pair})
    vocabulary = vocabulary_of(x, y, theta)
    searched = MappingProxyType({"d": (1, 8)})
    batched = precise = True

    def assumptions(self) -> Sequence[str]:
        return ["x and y are any vectors of one dimension."]

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"x": run.instance.x, "y": run.instance.y, "θ": run.instance.theta}


class Directions(ProblemClass, built_in=True):
    """Any gradient `g`, the `direction` that an algorithm picks for it, and any rival `v`.

    An algorithm is `method(g)` and returns a vector. Give the theorem `steps=1`.
    """

    families = MappingProxyType({"whole-numbers": _whole_gradient, "vectors": _any_gradient})
    vocabulary = vocabulary_of(g, v, direction)
    searched = MappingProxyType({"T": (1, 1), "d": (1, 8)})
    inputs = 1
    batched = precise = True
    faults = OF_ANSWERS

    def assumptions(self) -> Sequence[str]:
        return ["The gradient g is any vector, in any dimension."]

    def run(self, setup: Setup) -> AnswerRun:
        return AnswerRun(setup, vector=setup.instance.g)

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"g": run.instance.g, "v": run.instance.v}
