"""Many runs of the same examples, and what they say about a claim."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.verification.trials.evaluation import Evaluation, Status

CAUTION = 2  # standard errors by which a mean is marked down, so that luck does not lead a climb
_TINY, _HUGE = 1e-300, 1e300


class Replications(NamedTuple):
    """The axes of each field are the claim's entries, the examples if several, and the runs.

    An identity has each entry twice, once in each direction. For a claim about a probability,
    `measured` is 1 on a run that fails and `bound` is the chance of failure that is allowed.
    """

    measured: Array
    bound: Array
    sign: Array  # 1 for an upper bound and -1 for a lower one
    excess: Array  # sign * (measured - bound), less what rounding could account for
    floor: Array  # sure limits of the excess
    ceiling: Array
    score: Array  # that of each run, were the claim meant for all
    status: Array
    outcomes: Array  # how many were averaged, where the figures are already expectations; else 0

    @property
    def runs(self) -> int:
        return int(self.excess.shape[-1])

    @property
    def is_certain(self) -> bool:
        return bool(np.all(self.outcomes))

    def at(self, index: Any) -> "Replications":
        return Replications(*(field[index] for field in self))

    def worst_entry(self) -> "Replications":
        """Of one example: the runs of the entry that is nearest to breaking the claim."""
        return self.at(int(_entries(self, True, CAUTION).score.argmax()))


def joined(samples: Sequence[Replications], axis: int = -1) -> Replications:
    if len(samples) == 1:
        return samples[0]
    entries = max(len(sample.excess) for sample in samples)
    return Replications(
        *(
            np.concatenate([np.broadcast_to(f, (entries, *f.shape[1:])) for f in fields], axis)
            for fields in zip(*samples, strict=True)
        )
    )


def standard_error(values: Array) -> Array:
    runs = values.shape[-1]
    # Centring first makes it exactly zero where all are equal.
    return _finite((values - values[..., :1]).std(axis=-1) / math.sqrt(max(runs - 1, 1)))


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)[()]


def by_mean(sample: Replications, has_ratio: bool, caution: float = CAUTION) -> Evaluation:
    """Each example's evaluation, from the means of its runs."""
    entries = _entries(sample, has_ratio, caution)
    if len(entries.score) == 1:
        return entries.select(0)
    worst = np.where(entries.status == Status.UNDEFINED, np.inf, entries.score).argmax(axis=0)
    return Evaluation(*(np.take_along_axis(field, worst[None], axis=0)[0] for field in entries))


def by_quantile(sample: Replications) -> Evaluation:
    """Failures may be rare, so score the run that would have to fail to make them too many."""
    evaluation, runs = by_mean(sample, True), sample.runs
    if sample.is_certain:
        quantile = np.where(evaluation.score > -np.inf, sample.score[0, ..., 0], -np.inf)
        return evaluation._replace(score=np.where(quantile > 0, quantile, quantile - 1))
    allowed = np.clip(evaluation.bound, 0, 1)
    tolerated = runs * allowed + CAUTION * np.sqrt(runs * allowed * (1 - allowed))
    rank = np.minimum(np.nan_to_num(tolerated), runs - 1).astype(int)
    descending = -np.sort(-sample.score[0], axis=-1)
    nearness = np.take_along_axis(descending, rank[..., None], axis=-1)[..., 0]
    # Any failure is worth more than a near miss.
    missed = np.minimum(nearness, 0) - 1
    rate = (evaluation.measured - allowed - CAUTION * np.sqrt(allowed * (1 - allowed) / runs)) / (
        evaluation.measured + allowed + _TINY
    )
    score = np.where(evaluation.measured > 0, np.maximum(rate, -1), missed)
    return evaluation._replace(score=np.where(evaluation.score > -np.inf, score, -np.inf))


def _entries(sample: Replications, has_ratio: bool, caution: float) -> Evaluation:
    measured, bound, excess = (
        f.mean(axis=-1) for f in (sample.measured, sample.bound, sample.excess)
    )
    is_upper = sample.sign[..., 0] > 0
    small, large = np.where(is_upper, measured, bound), np.where(is_upper, bound, measured)
    error = _finite(large + excess - small)
    size = abs(large) if has_ratio else (abs(sample.measured) + abs(sample.bound)).mean(axis=-1)
    score = (excess - caution * standard_error(sample.excess)) / (size + abs(error) + _TINY)
    # A start at the minimiser makes both sides 0. That must not lead the climb.
    score = np.where(has_ratio & (size == 0) & (excess == 0), -1.0, score)
    if not np.isfinite(score).all():
        score = np.nan_to_num(score, nan=-_HUGE)
        score = np.where(np.isinf(excess), np.sign(excess) * _HUGE, score)

    status = np.where((sample.status == Status.BLURRED).all(axis=-1), Status.BLURRED, 0)
    status = np.where(sample.ceiling.max(axis=-1) <= 0, Status.VACUOUS, status)
    status = np.where((sample.status == Status.DOUBTFUL).any(axis=-1), Status.DOUBTFUL, status)
    # To drop only the runs that miss a side condition would bias the mean, so all are dropped.
    for fault in (Status.UNDEFINED, Status.EXCLUDED):
        spoilt = (sample.status == fault).any(axis=-1)
        status, score = np.where(spoilt, fault, status), np.where(spoilt, -np.inf, score)
    is_meaningful = has_ratio & (status == Status.EVIDENCE) & (small * large >= 0) & (large != 0)
    ratio = np.where(is_meaningful, np.where(large > 0, small / large, large / small), np.nan)
    return Evaluation(measured, bound, abs(error), score, ratio, status)
