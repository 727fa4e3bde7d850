"""Maximum likelihood for one parameter, from one sample per step.

The method minimises the expected negative log-likelihood of a sample.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import UnusableOutputError
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order.measures import VOCABULARY
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import OfPoint, Shape
from tightbound.problems.sets import Box
from tightbound.problems.stochastic.noise import Answer, Noise, finite, with_noise
from tightbound.problems.stochastic.run import StochasticRun

_HALF_LOG_2PI = float(np.log(2 * np.pi) / 2)
_NODES = np.linspace(-9, 9, 433)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


def _sample_mean(run: StochasticRun) -> Array:
    if not run.drawn:
        raise UnusableOutputError("the claim is about the samples; call f.grad in each step")
    return np.mean(run.drawn, axis=0)


estimate = quantity(
    "estimate",
    r"x_{\mathrm{last}}",
    "the last output",
    lambda run: run.x[0],
    size=lambda run: run.f.position_size(run.reach),
)


sample_mean = quantity(
    "sample_mean",
    r"\bar{z}",
    "the mean of the samples that the method has used",
    _sample_mean,
    size=lambda run: np.abs(run.drawn).max(axis=0),
)


class Likelihood(ProblemClass, built_in=True):
    """`f.grad(x)` draws a sample z and differentiates −log pₓ(z). x is an array of one entry."""

    vocabulary = vocabulary_of(VOCABULARY, estimate, sample_mean)
    inputs = 2
    random = batched = True
    effort = 0.4  # an instance is one or two numbers
    faults = OF_ORACLES

    def run(self, setup: Setup) -> StochasticRun:
        return StochasticRun(setup)

    def audit(self, run: Run) -> Iterator[str]:
        f: Objective = run.instance
        if abs(f.grad(f.minimiser)) > 1e-6 or f.gap(f.start) < -1e-12 * (1 + abs(f.minimum)):
            yield "the true parameter does not minimise the risk"
        if abs(f.noise.mean(f.start) - f.grad(f.start)) > 1e-6 * f.gradient_size(f.reach(f.start)):
            yield "the oracle is biased"

    def describe(self, run: Run) -> Mapping[str, object]:
        f: Objective = run.instance
        return {"risk": f.shape.formula, "oracle": f.noise.words, "start": f.start}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return steps + 1


def _risk(
    truth: Array,
    start: Array,
    value: OfPoint,
    grad: OfPoint,
    formula: str,
    box: Box | None = None,
) -> Objective:
    """The objective with this value and gradient, both written in the parameter itself."""
    truth, one = np.array([truth]), np.ones(np.shape(truth))
    least = value(truth[0])
    shape = Shape(
        value=lambda u: value((truth + u)[0]) - least,
        grad=lambda u: grad(truth + u),
        start=start - truth,
        formula=formula,
        feasible=box and box.placed(-truth, one),
    )
    return Objective(shape, truth, least, one, one, is_smooth=True)


def _normal_samples(m: Array, answer: Answer, words: str, nodes: Array, weights: Array) -> Noise:
    law = [(weight, m + node) for weight, node in zip(weights, nodes, strict=True)]
    return Noise(answer, lambda rng: m + rng.standard_normal(np.shape(m)), law, words)


class GaussianMean(Likelihood, built_in=True):
    """Estimating m from samples of N(m, 1). The gradient for a sample z is x − z.

    Args:
        start: where the method starts.

    >>> print(GaussianMean(m=1).assumptions()[0])
    The samples z are independent draws from N(1, 1), and the start is 0.
    """

    def __init__(self, m: object, start: object = 0) -> None:
        super().__init__(m=m, start=start)

    def assumptions(self) -> Sequence[str]:
        m, start = self.constants["m"], self.constants["start"]
        return (
            f"The samples z are independent draws from N({m}, 1), and the start is {start}.",
            "f(x) is the expectation of −log pₓ(z), where pₓ is the density of N(x, 1).",
        )

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        m = constants["m"] * draw.constant(1)
        f = _risk(
            m,
            constants["start"],
            value=lambda x: (1 + (x - m) ** 2) / 2 + _HALF_LOG_2PI,
            grad=lambda x: x - m,
            formula="(1 + (x − m)² + ln 2π)/2",
        )
        words = "x − z, with z drawn from N(m, 1)"
        return with_noise(f, _normal_samples(m, lambda x, z: x - z, words, [-1, 1], [0.5, 0.5]))


class CoinBias(Likelihood, built_in=True):
    """Estimating a coin's bias p, which lies in [c, 1 − c], from the start 1/2.

    The gradient for a toss z is (x − z)/(x(1 − x)), and `f.project` clips to [c, 1 − c].

    Args:
        p: the true bias.
        c: how far it is known to be from 0 and 1.

    >>> print(CoinBias(p=0.5, c=0.25).assumptions()[0])
    The tosses z are independent, and 1 with probability 1/2, else 0.
    """

    def __init__(self, p: object, c: object) -> None:
        super().__init__(c=c, p=p)

    def conditions(self) -> Sequence[sympy.Basic]:
        p, c = self.constants["p"], self.constants["c"]
        return [c > 0, c < sympy.S.Half, p >= c, p <= 1 - c]

    def assumptions(self) -> Sequence[str]:
        p, c = self.constants["p"], self.constants["c"]
        return (
            f"The tosses z are independent, and 1 with probability {p}, else 0.",
            f"f(x) is the expectation of −z ln x − (1 − z) ln(1 − x) on X = [{c}, 1 − {c}].",
            "The start is 1/2.",
        )

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        p, c = (constants[role] * draw.constant(1) for role in "pc")
        f = _risk(
            p,
            1 / 2,
            value=lambda x: -p * np.log(x) - (1 - p) * np.log(1 - x),
            grad=lambda x: (1 - p) / (1 - x) - p / x,
            formula="−p ln x − (1 − p) ln(1 − x)",
            box=Box(c, 1 - c),
        )
        words = "(x − z)/(x(1 − x)), where z is 1 with probability p, else 0"
        return with_noise(
            f, finite(np.array([1 - p, p]), lambda x, z: (x - z) / (x * (1 - x)), words)
        )


class GaussianMixture(Likelihood, built_in=True):
    """Estimating ±m from samples of N(m, 1), each negated with probability 1/2.

    The gradient for a sample z is x − z·tanh(xz), whatever its sign. The risk is not convex, and
    `distance` is to +m alone.

    Args:
        m: the true mean.
        start: where the method starts.

    >>> print(GaussianMixture(m=1, start=2).assumptions()[0])
    The samples z are independent draws from N(1, 1), each negated half of the time.
    """

    def __init__(self, m: object, start: object) -> None:
        super().__init__(m=m, start=start)

    def assumptions(self) -> Sequence[str]:
        m, start = self.constants["m"], self.constants["start"]
        return (
            f"The samples z are independent draws from N({m}, 1), each negated half of the time.",
            "f(x) is the expectation of −log pₓ(z), where pₓ is the mean of the densities of "
            f"N(x, 1) and N(−x, 1). The start is {start}.",
        )

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        m = constants["m"] * draw.constant(1)
        z = np.add.outer(_NODES, m)

        def value(x: Array) -> Array:
            log_cosh = np.logaddexp(x * z, -x * z) - np.log(2)
            return (x**2 + 1 + m**2) / 2 + _HALF_LOG_2PI - _WEIGHTS @ log_cosh

        def answer(x: Array, z: Array) -> Array:
            return x - z * np.tanh(x * z)

        formula = "(x² + 1 + m² + ln 2π)/2 − E ln cosh(xz)"
        f = _risk(
            m, constants["start"], value, lambda x: (_WEIGHTS @ answer(x[0], z))[None], formula
        )
        words = "x − z·tanh(xz), with z drawn from N(m, 1)"
        return with_noise(f, _normal_samples(m, answer, words, _NODES, _WEIGHTS))
