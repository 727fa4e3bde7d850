"""An exact worst case, as it is saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tightbound.core.estimation import Proof
from tightbound.core.saved import Saved


@dataclass(frozen=True, kw_only=True)
class WorstCase(Saved):
    """The truth lies between a value that real code attained and one that is certified."""

    T: int
    attained: float
    certified: float | None
    at: dict[str, int | float] = field(default_factory=dict)  # every symbol's value
    per: str = ""  # a quantity of the run that the values are multiples of
    less: str = ""  # the terms of the bound that read the run, and are taken off the measure
    bound: float | None = None  # the statement's, unless it depends on the run in another way
    within_bound: bool = False  # whether the certificate proves the statement at these symbols
    reason: str = ""  # why there is no certificate
    proof: Proof | None = None


def certified_at(cases: Sequence[WorstCase]) -> str:
    """Where a certificate proves the bound, in words; empty if there is none."""
    proved = [case for case in cases if case.within_bound]
    return f"certified at {settings_of(proved)}" if proved else ""


def settings_of(cases: Sequence[WorstCase]) -> str:
    """The horizons, and the other symbols too, since a certificate covers one value of each."""
    values = {name: {case.at[name] for case in cases} for name in cases[0].at if name != "T"}
    symbols = ", ".join(
        f"{name} = {min(found):.6g}" if len(found) == 1 else f"one {name} for each T"
        for name, found in values.items()
    )
    first, last = cases[0].T, cases[-1].T
    is_range = len(cases) > 3 and [case.T for case in cases] == [*range(first, last + 1)]
    horizons = f"{first} to {last}" if is_range else ", ".join(str(case.T) for case in cases)
    return f"T = {horizons}" + (symbols and f", with {symbols}")
