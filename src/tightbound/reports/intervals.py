"""Exact worst cases in the terminal."""

from rich.table import Table

from tightbound.reports.console import console, print_table
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.result import Result
from tightbound.results.summary import assignments, label
from tightbound.results.worst_case import WorstCase


def print_intervals(result: Result) -> None:
    for part in result.parts:
        name = label(result.id, part.name)
        if part.worst_case:
            console().print(f"{name}: {_heading(part)}")
            print_table(_table(part.worst_case))
        if part.worst_case and part.verdict is Verdict.INCONCLUSIVE:
            console().print(f"  The claim is not decided: {part.reason}.")
        elif part.verdict is Verdict.INCONCLUSIVE:
            console().print(f"{name}: {part.reason}; tightbound verify still searches it")
        for note in part.notes:
            console().print(f"  {note}")


def _shared(cases: list[WorstCase]) -> dict[str, int | float]:
    first = cases[0].at
    return {k: v for k, v in first.items() if k != "T" and all(case.at[k] == v for case in cases)}


def _heading(part: PartResult) -> str:
    measure = part.statement.measure.text if part.statement else "the measure"
    per, symbols = part.worst_case[0].per, assignments(_shared(part.worst_case))
    per = f"({per})" if " + " in per else per
    return (
        f"the worst case of {measure}" + (per and f" / {per}") + (symbols and f", with {symbols}")
    )


def _table(cases: list[WorstCase]) -> Table:
    varying = [name for name in cases[0].at if name != "T" and name not in _shared(cases)]
    table = Table(box=None)
    for heading in ("T", *varying, "attained", "certified", "relative width", "bound"):
        table.add_column(heading, justify="right", overflow="fold")
    for case in cases:
        certified, width = case.certified, ""
        if certified:
            width = f"{max(1 - case.attained / certified, 0):.1e}"
        table.add_row(
            str(case.T),
            *(f"{case.at[name]:.6g}" for name in varying),
            f"{case.attained:.10g}",
            "none" if certified is None else f"{certified:.10g}",
            width,
            "" if case.bound is None else f"{case.bound:.7g}",
        )
    return table
