"""The worst instance at one setting after another, each search starting from the one before."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.verification.chance.interval import student_margin
from tightbound.verification.chance.sampled import SampledJudge
from tightbound.verification.judges import judge_for
from tightbound.verification.search.evolution import Population
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.example import Example

_BUDGET = 0.04  # nominal seconds for one setting
_GENERATIONS = 4  # that a setting gets, however long its runs
_CARRIED = 2  # structures that go on to the next setting when there is no budget for all
_FINALISTS = 4
_RUNS = 64  # of each finalist, half to choose by and half to report


class Worst(NamedTuple):
    example: Example
    measured: float
    bound: float
    margin: float | None = None  # half the width of a confidence interval, where it is sampled


class Ascent:
    """It never refutes: a value over the bound is returned like any other, unconfirmed."""

    def __init__(self, theorem: Theorem, rng: np.random.Generator, scale: float) -> None:
        self.theorem, self.rng, self._scale = theorem, rng, scale
        self._leaders: list[Point] = []
        self._guesses: list[Point] = []

    def worst(self, at: Mapping[str, float]) -> Worst:
        """`at` fixes symbols and families' sizes. The rest are searched."""
        symbols = {name: value for name, value in at.items() if name in self.theorem.symbols}
        theorem = self.theorem.replace(at=symbols)
        judge = judge_for(theorem, rng=self.rng)
        searcher = Searcher(judge, Space(theorem, at), self.rng, stops=False)
        field = [p for p in self._race(searcher) if p.score > -np.inf]
        if not field:
            setting = ", ".join(f"{name} = {value:g}" for name, value in symbols.items())
            raise ClaimError(f"no instance meets the hypotheses at {setting}")
        before, self._leaders = self._leaders[:1], [population.best for population in field]
        self._guesses = [_further(point, self._leaders[0]) for point in before]
        if isinstance(judge, SampledJudge):
            return _by_fresh_runs(judge, searcher.space, field[0])
        example = searcher.space.example(self._leaders[0])
        reading = judge.read(example)
        is_lost = abs(reading.measured) <= reading.error
        return Worst(example, 0.0 if is_lost else float(reading.measured), float(reading.bound))

    def warm_up(self, at: Mapping[str, float]) -> None:
        """Climb on shorter runs first. A search that improves along a curve would tilt it."""
        for share in (8, 4, 2):
            with suppress(ClaimError):
                self.worst({**at, "T": at["T"] // share})

    def _race(self, searcher: Searcher) -> list[Population]:
        space, fresh = searcher.space, searcher.structures({})
        carried = distinct(
            space.structure(point.structure.family, point.structure.sizes)
            for point in self._leaders[:_CARRIED]
        )
        one_of_each = {structure.family: structure for structure in reversed(fresh)}.values()
        costs = [searcher.cost(s, searcher.population(s)) for s in one_of_each]
        budget = self._scale * max(_BUDGET, _GENERATIONS * min(costs, default=0))
        entered = carried if carried and sum(costs) > budget / 2 else distinct([*carried, *fresh])
        return searcher.successive_halving(entered, budget, [*self._guesses, *self._leaders])


def _further(before: Point, now: Point) -> Point:
    """A worst instance tends to move as far in the next setting as it did in the last."""
    stride = now.cube - before.moved_to(now.structure).cube
    return Point(now.structure, np.clip(now.cube + stride, 0, 1))


def _by_fresh_runs(judge: SampledJudge, space: Space, population: Population) -> Worst:
    """The largest of many noisy means is too large, so the winner is measured on other runs."""
    best = np.argsort(-population.scores, kind="stable")[:_FINALISTS]
    examples = space.examples(population.structure, population.cube[:, best], 0)
    runs = _RUNS if judge.trial.batched else _RUNS // 4
    sample, half = judge.trial.sample(examples, runs, judge.rng), runs // 2
    winner = int(judge.summary(sample.at(np.s_[..., :half]), caution=0).score.argmax())
    entry = sample.at(np.s_[:, winner, half:]).worst_entry()
    sides = float(entry.measured.mean()), float(entry.bound.mean())
    return Worst(examples.select(winner), *sides, student_margin(entry.measured))
