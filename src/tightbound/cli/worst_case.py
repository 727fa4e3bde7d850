"""tightbound worst-case"""

from pathlib import Path
from typing import Annotated

import typer

from tightbound.cli import options
from tightbound.verification.resources import Limits


def worst_case(
    context: typer.Context,
    target: Annotated[str, typer.Argument(metavar="ID | GLOB | FILE.py")],
    at: options.At = None,
    algorithm: options.Algorithm = None,
    param: options.Params = None,
    out: options.Out = Path("tightbound-worst-case"),
    time_limit: options.TimeLimit = Limits.seconds,
    memory_limit: options.MemoryLimit = Limits.gigabytes,
) -> int:
    """Compute the exact worst case of a fixed-step first-order method, with a certificate.

    Choose the horizons with --at T=5 or --at T=1..10. The exit status is 1 if there is none.
    """
    from tightbound.suite.what_if import from_flags
    from tightbound.suite.worst_cases import tabulate_selection

    what_if = from_flags(None, param or [], algorithm, at or [])
    limits = Limits(time_limit, memory_limit)
    results = tabulate_selection([target], what_if, out, context.obj, limits)
    return 0 if all(part.worst_case for result in results.results for part in result.parts) else 1
