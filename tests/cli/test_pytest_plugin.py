import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SUITE = """
    import pytest
    from tightbound import assert_refuted, assert_upheld, get

    @pytest.mark.parametrize("step", ["1/L", "STEP"])
    def test_descent(step):
        assert_upheld(get("gd.smooth").replace(params={"step": step}, at={"T": (1, 3)}))

    def test_misprint():
        assert_refuted(get("gd.strongly-convex.restated"))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(module, *arguments):
        command = [sys.executable, "-m", module, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    return run


def suite(write, step):
    write("test_mine.py", SUITE.replace('"STEP"', f'pytest.param("{step}", id="own")'))


def test_a_failure_shows_its_instance_and_is_tried_first_until_it_is_mended(run, write):
    suite(write, "3/L")
    first = run("pytest", "--tightbound-effort", "quick")
    assert "1 failed, 2 passed" in first.stdout
    assert "at T = " in first.stdout
    _, *replay = shlex.split(re.search(r"^E +replay: (.*)", first.stdout, re.MULTILINE)[1])
    assert run("tightbound", *replay).stdout.endswith("reproduced\n")
    assert "saved witness" in run("pytest", "-k", "own").stdout

    fresh = run("pytest", "-k", "own", "--tightbound-fresh", "--tightbound-effort", "quick")
    assert "saved witness" not in fresh.stdout
    assert "--tightbound-seed" in fresh.stdout

    suite(write, "0.9/L")
    assert run("pytest", "-k", "own", "--tightbound-effort", "quick").returncode == 0
    assert run("tightbound", *replay).returncode == 1


def test_one_option_writes_the_report_under_xdist(run, write):
    suite(write, "3/L")
    run("pytest", "-n", "2", "--tightbound-report", "out", "--tightbound-effort", "quick")
    results = json.loads(Path("out/results.json").read_bytes())["results"]
    assert sorted(result["verdict"] for result in results) == ["refuted", "refuted", "upheld"]
    assert "gd.strongly-convex.restated" in Path("out/index.html").read_text(encoding="utf-8")


def test_the_workers_of_xdist_use_the_fresh_seed_that_is_reported(run, write):
    suite(write, "3/L")
    options = ["--tightbound-report", "out", "--tightbound-effort", "quick", "--tightbound-fresh"]
    seeds = re.findall(r"--tightbound-seed (\d+)", run("pytest", "-n", "2", *options).stdout)
    assert {*map(int, seeds)} == {json.loads(Path("out/results.json").read_bytes())["seed"]}


def test_an_unrelated_run_imports_nothing_heavy_and_writes_nothing(run, write):
    source = """
        import sys

        def test_light():
            assert "tightbound.pytest_plugin" in sys.modules
            assert not {"numpy", "sympy", "pydantic", "rich"} & sys.modules.keys()
    """
    write("test_other.py", source)
    assert run("pytest").returncode == 0
    assert not Path("tightbound-witnesses").exists()
