"""The pytest plugin. It loads nothing heavy until a test makes an assertion about a theorem.

Every pytest in the environment loads it, so it uses only what old releases have too.
"""

from __future__ import annotations

import os
import re
import shlex
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from tightbound.suite.current_test import CurrentTest, running

_called: dict[str, CurrentTest] = {}  # by node id, until the call has been reported


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("tightbound").addoption
    add("--tightbound-fresh", action="store_true", help="search afresh, with a random seed")
    add("--tightbound-seed", type=int, metavar="N", help="search afresh, with this seed")
    efforts = ("quick", "default", "thorough")
    add("--tightbound-effort", choices=efforts, default="default", help="how hard to search")
    add("--tightbound-report", metavar="DIR", help="write the HTML report there")
    parser.addini(
        "tightbound_witnesses", "folder for failures' witnesses", default="tightbound-witnesses"
    )


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    if hasattr(config, "workerinput"):
        option.tightbound_seed = config.workerinput.get("tightbound_seed")
    elif option.tightbound_fresh and option.tightbound_seed is None:
        option.tightbound_seed = int.from_bytes(os.urandom(3))
    if option.tightbound_report and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_ReportWriter(config))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """A worker of pytest-xdist reads the command line again, and would draw a seed of its own."""
    node.workerinput["tightbound_seed"] = node.config.option.tightbound_seed


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    config, option = item.config, item.config.option
    file, _, function = item.nodeid.partition("::")
    key = (
        f"{re.sub(r'[^A-Za-z0-9_.-]+', '-', function)[:80]}.{zlib.crc32(item.nodeid.encode()):08x}"
    )
    folder = config.rootpath / config.getini("tightbound_witnesses") / Path(file).stem / key
    path = getattr(item, "path", config.rootpath / file)
    test = _called[item.nodeid] = CurrentTest(
        name=f"{os.path.relpath(path, config.invocation_params.dir)}::{function}",
        folder=folder,
        seed=option.tightbound_seed or 0,
        effort=option.tightbound_effort,
        is_fresh=option.tightbound_seed is not None,
    )
    running.append(test)
    try:
        yield
    finally:
        running.pop()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    outcome = yield
    test = _called.pop(item.nodeid, None)
    if test and test.results and item.config.option.tightbound_report:
        from tightbound.reports.saved import to_json

        # An attribute of plain text is what pytest-xdist can carry back.
        outcome.get_result().tightbound = [to_json(result).decode() for result in test.results]


class _ReportWriter:
    def __init__(self, config: pytest.Config) -> None:
        from tightbound.core.errors import ClaimError
        from tightbound.reports.files import possible_names
        from tightbound.reports.folder import Folder

        self._config = config
        self._folder = config.invocation_params.dir / config.option.tightbound_report
        self._saved: dict[str, list[str]] = {}
        try:
            Folder(self._folder).reserve(possible_names([]))
        except ClaimError as error:
            raise pytest.UsageError(str(error).replace("--out", "--tightbound-report")) from None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if saved := getattr(report, "tightbound", None):
            self._saved[report.nodeid] = saved

    def pytest_sessionfinish(self) -> None:
        from tightbound.suite.under_pytest import write_report

        option = self._config.option
        if self._saved:
            write_report(
                self._folder,
                [result for test in sorted(self._saved) for result in self._saved[test]],
                seed=option.tightbound_seed or 0,
                effort=option.tightbound_effort,
                command=shlex.join(["pytest", *self._config.invocation_params.args]),
            )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        where = self._folder / "index.html" if self._saved else "not written; nothing was checked"
        terminalreporter.write_line(f"tightbound report: {where}")
