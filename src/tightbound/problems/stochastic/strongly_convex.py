"""Strongly convex functions, smooth or not, with a random oracle."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, dot, norm, sqrt
from tightbound.core.draw import Draw
from tightbound.core.quantity import quantity
from tightbound.pep.conditions import Condition, Interpolation
from tightbound.problems.constants import chosen_names, vocabulary_of
from tightbound.problems.first_order import lipschitz_convex
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.interpolations import strongly_convex
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_start
from tightbound.problems.stochastic import chains, noise
from tightbound.problems.stochastic.classes import TOLERANCE, RandomOracle
from tightbound.problems.stochastic.noise import with_noise
from tightbound.problems.stochastic.run import StochasticRun

NOISES = ("none", "two-point")


def flat(draw: Draw) -> Shape:
    start = draw_start(draw, draw.size("d", 1, 3))
    return Shape(lambda u: 0 * u[0], lambda u: 0 * u, start, "0")


class _StronglyConvex(FunctionClass, built_in=True):
    """μ‖x − x*‖²/2 plus a Lipschitz convex function with the same minimiser."""

    families = MappingProxyType(
        {
            "quadratic": flat,
            **lipschitz_convex.FAMILIES,
            "relay": chains.relay,
            "staircase": chains.staircase,
        }
    )

    interpolation = Interpolation(
        "strongly convex",
        [Condition("f is {mu}-strongly convex, and need not be differentiable.", strongly_convex)],
    )

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        kinked = super().shape(family, draw)
        if family == "quadratic":
            weight, formula, numbers = draw.constant(0), "‖u‖²/2", {}
        else:
            weight = draw.scale("weight", 1e-2, 1e2)
            formula, numbers = f"‖u‖²/2 + w · {kinked.formula}", {"w": weight, **kinked.numbers}
        return Shape(
            value=lambda u: dot(u, u) / 2 + weight * kinked.value(u),
            grad=lambda u: u + weight * kinked.grad(u),
            start=kinked.start,
            formula=formula,
            numbers=numbers,
            slope=weight * np.maximum(kinked.slope, draw.constant(1)),  # the kinked part's largest
        )

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        return super().build(family, draw, L=constants["mu"], **constants)


def _longest_gradient(run: StochasticRun) -> Array:
    def compute() -> Array:
        asked, is_exact = run.queries[: run.asked[run.steps]], len(run.f.noise.law) == 1
        gradients = [run.f.grad(run.x), *(g if is_exact else run.f.grad(x) for x, g in asked)]
        return sqrt(np.max([dot(g, g) for g in gradients], axis=0))

    return run.remember(("longest gradient", run.steps), compute)


def _moment_limit(run: StochasticRun) -> Array:
    return _longest_gradient(run) if run.is_certain else run.f.noise.limit


longest_gradient = quantity(
    "longest_gradient",
    r"\max_t \|\nabla f(x_t)\|",
    "the longest true gradient at the points asked about, and at the last output",
    _longest_gradient,
    size=lambda run: run.f.gradient_size(run.reach),
)
moment_limit = quantity(
    "rho",
    r"\rho",
    "a limit on √E‖v‖² at every point that the method asks about, and at its last output; "
    "with no noise, the longest gradient at those points",
    _moment_limit,
    size=lambda run: run.f.gradient_size(run.reach),
    at_least=_moment_limit,
    at_most=_moment_limit,
)


class NoisyStronglyConvex(RandomOracle, built_in=True):
    """μ-strongly convex functions, smooth or not, where `f.grad(x)` is a noisy subgradient.

    Such gradients grow without limit, so no ρ gives E‖v‖² ≤ ρ² everywhere. A claim uses the
    quantity `moment_limit` (`rho` in text), which is such a limit wherever the method goes.
    Where nothing is random it is the longest gradient met. Otherwise it is fixed beforehand, and
    holds on a ball that steps of at most 1/μ cannot leave; an instance on which the method meets
    a longer gradient does not count.

    Rakhlin, Shamir and Sridharan, "Making gradient descent optimal for strongly convex stochastic
    optimization", 2012.

    Args:
        noises: the kinds to try, of "none" and "two-point".

    >>> print(NoisyStronglyConvex(mu=1, R=2).assumptions()[0])
    f is 1-strongly convex, and need not be differentiable.
    """

    def __init__(self, mu: object, R: object, *, noises: Sequence[str] = NOISES) -> None:
        super().__init__(_StronglyConvex(mu=mu, R=R))
        self.noises = chosen_names("noise", noises, NOISES)
        self.vocabulary = vocabulary_of(self.vocabulary, moment_limit)

    def conditions(self) -> Sequence[sympy.Basic]:
        return [*super().conditions(), longest_gradient <= moment_limit, moment_limit > 0]

    def oracle_promise(self) -> str:
        return (
            "The oracle's answer v at x has a subgradient at x as its mean, and E‖v‖² ≤ ρ² at "
            "the points that the method visits."
        )

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        f = self.functions.build(family, draw, **constants)
        is_noisy = draw.choice("noise", self.noises) != "none"
        # A step moves u towards −(the kinked part's slope + the error), so it stays in the ball.
        weight, error = f.shape.slope, draw.scale("largest_error", 1e-2, 1e2) if is_noisy else 0
        ball = np.maximum(weight + error, norm(f.shape.start))
        limit = f.steepness * (ball + weight)
        if not is_noisy:
            return with_noise(f, replace(noise.noiseless(draw, f), limit=limit))
        most = f.steepness * error / draw.skew("skew")
        two_point = noise.two_point(
            draw,
            f,
            lambda g: np.minimum(most, noise.room(limit, g)),
            ", where σ² is ρ² − ‖∇f(x)‖², kept between 0 and σ_max²",
            ρ=limit,
            σ_max=most,
        )
        return with_noise(f, replace(two_point, limit=limit))

    def limit_breaches(self, run: StochasticRun, x: Array) -> Iterator[str]:
        f = run.f
        limit = max(f.noise.limit, norm(f.grad(x)))
        if np.sqrt(f.noise.mean(x, lambda v: dot(v, v))) > limit * (1 + TOLERANCE):
            yield "the oracle's second moment is over the limit"

    def __repr__(self) -> str:
        return f"NoisyStronglyConvex({self.constants['mu']}, {self.constants['R']})"
