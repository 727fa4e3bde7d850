import json
import os
import re
import shutil
import subprocess
import textwrap
import zlib
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from tightbound.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """With SHARE=2/4 the second of four shares runs. A test's name decides, so it stays in one."""
    place, count = map(int, os.environ.get("SHARE", "1/1").split("/"))
    items[:] = [item for item in items if zlib.crc32(item.nodeid.encode()) % count == place - 1]


@pytest.fixture(autouse=True, scope="session")
def _search_alone():
    """Most tests are of the search, and expect `upheld` of a true claim. See `with_proofs`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIGHTBOUND_PROOF", "none")
        yield


@pytest.fixture
def with_proofs(monkeypatch):
    """Seek proofs, as a user's run does."""
    monkeypatch.delenv("TIGHTBOUND_PROOF")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        saved = json.loads(Path("tightbound-report/results.json").read_text(encoding="utf-8"))
        return {result["id"]: result for result in saved["results"]}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Outcome(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """Writes a file into that folder."""

    def write(name, text):
        (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        return name

    return write


@pytest.fixture
def assert_fits(tmp_path):
    """Compiles LaTeX, where pdflatex is installed, and fails if a line is too wide."""

    def assert_fits(body):
        if not shutil.which("pdflatex"):
            return
        start = r"\documentclass{article}\usepackage{amsmath,amssymb,amsthm}\begin{document}"
        (tmp_path / "all.tex").write_text(start + body + r"\end{document}", encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "all.tex"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        log = run.stdout.decode(errors="replace")
        assert run.returncode == 0, log
        assert not re.search("Overfull|invalid in", log), log

    return assert_fits
