"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import gc
import io
import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack

import typer

from tightbound.cli.listing import list_statements, show
from tightbound.cli.new import new
from tightbound.cli.replay import replay
from tightbound.cli.report import report
from tightbound.cli.verify import AuditCommand, ProveCommand, VerifyCommand, verify
from tightbound.cli.worst_case import worst_case
from tightbound.core.errors import ClaimError
from tightbound.verification.resources import COLLECT_AFTER

app = typer.Typer(
    help="Try to break the theorems of optimisation and learning theory.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command(cls=VerifyCommand)(verify)
app.command("prove", cls=ProveCommand)(verify)
app.command("audit", cls=AuditCommand)(verify)
app.command("worst-case")(worst_case)
app.command("list")(list_statements)
app.command()(show)
app.command()(new)
app.command()(replay)
app.command()(report)


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every verdict was the expected one, 1 if not, and 2 for a wrong call."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the console may lack ∇ or μ
            stream.reconfigure(errors="backslashreplace")
    command = shlex.join(["tightbound", *arguments])  # for the results to record
    try:
        with ExitStack() as stack:
            if arguments[0] != "new" and any(".py" in argument for argument in arguments):
                from tightbound.suite.sandbox import one_started_early

                stack.enter_context(one_started_early())
            return int(app(arguments, "tightbound", standalone_mode=False, obj=command) or 0)
    except ClaimError as error:
        message = str(error)
    except OSError as error:
        message = f"{error}; check the disk's free space and permissions"
    except typer.TyperException as error:
        message = _usage_error(error)
    print("tightbound:", " ".join(message.split()), file=sys.stderr)
    return 2


def run() -> int:
    """`main`, in a process of its own."""
    gc.set_threshold(COLLECT_AFTER)
    try:
        return main()
    finally:
        gc.freeze()  # or Python would collect all of SymPy as it exits


def _usage_error(error: typer.TyperException) -> str:
    message, context = error.format_message(), getattr(error, "ctx", None)
    if context is None or not message.startswith("No such"):
        return message
    options = (name for p in context.command.params for name in p.opts if name.startswith("-"))
    valid = getattr(context.command, "commands", None) or [*options, "--help"]
    return f"{message.rstrip('.')}; choose from: {', '.join(valid)}"
