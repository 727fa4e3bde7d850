"""Random oracles. A vector is random, a value is its expectation, and so is an inner product.

The class's conditions are linear in these, so they hold for the expectations as they stand.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import sympy

from tightbound.core import arithmetic
from tightbound.core.problem import ProblemClass
from tightbound.pep.conditions import Condition, Sample
from tightbound.problems.first_order.interpolations import bounded_slope, strongly_convex
from tightbound.problems.stochastic import measures
from tightbound.problems.stochastic.classes import Noisy, RandomCoordinate, RandomOracle
from tightbound.problems.stochastic.finite_sum import FiniteSum
from tightbound.problems.stochastic.strongly_convex import NoisyStronglyConvex, moment_limit
from tightbound.problems.symbolic.functions import FunctionModel
from tightbound.problems.symbolic.parts import Part
from tightbound.problems.symbolic.textbook import KNOWN
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import Modelled, StandIn
from tightbound.proofs.reading.model import Model
from tightbound.proofs.terms import Label, Vector, VectorAtom, k

_AXIS = Modelled(lambda index, /: StandIn("axis", {"axis of": index}))


class NoisyModel(FunctionModel):
    """Each answer is the gradient plus an error that has mean 0, whatever came before it."""

    is_random = True

    def __init__(self, *arguments: Any) -> None:
        # For each call: the point, its gradient, the error, and what the step had named before.
        self.errors: list[tuple[Vector, Vector, Vector, list[str]]] = []
        super().__init__(*arguments)

    def unwrap(self, given: ProblemClass, depth: int) -> None:
        if given is not self.given or not isinstance(given, RandomOracle):
            super().unwrap(given, depth)
            return
        kind = type(given)
        if kind not in (Noisy, RandomCoordinate, FiniteSum, NoisyStronglyConvex):
            raise NoProofError(f"the class {given!r} is not modelled")
        self.unwrap(given.functions, 2)
        # A mean of functions need not meet the conditions of a user's class, as its terms do.
        is_known = all(condition.inequality in KNOWN for condition in self.parts[0].conditions)
        if (
            (kind is FiniteSum and not is_known)
            or "SumOf" in self.layers
            or not self.parts[0].has_values
        ):
            raise NoProofError(f"the class {given!r} is not modelled")
        if kind is NoisyStronglyConvex:
            self.assumed = [c for c in given.conditions() if c.has(moment_limit)]

    def inputs(self) -> tuple[Any, ...]:
        oracle, start = super().inputs()
        # A term of a finite sum has a prox of its own, and an index for `grad`.
        unknown = ["line_search", *["prox", "resolvent"] * (len(self.parts) == 1)]
        oracle.members = {name: m for name, m in oracle.members.items() if name not in unknown}
        if type(self.given) is RandomCoordinate:
            if "d" not in self.whole:
                raise NoProofError("the claim must use the dimension d")
            self.dimension, self.can_be_scripted = self.symbols["d"], False
            oracle.members |= {"sample": Modelled(self._sample), "partial": Modelled(self._partial)}
            self.functions[id(arithmetic.indices)] = lambda x, /: StandIn("indices", {"==": _AXIS})
        return oracle, start

    def _sample(self) -> StandIn:
        self.within_steps("a random index")
        return StandIn("j", {})

    def _partial(self, point: Any, index: Any, /) -> StandIn:
        """∂ⱼf(x) is of use only times eⱼ, and then it is 1/d of the oracle's usual answer."""
        if not isinstance(index, StandIn) or index.name != "j" or index.members:
            raise NoProofError("a partial derivative must be along a coordinate drawn just for it")
        index.members["used"] = True
        answer = self.ask(self.parts[0], point) / (self._share() * self.dimension)
        self.asked[-1] = (*self.asked[-1][:2], "not in the run's record")

        def times(scale: sympy.Expr) -> StandIn:
            def multiply(other: Any, /) -> Any:
                if isinstance(other, sympy.Expr):
                    return times(scale * other)
                if not isinstance(other, StandIn) or other.members.get("axis of") is not index:
                    raise NoProofError("a partial derivative is used other than along its axis")
                return scale * answer

            return StandIn("partial", {"Mult": Modelled(multiply)})

        return times(sympy.S.One)

    def ask(self, part: Part, point: Any) -> Vector:
        self.within_steps("a random gradient")
        recurrence = self.recurrence
        point = recurrence.named(point)
        slope = self.gradient(part, point)
        earlier = [label for label in recurrence.names if label in recurrence.within_step]
        meaning = "" if self.sense == "always" else ". Each inequality is between expectations"
        words = f"the error of the oracle's answer{meaning}"
        error: Vector = recurrence.fresh("e", "vector", words=words)
        self.errors.append((point, slope, error, earlier))
        answer: Vector = self._share() * (slope + error)
        self.asked.append((point, answer, recurrence.phase))
        return answer

    def _share(self) -> Any:
        """The mean of an answer, over the gradient."""
        if getattr(self.given, "is_unbiased", True):
            return 1
        if type(self.given) is not RandomCoordinate or self.dimension is None:
            raise NoProofError(f"the class {self.given!r} is not modelled")
        return 1 / self.dimension

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        if term == moment_limit and type(self.given) is NoisyStronglyConvex:
            self.at_horizon(steps, "ρ")
            return self.remember(term, lambda: self.recurrence.scalar("rho", "positive"))
        if term in (measures.linear_gap, measures.queried_gap) and self.gradients_given():
            self.recurrence.require(steps, "positive")
            point, answer = (vector.at(steps - 1) for vector in self.gradients_given()[-1])
            if term == measures.linear_gap:
                return answer @ (point - self.centre)
            return self.value(point) - self.value(self.centre)
        return super().term(term, steps, arguments)

    def second_moment(self, slope: Vector, error: Vector) -> tuple[Any, Any] | None:
        kind, answer = type(self.given), slope + error
        if kind is RandomCoordinate:
            return answer @ answer, self.dimension * (slope @ slope)
        if kind is NoisyStronglyConvex:
            limit = self.remembered.get(moment_limit)
            return None if limit is None else (answer @ answer, limit**2)
        if kind is Noisy and "sigma" in self.constants:
            return error @ error, self.constants["sigma"] ** 2
        is_bounded = any(c.inequality is bounded_slope for c in self.parts[0].conditions)
        return (answer @ answer, self.constants["L"] ** 2) if is_bounded else None

    def close(self) -> None:
        super().close()
        if self.sense == "always":
            return
        recurrence, is_given = self.recurrence, self.sense == "given the past"
        past = [Vector(t) for t in recurrence.carried.values() if type(t) is VectorAtom]
        past = [v for v in past if v.expression.label not in self.averages]
        fixed = [*self.slopes, self.parts[0].at_solution]
        for point, slope, error, earlier in self.errors:
            named = [label for label in earlier if recurrence.names[label].kind != "number"]
            known = [*past, point, *(Vector(VectorAtom(Label(label), k)) for label in named)]
            centred = [v - recurrence.masses[v.expression.label] * self.centre for v in known]
            facts = [("unbiased", error @ v, "==", 0, "E e = 0") for v in [*centred, slope, *fixed]]
            if moment := self.second_moment(slope, error):
                facts.append(("moment", moment[0], "<=", moment[1], "the second moment"))
            facts += self._of_terms(point, slope + error)
            for name, left, relation, right, words in facts:
                if is_given:  # then only the last step is random
                    left, right = (sympy.S(e).xreplace({k: self.steps - 1}) for e in (left, right))
                recurrence.assume(name, left, relation, right, words, is_premise=is_given)
            fixed.append(slope)
        self.bound_other_gradients()

    def _of_terms(self, point: Vector, answer: Vector) -> Iterator[Any]:
        """Where all terms agree at x*, each meets the conditions between a point and x*."""
        part = self.parts[0]
        if type(self.given) is FiniteSum and self.given.agreeing and part.has_one_answer:
            here = Sample(point, answer, part.value(point))
            there = Sample(self.centre, part.at_solution, part.value(self.centre))
            for condition in (c for c in part.conditions if not c.at_solution):
                for pair in ((here, there), (there, here)):
                    left, right = part.sides(condition, *pair)
                    yield "term", left, "<=", right, "the class of the term that is drawn"

    def bound_other_gradients(self) -> None:
        if (limit := self.remembered.get(moment_limit)) is not None:
            slope = self.parts[0].answer(self.output(self.steps))
            fact = (slope @ slope, "<=", limit**2, "ρ at the last output")
            self.recurrence.assume("last_moment", *fact, is_premise=True)


