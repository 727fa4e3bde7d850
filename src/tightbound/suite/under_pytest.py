"""The report of a pytest run. It is imported only when it is asked for."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from tightbound.reports.files import data_files, report_files
from tightbound.reports.folder import Folder
from tightbound.results.result import Result, Results
from tightbound.suite.catalogue import course_of
from tightbound.suite.verifying import versions


def write_report(
    folder: Path, saved: Sequence[str], *, seed: int, effort: str, command: str
) -> None:
    """`saved` holds each assertion's result as JSON, in the order of the tests' names."""
    results, seen = list(map(TypeAdapter(Result).validate_json, saved)), Counter[str]()
    course = next(filter(None, (course_of(result.id) for result in results)), None)
    for result in results:
        seen[result.id] += 1
        if seen[result.id] > 1:  # several tests may check variants under one id
            result.id += f"+{seen[result.id]}"
    whole = Results(
        seed=seed,
        effort=effort,
        command=command,
        versions=versions(),
        course=course,
        results=results,
    )
    Folder(folder).write(data_files(whole) | report_files(whole))
