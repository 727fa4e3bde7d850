"""Where the terminal's text goes."""

from rich.console import Console
from rich.table import Table


def console(*, stderr: bool = False) -> Console:
    """Prints users' text as it is: no markup, and no line broken where it would be copied."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_table(table: Table) -> None:
    """A pipe has no width, and an id cut short is of no use."""
    out = console()
    if not out.is_terminal:
        out.width = 250
    out.print(table)
