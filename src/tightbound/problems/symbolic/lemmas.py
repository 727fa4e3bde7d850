"""Plain vectors, and points of a convex set."""

from collections.abc import Sequence
from typing import Any

import sympy

from tightbound.problems.lemmas import terms, vectors
from tightbound.problems.lemmas.convex_sets import ConvexSets
from tightbound.problems.symbolic.points import PointModel
from tightbound.proofs.terms import Vector


class VectorModel(PointModel):
    can_be_scripted = False

    def prepare(self) -> None:
        self.is_constrained = isinstance(self.given, ConvexSets)

    def _free(self, term: Any) -> Any:
        def declare() -> Any:
            if term == terms.theta:
                return self.weight()
            vector = self.recurrence.constant(term.name, "vector")
            if term == terms.x and isinstance(self.given, ConvexSets) and self.given.x_inside:
                self.inside.append(vector.expression)
            return vector

        return self.remember(term, declare)

    def inputs(self) -> tuple[Any, ...]:
        if not isinstance(self.given, vectors.Directions):
            return super().inputs()
        self.returns = True
        return (1 * self._free(vectors.g),)

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        if isinstance(term, terms.project) and self.is_constrained:
            point = self.recurrence.named(arguments[0])
            return self.remember(("project", point.expression), lambda: self.project(point))
        if term == vectors.direction and isinstance(self.yielded, Vector):
            return self.yielded
        free = (terms.x, terms.y, terms.v, terms.theta, vectors.g)
        if term in free and term in self.given.vocabulary.values():
            return self._free(term)
        return super().term(term, steps, arguments)

    def close(self) -> None:
        self.state_the_set(None)