class CoinModel(NoisyModel):
    """On [c, 1 − c] a coin's risk is 4p(1 − p)-strongly convex, and every answer is within 1/c.

    Outside it, the function may be continued so that it stays strongly convex.
    """

    is_constrained = True

    def prepare(self) -> None:
        self.declare_points("the true bias")
        p, convexity = self.constants["p"], Condition("", strongly_convex)
        self.parts = [Part(self.recurrence, "f", [convexity], {"mu": 4 * p * (1 - p)})]
        self.layers, self.has_values = {}, True

    def gradient(self, part: Part, point: Vector) -> Vector:
        self.must_be_inside.append(self.recurrence.named(point))
        return super().gradient(part, point)

    def of_lemma(self, term: Any, steps: sympy.Expr, point: Vector | None = None) -> Any:
        return None

    def run(self, steps: sympy.Expr) -> StandIn:
        return Model.run(self, steps)

    def second_moment(self, slope: Vector, error: Vector) -> tuple[Any, Any]:
        return (slope + error) @ (slope + error), 1 / self.constants["c"] ** 2

    def bound_other_gradients(self) -> None:
        slope, limit = self.parts[0].answer(self.output(k)), 1 / self.constants["c"] ** 2
        if any(point.expression == self.output(k).expression for point in self.feasible()):
            self.recurrence.assume("bounded", slope @ slope, "<=", limit, "bounded gradient")
