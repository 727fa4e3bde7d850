"""What is measured of an estimate."""

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import UnusableOutputError
from tightbound.core.quantity import quantity
from tightbound.problems.stochastic.run import StochasticRun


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
