"""How nearly a run in floats has settled. It steers the search, and proves nothing."""

from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array

LONGEST_PERIOD = 24
_SETTLED = 1e-6  # drift over a period, as a share of the movement that it is compared with
_DECAY = 1e-2  # and as a share of the same drift early in the run


class Settling(NamedTuple):
    """Each field has the shape of the batch."""

    period: Array  # the least that fits; 1 for a point
    is_settled: Array
    is_exact: Array  # whether the drift over a period is down to rounding
    has_moved: Array  # whether any step was far larger than rounding
    closure: Array  # the drift over a period, as a share of what it was early in the run
    persistence: Array  # the mean logarithm of later steps, as shares of the largest


def settling(orbit: Array, lingering: Array, eps: float) -> Settling:
    """`lingering` is the share of the claim's excess that is left at the end."""
    steps = len(orbit) - 1
    periods = np.arange(1, min(LONGEST_PERIOD, steps // 3) + 1)

    def drifts_at(step: int) -> Array:
        return abs(orbit[step] - orbit[step - periods]).max(axis=1)

    moves = abs(np.diff(orbit, axis=0)).max(axis=1)
    noise = 16 * eps * abs(orbit[-len(periods) :]).max(axis=(0, 1)) + 1e-300
    # At one step alone, the search would tune an orbit to pass through itself.
    drifts = np.maximum(drifts_at(steps), drifts_at(steps - steps // 10))
    early, largest = drifts_at(len(periods)), moves.max(axis=0)
    scale = np.maximum(drifts[0], lingering * largest)
    exact = drifts <= noise
    settled = exact | ((drifts <= _SETTLED * scale) & (drifts <= _DECAY * early))
    later = np.maximum(moves[[steps // 8, steps // 4, steps // 2, 3 * steps // 4]] - noise, 0)
    period = settled.argmax(axis=0) + 1
    return Settling(
        # Steps near the rounding error may repeat, but they make no cycle.
        period=np.where(drifts[0] * _SETTLED > noise, period, 1),
        is_settled=settled.any(axis=0),
        is_exact=exact.any(axis=0),
        has_moved=largest * _SETTLED > noise,
        closure=((drifts + noise) / (early + noise)).min(axis=0),
        persistence=np.log10(later / (largest + noise) + 1e-16).mean(axis=0),
    )
