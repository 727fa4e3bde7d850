"""A quick, seeded sample of benchmarks/test_power.py."""

import pytest
from hidden_truths import bandit_game, experts_game, first_order, online_game

from tightbound import check


@pytest.mark.slow
@pytest.mark.parametrize(
    ("generator", "seed"),
    [
        (first_order, 2),
        (first_order, 7),
        (first_order, 21),
        (online_game, 0),
        (experts_game, 7),
        (bandit_game, 0),
    ],
)
def test_a_bound_just_under_a_hidden_truth_is_refuted(generator, seed):
    result = check(generator(seed).at(0.99))
    assert (result.verdict, result.worst_case) == ("refuted", [])


@pytest.mark.slow
@pytest.mark.parametrize(("generator", "seed"), [(first_order, 11), (experts_game, 0)])
def test_a_bound_just_over_it_is_upheld(generator, seed):
    assert check(generator(seed).at(1.001), effort="quick").verdict == "upheld"
