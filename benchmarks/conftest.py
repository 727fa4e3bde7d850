import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

STEPS = 50


@pytest.fixture
def plain_rate():
    """The peer: instances a second of a plain @given loop, with 50 steps on a Huber function."""
    tried = []

    @settings(max_examples=1000, database=None, deadline=None)
    @given(*[st.floats(1e-3, 1e3)] * 2, st.floats(1e-6, 2), st.floats(-1, 1), st.floats(-100, 100))
    def descent_on_huber(L, R, delta, start, shift):
        minimiser = np.array([shift * R])
        x = minimiser + R * start
        for _ in range(STEPS):
            x = x - L * R * np.clip((x - minimiser) / R, -delta, delta) / L
        u = (x - minimiser) / R
        slope = np.clip(u, -delta, delta)
        assert L * R**2 * (slope @ (u - slope / 2)) <= 2 * L * R**2 / STEPS
        tried.append(x)

    started = time.process_time()
    descent_on_huber()
    return len(tried) / (time.process_time() - started)
