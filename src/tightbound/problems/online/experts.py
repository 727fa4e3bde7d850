"""Prediction with expert advice."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import as_float
from tightbound.core.problem import ProblemClass, Rounds
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import check_count, count_at, vocabulary_of
from tightbound.problems.faults import OF_EXPERTS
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

    vocabulary = vocabulary_of(
        mistakes, expected_loss, best_loss, expert_regret, regret=expert_regret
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
