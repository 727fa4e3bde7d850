"""Reruns a saved witness."""

from contextlib import suppress

from tightbound.core.estimation import TABLE
from tightbound.core.theorem import Theorem
from tightbound.results.confidence import FALSE_ALARM
from tightbound.results.finding import Finding, Verdict, Witness
from tightbound.verification.chance.averaged import AveragingJudge
from tightbound.verification.chance.rejection import refutation
from tightbound.verification.chance.sampled import MOST_RUNS, SampledJudge
from tightbound.verification.existence import is_enough
from tightbound.verification.findings import confirmed_finding, failure
from tightbound.verification.judges import exact_judge, with_judge
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.precision import at_its_precision
from tightbound.verification.trials.runner import RunError
from tightbound.verification.witness import from_witness


def replay(theorem: Theorem, witness: Witness) -> Finding:
    """What the witness shows about the theorem as it stands now. Its own figures are ignored."""
    part = theorem.part(witness.part) if "" not in theorem.parts else theorem
    if witness.instance.family == TABLE:
        return at_its_precision(part, lambda p: _replay(exact_judge(p), witness))
    return at_its_precision(part, lambda p: with_judge(p, lambda judge: _replay(judge, witness)))


def _is_audited(judge: Judge, example: Example) -> bool:
    with suppress(Exception):  # on a table that was made for other code, anything may happen
        return judge.runner.audited(example) is not None
    return False


def _replay(judge: Judge, witness: Witness) -> Finding:
    with isolated():
        example = from_witness(judge.runner, witness)
        is_exact = type(judge) in (Judge, AveragingJudge)
        if example.family == TABLE and not (is_exact and _is_audited(judge, example)):
            reason = "its table does not meet the class's conditions at the points of this run"
            return Finding(verdict=Verdict.INCONCLUSIVE, reason=reason)
        try:
            if isinstance(judge, SampledJudge):
                evaluation = judge.runner.read(example)  # the run on which code failed, if it did
                if evaluation.status != Status.UNDEFINED:
                    runs = _runs_to_repeat(judge, example, witness)
                    rejection, sample = judge.test(example, FALSE_ALARM, runs, gives_up=False)
                    if rejection:
                        return refutation(judge, example, rejection)
                    evaluation = judge.summary(sample)
            elif confirmation := judge.confirm(example):
                finding = confirmed_finding(judge, example, confirmation)
                if judge.theorem.exists and not is_enough(judge.theorem, example):
                    finding.verdict, finding.reason = Verdict.UPHELD, "it holds at these values"
                return finding
            else:
                evaluation = judge.read(example)
        except RunError as error:
            return failure(judge, str(error), error.example)
        if evaluation.status == Status.UNDEFINED:
            return failure(judge, "a side of the claim is not a number", example)
    if evaluation.status == Status.EXCLUDED:
        return Finding(verdict=Verdict.INCONCLUSIVE, reason="it does not meet the hypotheses")
    sides = f"measured {evaluation.measured:.9g} against a bound of {evaluation.bound:.9g}"
    return Finding(verdict=Verdict.INCONCLUSIVE, reason=sides)


def _runs_to_repeat(judge: SampledJudge, example: Example, witness: Witness) -> int:
    saved = witness.evidence.get("replications")
    return min(saved, MOST_RUNS) if isinstance(saved, int) else judge.most_runs(example)
