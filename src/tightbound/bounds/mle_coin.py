"""Maximum likelihood by SGD for the bias of a coin."""

from typing import Any

from sympy import (
    Abs,
    Derivative,
    Interval,
    Max,
    Piecewise,
    Rational,
    Symbol,
    cbrt,
    log,
    oo,
    sqrt,
    symbols,
)

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem, in_expectation
from tightbound.algorithms.stochastic import projected_stochastic_gradient_descent
from tightbound.bounds.classes.expectations import heads, over_binomial, z
from tightbound.problems import CoinBias, distance, gap, mean
from tightbound.symbols import T, epsilon, t

x = Symbol("x", real=True)
p, c = symbols("p c", positive=True)

_coin_loss = -z * log(x) - (1 - z) * log(1 - x)
_coin_risk = _coin_loss.xreplace({z: p})
_coin_curvature = Derivative(_coin_risk, x, 2)
_on_coin: dict[str, Any] = {"source": "Lecture 4, Section 2.3", "ranges": {p: (0, 1), x: (0, 1)}}

coin_gradient = Theorem(
    "mle.coin.gradient",
    title="The gradient of a coin's negative log-likelihood",
    source="Lecture 4, Section 2.3",
    claim={
        "formula": Part(
            Equal(Derivative(_coin_loss, x), (x - z) / (x * (1 - x))), ranges={x: (0, 1)}
        ),
        "bounded": Part(
            AtMost(Abs((x - z) / (x * (1 - x))), 1 / c),
            ranges={c: (0, Rational(1, 2)), x: Interval(c, 1 - c), z: Interval(0, 1)},
        ),
        "minimiser": Part(AtLeast(_coin_risk, _coin_risk.xreplace({x: p})), **_on_coin),
    },
)

coin_hessian = Theorem(
    "mle.coin.hessian",
    title="The second derivative of a coin's risk",
    **_on_coin,
    claim=Equal(_coin_curvature, p / x**2 + (1 - p) / (1 - x) ** 2),
)

coin_hessian_printed = coin_hessian.replace(
    id="mle.coin.hessian.printed",
    title="The second derivative of a coin's risk, as printed",
    bound=p / x**2 + (1 - p) / (1 - x**2),
    expected="refuted",
    erratum=Erratum("typo", "The denominator 1 − x² should be (1 − x)²."),
)

_modulus = 4 * p * (1 - p)

coin_strong_convexity = Theorem(
    "mle.coin.strong-convexity",
    title="A coin's risk is strongly convex",
    **_on_coin,
    claim=AtLeast(_coin_curvature, _modulus),
    notes="True but loose: the least curvature is at least four times as large.",
)

coin_strong_convexity_tight = coin_strong_convexity.replace(
    id="mle.coin.strong-convexity.tight",
    title="The least curvature of a coin's risk",
    bound=(cbrt(p) + cbrt(1 - p)) ** 3,
    notes=(),
)

_gap_bound = (1 + log(T)) / (2 * _modulus * c**2 * T)
_error_bound = 2 * _gap_bound / _modulus
# A bound that every point of [c, 1 − c] meets is no evidence.
_widest_gap = Max(
    *(_coin_risk.xreplace({x: end}) for end in (c, 1 - c)), evaluate=False
) - _coin_risk.xreplace({x: p})
_widest_error = (Abs(p - Rational(1, 2)) + Rational(1, 2) - c) ** 2

coin_sgd = Theorem(
    "mle.coin.sgd",
    title="Projected SGD for a coin's bias",
    source="Lecture 4, Section 2.3",
    given=CoinBias(p, c),
    algorithm=projected_stochastic_gradient_descent,
    params={"step": 1 / (_modulus * t)},
    steps=T - 1,
    searched={"T": (200, 2000), c: (0.1, 0.45)},
    holds=in_expectation,
    claim={
        "gap": AtMost(gap.of(mean), _gap_bound, where=_gap_bound < _widest_gap),
        "error": Part(
            AtMost(distance.of(mean) ** 2, _error_bound, where=_error_bound < _widest_error),
            searched={"T": (1000, 2000), c: (0.2, 0.4)},
        ),
    },
    notes=(
        "The notes leave out the projection, and without it the first step leaves (0, 1). The "
        "bounds are those of Theorem 4.1 with ρ = 1/c. They say nothing before T is in the "
        "hundreds.",
        "The notes print a count instead: ln(1/ε²)/(4p(1 − p)ε⁶) steps to come within ε of p. "
        "That count is not checked. With c = ε, it follows from these bounds as ε tends to 0.",
    ),
)

coin_stddev = Theorem(
    "mle.coin.stddev",
    title="The share of heads in T tosses",
    source="Lecture 4, Section 2.3",
    ranges={p: (0, 1), T: (1, oo)},
    claim={
        "deviation": Equal(sqrt(over_binomial((heads / T - p) ** 2, T, p)), sqrt(p * (1 - p) / T)),
        "tosses-needed": Part(
            AtMost(
                over_binomial(Piecewise((0, Abs(heads / T - p) <= epsilon), (1, True)), T, p),
                Rational(1, 100),
            ),
            ranges={epsilon: Interval(sqrt(log(200) / (2 * T)), 2)},
            searched={"T": (3, 300)},
        ),
    },
    notes="By Hoeffding's inequality, ln(200)/(2ε²) tosses come within ε of p 99 times in 100.",
)

coin_stddev_printed = coin_stddev.part("deviation").replace(
    id="mle.coin.stddev.printed",
    title="The standard deviation of the share of heads, as printed",
    bound=p * (1 - p) / sqrt(T),
    expected="refuted",
    erratum=Erratum("formula", "The root must cover the variance p(1 − p) as well as T."),
    notes=(),
)
