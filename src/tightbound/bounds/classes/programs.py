"""Functions given as programs, for claims about automatic differentiation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, matvec
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import Quantity, quantity
from tightbound.core.run import Run, Setup
from tightbound.core.scope import Scope
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.faults import OF_ANSWERS
from tightbound.problems.lemmas.answer import AnswerRun, answer
from tightbound.problems.lemmas.terms import supplied


def _call(name: str, a: Any) -> Any:
    return getattr(sympy, name)(a) if isinstance(a, sympy.Basic) else getattr(a, name)()


# Each is defined everywhere, and its slopes are at most 1 + |a| + |b| + |its value|.
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "product": lambda a, b: a * b,
    "sum": lambda a, b: a + b + 2,
    "difference": lambda a, b: 1 - (a - b),
    "square": lambda a, b: -(a**2) / 2,
    "quotient": lambda a, b: a / (1 + b**2),
    "sine": lambda a, b: _call("sin", a),
    "exponential": lambda a, b: _call("exp", _call("cos", a)),
    "logarithm": lambda a, b: _call("log", 1 + a * a),
}
Line = tuple[str, int, int]  # an operation, and the places of its two arguments


def _execute(lines: Sequence[Line], inputs: Sequence[Any]) -> list[Any]:
    values = list(inputs)
    for name, a, b in lines:
        values.append(_OPERATIONS[name](values[a], values[b]))
    return values


@lru_cache(maxsize=256)
def _symbolic(lines: tuple[Line, ...], d: int) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
    """Every value as a formula, and the last one's partial derivatives."""
    inputs = sympy.symbols(f"x1:{d + 1}")
    values = _execute(lines, inputs)
    return values, [values[-1].diff(symbol) for symbol in inputs]


@dataclass(frozen=True)
class StraightLineProgram:
    lines: tuple[Line, ...]
    x: Array

    def __call__(self, inputs: Sequence[Any]) -> Any:
        return _execute(self.lines, inputs)[-1]

    def symbolic_gradient(self, run: Run) -> Array:
        scope = Scope(self._named(self.x), run.setup.arithmetic)
        partials = _symbolic(self.lines, len(self.x))[1]
        return np.array([scope.value(partial) + 0 * self.x[0] for partial in partials])

    def gradient_terms(self) -> Array:
        """A bound on the sum over all paths of the chain rule's products, times the values."""
        scope, d = Scope(self._named(as_float(self.x))), len(self.x)
        values = [abs(scope.value(formula)) for formula in _symbolic(self.lines, d)[0]]
        paths = [1.0] * d
        for value, (_, a, b) in zip(values[d:], self.lines, strict=True):
            paths.append((paths[a] + paths[b]) * (1 + values[a] + values[b] + value))
        return paths[-1] * (1 + sum(values))

    def describe(self) -> Mapping[str, object]:
        return {"f(x)": str(_symbolic(self.lines, len(self.x))[0][-1]), "x": self.x}

    @staticmethod
    def _named(x: Array) -> dict[str, Array]:
        return {f"x{i}": entry for i, entry in enumerate(x, 1)}


def _ending_in(last: str) -> Callable[[Draw], StraightLineProgram]:
    def family(draw: Draw) -> StraightLineProgram:
        d, count = draw.size("d", 1, 3), draw.size("lines", 1, 5)
        lines = []
        for i in range(count):
            name = last if i == count - 1 else draw.choice(f"operation {i}", list(_OPERATIONS))
            # Each line uses the one before, so none is dead, and any earlier value besides.
            lines.append((name, d + i - 1, draw.choice(f"operand {i}", range(d + i))))
        return StraightLineProgram(tuple(lines), draw.uniform("x", -2, 2, d, simplest=1))

    return family


