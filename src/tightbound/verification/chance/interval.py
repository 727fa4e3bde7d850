"""A confidence interval for an expectation or a chance of failure."""

import math

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.results.confidence import CONFIDENCE
from tightbound.verification.chance import betting, binomial
from tightbound.verification.chance.sample import Replications, standard_error

_TAIL = (1 - CONFIDENCE) / 2


def confidence_interval(entry: Replications, *, is_probability: bool) -> tuple[float, float]:
    """By betting at an end that has a sure limit, and approximately at one that has none."""
    if entry.is_certain:
        return float(entry.measured[0]), float(entry.measured[0])
    if is_probability:
        return binomial.interval(int(entry.measured.sum()), entry.runs, _TAIL)
    excess, floor, ceiling = entry.excess, float(entry.floor[0]), float(entry.ceiling[0])
    low = betting.lower_end(excess, floor, _TAIL)
    if math.isfinite(ceiling):
        high = -betting.lower_end(-excess, -ceiling, _TAIL)
    else:
        high = excess.mean() + max(student_margin(excess), _skewed_margin(excess))
    sign, bound = entry.sign[0], entry.bound.mean()
    ends = (bound + sign * low, bound + sign * high, entry.measured.mean())
    return float(min(ends)), float(max(ends))


def student_margin(values: Array) -> float:
    """Half the width of Student's interval for the mean."""
    return float(_student_quantile(len(values)) * standard_error(values))


def _skewed_margin(values: Array) -> float:
    """How far above the mean Hall's (1992) interval ends.

    A sample that has missed the long tail has both a low mean and a small spread.
    """
    runs, spread = len(values), values.std()
    if not 0 < spread < math.inf:
        return 0.0
    skew = np.mean(((values - values.mean()) / spread) ** 3) / math.sqrt(runs)
    # The t at which t + skew t²/3 + skew² t³/27 + skew/6 is the lower quantile.
    shifted = _student_quantile(runs) + skew / 6
    root = np.cbrt(1 - skew * shifted)
    return float(3 * shifted / (1 + root + root**2) * standard_error(values))


def _student_quantile(runs: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(runs - 1, 1 - _TAIL))
