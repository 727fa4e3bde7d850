"""A certificate is accepted only if it proves just what it states."""

import json
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from tightbound import get
from tightbound.pep.checker import RejectedError, is_positive_semidefinite, proved_bound
from tightbound.pep.forms import Linear, Program, constant, inner, square
from tightbound.reports.files import certificate_files
from tightbound.verification.check import worst_case


@pytest.fixture(scope="module")
def saved():
    (text,) = certificate_files(worst_case(get("gd.smooth").replace(at={"T": 3}))).values()
    return text


@pytest.fixture
def recheck(cli, saved):
    def run(changes):
        content = json.loads(saved)
        for path, change in changes.items():
            *route, last = (int(key) if key.isdigit() else key for key in path.split("."))
            holder = content
            for key in route:
                holder = holder[key]
            holder[last] = change(holder[last]) if callable(change) else change
        Path("certificate.json").write_text(json.dumps(content))
        return cli("replay", "certificate.json")

    return run


def test_it_is_rechecked_with_no_solver(recheck, monkeypatch):
    monkeypatch.setitem(sys.modules, "clarabel", None)
    run = recheck({})
    assert run.status == 0
    assert "after 3 steps, gap ≤ 0.071428" in run.out
    assert "those of the statement's code" in run.out


def scaled(factor):
    return lambda multipliers: {k: str(Fraction(v) * factor) for k, v in multipliers.items()}


@pytest.mark.parametrize(
    ("path", "change"),
    [
        ("certified", lambda value: value * (1 - 1e-9)),
        ("certified", lambda value: value * 2),
        ("certified", "NaN"),
        ("proof.problem.method.outputs.2.0", -0.999),
        ("proof.problem.method.outputs.2.0", "inf"),
        ("proof.problem.method.calls.1.at.0", -1.01),
        ("proof.problem.method.calls.0.at", [1.0]),
        ("proof.problem.method.outputs", lambda rows: rows[:2]),
        ("proof.problem.method.outputs", lambda rows: rows * 100),
        ("proof.problem.kind.functions", "smooth"),
        ("proof.problem.kind.functions", "Lipschitz convex"),
        ("proof.problem.kind.functions", "any"),
        ("proof.problem.kind.constrained", True),
        ("proof.problem.L", 2.0),
        ("proof.problem.L", 0),
        ("proof.problem.R", 1.001),
        ("proof.problem.mu", 0.5),
        ("proof.problem.metric.measure", "distance"),
        ("proof.problem.metric.pick", "mean"),
        ("proof.problem.metric.power", 1e9),
        ("proof.multipliers", {}),
        ("proof.multipliers", scaled(Fraction(1, 2))),
        ("proof.multipliers.f(0,1)", "1/3"),
        ("proof.multipliers.f(0,1)", "-1"),
        ("proof.multipliers.f(0,1)", "1/0"),
        ("proof.multipliers.f(0,1)", "1e999999999"),
        ("proof.multipliers.wish", "1"),
    ],
)
def test_tampering_is_caught_by_the_arithmetic_alone(recheck, path, change):
    run = recheck({"id": "no.such.statement", path: change})
    assert run.status == 1
    assert "certificate rejected" in run.out


def test_a_consistent_certificate_for_a_value_below_the_truth_is_rejected(recheck):
    run = recheck({"certified": 0.07142857, "proof.multipliers.start": "7142857/100000000"})
    assert run.status == 1
    assert "not a sum of squares" in run.out


@pytest.mark.parametrize(
    "changes",
    [{"id": "agd.smooth"}, {"at.T": 4}, {"at.L": 2}, {"what_if": {"params": {"step": "2/L"}}}],
)
def test_a_sound_proof_of_another_statement_is_rejected(recheck, changes):
    run = recheck(changes)
    assert run.status == 1
    assert "differs from the statement" in run.out


@pytest.mark.slow
def test_code_is_compared_only_when_it_is_named(cli, write):
    method = "def method(f, x, step):\n while True:\n  x = x - {} * step * f.grad(x)\n  yield x"
    write("half.py", method.format(0.5))
    write("full.py", method.format(1))
    cli("worst-case", "gd.smooth", "--at", "T=2", "--algorithm", "half.py:method", "--out", "w")
    file = "w/certificates/gd.smooth/T2.json"
    assert "not compared with any code" in cli("replay", file).out
    assert cli("replay", file, "--algorithm", "half.py:method").status == 0
    assert cli("replay", file, "--algorithm", "full.py:method").status == 1


def test_a_proof_with_nothing_to_spare_is_accepted():
    x, y = Linear.of("x"), Linear.of("y")
    program = Program(inner(x, y), {"x": square(x) - constant(1), "y": square(y) - constant(4)})
    assert proved_bound(program, {"x": Fraction(1), "y": Fraction(1, 4)}) == 2
    with pytest.raises(RejectedError):
        proved_bound(program, {"x": 1 - Fraction(1, 10**40), "y": Fraction(1, 4)})


@settings(max_examples=60)
@given(st.integers(1, 4), st.integers(0, 4), st.integers(-1, 1), st.integers(0, 99))
def test_semidefiniteness_agrees_with_the_characteristic_polynomial(size, rank, nudge, seed):
    rng = np.random.default_rng(seed)
    factor = rng.integers(-2, 3, (size, rank))
    matrix = sympy.Matrix(factor @ factor.T)
    i, j = map(int, rng.integers(size, size=2))
    matrix[i, j] = matrix[j, i] = matrix[i, j] + sympy.Rational(nudge, 10**30)
    # A symmetric matrix has no negative eigenvalue just when det(xI + A) has no negative term.
    truth = all(term >= 0 for term in (-matrix).charpoly().all_coeffs())
    rows = [[Fraction(entry.p, entry.q) for entry in row] for row in matrix.tolist()]
    assert is_positive_semidefinite(rows) == truth
