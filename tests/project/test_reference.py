"""docs/api.md lists every public name, and what it says of them is so."""

import importlib
import inspect
import re
from pathlib import Path

import pytest

import tightbound
from tightbound import Draw, Theorem, adapters, problems, strategies, symbols
from tightbound.problems import SmoothConvex
from tightbound.symbols import L, R, mu
from tightbound.verification.search.space import Space
from tightbound.verification.trials.runner import Runner

PAGE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
MODULES = (tightbound, problems, symbols, strategies)
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}


def rows(heading):
    """The first table under a heading, as lists of what each cell has in backticks."""
    table = re.search(rf"^## {heading}\n.*?\n\|-[^\n]*\n(.*?)(\n\n|\Z)", PAGE, re.M | re.S)[1]
    return [
        [re.findall(r"`(.+?)`", cell) for cell in row.split("|")[1:-1]]
        for row in table.splitlines()
    ]


def test_every_public_name_is_listed():
    assert PUBLIC.keys() - set(re.findall(r"`(\w+)[`(]", PAGE)) == set()


def test_every_algorithm_listed_is_in_its_module():
    for (module,), names in rows("Algorithms"):
        assert set(names) <= set(dir(importlib.import_module(f"tightbound.algorithms.{module}")))


def test_every_adapter_is_listed():
    assert {name for (name,), _ in rows("Adapters")} == set(adapters.__all__)


def test_every_argument_of_a_theorem_is_listed():
    listed = {name for row in rows("Statements") for name in row[0]}
    assert listed == inspect.signature(Theorem).parameters.keys()


def test_every_signature_is_the_real_one():
    cells = " ".join(re.findall(r"^\| (`.*?) \|", PAGE, re.M))
    calls = re.findall(r"`(draw\.)?(\w+)\((.*?)\)`", cells)
    assert len(calls) > 50
    for is_draw, name, arguments in calls:
        function = getattr(Draw({}, {}), name) if is_draw else PUBLIC[name]
        real = inspect.signature(function).parameters
        listed = re.findall(r"\w+", arguments)
        assert listed == list(real)[: len(listed)], name
        assert all(
            p.default is not p.empty or p.kind is p.VAR_KEYWORD
            for p in list(real.values())[len(listed) :]
        ), name


@pytest.mark.parametrize(
    "row", [row for row in rows("Problem classes") if row[2]], ids=lambda row: row[0][0]
)
def test_a_class_has_the_names_listed_beside_it(row):
    special = {"functions": SmoothConvex(L, R), "concepts": problems.thresholds, "mu": mu}
    for call in row[0]:
        kind = PUBLIC[call.partition("(")[0]]
        needed = [
            special.get(p.name, symbols.n)
            for p in inspect.signature(kind).parameters.values()
            if p.default is p.empty and p.kind is not p.VAR_KEYWORD
        ]
        assert {name for name in row[2] if "." not in name} <= kind(*needed).vocabulary.keys()


def test_a_run_has_the_attributes_listed():
    theorem = tightbound.get("gd.smooth")
    space = Space(theorem)
    structure = space.structure("quadratic", {})
    run = Runner(theorem).run(space.examples(structure, structure.simplest, 0)).run
    assert all(hasattr(run, row[0][0].removeprefix("run.")) for row in rows("The run"))
