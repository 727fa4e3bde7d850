"""Two experts and a fair coin, for lower bounds on regret."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.quantity import operator, quantity
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run, Setup
from tightbound.core.scope import Scope
from tightbound.problems.laws import Law, binomial_law
from tightbound.problems.online.experts import Experts
from tightbound.problems.online.experts_run import ExpertsRun


class CoinFlips(Experts, built_in=True):
    """Two experts that always disagree, and a fair coin that says who is right in each round.

    No learner can foresee the coin, so the class gives lower bounds that hold for all of them.
    """

    random = True
    precise = False
    effort = 0.1

    def __init__(self) -> None:
        super().__init__(2)
        self.families = MappingProxyType({"fair coin": lambda draw, n: None})

    def assumptions(self) -> Sequence[str]:
        return ["Two experts always disagree, and a fair coin decides each round."]

    def run(self, setup: Setup) -> ExpertsRun:
        heads = setup.rng.integers(2, size=(setup.steps, *setup.batch))
        return ExpertsRun(setup, np.stack([heads, 1 - heads], axis=1))

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"losses": "(1, 0) or (0, 1), each with probability 1/2"}

    def __repr__(self) -> str:
        return "CoinFlips()"


def _law_of_best_loss(run: Run) -> Law:
    """For each number of heads, the better expert's mistakes and their probability."""
    heads = np.arange(run.steps + 1)
    return Law(np.minimum(heads, run.steps - heads), binomial_law(run.steps, 0.5))


def _coin_regret(run: Run) -> Array:
    losses, chances = _law_of_best_loss(run)
    return chances @ (run.steps / 2 - losses)


coin_regret = quantity(
    "coin_regret",
    "",
    "any learner's expected regret against a fair coin: T/2, less the better expert's mean",
    _coin_regret,
)


@operator(r"\Pr\left[B_T \le %s\right]")
def chance_of_best_loss_within(scope: Scope, limit: Rounded) -> Rounded:
    """The probability that against a fair coin the better expert makes at most so many mistakes."""
    return _law_of_best_loss(scope.run).chance_at_most(limit, scope.allowance)
