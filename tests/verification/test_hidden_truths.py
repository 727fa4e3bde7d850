"""A quick, seeded sample of benchmarks/test_power.py."""

import runpy
from itertools import islice
from pathlib import Path

import pytest

from tightbound import check

GENERATORS = runpy.run_path(str(Path(__file__).with_name("hidden_truths.py")))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        ("first_order", 7),
        ("first_order", 21),
        ("first_order", 4081),  # on a set, with a gradient at x* that is as long as can be
        ("online_game", 0),
        ("experts_game", 7),
        ("bandit_game", 0),
    ],
)
def test_a_bound_just_under_a_hidden_truth_is_refuted(kind, seed):
    """On two of three seeds. Which summit a climb ends on depends even on the processor."""
    claim = GENERATORS[kind](seed).at(0.99)
    results = (check(claim, seed=each) for each in range(3))
    refuted = islice((result for result in results if result.verdict == "refuted"), 2)
    assert [result.worst_case for result in refuted] == [[], []]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "seed"), [("first_order", 11), ("experts_game", 0)])
def test_a_bound_just_over_it_is_upheld(kind, seed):
    assert check(GENERATORS[kind](seed).at(1.001), effort="quick").verdict == "upheld"
