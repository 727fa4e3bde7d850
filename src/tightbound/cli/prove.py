"""tightbound prove"""

import sys
from typing import Annotated

import typer

from tightbound.cli import options
from tightbound.core.errors import InterruptedRunError
from tightbound.verification.resources import Limits


def prove(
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
    latex: Annotated[bool, typer.Option("--latex", help="Print the proofs as LaTeX.")] = False,
    resume: options.Resume = False,
    scheduler: options.Scheduler = None,
    time_limit: options.TimeLimit = Limits.seconds,
    memory_limit: options.MemoryLimit = Limits.gigabytes,
) -> int:
    """Verify, try harder for a proof, and print it or say why there is none.

    The exit status is 0 only if every statement is proved, or is refuted as it should be.
    """
    from tightbound.results.finding import Verdict
    from tightbound.suite.pool import pool_for
    from tightbound.suite.scheduling import Machines
    from tightbound.suite.selection import select
    from tightbound.suite.verifying import Request, verify_selection
    from tightbound.suite.what_if import from_flags

    request = Request(out, seed, effort, context.obj, resume, proves=True, as_latex=latex)
    what_if = from_flags(bound, param or [], algorithm, at or [])
    limits = Limits(time_limit, memory_limit)
    try:
        with pool_for(targets or [], what_if, limits) as pool:
            machines = Machines(pool, jobs, scheduler, limits)
            results = verify_selection(select(targets or [], what_if), request, machines).results
    except InterruptedRunError as error:
        print(f"tightbound: {error}", file=sys.stderr)
        return 130 if isinstance(error.__cause__, KeyboardInterrupt) else 2
    return 0 if all(r.as_expected and r.verdict is not Verdict.UPHELD for r in results) else 1
