"""What holds along a run of gradient descent, plain or accelerated."""

from sympy import Eq, Sum, Symbol, oo, sqrt, symbols

from tightbound import AtLeast, AtMost, Equal, Part, Theorem
from tightbound.algorithms.descent import accelerated_gradient_descent, gradient_descent
from tightbound.bounds.classes.along_run import (
    estimate,
    least_estimate,
    linearised_gaps,
    wander,
)
from tightbound.problems import (
    LipschitzConvex,
    Smooth,
    SmoothStronglyConvex,
    average,
    best,
    distance,
    first,
    gap,
    gradient_norm,
    squared_gradients,
)
from tightbound.problems.lemmas import Points, f, grad, minimiser, minimum, start, x, y
from tightbound.symbols import B, L, R, T, mu, norm, previous, t

eta, h, p = symbols("eta h p", positive=True)
beta, g, u = symbols("beta g u", real=True)
k = Symbol("k", integer=True, positive=True)

vanilla = Theorem(
    "gd.vanilla",
    title="The vanilla analysis of gradient descent",
    source="Handout, vanilla analysis",
    given=LipschitzConvex(B, R, differentiable=True),
    algorithm=gradient_descent,
    params={"step": eta},
    ranges={eta: (0, oo)},
    searched={T: (1, 30)},
    claim={
        "one-step": Part(
            Equal(g * u, eta / 2 * g**2 + (u**2 - (u - eta * g) ** 2) / (2 * eta)),
            given=None,
            algorithm=None,
        ),
        "sum": Equal(
            linearised_gaps,
            eta / 2 * squared_gradients + (distance.of(first) ** 2 - distance**2) / (2 * eta),
        ),
        "gaps": AtMost(
            T * previous(gap.of(average)), eta / 2 * squared_gradients + R**2 / (2 * eta)
        ),
    },
    notes=(
        "The first part is the step's identity in one coordinate, with u for xₜ − x*. "
        "Both sides are sums over coordinates, so it gives every dimension.",
        "The proof writes gₜ = (xₜ₊₁ − xₜ)/η, with the wrong sign; its result is right.",
    ),
)

last_not_best = Theorem(
    "gd.last-not-best",
    title="With a fixed step the last iterate need not be the best",
    source="Handout, vanilla analysis; Lectures 1-2, Section 9.1",
    given=LipschitzConvex(B, R, differentiable=True),
    algorithm=gradient_descent,
    params={"step": h * R / B},
    ranges={h: (0, 1), T: (2, 4)},
    exists=[T, h, B, R],
    claim={
        "overshoots": AtLeast(gap, gap.of(best)),
        "cycles": AtLeast(gap, previous(gap), where=Eq(norm(x - previous(previous(x))), 0)),
    },
    notes="In the second part the method is back where it was two steps before, "
    "so its value rises and falls for ever.",
)

fixed_point = Theorem(
    "gd.fixed-point",
    title="Minimisers are fixed points of gradient descent, and its limits are stationary",
    source="Lectures 1-2, Section 8.1",
    given=Smooth(L, R),
    claim={
        "minimiser": Part(
            Equal(minimiser - eta * grad(minimiser), minimiser),
            given=Points(Smooth(L, R)),
            ranges={eta: (0, oo)},
        ),
        "limit": Part(
            AtMost(gradient_norm, L * wander * (1 + 1 / Sum(h / k**p, (k, 1, T)))),
            algorithm=gradient_descent,
            params={"step": h / (L * t**p)},
            ranges={h: (0, 2), p: (0, 2)},
            searched={T: (1, 20)},
        ),
    },
    notes=(
        "The second part implies the statement about limits. Start a convergent run late, so "
        "that it wanders little: if the steps sum to infinity, the gradient must be small.",
        "The notes allow any steps, but steps with a finite sum may stop short.",
    ),
)

kappa = L / mu
definition = (
    "Φ₁(y) = f(x₁) + μ‖y − x₁‖²/2. Each gradient, taken at xₛ, moves Φ a share 1/√κ of the way "
    "to f(xₛ) + ∇f(xₛ)ᵀ(y − xₛ) + μ‖y − xₛ‖²/2."
)

estimate_upper = Theorem(
    "agd.estimate-upper",
    title="The estimate sequence falls towards f",
    source="Lecture 7, Claim 3.2",
    given=Points(SmoothStronglyConvex(L, mu, R)),
    algorithm=accelerated_gradient_descent,
    params={"step": h / L, "momentum": beta},
    ranges={h: (0, 2), beta: (-1, 1)},
    searched={T: (1, 30)},
    measure=estimate(y) - f(y),
    bound=(1 - 1 / sqrt(kappa)) ** T * (f(start) + mu / 2 * norm(y - start) ** 2 - f(y)),
    notes=(
        definition,
        "It holds wherever the gradients are taken, so the step and the momentum are left free.",
    ),
)

estimate_lower = Theorem(
    "agd.estimate-lower",
    title="The estimate sequence stays above the accelerated method's value",
    source="Lecture 7, Claim 3.3",
    given=SmoothStronglyConvex(L, mu, R),
    algorithm=accelerated_gradient_descent,
    params={"step": 1 / L, "momentum": (sqrt(kappa) - 1) / (sqrt(kappa) + 1)},
    ranges={T: (0, oo)},
    searched={T: (0, 30)},
    measure=gap,
    bound=least_estimate - minimum,
    notes=(
        definition,
        "From display (27) on, the proof lacks a factor ½ on ‖xₛ − vₛ‖².",
    ),
)
