"""tightbound verify, prove and audit"""

import sys
from functools import partial
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from tightbound.cli import options
from tightbound.core.errors import InterruptedRunError
from tightbound.verification.resources import Limits


class VerifyCommand(TyperCommand):
    """Check statements, and write the results, the witnesses and the report."""

    lacks: tuple[str, ...] = ("latex",)  # of the options of `verify` below

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.help = self.__doc__
        self.params = [option for option in self.params if option.name not in self.lacks]


class ProveCommand(VerifyCommand):
    """Verify, try harder for a proof, and print it or say why there is none.

    The exit status is 0 only if every statement is proved, or is refuted as it should be.
    """

    lacks = ("fit", "explain")


class AuditCommand(VerifyCommand):
    """Verify, then tighten each upheld bound and break its algorithm, to see the check fail."""

    lacks = ("fit", "explain", "latex")


def verify(
    context: typer.Context,
    targets: options.Targets = None,
    out: options.Out = options.DEFAULT_FOLDER,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    effort: options.Effort = "default",
    bound: options.Bound = None,
    param: options.Params = None,
    algorithm: options.Algorithm = None,
    at: options.At = None,
    fit: options.Fit = None,
    explain: options.Explain = False,
    latex: options.Latex = False,
    resume: options.Resume = False,
    scheduler: options.Scheduler = None,
    time_limit: options.TimeLimit = Limits.seconds,
    memory_limit: options.MemoryLimit = Limits.gigabytes,
) -> int:
    from tightbound.results.finding import Verdict
    from tightbound.suite.pool import pool_for
    from tightbound.suite.selection import select
    from tightbound.suite.what_if import from_flags

    is_audit, proves = (isinstance(context.command, kind) for kind in (AuditCommand, ProveCommand))
    what_if = from_flags(bound, param or [], algorithm, at or [], fit)
    limits = Limits(time_limit, memory_limit)
    try:
        meanwhile = partial(import_module, "tightbound.suite.verifying")
        with pool_for(targets or [], what_if, limits, meanwhile) as pool:
            from tightbound.suite.scheduling import Machines
            from tightbound.suite.verifying import Request, verify_selection

            request = Request(
                out, seed, effort, context.obj, resume, explain, is_audit, proves, as_latex=latex
            )
            machines = Machines(pool, jobs, scheduler, limits)
            results = verify_selection(select(targets or [], what_if), request, machines).results
    except InterruptedRunError as error:
        print(f"tightbound: {error}", file=sys.stderr)
        return 130 if isinstance(error.__cause__, KeyboardInterrupt) else 2
    if proves and any(result.verdict is Verdict.UPHELD for result in results):
        return 1
    audits = (part.audit for result in results for part in result.parts if part.audit)
    return 0 if all(r.as_expected for r in results) and all(a.passes for a in audits) else 1
