"""Compares the two sides of a claim, with rounding allowed for."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import EPS, FLOAT, Array, as_float, filled
from tightbound.core.claims import AtLeast, Equal
from tightbound.core.precision import HALF, HALF_SCALE
from tightbound.core.quantity import Quantity, depends_on_run
from tightbound.core.rounded import ROUNDING
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.verification.trials.overflow import leaves_floats

_HUGE = 1e300
_VAST = 1e100  # a few products of such numbers overflow


class Status(IntEnum):
    EVIDENCE = 0
    EXCLUDED = 1  # a hypothesis is not met
    VACUOUS = 2  # the bound is no better than the measure's trivial limit
    BLURRED = 3  # the bound is smaller than the rounding error
    UNDEFINED = 4  # a side is not a number, or the method gave one that is not
    DOUBTFUL = 5  # the bound is exceeded, and rounding may or may not be the cause


class Evaluation(NamedTuple):
    """Each field has the shape of the batch."""

    measured: Array
    bound: Array
    error: Array  # what rounding could account for
    score: Array  # the relative excess beyond that error; positive on a counterexample
    ratio: Array  # NaN where it means nothing
    status: Array

    @property
    def excess(self) -> Array:
        """How far apart the sides are."""
        return abs(self.measured - self.bound)

    def select(self, columns: Array) -> "Evaluation":
        return Evaluation(*(field[columns] for field in self))


EXCLUDED = Evaluation(np.nan, np.nan, np.nan, -np.inf, np.nan, Status.EXCLUDED)


def stack(evaluations: Iterable[Evaluation]) -> Evaluation:
    return Evaluation(*(np.array(field, float) for field in zip(*evaluations, strict=True)))


def unread(batch: tuple[int, ...], horizons: int) -> list[Evaluation]:
    return [Evaluation(*(np.full(batch, float(f)) for f in EXCLUDED)) for _ in range(horizons)]


def fill(evaluations: Iterable[Evaluation], columns: Array, found: Iterable[Evaluation]) -> None:
    for whole, some in zip(evaluations, found, strict=True):
        for target, field in zip(whole, some, strict=True):
            target[columns] = field


def compare(theorem: Theorem, scope: Scope, admitted: Array) -> Evaluation:
    """Judge a run. Under `exists`, a positive score is an instance that bears the claim out."""
    claim = theorem.claim
    left, right = scope.evaluate(claim.measure), scope.evaluate(claim.bound)
    measured, bound = as_float(left.value), as_float(right.value)
    is_upper = isinstance(claim, AtLeast) == theorem.exists
    small, large = (measured, bound) if is_upper else (bound, measured)
    excess = as_float(left.value - right.value if is_upper else right.value - left.value)
    error = left.error + right.error

    has_ratio = not (isinstance(claim, Equal) or claim.bound == 0 or claim.measure == 0)
    ratio: Array
    if has_ratio:
        score = (excess - error) / (abs(large) + error + 1 / _HUGE)
        net = np.where(large > 0, (small - error) / large, (large + error) / small)
        ratio = np.where((small * large > 0) & (abs(large) > error), np.maximum(net, 0), np.nan)
    else:
        # With nothing to divide by, climb the excess over the size of the terms that cancel.
        size = error / max(scope.allowance, EPS) + abs(measured) + abs(bound)
        if isinstance(claim, Equal):
            # An instance that is to meet an equation is nominated by coming within rounding.
            excess = 2 * error + 1 / _HUGE - abs(excess) if theorem.exists else abs(excess)
        score, ratio = (excess - error) / (size + 1 / _HUGE), np.nan

    status = np.zeros(np.shape(score), int)
    if has_ratio:
        resolution = error / ROUNDING if scope.run.eps >= HALF else error  # see _in_16_bits
        if np.count_nonzero(is_blurred := abs(bound) < resolution):
            status = _marked(status, is_blurred & (bound != 0), Status.BLURRED)
    if np.count_nonzero(is_trivial := _is_trivial(theorem, scope, bound)):
        status = _marked(status, is_trivial, Status.VACUOUS)
    evaluation = Evaluation(measured, bound, error, score, ratio, status)
    if not np.isfinite(excess + score).all():
        # Where both sides outgrow floats, it means nothing that one of them overflowed first.
        is_vast = ~(abs(measured) < _VAST) & (np.fmax(abs(bound), right.error) >= _VAST)
        for side, value in ((claim.measure, measured), (claim.bound, bound)):
            if scope.arithmetic is FLOAT and not (np.isfinite(value).all() or depends_on_run(side)):
                is_vast = is_vast | (leaves_floats(side, scope) & (excess != -np.inf))
        outgrown = (is_vast | (scope.run.eps >= HALF)) & ~np.isfinite(excess)
        evaluation = _beyond_floats(evaluation, excess, outgrown, has_ratio)
    elif scope.run.eps >= HALF and not theorem.exists:
        evaluation = _in_16_bits(evaluation, excess, scope)
    evaluation = _with_status_heeded(evaluation, admitted)
    return _worst_entry(evaluation, scope.run.setup.batch, needs_all=theorem.exists)


def set_aside(evaluation: Evaluation, where: Array, status: Status) -> Evaluation:
    """The evaluation, with no score or ratio where it gets this status."""
    return evaluation._replace(
        score=np.where(where, -np.inf, evaluation.score)[()],
        ratio=np.where(where, np.nan, evaluation.ratio)[()],
        status=_marked(evaluation.status, where, status)[()],
    )


def _in_16_bits(evaluation: Evaluation, excess: Array, scope: Scope) -> Evaluation:
    """The allowance is so wide that an excess well inside it is no support for the claim."""
    is_doubtful = (excess > evaluation.error / ROUNDING) & ~(evaluation.score > 0)
    if scope.run.eps == HALF:  # an instance far from unit size may underflow or saturate
        scales = [abs(c) for c in scope.run.setup.constants.values() if not isinstance(c, int)]
        for scale in scales:
            is_far = (scale > HALF_SCALE) | ((scale > 0) & (scale < 1 / HALF_SCALE))
            is_doubtful = is_doubtful | (is_far & (evaluation.score > 0))
    # It keeps its lead in the climb, which may go on to an excess that is beyond doubt.
    score = np.where(is_doubtful, np.minimum(evaluation.score, -EPS), evaluation.score)
    return evaluation._replace(
        score=score, status=_marked(evaluation.status, is_doubtful, Status.DOUBTFUL)
    )


def _marked(status: Array, where: Array, mark: Status) -> Array:
    return np.where(where, int(mark), status)  # NumPy is slow to convert an enum


def _beyond_floats(
    evaluation: Evaluation, excess: Array, outgrown: Array, has_ratio: bool
) -> Evaluation:
    """Give a meaning to overflows and NaNs."""
    measured, bound, error, score, ratio, status = evaluation
    infinite = np.isinf(excess)
    score = np.where(infinite, np.sign(excess) * _HUGE, np.where(np.isnan(score), -_HUGE, score))
    ratio = np.where(infinite & (excess > 0) & has_ratio, np.inf, ratio)
    status = _marked(status, excess == -np.inf, Status.VACUOUS)
    status = _marked(status, np.isnan(excess), Status.UNDEFINED)
    score = np.where(outgrown, -_HUGE, np.where(np.isnan(excess), -np.inf, score))
    return Evaluation(
        measured, bound, error, score, ratio, _marked(status, outgrown, Status.BLURRED)
    )


def _with_status_heeded(evaluation: Evaluation, admitted: Array) -> Evaluation:
    """A vacuous instance keeps its score, and so leads the climb to one where the bound bites."""
    measured, bound, error, score, ratio, status = evaluation
    if not (np.count_nonzero(status) or np.count_nonzero(np.logical_not(admitted))):
        return evaluation
    status = _marked(status, score > 0, Status.EVIDENCE)
    status = _marked(status, np.logical_not(admitted), Status.EXCLUDED)
    score, ratio = np.where(admitted, score, -np.inf), np.where(status, np.nan, ratio)
    return Evaluation(measured, bound, error, score, ratio, status)


def _is_trivial(theorem: Theorem, scope: Scope, bound: Array) -> Array:
    claim, measure = theorem.claim, theorem.claim.measure
    if theorem.exists or isinstance(claim, Equal) or not isinstance(measure, Quantity):
        return False
    if isinstance(claim, AtLeast):
        return measure.at_least is not None and bound <= scope.declared(measure.at_least)
    return measure.at_most is not None and bound >= scope.declared(measure.at_most)


def _worst_entry(evaluation: Evaluation, batch: tuple[int, ...], *, needs_all: bool) -> Evaluation:
    """A claim between vectors is broken by any entry, and borne out only by all."""
    shape = np.shape(evaluation.score)
    if shape == batch == ():
        return Evaluation(*(np.asarray(field)[()] for field in evaluation))
    shape = shape if shape == batch else np.broadcast_shapes(shape, batch)
    fields = Evaluation(*(filled(field, shape) for field in evaluation))
    if shape == batch:
        return fields
    flat = Evaluation(*(field.reshape(-1, *batch) for field in fields))
    worst = np.where(flat.status == Status.UNDEFINED, 0, flat.score).argmax(axis=0)[None]
    worst = flat.score.argmin(axis=0)[None] if needs_all else worst
    return Evaluation(*(np.take_along_axis(field, worst, axis=0)[0] for field in flat))
