"""The main job: check a selection, save it, and say what came out."""

import platform
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from tightbound.core.errors import InterruptedRunError
from tightbound.reports import saved
from tightbound.reports.console import console
from tightbound.reports.files import data_files, possible_names, report_files
from tightbound.reports.folder import Folder
from tightbound.results.finding import Witness
from tightbound.results.result import Results
from tightbound.suite.claim_files import Shipment
from tightbound.suite.journal import Journal
from tightbound.suite.progress import Board
from tightbound.suite.scheduling import Machines, check_all
from tightbound.suite.selection import Selected, course_for
from tightbound.suite.tasks import Job
from tightbound.verification.prove import proof_level
from tightbound.verification.search.effort import effort_named


@cache
def versions() -> dict[str, str]:
    packages = ("tightbound", "numpy", "sympy", "hypothesis", "scipy")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}


class Request(NamedTuple):
    out: Path
    seed: int
    effort: str
    command: str
    resume: bool
    explains: bool = False
    audits: bool = False
    proves: bool = False
    as_latex: bool = False


def _prepare_page() -> None:
    from tightbound.reports import page  # slow to import, so not before the workers have work

    page.prepare()
    saved.prepare(Results, Witness)


def _may_end_early(job: Job) -> bool:
    return bool(job.selected.claim_file) and job.selected.load().expected == "refuted"


def verify_selection(
    selection: Sequence[Selected], request: Request, machines: Machines
) -> Results:
    effort_named(request.effort)
    folder, journal = Folder(request.out), Journal(request.out, versions())
    folder.reserve(possible_names(selected.id for selected in selection))
    shipments = {file: Shipment.of(file) for file in {f for s in selection for f in s.files}}
    course = course_for(selection)
    work = [
        Job(
            s,
            request.seed,
            request.effort,
            tuple(shipments[file] for file in s.files),
            request.explains,
            request.audits,
            course.comparisons_of(s.id) if course else (),
            proof_level("thorough" if request.proves else None),
        )
        for s in selection
    ]
    done = {r.id: r for r in map(journal.find, work if request.resume else []) if r}
    errors = console(stderr=True)
    if request.resume:
        errors.print(f"resuming with {len(done)} of {len(work)} results")
    board, left = Board(errors), [job for job in work if job.selected.id not in done]
    left.sort(key=_may_end_early)  # the longest get the workers that are ready first
    machines.pool.hear = board.update
    try:
        with board.shown(len(left)), closing(check_all(left, machines, _prepare_page)) as finished:
            for job, result in finished:
                journal.add(job, result, machines.pool.code)
                done[result.id] = result
                board.finish(result.id)
        results = Results(
            seed=request.seed,
            effort=request.effort,
            command=request.command,
            versions=versions(),
            course=course,
            results=[done[selected.id] for selected in selection],
        )
        folder.write(data_files(results) | report_files(results))
    except (KeyboardInterrupt, OSError) as error:
        cause = (
            f"cannot write to {request.out} ({error})" if isinstance(error, OSError) else "stopped"
        )
        for line in board.lines():
            errors.print(line, markup=False, soft_wrap=True)
        kept = f"{len(done)} of {len(work)} results are saved"
        raise InterruptedRunError(f"{cause}; {kept}; add --resume to go on") from error
    journal.forget(work)
    from tightbound.reports.outcome import print_proofs, print_verdicts

    if request.proves:
        print_proofs(results.results, request.out, as_latex=request.as_latex)
    else:
        print_verdicts(results.results, request.out, audits=request.audits)
    return results
