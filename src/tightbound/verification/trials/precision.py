"""Notices code that computes in a coarser type than that of the arrays it hands back."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from tightbound.core.arithmetic import EPS, Array
from tightbound.verification.search.space import Space
from tightbound.verification.trials.confirm import perturbed
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.reading import Status
from tightbound.verification.trials.trial import RunError, Trial

_SINGLE, _HALF, _BFLOAT = 2.0**-23, 2.0**-10, 2.0**-7
TYPE_NAMES = {_SINGLE: "single precision", _HALF: "half precision", _BFLOAT: "bfloat16"}
# Each moves a single by a few units in its last place. One alone could fall in step with them.
_SPACINGS = (2.7 * _SINGLE, 13.3 * _SINGLE)
_POINTS, _OUTPUTS = 12, 48
_SHORT = 3  # a horizon at which no sound method has yet amplified its rounding


class Gauge:
    """Raises a trial's `hidden_eps`, and so the allowance of all its later runs."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def inspect(self, example: Example) -> None:
        """Look at the code's rounding, if the claim fails or is undefined on this example."""
        trial = self._trial
        if trial.batched or trial.hidden_eps > _SINGLE:
            return
        reading = trial.read(example)
        if not (reading.score > 0 or reading.status == Status.UNDEFINED):
            return
        if eps := self._eps_of_short_floats:
            trial.hidden_eps = eps
        elif reading.score > 0 and not trial.hidden_eps and self._could_be_single(example):
            # It may not show on the example itself, as where a gradient is constant.
            is_single = self._is_rough(example) or self._is_rough_in_general
            trial.hidden_eps = _SINGLE if is_single else 0.0

    def _could_be_single(self, example: Example) -> bool:
        return not self._lenient.read(example).score > 0

    @property
    def _lenient(self) -> Trial:
        lenient = copy.copy(self._trial)
        lenient.hidden_eps = _SINGLE
        return lenient

    def _generic(self, count: int) -> Iterator[Example]:
        """Short runs on the simplest family, with no number at a special value."""
        space, rng = Space(self._trial.theorem), np.random.default_rng(0)
        if structure := space.simplest_structure({"T": _SHORT}):
            cubes = rng.uniform(0.3, 0.7, (count, len(structure.group)))
            examples = (space.examples(structure, cube, 0) for cube in cubes)
            with suppress(RunError):  # the example in hand shows more than this one's failure
                yield from (e for e in examples if self._trial.read(e).score > -np.inf)

    @cached_property
    def _eps_of_short_floats(self) -> float:
        """A 16-bit float keeps its few significant bits when it is widened."""
        seen: set[float] = set()
        for example in self._generic(_OUTPUTS):
            output = self._trial.run(example).run.floats_to_gauge()
            if output is None or not _fits(output, _HALF):
                return 0.0
            seen.update(np.ravel(output))
        values = np.array([*seen - {0}])
        if len(values) < _POINTS:  # a constant has few bits in any type
            return 0.0
        eps = _BFLOAT if _fits(values, _BFLOAT) else _HALF
        # On a fixed grid, such as that of whole numbers, the small values have fewer bits still.
        small = values[abs(values) <= abs(values).max() / 4]
        is_on_a_grid = _fits(values, 2 * _BFLOAT) or (len(small) >= 8 and _fits(small, 2 * eps))
        return 0.0 if is_on_a_grid else eps

    @cached_property
    def _is_rough_in_general(self) -> bool:
        return any(map(self._is_rough, self._generic(4)))

    def _is_rough(self, example: Example) -> bool:
        usual = self._lenient.read(example).error * EPS / _SINGLE
        return any(self._noise(example, spacing) > usual for spacing in _SPACINGS)

    def _noise(self, example: Example, spacing: float) -> float:
        """Along a short line of instances, third differences leave nothing but rounding.

        A kink or a tie spoils three of them, and the median passes over those.
        """
        trial = self._lenient
        line = (
            perturbed(trial, example, k * spacing, np.random.default_rng(0))
            for k in range(1, _POINTS + 1)
        )
        excesses = [reading.measured - reading.bound for reading in map(trial.read, line)]
        return float(np.median(abs(np.diff(excesses, 3))))


def _fits(values: Array, eps: float) -> bool:
    """Whether a type with this precision holds the values exactly."""
    mantissas, _ = np.frexp(values)
    return not np.any(mantissas % (eps / 2))
