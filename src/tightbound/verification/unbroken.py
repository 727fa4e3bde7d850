"""What a search shows when it has found no counterexample."""

from tightbound.core.precision import FLOAT_TYPES, HALF
from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.findings import from_undefined
from tightbound.verification.search.curve import CURVE_SHARE, sweep, typical_symbols
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.shrink_error import shrink_error
from tightbound.verification.search.tally import Tally
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.own_classes import is_own
from tightbound.verification.witness import to_witness

NOTHING_LEARNT = {
    Status.VACUOUS: "the bound was never better than the measure's trivial limit; "
    "raise T or tighten the bound",
    Status.BLURRED: "the bound was always smaller than the rounding error; "
    "lower T, or compute in a wider type",
    Status.EXCLUDED: "no instance met the side conditions; loosen them, or confine the symbols "
    "to where they hold",
}


def from_nan(searcher: Searcher, example: Example) -> PartResult:
    judge = searcher.judge
    result = from_undefined(judge, example := judge.alone(example))
    if result.verdict is not Verdict.ERROR:
        return result
    return from_undefined(judge, shrink_error(judge, searcher.space, example)[0])


def from_no_example(searcher: Searcher, effort: Effort) -> PartResult:
    judge, tally = searcher.judge, searcher.tally
    if tally.undefined is not None:
        return from_nan(searcher, tally.undefined)
    if reason := _why_inconclusive(judge, tally):
        return PartResult(verdict=Verdict.INCONCLUSIVE, reason=reason)
    closest = tally.closest
    assert closest is not None
    if is_own(judge.theorem.given):  # the last gains of a climb were too slight for a spot check
        judge.runner.audited(closest.example)
    sides = Confirmation(float(closest.evaluation.measured), float(closest.evaluation.bound), "")
    budget = CURVE_SHARE * judge.budget * effort.scale
    return PartResult(
        verdict=Verdict.UPHELD,
        closest=to_witness(judge.runner, closest.example, sides),
        estimate=judge.estimate(sides),
        curve=sweep(searcher, typical_symbols(searcher, closest.point), budget, stops=True),
    )


def _why_inconclusive(judge: Judge, tally: Tally) -> str | None:
    is_in_doubt = tally.unconfirmed and judge.unconfirmed_is_doubt
    if is_in_doubt and judge.theorem.given.random and judge.theorem.exact is None:
        return (
            "the bound was exceeded on a run that no seed tried would repeat; "
            "raise the effort, or state the claim with_probability"
        )
    if is_in_doubt:
        return (
            "the bound was exceeded, but by no amount that survived confirmation; "
            "the run may amplify rounding, so lower T"
        )
    if tally.counts[Status.DOUBTFUL]:
        return why_doubtful(judge)
    if not tally.counts[Status.EVIDENCE]:
        seen = (status for status in NOTHING_LEARNT if tally.counts[status])
        return NOTHING_LEARNT[next(seen, Status.EXCLUDED)]
    return None


def why_doubtful(judge: Judge) -> str:
    if judge.runner.own_quantities and FLOAT_TYPES[judge.theorem.precision].eps < HALF:
        names = ", ".join(sorted(quantity.name for quantity in judge.runner.own_quantities))
        return (
            f"the bound was exceeded only where rounding decides a comparison in {names}; "
            "measure by how much it fails, as in max(b - a), and not as a count or as a "
            "quotient of numbers that vanish"
        )
    return (
        "the bound was exceeded, by an amount that 16-bit arithmetic may or may not explain; "
        "check the same code in a wider type, or with constants near 1"
    )
