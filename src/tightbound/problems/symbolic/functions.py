"""Classes of functions and operators, as their conditions at named points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import sympy

from tightbound.core.errors import ClaimError
from tightbound.core.problem import ProblemClass
from tightbound.pep.conditions import Condition, Sample
from tightbound.problems.first_order import interpolations, measures
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.composite import Composite
from tightbound.problems.first_order.constrained import Constrained
from tightbound.problems.first_order.measures import Measure
from tightbound.problems.first_order.sums import SumOf
from tightbound.problems.lemmas import terms
from tightbound.problems.lemmas.points import Points
from tightbound.problems.operators import OperatorClass, residual
from tightbound.problems.symbolic.calls import calls_of
from tightbound.problems.symbolic.points import PointModel
from tightbound.problems.symbolic.subclasses import stock_class
from tightbound.problems.symbolic.textbook import KNOWN, RESTATED, Known
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import Modelled, StandIn
from tightbound.proofs.reading.recurrence import ANY, OTHER
from tightbound.proofs.terms import Vector, VectorAtom, as_vector, exact, j, k, norm

# The share of each new output in a mean that has so many points already.
_SHARES: dict[str, Callable[[sympy.Expr], sympy.Expr]] = {
    "mean": lambda count: 1 / (count + 1),
    "weighted_mean": lambda count: 2 / (count + 2),
}


@dataclass
class Part:
    """One function or operator."""

    name: str
    conditions: Sequence[Condition]
    constants: Mapping[str, sympy.Expr]
    value: Callable[[Vector], Any]
    answer: Callable[[Vector], Vector]
    has_one_answer: bool
    is_convex: bool
    is_asked: bool  # whether its answer at any point is wanted
    at_solution: Vector = field(default_factory=lambda: Vector(0))
    implicit: list[tuple[Vector, Vector]] = field(default_factory=list)  # points with answers


class FunctionModel(PointModel):
    given: FunctionClass
    has_values = True
    has_points = False

    def prepare(self) -> None:
        self.unwrap(self.given)
        self.declare_points("a minimiser" if self.has_values else "a solution")
        summands = self.given.summands
        names = [s.prefix.rstrip(".") or ("f" if self.has_values else "A") for s in summands]
        self.parts = [
            self.part(name, s.interpolation.conditions, s.constants(self.constants))
            for name, s in zip(names, summands, strict=True)
        ]
        self.curvature = self.parts[0].constants.get("mu", 0)

    def unwrap(self, given: ProblemClass) -> None:
        """Note what each layer of the class adds. One that is not known here is refused."""
        stock, refusal = stock_class(given), NoProofError(f"the class {given!r} is not modelled")
        if isinstance(given, Variation):
            is_plain = type(given) in (Constrained, Composite, Points)
            is_inner = given is not self.given and (stock is not Constrained or self.is_constrained)
            if not is_plain or is_inner or (stock is Composite and not calls_of(given)):
                raise refusal
            self.is_constrained |= stock is Constrained
            self.has_points |= stock is Points
            self.unwrap(given.functions)
            if stock is Composite:
                self.calls = dict(calls_of(given) or {})
            elif stock is Constrained:
                self.calls |= {"project": "projection", "lmo": "vertex"}
            return
        assert isinstance(given, FunctionClass)
        is_usual = stock.run is FunctionClass.run or stock is SumOf
        if not (is_usual and (calls := calls_of(given))) or given.random:
            raise refusal
        self.calls: dict[str, Any] = dict(calls)
        self.has_values = not isinstance(given, OperatorClass)

    def part(self, name: str, conditions: Sequence[Condition], constants: Any) -> Part:
        recurrence, known = self.recurrence, [KNOWN.get(c.inequality) for c in conditions]
        if not self.has_values:
            is_map = "complement" in self.calls.values()
            words = "r(x) = x − A(x)" if is_map else "the operator"
            answer = recurrence.function("r" if is_map else name, "vector", words=words)
            return Part(
                name, conditions, constants, lambda x: sympy.S.Zero, answer, True, False, True
            )
        is_smooth = any(each and each.is_smooth for each in known)
        value = recurrence.function(name, "number", words="the function")
        looks = {"text": f"∇{name}(@)", "latex": rf"\nabla {sympy.latex(sympy.Symbol(name))}(@)"}
        words = f"the {'gradient' if is_smooth else 'gradient, or the subgradient that is given'}"
        answer = recurrence.function(f"grad_{name}", "vector", **looks, words=words)
        is_convex = any(each and each.is_convex for each in known)
        return Part(name, conditions, constants, value, answer, is_smooth, is_convex, is_smooth)

    def inputs(self) -> tuple[Any, ...]:
        return self._oracle("f", self.calls), 1 * self.start

    def _oracle(self, name: str, calls: Mapping[str, Any]) -> StandIn:
        members: dict[str, Any] = {}
        for method, call in calls.items():
            if isinstance(call, Mapping):
                members[method] = self._oracle(method, call)
                continue
            kind, index = call if type(call) is tuple and len(call) == 2 else (call, 0)
            if not isinstance(kind, str) or type(index) is not int:
                continue
            methods: dict[str, Callable[..., Any]] = {
                "value": lambda x: self.recurrence.fresh("value", "number"),
                "identity": as_vector,
                "answer": partial(self.ask, self.parts[index]),
                "complement": lambda x: x - self.ask(self.parts[0], x),
                "implicit": partial(self._implicit, self.parts[index]),
                "projection": self.project,
                "vertex": self.vertex,
            }
            if kind in methods:
                members[method] = self.oracle(methods[kind])
        return StandIn(name, members)

    def ask(self, part: Part, point: Any) -> Vector:
        point = self.recurrence.named(point)
        self.asked.append((point, answer := self.gradient(part, point), self.recurrence.phase))
        return answer

    def gradient(self, part: Part, point: Vector) -> Vector:
        part.is_asked = True
        return part.answer(point)

    def _implicit(self, part: Part, point: Any, step: Any) -> Vector:
        """The y with y + step · (an answer at y) = point."""
        recurrence, step = self.recurrence, exact(step)
        recurrence.require(step, "positive")
        new = recurrence.fresh("u", "point")
        if part.has_one_answer:
            answer = part.answer(new)
        else:
            words = f"the subgradient of {part.name} that the prox step finds"
            part.implicit.append((new, answer := recurrence.fresh("s", "vector", words=words)))
        if not self.has_values:  # the run's record has the sample
            self.asked.append((new, answer, recurrence.phase))
        return recurrence.define(new, (as_vector(point) - step * answer).expression)

    def value(self, point: Vector) -> sympy.Expr:
        if not self.has_values:
            raise NoProofError("an operator has no values")
        return sympy.Add(*(part.value(point) for part in self.parts))

    def gap(self, point: Vector) -> sympy.Expr:
        """Outside the set it is infinite."""
        point = self.recurrence.named(point)
        self.must_be_inside += [point] if self.is_constrained else []
        return self.value(point) - self.value(self.centre)

    def slope(self, point: Vector) -> Vector:
        """What `run.f.grad` gives."""
        if len(self.parts) > 1 and not isinstance(self.given, Composite):
            raise NoProofError("the gradient of a sum is not modelled")
        return self.gradient(self.parts[0], point)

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
        found = self.of_lemma(term, steps, *map(as_vector, arguments[:1]))
        return super().term(term, steps, arguments) if found is None else found

    def of_lemma(self, term: Any, steps: sympy.Expr, point: Vector | None = None) -> Any:
        is_plain = len(self.parts) == 1 and self.has_values
        if point is not None:
            if is_plain and isinstance(term, terms.f):
                return self.value(point)
            if is_plain and isinstance(term, terms.grad | terms.subgradient):
                return self.slope(point)
            if is_plain and isinstance(term, terms.project) and not point.expression.has(k):
                return self.remember(("project", point.expression), lambda: self.project(point))
            return None
        if self.has_points and term in (terms.y, terms.v, terms.theta):
            return self.remember(term, lambda: self._free(term))
        if term == terms.minimum and is_plain:
            return self.value(self.centre)
        if term == terms.x:
            return self.output(steps)
        return {terms.start: self.start, terms.minimiser: self.centre}.get(term)

    def _free(self, term: Any) -> Any:
        if term == terms.theta:
            return self.weight()
        free = self.recurrence.constant(term.name, "point" if term == terms.y else "vector")
        self.inside += [free.expression] if term == terms.y else []
        return free

    def _measure(self, measure: Measure, steps: sympy.Expr) -> sympy.Expr:
        of_point, pick, recurrence = measure.of_point, measure.pick, self.recurrence
        is_gap = of_point == measures.gap.of_point

        def square(point: Vector) -> sympy.Expr:
            """The measure, or its square if it is a norm."""
            if is_gap:
                return self.gap(point)
            if of_point == measures.distance.of_point:
                return norm(point - self.centre) ** 2
            if of_point in (measures.gradient_norm.of_point, residual.of_point):
                return norm(self.slope(point)) ** 2
            raise NoProofError(f"{measure} is not modelled")

        power = sympy.S.One if is_gap else sympy.S.Half
        if pick.kind in ("first", "last") or not self.has_algorithm:
            return square(self.start if pick.kind == "first" else self.output(steps)) ** power
        x, counted = self.output(k), int(pick.counts_start)
        recurrence.require(steps + counted, "positive")
        if pick.kind in _SHARES:
            mean = self.remember(pick, lambda: self._mean(x, _SHARES[pick.kind](k + counted)))
            if not is_gap:
                self.averages.discard(mean.expression.label)
            return square(mean.at(steps)) ** power
        if pick.kind == "best":
            words = f"the least {of_point.name}{'²' * (not is_gap)} so far"
            make = partial(recurrence.sequence, "m", "number", is_size=True, words=words)
            least, now = self.remember(measure, make), k + 1 - counted
            recurrence.assume("least", least.at(k + 1), "<=", least, "a minimum only falls")
            recurrence.assume("least", least.at(now), "<=", square(x.at(now)), "the minimum")
            return least.at(steps) ** power
        if pick.kind == "average" and is_gap:
            first, words = square(self.start) * counted, "the sum of the gaps so far"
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
        if self.has_values and all(part.is_convex for part in self.parts):
            mixed = (1 - share) * self.value(mean) + share * self.value(x.at(k + 1))
            recurrence.assume("jensen", self.value(mean.at(k + 1)), "<=", mixed, "Jensen")
            self.averages.add(mean.expression.label)
        return mean

    def run(self, steps: sympy.Expr) -> StandIn:
        if len(self.parts) > 1 or not self.has_values:
            return super().run(steps)
        members = {
            **dict.fromkeys(("__call__", "value"), Modelled(lambda x, /: self.value(x))),
            "grad": Modelled(lambda x, /: self.slope(x)),
            "start": 1 * self.start,
            "minimiser": 1 * self.centre,
            "minimum": self.value(self.centre),
        }
        return StandIn("run", {"x": 1 * self.output(steps), "f": StandIn("run.f", members)})

    def close(self) -> None:
        recurrence, first = self.recurrence, self.parts[0]
        first.is_asked |= len(self.parts) == 1 and not first.implicit
        for point in (self.start, self.remembered.get(terms.y)):
            if point is not None and "R" in self.constants:
                distance, words = norm(point - self.centre) ** 2, "the distance from x*"
                recurrence.assume("start", distance, "<=", self.constants["R"] ** 2, words)
        if self.has_algorithm:
            x = self.output(k)
            self.gaps += [self.value(x) - self.value(self.centre)] if self.has_values else []
            self.slopes += [part.answer(x) for part in self.parts if part.is_asked]
        elif any(c.inequality is interpolations.descent_stays_above for c in first.conditions):
            # A lemma about a smooth function may need its value one gradient step away.
            lower = self.start - first.answer(self.start) / first.constants["L"]
            self.gaps.append(self.value(recurrence.named(lower)))
        self._state_the_solution()
        for part in self.parts:
            for condition in part.conditions:
                self._state(part, condition)
        points = [Vector(ANY)]
        if self.is_constrained:
            self.normals.append((-first.at_solution, self.centre, "optimal", "optimality of x*"))
            self.state_the_set(self.remembered.get(measures.diameter))
            points = self.feasible()
        for point in points if self.has_values else ():
            least, words = self.value(self.centre), "x* is a minimiser"
            recurrence.assume("minimum", least, "<=", self.value(point), words)

    def _state_the_solution(self) -> None:
        """The answers at x* add up to 0, unless the set stops the descent."""
        parts, recurrence = sorted(self.parts, key=lambda p: not p.has_one_answer), self.recurrence
        for part in parts if self.is_constrained else parts[:-1]:
            if part.has_one_answer:
                part.at_solution = part.answer(self.centre)
            else:
                looks = {"text": f"{part.name}′*", "latex": f"{{{part.name}'}}^*"}
                looks["words"] = f"a subgradient of {part.name} at x*"
                part.at_solution = recurrence.constant(f"{part.name}s", "vector", **looks)
        if not self.is_constrained:
            last = parts[-1]
            last.at_solution = -sum((part.at_solution for part in parts[:-1]), Vector(0))
            if last.has_one_answer:
                defined = last.answer(self.centre).expression
                recurrence.definitions[defined] = last.at_solution.expression

    def _state(self, part: Part, condition: Condition) -> None:
        inequality = condition.inequality
        if condition.at_solution and (self.is_constrained or len(self.parts) > 1):
            return
        if inequality is interpolations.descent_stays_above and not self.has_algorithm:
            return  # it is itself a lemma
        words = condition.in_words(part.constants).rstrip(".") or condition.name or "the class"
        known = KNOWN.get(inequality, Known(condition.name or "condition", words))
        restated = RESTATED.get(inequality, inequality)
        own = replace(condition, sentence=known.words, name=known.name, inequality=restated)
        for each in (*known.consequences, own):
            self._instances(part, each)

    def _instances(self, part: Part, condition: Condition) -> None:
        """The condition at any points, and at those where a particular answer is known."""
        solution = Sample(self.centre, part.at_solution, part.value(self.centre))

        def samples(anywhere: sympy.Expr, step: sympy.Expr) -> list[Sample]:
            pairs = [(Vector(anywhere), part.answer(Vector(anywhere)))]
            pairs += [(x.at(step), g.at(step)) for x, g in part.implicit]
            found = [Sample(x, g, part.value(x)) for x, g in pairs]
            return found if part.has_one_answer else [*found, solution]

        firsts, seconds = samples(ANY, j), samples(OTHER, k)
        if condition.at_solution or not condition.is_pairwise(part.constants):
            firsts, seconds = samples(ANY, k), [solution]
        unasked = [part.answer(Vector(point)).expression for point in (ANY, OTHER)]
        name, words = condition.name, condition.sentence
        if len(self.parts) > 1:
            name, words = f"{name}_{part.name}", f"{words} of {part.name}"
        for b in seconds:
            for a in firsts:
                left, right = _sides(condition, a, b, part.constants)
                both = sympy.Tuple(left, right)
                if (part.is_asked or not both.has(*unasked)) and both.has(VectorAtom):
                    is_axiom = b is not solution or len(seconds) == 1
                    self.recurrence.assume(name, left, "<=", right, words, is_axiom=is_axiom)
                if a is firsts[0] and not both.has(unasked[0]):
                    break  # it needs no answer at the first point, so this covers the others


def _sides(condition: Condition, a: Sample, b: Sample, constants: Any) -> tuple[Any, Any]:
    names = [name for name in constants if condition.uses(name)]
    samples = (a, b) if condition.is_pairwise(constants) else (a,)
    try:
        left, right = condition.inequality(*samples, **{name: constants[name] for name in names})
        return exact(left), exact(right)
    except (TypeError, ValueError, AttributeError, ClaimError) as error:
        raise NoProofError(f"the condition {condition.sentence!r} raised {error!r}") from None
