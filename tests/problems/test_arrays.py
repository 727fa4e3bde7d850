"""Array idioms."""

import numpy as np

from tightbound.problems.arrays import remembering


def test_a_remembered_answer_is_computed_once_and_survives_a_change_in_place():
    asked = []

    def scaled(x, i):
        asked.append(i)
        return x * i

    remembered, x = remembering(scaled), np.array([1.0, 2.0])
    for _ in range(3):
        for i in (2, 3, np.array([2, 3])):
            answer = remembered(x, i)
            assert answer.tolist() == (x * i).tolist()
            answer *= 0
    assert len(asked) == 3
    x[0] = 5
    assert remembered(x, 2).tolist() == [10, 4]
