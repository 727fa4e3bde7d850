"""tightbound new"""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Argument

from tightbound.core.errors import ClaimError, unknown

KINDS = (
    *("smooth", "strongly-convex", "lipschitz", "constrained", "stochastic", "lemma", "potential"),
    *("any-state", "contraction", "line-search", "inexact", "non-convex", "sets", "mirror"),
    *("sum", "operator", "online", "experts", "bandit", "classifier", "game", "mdp", "own-class"),
)


def new(
    kind: Annotated[str, Argument(metavar="KIND", help=f"One of: {', '.join(KINDS)}.")],
    file: Annotated[
        Path | None, Argument(metavar="[FILE.py]", help="Where to write; KIND_claim.py by default.")
    ] = None,
) -> None:
    """Write a working claim file to start from."""
    name = kind.lower().replace("_", "-").replace(" ", "-")
    if name not in KINDS:
        raise unknown("kind", kind, KINDS)
    file = file or Path(f"{name.replace('-', '_')}_claim.py")
    if file.suffix != ".py":
        raise ClaimError(f"a claim file's name ends in .py, and {file} does not; rename it")
    template = files(__package__) / "templates" / f"{name}.txt"
    try:
        with file.open("xb") as claim_file:
            claim_file.write(template.read_bytes())
    except FileExistsError:
        raise ClaimError(f"{file} exists already; name another file") from None
    except OSError as error:
        raise ClaimError(f"cannot write {file} ({error.strerror}); name another file") from None
    print(f"wrote {file}; check it with: tightbound verify {shlex.quote(str(file))}")
