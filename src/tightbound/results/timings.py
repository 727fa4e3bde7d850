"""How long algorithms took on one machine."""

from dataclasses import dataclass, field

from tightbound.core.saved import Saved


@dataclass(frozen=True, kw_only=True)
class Timing(Saved):
    algorithm: str
    statement: str  # the id of the one whose instance, parameters and bound were used
    seconds: float  # the median time of a run
    steps: int  # in that run
    group: str = ""
    at: dict[str, int | float] = field(default_factory=dict)
    goal: str = ""  # in words, such as "gap ≤ 0.01"
    steps_to_goal: int | None = None  # that the bound asks for


@dataclass(frozen=True, kw_only=True)
class Timings(Saved):
    machine: str
    runs: list[Timing]
