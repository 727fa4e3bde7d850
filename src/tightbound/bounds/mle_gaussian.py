"""Maximum likelihood by SGD for the mean of a Gaussian."""

from typing import Any

from sympy import Derivative, Expr, Max, Rational, harmonic, log, oo, pi, sqrt, symbols

from tightbound import AtMost, Equal, Erratum, Part, Theorem, in_expectation, with_probability
from tightbound.algorithms.stochastic import stochastic_gradient_descent
from tightbound.bounds.classes.expectations import normal_density, over_normal, z
from tightbound.bounds.classes.gaussian_law import gaussian_coverage, gaussian_gap
from tightbound.problems import GaussianMean, distance, gap, last, mean
from tightbound.problems.likelihood import estimate, sample_mean
from tightbound.symbols import T, delta, epsilon, t

x, m, start = symbols("x m x_0", real=True)

_gaussian_loss = -log(normal_density(z - x))
_gaussian_risk = over_normal(_gaussian_loss, m)

gaussian_risk = Theorem(
    "mle.gaussian.risk",
    title="The risk of a Gaussian's mean is a quadratic",
    source="Lecture 4, Section 2.2",
    searched={x: (-8, 8), m: (-8, 8)},
    claim={
        "value": Equal(_gaussian_risk, (1 + (x - m) ** 2 + log(2 * pi)) / 2),
        "gradient": Equal(Derivative(_gaussian_loss, x), x - z),
        "curvature": Equal(Derivative(_gaussian_loss, x, 2), 1),
        "second-moment": Equal(over_normal((x - z) ** 2, m), 1 + (x - m) ** 2),
    },
)

_on_gaussian: dict[str, Any] = {
    "source": "Lecture 4, Section 2.2",
    "algorithm": stochastic_gradient_descent,
    "params": {"step": 1 / t},
}

gaussian_sgd_mean = Theorem(
    "mle.gaussian.sgd-mean",
    title="SGD with the step 1/t computes the sample mean",
    given=GaussianMean(m, start),
    **_on_gaussian,
    ranges={T: (1, oo)},
    claim={
        "identity": Equal(estimate, sample_mean),
        "risk": Part(AtMost(gap, 1 / (2 * T)), holds=in_expectation, exact=gaussian_gap(last)),
    },
    notes="The notes number the steps from 0, which makes the first one 1/0. The risk is met "
    "with equality.",
)

_after_start = mean.without_start

gaussian_rate = Theorem(
    "mle.gaussian.rate",
    title="Averaged SGD for a Gaussian's mean",
    given=GaussianMean(m),
    **_on_gaussian,
    holds=in_expectation,
    exact=gaussian_gap(_after_start),
    claim={
        "without-start": AtMost(gap.of(_after_start), (2 * T - harmonic(T)) / (2 * T**2)),
        "steps-needed": Part(
            AtMost(gap.of(_after_start), epsilon, where=log(1 / epsilon) / epsilon <= T),
            ranges={epsilon: (1 / (T + 1), 1)},
        ),
        "with-start": Part(
            AtMost(gap.of(mean), Max(1 + m**2, 2) * (1 + log(T)) / (2 * T)),
            steps=T - 1,
            exact=gaussian_gap(mean),
        ),
    },
    notes="The printed T = (1/ε) ln(1/ε) is enough only in expectation, and if the mean leaves "
    "out the start. With the start, Theorem 4.1 applies with ρ² = max(1 + m², 2).",
)

gaussian_rate_other_steps = gaussian_rate.part("with-start").replace(
    id="mle.gaussian.rate.other-steps",
    title="Averaged SGD for a Gaussian's mean, with another step",
    params={"step": 1 / (4 * t)},
    exact=gaussian_gap(mean),
    expected="refuted",
    erratum=Erratum(
        "unstated hypothesis",
        "Not every step has the same guarantee: with 1/(4t) the gap falls only as 1/√T.",
    ),
    notes=(),
)


def _within(width: Expr, probability: Expr, **changes: object) -> Part:
    radius = width / sqrt(T)
    holds, exact = with_probability(probability), gaussian_coverage(radius)
    return Part(AtMost(distance, radius), holds=holds, exact=exact, **changes)


gaussian_concentration = Theorem(
    "mle.gaussian.concentration",
    title="The estimate of a Gaussian's mean concentrates",
    given=GaussianMean(m),
    **_on_gaussian,
    claim={
        "tail": _within(sqrt(2 * log(2 / delta)), 1 - delta, ranges={delta: (0, 1)}),
        "three-sigma": _within(Rational(3), Rational(997, 1000)),
    },
)
