"""The literature's worst cases at 20 steps, against PEPit's own examples with Clarabel."""

import runpy
import time
from pathlib import Path
from statistics import geometric_mean

import pytest

from tightbound import worst_case
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.worst_case import WorstCases

PEER = runpy.run_path(str(Path(__file__).parents[1] / "tests/peers/literature_in_pepit.py"))
STEPS = 20


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_the_same_values_as_pepit_and_sooner():
    solves, wholes = [], []
    for id in PEER["SETTINGS"]:
        PEER["by_pepit"](id, 2), worst_case(PEER["statement"](id, 2))  # so that no import is timed
        theorem = PEER["statement"](id, STEPS)
        cases = WorstCases(theorem)
        value, peer = timed(PEER["by_pepit"], id, STEPS)
        with isolated():
            _, solve = timed(lambda cases: cases.trace(cases.setting(STEPS)).solution, cases)
        result, whole = timed(worst_case, theorem)
        (case,) = result.worst_case
        solves.append(peer / solve)
        wholes.append(peer / whole)
        print(f"{id}: {solves[-1]:.1f} times as fast, and {wholes[-1]:.1f} with both ends")
        assert (case.attained, case.certified) == pytest.approx((value, value), rel=1e-4)
    print(f"geometric means: {geometric_mean(solves):.1f} and {geometric_mean(wholes):.1f}")
    assert geometric_mean(solves) >= 5
    assert min(wholes) >= 1
