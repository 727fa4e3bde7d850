"""A run does not depend on the console, the clock, other runs, or how processes are started."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tightbound.reports.folder import Folder

CLAIM = """
from tightbound import get
{before}

def descent(f, x, step):
    {inside}
    while True:
        x = x - step * f.grad(x)
        yield x

claim = get("gd.smooth").replace(
    id="my", title="@octocat on #12", algorithm=descent, at={{"T": 1}}, budget=0.02, {changes}
)
"""


def claims(before="", inside="", changes=""):
    return CLAIM.format(before=before, inside=inside, changes=changes)


def start(*arguments, **environment):
    command = [sys.executable, "-m", "tightbound", *arguments, "--effort", "quick"]
    return subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


@pytest.mark.slow
def test_an_ascii_console_and_a_clean_folder(cli, write):
    write("claims.py", claims(inside='print("∇f")', changes="bound=0"))
    output, _ = start("verify", "claims.py", PYTHONIOENCODING="ascii").communicate()
    assert b"my: refuted" in output
    assert sorted(path.name for path in Path().iterdir()) == ["claims.py", "tightbound-report"]
    summary = Path("tightbound-report/summary.md").read_text(encoding="utf-8")
    assert r"\@&#8203;octocat on \#&#8203;12" in summary


@pytest.mark.slow
def test_a_top_level_that_hangs_is_stopped(cli, write):
    write("claims.py", "import time\ntime.sleep(1000)\n")
    run = cli("verify", "claims.py", "--time-limit", 0.1)
    assert run.status == 2
    assert "claims.py, line 2: its top level took over 0.1 s" in run.err


@pytest.mark.slow
def test_a_suspension_is_not_a_hang(cli, write):
    wait = 'Path("running").touch(); time.sleep(0 if Path("woken").exists() else 0.5)'
    write("claims.py", claims("import time\nfrom pathlib import Path", wait))
    with start("verify", "claims.py", "--time-limit", "1.5") as process:
        while not Path("running").exists():
            time.sleep(0.02)
        everyone = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
        for stop, seconds in ((signal.SIGSTOP, 4), (signal.SIGCONT, 0)):
            for each in everyone:
                each.send_signal(stop)
            time.sleep(seconds)
            Path("woken").touch()
        assert b"1 upheld" in process.communicate()[0]


@pytest.mark.slow
def test_a_pool_of_spawned_processes_finds_the_claim_files_functions(cli, write):
    before = """
import multiprocessing
from functools import cache

def one():
    return 1

@cache
def pooled():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(one)
"""
    write("my claims.v2.py", claims(before, "step = step * pooled()"))
    assert cli("verify", "my claims.v2.py", "--effort", "quick").status == 0


def test_runs_that_share_a_folder_leave_the_whole_of_one(tmp_path):
    def run(name):
        for _ in range(15):
            Folder(tmp_path).reserve(["results.json"])
            Folder(tmp_path).write({"results.json": json.dumps(name).encode(), f"{name}/w": b""})

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, "abc"))
    last = json.loads((tmp_path / "results.json").read_text())
    assert [path.parent.name for path in tmp_path.glob("*/w")] == [last]
