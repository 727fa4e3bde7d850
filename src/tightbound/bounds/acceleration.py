"""Nesterov's accelerated gradient descent."""

from sympy import exp, oo, sqrt

from tightbound import Erratum, Theorem, recurrence
from tightbound.algorithms.descent import accelerated_gradient_descent
from tightbound.problems import Smooth, SmoothConvex, SmoothStronglyConvex, distance, gap
from tightbound.symbols import L, R, T, mu, t

kappa = L / mu
lam = recurrence("lambda", start=0, rule=lambda before, k: (1 + sqrt(1 + 4 * before**2)) / 2)

strongly_convex = Theorem(
    "agd.strongly-convex",
    title="Accelerated descent on a smooth, strongly convex function",
    source="Lecture 7, Theorem 3.1",
    given=SmoothStronglyConvex(L, mu, R),
    algorithm=accelerated_gradient_descent,
    params={"step": 1 / L, "momentum": (sqrt(kappa) - 1) / (sqrt(kappa) + 1)},
    ranges={T: (0, oo)},
    measure=gap,
    bound=(L + mu) / 2 * R**2 * exp(-T / sqrt(kappa)),
)

strongly_convex_distance = strongly_convex.replace(
    id="agd.strongly-convex.distance",
    title="The distance left by accelerated descent on a strongly convex function",
    measure=distance**2,
    bound=(kappa + 1) * R**2 * exp(-T / sqrt(kappa)),
)

# The printed count T = √κ ln(R²(L + μ)/ε), solved for the ε that it promises after T steps.
strongly_convex_distance_printed = strongly_convex_distance.replace(
    id="agd.strongly-convex.distance.printed",
    title="The distance after the printed number of steps",
    ranges={T: (1, oo)},
    measure=distance,
    bound=(L + mu) * R**2 * exp(-T / sqrt(kappa)),
    expected="refuted",
    erratum=Erratum(
        "formula",
        "The printed T = √κ ln(R²(L + μ)/ε) brings the gap within ε, not the distance: "
        "it changes when f is rescaled, and the iterates do not. Solved for ε, it is the bound "
        "below. The correction has the distance squared, and the factor 1/μ.",
    ),
)

smooth = Theorem(
    "agd.smooth",
    title="Accelerated descent on a smooth convex function",
    source="Lecture 7, Theorem 3.4",
    given=SmoothConvex(L, R),
    algorithm=accelerated_gradient_descent,
    params={"step": 1 / L, "momentum": (lam(t) - 1) / lam(t + 1)},
    steps=T - 1,
    measure=gap,
    bound=2 * L * R**2 / T**2,
)

smooth_printed = smooth.replace(
    id="agd.smooth.printed",
    title="Accelerated descent with the momentum as printed",
    params={"momentum": (lam(t) - 1) / (lam(t) + 1)},
    expected="refuted",
    erratum=Erratum("typo", "The momentum's denominator is printed λₜ + 1 and should be λₜ₊₁."),
)

smooth_nonconvex = smooth.replace(
    id="agd.smooth.nonconvex",
    title="Accelerated descent without convexity",
    given=Smooth(L, R),
    expected="refuted",
    erratum=Erratum("unstated hypothesis", "The theorem does not say that f is convex."),
)
