import numpy as np
import pytest

from tightbound.core.arithmetic import cumulative
from tightbound.problems import Simplex


@pytest.mark.parametrize("shape", [(1, 200), (5,), (5, 7), (5, 200), (3, 4, 50)])
@pytest.mark.parametrize("join", [np.add, np.maximum])
def test_a_wide_batch_accumulates_as_numpy_would(shape, join):
    rows = np.random.default_rng(0).normal(size=shape)
    assert np.array_equal(cumulative(rows[::-1], join), join.accumulate(rows[::-1]))


@pytest.mark.parametrize("d", range(1, 7))
def test_a_wide_batch_is_projected_as_its_points_are_alone(d):
    points = np.random.default_rng(0).normal(size=(d, 200)).round(1)
    assert np.array_equal(Simplex().project(points).T, [*map(Simplex().project, points.T)])
