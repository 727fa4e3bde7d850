"""Proves a claim: about symbols alone with SymPy, and about a run by a potential."""

import os
from functools import cached_property

import sympy

from tightbound.core.claims import AtLeast, Equal
from tightbound.core.errors import unknown
from tightbound.core.quantity import Operator, Quantity
from tightbound.core.theorem import Theorem
from tightbound.proofs.errors import NoProofError
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.proof import Argument
from tightbound.verification.definedness import is_defined
from tightbound.verification.trials.watch import host

# For each case of a claim, in the finder's own units. 200,000 take about a second.
PROOF_WORK = {"none": 0, "default": 400_000, "thorough": 2_500_000}


def proof_level(asked: str | None = None) -> str:
    level = os.environ.get("TIGHTBOUND_PROOF") or "default" if asked is None else asked
    if level not in PROOF_WORK:
        raise unknown("TIGHTBOUND_PROOF" if asked is None else "proof", str(level), PROOF_WORK)
    return level


class ProofSearch:
    """One attempt at a proof, which is made by the time that it is first needed."""

    def __init__(self, theorem: Theorem, level: str) -> None:
        self._theorem, self._work = theorem, PROOF_WORK[level]
        self._is_thorough = level == "thorough"
        if self._work:
            self._attempt = host.get().begin(_attempt, theorem, self._work, self._is_thorough)

    @cached_property
    def _outcome(self) -> list[Argument] | str:
        return self._attempt()

    def succeeds(self) -> bool:
        return bool(self._work) and not isinstance(self._outcome, str)

    def settle(self, result: PartResult) -> None:
        """Give a claim that the search could not break its proof, if one is found."""
        is_open = result.verdict is Verdict.UPHELD or (
            self._is_thorough and result.verdict is Verdict.INCONCLUSIVE and result.instances
        )
        by_sympy = result.verdict is Verdict.PROVED and is_about_symbols(self._theorem)
        if not self._work or not (is_open or by_sympy):
            return
        if isinstance(self._outcome, str):
            result.notes += [f"No proof: {self._outcome}."] if self._is_thorough and is_open else []
            return
        result.proof = self._outcome
        if is_open:
            is_induction = any(lemma.start for case in result.proof for lemma in case.lemmas)
            how = "a potential, for every T" if is_induction else "a weighted sum of inequalities"
            result.verdict, result.reason = Verdict.PROVED, f"by {how}, checked in exact arithmetic"


def _attempt(theorem: Theorem, work: int, is_thorough: bool) -> list[Argument] | str:
    """The proof, or why there is none."""
    from tightbound.proofs import prover

    try:
        return prover.prove(theorem, work, thorough=is_thorough)
    except NoProofError as error:
        return str(error)
    except Exception as error:  # whatever goes wrong, the search's verdict stands
        return f"the search for one failed ({error!r})"


def is_about_symbols(theorem: Theorem) -> bool:
    """Whether it claims for all values of its symbols something that no run has a part in."""
    sides = (theorem.claim.measure, theorem.claim.bound)
    if theorem.exists or theorem.algorithm or theorem.holds.sense == "with probability":
        return False
    return not any(side.has(Quantity, Operator) for side in sides)


def prove(theorem: Theorem) -> str | None:
    """How a claim about symbols was proved for all their values; None if it was not."""
    claim = theorem.claim
    if not is_defined(theorem):
        return None
    slack = sympy.simplify((claim.bound.doit() - claim.measure.doit()).doit().expand())
    if slack.is_Matrix:
        entries = [] if getattr(slack, "is_ZeroMatrix", False) else getattr(slack, "flat", None)
        if entries is None:
            return None
        entries = entries() if callable(entries) else entries
    else:
        entries = [slack]
    if all(entry == 0 for entry in entries):
        return "SymPy reduces the difference of the two sides to zero"
    sign = -1 if isinstance(claim, AtLeast) else 1
    if not isinstance(claim, Equal) and all(sympy.factor(sign * e).is_nonnegative for e in entries):
        return f"SymPy shows that the slack, {sympy.factor(sign * slack)}, is never negative"
    return None
