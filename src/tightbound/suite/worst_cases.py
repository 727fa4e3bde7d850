"""The worst-case command's job: tabulate, save and print."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from tightbound.core.errors import ClaimError
from tightbound.core.resources import Limits
from tightbound.core.result import Result, Results, Verdict, WhatIf
from tightbound.core.summary import explain
from tightbound.reports import terminal
from tightbound.reports.certificates import certificate_files
from tightbound.reports.files import data_files, possible_names, witness_name
from tightbound.reports.folder import Folder
from tightbound.reports.intervals import print_intervals
from tightbound.suite.local import Workers
from tightbound.suite.selection import select
from tightbound.suite.tasks import Check, Job
from tightbound.suite.verifying import replay_command, versions
from tightbound.verification.check import worst_case


@dataclass(frozen=True)
class Tabulate(Check):
    """Solve the statement's worst cases, and search for nothing else."""

    def __call__(self) -> Result:
        return self.job.stamped(worst_case(self.job.selected.load()))


def tabulate_selection(
    targets: Sequence[str], what_if: WhatIf | None, out: Path, command: str, limits: Limits
) -> Results:
    selection = select(targets, what_if)
    folder = Folder(out)
    folder.reserve(possible_names(selected.id for selected in selection))
    tasks = [Tabulate(Job.without_search(selected)) for selected in selection]
    with ExitStack() as stack:
        workers = Workers(1, limits, stack)
        found = [workers.result(task) if task.job.shipments else task() for task in tasks]
    results = Results(seed=0, command=command, versions=versions(), results=found)
    try:
        folder.write(data_files(results))
    except OSError as error:
        raise ClaimError(f"cannot write to {out} ({error}); choose another with --out") from None
    for result in found:
        _print(result, out)
    terminal.console().print(f"results: {out / 'results.json'}")
    return results


def _print(result: Result, out: Path) -> None:
    console = terminal.console()
    print_intervals(result)
    if result.verdict is Verdict.ERROR:
        console.print(explain(result.id, replace(result, notes=[])))
    if result.witness:
        console.print(
            f"  {result.verdict}: {replay_command(result, out / witness_name(result.id))}"
        )
    for name in list(certificate_files(result))[-1:]:
        console.print(f"  recheck: {replay_command(result, out / name)}")
    console.print()
