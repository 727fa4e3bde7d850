"""The literature's worst cases against PEPit, away from the settings of the published table."""

import runpy
from pathlib import Path

import pytest

from tightbound import worst_case

PEER = runpy.run_path(str(Path(__file__).with_name("literature_in_pepit.py")))


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("steps", [2, 5])
@pytest.mark.parametrize("id", PEER["EVERY"])
def test_both_ends_are_pepits_value(id, steps):
    value = PEER["by_pepit"](id, steps)
    (case,) = worst_case(PEER["statement"](id, steps)).worst_case
    assert (case.attained, case.certified) == pytest.approx((value, value), rel=2e-5)
