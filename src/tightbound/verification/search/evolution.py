"""Differential evolution on the unit cube, a whole population at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.verification.search.space import Point, Structure

Objective = Callable[[Structure, Array], Array]

_PATIENCE = 8  # generations without progress, for a population of 96
_PROGRESS = 1e-6
_SHARES = (0.14, 0.26, 0.6)  # of a generation: redrawn from the best, nudged from it, differential


def sample(structure: Structure, count: int, rng: np.random.Generator) -> Array:
    """Random points in which each knob is, as a whole, noise, simplest, constant or extreme.

    Worst cases are rarely generic: they have equal entries, zeros and values at a limit.
    """
    group, groups = structure.group, len(structure.shapes)
    constant, plain, mode = rng.random((3, groups, count))
    is_simplest = plain < 0.05 + 0.55 * rng.random(count)
    is_constant, is_extreme = mode > 0.7, (mode > 0.6) & (mode < 0.8)
    cube = rng.random((len(group), count))
    cube = np.where(is_constant.take(group, 0), constant.take(group, 0), cube)
    cube = np.where(is_extreme.take(group, 0), np.rint(cube), cube)
    return np.where(is_simplest.take(group, 0), structure.simplest[:, None], cube)


class Population:
    def __init__(
        self,
        structure: Structure,
        count: int,
        objective: Objective,
        rng: np.random.Generator,
        starts: Sequence[Point] = (),
    ) -> None:
        self.structure, self.count, self._objective, self._rng = structure, count, objective, rng
        self.cube = sample(structure, count, rng)
        self.cube[:, -1] = structure.simplest
        for column, start in enumerate(starts[: count // 2]):
            self.cube[:, column] = start.moved_to(structure).cube
        self.scores = objective(structure, self.cube)
        self._idle = 0

    @property
    def score(self) -> float:
        return float(self.scores[self.scores.argmax()])

    @property
    def best(self) -> Point:
        return Point(self.structure, self.cube[:, self.scores.argmax()].copy())

    @property
    def has_stalled(self) -> bool:
        patience = _PATIENCE * (96 / self.count) ** 0.5
        return self._idle >= patience or not len(self.cube)

    def evolve(self) -> None:
        if not len(self.cube):  # nothing to vary, but a noisy score is worth another look
            self.scores = self._objective(self.structure, self.cube)
            return
        before, members = self.score, self._rng.permutation(self.count)
        redrawn, nudged, _ = self._rng.multinomial(self.count, _SHARES)
        local = redrawn + nudged
        parts = self._near_best(redrawn, nudged), self._differential(members[local:])
        trial = np.concatenate(parts, axis=1).clip(0.0, 1.0)
        scores, held = self._objective(self.structure, trial), self.scores[members]
        better = scores >= held
        # Variations on the best replace only the weaker half, so the rest keeps its diversity.
        median = np.sort(held)[(self.count - 1) // 2]
        better[:local] &= (held[:local] <= median) | (scores[:local] > before)
        replaced = members[better]
        self.cube[:, replaced] = trial.compress(better, axis=1)
        self.scores[replaced] = scores[better]
        # Progress is a share of the way that is left to a counterexample, or of the way come.
        needed = _PROGRESS * min(abs(before), abs(1 + before)) + 1e-13
        self._idle = 0 if self.score - before > needed else self._idle + 1

    def _differential(self, members: Array) -> Array:
        """Current-to-best/1, with crossover that keeps or replaces whole knobs."""
        count, elite = len(members), max(self.count // 8, 1)
        weight, crossover, *picks = self._rng.random((5, count))
        rank, a, b = (np.array([[elite], [self.count], [self.count]]) * picks).astype(int)
        leaders = np.argsort(-self.scores, kind="stable")[rank]
        own, leading, at_a, at_b = (self.cube.take(c, axis=1) for c in (members, leaders, a, b))
        step = (0.3 + 0.7 * weight) * (leading - own + at_a - at_b)
        crossed = self._some(len(self.structure.shapes), 0.3 + 0.9 * crossover, count)
        return own + crossed.take(self.structure.group, 0) * step

    def _near_best(self, redrawn: int, nudged: int) -> Array:
        """The best point with a knob or an entry redrawn, or nudged on any scale."""
        rng, group, count = self._rng, self.structure.group, redrawn + nudged
        size, groups = len(group), len(self.structure.shapes)
        best = self.cube[:, self.scores.argmax(), None]
        scale, coin = rng.random((2, nudged))
        together = rng.standard_normal((groups, nudged)).take(group, 0)
        direction = np.where(coin < 0.5, together, rng.standard_normal((size, nudged)))
        nearby = best + direction * 10 ** (3.2 * scale - 3.5)
        moved = np.concatenate([sample(self.structure, redrawn, rng), nearby], axis=1)
        entries, knobs = self._some(size, 1 / size, count), self._some(groups, 1 / groups, count)
        by_entry = rng.random(count) < 0.3
        return np.where((entries & by_entry) | (knobs & ~by_entry).take(group, 0), moved, best)

    def _some(self, rows: int, chance: Array, count: int) -> Array:
        """A mask in which each column has one row for sure, and the others by chance."""
        draws = self._rng.random((rows + 1, count))
        chosen = draws[1:] < chance
        chosen[(rows * draws[0]).astype(int), np.arange(count)] = True
        return chosen
