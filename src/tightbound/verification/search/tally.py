"""What a search has seen."""

import math
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.verification.search.space import Point, Structure
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example


class Record(NamedTuple):
    """The worst instance that a search has found at some setting."""

    point: Point
    example: Example
    evaluation: Evaluation
    margin: float | None = None  # half the width of a confidence interval, where it is sampled

    @property
    def measured(self) -> float:
        is_lost = self.margin is None and abs(self.evaluation.measured) <= self.evaluation.error
        return 0.0 if is_lost else float(self.evaluation.measured)

    @property
    def bound(self) -> float:
        return float(self.evaluation.bound)


class Tally:
    def __init__(self) -> None:
        self.counts = np.zeros(len(Status), int)  # by status
        self.ratio = -math.inf
        self.covered: dict[str, tuple[float, float]] = {}
        self.families: set[str] = set()
        self.best_by_horizon: dict[int | None, Record] = {}  # the best evidence at each horizon
        self._best_by_size: dict[tuple[str, int], float] = {}  # scores
        self.undefined: Example | None = None
        self.unconfirmed = 0
        self.is_flat = True  # whether the measure has been 0 on all evidence

    @property
    def closest(self) -> Record | None:
        return max(self.best_by_horizon.values(), key=lambda r: r.evaluation.score, default=None)

    def add(
        self, structure: Structure, cube: Array, examples: Example, evaluation: Evaluation
    ) -> None:
        status = np.asarray(evaluation.status, int)
        counts = np.bincount(status, minlength=len(self.counts))
        self.counts += counts
        if counts[Status.UNDEFINED] and self.undefined is None:
            self.undefined = examples.select(np.argmax(status == Status.UNDEFINED))
        if not counts[Status.EVIDENCE]:
            return
        evidence = status == int(Status.EVIDENCE)
        self.families.add(structure.family)
        self.is_flat = self.is_flat and not np.any(
            evidence & (abs(evaluation.measured) > evaluation.error)
        )
        self.ratio = float(np.fmax.reduce(evaluation.ratio, initial=self.ratio))
        if examples.symbols:
            seen = np.array([*examples.symbols.values()]).compress(evidence, axis=1)
            lows, highs = np.minimum.reduce(seen, 1).tolist(), np.maximum.reduce(seen, 1).tolist()
            for name, low, high in zip(examples.symbols, lows, highs, strict=True):
                self._cover(name, low, high)
        for name, size in structure.ranges.items():
            if not size.is_choice:
                self._cover(name, structure.sizes[name], structure.sizes[name])
        column = np.where(evidence, evaluation.score, -np.inf).argmax()
        score = float(evaluation.score[column])
        for setting in structure.sizes.items():
            self._best_by_size[setting] = max(self._best_by_size.get(setting, -math.inf), score)
        champion = self.best_by_horizon.get(structure.horizon)
        if champion is None or score > champion.evaluation.score:
            point = Point(structure, cube[:, column].copy(), examples.seed)
            record = Record(point, examples.select(column), evaluation.select(column))
            self.best_by_horizon[structure.horizon] = record

    def favours(self, name: str, value: int) -> bool:
        """Whether this size has come clearly nearer to the bound than those up to half of it."""
        smaller = (s for (n, v), s in self._best_by_size.items() if n == name and v <= value / 2)
        best = self._best_by_size.get((name, value), -math.inf)
        return best - max(smaller, default=-math.inf) > 0.01 * abs(1 + best)

    def absorb(self, other: "Tally") -> None:
        """Take over what another search covered. Its trouble stays its own."""
        self.counts[Status.EVIDENCE] += other.counts[Status.EVIDENCE]
        other.counts[Status.EVIDENCE] = 0
        self.ratio, self.families = max(self.ratio, other.ratio), self.families | other.families
        for name, ends in other.covered.items():
            self._cover(name, *ends)

    def _cover(self, name: str, least: float, most: float) -> None:
        low, high = self.covered.get(name, (math.inf, -math.inf))
        self.covered[name] = (min(low, float(least)), max(high, float(most)))
