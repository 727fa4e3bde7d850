"""What is measured of a random oracle's answers."""

from tightbound.core.arithmetic import Array, as_float, dot, norm
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.stochastic.run import StochasticRun


def _answer_size(run: StochasticRun) -> Array:
    return run.f.gradient_size(run.reach) + sum(
        norm(as_float(run.f.noise.answer(run.x, outcome))) for _, outcome in run.f.noise.law
    )


true_gradient = quantity(
    "true_gradient",
    r"\nabla f(x)",
    "the gradient at the last output, or at the start if there is none",
    lambda run: run.f.grad(run.x),
    size=lambda run: run.f.gradient_size(run.reach),
)
mean_answer = quantity(
    "mean_answer",
    r"\mathbb{E}[v \mid x]",
    "the mean of the oracle's answer at that point, summed over its outcomes",
    lambda run: run.f.noise.mean(run.x),
    size=_answer_size,
)
second_moment = quantity(
    "second_moment",
    r"\mathbb{E}[\|v\|^2 \mid x]",
    "the mean squared norm of the oracle's answer at that point",
    lambda run: run.f.noise.mean(run.x, lambda v: dot(v, v)),
    size=lambda run: _answer_size(run) ** 2,
)


def _noise_at_minimiser(run: Run) -> Array:
    f = run.instance
    if "noise" not in getattr(f, "extras", ()):
        raise ClaimError("noise_at_minimiser needs a random oracle, such as FiniteSum(...)")
    centre = f.noise.mean(f.minimiser)
    return f.noise.mean(f.minimiser, lambda v: dot(v - centre, v - centre))


noise_at_minimiser = quantity(
    "noise_at_minimiser",
    r"\sigma_*^2",
    "the variance of the oracle's answer at x*",
    _noise_at_minimiser,
    size=lambda run: run.instance.gradient_size(0) ** 2,
    at_least=0,
)


def _last_query(run: StochasticRun) -> tuple[Array, Array]:
    if not run.asked[run.steps]:
        raise UnusableOutputError("the claim is about the last gradient; call f.grad in each step")
    return run.queries[run.asked[run.steps] - 1]


def _linear_gap(run: StochasticRun) -> Array:
    x, v = _last_query(run)
    return dot(v, x - run.f.minimiser)


def _linear_size(run: StochasticRun) -> Array:
    x, v = _last_query(run)
    reach = run.f.reach(x)
    return run.f.value_size(reach) + norm(as_float(v)) * run.f.position_size(reach)


linear_gap = quantity(
    "linear_gap",
    r"v_t^\top (x_t - x^*)",
    "the gap as the oracle's last answer predicts it, at the point that was asked about",
    _linear_gap,
    size=_linear_size,
)
queried_gap = quantity(
    "queried_gap",
    "f(x_t) - f^*",
    "the value above the minimum, at the point that was last asked about",
    lambda run: run.f.gap(_last_query(run)[0]),
    size=_linear_size,
    at_least=0,
)

VOCABULARY = vocabulary_of(
    true_gradient, mean_answer, second_moment, linear_gap, queried_gap, noise_at_minimiser
)
