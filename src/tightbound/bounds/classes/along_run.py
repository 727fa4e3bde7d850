"""Quantities that proofs build from a whole run: from its outputs, or from what it asked."""

from typing import Any

import numpy as np
from sympy import S

from tightbound.core.arithmetic import Array, as_float, dot, norm, sqrt
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import operator, quantity
from tightbound.core.rounded import Rounded
from tightbound.core.scope import Scope
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.proofs.meanings import meaning


def _queried(run: Trajectory) -> Array:
    """The start and then every point whose gradient has been asked for, one to a row."""
    rows = run.remember("queried", lambda: np.array([run.f.start, *(x for x, _ in run.queries)]))
    return rows[: run.asked[run.steps] + 1]


def _row_dots(a: Array, b: Array) -> Array:
    return dot(a.swapaxes(0, 1), b.swapaxes(0, 1))


def _queried_reach(run: Trajectory) -> Array:
    return norm(as_float(_queried(run) - run.f.minimiser).swapaxes(0, 1)).max(axis=0)


linearised_gaps = quantity(
    "linearised_gaps",
    r"\sum_t \left\langle g_t, x_t - x^* \right\rangle",
    "the sum of the gaps that the tangents at the queried points predict",
    lambda run: _row_dots(run.gradients, _queried(run)[1:] - run.f.minimiser).sum(axis=0),
    size=lambda run: run.asked[run.steps] * run.f.value_size(_queried_reach(run)),
)

wander = quantity(
    "wander",
    r"\max_t \|x_t - x_{\mathrm{last}}\|",
    "how far the start or any output is from the last output",
    lambda run: norm((run.iterates - run.x).swapaxes(0, 1)).max(axis=0),
    size=lambda run: run.f.position_size(run.reach),
)


class _EstimateSequence:
    """Nesterov's Φ after the queries so far: a weighted mean of quadratics of curvature μ.

    The first has the value f(start) at the start, and no slope. Each query adds, with weight
    1/√κ, the lower bound on f that strong convexity gives there.
    """

    def __init__(self, run: Trajectory) -> None:
        constants = run.setup.constants
        if "mu" not in constants:
            raise ClaimError("an estimate sequence needs μ; use SmoothStronglyConvex(L, mu, R)")
        self.run, self.mu, self.points = run, constants["mu"], _queried(run)
        self.slopes = np.concatenate([0 * self.points[:1], run.gradients])
        count = len(self.points)
        self.gaps = run.remember(
            "queried gaps",
            lambda: np.array([run.f.gap(x) for x in (run.f.start, *(x for x, _ in run.queries))]),
        )[:count]
        share = sqrt(self.mu / constants["L"]) + 0 * self.gaps[0]
        kept = np.cumprod([1 + 0 * share, *[1 - share] * (count - 1)], axis=0)[::-1]
        self.weights = np.concatenate([kept[:1], share * kept[1:]])

    def centre(self) -> Array:
        return (self.weights[:, None] * (self.points - self.slopes / self.mu)).sum(axis=0)

    def __call__(self, x: Array) -> Array:
        moves = x - self.points
        models = self.gaps + _row_dots(self.slopes + self.mu * moves / 2, moves)
        return self.run.f.minimum + dot(self.weights, models)

    def size(self, x: Array) -> Array:
        f, reach = self.run.f, _queried_reach(self.run)
        span = f.position_size(reach + f.reach(x))
        return f.value_size(reach) + span * (f.gradient_size(reach) + as_float(self.mu) * span)


@operator(r"\Phi_{T+1}\left(%s\right)", words="the estimate of f built from the T gradients so far")
def estimate(scope: Scope, point: Rounded) -> Rounded:
    """The estimate sequence's latest function, at a point."""
    phi = _EstimateSequence(scope.run)
    blur = norm(np.broadcast_to(point.error, np.shape(point.value)))
    share = scope.allowance + blur / scope.run.f.position_size(0)
    return Rounded(phi(point.value), share * phi.size(point.value))


def _least_estimate(run: Trajectory) -> Array:
    phi = _EstimateSequence(run)
    return phi(phi.centre())


def _least_estimate_size(run: Trajectory) -> Array:
    phi = _EstimateSequence(run)
    return phi.size(phi.centre())


@meaning(linearised_gaps)
def _sum_of_tangents(model: Any, steps: Any) -> Any:
    words = "the sum of the gaps that the tangents predict"
    return model.over_calls(steps, lambda x, g: g @ (x - model.centre), words)


@meaning(estimate)
def _estimate_by_steps(model: Any, steps: Any, point: Any) -> Any:
    """For a point that stays, Φ there is a number that each gradient moves."""
    L, mu = (model.constants.get(role) for role in ("L", "mu"))
    calls = model.gradients_given()
    if not (L and mu and len(calls) == 1 and len(model.parts) == 1) or point.expression.has(
        *steps.free_symbols
    ):
        return None
    (x, g), share, f = calls[0], model.recurrence.power(mu / L, S.Half), model.value
    phi = model.recurrence.sequence("Phi", "number", words="the estimate at the point")
    start, move = point - model.start, point - x
    below = f(x) + g @ move + mu / 2 * (move @ move)
    first = f(model.start) + mu / 2 * (start @ start)
    model.recurrence.carry(phi, first, (1 - share) * phi + share * below)
    return phi.at(steps)


least_estimate = quantity(
    "least_estimate",
    r"\min \Phi_{T+1}",
    "the minimum of the estimate of f built from the T gradients so far",
    _least_estimate,
    size=_least_estimate_size,
)
