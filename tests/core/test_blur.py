import numpy as np

from tightbound.core.blur import Blur


def test_a_blurs_moves_are_those_of_one_generator_however_many_it_takes():
    blur, rng = Blur(1), np.random.default_rng(0)
    for shape in [(), (3,), (60, 60), (700,), (), (2, 5)]:
        assert np.array_equal(blur(np.zeros(shape), 1), rng.uniform(-1, 1, shape))
