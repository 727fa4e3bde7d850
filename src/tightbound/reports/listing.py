"""The list of statements and the coverage table: wrapped for a terminal, or in lines for a pipe."""

from collections.abc import Sequence, Set
from itertools import accumulate, zip_longest
from textwrap import wrap

from tightbound.reports.console import console
from tightbound.results.course import Course, Entry, Listed

_GAP = 2
_EXPECTED = len("expected")


def print_statements(theorems: Sequence[Listed], course: Course | None) -> None:
    """In the course's order, with any that it leaves out at the end."""
    out = console()
    place = {id: index for index, id in enumerate(course.ids if course else [])}
    ordered = sorted(theorems, key=lambda theorem: place.get(theorem.id, len(place)))
    if not out.is_terminal:
        for theorem in ordered:
            _print_fields(theorem.id, theorem.expected, theorem.source, theorem.title)
        return
    ids = min(max(len("statement"), *(len(t.id) for t in theorems)), out.width * 2 // 5)
    widths = ids, _EXPECTED, out.width - ids - _EXPECTED - 2 * _GAP
    out.print(_row(widths, "statement", "expected", "title"), style="bold")
    for theorem in ordered:
        out.print(_row(widths, theorem.id, theorem.expected, theorem.title))


def print_coverage(course: Course, selected: Set[str] | None) -> None:
    """Every result of the course; for part of its statements, only the results that they check."""
    is_whole = selected is None or selected >= set(course.ids)
    rows = {
        section.title: [
            entry
            for entry in section.entries
            if is_whole or any(id in (selected or ()) for id in entry.statements)
        ]
        for section in course.sections
    }
    out = console()
    if not out.is_terminal:
        for title, entries in rows.items():
            for entry in entries:
                _print_fields(title, entry.label, " ".join(entry.statements), entry.reason)
        return
    labels = min(max(len(entry.label) for entry in course.entries), out.width // 2 - 2 * _GAP)
    widths = 0, labels, out.width - labels - 2 * _GAP
    out.print(_row([out.width], f"Coverage of {course.title}"), style="bold")
    if course.about:
        out.print(_row([out.width], course.about))
    for title, entries in rows.items():
        if entries:
            out.print(f"\n{_row([out.width], title)}", style="bold")
        for entry in entries:
            lines = _row(widths, "", _hanging(entry.label, labels), _checked_by(entry))
            out.print(lines, style=None if entry.statements else "dim")
    checked = sum(bool(entry.statements) for entry in course.entries)
    tally = f"{checked} of {len(course.entries)} results have statements; any other says why not."
    out.print(f"\n{_row([out.width], tally)}")


def _hanging(label: str, width: int) -> str:
    """Later lines are indented, or they would pass for the next label."""
    return "\n".join(wrap(label, width, subsequent_indent=" " * _GAP))


def _checked_by(entry: Entry) -> str:
    return "\n".join([*entry.statements, entry.reason])


def _print_fields(*fields: str) -> None:
    print(*(" ".join(field.split()) for field in fields), sep="\t")


def _row(widths: Sequence[int], *cells: str) -> str:
    """Cells side by side. A word is never split, since it may be an id that someone will copy."""
    columns = [_wrapped(cell, width) for cell, width in zip(cells, widths, strict=True)]
    *starts, end = accumulate((width + _GAP for width in widths), initial=0)
    lines: list[str] = []
    for pieces in zip_longest(*columns, fillvalue=""):
        lines.append("")
        for piece, start in zip(pieces, starts, strict=True):
            if not piece:
                continue
            # A word too long for its column moves left to stay on the screen, or pushes the rest
            # of the row down a line.
            start = min(start, end - _GAP - len(piece))
            if lines[-1] and len(lines[-1]) + _GAP > start:
                lines.append("")
            lines[-1] = lines[-1].ljust(start) + piece
    return "\n".join(lines)


def _wrapped(text: str, width: int) -> list[str]:
    return [
        line
        for paragraph in text.splitlines()
        for line in wrap(paragraph, max(width, 1), break_long_words=False, break_on_hyphens=False)
    ]
