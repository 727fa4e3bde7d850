"""tightbound new"""

import runpy
from importlib.resources import files
from pathlib import Path

import pytest

from tightbound import Theorem, check
from tightbound.cli.new import KINDS


def test_every_template_is_offered():
    templates = files("tightbound.cli") / "templates"
    assert sorted(t.name.removesuffix(".txt") for t in templates.iterdir()) == sorted(KINDS)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_each_template_is_upheld_with_little_to_spare(cli, kind):
    assert cli("new", kind, "mine.py").status == 0
    (theorem,) = (v for v in runpy.run_path("mine.py").values() if isinstance(v, Theorem))
    # Hedge's ratio tends to 1 as T grows, and a quick search may not see it level off.
    result = check(theorem, effort="default" if kind == "experts" else "quick")
    assert result.verdict == "upheld"
    assert result.ratio > 0.5


def test_the_command_that_it_prints_works(cli):
    command = cli("new", "Lemma").out.split("check it with: tightbound ")[1].split()
    assert command == ["verify", "lemma_claim.py"]
    assert cli(*command, "--effort", "quick", "--jobs", 1).status == 0


def test_it_never_overwrites(cli, write):
    run = cli("new", "smooth", write("mine.py", "precious"))
    assert (run.status, Path("mine.py").read_text()) == (2, "precious")
    assert "exists already" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["convex"], f"choose from: {', '.join(KINDS)}"),
        (["smooth", "notes.txt"], "ends in .py"),
        (["smooth", "nowhere/mine.py"], "cannot write"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, arguments, message):
    run = cli("new", *arguments)
    assert (run.status, list(Path().iterdir())) == (2, [])
    assert message in run.err
