"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DEFAULT_FOLDER = Path("tightbound-report")

Targets = Annotated[
    list[str] | None,
    Argument(metavar="[ID | GLOB | FILE.py ...]", help="Nothing named means the whole catalogue."),
]
Out = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="One seed gives one result.")]
Jobs = Annotated[
    int | None, Option("--jobs", min=1, metavar="N", help="Processes; all cores by default.")
]
Effort = Annotated[
    str, Option("--effort", metavar="quick|default|thorough", help="How hard to try.")
]
Bound = Annotated[
    str | None, Option("--bound", metavar="EXPR", help="What if this were the bound?")
]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME=EXPR", help="What if the algorithm had this parameter?"),
]
Algorithm = Annotated[
    str | None, Option("--algorithm", metavar="FILE.py:NAME", help="What if this code ran instead?")
]
Fit = Annotated[
    str | None, Option("--fit", metavar="NAME", help="Find the smallest constant that survives.")
]
Explain = Annotated[bool, Option("--explain", help="Show three steps of a run, with indices.")]
Latex = Annotated[bool, Option("--latex", help="Print the proofs as LaTeX.")]
Resume = Annotated[
    bool, Option("--resume", help="Keep the results that an interrupted run had finished.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
TimeLimit = Annotated[
    float,
    Option("--time-limit", min=0.1, metavar="SECONDS", help="For one run of your algorithm."),
]
MemoryLimit = Annotated[
    float,
    Option("--memory-limit", min=0.25, metavar="GB", help="For each worker, with its children."),
]
At = Annotated[
    list[str] | None,
    Option("--at", metavar="NAME=VALUE|NAME=LO..HI", help="Fix or confine a symbol."),
]
