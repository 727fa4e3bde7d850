"""Gradient descent without convexity: stationary points and saddles."""

from sympy import Max, Symbol, pi, sqrt

from tightbound import AtLeast, AtMost, Part, Theorem, with_probability
from tightbound.algorithms.descent import gradient_descent
from tightbound.problems import (
    QuadraticForm,
    Smooth,
    StrictSaddle,
    best,
    first,
    gap,
    gradient_norm,
    saddle_distance,
)
from tightbound.problems.dynamics import (
    farthest,
    least_negative,
    least_positive,
    negative_part,
    start_norm,
    state_norm,
)
from tightbound.symbols import L, R, T, gamma

h = Symbol("h", positive=True)
sigma = Symbol("sigma", positive=True)

_shrinks = AtMost(state_norm, (1 - h * least_positive / L) ** T * start_norm)

minimum = Theorem(
    "gd.quadratic.minimum",
    title="Gradient descent finds the strict minimum of a quadratic form",
    source="Lecture 8, Lemma 2.3",
    given=QuadraticForm(L, definite=True),
    algorithm=gradient_descent,
    params={"step": h / L},
    ranges={h: (0, 1)},
    claim=_shrinks,
)

stable_set = Theorem(
    "gd.quadratic.stable-set",
    title="Only starts of positive curvature lead to a quadratic's saddle",
    source="Lecture 8, Lemma 3.1",
    given=QuadraticForm(L),
    algorithm=gradient_descent,
    params={"step": h / L},
    ranges={h: (0, 1)},
    claim={
        "if": Part(_shrinks, given=QuadraticForm(L, stable_start=True)),
        "only-if": AtLeast(
            state_norm, (1 + h * least_negative / L) ** T * negative_part, where=negative_part > 0
        ),
    },
)

stationary = Theorem(
    "gd.stationary",
    title="Gradient descent visits a nearly stationary point",
    source="Lecture 8, Theorem 3.3",
    given=Smooth(L, R),
    algorithm=gradient_descent,
    params={"step": 1 / L},
    measure=gradient_norm.of(best) ** 2,
    bound=2 * L * gap.of(first) / (T + 1),
    notes="The notes say quadratic, but the proof needs only smoothness and a minimum. "
    "The start counts as a visit.",
)

# A Gaussian start falls in a slab of width 2R with at most this probability.
_slab = 2 * R / (sigma * sqrt(2 * pi))
_NEEDS_DENSITY = (
    "The start needs a density: an atomless law may lie wholly in the stable set. "
    "The probability of staying near the saddle is bounded here by a term that tends to 0. "
    "Sampling can refute that, but cannot confirm a probability of exactly 0."
)

quadratic_avoids_saddle = Theorem(
    "gd.quadratic.avoids-saddle",
    title="From a random start, gradient descent leaves a quadratic's saddle",
    source="Lecture 8, Lemma 3.2",
    given=StrictSaddle(L, gamma, R, sigma, quadratic=True),
    algorithm=gradient_descent,
    params={"step": h / L},
    ranges={h: (0, 1)},
    searched={gamma: (0.1, 10), L: (0.1, 10), R: (0.1, 10), sigma: (0.1, 10)},
    claim=AtLeast(saddle_distance, R),
    holds=with_probability(Max(0, 1 - _slab / (1 + h * gamma / L) ** T)),
    notes=_NEEDS_DENSITY,
)

avoids_saddle = quadratic_avoids_saddle.replace(
    id="gd.avoids-saddle",
    title="From a random start, gradient descent leaves a strict saddle",
    source="Lecture 8, Theorem 3.4",
    given=StrictSaddle(L, gamma, R, sigma),
    claim=AtLeast(farthest, R),
    holds=with_probability(Max(0, 1 - _slab / (1 + h * gamma / (2 * L)) ** T)),
    notes=[
        "f must be C². Twice differentiable, as printed in this copy, is not enough.",
        _NEEDS_DENSITY,
        "Within R of the saddle, two runs that start apart along an unstable direction separate "
        "by a factor 1 + hγ/(2L) a step. So the starts that stay there form a thinning sheet.",
    ],
)
