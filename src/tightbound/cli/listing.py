"""tightbound list, and tightbound show"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tightbound.cli import options
from tightbound.core.errors import ClaimError
from tightbound.verification.resources import Limits

if TYPE_CHECKING:
    from tightbound.core.theorem import Theorem
    from tightbound.results.course import Course, Listed


def list_statements(
    targets: options.Targets = None,
    statements: Annotated[
        bool, Option(help="List each statement and its expected verdict.")
    ] = True,
    coverage: Annotated[bool, Option(help="List each result of the source.")] = True,
) -> None:
    """List the statements, and which results of their source they cover.

    Into a pipe, each row is one line with tabs between its fields.
    """
    from tightbound.reports.listing import print_coverage, print_statements

    if not (statements or coverage):
        raise ClaimError("--no-statements with --no-coverage leaves nothing to list; drop one")
    theorems, course = _named(targets) if targets else _built_in()
    if course is None and not statements:
        raise ClaimError("these claims have no coverage table; assign a Course in their file")
    if statements:
        print_statements(theorems, course)
    if coverage and course is not None:
        if statements:
            print()
        print_coverage(course, {theorem.id for theorem in theorems} if targets else None)


def _built_in() -> "tuple[Sequence[Listed], Course | None]":
    """From the saved index, without SymPy."""
    from tightbound.suite.catalogue import LECTURES, course_of, headings_in

    lectures = headings_in(LECTURES)
    return lectures, course_of(lectures[0].id)


def _named(targets: list[str]) -> "tuple[Sequence[Theorem], Course | None]":
    from tightbound.suite.pool import pool_for
    from tightbound.suite.selection import course_for, select

    with pool_for(targets, None, Limits()):
        selection = select(targets)
    return [selected.load() for selected in selection], course_for(selection)


def show(target: Annotated[str, Argument(metavar="ID | GLOB | FILE.py")]) -> None:
    """Show a statement: its assumptions, its algorithm and its claim."""
    from tightbound.notation.describe import describe
    from tightbound.reports.terminal import statement_lines

    for theorem in _named([target])[0]:
        print(": ".join(filter(None, [theorem.id, theorem.title])))
        print(f"  {'; '.join(filter(None, [theorem.source, f'expected: {theorem.expected}']))}")
        for name, part in theorem.parts.items():
            heading = [f"{theorem.id}:{name}"] if name else []
            print("", *heading, *statement_lines(describe(part)), sep="\n")
        if theorem.erratum:
            print(f"\n  Erratum ({theorem.erratum.kind}): {theorem.erratum.text}")
        for note in theorem.notes:
            print(f"\n  {note}")
        print()