@dataclass(frozen=True)
class Regression:
    features: Array  # one sample to a row
    targets: Array
    x: Array  # the weights

    def __call__(self, weights: Sequence[Any]) -> Any:
        predictions = (sum(map(lambda w, a: w * a, weights, row)) for row in self.features)
        return sum((p - target) ** 2 for p, target in zip(predictions, self.targets, strict=True))

    def weighted_residuals(self) -> Array:
        residuals = self.targets - matvec(self.features, self.x)
        return matvec(self.features.swapaxes(0, 1), residuals)

    def gradient_terms(self) -> Array:
        features, targets, x = (abs(as_float(a)) for a in (self.features, self.targets, self.x))
        return matvec(features.swapaxes(0, 1), targets + matvec(features, x))

    def describe(self) -> Mapping[str, object]:
        return {"xₙ": self.features, "yₙ": self.targets, "w": self.x}


def _regression(draw: Draw) -> Regression:
    d, n = draw.size("d", 1, 5), draw.size("n", 1, 6)
    features = draw.signed("features", 100, (n, d), simplest=1)
    return Regression(
        features, draw.signed("targets", 100, n, simplest=1), draw.signed("weights", 100, d)
    )


def _gradient_like(name: str, latex: str, words: str, read: Callable[[Run], Array]) -> Quantity:
    def size(run: Run) -> Array:
        return supplied(run.instance, "gradient_terms", name, "Programs()")()

    return quantity(name, latex, words, read, size)


computed_gradient = _gradient_like(
    "computed_gradient", r"\widehat{\nabla} f", "the gradient that the method returns", answer
)
symbolic_gradient = _gradient_like(
    "symbolic_gradient",
    r"\nabla f",
    "the gradient by SymPy's differentiation of the program's formula",
    lambda run: supplied(run.instance, "symbolic_gradient", "symbolic_gradient", "Programs()")(run),
)
weighted_residuals = _gradient_like(
    "weighted_residuals",
    r"\sum_n x_n (y_n - w^\top x_n)",
    "the features, each times its residual, summed over the samples",
    lambda run: supplied(
        run.instance, "weighted_residuals", "weighted_residuals", "SquaredErrors()"
    )(),
)


class Programs(ProblemClass, built_in=True):
    """Generated programs of a few lines, to be differentiated at a point.

    An algorithm is `method(f, x)` and returns the gradient, which a claim reads as
    `computed_gradient` and may compare with `symbolic_gradient`. `f` takes a sequence of numbers
    of any type that has + − * / ** and the methods sin, cos, exp and log. Give the theorem
    `steps=1`.
    """

    families: Mapping[str, Callable[[Draw], Any]] = MappingProxyType(
        {name: _ending_in(name) for name in _OPERATIONS}
    )
    vocabulary = vocabulary_of(computed_gradient, symbolic_gradient)
    searched = MappingProxyType({"T": (1, 1), "d": (1, 3)})
    inputs = 2
    batched = precise = True
    faults = OF_ANSWERS

    def assumptions(self) -> Sequence[str]:
        return ["f is a program of sums, products, quotients, powers, sin, cos, exp and log."]

    def run(self, setup: Setup) -> AnswerRun:
        return AnswerRun(setup, setup.instance.__call__, vector=setup.instance.x)

    def describe(self, run: Run) -> Mapping[str, object]:
        described: Mapping[str, object] = run.instance.describe()
        return described

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 100 * sizes.get("d", 1) * sizes.get("lines", sizes.get("n", 1))


class SquaredErrors(Programs, built_in=True):
    """The loss of linear regression on any data, as a program in the weights.

    A claim may compare `computed_gradient` with `weighted_residuals`.
    """

    families = MappingProxyType({"regression": _regression})
    vocabulary = vocabulary_of(computed_gradient, weighted_residuals)
    searched = MappingProxyType({"T": (1, 1), "d": (1, 5), "n": (1, 6)})

    def assumptions(self) -> Sequence[str]:
        return ["f(w) = Σₙ (yₙ − wᵀxₙ)², for any samples xₙ, yₙ."]
