"""Worst cases of the literature's methods at 20 steps, against PEPit with the same solver."""

import runpy
import time
from pathlib import Path

import pytest

from tightbound import worst_case
from tightbound.verification.worst_case import WorstCases

PEER = runpy.run_path(str(Path(__file__).parents[1] / "tests/peers/literature_in_pepit.py"))
STEPS = 20


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("id", PEER["SETTINGS"])
def test_the_same_value_as_pepit_and_how_much_sooner(id):
    def by_pepit(steps):
        return PEER["problem_of"](id, steps).solve(verbose=0, solver="CLARABEL")

    by_pepit(2), worst_case(PEER["statement"](id, 2))  # so that no import is timed
    theorem = PEER["statement"](id, STEPS)
    cases = WorstCases(theorem)
    value, peer = timed(lambda: by_pepit(STEPS))
    _, solve = timed(lambda: cases.trace(cases.setting(STEPS)).solution)
    result, whole = timed(lambda: worst_case(theorem))
    print(f"{id}: {peer / solve:.1f} times as fast, and {peer / whole:.1f} with both ends")
    assert result.worst_case[0].certified == pytest.approx(value, rel=1e-4)
