"""The table of commands. Each imports what it needs when it runs, so that --help is quick."""

import shlex

import typer

from tightbound.cli.listing import list_statements, show
from tightbound.cli.new import new
from tightbound.cli.replay import replay
from tightbound.cli.report import report
from tightbound.cli.verify import AuditCommand, ProveCommand, VerifyCommand, verify
from tightbound.cli.worst_case import worst_case
from tightbound.core.errors import ClaimError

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


def dispatch(arguments: list[str]) -> int:
    command = shlex.join(["tightbound", *arguments])  # for the results to record
    try:
        return int(app(arguments, "tightbound", standalone_mode=False, obj=command) or 0)
    except typer.TyperException as error:
        raise ClaimError(_usage_error(error)) from None


def _usage_error(error: typer.TyperException) -> str:
    message, context = error.format_message(), getattr(error, "ctx", None)
    if context is None or not message.startswith("No such"):
        return message
    options = (name for p in context.command.params for name in p.opts if name.startswith("-"))
    valid = getattr(context.command, "commands", None) or [*options, "--help"]
    return f"{message.rstrip('.')}; choose from: {', '.join(valid)}"
