"""A check, for when all that matters is whether it refutes the claim."""

from dataclasses import replace

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.results.audit import Outcome
from tightbound.results.finding import Verdict
from tightbound.verification.decide import decide
from tightbound.verification.search.effort import Effort
from tightbound.verification.trials.precision import at_its_precision
from tightbound.verification.trials.runner import RunError


def try_to_refute(
    theorem: Theorem, effort: Effort, rng: np.random.Generator
) -> tuple[Outcome, str]:
    """The outcome, with where the claim failed or why it could not be judged."""
    bare = replace(effort, is_shown=False)
    try:
        result = at_its_precision(theorem, lambda theorem: decide(theorem, bare, rng))
    except (RunError, ClaimError) as error:
        return Outcome.ERROR, str(error).removeprefix(f"{theorem.id}: ")
    if result.verdict is Verdict.ERROR:
        return Outcome.ERROR, result.reason
    if result.verdict is not Verdict.REFUTED or result.witness is None:
        return Outcome.MISSED, ""
    family, at = result.witness.instance.family, result.witness.at
    horizon = f"at T = {at['T']}" if "T" in at else ""
    return Outcome.CAUGHT, f"{family and f'in the family {family}'} {horizon}".strip()
