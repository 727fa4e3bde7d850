import numpy as np
import pytest

from tightbound.algorithms.bandits import ExploreFirst
from tightbound.core.run import Setup
from tightbound.problems.bandits.instances import Bandit
from tightbound.problems.bandits.pictures import arms
from tightbound.problems.bandits.play import BanditRun
from tightbound.problems.learning.pictures import in_a_plane


def test_a_bandit_is_drawn_with_its_means_and_its_pulls():
    setup = Setup(
        Bandit(np.array([[0.2, 0.7]])), {}, 100, ExploreFirst, {"K": 2, "samples": 10}, ()
    )
    means, shares = arms(BanditRun(setup))[0].series
    assert (means.y, shares.y) == ([0.2, 0.7], [0.1, 0.9])


def test_examples_that_lie_in_a_plane_keep_their_lengths():
    points = np.array([[0.6, 0, 0.8], [-0.3, 0, -0.4]])
    positive, negative, _ = in_a_plane(points, np.array([1, -1]), np.array([0, 0, 2.0])).series
    assert (positive.y, negative.y) == ([0.8], [-0.4])
    assert np.abs(positive.x + negative.x) == pytest.approx([0.6, 0.3])
