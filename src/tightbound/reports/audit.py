"""An audit's outcome, gathered for the terminal and the report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.table import Table
from rich.text import Text

from tightbound.results.audit import Audit, Change, Outcome
from tightbound.results.result import Result
from tightbound.results.summary import label

_STYLES = {Outcome.CAUGHT: "green", Outcome.MISSED: "yellow", Outcome.ERROR: "magenta"}


class Audited(NamedTuple):
    id: str
    label: str  # the id, with the part's name if it has one
    algorithm: str
    audit: Audit

    def fault(self, name: str) -> Change | None:
        """None where the fault does not apply."""
        return next((fault for fault in _applied(self.audit) if fault.name == name), None)


def audited(results: Iterable[Result]) -> list[Audited]:
    return [
        Audited(
            result.id,
            label(result.id, part.name),
            (part.statement and part.statement.algorithm) or "",
            part.audit,
        )
        for result in results
        for part in result.parts
        if part.audit
    ]


def _applied(audit: Audit) -> list[Change]:
    return [fault for fault in audit.faults if fault.outcome is not Outcome.INAPPLICABLE]


def fault_names(rows: Sequence[Audited]) -> list[str]:
    """Those that apply somewhere, in the order of the class that offers the most."""
    applied = {fault.name for row in rows for fault in _applied(row.audit)}
    richest_first = sorted((row.audit.faults for row in rows), key=len, reverse=True)
    names = dict.fromkeys(fault.name for faults in richest_first for fault in faults)
    return [name for name in names if name in applied]


def uncaught(rows: Sequence[Audited]) -> dict[str, list[str]]:
    """By algorithm, the faults that change it and that none of its statements catches."""
    seen: dict[tuple[str, str], set[Outcome]] = defaultdict(set)
    for row in rows:
        for fault in _applied(row.audit):
            seen[row.algorithm, fault.name].add(fault.outcome)
    found = defaultdict(list)
    for (algorithm, name), outcomes in seen.items():
        if Outcome.CAUGHT not in outcomes:
            found[algorithm].append(name if Outcome.MISSED in outcomes else f"{name} (only errors)")
    return dict(found)


def worth(result: Result) -> str:
    """A statement's audit in a few words; empty if it has none."""
    audits = [part.audit for part in result.parts if part.audit]
    changes = [change for audit in audits for change in (audit.tightened, *_applied(audit))]
    caught = sum(change.outcome is Outcome.CAUGHT for change in changes)
    return f"audit: {caught} of {len(changes)} caught" if changes else ""


def totals(rows: Sequence[Audited]) -> str:
    if not rows:
        return "nothing was upheld, so there was nothing to audit"
    refuted = sum(row.audit.tightened.outcome is Outcome.CAUGHT for row in rows)
    counts = Counter(fault.outcome for row in rows for fault in _applied(row.audit))
    faults = ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])
    return f"tightened bounds: {refuted} of {len(rows)} caught; faults: {faults or 'none applies'}"


def warnings(rows: Sequence[Audited]) -> list[tuple[Audited, str]]:
    """The claims whose check is weaker than it should be, each with what is wrong."""
    found = []
    for row in rows:
        tightened = row.audit.tightened
        if tightened.outcome is Outcome.ERROR:
            found.append((row, f"{tightened.how} could not be judged: {tightened.detail}"))
        elif not row.audit.passes:
            advice = "so the search is unreliable here; raise --effort, or confine it with --at"
            found.append((row, f"{tightened.how} is false but survived, {advice}"))
        elif not row.audit.can_fail:
            found.append((row, "no change made it fail, so its verdict shows little"))
    return found


def table(rows: Sequence[Audited]) -> Table:
    names, shown = fault_names(rows), Table(box=None, pad_edge=False)
    shown.add_column("statement", overflow="fold")
    shown.add_column("tightened to")
    for heading in ("", *names):
        shown.add_column(heading, min_width=len(Outcome.CAUGHT))
    for row in rows:
        changes = (row.audit.tightened, *map(row.fault, names))
        cells = (Text(c.outcome, _STYLES[c.outcome]) if c else Text("-", "dim") for c in changes)
        shown.add_row(row.label, row.audit.tightened.how, *cells)
    return shown


def closing_lines(rows: Sequence[Audited]) -> list[str]:
    lines = [f"{row.label}: {warning}" for row, warning in warnings(rows)]
    if escaped := uncaught(rows):
        lines.append("faults that no statement catches:")
        lines += [f"  {algorithm}: {', '.join(names)}" for algorithm, names in escaped.items()]
    return [*lines, totals(rows)]
