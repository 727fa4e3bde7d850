"""The performance-estimation program: the worst case as a semidefinite program.

The inequalities between pairs of points hold exactly when some function of the class has those
values and gradients (Taylor, Hendrickx and Glineur, "Smooth strongly convex interpolation and
exact worst-case performance of first-order methods", 2017).

Units make L = R = 1, and x* = 0 with f* = 0. A smooth f is p·x + m‖x‖²/2 + (1 − m) φ(x), where
p is the gradient at x*, which only a constraint holds up, m = μ/L, and φ is 1-smooth.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, permutations
from typing import NamedTuple

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.program import (
    Linear,
    Program,
    combination,
    constant,
    inner,
    square,
)
from tightbound.problems.first_order.estimation.question import Metric, Question, decimal

_ZERO, _ONE = Linear(), constant(1)
_ROUNDING = 1e-12


class Sample(NamedTuple):
    """φ at one point, or f itself in the Lipschitz class."""

    name: str
    x: Linear
    grad: Linear
    value: Linear


class Model:
    """The points of a run as combinations of unknown vectors, and what is known about them."""

    def __init__(self, question: Question) -> None:
        self.question, self.kind = question, question.kind
        is_strong = self.kind.functions == "smooth strongly convex"
        self.m = decimal(question.mu) / decimal(question.L) if is_strong else Fraction(0)
        self.start = Linear.of("x0")
        self.p = Linear.of("p") if self.kind.constrained else _ZERO
        minimiser = Sample("*", _ZERO, _ZERO if self.kind.is_smooth else self.p, _ZERO)
        self.samples = {frozenset(_ZERO): minimiser}
        self.feasible = {"*": _ZERO, "x0": self.start}
        self._normals = {"*": -1 * self.p}
        self._constraints: dict[str, Linear] = {}

        self.outputs = self._follow()
        self.objective = self._measured(question.metric)
        size = self._measured(question.per) if question.per else square(self.start)
        for term in question.plus:
            assert question.per is not None
            own, common = (
                question.unit(m) ** m.modelled_power for m in (term.metric, question.per)
            )
            size += decimal(term.weight) * own / common * self._measured(term.metric)
        self._constraints["start"] = size - _ONE

    def program(self, *, attaining: bool = False, slack: float = 0.0) -> Program:
        """What every instance meets; with `attaining`, what lets one be built.

        The first is exact, and the second is in floats, which are quicker. `slack` breaks the
        ties between the pieces of the function, and between the vertices of a set.
        """
        found, samples = dict(self._constraints), list(self.samples.values())
        half = 0.5 if attaining else Fraction(1, 2)
        paired = [s._replace(x=s.x.in_floats()) for s in samples] if attaining else samples
        for a, b in combinations(paired, 2):
            move = a.x - b.x
            curvature = self._curvature(move, a.grad - b.grad, half, slack)
            found[f"f({a.name},{b.name})"] = curvature + b.value - a.value + inner(b.grad, move)
            found[f"f({b.name},{a.name})"] = curvature + a.value - b.value - inner(a.grad, move)
        if not self.kind.is_smooth:
            found |= {f"slope({s.name})": square(s.grad) - _ONE for s in samples if s.grad}
        if self.kind.functions == "smooth" and (attaining or not self.kind.constrained):
            # A step of 1/L from any point gains ‖g‖²/(2L), and cannot pass below f*.
            for s in samples[1:]:
                found[f"floor({s.name})"] = half * square(s.grad) - s.value
        elif self.kind.functions == "smooth":
            for s in (s for s in samples[1:] if self._is_feasible(s.x)):
                found[f"floor({s.name})"] = -1 * self._value(s.x)
        if self.kind.constrained:
            for (i, x), (j, y) in permutations(self.feasible.items(), 2):
                if i in self._normals:
                    lead = constant(0 if i == "*" else slack)
                    found[f"set({i},{j})"] = inner(self._normals[i], y - x) + lead
        return Program(self.objective, found)

    def _curvature(
        self, move: Linear, change: Linear, half: float | Fraction, slack: float
    ) -> Linear:
        """How far each of two values must lie above the other's tangent."""
        lead = constant(slack if slack and any(abs(weight) > slack for _, weight in move) else 0)
        if not self.kind.is_smooth:
            return lead
        if self.kind.functions == "smooth":
            return lead + half**2 * (square(change) + 2 * inner(change, move) - square(move))
        return lead + half * square(change)

    def _follow(self) -> list[Linear]:
        question, method = self.question, self.question.method
        step_unit = decimal(question.L) / (1 if self.kind.is_smooth else decimal(question.R))
        answers: list[Linear] = []

        def point(row: Sequence[float]) -> Linear:
            weights = [decimal(weight) for weight in row]
            of_points = [
                k for k, w in enumerate(weights) if w and method.calls[k].asks != "gradient"
            ]
            # Weights of projected points that sum to 1 but for rounding leave none to the start.
            left = 1 - sum(weights[k] for k in of_points)
            if abs(float(left)) < _ROUNDING:
                weights[of_points[-1]] += left
            scaled = (w if k in of_points else w * step_unit for k, w in enumerate(weights))
            return self.start + combination(zip(scaled, answers, strict=False))

        for call in method.calls:
            x = point(call.at)
            answers.append(
                self._grad(x) if call.asks == "gradient" else self._project(x) - self.start
            )
        return [self.start, *map(point, method.outputs)]

    def _sample(self, x: Linear) -> Sample:
        name = str(len(self.samples) - 1)
        new = Sample(name, x, Linear.of(f"g{name}"), Linear.of(f"f{name}"))
        return self.samples.setdefault(frozenset(x), new)

    def _grad(self, x: Linear) -> Linear:
        own = self._sample(x).grad
        return self.p + self.m * x + (1 - self.m) * own if self.kind.is_smooth else own

    def _value(self, x: Linear) -> Linear:
        own = self._sample(x).value
        if not self.kind.is_smooth:
            return own
        return inner(self.p + self.m / 2 * x, x) + (1 - self.m) * own

    def _is_feasible(self, x: Linear) -> bool:
        """Whether x is an average of points that are known to be in the set."""
        is_average = all(key in self.feasible and weight > 0 for key, weight in x)
        return not self.kind.constrained or (is_average and sum(x.terms.values()) <= 1)

    def _project(self, x: Linear) -> Linear:
        if self._is_feasible(x):
            return x
        for name, normal in self._normals.items():
            if name != "*" and not self.feasible[name] + normal - x:
                return self.feasible[name]
        name = f"x{len(self._normals)}"
        self.feasible[name] = Linear.of(name)
        self._normals[name] = x - self.feasible[name]
        return self.feasible[name]

    def _measured(self, metric: Metric) -> Linear:
        points = self._picked(metric)
        if metric.measure == "gap":
            if not all(map(self._is_feasible, points)):
                raise NoWorstCaseError(
                    "an output may lie outside the set, where the gap is infinite"
                )
            terms = [self._value(x) for x in points]
        else:
            terms = [square(x if metric.measure == "distance" else self._grad(x)) for x in points]
        if metric.pick == "best":
            least = Linear.of("least")
            self._constraints |= {f"best({k})": least - term for k, term in enumerate(terms)}
            return least
        if metric.pick == "average" and metric.measure != "gap":
            # A norm is the most that a vector no longer reaches along a unit vector e.
            e, copies = Linear.of("e"), [Linear.of(f"e{k}") for k in range(len(terms))]
            self._constraints["unit"] = square(e) - _ONE
            for k, term in enumerate(terms):
                self._constraints[f"norm({k})"] = square(copies[k]) - term
            terms = [inner(e, copy) for copy in copies]
        return self._mean(terms)

    def _picked(self, metric: Metric) -> list[Linear]:
        index = {"first": 0, "previous": -2, "last": -1}.get(metric.pick)
        if len(self.outputs) == 1 and (index == -2 or (index is None and not metric.counts_start)):
            raise NoWorstCaseError(f"{metric} needs at least one step")
        if index is not None:
            return [self.outputs[index]]
        points = self.outputs[0 if metric.counts_start else 1 :]
        match metric.pick:
            case "best" | "average":
                return points
            case "mean":
                return [self._mean(points)]
            case "suffix_mean":
                return [self._mean(points[len(points) // 2 :])]
            case "weighted_mean":
                return [
                    Fraction(2, len(points) + 1)
                    * self._mean([k * x for k, x in enumerate(points, 1)])
                ]
        raise NoWorstCaseError(f"none is known for {metric}")

    def _mean(self, terms: Sequence[Linear]) -> Linear:
        return combination((Fraction(1, len(terms)), term) for term in terms)
