"""What the models share whose algorithm moves a point, perhaps inside a convex set."""

import inspect
from collections.abc import Callable
from typing import Any

import sympy

from tightbound.problems.first_order.yielded import state
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.model import Model
from tightbound.proofs.terms import Vector, VectorAtom, as_vector, j, k, linear

_STATE = state("").compute


class PointModel(Model):
    """A start, a solution, and the points that are known to lie in the feasible set."""

    centre: Vector
    start: Vector
    is_constrained = False

    def __init__(self, *arguments: Any) -> None:
        self.inside: list[sympy.Expr] = []
        self.must_be_inside: list[Vector] = []
        self.means: dict[sympy.Expr, Vector] = {}  # by its rule, what each is the mean of
        self.normals: list[tuple[Vector, Vector, str, str]] = []  # n·(c − p) ≤ 0 all over the set
        self.asked: list[tuple[Vector, Vector, str]] = []  # points, answers and when
        super().__init__(*arguments)

    def declare_points(self, words: str) -> None:
        recurrence = self.recurrence
        self.centre = recurrence.constant("xs", "point", text="x*", latex="x^*", words=words)
        self.start = recurrence.constant("x0", "point", text="x_0", latex="x_0", words="the start")
        self.inside += [self.centre.expression, self.start.expression]

    def weight(self) -> sympy.Expr:
        theta = self.recurrence.scalar("theta", "nonnegative")
        self.recurrence.assume("theta_range", theta, "<=", 1)
        return theta

    def output(self, steps: sympy.Expr) -> Vector:
        if steps == 0 or not self.has_algorithm:
            return self.start
        return self.sequence_of(self.point_in(self.yielded), self.start, "x").at(steps)

    def entry_of(self, quantity: Any) -> tuple[str, Any] | None:
        if getattr(quantity.compute, "__code__", None) is not _STATE.__code__:
            return None
        given = inspect.getclosurevars(quantity.compute).nonlocals
        return given["name"], given["start"]

    def point_in(self, yielded: Any) -> Vector:
        value = yielded.get("x") if isinstance(yielded, dict) else yielded
        if not isinstance(value, Vector):
            raise NoProofError("the code does not yield a vector")
        return value

    def generic(self, point: Vector) -> sympy.Expr:
        """For a term of a sequence, the term at k."""
        value = point.expression
        is_term = self.recurrence.names[value.label].of == "step"
        return value.func(value.args[0], k) if is_term else value

    def project(self, point: Any) -> Vector:
        if not self.is_constrained:
            return as_vector(point)
        recurrence = self.recurrence
        normal = recurrence.fresh("n", "vector", words="what the projection takes off")
        nearest = recurrence.fresh("u", "vector")
        recurrence.define(nearest, (as_vector(point) - normal).expression)
        self.inside.append(nearest.expression)
        self.normals.append((normal, nearest, "obtuse", "the angle at a projection"))
        return Vector(nearest.expression)

    def vertex(self, direction: Any) -> Vector:
        vertex: Vector = self.recurrence.fresh("u", "point")
        self.inside.append(vertex.expression)
        self.normals.append((-as_vector(direction), vertex, "vertex", "the linear minimiser"))
        return vertex

    def feasible(self) -> list[Vector]:
        """The constants and sequences that lie in the set, by induction over the steps."""
        points: list[Vector] = self.remember("feasible", self._feasible)
        return points

    def _feasible(self) -> list[Vector]:
        recurrence = self.recurrence
        carried = {
            term: key for key, term in recurrence.carried.items() if type(term) is VectorAtom
        }
        while True:
            known, weights = [*self.inside, *carried], list[sympy.Expr]()
            left = {
                term: rules
                for term, rules in carried.items()
                if all(
                    rule is not None and self._is_mixture(rule, known, weights) for rule in rules
                )
            }
            if left == carried:
                break
            carried = left
        for value in map(self.generic, self.must_be_inside):
            if not self._is_mixture(value, known, weights):
                raise NoProofError("a point that must lie in the set is not shown to")
        for weight in weights:
            recurrence.require(weight, "nonnegative")
        promoted = {rule for _, rule in carried.values()}
        return [Vector(p) for p in known if p in carried or not (p in promoted and p.has(k))]

    def _is_mixture(self, value: sympy.Expr, known: list[Any], weights: list[sympy.Expr]) -> bool:
        """Whether it looks like a convex combination. Its weights must then be shown to be ≥ 0."""
        if value in self.means:
            return self.means[value].expression in known
        definitions = self.recurrence.definitions
        while others := [atom for atom in linear(value) if atom not in known]:
            if not all(atom in definitions for atom in others):
                return False
            terms = linear(value).items()
            value = sympy.Add(*(c * (definitions[a] if a in others else a) for a, c in terms))
        shares = [sympy.factor(self.recurrence.resolved(c)) for c in linear(value).values()]
        probes = (share.xreplace({k: sympy.Integer(n)}) for share in shares for n in (0, 3, 100))
        if sympy.cancel(sympy.Add(*shares) - 1) != 0 or any(probe.is_negative for probe in probes):
            return False
        weights += shares
        return True

    def state_the_set(self, diameter: Any) -> None:
        points, assume = self.feasible(), self.recurrence.assume
        for normal, point, name, words in self.normals:
            for other in points:
                assume(name, normal @ (other.at(j) - point), "<=", 0, words, is_axiom=True)
        for place, point in enumerate(points if diameter is not None else ()):
            for other in points[: place + 1]:
                chord = point - other.at(j)
                assume("diameter", chord @ chord, "<=", diameter**2, "the diameter")

    def over_calls(
        self, steps: sympy.Expr, term: Callable[[Vector, Vector], Any], words: str
    ) -> Any:
        """The sum of `term(point, answer)` over the gradients that the code has been given."""
        total = sympy.Add(*(term(point, answer) for point, answer in self.gradients_given()))
        return self.recurrence.total("S", 0, total, words=words).at(steps)

    def gradients_given(self) -> list[tuple[Vector, Vector]]:
        if any(phase != "loop" for *_, phase in self.asked):
            raise NoProofError("a gradient that is not asked for within a step is not counted")
        return [(point, answer) for point, answer, _ in self.asked]
