"""Agnostic PAC learning of a finite class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, cumulative
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.problems.arrays import numbered
from tightbound.problems.constants import check_count, vocabulary_of
from tightbound.problems.faults import OF_CHOICES
from tightbound.problems.laws import Law, Risk, binomial_law
from tightbound.problems.learner import as_array


@dataclass(frozen=True)
class Hypotheses:
    """They err independently. The last has the least true error, so that ties go against it."""

    n: int
    best: Array
    others: Array

    @property
    def risks(self) -> Array:
        return np.array([*[self.others] * (self.n - 1), self.best])


def _equal(draw: Draw, n: int) -> Hypotheses:
    error = draw.uniform("true error", 0, 1, simplest=0.5)
    return Hypotheses(n, error, error)


def _one_better(draw: Draw, n: int) -> Hypotheses:
    best = draw.uniform("best error", 0, 1, simplest=0.5)
    return Hypotheses(n, best, best + (1 - best) * draw.scale("lead", 0.001, 1))


class HypothesesRun(Run):
    instance: Hypotheses

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.chosen = None
        if setup.algorithm is not None:
            self.chosen = as_array(setup.start(self.training_errors.copy()))
            is_index = self.chosen.dtype.kind in "iu" and self.chosen.shape == setup.batch
            if not (
                is_index and (self.chosen >= 0).all() and (self.chosen < self.instance.n).all()
            ):
                raise UnusableOutputError(
                    f"the algorithm returned {self.chosen.tolist()!r:.60}; "
                    f"return the index of a hypothesis, from 0 to {self.instance.n - 1}"
                )

    @cached_property
    def training_errors(self) -> Array:
        return self.setup.rng.binomial(self.steps, self.instance.risks) / self.steps


def _excess_risk(run: HypothesesRun) -> Array:
    if run.chosen is None:
        raise ClaimError("excess_risk needs a learner; add algorithm=, or use deviation")
    hypotheses = run.instance
    return (run.chosen < hypotheses.n - 1) * (hypotheses.others - hypotheses.best)


def _after(chances: Array) -> Array:
    """The chance of all later outcomes, summed from the far end to keep a small tail's digits."""
    return np.concatenate([cumulative(chances[:0:-1])[::-1], 0 * chances[:1]]).clip(0, 1)


def _law_of_deviation(run: HypothesesRun) -> Law:
    hypotheses, size = run.instance, run.steps
    errors = numbered(size + 1, run.setup.batch) / size
    values = np.concatenate([abs(errors - hypotheses.best), abs(errors - hypotheses.others)])
    order = np.argsort(values, axis=0, kind="stable")
    best, others = (binomial_law(size, risk) for risk in (hypotheses.best, hypotheses.others))
    best_within, other_within = (
        1 - _after(np.take_along_axis(np.concatenate(chances), order, axis=0))
        for chances in ((best, 0 * others), (0 * best, others))
    )
    all_within = best_within * other_within ** (hypotheses.n - 1)
    return Law(np.take_along_axis(values, order, axis=0), np.diff(all_within, axis=0, prepend=0))


def _law_of_excess_risk(run: HypothesesRun) -> Law:
    """For the first minimiser, which is the best hypothesis only if all the others err more."""
    hypotheses, size = run.instance, run.steps
    all_worse = _after(binomial_law(size, hypotheses.others)) ** (hypotheses.n - 1)
    found = (binomial_law(size, hypotheses.best) * all_worse).sum(axis=0)
    lead = hypotheses.others - hypotheses.best
    return Law(np.array([0 * lead, lead]), np.array([found, 1 - found]))


deviation = Risk.with_law(
    "deviation",
    lambda run: abs(run.training_errors - run.instance.risks).max(axis=0),
    _law_of_deviation,
    latex=r"\max_h |\mathrm{err}_S(h) - \mathrm{err}(h)|",
    words="the largest difference between a hypothesis's errors on the sample and in truth",
)
excess_risk = Risk.with_law(
    "excess_risk",
    _excess_risk,
    _law_of_excess_risk,
    latex=r"\mathrm{err}(h_S) - \min_h \mathrm{err}(h)",
    words="the true error of the chosen hypothesis, above the best in the class",
)


class FiniteHypotheses(ProblemClass, built_in=True):
    """n hypotheses with any true errors, judged on T independent examples.

    In the instances tried, the hypotheses err independently of each other, which is where a union
    bound is nearly exact. `deviation` needs no algorithm. For `excess_risk`, an algorithm is
    `choose(training_errors)`, and returns the index of a hypothesis. Each measure has
    `.chance_within(bound)`, for `exact=`, and `.quantile(level)`; for `excess_risk` these describe
    the choice of the first hypothesis with the least training error.

    Shalev-Shwartz and Ben-David, "Understanding machine learning", 2014, section 4.2.

    Args:
        n: the number of hypotheses.

    >>> print(FiniteHypotheses(n=3).assumptions()[0])
    The sample S is T independent draws from one distribution.
    """

    families = MappingProxyType({"equal errors": _equal, "one better": _one_better})
    vocabulary = vocabulary_of(deviation, excess_risk)
    searched = MappingProxyType({"T": (1, 1000), "n": (1, 1024), "delta": (0.001, 0.5)})
    inputs = 1
    random = batched = True
    faults = OF_CHOICES

    def __init__(self, n: object) -> None:
        super().__init__(n=n)
        check_count(self.constants["n"], "the number of hypotheses")

    def assumptions(self) -> Sequence[str]:
        return [
            "The sample S is T independent draws from one distribution.",
            f"H has {self.constants['n']} hypotheses, and none need be free of error.",
        ]

    def run(self, setup: Setup) -> HypothesesRun:
        return HypothesesRun(setup)

    def audit(self, run: Run) -> Iterable[str]:
        if not 0 <= run.instance.best <= run.instance.others <= 1:
            yield "the true errors are not probabilities with the least one last"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {
            "errors": "independent from one hypothesis to another",
            "true error of the last hypothesis": run.instance.best,
            "true error of each other": run.instance.others,
        }

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 12 * (steps + 1) + 2 * sizes.get("n", 1)
