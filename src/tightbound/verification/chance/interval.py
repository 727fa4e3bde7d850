"""A confidence interval for an expectation or a chance of failure."""

import math

from tightbound.core.arithmetic import Array
from tightbound.core.confidence import CONFIDENCE
from tightbound.verification.chance import betting, binomial
from tightbound.verification.chance.sample import Sample, standard_error

_TAIL = (1 - CONFIDENCE) / 2


def confidence_interval(entry: Sample, *, is_probability: bool) -> tuple[float, float]:
    """By betting at an end that has a sure limit, and from Student's t at one that has none."""
    if entry.is_certain:
        return float(entry.measured[0]), float(entry.measured[0])
    if is_probability:
        return binomial.interval(int(entry.measured.sum()), entry.runs, _TAIL)
    excess, floor, ceiling = entry.excess, float(entry.floor[0]), float(entry.ceiling[0])
    low = betting.lower_end(excess, floor, _TAIL)
    if math.isfinite(ceiling):
        high = -betting.lower_end(-excess, -ceiling, _TAIL)
    else:
        high = excess.mean() + student_margin(excess)
    sign, bound = entry.sign[0], entry.bound.mean()
    ends = (bound + sign * low, bound + sign * high, entry.measured.mean())
    return float(min(ends)), float(max(ends))


def student_margin(values: Array) -> float:
    """Half the width of Student's interval for the mean."""
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 1 - _TAIL) * standard_error(values))
