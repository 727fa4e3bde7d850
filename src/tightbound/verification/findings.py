"""What one example shows: a counterexample, an instance that was asked for, or an error."""

import math
from dataclasses import replace

import numpy as np

from tightbound.core.quantity import depends_on_run
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.judges import judge_for
from tightbound.verification.trials.confirm import IN_FLOATS, IN_RATIONALS, Confirmation
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.witness import to_witness

YIELDS_NAN = "yields NaN"  # in the reason, where the NaN is the algorithm's own


def failure(judge: Judge, reason: str, example: Example) -> PartResult:
    witness = to_witness(judge.runner, example, None)
    return PartResult(verdict=Verdict.ERROR, reason=reason, witness=witness)


def confirmed_finding(judge: Judge, example: Example, confirmation: Confirmation) -> PartResult:
    is_in_floats = confirmation.method == IN_FLOATS
    if confirmation.method != IN_RATIONALS and (
        doubt := judge.fine.doubt(example, is_in_floats=is_in_floats)
    ):
        judge.fine.has_doubted = True
        reason = f"the bound was exceeded in floats, but {doubt}: the code amplifies rounding"
        return PartResult(verdict=Verdict.INCONCLUSIVE, reason=reason)
    witness = to_witness(judge.runner, example, confirmation)
    result = PartResult(
        verdict=Verdict.REFUTED, witness=witness, estimate=judge.estimate(confirmation)
    )
    if judge.theorem.exists:
        return replace(result, verdict=Verdict.PROVED, reason="an instance was found")
    ratio = float(judge.read(example).ratio)
    return replace(result, ratio=None if math.isnan(ratio) else ratio)


def from_undefined(judge: Judge, example: Example) -> PartResult:
    """A run that overflowed is refuted at its first step over the bound. A NaN is an error."""
    example = judge.alone(example)
    judge.detector.inspect(example)
    theorem, evaluation = judge.theorem, judge.runner.read(example)
    if judge.anytime:
        unconfined = judge_for(_without_horizon_limits(theorem))
        last = example.sizes["T"]
        horizons = range(max(last - judge.runner.prepare(example).steps, 1), last + 1)
        evaluations = unconfined.runner.read_horizons(example, horizons)
        for horizon, earlier in zip(horizons, evaluations, strict=True):
            shorter = example.at_horizon(horizon)
            if earlier.score > 0 and (confirmation := unconfined.confirm(shorter)):
                result = confirmed_finding(unconfined, shorter, confirmation)
                return replace(result, notes=[f"The run overflows before T = {last}."])
            if earlier.status == Status.UNDEFINED:
                example, evaluation = shorter, earlier
                break
    return failure(judge, _why_undefined(judge, example, evaluation), example)


def _why_undefined(judge: Judge, example: Example, evaluation: Evaluation) -> str:
    claim, remedy = judge.theorem.claim, "look for 0/0 or an overflow in the algorithm"
    if np.isnan(evaluation.bound):
        return f"the bound {claim.bound} is not a real number here; add a side condition"
    if np.isnan(evaluation.measured) and not depends_on_run(claim.measure):
        return f"{claim.measure} is not a real number here; add a side condition"
    run = judge.runner.run(example).run
    step = f" at step {run.setup.started.first_nan:g}" if run.setup.started else ""
    if np.isnan(evaluation.measured):
        source = f", which {YIELDS_NAN}{step}" if run.gave_nan() else ""
        return f"{claim.measure} is NaN here; {remedy}{source}"
    if not run.gave_nan():
        return f"a quantity in a side condition is NaN here; {remedy}"
    return f"the algorithm {YIELDS_NAN}{step}; {remedy}"


def _without_horizon_limits(theorem: Theorem) -> Theorem:
    return theorem.replace(at={"T": (0, theorem.given.longest_horizon)})
