"""The commands as a user types them. Run this on two cores that have nothing else to do."""

import json
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

TIGHTBOUND = [sys.executable, "-m", "tightbound"]


def watch(command):
    """Its wall-clock seconds, and the most megabytes that all its processes held at one time."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    assert process.returncode in (0, 1)
    return time.perf_counter() - started, peak / 2**20


def fastest(command):
    def seconds():
        started = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started

    return min(seconds() for _ in range(5))


@pytest.mark.parametrize("effort", ["quick", "default"])
def test_the_catalogue_with_its_report(benchmark, plain_rate, tmp_path, effort):
    command = [*TIGHTBOUND, "verify", "--effort", effort, "--jobs", "2", "--out", tmp_path]
    seconds, megabytes = benchmark.pedantic(watch, [command])
    results = json.loads((tmp_path / "results.json").read_bytes())["results"]
    instances = sum(result["instances"] for result in results)
    ratio = instances / (2 * seconds) / plain_rate
    benchmark.extra_info.update(seconds=seconds, megabytes=megabytes, ratio=ratio)
    print(
        f"\n{effort}: {seconds:.0f} s, {megabytes:.0f} MB, {instances:,} instances; "
        f"for each core {ratio:.0f} times the rate of a plain @given loop"
    )
    assert [result["id"] for result in results if result["verdict"] == "error"] == []
    assert (tmp_path / "index.html").exists()
    assert megabytes < 1024
    assert ratio > 20


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_an_answer_against_importing_sympy(benchmark, argument):
    ours = benchmark.pedantic(fastest, [[*TIGHTBOUND, argument]])
    peer = fastest([sys.executable, "-c", "import sympy"])
    benchmark.extra_info.update(seconds=ours, ratio=ours / peer)
    print(f"\n{argument}: {ours:.2f} s, or {ours / peer:.2f} of the time to import SymPy")
    assert ours / peer < 1.5
