"""The literature's worst cases, against the values that PEPit gives for the same settings."""

import os
import runpy
from pathlib import Path

import pytest

from tightbound import assert_upheld, catalogue, check, get, worst_case
from tightbound.symbols import T

ROWS = runpy.run_path(str(Path(__file__).with_name("published_worst_cases.py")))["ROWS"]
ATTAINED = [row for row in ROWS if row.extends and row.value]
SAMPLE = [row for row in ATTAINED[::8] if "saga" not in str(row)]  # SAGA's rows take minutes


def solved(theorem):
    theorem = theorem.replace(budget=0.05)
    (case,) = worst_case(theorem).worst_case
    return theorem.replace(at=case.at), case


@pytest.mark.parametrize("row", ROWS, ids=str)
def test_the_worst_case_is_certified_and_attained(row):
    _, case = solved(row.theorem)
    near = pytest.approx(row.value, rel=row.tolerance, abs=row.tolerance * (row.value == 0))
    assert case.certified == near
    assert case.attained == near if row.extends else case.attained <= case.certified


@pytest.mark.slow
@pytest.mark.parametrize("row", ATTAINED if os.environ.get("EVERY_ROW") else SAMPLE, ids=str)
def test_a_check_tells_the_worst_case_from_one_per_cent_less(row):
    theorem, case = solved(row.theorem)
    per = theorem.claim.bound / case.bound if case.per else 1
    for share, verdict in ((0.99, "refuted"), (1.001, "upheld")):
        changed = theorem.replace(bound=share * row.value * per)
        assert check(changed, effort="quick", proof="none").verdict == verdict


def test_the_robust_momentum_methods_potential_shrinks_at_just_its_rate():
    _, case = solved(get("lit.potential.robust-momentum").replace(at={"mu": 0.1, "w": 0.2, T: 2}))
    assert case.attained == pytest.approx(0.528554863, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("theorem", catalogue("literature"), ids=lambda theorem: theorem.id)
def test_statement(theorem, assert_sound_page):
    assert_sound_page(assert_upheld(theorem, effort="quick"))


@pytest.mark.slow
def test_rounding_that_batched_code_amplifies_leaves_a_tight_bound_upheld():
    assert_upheld(get("lit.triple-momentum"), effort="default")
