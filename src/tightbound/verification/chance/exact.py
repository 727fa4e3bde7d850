"""Judges a claim about chance whose expectation or probability is known exactly."""

import copy
from dataclasses import replace

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.claims import AtLeast, AtMost, Equal
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Operator, Quantity
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.chance.agreement import disagreement, is_borne_out
from tightbound.verification.chance.sure import sure_limits
from tightbound.verification.search.space import generic_examples
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge, is_about_probability
from tightbound.verification.trials.runner import Runner
from tightbound.verification.witness import from_witness, to_witness

_OTHER_SEEDS = 8
_FAMILIES = 6  # on which the formula is tested
_HORIZONS = (6, 12, 25, 50)  # at which a user's own is tested too
_UNTOLD = (
    "exact= breaks the bound, but the runs tried cannot show it, so the formula may be at fault; "
    "raise the budget, or state a claim about the formula alone"
)


def _is_a_built_in_law(formula: sympy.Expr) -> bool:
    return any(
        isinstance(term, Operator) or (isinstance(term, Quantity) and not term.is_own)
        for term in (formula, 1 - formula)
    )


class ExactRunner(Runner):
    """Reads `exact` in place of the measure, or the chance of failure in place of the claim."""

    def __init__(self, theorem: Theorem) -> None:
        super().__init__(theorem)
        self.stated, self.theorem = theorem, copy.copy(theorem)
        self.theorem.claim = (
            AtMost(sympy.S.One - theorem.exact, 1 - theorem.holds.probability)
            if is_about_probability(theorem)
            else theorem.claim.with_sides(theorem.exact, theorem.claim.bound)
        )

    def judge(self, scope: Scope, admitted: Array = True) -> Evaluation:
        evaluation = super().judge(scope, admitted)
        idle = (
            (evaluation.status == Status.EVIDENCE)
            & ~(evaluation.score > 0)
            & self._is_trivial(scope)
        )
        return evaluation._replace(
            status=np.where(idle, Status.VACUOUS, evaluation.status)[()],
            ratio=np.where(idle, np.nan, evaluation.ratio)[()],
        )

    def _is_trivial(self, scope: Scope) -> Array:
        claim, holds, batch = self.stated.claim, self.stated.holds, scope.run.setup.batch
        if self.stated.exists:
            return False
        says_nothing = as_float(scope.value(holds.probability)) <= 0
        if isinstance(claim, Equal):
            return says_nothing
        low, high = sure_limits(claim.measure, scope)
        bound = as_float(scope.value(claim.bound))
        beyond = bound <= low if isinstance(claim, AtLeast) else bound >= high
        return says_nothing | np.all(beyond, axis=tuple(range(np.ndim(beyond) - len(batch))))


class ExactJudge(Judge):
    runner_type = ExactRunner

    def alone(self, example: Example) -> Example:
        return example

    def review(self, result: PartResult) -> PartResult:
        """The verdict is the formula's, so the formula must be the run's."""
        shown = result.witness or result.closest
        examples = [from_witness(self.runner, shown)] if shown else []
        examples += generic_examples(self.theorem, min(len(self.theorem.given.families), _FAMILIES))
        if is_own := not _is_a_built_in_law(self.theorem.exact):
            examples += [e for T in _HORIZONS for e in generic_examples(self.theorem, 1, T)]
        if (found := disagreement(self, examples)) is None:
            if is_own and result.witness and not is_borne_out(self, examples[0]):
                return PartResult(verdict=Verdict.INCONCLUSIVE, reason=_UNTOLD, closest=shown)
            return result
        runs = f"{found.runs:,} runs give" if found.runs else "its runs give exactly"
        reason = (
            f"exact= gives {found.formula:.6g} on an instance where {runs} {found.observed:.6g}"
        )
        return PartResult(
            verdict=Verdict.ERROR if found.is_certain else Verdict.INCONCLUSIVE,
            reason=f"{reason}; correct the formula, or drop it to have the claim sampled",
            closest=to_witness(self.runner, found.example, None),
        )

    def confirm(self, example: Example) -> Confirmation | None:
        evaluation = self.read(example)
        for seed in range(_OTHER_SEEDS if self.is_random and evaluation.score > 0 else 0):
            other = self.read(replace(example, seed=seed))
            if other.status == Status.EXCLUDED:
                return None
            moved = abs(other.measured - evaluation.measured) + abs(other.bound - evaluation.bound)
            if moved > evaluation.error + other.error:
                raise ClaimError(
                    f"{self.theorem.id}: exact= or the bound changes with the noise; "
                    "give the expectation of both, or drop exact= to have them sampled"
                )
        return super().confirm(example)
