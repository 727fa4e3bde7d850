"""Noise of which only a moment below the second is limited."""

from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, divide, norm, power
from tightbound.core.draw import Draw
from tightbound.core.expressions import expression
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import draw_direction
from tightbound.problems.stochastic import noise
from tightbound.problems.stochastic.classes import TOLERANCE, RandomOracle
from tightbound.problems.stochastic.noise import Noise, with_noise
from tightbound.problems.stochastic.run import StochasticRun


def _spikes(draw: Draw, f: Objective, sigma: Array, p: Array, kind: str) -> Noise:
    """A rare error of any size. Laws with two or three atoms are the extreme ones."""
    # Not `draw.skew`, which stops at what a sample can show: a spike that never comes does most
    # harm here, by the drift that makes up for it.
    rare = 1 / (1 + draw.scale("odds against a spike", 1, 1e6))
    one = draw.constant(1)
    if kind == "symmetric":
        chances, sizes = np.array([rare / 2, rare / 2, 1 - rare]), np.array([one, -one, 0 * one])
    else:
        chances, sizes = np.array([rare, 1 - rare]), np.array([one, -rare / (1 - rare)])
    sizes = sizes * sigma / power((chances * power(abs(sizes), p)).sum(axis=0), 1 / p)

    fixed = (
        {} if kind == "masking" else {"e": draw_direction(draw, "noise_direction", len(f.start))}
    )

    def answer(x: Array, outcome: Array) -> Array:
        g = f.grad(x)
        direction = fixed["e"] if fixed else divide(g, np.maximum(norm(g), -sizes[1]))
        return g + sum((outcome == k) * size for k, size in enumerate(sizes)) * direction

    words = "∇f(x) + ξᵢ·e with probability πᵢ" + ", where e = ∇f(x)/max(‖∇f(x)‖, −ξ₂)" * (not fixed)
    return noise.finite(chances, answer, words, ξ=sizes, π=chances, **fixed)


class HeavyTailed(RandomOracle, built_in=True):
    """The same functions, where `f.grad(x)` is a subgradient plus noise ξ with E‖ξ‖ᵖ ≤ σᵖ.

    The noise has mean zero. It is a rare spike, on one side or on both, whose variance grows
    without limit as it gets rarer. One kind lies along the gradient, so that the usual answer is 0.

    Args:
        functions: a class such as SmoothConvex(L, R).
        sigma: the limit on the p-th root of that moment.
        p: at least 1. Below 2 the tails are heavy.

    >>> from tightbound.problems import SmoothConvex
    >>> print(HeavyTailed(SmoothConvex(L=1, R=2), sigma=3, p=1.5).assumptions()[-1])
    The oracle's answer v at x has a subgradient at x as its mean, and E‖v − E v‖^(3/2) ≤ (3)^(3/2).
    """

    def __init__(self, functions: FunctionClass, sigma: object, p: object) -> None:
        super().__init__(functions)
        self.constants |= {"sigma": expression(sigma, "sigma"), "p": expression(p, "p")}

    def conditions(self) -> Sequence[sympy.Basic]:
        sigma, p = self.constants["sigma"], self.constants["p"]
        limits = sympy.Ge(sigma, 0, evaluate=False), sympy.Ge(p, 1, evaluate=False)
        return [*super().conditions(), *limits]

    def oracle_promise(self) -> str:
        sigma, p = self.constants["sigma"], self.constants["p"]
        limit = f"E‖v − E v‖^({p}) ≤ ({sigma})^({p})"
        return f"The oracle's answer v at x has a subgradient at x as its mean, and {limit}."

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        sigma, p = (constants.pop(role) * draw.constant(1) for role in ("sigma", "p"))
        f = self.functions.build(family, draw, **constants)
        kind = draw.choice("noise", ("none", "one-sided", "symmetric", "masking"))
        if kind == "none":
            return with_noise(f, noise.noiseless(draw, f))
        sigma = sigma * draw.fraction("noise_share")
        return with_noise(f, _spikes(draw, f, sigma, p, kind))

    def limit_breaches(self, run: StochasticRun, x: Array) -> Iterator[str]:
        sigma, p, g = run.setup.constants["sigma"], run.setup.constants["p"], run.f.grad(x)
        moment = run.f.noise.mean(x, lambda v: norm(v - g) ** p) ** (1 / p)
        if moment > sigma + TOLERANCE * (sigma + norm(g)):
            yield "the noise's p-th moment is over the limit"

    def __repr__(self) -> str:
        sigma, p = self.constants["sigma"], self.constants["p"]
        return f"HeavyTailed({self.functions!r}, {sigma}, {p})"
