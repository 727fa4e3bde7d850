"""Prediction with expert advice."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.problem import ProblemClass, Rounds
from tightbound.core.quantity import Quantity, operator
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run, Setup
from tightbound.core.scope import Scope
from tightbound.problems.constants import check_count, count_at
from tightbound.problems.faults import OF_EXPERTS
from tightbound.problems.laws import Law, binomial_law
from tightbound.problems.online import advice
from tightbound.problems.online.experts_run import (
    ExpertsRun,
    best_loss,
    expected_loss,
    expert_regret,
    mistakes,
)


class Experts(ProblemClass, built_in=True):
    """T rounds, in each of which every one of n experts is right (loss 0) or wrong (loss 1).

    An algorithm is a class. Before each round `weights()` returns n numbers that are not negative;
    only their proportions matter. Then `observe(losses)` receives the n losses. The weights give
    both measures: `mistakes` for a learner that follows their majority, and `expected_loss` for
    one that follows an expert drawn in proportion to them. `best_loss` is the best expert's total,
    and `expert_regret` is `expected_loss - best_loss`.

    A tied vote is a mistake, since whatever the rule for ties, the outcome may go against it. The
    weights are summed exactly, and a vote that is within rounding of a tie without being one is
    never held against a claim.

    Littlestone and Warmuth, "The weighted majority algorithm", 1994.

    Args:
        n: the number of experts.
        fractional: losses may lie anywhere in [0, 1]. `mistakes` is then undefined.
        adaptive: the adversary may see the weights before it chooses the losses. A witness then
            shows the rounds as they were played.

    >>> from tightbound import Theorem
    >>> from tightbound.algorithms.experts import WeightedMajority
    >>> from tightbound.symbols import n
    >>> halving = Theorem(
    ...     "halving",
    ...     given=Experts(n, adaptive=True),
    ...     algorithm=WeightedMajority,
    ...     params={"step": 0.5},
    ...     measure=mistakes,
    ...     bound="2.41 * (best_loss + log2(n))",
    ... )
    """

    vocabulary = MappingProxyType(
        {q.name: q for q in (mistakes, expected_loss, best_loss, expert_regret)}
        | {"regret": expert_regret}
    )
    rounds = MappingProxyType({"raw bits": Rounds("wrong")})
    searched = MappingProxyType({"T": (1, 100), "n": (2, 16)})
    batched = precise = True
    rational_steps = 300
    faults = OF_EXPERTS

    def __init__(self, n: object, *, fractional: bool = False, adaptive: bool = False) -> None:
        super().__init__(n=n)
        check_count(self.constants["n"], "the number of experts")
        self.fractional, self.adaptive = fractional, adaptive
        self.families = MappingProxyType(
            (advice.ADAPTIVE if adaptive else {})
            | advice.MISTAKES
            | (advice.FRACTIONAL if fractional else {})
        )
        if adaptive:
            self.effort = 1.5  # its family bites only with many experts, which cost more

    def assumptions(self) -> Sequence[str]:
        loss = "suffers a loss in [0, 1]" if self.fractional else "is either right or wrong"
        return [
            f"In each of T rounds, each of {self.constants['n']} experts {loss}.",
            "The adversary sees the learner's weights before each round."
            if self.adaptive
            else "The adversary fixes all rounds in advance.",
        ]

    def run(self, setup: Setup) -> ExpertsRun:
        return ExpertsRun(setup, setup.instance)

    def audit(self, run: Run) -> Iterable[str]:
        assert isinstance(run, ExpertsRun)
        losses = as_float(run.losses)
        if losses.shape != (run.steps, run.n):
            yield f"there are not {run.steps} rounds of {run.n} losses"
        if not (
            (losses >= 0) & (losses <= 1) if self.fractional else np.isin(losses, (0, 1))
        ).all():
            yield "a loss is out of range"

    def describe(self, run: Run) -> Mapping[str, object]:
        if not isinstance(run, ExpertsRun):  # the learner failed
            return {"losses": run.instance} if isinstance(run.instance, np.ndarray) else {}
        shown = {"losses, a row for each round": run.losses}
        if run.is_adaptive:
            shown["shares of the weight that the adversary saw"] = run.shares
        return shown | {"each expert's total loss": run.losses.sum(axis=0)}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 2 * (steps + 1) * count_at(self.constants["n"], sizes)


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


coin_regret = Quantity(
    "coin_regret",
    _coin_regret,
    words="any learner's expected regret against a fair coin: T/2, less the better expert's mean",
    built_in=True,
)


@operator(r"\Pr\left[B_T \le %s\right]")
def chance_of_best_loss_within(scope: Scope, limit: Rounded) -> Rounded:
    """The probability that against a fair coin the better expert makes at most so many mistakes."""
    return _law_of_best_loss(scope.run).chance_at_most(limit, scope.allowance)
