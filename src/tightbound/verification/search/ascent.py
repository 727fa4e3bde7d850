"""The worst instance at one setting after another, each search starting from the one before."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.verification.search.evolution import Population
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Point, Space, Structure, greatest
from tightbound.verification.search.tally import Record, Tally
from tightbound.verification.trials.judge import Judge

_BUDGET = 0.04  # nominal seconds for one setting
_GENERATIONS = 4  # that a setting gets, however long its runs
_CARRIED = 2  # structures that go on to the next setting when there is no budget for all
_FINALISTS = 4
_LOW, _RAISED = 0.01, 0.1  # shares of a scale's range
_FELT = 0.01  # a share of the ratio


class NoInstanceError(ClaimError):
    pass


class Ascent:
    """Unless it `stops`, a value over the bound is returned like any other, unconfirmed."""

    def __init__(
        self,
        judge: Judge,
        rng: np.random.Generator,
        scale: float = 1,
        before: Sequence[Point] = (),
        *,
        stops: bool = False,
    ) -> None:
        """`before` are the worst points of the last settings, the latest first."""
        self.judge, self.rng, self._scale, self._stops = judge, rng, scale, stops
        self.tally = Tally()
        self.leaders, self._earlier = [*before[:1]], [*before[1:2]]

    def worst(
        self, at: Mapping[str, float], budget: float | None = None, reach: Sequence[str] = ()
    ) -> Record:
        """`at` fixes symbols and families' sizes; with some in `reach`, no window applies."""
        judge = self.judge
        symbols = {name: value for name, value in at.items() if name in judge.theorem.symbols}
        beyond = {name: int(at[name]) for name in reach}
        space = Space(judge.theorem.replace(at=symbols), at, is_far=bool(reach), reach=beyond)
        stops = self._stops and not judge.is_sampled
        searcher = Searcher(judge, space, self.rng, stops=stops)
        searcher.tally = self.tally
        field = [p for p in self._race(searcher, budget) if p.score > -np.inf]
        if not field:
            setting = ", ".join(f"{name} = {value:g}" for name, value in symbols.items())
            raise NoInstanceError(f"no instance meets the hypotheses at {setting}")
        self._earlier, self.leaders = self.leaders[:1], [population.best for population in field]
        structure, ranks = field[0].structure, np.argsort(-field[0].scores, kind="stable")
        finalists = field[0].cube[:, ranks[:_FINALISTS]]
        examples = space.examples(structure, finalists, 0)
        best, measurement = judge.best_of(examples)
        point = Point(structure, finalists[:, best].copy())
        return Record(point, examples.select(best), *measurement)

    def warm_up(self, at: Mapping[str, float]) -> None:
        """Climb on shorter runs first. A search that improves along a curve would tilt it."""
        for share in (8, 4, 2):
            with suppress(ClaimError):
                self.worst({**at, "T": at["T"] // share})

    def _race(self, searcher: Searcher, budget: float | None) -> list[Population]:
        space, fresh = searcher.space, searcher.structures({})
        carried = distinct(
            space.structure(point.structure.family, sizes, greatest)
            for point in self.leaders[:_CARRIED]
            for sizes in (_below_the_top(point.structure), point.structure.sizes)
        )
        one_of_each = {structure.family: structure for structure in reversed(fresh)}.values()
        costs = [searcher.cost(s, searcher.population(s)) for s in one_of_each]
        if budget is None:
            budget = self._scale * max(_BUDGET, _GENERATIONS * min(costs, default=0))
        entered = carried if carried and sum(costs) > budget / 2 else distinct([*carried, *fresh])
        guesses = [p for before in self._earlier for p in further(before, self.leaders[0])]
        return searcher.successive_halving(entered, budget, [*guesses, *self.leaders])


def is_at_a_limit(judge: Judge, worst: Record) -> bool:
    """Whether a scale that bears on the ratio is at the low end of its family's range."""
    example, structure = worst.example, worst.point.structure
    units = structure.split(worst.point.cube)

    def ratio(values: Mapping[str, Array]) -> float:
        evaluation = judge.measure(replace(example, values={**example.values, **values})).evaluation
        return float(np.divide(evaluation.measured, evaluation.bound))

    raised = [
        {name: knob.from_unit(units[name] + _RAISED * is_low)[()]}
        for name, knob in structure.knobs.items()
        if knob.spacing == "log" and (is_low := units[name] < _LOW).any()
    ]
    unmoved = ratio({}) if raised else math.nan
    return any(not math.isclose(unmoved, ratio(each), rel_tol=_FELT) for each in raised)


def _below_the_top(structure: Structure) -> dict[str, int]:
    """A family's size at its top stays there, since the top may rise with the horizon."""
    tops = {name: size.high for name, size in structure.ranges.items() if not size.is_choice}
    return {name: value for name, value in structure.sizes.items() if value != tops.get(name)}


def further(before: Point, now: Point) -> list[Point]:
    """A worst instance tends to move on as it last did: by a step, or by a factor."""
    earlier = before.moved_to(now.structure).cube
    with np.errstate(all="ignore"):
        scaled = np.where(now.cube < earlier, now.cube**2 / earlier, now.cube)
    return [Point(now.structure, cube.clip(0, 1)) for cube in (2 * now.cube - earlier, scaled)]
