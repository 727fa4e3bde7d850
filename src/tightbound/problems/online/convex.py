"""Online convex optimisation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Literal

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, dot, norm, unit
from tightbound.core.claims import Claim
from tightbound.core.draw import Draw
from tightbound.core.errors import unknown
from tightbound.core.estimation import TABLE, Estimator
from tightbound.core.expressions import expression
from tightbound.core.problem import ProblemClass, Rounds
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import positive, vocabulary_of
from tightbound.problems.faults import OF_ONLINE_ORACLES
from tightbound.problems.first_order.estimator import FirstOrderEstimator
from tightbound.problems.first_order.measures import squared_gradients
from tightbound.problems.first_order.tables import Drawn
from tightbound.problems.online import adversaries
from tightbound.problems.online.adversaries import Arena
from tightbound.problems.online.losses import Contrary, Curved
from tightbound.problems.online.rounds import (
    EVERY_ROUND,
    OnlineProblem,
    OnlineRun,
    gap_at_mean_play,
    online_regret,
    squared_partials,
)
from tightbound.problems.online.tabulated import TabulatedLosses, TabulatedRounds
from tightbound.problems.sets import Ball, Box

_SHAPES = ("box", "ball")
_AUDIT_POINTS = 16


class OnlineConvex(ProblemClass, built_in=True):
    """T convex losses with gradients of norm at most G, on a convex set of diameter D.

    An algorithm is a generator `method(f, x, ...)`, as for a fixed function. The start x is the
    first play. `f(x)` and `f.grad(x)` answer for the current round, and yielding the next play ends
    the round. `f.project(x)` is the nearest feasible point, and `f.lmo(g)` a feasible
    point with the least g · x. `f.leader()` is the best feasible point for the rounds so far, this
    one included, and `f.leader(x, step)` for those plus ‖y − x‖²/(2 step). Every play must be
    feasible.

    The measure is `online_regret`. A bound may also use `squared_gradients`, the vector
    `squared_partials`, and `state(name)` for what the method yields as `{"x": x, name: value}`.

    Hazan, "Introduction to online convex optimization", 2016.

    Args:
        G: a bound on the Euclidean norm of every gradient.
        D: the Euclidean diameter of the feasible set.
        shape: confine the set to boxes or to balls. A method that scales each coordinate by
            itself needs a box, where its own projection is the Euclidean one.
        adaptive: the adversary may see each play before it chooses the loss. A witness then shows
            the rounds as they were played.

    >>> from sympy import sqrt, symbols
    >>> from tightbound import Theorem
    >>> from tightbound.algorithms.online import online_gradient_descent
    >>> from tightbound.symbols import T, t
    >>> G, D = symbols("G D", positive=True)
    >>> anytime = Theorem(
    ...     "anytime",
    ...     given=OnlineConvex(G, D),
    ...     algorithm=online_gradient_descent,
    ...     params={"step": D / (G * sqrt(t))},
    ...     measure=online_regret,
    ...     bound=3 * G * D * sqrt(T) / 2,
    ... )
    """

    families = MappingProxyType(
        {
            "periodic linear": adversaries.cycle,
            "zigzag": adversaries.zigzag,
            "spikes": adversaries.spike,
            "opening, cycle and ending": adversaries.cycle_between,
            "raw linear": adversaries.raw,
            "periodic quadratic": adversaries.quadratic,
            "distance": adversaries.distance,
        }
    )
    rounds = MappingProxyType({"raw linear": Rounds("slopes")})
    vocabulary = vocabulary_of(
        online_regret, gap_at_mean_play, squared_gradients, squared_partials, regret=online_regret
    )
    searched = MappingProxyType({"T": (1, 300), "d": (1, 4)})
    inputs = 2
    batched = precise = True
    rational_steps = 30
    faults = OF_ONLINE_ORACLES

    def __init__(
        self,
        G: object,
        D: object,
        *,
        shape: Literal["box", "ball"] | None = None,
        adaptive: bool = False,
    ) -> None:
        super().__init__(G=G, D=D)
        if shape is not None and shape not in _SHAPES:
            raise unknown("shape", shape, _SHAPES)
        self.shapes, self.adaptive = (shape,) if shape else _SHAPES, adaptive
        if adaptive:
            self.families = MappingProxyType({**self.families, "contrary": adversaries.contrary})

    def conditions(self) -> Sequence[sympy.Basic]:
        return positive(self.constants.values())

    def assumptions(self) -> Sequence[str]:
        kind = self.shapes[0] if len(self.shapes) == 1 else "convex set"
        return [
            f"Every point played lies in a {kind} of diameter {self.constants['D']}.",
            f"Every loss is convex, with gradients of norm at most {self.constants['G']} there.",
            *self._adversary(),
        ]

    def _adversary(self) -> Sequence[str]:
        if self.adaptive:
            return ["The adversary sees each play before it chooses the loss."]
        return ["The adversary fixes all losses in advance."]

    def build(self, family: str, draw: Draw, **constants: Array) -> OnlineProblem:
        if family in self.extra_families:
            tables = Drawn(draw, self._rounds.tabulated({}, draw.steps), constants)
            return self._rounds.from_tables(tables)
        return self._problem(family, self._arena(draw, **constants))

    @property
    def _rounds(self) -> TabulatedRounds:
        return TabulatedRounds(
            self.constants, len(self.shapes) == 1 or type(self) is not OnlineConvex
        )

    @property
    def extra_families(self) -> Sequence[str]:  # type: ignore[override]
        return [TABLE] * self._rounds.has_tables

    def estimator(self, claim: Claim) -> Estimator:
        if type(self) is not OnlineConvex:
            return super().estimator(claim)
        return FirstOrderEstimator(self._rounds, claim, unwrapped=[online_regret])

    def _arena(self, draw: Draw, G: Array, D: Array) -> Arena:
        d = draw.size("d", 1, 4)
        G, D = G * draw.constant(1), D * draw.constant(1)
        centre = D * draw.signed("shift", 100, d)
        if draw.choice("shape", self.shapes) == "ball":
            return Arena(draw, Ball(centre, D / 2), centre, G, D)
        half = D / 2 * unit(draw.scale("sides", 0.01, 1, d))
        return Arena(draw, Box(centre - half, centre + half), centre, G, D)

    def _problem(self, family: str, arena: Arena) -> OnlineProblem:
        start = arena.points("start", 1)[0]
        return OnlineProblem(arena.feasible, start, self.families[family](arena))

    def run(self, setup: Setup) -> OnlineRun:
        return OnlineRun(setup)

    def audit(self, run: Run) -> Iterable[str]:
        assert isinstance(run, OnlineRun)
        if isinstance(tabulated := run.instance.adversary, TabulatedLosses):
            tabulated.total.tables.check()
            return
        G, D, mu = (float(run.setup.constants.get(role, 0)) for role in ("G", "D", "mu"))
        problem, losses, near = run.instance, run.losses, 1e-9 * run.extent
        noise = np.random.default_rng(0).standard_normal((_AUDIT_POINTS, len(problem.start)))
        best = losses.best(problem.feasible)
        points = [best, *(problem.project(problem.start + D * side) for side in (*noise, *-noise))]
        if max(problem.feasible.violation(x) for x in (problem.start, best)) > near:
            yield "the start or the best point is not feasible"
        if max(norm(x - y) for x in points for y in points) > D + near:
            yield "two feasible points are more than D apart"
        each_round = [np.repeat(x[:, None], run.steps, axis=1) for x in points]
        values = [losses.value(EVERY_ROUND, x) for x in each_round]
        for k, x in enumerate(each_round):
            g = losses.grad(EVERY_ROUND, x)
            if (norm(g) > G * (1 + near / D)).any():
                yield "a gradient is longer than G"
            way = each_round[k - 1] - x
            if (values[k] + dot(g + mu / 2 * way, way) > values[k - 1] + G * near).any():
                yield "a loss dips below one of its tangents, or curves less than it should"
            if values[k].sum() < values[0].sum() - run.steps * G * near:
                yield "a feasible point beats the best one"

    def describe(self, run: Run) -> Mapping[str, object]:
        problem: OnlineProblem = run.instance
        losses, shown = problem.adversary, {**problem.feasible.describe(), "start": problem.start}
        if isinstance(run, OnlineRun):
            losses, shown["plays, a row for each round"] = run.losses, run.plays.T
        if isinstance(losses, Contrary):  # the method failed, so there is no transcript
            return shown
        best = as_float(losses.best(problem.feasible))
        return {**shown, **losses.describe(), "best fixed point": best}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 2 * (steps + 1) * sizes.get("d", 1)


class OnlineStronglyConvex(OnlineConvex, built_in=True):
    """The game of `OnlineConvex`, where every loss is μ-strongly convex. That needs μD ≤ 2G.

    The families add a parabola, of any curvature from μ to 2G/D, to that class's linear losses.

    >>> print(OnlineStronglyConvex(G=1, D=1, mu=2).assumptions()[-1])
    Every loss is 2-strongly convex.
    """

    def __init__(
        self,
        G: object,
        D: object,
        mu: object,
        *,
        shape: Literal["box", "ball"] | None = None,
        adaptive: bool = False,
    ) -> None:
        super().__init__(G, D, shape=shape, adaptive=adaptive)
        self.constants["mu"] = expression(mu, "mu")
        curved = (adversaries.quadratic, adversaries.distance)
        self.families = MappingProxyType(
            {name: make for name, make in self.families.items() if make not in curved}
        )

    def conditions(self) -> Sequence[sympy.Basic]:
        G, D, mu = self.constants.values()
        return [*super().conditions(), sympy.Le(mu, 2 * G / D, evaluate=False)]

    def assumptions(self) -> Sequence[str]:
        return [*super().assumptions(), f"Every loss is {self.constants['mu']}-strongly convex."]

    def build(self, family: str, draw: Draw, **constants: Array) -> OnlineProblem:
        arena, mu = self._arena(draw, constants["G"], constants["D"]), constants["mu"]
        curvature = mu + (2 * arena.G / arena.D - mu) * draw.fraction("curvature", simplest=0)
        # No feasible point is more than D/2 from the centre.
        problem = self._problem(family, replace(arena, G=arena.G - curvature * arena.D / 2))
        bend, linear = partial(Curved, centre=arena.centre, curvature=curvature), problem.adversary
        if isinstance(linear, Contrary):
            return replace(problem, adversary=replace(linear, bend=bend))
        return replace(problem, adversary=bend(linear))  # type: ignore[arg-type]
