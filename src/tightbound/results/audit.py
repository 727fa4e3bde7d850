"""What an audit learnt about an upheld claim, as it is saved."""

from dataclasses import dataclass, field
from enum import StrEnum

from tightbound.core.saved import Saved


class Outcome(StrEnum):
    CAUGHT = "caught"  # the changed claim was refuted
    MISSED = "missed"
    ERROR = "error"  # the changed claim could not be judged
    INAPPLICABLE = "n/a"  # the change left the algorithm doing what it did


@dataclass(frozen=True, kw_only=True)
class Change(Saved):
    """A change that should make a claim false, and whether the search noticed."""

    name: str
    how: str
    outcome: Outcome
    detail: str = ""  # where it was refuted, or why it could not be


@dataclass(frozen=True, kw_only=True)
class Audit(Saved):
    tightened: Change
    is_certain: bool  # whether the tightened claim is known to be false, and so must be refuted
    faults: list[Change] = field(default_factory=list)

    @property
    def passes(self) -> bool:
        return self.tightened.outcome is Outcome.CAUGHT or not self.is_certain

    @property
    def can_fail(self) -> bool:
        return any(change.outcome is Outcome.CAUGHT for change in (self.tightened, *self.faults))
