"""Each command on a claim about plain code, against the time to import SymPy and NumPy."""

import os
import subprocess
import sys

CLAIM = """
from itertools import count

from tightbound import Theorem, assert_upheld
from tightbound.problems import SmoothConvex, gap
from tightbound.symbols import L, R, T


def momentum(f, x, L):
    before = x
    for k in count(1):
        x, before = x - f.grad(x) / (L * (k + 1)) + (k - 1) / (k + 1) * (x - before), x
        yield x


rate = Theorem(
    "rate", given=SmoothConvex(L, R), algorithm=momentum, measure=gap, bound=L * R**2 / (T + 1)
)


def test_rate():
    assert_upheld(rate)
"""
COMMANDS = {
    "verify": "tightbound verify claim.py",
    "pytest": "pytest -q claim.py",
    "a refutation": "tightbound verify claim.py --bound L*R^2/(9*T)",
    "replay": "tightbound replay tightbound-report/witnesses/rate.json claim.py",
    "report": "tightbound report tightbound-report/results.json",
    "worst-case": "tightbound worst-case claim.py --at T=5",
    "fit": "tightbound verify claim.py --bound C*L*R^2/(T+1) --fit C",
    "audit": "tightbound audit claim.py",
}


def seconds(arguments, folder):
    """Of processor time, in all its processes."""
    before = sum(os.times()[2:4])
    run = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert run.returncode in (0, 1), run.stderr
    return sum(os.times()[2:4]) - before


def test_each_command(tmp_path):
    (tmp_path / "claim.py").write_text(CLAIM)
    peer = seconds(["-c", "import numpy, sympy"], tmp_path)
    for name, command in COMMANDS.items():
        taken = seconds(["-m", *command.split()], tmp_path)
        print(f"\n{name}: {taken:.1f} s, or {taken / peer:.0f} times the imports", end="")
        assert taken < 100 * peer
