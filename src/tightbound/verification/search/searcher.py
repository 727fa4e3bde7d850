"""Climbs from several structures at once, and gives the budget to those that are getting on."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Size
from tightbound.verification.search.evolution import Population
from tightbound.verification.search.space import (
    Point,
    Space,
    Structure,
    at_fraction,
    greatest,
    smallest,
)
from tightbound.verification.search.tally import Tally
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import EXCLUDED, Evaluation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.watch import host

_MOST_CLEARED = 400  # alarms that a finer rerun may show to be rounding, with no doubt left


class Found(Exception):
    """Ends a search with a confirmed example."""

    def __init__(self, point: Point, confirmation: Confirmation) -> None:
        super().__init__(point, confirmation)
        self.point, self.confirmation = point, confirmation


class Searcher:
    """Raises `Found` on the first confirmed example, unless `stops` is off."""

    shrinks = True  # whether Hypothesis goes on to a simpler example
    most_alarms = 24  # confirmations that may fail before the rest of the search ignores alarms

    def __init__(
        self, judge: Judge, space: Space, rng: np.random.Generator, *, stops: bool = True
    ) -> None:
        self.judge, self.space, self.rng, self.stops = judge, space, rng, stops
        self.tally = Tally()
        self.spent = 0.0
        self._alarmed: set[tuple[object, ...]] = set()
        self._turns: Counter[str] = Counter()  # races that a family entered at a further size

    @property
    def runs_to_completion(self) -> bool:
        """Whether a user's code decides how long it runs, which may be for ever near a limit."""
        is_own = self.space.theorem.algorithm is not None and not self.judge.runner.is_trusted
        return is_own and self.space.horizons is None

    @contextmanager
    def in_space(self, space: Space) -> Iterator[Self]:
        """A search of another space. This one moves there if it finds anything, to shrink it."""
        other = type(self)(self.judge, space, self.rng)
        try:
            yield other
        except Found:
            self.space = space
            raise
        finally:
            self.tally.absorb(other.tally)

    def read(self, structure: Structure, cube: Array) -> tuple[Example, Evaluation]:
        if self.judge.fine.cleared > Searcher.most_alarms:
            # The code amplifies rounding, which a search would go on feeding with large offsets.
            rows = structure.split(np.arange(len(cube)))
            for name in (n for n, knob in structure.knobs.items() if knob.spacing == "signed"):
                cube[rows[name].ravel()] = structure.simplest[rows[name].ravel(), None]
        examples = self.space.examples(structure, cube, int(self.rng.integers(2**31)))
        self.spent += self.cost(structure, cube.shape[1])
        return examples, self.judge.read(examples)

    def score(self, structure: Structure, cube: Array) -> Array:
        return self.observe(structure, cube, *self.read(structure, cube))

    def cost(self, structure: Structure, count: int) -> float:
        return self.judge.cost(structure.steps, structure.sizes, count)

    def population(self, structure: Structure) -> int:
        return self.judge.population(structure.steps, structure.sizes)

    def observe(
        self, structure: Structure, cube: Array, examples: Example, evaluation: Evaluation
    ) -> Array:
        """Record it and return its scores. An alarm that is not confirmed is struck out."""
        if self.stops:
            host.get().saw(self.judge.theorem, examples, evaluation)
        alarms = (evaluation.score > 0).nonzero()[0]
        if self.stops and len(alarms):
            ranked = alarms[np.argsort(-evaluation.score[alarms], kind="stable")]
            # Ties that rounding breaks may raise many alarms, and must not hide a sturdy one.
            patience = self.most_alarms * (1 if structure.key in self._alarmed else 5)
            self._alarmed.add(structure.key)
            # The largest excess may be an overflow, and the smallest too fine to confirm.
            for column in dict.fromkeys([ranked[0], ranked[len(ranked) // 2], ranked[-1]]):
                if self.tally.unconfirmed >= patience:
                    break
                example = self.judge.alone(examples.select(column))
                cleared = self.judge.fine.cleared
                if confirmation := self.judge.confirm(example):
                    self.tally.add(structure, cube, examples, evaluation)
                    point = Point(structure, cube[:, column].copy(), example.seed)
                    raise Found(point, confirmation)
                is_cleared = cleared < self.judge.fine.cleared <= _MOST_CLEARED
                self.tally.unconfirmed += not is_cleared
            pairs = zip(EXCLUDED, evaluation, strict=True)
            evaluation = Evaluation(
                *(np.where(evaluation.score > 0, out, field) for out, field in pairs)
            )
        self.tally.add(structure, cube, examples, evaluation)
        return np.array(evaluation.score)

    def structures(self, wanted: Mapping[str, int], *, at_random: bool = False) -> list[Structure]:
        """Each family at its smallest, greatest and a random size; or at random sizes only."""

        def anywhere(name: str, size: Size) -> int:
            return at_fraction(size, self.rng.random())

        choosers = [anywhere] if at_random else [smallest, greatest, anywhere]
        # A race may not reach the end of the list, so the next begins with those that it left out.
        in_turn = sorted(self.space.families, key=lambda family: self._turns[family])
        return distinct(
            self.space.structure(family, wanted, chooser)
            for chooser in choosers
            for family in (self.space.families if chooser is smallest else in_turn)
        )

    def populate(self, structure: Structure, starts: Sequence[Point] = ()) -> Population:
        return Population(structure, self.population(structure), self.score, self.rng, starts)

    def successive_halving(
        self, structures: Sequence[Structure], budget: float, starts: Sequence[Point] = ()
    ) -> list[Population]:
        """Successive halving. A stalled population drops out, however high it stands."""
        end = self.spent + budget
        entered: list[Population] = []
        for structure in structures:
            # Every family is tried, whatever it costs; further sizes only while there is budget.
            is_first = all(p.structure.family != structure.family for p in entered)
            if is_first or self.spent < end - budget / 3:
                related = [start for start in starts if start.structure.family == structure.family]
                entered.append(self.populate(structure, related))
                self._turns[structure.family] += not is_first
        field = len(entered)
        while self.spent < end:
            running = variants_first([p for p in entered if not p.has_stalled])
            if not running:
                break
            field = max(1, min(math.ceil(field / 2), len(running)))
            share = (end - self.spent) / (math.log2(field) + 1) / field
            for population in running[:field]:
                until = min(self.spent + share, end)
                while self.spent < until and not population.has_stalled:
                    population.evolve()
        return sorted(entered, key=lambda p: -p.score)


def variants_first(populations: Iterable[Population]) -> list[Population]:
    """Best first, but the best of each variant, such as a law of noise, before any runner-up."""
    ranked = sorted(populations, key=lambda p: -p.score)
    leaders = {choice: p for p in reversed(ranked) for choice in p.structure.choices}
    return sorted(ranked, key=lambda p: p is not ranked[0] and p not in leaders.values())


def distinct(structures: Iterable[Structure | None]) -> list[Structure]:
    return list({s.key: s for s in structures if s is not None}.values())
