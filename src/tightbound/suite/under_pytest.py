"""The heavier side of the pytest plugin, imported only when it is asked for."""

import contextlib
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from tightbound.bounds import headings
from tightbound.bounds.course import course
from tightbound.core.errors import ClaimError
from tightbound.core.result import Result, Results
from tightbound.core.theorem import Theorem
from tightbound.reports.files import data_files, report_files
from tightbound.reports.folder import Folder
from tightbound.suite.current_test import running
from tightbound.suite.verifying import versions


def write_report(
    folder: Path, saved: Sequence[str], *, seed: int, effort: str, command: str
) -> None:
    """`saved` holds each assertion's result as JSON, in the order of the tests' names."""
    results, seen = list(map(TypeAdapter(Result).validate_json, saved)), Counter[str]()
    lectures = any(result.id in headings() for result in results)
    for result in results:
        seen[result.id] += 1
        if seen[result.id] > 1:  # several tests may check variants under one id
            result.id += f"+{seen[result.id]}"
    whole = Results(
        seed=seed,
        effort=effort,
        command=command,
        versions=versions(),
        course=course if lectures else None,
        results=results,
    )
    Folder(folder).write(data_files(whole) | report_files(whole))


def theorem_in_test(test: str, id: str) -> Theorem:
    """Run a test up to the assertion about this statement, and take the statement from it."""
    found: list[Theorem] = []

    def take(theorem: Theorem) -> None:
        if theorem.id == id:
            found.append(theorem)
            pytest.skip()

    class Taker:
        @pytest.hookimpl(hookwrapper=True, trylast=True)
        def pytest_runtest_call(self) -> Iterator[None]:
            running[-1].meets = take
            yield

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        pytest.main([test, "-o", "addopts=", "-p", "no:cacheprovider"], plugins=[Taker()])
    if not found:
        raise ClaimError(f"the test {test} reaches no assertion about {id}; run it with pytest")
    return found[0]
