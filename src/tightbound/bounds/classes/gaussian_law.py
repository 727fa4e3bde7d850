"""The exact law of SGD's iterates on `GaussianMean`, for a statement's `exact=`."""

import math
from itertools import islice

import numpy as np

from tightbound.algorithms.schedule import schedule
from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Quantity, operator, quantity
from tightbound.core.rounded import Rounded
from tightbound.core.scope import Scope
from tightbound.problems.first_order.measures import Pick
from tightbound.problems.stochastic.run import StochasticRun


def _gaussian_error(run: StochasticRun, weights: Array) -> tuple[Array, Array]:
    """The mean and variance of Σ weights[t]·(xₜ − m) under x ← x − η(x − z), from the start x₀.

    Working backwards, `reach` is the sum's derivative with respect to xₜ.
    """
    reach, variance = weights[-1], 0.0
    steps = list(islice(schedule(run.at["step"]), run.steps))
    for eta, weight in zip(steps[::-1], weights[-2::-1], strict=True):
        reach, variance = (1 - eta) * reach + weight, variance + (eta * reach) ** 2
    return reach * (run.f.start - run.f.minimiser)[0], variance


def _weights(pick: Pick, steps: int) -> Array:
    counted = np.arange(steps + 1) >= (steps if pick.kind == "last" else not pick.counts_start)
    return counted / counted.sum()


def gaussian_gap(pick: Pick) -> Quantity:
    """E gap.of(pick) for SGD with the statement's `step` on `GaussianMean`, to use as `exact=`."""
    if pick.kind not in ("last", "mean"):
        raise ClaimError(f"gaussian_gap takes last or mean, not {pick}")

    def compute(run: StochasticRun) -> Array:
        bias, variance = _gaussian_error(run, _weights(pick, run.steps))
        return (bias**2 + variance) / 2

    return quantity(
        f"gaussian_gap({pick})",
        "",
        "the expected gap, from the mean and variance of the iterates",
        compute,
        size=lambda run: run.f.value_size(run.f.reach(run.f.start)),
    )


@operator(r"\Pr\left(|x_{\mathrm{last}} - m| \le %s\right)")
def gaussian_coverage(scope: Scope, radius: Rounded) -> Rounded:
    """The chance that SGD with the statement's `step` ends so near the mean on `GaussianMean`."""
    run = scope.run
    bias, variance = _gaussian_error(run, np.arange(run.steps + 1) == run.steps)
    erfc, width = np.vectorize(math.erfc, otypes=[float]), np.sqrt(2 * variance)
    missed = (erfc((radius.value - bias) / width) + erfc((radius.value + bias) / width)) / 2
    return Rounded(1 - missed, scope.allowance * (1 + radius.magnitude / width))
