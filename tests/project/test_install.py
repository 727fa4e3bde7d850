"""What a user installs does the main job, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# A user's own module, named like one of the package's.
ALGORITHMS = """
def descent(f, x, step):
    while True:
        x = x - step * f.grad(x)
        yield x
"""
CLAIMS = """
import tightbound
from algorithms import descent

mine = tightbound.get("gd.smooth").replace(id="mine", algorithm=descent, at={"T": 2})
"""

pytestmark = pytest.mark.slow


def run(*command, cwd):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHONPATH", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources as they stand, committed afresh, so that what git ignores is left out."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    settings = ("user.name=Test", "user.email=test@example.org", "commit.gpgsign=false")
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *(w for s in settings for w in ("-c", s)), "commit", "-m", "Sources", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture
def git_url(repository):
    return f"git+{repository.as_uri()}"


def test_the_wheel_holds_every_file_of_the_package(wheel, repository):
    sources = repository / "src"
    files = {path.relative_to(sources).as_posix() for path in sources.rglob("*") if path.is_file()}
    assert {"tightbound/__init__.pyi", "tightbound/bounds/_index.json"} <= files
    with zipfile.ZipFile(wheel) as archive:
        assert files <= set(archive.namelist())


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_empty_environment_runs_the_main_job(source, request, tmp_path):
    venv, work = tmp_path / "venv", tmp_path / "work"
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python")
    run(*pip, "install", "--no-compile", request.getfixturevalue(source), cwd=tmp_path)
    work.mkdir()
    (work / "algorithms.py").write_text(ALGORITHMS)
    (work / "claims.py").write_text(CLAIMS)

    def tightbound(*arguments):
        return run(venv / "bin/tightbound", *arguments, cwd=work)

    assert "bandit.ucb" in tightbound("list")
    tightbound("new", "lemma", "lemma.py")
    targets = ("agd.smooth.printed", "gd.smooth", "claims.py", "lemma.py")
    tightbound("verify", *targets, "--effort", "quick", "--jobs", "1")
    report = work / "tightbound-report"
    results = json.loads((report / "results.json").read_bytes())["results"]
    assert [result["verdict"] for result in results] == ["refuted", "upheld", "upheld", "upheld"]
    page = (report / "index.html").read_text(encoding="utf-8")
    assert "<math" in page
    assert "@font-face" in page
    assert "reproduced" in tightbound("replay", report / "witnesses/agd.smooth.printed.json")
    assert "accepted" in tightbound("replay", next(report.glob("certificates/gd.smooth/*")))
    shutil.rmtree(venv)  # it is large, and pytest keeps the last few folders
