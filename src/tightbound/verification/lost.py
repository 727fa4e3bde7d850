"""Results that come from one instance and no search."""

from tightbound.core.theorem import Theorem
from tightbound.notation.describe import describe
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.result import Result
from tightbound.verification.check import combine
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import Runner
from tightbound.verification.witness import to_witness


def result_of(theorem: Theorem, part: str, finding: PartResult) -> Result:
    finding.name, finding.statement = part, describe(theorem.parts[part])
    if finding.witness:
        finding.witness.id, finding.witness.part = theorem.id, part
    return combine(theorem, [finding], 0.0)


def lost(theorem: Theorem, reason: str, part: str | None, example: Example | None) -> Result:
    """The error for a lost process, with the instance that it was running."""
    name = next(iter(theorem.parts)) if part is None else part
    with isolated():
        witness = to_witness(Runner(theorem.parts[name]), example, None) if example else None
    return result_of(
        theorem, name, PartResult(verdict=Verdict.ERROR, reason=reason, witness=witness)
    )
