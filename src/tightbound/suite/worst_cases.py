"""The worst-case command's job: tabulate, save and print."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tightbound.core.errors import ClaimError
from tightbound.reports.files import data_files, possible_names
from tightbound.reports.folder import Folder
from tightbound.reports.outcome import print_worst_cases
from tightbound.results.finding import WhatIf
from tightbound.results.result import Result, Results
from tightbound.suite.local import Workers
from tightbound.suite.pool import pool_for
from tightbound.suite.selection import select
from tightbound.suite.tasks import Check, Job
from tightbound.suite.verifying import versions
from tightbound.verification.check import worst_case
from tightbound.verification.resources import Limits


@dataclass(frozen=True)
class Tabulate(Check):
    """Solve the statement's worst cases, and search for nothing else."""

    def __call__(self) -> Result:
        return self.job.stamped(worst_case(self.job.selected.load()))


def tabulate_selection(
    targets: Sequence[str], what_if: WhatIf | None, out: Path, command: str, limits: Limits
) -> Results:
    with ExitStack() as stack:
        pool = stack.enter_context(pool_for(targets, what_if, limits))
        selection, folder = select(targets, what_if), Folder(out)
        folder.reserve(possible_names(selected.id for selected in selection))
        tasks = [Tabulate(Job.without_search(selected)) for selected in selection]
        workers = Workers(1, limits, pool, stack)
        found = [workers.result(task) if task.job.shipments else task() for task in tasks]
    results = Results(seed=0, command=command, versions=versions(), results=found)
    try:
        folder.write(data_files(results))
    except OSError as error:
        raise ClaimError(f"cannot write to {out} ({error}); choose another with --out") from None
    print_worst_cases(found, out)
    return results
