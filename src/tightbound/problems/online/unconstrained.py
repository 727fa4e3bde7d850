"""Online learning on the whole space, against a comparator whose norm the method is not told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import NotOfferedError
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import positive
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.online import adversaries
from tightbound.problems.online.adversaries import Arena
from tightbound.problems.online.convex import OnlineConvex
from tightbound.problems.online.losses import Contrary, Distance
from tightbound.problems.online.rounds import EVERY_ROUND, OnlineProblem, OnlineRun, RoundOracle
from tightbound.problems.sets import Ball, Box


class _FreeOracle(RoundOracle):
    """The instance's set holds the comparators, so it stays hidden."""

    def project(self, x: Array) -> Array:
        return self._run.point(x, "asked to project").copy()

    def bounds(self) -> None:
        return None

    def lmo(self, g: Array) -> Array:
        raise NotOfferedError("a linear minimiser")

    def leader(self, x: Array = None, step: Array = None) -> Array:
        run = self._run
        if x is None or isinstance(losses := run.instance.adversary, Contrary):
            raise NotOfferedError("the leader")
        x = run.point(x, "asked for the leader near")
        return losses.leader(len(run.outputs), Box(-np.inf, np.inf), x, step)


class _FreeRun(OnlineRun):
    oracle = _FreeOracle

    @property
    def diameter(self) -> Array:
        return np.inf

    @property
    def extent(self) -> Array:
        played = norm(as_float(self.plays)).max(axis=0, initial=0)
        losses = self.losses
        far = norm(as_float(losses.centre)) if isinstance(losses, Distance) else 0
        return played + far + as_float(self.setup.constants["U"])

    def _check_feasible(self) -> None:
        """Every point is."""


def _distance(arena: Arena) -> Distance:
    """Its minimiser may lie far beyond the comparators, or far within."""
    losses = adversaries.distance(arena)
    return replace(losses, centre=losses.centre * arena.draw.scale("reach", 1e-3, 1e3))


class OnlineUnconstrained(ProblemClass, built_in=True):
    """T convex losses with gradients of norm at most G, on the whole space, from the origin.

    An algorithm is as for `OnlineConvex`, and may play any point. `online_regret` is against the
    best comparator of norm at most U. So a bound for every u is stated with U for ‖u‖, and a
    parameter-free method is one that does not name U. U = 0 gives the regret at the origin.

    Args:
        G: a bound on the Euclidean norm of every gradient.
        U: a bound on the norm of the comparator.
        adaptive: the adversary may see each play before it chooses the loss.

    >>> print(OnlineUnconstrained(G=1, U=2).assumptions()[0])
    Any point may be played, and the first is 0. The comparator has norm at most 2.
    """

    rounds, vocabulary = OnlineConvex.rounds, OnlineConvex.vocabulary
    searched = OnlineConvex.searched
    inputs = 2
    batched = precise = True
    faults = OF_ORACLES

    def __init__(self, G: object, U: object, *, adaptive: bool = False) -> None:
        super().__init__(G=G, U=U)
        self._bounded = OnlineConvex(G, 1, adaptive=adaptive)
        families = {**self._bounded.families, "distance": _distance}
        del families["periodic quadratic"]  # its gradients grow without limit
        self.families = MappingProxyType(families)

    def conditions(self) -> Sequence[sympy.Basic]:
        return [*positive([self.constants["G"]]), sympy.Ge(self.constants["U"], 0, evaluate=False)]

    def assumptions(self) -> Sequence[str]:
        G, U = self.constants.values()
        return [
            f"Any point may be played, and the first is 0. The comparator has norm at most {U}.",
            f"Every loss is convex, with gradients of norm at most {G}.",
            self._bounded.assumptions()[-1],
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> OnlineProblem:
        origin = draw.constant(0, draw.size("d", 1, 4))
        G, U = (constants[role] * draw.constant(1) for role in ("G", "U"))
        arena = Arena(draw, Ball(origin, U), origin, G, 2 * U)
        return OnlineProblem(arena.feasible, origin, self.families[family](arena))

    def run(self, setup: Setup) -> OnlineRun:
        return _FreeRun(setup)

    def audit(self, run: Run) -> Iterator[str]:
        assert isinstance(run, OnlineRun)
        G, U = (float(run.setup.constants[role]) * (1 + 1e-9) for role in ("G", "U"))
        if norm(run.losses.best(run.instance.feasible)) > U:
            yield "the comparator is longer than U"
        if (norm(run.losses.grad(EVERY_ROUND, run.plays)) > G).any():
            yield "a gradient is longer than G"

    def describe(self, run: Run) -> Mapping[str, object]:
        names = {"best fixed point": "comparator"}
        shown = self._bounded.describe(run).items()
        return {names.get(k, k): v for k, v in shown if k not in run.instance.feasible.describe()}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return self._bounded.cost(steps, sizes)
