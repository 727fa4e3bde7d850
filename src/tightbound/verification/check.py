"""Checks a theorem, part by part."""

import time
import zlib
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.operators import O
from tightbound.core.theorem import Theorem
from tightbound.results.confidence import FALSE_ALARM
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.result import Result
from tightbound.verification.carried_state import from_fresh_state
from tightbound.verification.decide import decide
from tightbound.verification.order import decide_order
from tightbound.verification.present import present
from tightbound.verification.prove import ProofSearch, proof_level
from tightbound.verification.search.effort import effort_named
from tightbound.verification.search.space import refuse_past_limits
from tightbound.verification.solve_worst_cases import tabulate
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.precision import at_its_precision

# A theorem gets the first of these that any of its parts got.
_PRECEDENCE = (Verdict.REFUTED, Verdict.ERROR, Verdict.INCONCLUSIVE, Verdict.UPHELD, Verdict.PROVED)
_SURVIVED = (Verdict.UPHELD, Verdict.PROVED)


def check(
    theorem: Theorem,
    *,
    seed: int = 0,
    effort: str = "default",
    false_alarm: float = FALSE_ALARM,
    proof: str | None = None,
) -> Result:
    """Try to break the theorem, and then to prove it. The same arguments give the same result.

    `proof` is "none", "default" or "thorough". The last also says why if it finds no proof.
    """
    proof = proof_level(proof)
    if not isinstance(seed, int) or seed < 0:
        raise ClaimError(f"the seed must be a whole number from 0 up, not {seed!r}")
    if not (isinstance(false_alarm, float) and 0 < false_alarm < 1):
        raise ClaimError(f"false_alarm must be a chance between 0 and 1, not {false_alarm!r}")
    level = effort_named(effort)
    if isinstance(theorem, Theorem):
        refuse_past_limits(theorem)

    def examine(name: str, part: Theorem, proof: ProofSearch) -> PartResult:
        rng = np.random.default_rng([seed, zlib.crc32(f"{theorem.id}:{name}".encode())])
        by = decide_order if part.claim.bound.has(O) else partial(decide, is_proved=proof.succeeds)
        return by(part, level, rng, false_alarm / len(theorem.parts))

    return _part_by_part(theorem, examine, proof)


def worst_case(theorem: Theorem) -> Result:
    """The exact worst case at each horizon that `at` allows. Nothing else is searched."""
    return _part_by_part(theorem, lambda name, part, proof: tabulate(part), "none")


def _part_by_part(theorem: Theorem, examine: Callable[..., PartResult], level: str) -> Result:
    if not isinstance(theorem, Theorem):
        raise ClaimError(f"a Theorem is needed, not {theorem!r}; use tightbound.get(id)")
    started, parts = time.perf_counter(), []
    for name, part in theorem.parts.items():
        proof = ProofSearch(part, level)
        work = partial(examine, name, proof=proof)
        with isolated():
            result = from_fresh_state(part, partial(at_its_precision, part, work))
            present(theorem, name, result)
            proof.settle(result)
        for witness in filter(None, (result.witness, result.closest)):
            witness.id, witness.part = theorem.id, name
        parts.append(result)
    return combine(theorem, parts, time.perf_counter() - started)


def combine(theorem: Theorem, parts: list[PartResult], seconds: float) -> Result:
    deciding = min(parts, key=lambda part: _PRECEDENCE.index(part.verdict))
    prefix = f"{deciding.name}: " if deciding.reason and len(parts) > 1 else ""
    all_proved = deciding.verdict is Verdict.PROVED and len(parts) > 1
    sampled = [part for part in parts if part.estimate and deciding.verdict in _SURVIVED]
    closest = max(sampled, key=lambda part: part.ratio or 0, default=deciding)
    return Result(
        id=theorem.id,
        title=theorem.title,
        source=theorem.source,
        parent=theorem.parent,
        erratum=asdict(theorem.erratum) if theorem.erratum else None,
        expected=Verdict(theorem.expected),
        verdict=deciding.verdict,
        reason="every part is proved" if all_proved else prefix + deciding.reason,
        ratio=max((part.ratio for part in parts if part.ratio is not None), default=None),
        instances=sum(part.instances for part in parts),
        witness=deciding.witness,
        estimate=closest.estimate,
        worst_case=parts[0].worst_case if len(parts) == 1 else [],
        notes=[*theorem.notes, *(note for part in parts for note in part.notes)],
        seconds=round(seconds, 3),
        parts=parts,
    )
