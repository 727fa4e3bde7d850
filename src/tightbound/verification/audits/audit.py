"""Shows what an upheld claim is worth, by changing it in ways that ought to make it false."""

import zlib
from collections.abc import Iterator

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.operators import O
from tightbound.core.theorem import Theorem
from tightbound.results.audit import Audit, Change, Outcome
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.result import Result
from tightbound.verification.audits.refute import try_to_refute
from tightbound.verification.audits.tighten import tighten
from tightbound.verification.audits.transcript import Behaviour
from tightbound.verification.search.effort import Effort, effort_named
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import RunError

_MOST_SEARCHES = 3  # for a tightened bound; the outcome says if it took more than one


def audit(theorem: Theorem, result: Result, *, seed: int = 0, effort: str = "default") -> None:
    """Fill in the audit of each part that the theorem's check upheld."""
    level = effort_named(effort)
    for found in result.parts:
        part = theorem.parts[found.name]
        is_searched = found.verdict is Verdict.UPHELD or (found.proof and found.closest)
        if is_searched and not (part.exists or part.claim.bound.has(O)):
            # Its streams share nothing with the check's.
            key = zlib.crc32(f"audit of {theorem.id}:{found.name}".encode())
            for_bound, for_faults = np.random.default_rng([seed, key]).spawn(2)
            with isolated():
                tightened, is_certain = _tightened(part, found, level, for_bound)
                faults = list(_faults(part, level, for_faults))
            found.audit = Audit(tightened=tightened, is_certain=is_certain, faults=faults)


def _tightened(
    theorem: Theorem, found: PartResult, effort: Effort, rng: np.random.Generator
) -> tuple[Change, bool]:
    try:
        tighter = tighten(theorem, found, rng)
    except (RunError, ClaimError) as error:
        failed = Change(name="tightened", how="bound", outcome=Outcome.ERROR, detail=str(error))
        return failed, True
    for count in range(1, _MOST_SEARCHES + 1):
        outcome, detail = try_to_refute(tighter.theorem, effort, rng)
        if outcome is Outcome.CAUGHT and count > 1:
            detail = f"{detail}, by fresh search number {count}".removeprefix(", ")
        if outcome is not Outcome.MISSED:
            break
    else:
        detail = f"by {_MOST_SEARCHES} fresh searches"
    change = Change(name="tightened", how=tighter.how, outcome=outcome, detail=detail)
    return change, tighter.is_certain


def _faults(theorem: Theorem, effort: Effort, rng: np.random.Generator) -> Iterator[Change]:
    if theorem.algorithm is None:
        return
    behaviour = Behaviour(theorem, rng)
    for fault in theorem.given.faults:
        outcome, detail = Outcome.INAPPLICABLE, f"the algorithm is given no {fault.needs}"
        if fault.needs is None or fault.needs in theorem.keywords:
            detail = "the algorithm does just what it did"
            if behaviour.is_changed_by(fault):
                # This also drops an `exact` formula, which would not see the fault.
                broken = theorem.replace(algorithm=fault.inject(theorem.algorithm))
                outcome, detail = try_to_refute(broken, effort, rng.spawn(1)[0])
        yield Change(name=fault.name, how=fault.how, outcome=outcome, detail=detail)
