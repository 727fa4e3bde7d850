"""True bounds that are met with equality, and how often sampling gets them wrong."""

from typing import NamedTuple

import numpy as np
from sympy import Rational

from tightbound import Quantity, Theorem, in_expectation, with_probability
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run
from tightbound.verification.chance.sampled import SampledJudge
from tightbound.verification.decide import decide
from tightbound.verification.search.effort import effort_named
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated

LEVEL = 0.05


class Noise(ProblemClass):
    """Every instance is the same, so that the search has only luck to climb."""

    families = {"": lambda draw: draw.uniform("idle", 0, 1)}  # noqa: RUF012
    random = batched = True
    effort = 0.006

    def run(self, setup):
        run = Run(setup)
        run.u = setup.rng.random(setup.batch)
        return run


def _about(name, transform, most, bound, holds=in_expectation):
    limits = {"at_least": lambda run: 0, "at_most": most and (lambda run: most)}
    measure = Quantity("x", lambda run: transform(run.u), batched=True, **limits)
    return Theorem(name, given=Noise(), measure=measure, bound=bound, holds=holds)


# Each with the true value of what is estimated.
CASES = {
    "light-tailed": (_about("uniform", lambda u: u, 1, Rational(1, 2)), 0.5),
    "skewed": (_about("weibull", lambda u: np.log1p(-u) ** 2, None, 2), 2),
    "rare gain": (_about("gain", lambda u: u < 0.02, 1, Rational(1, 50)), 0.02),
    "rare loss": (_about("loss", lambda u: u > 0.002, 1, Rational(499, 500)), 0.998),
    "probability": (
        _about("tail", lambda u: u, 1, Rational(9, 10), with_probability(Rational(9, 10))),
        0.1,
    ),
}


class Rates(NamedTuple):
    refuted: float  # by a whole check
    rejected: float  # by one test with all of the level, which never gives up
    covered: float


def calibrate(name, runs):
    theorem, truth = CASES[name]
    judge, outcomes = SampledJudge(theorem), []
    with isolated():
        for seed in range(runs):
            result = decide(theorem, effort_named("default"), np.random.default_rng(seed), LEVEL)
            example = Example("", {}, {}, {"idle": np.float64(0)}, seed)
            rejection, _ = judge.test(example, LEVEL, 2048, gives_up=False)
            low, high = result.estimate.interval
            outcomes.append((result.verdict == "refuted", bool(rejection), low <= truth <= high))
    return Rates(*np.mean(outcomes, axis=0).tolist())
