"""Runs an online method against a sequence of convex losses, and measures its regret."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tightbound.core.arithmetic import Array, as_float, norm
from tightbound.core.errors import NotOfferedError, UnusableOutputError
from tightbound.core.quantity import quantity
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Setup
from tightbound.problems.first_order.trajectory import RecordingOracle, Trajectory
from tightbound.problems.online.losses import Contrary, Feasible, Losses, linear_minimiser

EVERY_ROUND = slice(None)


@dataclass(frozen=True)
class OnlineProblem:
    feasible: Feasible
    start: Array
    adversary: Losses | Contrary
    points: Array | None = None  # what is played where there is no algorithm

    def project(self, x: Array) -> Array:
        return self.feasible.project(x)


class RoundOracle(RecordingOracle):
    """This round's loss."""

    _run: "OnlineRun"

    def __call__(self, x: Array) -> Array:
        losses, t = self._round()
        return losses.value(t, self._run.point(x, "asked for the value at"))

    value = __call__

    def hessian(self, x: Array) -> Array:
        raise UnusableOutputError("an online loss offers no Hessian; use f(x) and f.grad(x)")

    def lmo(self, g: Array) -> Array:
        direction = self._run.point(g, "asked for the minimiser along")
        return linear_minimiser(self._run.instance.feasible, direction)

    def leader(self, x: Array = None, step: Array = None) -> Array:
        run = self._run
        if isinstance(losses := run.instance.adversary, Contrary):
            raise NotOfferedError("the leader")
        x = None if x is None else run.point(x, "asked for the leader near")
        return losses.leader(len(run.outputs), run.instance.feasible, x, step).copy()

    def _answer(self, x: Array) -> Array:
        losses, t = self._round()
        return losses.grad(t, x)

    def _round(self) -> tuple[Losses, int]:
        adversary, plays = self._run.instance.adversary, self._run.outputs
        if isinstance(adversary, Contrary):
            return adversary.against(plays[-1][:, None]), 0
        return adversary, len(plays) - 1


class OnlineRun(Trajectory):
    """Round t is played at `outputs[t - 1]`, so the last point yielded is never charged."""

    instance: OnlineProblem

    oracle = RoundOracle

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, self.oracle)
        if not self.is_trusted:
            self._check_feasible()

    @cached_property
    def plays(self) -> Array:
        if self.setup.algorithm is None and self.instance.points is not None:
            return self.instance.points
        return self.iterates[: self.steps].swapaxes(0, 1)

    @cached_property
    def losses(self) -> Losses:
        adversary = self.instance.adversary
        return adversary.against(self.plays) if isinstance(adversary, Contrary) else adversary

    @property
    def diameter(self) -> Array:
        return as_float(self.setup.constants["D"])

    @property
    def extent(self) -> Array:
        """How far from the origin a feasible point can be."""
        return norm(as_float(self.instance.start)) + self.diameter

    def regret_of(self, plays: Array) -> Array:
        best = self.losses.best(self.instance.feasible)[:, None]
        excess = self.losses.value(EVERY_ROUND, plays) - self.losses.value(EVERY_ROUND, best)
        return excess.sum(axis=0)

    def _check_feasible(self) -> None:
        # Outside the set a loss can be below its minimum, which would reward a dropped projection.
        slack = ROUNDING * self.eps * (self.steps + 1) * self.extent
        feasible, ndim = self.instance.feasible, self.instance.start.ndim
        each_round = {k: v[:, None] for k, v in vars(feasible).items() if np.ndim(v) == ndim}
        (late, *_) = np.nonzero(replace(feasible, **each_round).violation(self.plays) > slack)
        if len(late):
            raise UnusableOutputError(
                f"the point played in round {late[0] + 1} is outside the feasible set; "
                "yield f.project(x)"
            )


def _spread(run: OnlineRun) -> Array:
    """No round can cost more than this against any feasible point."""
    return as_float(run.setup.constants["G"]) * run.diameter


def _round_size(run: OnlineRun) -> Array:
    return as_float(run.setup.constants["G"]) * run.extent


def _at_mean(run: OnlineRun) -> Array:
    mean = run.plays.sum(axis=1, keepdims=True) / run.steps
    return run.regret_of(np.broadcast_to(mean, run.plays.shape)) / run.steps


def _squared_partials(run: OnlineRun) -> Array:
    return (run.gradients**2).sum(axis=0)


online_regret = quantity(
    "online_regret",
    r"\mathrm{Regret}_T",
    "the total loss of the points played, less that of the best fixed point in hindsight",
    lambda run: run.regret_of(run.plays),
    size=lambda run: run.steps * _round_size(run),
    at_least=lambda run: -run.steps * _spread(run),
    at_most=lambda run: run.steps * _spread(run),
)
gap_at_mean_play = quantity(
    "gap_at_mean_play",
    r"\ell(\bar{x}) - \ell^*",
    "the average loss at the mean of the points played, above its minimum",
    _at_mean,
    size=_round_size,
    at_most=_spread,
)
squared_partials = quantity(
    "squared_partials",
    r"\sum_t g_t^2",
    "for each coordinate, the sum of the squares of the gradients that the method was given",
    _squared_partials,
)
