"""A class of functions or operators as its parts, and what its oracle answers."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import sympy

from tightbound.core.problem import ProblemClass
from tightbound.pep.conditions import Summand
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.interpolations import closed_convex
from tightbound.problems.symbolic.parts import Part
from tightbound.problems.symbolic.points import PointModel
from tightbound.problems.symbolic.subclasses import conditions_of, is_a, stock_class
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import Modelled, StandIn
from tightbound.proofs.terms import Vector, VectorAtom, as_vector, exact, k

_ORACLES = ("RecordingOracle", "ProximalOracle", "ConvexOracle", "OperatorOracle", "_MapOracle")
# Outermost first. Each may stand only around those after it.
_LAYERS = (("Points", "TwoStarts"), ("Inexact",), ("Composite", "Constrained"))
# The first that a class is says what kind of part it makes. Any other is a function.
_KINDS = {"Nonexpansive": "map", "OperatorClass": "operator", "ConvexSet": "set"}
_KINDS |= dict.fromkeys(("Kernel", "RelativelySmooth"), "differentiable")
Weights = Mapping[Part, sympy.Expr]


class OracleModel(PointModel):
    given: FunctionClass

    def prepare(self) -> None:
        self.parts: list[Part] = []
        self.layers: dict[str, Any] = {}
        self.declare_points("a solution")
        self.unwrap(self.given, 0)
        self.has_values = all(part.has_values or part.is_set for part in self.parts)
        self.curvature = self.parts[0].constants.get("mu", 0)
        self.runs = 2 if "TwoStarts" in self.layers else 1

    def unwrap(self, given: ProblemClass, depth: int) -> None:
        """Note what each layer of the class adds. One that is not known here is refused."""
        stock, refusal = stock_class(given), NoProofError(f"the class {given!r} is not modelled")
        layer = stock.__name__ if type(given) is stock else ""
        if isinstance(given, Variation):
            place = next((n for n, names in enumerate(_LAYERS) if layer in names), -1)
            if place < depth:
                raise refusal
            self.layers[layer] = given
            self.is_constrained |= layer == "Constrained"
            self.unwrap(given.functions, place + 1)
            if layer in _LAYERS[-1] and (len(self.parts) > 1 or not self.parts[0].has_values):
                raise refusal
            if layer == "Composite":
                self.parts.append(Part(self.recurrence, "h", closed_convex().conditions, {}))
        elif layer == "SumOf":
            self.layers[layer] = given
            for name, part in self.layers[layer].parts.items():
                own = Summand(part.interpolation, f"{name}.").constants(self.constants)
                self._add(name, part, own)
        elif isinstance(given, FunctionClass) and stock.run is FunctionClass.run:
            if given.oracle.__name__ not in _ORACLES or given.random or len(given.summands) > 1:
                raise refusal
            self._add("A" if is_a(given, "OperatorClass") else "f", given, self.constants)
        else:
            raise refusal

    def _add(self, name: str, given: Any, constants: Mapping[str, sympy.Expr]) -> None:
        kind = next((kind for base, kind in _KINDS.items() if is_a(given, base)), "function")
        if kind in ("operator", "map") and not given.interpolation.is_single_valued:
            raise NoProofError("an operator with several answers at a point is not modelled")
        weight = 0 if is_a(given, "Kernel") else -1 if is_a(given, "Minus") else 1
        is_free = is_a(given, "RelativelySmooth") and not given.convex
        conditions = () if is_free else conditions_of(given)
        part = Part(self.recurrence, name, conditions, constants, kind, weight)
        self.parts.append(part)
        if "SumOf" not in self.layers and not is_a(self.given, "RandomOracle"):
            part.as_parabola(self.centre)
        if kind == "set" and given.holds_start:
            part.implicit.append((self.start, Vector(0)))

    def inputs(self) -> tuple[Any, ...]:
        if "SumOf" not in self.layers:
            return StandIn("f", self._methods(self.parts[0], self.parts[-1])), 1 * self.start
        parts = {part.name: self._offered({part: sympy.S.One}) for part in self.parts}
        return StandIn("problem", parts), 1 * self.start

    def _methods(self, part: Part, implicit: Part) -> dict[str, Any]:
        methods: dict[str, Callable[..., Any]] = {}
        step = partial(self.implicit_step, implicit)
        if part.is_set:
            methods["project"] = lambda x: step(x, 1)
        else:
            ask = methods["grad"] = partial(self.ask, part)
            methods["__call__"] = (lambda x: x - ask(x)) if part.is_map else ask
        if part.has_values:
            fresh = self.recurrence.fresh
            methods["value"] = methods["__call__"] = lambda x: fresh("value", "number")
        if "SumOf" not in self.layers:
            methods["project"] = self.project
            methods |= {"lmo": self.vertex} if self.is_constrained else {}
        if implicit.is_convex or not implicit.has_values:
            is_exact = "Inexact" not in self.layers or self.layers["Inexact"].of == "grad"
            if is_exact and not (self.is_constrained or part.is_map or part.is_set):
                methods["prox"] = methods["resolvent"] = step
            is_differentiable = part.has_values and part.has_one_answer
            if is_differentiable and len(self.parts) == 1 and not self.is_constrained:
                methods["line_search"] = self._line_search
        return {name: self.oracle(method) for name, method in methods.items()}

    def _offered(self, weights: Weights) -> StandIn:
        """A part of a sum, or parts that the code has scaled and added."""

        def add(other: Any, /) -> StandIn:
            theirs = getattr(other, "members", {}).get("the weights")
            if theirs is None or theirs.keys() & weights.keys():
                raise NoProofError("this sum of parts is not modelled")
            self.can_be_scripted = False
            return self._offered({**weights, **theirs})

        def scale(factor: Any, /) -> StandIn:
            self.recurrence.require(exact(factor), "positive")
            self.can_be_scripted = False
            return self._offered({part: factor * weight for part, weight in weights.items()})

        (part, weight), *others = weights.items()
        members = {} if others or weight != 1 else self._methods(part, part)
        members |= {"argmin": self.oracle(partial(self._argmin, weights))}
        return StandIn(
            "problem",
            members | {"Add": Modelled(add), "Mult": Modelled(scale), "the weights": weights},
        )

    def ask(self, part: Part, point: Any) -> Vector:
        point, recurrence = self.recurrence.named(point), self.recurrence
        answer = self.gradient(part, point)
        if "Inexact" in self.layers and self.layers["Inexact"].of == "grad":
            error = recurrence.fresh("e", "vector", words="the error of the oracle's answer")
            relative, absolute = (self.constants.get(role, 0) for role in ("relative", "absolute"))
            limit = relative**2 * (answer @ answer) + absolute**2
            recurrence.assume("error", error @ error, "<=", limit, "the limit on the error")
            answer = answer + error
        self.asked.append((point, answer, recurrence.phase))
        return answer

    def gradient(self, part: Part, point: Vector) -> Vector:
        part.is_asked = True
        return part.answer(point)  # type: ignore[no-any-return]

    def implicit_step(self, part: Part, point: Any, step: Any) -> Vector:
        """The y with y + step · (an answer at y) = point."""
        recurrence, step = self.recurrence, exact(step)
        recurrence.require(step, "positive")

        def take() -> Vector:
            new = recurrence.fresh("u", "point")
            answer = part.answer_at(new)
            is_atom = isinstance(answer.expression, VectorAtom)
            if answer.expression.has(new.expression) and not is_atom:
                raise NoProofError("a prox step where μ = L is not modelled")
            return recurrence.define(new, (as_vector(point) - step * answer).expression)

        if not (part.has_values or part.is_set):
            self.asked.append((Vector(0), Vector(0), "a resolvent"))
        new: Vector = self.remember((part, as_vector(point).expression, step), take)
        return 1 * new

    def _argmin(self, weights: Weights, target: Any) -> Vector:
        """The y at which the weighted answers add up to the target."""
        plain = next((part for part in weights if part.has_one_answer and part.has_values), None)
        if plain is None or not all(part.is_convex for part in weights):
            raise NoProofError("an argmin needs convex parts, of which one is differentiable")
        new: Vector = self.recurrence.fresh("u", "point")
        others = (
            weight * part.answer_at(new) for part, weight in weights.items() if part is not plain
        )
        answer = (as_vector(target) - sum(others, Vector(0))) / weights[plain]
        self.recurrence.definitions[plain.answer(new).expression] = answer.expression
        return new

    def _line_search(self, point: Any, *directions: Any) -> Vector:
        new: Vector = self.recurrence.fresh("u", "point")
        slope = self.parts[0].answer(new)
        for along in (new - point, *directions):
            self.recurrence.assume("search", slope @ along, "==", 0, "the line search is exact")
        return new

    def points_in(self, part: Part) -> list[Vector]:
        """Of a set in a sum: what was projected onto it, and the variables that stay in it."""
        known = [point.expression for point, _ in part.implicit]
        for rules, term in self.recurrence.carried.items():
            if term not in known and all(rule in known for rule in rules):
                part.implicit.append((Vector(term), Vector(0)))
        return [self.centre, *(point.at(k) for point, _ in part.implicit)]
