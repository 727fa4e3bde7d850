"""What is known about an expectation or a probability."""

from dataclasses import dataclass
from typing import Literal

from tightbound.core.saved import Saved

Subject = Literal["expectation", "chance of failure"]

FALSE_ALARM = 1e-9  # the chance that sampling refutes a true statement
CONFIDENCE = 0.95


@dataclass(frozen=True, kw_only=True)
class Estimate(Saved):
    """For the instance that came nearest to the bound, or broke it."""

    of: Subject = "expectation"
    interval: tuple[float, float]
    confidence: float = CONFIDENCE
    replications: int  # 0 where the value is exact
    detectable: float | None = None  # the smallest relative excess that the run could have shown
