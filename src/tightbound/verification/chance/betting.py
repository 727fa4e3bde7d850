"""Tests of a mean that stay valid however early they are stopped.

If X ≥ floor and E X ≤ 0, then a gambler who stakes a fixed share of their wealth on each X/|floor|
has a wealth that is a nonnegative supermartingale. By Ville's inequality it ever reaches 1/α with
probability at most α. The wealth here is split evenly over several shares.
"""

import math
from bisect import bisect_left

import numpy as np

from tightbound.core.arithmetic import Array

_SHARES = np.array([1 - 1e-6, 0.97, 0.87, 0.7, *(0.5 ** np.arange(1, 13))])
_TINY, _HUGE = 1e-300, 1e300


def _log_gains(values: Array, floor: float) -> Array:
    """For each share, the logarithm of what the whole sample multiplies the wealth by."""
    returns = np.clip(values / max(-floor, _TINY), -1, _HUGE)
    return np.log1p(np.outer(_SHARES, returns)).sum(axis=1)


def log_wealth(values: Array, floor: float) -> float:
    """The evidence that the mean is positive: reject at level α once it reaches ln(1/α)."""
    return float(np.logaddexp.reduce(_log_gains(values, floor)) - math.log(len(_SHARES)))


def runs_needed(values: Array, floor: float, level: float) -> float:
    """About how many values like these it takes to reject at the level."""
    growth = float(_log_gains(values, floor).max()) / len(values)
    return math.log(len(_SHARES) / level) / growth if growth > 0 else math.inf


def lower_end(values: Array, floor: float, level: float) -> float:
    """The least mean that the test does not reject."""
    heights = np.clip(values - floor, 0, _HUGE)
    mean = float((heights / len(heights)).sum())

    def stands(millionths: int) -> bool:
        fraction = millionths / 1e6
        return log_wealth(heights / mean - fraction, -fraction) <= -math.log(level)

    if mean == 0:
        return floor
    return floor + mean * bisect_left(range(1, 10**6), True, key=stands) / 1e6


def detectable_mean(values: Array, floor: float, level: float, runs: int) -> float:
    """The least mean that `runs` values would show, were they spread above the floor like these."""
    heights = np.clip(values[:1000] - floor, 0, _HUGE)
    shape = heights / heights.mean() if heights.any() else np.ones(1)

    def shows(excess: float) -> bool:
        return runs_needed(shape * (1 + excess) - 1, -1, level) <= runs

    excesses = np.exp(np.arange(-60, 60, 1 / 128))
    if not shows(excesses[-1]):
        return math.inf
    return max(-floor, 0) * float(excesses[bisect_left(excesses, True, key=shows)])
