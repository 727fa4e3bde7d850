"""How hard to search. Budgets count modelled work, not time, so a seed always gives one result."""

from dataclasses import dataclass

from tightbound.core.errors import unknown


@dataclass(frozen=True)
class Effort:
    name: str
    examples: int  # drawn by Hypothesis
    scale: float  # of the climbing budget
    is_shown: bool = True  # whether a reader gets the result, so that it is made small and drawn
    follows: bool = True  # whether anything is tried after the families


EFFORTS = {
    effort.name: effort
    for effort in (Effort("quick", 15, 0.25), Effort("default", 50, 1), Effort("thorough", 400, 8))
}


def effort_named(name: str) -> Effort:
    if name not in EFFORTS:
        raise unknown("effort", name, EFFORTS)
    return EFFORTS[name]
