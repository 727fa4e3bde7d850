"""False alarms and coverage over 1,000 checks of each true bound, at a level of 0.05."""

import runpy
from pathlib import Path

import pytest

CALIBRATION = runpy.run_path(str(Path(__file__).parents[1] / "tests/verification/calibration.py"))


@pytest.mark.parametrize("name", CALIBRATION["CASES"])
def test_calibration(benchmark, name):
    rates = benchmark.pedantic(CALIBRATION["calibrate"], (name, 1000), rounds=1)
    benchmark.extra_info.update(rates._asdict())
    print(name, rates)
    assert max(rates.refuted, rates.rejected) <= 0.05
    assert rates.covered >= 0.95
