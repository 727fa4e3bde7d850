"""No file imports itself, however indirectly, and not for its type annotations either."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import tightbound

ROOT = Path(tightbound.__file__).parent


def name_of(path):
    return ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__")


def imported(path, modules):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            whole = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else node.module for name in whole)


def test_there_is_no_cycle_between_files():
    modules = {name_of(path): path for path in ROOT.rglob("*.py")}
    graph = {name: {*imported(path, modules)} & modules.keys() for name, path in modules.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules) > 100


def test_a_first_order_statement_loads_no_other_setting():
    code = (
        "import sys; from tightbound import check, get; "
        "from tightbound.proofs.reading.statement import read; "
        "read(get('gd.smooth')); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    inside = [name.split(".")[2:] for name in loaded if name.startswith("tightbound.problems.")]
    assert {path[0] for path in inside if len(path) > 1} == {"first_order", "symbolic"}
