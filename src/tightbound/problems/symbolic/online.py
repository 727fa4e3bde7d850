"""Online convex optimisation, against any one point of the set."""

from collections.abc import Sequence
from typing import Any

import sympy

from tightbound.problems.first_order.measures import squared_gradients
from tightbound.problems.online.rounds import online_regret
from tightbound.problems.symbolic.points import PointModel
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import StandIn
from tightbound.proofs.terms import NumberAtom, Vector, k


class OnlineModel(PointModel):
    is_constrained = True

    def prepare(self) -> None:
        if self.constants.keys() - {"mu"} != {"G", "D"}:
            raise NoProofError(f"the class {self.given!r} is not modelled")
        self.declare_points("the best fixed point")

    def inputs(self) -> tuple[Any, ...]:
        methods = {"grad": self._gradient, "project": self.project, "lmo": self.vertex}
        members = {name: self.oracle(method) for name, method in methods.items()}
        return StandIn("f", members), 1 * self.start

    def _gradient(self, point: Any) -> Vector:
        self.within_steps("a gradient")
        slope: Vector = self.recurrence.fresh(
            "g", "vector", words="the loss's gradient at the play"
        )
        self.asked.append((self.recurrence.named(point), slope, "loop"))
        return slope

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        if term == squared_gradients:
            return self.over_calls(steps, lambda x, g: g @ g, "the sum of ‖g‖² so far")
        if term == online_regret and self.has_algorithm:
            self.at_horizon(steps, "the regret")  # the best fixed point was then another
            looks = {"text": "Regret_@", "latex": r"\mathrm{Regret}_{@}"}
            return self.recurrence.total("regret", 0, self._excess(), **looks).at(steps)
        return super().term(term, steps, arguments)

    def _excess(self) -> sympy.Expr:
        def declare() -> sympy.Expr:
            words = "the loss of the point played in this round, less that of x*"
            label = self.recurrence.declare("r", "number", "step", words=words)
            self.recurrence.within_step.add(label.name)
            return NumberAtom(label, k)

        return self.remember("excess", declare)

    def close(self) -> None:
        if not self.has_algorithm:
            raise NoProofError("an online claim without an algorithm is not modelled")
        play, assume = self.output(k), self.recurrence.assume
        self.must_be_inside.append(play)
        for point, slope, _ in self.asked:
            if point.expression != play.expression:
                raise NoProofError("a gradient at another point than the play is not modelled")
            way = play - self.centre
            if "mu" in self.constants:
                limit = slope @ way - self.constants["mu"] / 2 * (way @ way)
                assume("convex", self._excess(), "<=", limit, "strong convexity")
            else:
                assume("convex", self._excess(), "<=", slope @ way, "convexity")
            assume("bounded", slope @ slope, "<=", self.constants["G"] ** 2, "bounded gradient")
        self.state_the_set(self.constants["D"])
