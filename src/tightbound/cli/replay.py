"""tightbound replay"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tightbound.cli import options
from tightbound.verification.resources import Limits


def replay(
    file: Annotated[Path, Argument(metavar="WITNESS.json | CERTIFICATE.json | PROOF.json")],
    claim_file: Annotated[
        str | None, Argument(metavar="[FILE.py]", help="The claim file that it was made with.")
    ] = None,
    algorithm: options.Algorithm = None,
    time_limit: options.TimeLimit = Limits.seconds,
    memory_limit: options.MemoryLimit = Limits.gigabytes,
) -> int:
    """Run a witness again, or recheck a certificate or a proof.

    The exit status is 0 if it still shows what it showed.
    """
    from tightbound.suite.replaying import Named, replay_file

    reproduced = replay_file(file, Named(claim_file, algorithm, Limits(time_limit, memory_limit)))
    return 0 if reproduced else 1
