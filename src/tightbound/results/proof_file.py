"""The proofs of one statement, as a file of their own."""

from dataclasses import dataclass

from tightbound.core.saved import FORMAT, Saved
from tightbound.results.finding import WhatIf
from tightbound.results.proof import Argument


@dataclass(frozen=True, kw_only=True)
class ProofFile(Saved):
    format: int = FORMAT
    id: str
    proofs: dict[str, list[Argument]]  # by part, one for each case
    claim_file: str | None = None
    what_if: WhatIf | None = None
