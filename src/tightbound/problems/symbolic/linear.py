"""Linear maps, as what their spectra say about inner products."""

from collections.abc import Sequence
from typing import Any

import sympy

from tightbound.problems.dynamics import measures
from tightbound.problems.dynamics.linear import LinearSystem, QuadraticForm
from tightbound.problems.games import measures as of_games
from tightbound.problems.games.bilinear import BilinearGame, least_singular_value
from tightbound.problems.symbolic.points import PointModel
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import Modelled, StandIn
from tightbound.proofs.reading.model import Model
from tightbound.proofs.reading.recurrence import ANY, OTHER
from tightbound.proofs.terms import Vector, as_vector, norm

_a, _b = Vector(ANY), Vector(OTHER)


class SpectralModel(PointModel):
    """A start in an invariant subspace stays there, so that subspace is taken for the space."""

    given: LinearSystem | QuadraticForm

    def prepare(self) -> None:
        self.start = self.recurrence.constant("x0", "vector", text="x_0", latex="x_0")
        self.apply = self.recurrence.function("A", "vector", words="the matrix")

    def inputs(self) -> tuple[Any, ...]:
        if isinstance(self.given, QuadraticForm):
            return StandIn("f", {"grad": self.oracle(self.apply)}), 1 * self.start
        self.can_be_scripted = False
        return StandIn("A", {"MatMult": Modelled(lambda x, /: self.apply(x))}), 1 * self.start

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        given = self.given
        if term in (measures.state_norm, measures.start_norm):
            return norm(self.output(steps) if term == measures.state_norm else self.start)
        if isinstance(given, QuadraticForm):
            if term == measures.least_positive and (given.definite or given.stable_start):
                return self.remember(term, lambda: self._least(term))
        elif term == measures.operator_norm or (
            term == measures.stable_radius and given.stable_start
        ):
            return self.remember(term, lambda: self._radius(term))
        return super().term(term, steps, arguments)

    def _radius(self, term: Any) -> sympy.Expr:
        radius = self.recurrence.scalar("rho", "nonnegative", words=term.words)
        image = self.apply(_a)
        self.recurrence.assume("norm", image @ image, "<=", radius**2 * (_a @ _a), "the norm of A")
        return radius

    def _least(self, term: Any) -> sympy.Expr:
        recurrence, L, image = self.recurrence, self.constants["L"], self.apply(_a)
        least = recurrence.scalar("mu", "nonnegative", words=term.words)
        recurrence.assume("mu_range", least, "<=", L)
        recurrence.assume("above", least * (_a @ _a), "<=", image @ _a, "the least eigenvalue")
        between = (image - least * _a) @ (L * _a - image)
        recurrence.assume("between", 0, "<=", between, "the eigenvalues lie between μ and L")
        return least


class BilinearModel(Model):
    """Both players' vectors lie in one space, if the shorter are padded with zeros."""

    given: BilinearGame

    def prepare(self) -> None:
        recurrence = self.recurrence
        self.starts = [
            recurrence.constant(f"{n}0", "vector", text=f"{n}_0", latex=f"{n}_0") for n in "xy"
        ]
        self.right = recurrence.function("A", "vector", words="the matrix")
        self.left = recurrence.function("At", "vector", text="Aᵀ(@)", latex=r"A^\top(@)")

    def inputs(self) -> tuple[Any, ...]:
        members = {
            "grad": self.oracle(lambda x, y: (self.right(y), self.left(x))),
            "project": self.oracle(lambda x, y: (as_vector(x), as_vector(y))),
        }
        return StandIn("f", members), *(1 * start for start in self.starts)

    def _pair(self, steps: sympy.Expr) -> list[Vector]:
        if steps == 0:
            return self.starts
        if type(self.yielded) is not tuple or len(self.yielded) != 2:
            raise NoProofError("the code does not yield a pair")
        each = zip(self.yielded, self.starts, "xy", strict=True)
        return [self.sequence_of(*player).at(steps) for player in each]

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        if term in (of_games.joint_norm, of_games.joint_start_norm, of_games.gradient_length):
            x, y = self.starts if term == of_games.joint_start_norm else self._pair(steps)
            if term == of_games.gradient_length:
                x, y = self.right(y), self.left(x)
            return sympy.sqrt(x @ x + y @ y)
        if term == least_singular_value and self.given.square:
            scalar = self.recurrence.scalar
            return self.remember(term, lambda: scalar("sigma", "positive", words=term.words))
        return super().term(term, steps, arguments)

    def close(self) -> None:
        assume, L = self.recurrence.assume, self.constants["L"]
        assume("adjoint", _a @ self.right(_b), "==", self.left(_a) @ _b, "the transpose")
        for image in (self.right(_a), self.left(_a)):
            assume("norm", image @ image, "<=", L**2 * (_a @ _a), "the largest singular value")
            if (low := self.remembered.get(least_singular_value)) is not None:
                assume("least", low**2 * (_a @ _a), "<=", image @ image, "the least singular value")
                assume("sigma_range", low, "<=", L)
