"""The files that are rechecked with no search: a worst case's certificate, and a proof."""

from dataclasses import dataclass

from tightbound.core.estimation import Proof
from tightbound.core.saved import FORMAT, Saved
from tightbound.results.finding import WhatIf
from tightbound.results.proof import Argument


@dataclass(frozen=True, kw_only=True)
class Certificate(Saved):
    """A proof that on no instance of the class does the measure exceed `certified`."""

    format: int = FORMAT
    id: str
    part: str = ""
    at: dict[str, int | float]
    certified: float
    proof: Proof
    claim_file: str | None = None
    what_if: WhatIf | None = None


@dataclass(frozen=True, kw_only=True)
class ProofFile(Saved):
    format: int = FORMAT
    id: str
    proofs: dict[str, list[Argument]]  # by part, one for each case
    claim_file: str | None = None
    what_if: WhatIf | None = None
