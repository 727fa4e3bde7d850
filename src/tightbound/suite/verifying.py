"""The main job: check a selection, save it, and say what came out."""

import platform
import shlex
from collections.abc import Sequence
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from rich.progress import track

from tightbound.core.errors import InterruptedRunError
from tightbound.core.result import Result, Results, Verdict
from tightbound.core.summary import explain
from tightbound.reports import audit, terminal
from tightbound.reports.files import data_files, possible_names, report_files, witness_name
from tightbound.reports.folder import Folder
from tightbound.suite.claim_files import Shipment
from tightbound.suite.journal import Journal
from tightbound.suite.scheduling import Machines, check_all
from tightbound.suite.selection import Selected, course_for
from tightbound.suite.tasks import Job
from tightbound.verification.search.effort import effort_named

_FEW = 3  # statements, each of which is then explained in full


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
        )
        for s in selection
    ]
    done = {r.id: r for r in map(journal.find, work if request.resume else []) if r}
    errors = terminal.console(stderr=True)
    if request.resume:
        errors.print(f"resuming with {len(done)} of {len(work)} results")
    try:
        with closing(
            check_all([j for j in work if j.selected.id not in done], machines)
        ) as finished:
            bar = track(
                finished, "verifying", len(work) - len(done), console=errors, transient=True
            )
            for job, result in bar if errors.is_terminal else finished:
                journal.add(job, result)
                done[result.id] = result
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
        saved = f"{len(done)} of {len(work)} results are saved"
        raise InterruptedRunError(f"{cause}; {saved}; add --resume to go on") from error
    journal.forget(work)
    _print_outcome(results.results, request)
    return results


def _print_outcome(results: Sequence[Result], request: Request) -> None:
    console, out = terminal.console(), request.out
    for result in results:
        has_news = result.verdict is not Verdict.UPHELD or result.notes
        if not result.as_expected or result.fitted or (len(results) <= _FEW and has_news):
            console.print(explain(result.id, result))
            if result.witness:
                console.print(f"  replay: {replay_command(result, out / witness_name(result.id))}")
            console.print()
        for part in (part for part in result.parts if part.trace):
            name = ":".join(filter(None, [result.id, part.name]))
            console.print("\n  ".join([f"{name}, step by step", *part.trace]), end="\n\n")
    rows = audit.audited(results)
    terminal.print_table(audit.table(rows) if rows else terminal.closing_table(results))
    if request.audits:
        console.print("\n".join(["", *audit.closing_lines(rows)]))
    console.print(f"\n{terminal.closing_line(results)}\nreport: {out / 'index.html'}")


def replay_command(result: Result, witness: Path) -> str:
    words = ["tightbound", "replay", str(witness), *filter(None, [result.claim_file])]
    if result.what_if and result.what_if.algorithm:
        words += ["--algorithm", result.what_if.algorithm]
    return shlex.join(words)
