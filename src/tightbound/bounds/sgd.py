"""Stochastic gradient descent: unbiased oracles, step rules and averaging."""

from sympy import Symbol, harmonic, log, oo, sqrt

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem, always, in_expectation
from tightbound.algorithms.stochastic import random_coordinate_descent, stochastic_gradient_descent
from tightbound.problems import (
    FiniteSum,
    LipschitzConvex,
    Noisy,
    NoisyStronglyConvex,
    RandomCoordinate,
    SmoothConvex,
    average,
    gap,
    mean,
    moment_limit,
    weighted_mean,
)
from tightbound.problems.stochastic import (
    linear_gap,
    mean_answer,
    queried_gap,
    second_moment,
    true_gradient,
)
from tightbound.symbols import B, L, R, T, d, mu, norm, rho, t

sigma, a = Symbol("sigma", positive=True), Symbol("a", positive=True)

unbiased_noise = Theorem(
    "sgd.unbiased.noise",
    title="A gradient plus noise of mean zero is unbiased",
    source="Handout, stochastic gradients, example 1",
    given=Noisy(SmoothConvex(L, R), sigma, noises=["two-point", "gaussian"]),
    claim={
        "mean": Equal(mean_answer, true_gradient),
        "second-moment": AtMost(second_moment, norm(true_gradient) ** 2 + sigma**2),
    },
    notes="The first part restates how the noise is drawn. The second is what SGD's analysis "
    "takes from it, and fails if the noise leans along the gradient.",
)

unbiased_coordinate = Theorem(
    "sgd.unbiased.coordinate",
    title="One partial derivative, times the dimension, is unbiased",
    source="Handout, stochastic gradients, example 2",
    given=RandomCoordinate(SmoothConvex(L, R)),
    claim={
        "mean": Equal(mean_answer, true_gradient),
        "second-moment": Equal(second_moment, d * norm(true_gradient) ** 2),
    },
)

unbiased_coordinate_unscaled = unbiased_coordinate.part("mean").replace(
    id="sgd.unbiased.coordinate.unscaled",
    title="One partial derivative, without the factor d",
    source="Handout, stochastic gradients, first box",
    given=RandomCoordinate(SmoothConvex(L, R), scaled=False),
    expected="refuted",
    erratum=Erratum(
        "formula",
        "The handout's first box leaves out the factor d, so its mean is ∇f/d. Its Example 2 has "
        "the factor, and is right.",
    ),
)

expected_convexity = Theorem(
    "sgd.expected-convexity",
    title="The tangent inequality survives in expectation",
    source="Handout, unbiasedness and the vanilla analysis",
    given=Noisy(SmoothConvex(L, R), sigma, noises="two-point"),
    algorithm=stochastic_gradient_descent,
    params={"step": a / L},
    ranges={a: (0, 2)},
    searched={"T": (1, 3)},
    holds=in_expectation,
    claim={
        "in-expectation": AtLeast(linear_gap, queried_gap),
        "not-on-every-path": Part(
            AtMost(linear_gap, queried_gap), holds=always, exists=[T, L, R, sigma, a]
        ),
    },
)

average_value = Theorem(
    "sgd.convex.average-value",
    title="The average gap of SGD on a convex function",
    source="Handout, bounded stochastic gradients",
    given=Noisy(LipschitzConvex(B, R, differentiable=True)),
    algorithm=stochastic_gradient_descent,
    params={"step": R / (B * sqrt(T))},
    steps=T - 1,
    holds=in_expectation,
    measure=gap.of(average),
    bound=R * B / sqrt(T),
)

convex = Theorem(
    "sgd.convex",
    title="SGD on a convex function",
    source="Lecture 3, Theorem 5.1",
    given=Noisy(LipschitzConvex(rho, R)),
    algorithm=stochastic_gradient_descent,
    params={"step": R / (rho * sqrt(T))},
    steps=T - 1,
    holds=in_expectation,
    measure=gap.of(mean),
    bound=R * rho / sqrt(T),
    notes="The notes ask for ‖v‖ ≤ ρ on every call; E‖v‖² ≤ ρ² is enough. They leave R undefined, "
    "and write k for T in the step.",
)

convex_varying_step = convex.replace(
    id="sgd.convex.varying-step",
    title="The convex rate, with a step that shrinks as it goes",
    source="Lecture 4, Section 2.1, step 3",
    params={"step": R / (rho * sqrt(t))},
    notes=(),
    expected="refuted",
    erratum=Erratum(
        "reading",
        "Lecture 4 only recalls this step in a parenthesis, with no bound. We paired it with the "
        "bound of Lecture 3's Theorem 5.1, which fixes the step at R/(ρ√T) and is true. With √t "
        "for √T that constant is too small.",
    ),
)

