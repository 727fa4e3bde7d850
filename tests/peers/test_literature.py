"""The literature's worst cases against PEPit, away from the settings of the published table."""

import runpy
from pathlib import Path

import pytest

from tightbound import worst_case

PEER = runpy.run_path(str(Path(__file__).with_name("literature_in_pepit.py")))


@pytest.mark.parametrize("steps", [2, 7])
@pytest.mark.parametrize("id", PEER["SETTINGS"])
def test_both_ends_are_pepits_value(id, steps):
    value = PEER["problem_of"](id, steps).solve(verbose=0, solver="CLARABEL")
    (case,) = worst_case(PEER["statement"](id, steps)).worst_case
    assert (case.attained, case.certified) == pytest.approx((value, value), rel=2e-5)
