"""Results and statements in the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rich.table import Table
from rich.text import Text

from tightbound.results.finding import Statement, Verdict
from tightbound.results.result import Result
from tightbound.results.summary import grounds, label
from tightbound.results.worst_case import certified_at

_MOST_EXPLAINED = 30  # statements
_COLOURS = {
    Verdict.PROVED: "green",
    Verdict.UPHELD: "green",
    Verdict.REFUTED: "red",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.ERROR: "magenta",
}


def closing_table(results: Sequence[Result]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("statement", overflow="fold")
    table.add_column("verdict", no_wrap=True)
    for heading in ("measured/bound", "instances", "seconds"):
        table.add_column(heading, justify="right")
    table.add_column("")
    for result in results:
        surprise = Text(f"expected {result.expected}", "bold red")
        table.add_row(
            result.id,
            Text(result.verdict, _COLOURS[result.verdict]),
            "" if result.ratio is None else f"{result.ratio:.4g}",
            f"{result.instances:,}" if result.instances else "",
            f"{result.seconds:.1f}",
            _certified(result) if result.as_expected else surprise,
        )
    return table


def _certified(result: Result) -> str:
    upheld = (part for part in result.parts if part.verdict is Verdict.UPHELD)
    found = ((part.name, certified_at(part.worst_case)) for part in upheld)
    return "; ".join(f"{name} {words}".strip() for name, words in found if words)


def grounds_lines(results: Sequence[Result]) -> list[str]:
    """What each `upheld` rests on. For a whole course, the report says it."""
    upheld = [(r.id, p) for r in results for p in r.parts if p.verdict is Verdict.UPHELD]
    return [
        f"{label(id, part.name)} rests on "
        + "; ".join([f"{part.instances:,} instances", *grounds(part)])
        for id, part in upheld
        if len(results) <= _MOST_EXPLAINED
    ]


def closing_line(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    surprises = sum(not result.as_expected for result in results)
    return f"{tally}; " + (f"{surprises} not as expected" if surprises else "all as expected")


def statement_lines(statement: Statement) -> list[str]:
    fields: Mapping[str, Sequence[str]] = {
        "given": statement.assumptions,
        "where": [condition.text for condition in statement.conditions],
        "algorithm": [f"{statement.algorithm}: {statement.update}"] if statement.algorithm else [],
        "with": [f"{name} = {value.text}" for name, value in statement.params.items()],
        "steps": [statement.steps.text] if statement.steps else [],
        "claim": [statement.claim.text],
        "holds": [statement.sense],
        "terms": [f"{term.text}: {words}" for term, words in statement.terms],
    }
    return [
        f"  {heading if index == 0 else '':<10} {line}"
        for heading, lines in fields.items()
        for index, line in enumerate(lines)
    ]
