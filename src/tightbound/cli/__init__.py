"""The command line."""

import gc
import io
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from tightbound.core.errors import ClaimError
from tightbound.verification.resources import COLLECT_AFTER


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 if every verdict was the expected one, 1 if not, and 2 for a wrong call."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the console may lack ∇ or μ
            stream.reconfigure(errors="backslashreplace")
    try:
        with ExitStack() as stack:
            if arguments[0] != "new" and any(".py" in argument for argument in arguments):
                from tightbound.suite.sandbox import one_started_early

                stack.enter_context(one_started_early())
            from tightbound.cli.commands import dispatch  # Typer loads while the worker starts

            return dispatch(arguments)
    except ClaimError as error:
        message = str(error)
    except OSError as error:
        message = f"{error}; check the disk's free space and permissions"
    print("tightbound:", " ".join(message.split()), file=sys.stderr)
    return 2


def run() -> int:
    """`main`, in a process of its own."""
    gc.set_threshold(COLLECT_AFTER)
    try:
        return main()
    finally:
        gc.freeze()  # or Python would collect all of SymPy as it exits