coordinate = convex.replace(
    id="sgd.coordinate",
    title="Random coordinate descent",
    source="Lecture 3, coordinate descent",
    given=RandomCoordinate(LipschitzConvex(L, R, differentiable=True)),
    algorithm=random_coordinate_descent,
    params={"step": R / (L * sqrt(d * T))},
    bound=R * L * sqrt(d / T),
    notes="It is Theorem 5.1 with ρ² = dL². The notes' α is d times this step.",
)

finite_sum = Theorem(
    "sgd.finite-sum",
    title="Sampling one term of a finite sum is SGD",
    source="Lecture 4, Section 2.1",
    claim={
        "unbiased": Part(Equal(mean_answer, true_gradient), given=FiniteSum(SmoothConvex(L, R))),
        "rate": convex.replace(
            id="sgd.finite-sum", given=FiniteSum(LipschitzConvex(rho, R)), notes=()
        ),
    },
)

_scale = moment_limit**2 / mu

strongly_convex = Theorem(
    "sgd.strongly-convex",
    title="SGD on a strongly convex function",
    source="Lecture 3, Theorem 4.1",
    given=NoisyStronglyConvex(mu, R),
    algorithm=stochastic_gradient_descent,
    params={"step": 1 / (mu * t)},
    steps=T - 1,
    holds=in_expectation,
    measure=gap.of(mean),
    bound=_scale * (1 + log(T)) / (2 * T),
    notes="No ρ limits a strongly convex function's gradients everywhere. The proof needs it only "
    "at the first T points.",
)

strongly_convex_average_value = strongly_convex.replace(
    id="sgd.strongly-convex.average-value",
    title="The average gap of SGD on a strongly convex function",
    source="Lecture 3, proof of Theorem 4.1",
    measure=gap.of(average),
    bound=_scale * harmonic(T) / (2 * T),
)

strongly_convex_unit_step = strongly_convex.replace(
    id="sgd.strongly-convex.unit-step",
    title="The strongly convex rate, with the step 1/t",
    source="Lecture 4, Section 2.1, step 3",
    params={"step": 1 / t},
    expected="refuted",
    erratum=Erratum(
        "reading",
        "Lecture 4 only recalls the step 1/t in a parenthesis, with no bound. We paired it with "
        "the bound of Lecture 3's Theorem 4.1, which takes 1/(μt) and is true. The two steps agree "
        "for μ = 1.",
    ),
)

strongly_convex_complexity = strongly_convex.replace(
    id="sgd.strongly-convex.complexity",
    title="The steps that SGD needs on a strongly convex function",
    source="Lecture 3, remark on Theorem 4.1",
    ranges={a: (1, T / 2)},
    where=2 * a * (1 + log(2 * a)) <= T,
    searched={"T": (4, 100)},
    bound=_scale / (2 * a),
    notes="The bound is the error ε, written with a = ρ²/(2με). The notes' Θ is only an O.",
)

strongly_convex_weighted = strongly_convex.replace(
    id="sgd.strongly-convex.weighted",
    title="A weighted mean removes the logarithm",
    source="Lecture 3, remark on Theorem 4.1",
    params={"step": 2 / (mu * (t + 1))},
    measure=gap.of(weighted_mean),
    bound=2 * _scale / (T + 1),
    notes="Weights that grow with t are due to Lacoste-Julien, Schmidt and Bach.",
)

strongly_convex_last = strongly_convex.replace(
    id="sgd.strongly-convex.last",
    title="The last iterate of SGD on a strongly convex function",
    source="Lecture 3, remark on Theorem 4.1",
    ranges={T: (2, oo)},
    searched={"T": (2, 600)},  # up to T = 216 the bound is above ρ²/(2μ), which holds at any point
    measure=gap,
    bound=17 * _scale * (1 + log(T)) / T,
    notes="The notes cite Shamir and Zhang (2013) and give no constant. The 17 is recalled from "
    "that paper, and has not been compared with it.",
)

strongly_convex_last_printed = strongly_convex_last.replace(
    id="sgd.strongly-convex.last.printed",
    title="The last iterate, with the constant of Theorem 4.1",
    bound=_scale * (1 + log(T)) / (2 * T),
    notes=(),
    expected="refuted",
    erratum=Erratum(
        "reading",
        "The notes say in one line that a cited paper shows the theorem for the last iterate. We "
        "read the theorem's constant into that line. The rate carries over; the constant does not.",
    ),
)
