"""Users' code against built-in code, and both against 0.1.1, which is taken from the history."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASE = "528362f"  # 0.1.1


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parent)
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder


def python(root, *arguments):
    """What it printed, its seconds by the clock, and those of processor time."""
    variables = os.environ | {"PYTHONPATH": str(root / "src"), "OMP_NUM_THREADS": "1"}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    before, started = os.times(), time.perf_counter()
    printed = subprocess.check_output([sys.executable, *arguments], env=variables)
    return printed, time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def test_plain_code_against_built_in_code(release):
    now, before = (json.loads(python(r, HERE / "climb.py")[0]) for r in (HERE.parent, release))
    for name, (plain, built_in) in now.items():
        print(
            f"\n{name}: {plain:,.0f} instances/s, {plain / built_in:.2f} of built-in code, "
            f"{plain / before[name][0]:.0f} times 0.1.1"
        )
    assert all(plain >= max(ours / 2, 20 * before[name][0]) for name, (plain, ours) in now.items())


def verify(root, file, out, options):
    _, seconds, work = python(root, "-m", "tightbound", "verify", file, *options, "--out", out)
    results = json.loads((out / "results.json").read_bytes())["results"]
    ratios = {r["id"]: r["ratio"] or 0 for r in results if r["expected"] != "refuted"}
    return seconds, work, ratios


@pytest.mark.parametrize(
    ("options", "most"), [([], 1 / 3), (["--jobs", "1"], 1 / 2)], ids=["all cores", "one core"]
)
def test_the_examples_of_the_release_against_it(release, tmp_path, options, most):
    """A refuted claim's ratio says only where the search happened to stop."""
    files, totals, lower = sorted((release / "examples").glob("*.py")), {}, []
    roots = release, HERE.parent
    for root in roots:  # to write the bytecode
        verify(root, release / "examples/long_steps.py", tmp_path / root.name, options)
    for file in files:
        before, now = (verify(root, file, tmp_path / root.name, options) for root in roots)
        totals[file.stem] = before[0], now[0]
        lower += [id for id, ratio in before[2].items() if now[2][id] < ratio * (1 - 1e-4)]
        print(f"\n{file.stem}: {before[0]:.1f} s, now {now[0]:.1f} s", before[1:], now[1:], end="")
    before, now = map(sum, zip(*totals.values(), strict=True))
    readme = totals["long_steps"][1] / totals["long_steps"][0]
    print(
        f"\nall: {before:.0f} s, now {now:.0f} s, or {now / before:.2f}; the README's: {readme:.2f}"
    )
    assert lower == []
    assert now <= most * before


def test_the_lectures_against_the_release(release, tmp_path):
    """With all cores, and the report. The release seeks no proofs."""
    commands = [(root, "-m", "tightbound", "verify") for root in (release, HERE.parent)]
    for command in commands:  # to write the bytecode
        python(*command, "gd.smooth", "--out", tmp_path / command[0].name)
    before, now = (python(*c, "--out", tmp_path / c[0].name)[1] for c in commands)
    print(f"\nthe lectures: {before:.0f} s, now {now:.0f} s, or {now / before:.2f}")
    assert now <= 1.25 * before
