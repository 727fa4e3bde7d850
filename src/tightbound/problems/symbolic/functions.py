"""Claims about a class of functions or operators: its measures, and its hypotheses."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import sympy

from tightbound import problems
from tightbound.problems import lemmas
from tightbound.problems.first_order import interpolations, measures
from tightbound.problems.first_order.measures import Measure
from tightbound.problems.symbolic.oracles import OracleModel
from tightbound.problems.symbolic.parts import Part
from tightbound.problems.symbolic.subclasses import is_a
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import Modelled, StandIn
from tightbound.proofs.reading.recurrence import ANY, OTHER
from tightbound.proofs.terms import Vector, VectorAtom, as_vector, k, norm

# The share of each new output in a mean that has so many points already.
_SHARES: dict[str, Callable[[sympy.Expr], sympy.Expr]] = {
    "mean": lambda count: 1 / (count + 1),
    "weighted_mean": lambda count: 2 / (count + 2),
}


class FunctionModel(OracleModel):
    def second_inputs(self) -> tuple[Any, ...]:
        self.asked.append((Vector(0), Vector(0), "the second run"))
        return self.inputs()[0], 1 * self.given_vector(lemmas.y)

    def given_vector(self, term: Any) -> Vector:
        if term not in (lemmas.y, lemmas.v) or not self.layers.keys() & {"Points", "TwoStarts"}:
            return super().given_vector(term)

        def declare() -> Vector:
            free = self.recurrence.constant(term.name, "point" if term == lemmas.y else "vector")
            self.inside += [free.expression] if term == lemmas.y else []
            return free

        return 1 * self.remember(term.name, declare)  # type: ignore[no-any-return]

    def value(self, point: Vector) -> sympy.Expr:
        if not self.has_values:
            raise NoProofError("an operator has no values")
        return sympy.Add(*(part.weight * part.value(point) for part in self.parts))

    def gap(self, point: Vector) -> sympy.Expr:
        """Outside a set it is infinite."""
        point = self.recurrence.named(point)
        self.must_be_inside.append(point)
        return self.value(point) - self.value(self.centre)

    def slope(self, point: Vector) -> Vector:
        """What `run.f.grad` gives."""
        if len(self.parts) == 1 or "Composite" in self.layers:
            return self.gradient(self.parts[0], point)
        if not all(part.has_one_answer for part in self.parts):
            raise NoProofError("the gradient of this sum is not modelled")
        return sum((part.weight * part.answer(point) for part in self.parts), Vector(0))

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        if isinstance(term, Measure):
            return self._measure(term, steps)
        if term == measures.move:
            if steps.xreplace({k: 0}) == 0:
                raise NoProofError("the move before the first step is not modelled")
            return norm(self.output(steps) - self.output(steps - 1))
        if term == measures.diameter and self.is_constrained:
            words = "the diameter of the set"
            return self.remember(
                term, lambda: self.recurrence.scalar("D", "nonnegative", words=words)
            )
        if term == measures.squared_gradients:
            return self.over_calls(steps, lambda x, g: g @ g, "the sum of ‖g‖² so far")
        if self.runs == 2 and term in (problems.separation, problems.start_separation):
            other = self.given_vector(lemmas.y)
            if term == problems.start_separation or steps == 0:
                return norm(self.start - other)
            second = self.sequence_of(self.point_in(self.second_yielded), other, "y")
            return norm(self.output(steps) - second.at(steps))
        found = self.of_lemma(term, steps, *map(as_vector, arguments[:1]))
        return super().term(term, steps, arguments) if found is None else found

    def of_lemma(self, term: Any, steps: sympy.Expr, point: Vector | None = None) -> Any:
        is_plain = len(self.parts) == 1 and self.has_values
        if point is not None:
            if is_plain and isinstance(term, lemmas.f):
                return self.value(point)
            if len(self.parts) == 1 and isinstance(term, lemmas.grad | lemmas.subgradient):
                return self.slope(point)
            if is_plain and isinstance(term, lemmas.project) and not point.expression.has(k):
                return self.remember(("project", point.expression), lambda: self.project(point))
            return None
        if term in (lemmas.y, lemmas.v):
            return self.given_vector(term)
        if term == lemmas.theta and self.layers.keys() & {"Points", "TwoStarts"}:
            return self.remember(term, self.weight)
        if term == lemmas.minimum and is_plain:
            return self.value(self.centre)
        if term == lemmas.x:
            return self.output(steps)
        return {lemmas.start: self.start, lemmas.minimiser: self.centre}.get(term)

    def _measure(self, measure: Measure, steps: sympy.Expr) -> sympy.Expr:
        of_point, pick, recurrence = measure.of_point, measure.pick, self.recurrence
        is_gap = of_point == measures.gap.of_point

        def square(point: Vector) -> sympy.Expr:
            """The measure, or its square if it is a norm."""
            if is_gap:
                return self.gap(point)
            if of_point == measures.distance.of_point:
                return norm(point - self.centre) ** 2
            if of_point.modelled_as == "gradient_norm":
                return norm(self.slope(point)) ** 2
            raise NoProofError(f"{measure} is not modelled")

        power = sympy.S.One if is_gap else sympy.S.Half
        if pick.kind in ("first", "last") or not self.has_algorithm:
            point = self.start if pick.kind == "first" else self.output(steps)
            return square(point) ** (power * measure.power)
        x, counted = self.output(k), int(pick.counts_start)
        recurrence.require(steps + counted, "positive")
        if pick.kind in _SHARES:
            mean = self.remember(pick, lambda: self._mean(x, _SHARES[pick.kind](k + counted)))
            if not is_gap:
                self.averages.discard(mean.expression.label)
            return square(mean.at(steps)) ** power
        if pick.kind == "best":
            words = f"the least {of_point.name}{'²' * (not is_gap)} so far"
            make = partial(recurrence.sequence, "m", "number", is_size=not is_gap, words=words)
            least, now = self.remember(measure, make), k + 1 - counted
            recurrence.assume("least", least.at(k + 1), "<=", least, "a minimum only falls")
            recurrence.assume("least", least.at(now), "<=", square(x.at(now)), "the minimum")
            return least.at(steps) ** power
        if pick.kind == "average" and measure.power * power == 1:
            summed = "the gaps" if is_gap else f"{of_point.name}²"
            first, words = square(self.start) * counted, f"the sum of {summed} so far"
            total = recurrence.total("S", first, square(x.at(k + 1)), words=words)
            return total.at(steps) / (steps + counted)
        raise NoProofError(f"{measure} is not modelled")

    def _mean(self, x: Vector, share: sympy.Expr) -> Vector:
        recurrence = self.recurrence
        looks = {"text": "x̄_@", "latex": r"\bar{x}_{@}", "words": "the mean so far"}
        mean = Vector(recurrence.sequence("mean", "point", is_size=False, **looks))
        following = (1 - share) * mean + share * x.at(k + 1)
        recurrence.carry(mean.expression, self.start.expression, following.expression)
        self.means[following.expression] = x
        if self.has_values and all(part.is_convex and part.weight >= 0 for part in self.parts):
            mixed = (1 - share) * self.value(mean) + share * self.value(x.at(k + 1))
            recurrence.assume("jensen", self.value(mean.at(k + 1)), "<=", mixed, "Jensen")
            self.averages.add(mean.expression.label)
        return mean

    def run(self, steps: sympy.Expr) -> StandIn:
        members: dict[str, Any] = {"start": 1 * self.start, "minimiser": 1 * self.centre}
        if "SumOf" in self.layers:
            members |= {part.name: StandIn(part.name, self._seen(part)) for part in self.parts}
        elif len(self.parts) == 1 and self.has_values:
            members |= self._seen(self.parts[0]) | {"minimum": self.value(self.centre)}
        return StandIn("run", {"x": 1 * self.output(steps), "f": StandIn("run.f", members)})

    def _seen(self, part: Part) -> dict[str, Any]:
        """A part, as a user's quantity sees it."""
        if part.is_set:
            return {"project": Modelled(lambda x, /: self._nearest(part, as_vector(x)))}
        if not part.has_values:
            return {}
        return {
            **dict.fromkeys(("__call__", "value"), Modelled(lambda x, /: part.value(x))),
            "grad": Modelled(lambda x, /: self.gradient(part, x)),
            "divergence": Modelled(lambda x, y, /: part.divergence(x, y)),
        }

    def _nearest(self, part: Part, point: Vector) -> Vector:
        """The projection of a term of a sequence, as a sequence of its own."""
        recurrence, term = self.recurrence, point.expression
        if not term.has(k):
            return self.implicit_step(part, point, 1)
        if not isinstance(term, VectorAtom) or recurrence.names[term.label].of != "step":
            raise NoProofError("the claim projects a point that the code does not name")
        recurrence.phase = "loop"
        nearest = self.implicit_step(part, Vector(term.func(term.args[0], k)), 1)
        recurrence.phase = "claim"
        for found, normal in part.implicit:
            label = found.expression.label
            if found.expression == nearest.expression and label not in recurrence.synonyms:
                recurrence.within_step -= {label, normal.expression.label}
        return nearest.at(term.args[1])

    def close(self) -> None:
        recurrence, first, is_alone = self.recurrence, self.parts[0], len(self.parts) == 1
        first.is_asked |= is_alone and not first.implicit
        for point in (self.start, self.remembered.get("y")):
            if point is not None and "R" in self.constants:
                distance, words = norm(point - self.centre) ** 2, "the distance from x*"
                recurrence.assume("start", distance, "<=", self.constants["R"] ** 2, words)
        self._give_hints()
        self._state_the_solution()
        for part in self.parts:
            inside = {p.expression for p in self.points_in(part)} if part.is_set else None
            if inside is not None and not all(
                self.generic(p) in inside for p in self.must_be_inside
            ):
                raise NoProofError("a point that must lie in the set is not shown to")
            for condition in part.conditions:
                is_moved = condition.at_solution and (self.is_constrained or not is_alone)
                is_lemma = condition.inequality is interpolations.descent_stays_above
                if not is_moved and (self.has_algorithm or not is_lemma):
                    part.state(condition, self.centre, is_alone)
        self._state_relative_smoothness()
        points = [Vector(ANY)]
        if self.is_constrained:
            self.normals.append((-first.at_solution, self.centre, "optimal", "optimality of x*"))
            self.state_the_set(self.remembered.get(measures.diameter))
            points = self.feasible()
        is_least = is_alone or all(
            p.is_convex and p.weight >= 0 and not p.is_set for p in self.parts
        )
        for point in points if self.has_values and is_least else ():
            least, words = self.value(self.centre), "x* is a minimiser"
            recurrence.assume("minimum", least, "<=", self.value(point), words)

    def _give_hints(self) -> None:
        first = self.parts[0]
        if self.has_algorithm and self.runs == 1:
            x = self.output(k)
            has_values = self.has_values and any(part.has_values for part in self.parts)
            self.gaps += [self.value(x) - self.value(self.centre)] if has_values else []
            self.gaps += [p.divergence(self.centre, x) for p in self.parts if not p.weight]
            self.slopes += [part.answer(x) for part in self.parts if part.is_asked and part.weight]
        elif any(c.inequality is interpolations.descent_stays_above for c in first.conditions):
            # A lemma about a smooth function may need its value one gradient step away.
            lower = self.start - first.answer(self.start) / first.constants["L"]
            self.gaps.append(first.value(self.recurrence.named(lower)))

    def _state_the_solution(self) -> None:
        """The answers at x* add up to 0, unless the set stops the descent."""
        parts = sorted((p for p in self.parts if p.weight), key=lambda p: not p.has_one_answer)
        for part in parts if self.is_constrained else parts[:-1]:
            if part.has_one_answer:
                part.at_solution = part.answer(self.centre)
            else:
                looks = {"text": f"{part.name}′*", "latex": f"{{{part.name}'}}^*"}
                looks["words"] = (
                    f"a {'normal to' if part.is_set else 'subgradient of'} {part.name} at x*"
                )
                part.at_solution = self.recurrence.constant(f"{part.name}s", "vector", **looks)
        if not self.is_constrained:
            last, others = parts[-1], (part.weight * part.at_solution for part in parts[:-1])
            last.at_solution = -last.weight * sum(others, Vector(0))
            if last.has_one_answer:
                defined = last.answer(self.centre).expression
                self.recurrence.definitions[defined] = last.at_solution.expression

    def _state_relative_smoothness(self) -> None:
        classes = self.layers["SumOf"].parts.values() if "SumOf" in self.layers else ()
        for part, given in zip(self.parts, classes, strict=False):
            if is_a(given, "RelativelySmooth"):
                (kernel,) = (p for p in self.parts if not p.weight)
                a, b = Vector(ANY), Vector(OTHER)
                room, own = part.constants["L"] * kernel.divergence(a, b), part.divergence(a, b)
                for side in (own,) if given.convex else (own, -own):
                    fact = ("relative", side, "<=", room, "relative smoothness")
                    self.recurrence.assume(*fact, is_axiom=True)
