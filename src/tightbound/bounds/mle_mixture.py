"""Maximum likelihood by SGD for a mixture of two Gaussians.

The loss is even in z, so the samples' signs do not matter.
"""

from typing import Any

from sympy import Derivative, Expr, Interval, Symbol, exp, log, pi, sqrt, symbols, tanh

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem
from tightbound.algorithms.stochastic import stochastic_gradient_descent
from tightbound.bounds.classes.expectations import normal_density, over_normal, z
from tightbound.problems import GaussianMixture
from tightbound.problems.likelihood import estimate
from tightbound.symbols import t

x, m, start = symbols("x m x_0", real=True)
h = Symbol("h", positive=True)

_mixture_loss = -log((normal_density(z - x) + normal_density(z + x)) / 2)
_mixture_risk = over_normal(_mixture_loss, m)
_mixture_gradient = x - z * tanh(x * z)
_drift = over_normal(_mixture_gradient, m)
_on_mixture: dict[str, Any] = {
    "source": "Lecture 4, Section 2.4",
    "searched": {x: (-3, 3), m: (-3, 3)},
}


def _least_at(risk: Expr, point: Expr) -> AtLeast:
    return AtLeast(risk, risk.xreplace({x: point}))


mixture_objective = Theorem(
    "mle.mixture.objective",
    title="The risk for a mixture of two Gaussians",
    **_on_mixture,
    claim={
        "formula": Equal(
            _mixture_risk,
            (x**2 + 1 + m**2 + log(2 * pi)) / 2
            - over_normal(log((exp(x * z) + exp(-x * z)) / 2), m),
        ),
        "minimiser": _least_at(_mixture_risk, m),
    },
)

_printed_loss = -log(exp((z - x) ** 2 / 2) / sqrt(8 * pi)) + log(
    exp((z + x) ** 2 / 2) / sqrt(8 * pi)
)

mixture_objective_printed = mixture_objective.part("minimiser").replace(
    id="mle.mixture.objective.printed",
    title="The risk for a mixture of two Gaussians, as printed",
    claim=_least_at(over_normal(_printed_loss, m), m),
    expected="refuted",
    erratum=Erratum(
        "formula",
        "The logarithm of the sum is split in two, and the exponents lose their signs. What is "
        "left is 2mx, which has no minimum.",
    ),
)

_mixture_curvature = Derivative(_drift, x)

mixture_landscape = Theorem(
    "mle.mixture.landscape",
    title="The mixture's risk has its minima at ±m, and a maximum between them",
    **_on_mixture,
    claim={
        "minimiser": _least_at(_mixture_risk, m),
        "mirror-minimiser": _least_at(_mixture_risk, -m),
        "concave-at-zero": Part(Equal(_mixture_curvature, -(m**2)), ranges={x: 0}),
        "convex-if-centred": Part(AtLeast(_mixture_curvature, 0), ranges={m: 0}),
    },
)

_sgd_on_mixture: dict[str, Any] = {
    "algorithm": stochastic_gradient_descent,
    "params": {"step": h / t},
    "searched": {"T": (1, 30), start: (-3, 3)},
    "ranges": {h: Interval.Lopen(0, 1)},
}

mixture_sgd = Theorem(
    "mle.mixture.sgd",
    title="Why SGD finds ±m in a mixture of two Gaussians",
    **_on_mixture,
    claim={
        "gradient": Part(
            Equal(Derivative(_mixture_loss, x), _mixture_gradient), searched={z: (-9, 9)}
        ),
        "second-moment": AtMost(over_normal(_mixture_gradient**2, m), x**2 + 1 + m**2),
        "drift": AtLeast(x * (x**2 - m**2) * _drift, 0),
        "keeps-its-side": Part(
            AtLeast(estimate * start, 0), given=GaussianMixture(m, start), **_sgd_on_mixture
        ),
        "stuck-at-zero": Part(Equal(estimate, 0), given=GaussianMixture(m, 0), **_sgd_on_mixture),
    },
    notes="No finite run can refute a limit of a random sequence, so these are the finite facts "
    "behind it: the gradient is unbiased with a bounded second moment, its mean leads away from 0 "
    "and towards ±m, and SGD never changes sides. Convergence also needs Ση = ∞, Ση² < ∞ and a "
    "start other than 0, which the notes leave unstated.",
)
