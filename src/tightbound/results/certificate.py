"""A certificate, as it is saved."""

from dataclasses import dataclass

from tightbound.core.estimation import Proof
from tightbound.core.saved import FORMAT, Saved
from tightbound.results.finding import WhatIf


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
