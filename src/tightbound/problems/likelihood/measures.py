"""What is measured of an estimate."""

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import UnusableOutputError
from tightbound.core.quantity import Quantity
from tightbound.problems.stochastic.run import StochasticRun


def _sample_mean(run: StochasticRun) -> Array:
    if not run.drawn:
        raise UnusableOutputError("the claim is about the samples; call f.grad in each step")
    return np.mean(run.drawn, axis=0)


estimate = Quantity(
    "estimate",
    lambda run: run.x[0],
    size=lambda run: run.f.position_size(run.reach),
    latex=r"x_{\mathrm{last}}",
    words="the last output",
    built_in=True,
)
sample_mean = Quantity(
    "sample_mean",
    _sample_mean,
    size=lambda run: np.abs(run.drawn).max(axis=0),
    latex=r"\bar{z}",
    words="the mean of the samples that the method has used",
    built_in=True,
)
VOCABULARY = {q.name: q for q in (estimate, sample_mean)}
