"""How an oracle's answer depends on chance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from tightbound.core.arithmetic import Array, as_float, indices, sqrt
from tightbound.core.draw import Draw
from tightbound.problems.first_order.blur import Changed
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import draw_direction
from tightbound.problems.matrices import draw_axis

Answer: TypeAlias = Callable[[Array, Any], Array]  # from the point and the outcome
Spread: TypeAlias = Callable[[Array], Array]  # the noise's root mean square, from the gradient


@dataclass(frozen=True)
class Noise:
    """Each call draws an outcome, independently of all before it, and answers according to it."""

    answer: Answer
    sample: Callable[[np.random.Generator], Any]
    # Probabilities with their outcomes. Where outcomes are continuous, a few that give the
    # answer the same mean and second moment; none if there are no such few.
    law: Sequence[tuple[Array, Any]]
    words: str
    numbers: Mapping[str, Array] = field(default_factory=dict)  # those that the words name
    is_finite: bool = False  # whether the law lists every outcome
    limit: Array = None  # noise is added only as far as √E‖v‖² stays within it

    def mean(self, x: Array, of: Callable[[Array], Array] = lambda v: v) -> Array:
        """The expectation of the answer at x, or of a quadratic function of it."""
        return sum(chance * of(self.answer(x, outcome)) for chance, outcome in self.law)

    def describe(self) -> Mapping[str, object]:
        return {"oracle": self.words, **self.numbers}


def with_noise(f: Objective, noise: Noise) -> Objective:
    """The function, with the oracle through which a method sees it."""
    return f.carrying(noise=noise, term_grad=noise.answer)


def finite(chances: Array, answer: Answer, words: str, **numbers: Array) -> Noise:
    """Noise whose outcomes are 0, 1, ..., with these probabilities."""
    edges = np.cumsum(as_float(chances), axis=0)[:-1]

    def sample(rng: np.random.Generator) -> Array:
        return np.add.reduce(rng.random(edges.shape[1:]) >= edges) if len(edges) else 0

    law = [(chance, outcome) for outcome, chance in enumerate(chances)]
    return Noise(answer, sample, law, words, numbers, is_finite=True)


def noiseless(draw: Draw, f: Objective) -> Noise:
    return finite(draw.constant(1, 1), lambda x, _: f.grad(x), "∇f(x), with no noise")


def two_point(draw: Draw, f: Objective, spread: Spread, words: str, **numbers: Array) -> Noise:
    """Along one direction, a rare large error against a common small one."""
    skew, direction = draw.skew("skew"), draw_direction(draw, "noise_direction", len(f.start))
    rare = 1 / (1 + skew**2)

    def answer(x: Array, outcome: Array) -> Array:
        g = f.grad(x)
        return g + spread(g) * np.where(outcome == 0, skew, -1 / skew) * direction

    words = f"∇f(x) + k·σ·e with probability 1/(1 + k²), else ∇f(x) − σ·e/k{words}"
    return finite(np.array([rare, 1 - rare]), answer, words, k=skew, e=direction, **numbers)


def gaussian(draw: Draw, f: Objective, sigma: Array) -> Noise:
    shape, d = np.shape(f.start), len(f.start)
    root = np.sqrt(d)

    def outcome(k: int) -> tuple[Array, Array]:
        return draw.constant(1) / (2 * d), (-1) ** k * draw_axis(draw, d, k // 2)

    return Noise(
        answer=lambda x, w: f.grad(x) + sigma * w,
        sample=lambda rng: draw.arithmetic.convert(rng.standard_normal(shape) / root),
        law=Changed(range(2 * d), outcome),
        words="∇f(x) + σ·w, with w drawn from N(0, I/d)",
        numbers={"σ": sigma},
    )


def one_coordinate(draw: Draw, f: Objective, factor: int) -> Noise:
    d = len(f.start)
    return finite(
        draw.constant(1, d) / d,
        lambda x, j: factor * f.grad(x) * (indices(x) == j),
        f"{factor} · ∂ⱼf(x) · eⱼ, with j uniform",
    )


def room(limit: Array, g: Array) -> Array:
    """The most noise that keeps the answer's root mean square within `limit`."""
    return sqrt(np.maximum(limit**2 - (g * g).sum(axis=0), 0 * limit))
