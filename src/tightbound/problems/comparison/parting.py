"""Finds the step at which two implementations part by more than rounding explains.

Rounding explains a little at every step. It explains more where the run is sensitive: at a kink,
at a tie, or under an unstable step. That is measured, by running each implementation again with
its inputs disturbed and seeing how far those runs spread.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.precision import HALF, SINGLE
from tightbound.core.problem import ProblemClass
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Run, Setup
from tightbound.core.signature import name_of
from tightbound.problems.comparison.jitter import Jitter
from tightbound.problems.comparison.outputs import Outputs, follow

_FEWEST_RERUNS, _MOST_RERUNS = 4, 16  # pairs, of one implementation and the other in turn
_SENSITIVE = 1000  # times the plain allowance, for a spread to explain an overflow or a NaN


class _Margins(NamedTuple):
    plain: float  # in eps, for each step
    jitter: float  # in eps
    spreads: float  # a difference counts once it is this many times the spread of the reruns


# In 16 bits the usual margins come to more than a step's whole length, and would hide any fault.
_USUAL, _IN_16_BITS = _Margins(ROUNDING, ROUNDING, 8), _Margins(4, 1, 3)

_Rerun = tuple[Mapping[str, Outputs], Mapping[str, Outputs]]


@dataclass(frozen=True)
class ComparedStep:
    """The two outputs of one kind at one step."""

    number: int = 0
    kind: str = ""
    outputs: tuple[Array, ...] = ()
    difference: float = 0
    explained: float = 1

    @property
    def parts(self) -> bool:
        return self.difference > self.explained


def _largest(rows: Array) -> Array:
    return abs(rows).max(axis=tuple(range(1, rows.ndim)), initial=0)


class _Track:
    """One kind of output of both implementations."""

    def __init__(self, kind: str, a: Outputs, b: Outputs, eps: float) -> None:
        self.kind, self.rows = kind, (a.rows, b.rows)
        self.is_choice = a.is_choice and b.is_choice
        smaller = np.fmin(_largest(a.rows), _largest(b.rows))
        size = np.maximum.accumulate(np.maximum(smaller, min(a.size, b.size)))
        if eps == HALF:  # below unit size it soon underflows
            size = np.maximum(size, 1)
        steps = np.arange(1, len(size) + 1)
        self.margins = _IN_16_BITS if eps >= HALF else _USUAL
        self.plain = self.margins.plain * eps * steps * size + np.finfo(float).tiny
        self.spread = np.zeros(len(size))
        # Once both have diverged, which of them overflows first means nothing.
        is_live = size < (1e12 if eps >= SINGLE else 1e100)
        self.plain[~is_live] = 1
        difference = np.nan_to_num(_largest(a.rows - b.rows), nan=np.inf, posinf=np.inf)
        self.difference = np.where(is_live, difference, 0)

    def widen(self, one: Array, other: Array) -> None:
        apart = np.nan_to_num(_largest(one - other), nan=np.inf, posinf=np.inf)
        self.spread = np.maximum(self.spread, np.maximum.accumulate(apart))

    def telling(self) -> ComparedStep:
        """The first step at which they part, or else the one at which they come closest to it."""
        is_lost = np.isinf(self.spread) | (
            np.isinf(self.difference) & (self.spread > _SENSITIVE * self.plain)
        )
        is_lost = np.logical_or.accumulate(is_lost)
        difference = np.where(is_lost, 0, self.difference)
        explained = self.plain + self.margins.spreads * np.where(is_lost, 0, self.spread)
        parts = difference > explained
        k = int(parts.argmax() if parts.any() else (difference / explained).argmax())
        outputs = tuple(rows[k] for rows in self.rows)
        return ComparedStep(k + 1, self.kind, outputs, float(difference[k]), float(explained[k]))


def compare(given: ProblemClass, setups: Sequence[Setup]) -> tuple[Run, Run, ComparedStep]:
    """The two runs, and the most telling step."""
    (run, a), (other, b) = (_named(given, setup) for setup in setups)
    if not run.steps:
        return run, other, ComparedStep()
    eps = run.eps = max(run.eps, other.eps)
    tracks = [_Track(kind, a[kind], b[kind], eps) for kind in a if kind in b]
    if not tracks:
        raise UnusableOutputError(
            "one yields only values and the other only a policy; yield the same from both"
        )
    for track in tracks:
        if track.telling().parts:
            # A choice does not show the precision of the sums behind it.
            size = track.margins.jitter * (max(eps, SINGLE) if track.is_choice else eps)
            _rerun_until_clear(
                track, _reruns(given, setups, size * np.sqrt(track.telling().number))
            )
    steps = [track.telling() for track in tracks]
    if parted := [step for step in steps if step.parts]:
        return run, other, min(parted, key=lambda step: step.number)
    return run, other, max(steps, key=lambda step: step.difference / step.explained)


def _rerun_until_clear(track: _Track, reruns: Iterator[_Rerun]) -> None:
    """A difference that the disturbances erase may lie at a corner, which a few pairs can miss."""
    before = None
    for count, (one, another) in enumerate(reruns, 1):
        rows = one[track.kind].rows
        track.widen(rows, another[track.kind].rows)
        step = track.telling()
        lasts = before is not None and not _largest(rows - before)[step.number - 1] < step.explained
        if not step.parts or (lasts and count >= _FEWEST_RERUNS):
            return
        before = rows


def _named(given: ProblemClass, setup: Setup) -> tuple[Run, Mapping[str, Outputs]]:
    assert setup.algorithm is not None
    try:
        return follow(given, setup)
    except ClaimError:
        raise
    except Exception as error:
        raise UnusableOutputError(
            f"{name_of(setup.algorithm)} failed with {type(error).__name__}: {error}"
        ) from error


def _reruns(given: ProblemClass, setups: Sequence[Setup], size: float) -> Iterator[_Rerun]:
    """Pairs of runs of one implementation, disturbed in opposite ways.

    The undisturbed run is in no pair, or code that tests `reward == 1` would seem to be at a tie.
    """
    for seed, setup in enumerate(islice(cycle(setups), _MOST_RERUNS)):
        try:
            one, other = (follow(given, setup, Jitter(size, seed, sign))[1] for sign in (1, -1))
        except Exception:  # code may refuse inputs that are slightly off, which explains nothing
            continue
        yield one, other
