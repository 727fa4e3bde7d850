"""One function, operator or set of a class, and its conditions at the points that matter."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from tightbound.core.errors import ClaimError
from tightbound.pep.conditions import Condition, Sample
from tightbound.problems.first_order.interpolations import smooth_strongly_convex
from tightbound.problems.symbolic.textbook import KNOWN, RESTATED, Known
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.recurrence import ANY, OTHER, Recurrence
from tightbound.proofs.terms import Vector, VectorAtom, exact, j, k


class Part:
    def __init__(
        self,
        recurrence: Recurrence,
        name: str,
        conditions: Sequence[Condition],
        constants: Mapping[str, sympy.Expr],
        kind: str = "function",
        weight: int = 1,
    ) -> None:
        """`kind` may be "differentiable", "operator", "map" or "set". `weight` is in the sum."""
        self.recurrence, self.name, self.weight = recurrence, name, weight
        self.conditions, self.constants = conditions, constants
        known = [KNOWN.get(condition.inequality) for condition in conditions]
        for condition, each in zip(conditions, known, strict=True):
            if each and (each.is_convex or each.is_smooth):
                self._require_signs(condition)
        is_smooth = kind == "differentiable" or any(each and each.is_smooth for each in known)
        self.is_set, self.is_map = kind == "set", kind == "map"
        self.has_values = kind in ("function", "differentiable")
        self.has_one_answer = is_smooth or kind in ("operator", "map")
        self.is_convex = self.is_set or any(each and each.is_convex for each in known)
        self.is_asked = self.has_one_answer  # whether its answer at any point is wanted
        self.at_solution = Vector(0)
        self.implicit: list[tuple[Vector, Vector]] = []  # points, each with an answer there
        if self.has_values:
            self._value = recurrence.function(name, "number")
            latex = rf"\nabla {sympy.latex(sympy.Symbol(name))}(@)"
            words = "" if is_smooth else "the gradient, or the subgradient that is given"
            looks = {"text": f"∇{name}(@)", "latex": latex, "words": words}
            self.answer = recurrence.function(f"grad_{name}", "vector", **looks)
        else:
            words = "x − A(x)" * self.is_map
            self.answer = recurrence.function("r" if self.is_map else name, "vector", words=words)

    def _require_signs(self, condition: Condition) -> None:
        """A subclass may widen the constants' range, and with μ < 0 convexity no longer follows."""
        mu = sympy.sympify(self.constants["mu"] if condition.uses("mu") else 0)
        self.recurrence.require(mu, "nonnegative")
        if condition.uses("L"):
            self.recurrence.require(self.constants["L"] - mu, "nonnegative")

    def as_parabola(self, centre: Vector) -> None:
        """Where μ = L the gradient is linear, which the conditions say only by a square ≤ 0."""
        is_strong = any(c.inequality is smooth_strongly_convex for c in self.conditions)
        if is_strong and self.constants["mu"] == self.constants["L"]:
            gradient, L = self.answer, self.constants["L"]
            self.answer = lambda x: gradient(centre) + L * (x - centre)

    def value(self, point: Vector) -> sympy.Expr:
        return self._value(point) if self.has_values else sympy.S.Zero

    def divergence(self, x: Vector, y: Vector) -> sympy.Expr:
        self.is_asked = True
        return self.value(x) - self.value(y) - self.answer(y) @ (x - y)

    def answer_at(self, point: Vector) -> Vector:
        """The one that an implicit step finds at this new point."""
        if self.has_one_answer:
            return self.answer(point)  # type: ignore[no-any-return]
        words = f"a {'normal to' if self.is_set else 'subgradient of'} {self.name} at the new point"
        answer: Vector = self.recurrence.fresh("n" if self.is_set else "s", "vector", words=words)
        self.implicit.append((point, answer))
        return answer

    def state(self, condition: Condition, centre: Vector, is_alone: bool) -> None:
        inequality = condition.inequality
        words = condition.in_words(self.constants).rstrip(".") or condition.name or "the class"
        known = KNOWN.get(inequality, Known(condition.name or "condition", words))
        restated = RESTATED.get(inequality, inequality)
        own = replace(condition, sentence=known.words, name=known.name, inequality=restated)
        for each in (*known.consequences, own):
            if not is_alone:
                name, words = f"{each.name}_{self.name}", f"{each.sentence} of {self.name}"
                each = replace(each, name=name, sentence=words)
            self._instances(each, Sample(centre, self.at_solution, self.value(centre)))

    def _instances(self, condition: Condition, solution: Sample) -> None:
        """The condition at any points, and at those where a particular answer is known."""

        def samples(anywhere: sympy.Expr, step: sympy.Expr) -> list[Sample]:
            pairs = [] if self.is_set else [(Vector(anywhere), self.answer(Vector(anywhere)))]
            pairs += [(x.at(step), g.at(step)) for x, g in self.implicit]
            found = [Sample(x, g, self.value(x)) for x, g in pairs]
            return found if self.has_one_answer else [*found, solution]

        firsts, seconds = samples(ANY, j), samples(OTHER, k)
        if condition.at_solution or not condition.is_pairwise(self.constants):
            firsts, seconds = samples(ANY, k), [solution]
        unasked = [self.answer(Vector(point)).expression for point in (ANY, OTHER)]
        for b in seconds:
            for a in firsts:
                left, right = self.sides(condition, a, b)
                both = sympy.Tuple(left, right)
                if (self.is_asked or not both.has(*unasked)) and both.has(VectorAtom):
                    is_axiom = b is not solution or len(seconds) == 1
                    fact = (condition.name, left, "<=", right, condition.sentence)
                    self.recurrence.assume(*fact, is_axiom=is_axiom)
                if a is firsts[0] and not self.is_set and not both.has(unasked[0]):
                    break  # it needs no answer at the first point, so this covers the others

    def sides(self, condition: Condition, a: Sample, b: Sample) -> tuple[Any, Any]:
        named = {name: value for name, value in self.constants.items() if condition.uses(name)}
        samples = (a, b) if condition.is_pairwise(self.constants) else (a,)
        try:
            left, right = condition.inequality(*samples, **named)
            return exact(left), exact(right)
        except (TypeError, ValueError, AttributeError, ClaimError) as error:
            raise NoProofError(f"the condition {condition.sentence!r} raised {error!r}") from None
