"""tightbound report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def report(
    file: Annotated[Path, Argument(metavar="RESULTS.json")],
    out: Annotated[
        Path | None,
        Option("--out", metavar="DIR", help="The folder to write to; the file's own by default."),
    ] = None,
    timings: Annotated[
        Path | None,
        Option(
            "--timings", metavar="FILE.json", help="pytest-benchmark's JSON, for the Cost page."
        ),
    ] = None,
) -> None:
    """Rebuild the report from saved results, without running anything."""
    from tightbound.reports.cost import read_timings
    from tightbound.reports.files import data_files, report_files
    from tightbound.reports.folder import Folder
    from tightbound.reports.saved import read
    from tightbound.results.result import Results

    folder, results = out or file.parent, read(file, Results)
    if timings:
        results.timings = read_timings(timings)
    if folder.resolve() == file.parent.resolve() and file.name == "results.json":
        Folder(folder).write(report_files(results), keep_others=True)
    else:  # the folder may hold another run, whose witnesses must not stay beside this page
        Folder(folder).write(data_files(results) | report_files(results))
    print(f"report: {folder / 'index.html'}")
