"""Follows a ratio that is rising where the search ended: in T, in a size, or in a real symbol."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy

from tightbound.core.problem import Numbers
from tightbound.core.quantity import Operator, Quantity
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.results.finding import Curve
from tightbound.verification.search.ascent import Ascent, NoInstanceError, is_at_a_limit
from tightbound.verification.search.domain import LARGEST_SIZE
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.space import Point, Space
from tightbound.verification.search.tally import Record
from tightbound.verification.search.trend import SLOWEST, Axis, Rung, Trend
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.judge import is_about_probability
from tightbound.verification.trials.own_classes import is_own
from tightbound.verification.trials.runner import further_out

Height = Callable[[float, Record], Rung]

_RESERVE = 3.0  # nominal seconds more, once only going further can give a verdict
_FEWEST_GENERATIONS, _GENERATIONS = 4, 10  # of a rung; fewer could pass for a levelling off
_LEAST_CLIMB, _DEAR = 0.03, 0.25  # nominal seconds: for a rung, and for one generation
_STEEP, _STEEP_IF_UNCLIMBED = 0.2, 0.1  # exponents
_LONGEST_LEAP = 3500  # for each second of the reserve, since a counterexample is run many times
_PER_TERM = 60e-6  # of a series, in nominal seconds
_DECADES = 12  # that a real symbol is followed for one by one, and then in tens
_MET = 0.9  # a ratio


class _OutOfRange(Exception):
    """The hypotheses end before this rung."""


def rung_of(theorem: Theorem, x: float, worst: Record) -> Rung:
    """Its height is 1 where the bound is met, and NaN where it says nothing."""
    measured, bound, error, score, _, status = map(float, worst.evaluation)
    small, large = (bound, measured) if theorem.claim.relation == ">=" else (measured, bound)
    if status not in (Status.EVIDENCE, Status.VACUOUS):
        return Rung(x, math.nan)
    if theorem.claim.bound == 0 or theorem.claim.measure == 0:
        return Rung(x, 1 + score if isinstance(theorem.given, Numbers) else math.nan)
    if not large or (error > 0.05 * abs(small) and error > 1e-6 * abs(large)):
        return Rung(x, math.nan)
    height = small / large if large > 0 else 2 - small / large
    return Rung(x, height, (error + (worst.margin or 0)) / abs(large))


class Follower:
    """Raises `Found` where the claim breaks, unless it is to follow some other `height`."""

    def __init__(self, searcher: Searcher, effort: Effort, height: Height | None = None) -> None:
        self.searcher, self.judge, self.theorem = searcher, searcher.judge, searcher.judge.theorem
        self.space, self.refutes = searcher.space, height is None
        self.height = height or (lambda x, worst: rung_of(self.theorem, x, worst))
        self.budget = self.judge.budget * effort.scale / 2
        self.reserve = _RESERVE * self.judge.discount * self.theorem.budget * max(effort.scale, 0.5)
        self.spent = 0.0
        self.in_bound = set(map(str, self.theorem.claim.bound.free_symbols))

    def trends(
        self, peaks: Mapping[int, Record], leader: Record, curve: Curve | None = None
    ) -> Iterator[Trend]:
        """Those still rising in the end. `peaks` are the worst instances at some horizons."""
        if self.theorem.claim.relation != "=":
            each = self._in_horizon(peaks, curve), self._in_sizes(leader), self._in_reals(leader)
            yield from (trend for trends in each for trend in trends if trend.rises)

    def _in_horizon(self, peaks: Mapping[int, Record], curve: Curve | None) -> Iterator[Trend]:
        if not peaks or self.space.horizons is None:
            return
        before = [self._far_point(peaks[horizon]) for horizon in sorted(peaks, reverse=True)[:2]]
        free = Trend(self.height(horizon, worst) for horizon, worst in peaks.items())
        yield self._along("T", free.rungs, before, {})
        # With every symbol free, a trivial case may hold the ratio level and hide a rising one.
        if curve and curve.at and free.rungs and not is_about_probability(self.theorem):
            pinned = Trend(self._rungs_of(curve))
            if pinned.grows and not free.rises and pinned.last.y > 1e-6 * free.last.y:
                yield self._along("T", pinned.rungs, before[:1], curve.at)
        # One term of a sum may be met trivially at every horizon, and hide that another is short.
        is_masked = self.theorem.claim.bound.is_Add and free.rungs and free.last.y > _MET
        if is_masked and self.refutes and not free.rises and not self.judge.runner.is_trusted:
            self._search_afresh(free.last.x, self._far_point(peaks[max(peaks)]))

    def _search_afresh(self, horizon: float, leader: Point) -> None:
        """At ten times the horizon, with no leader to draw the search back to the trivial case."""
        domain, at = self.space.domains["T"], self.space.pinned
        x, budget = int(min(10 * horizon, domain.stated_top, domain.most)), self.reserve / 3
        with further_out(), suppress(_OutOfRange):
            if x > horizon and self.price(leader, {**at, "T": x}) <= budget:
                self.worst(Ascent(self.judge, self.searcher.rng, stops=True), "T", x, at, budget)

    def _far_point(self, worst: Record) -> Point:
        """Further out, the class's windows on real symbols do not apply."""
        is_moved = any(self.space.domains[name].window for name in self.space.real)
        far = Space(self.theorem, is_far=True) if is_moved else None
        return far.located(worst.point, worst.example) if far else worst.point

    def _rungs_of(self, curve: Curve) -> Iterator[Rung]:
        spans = curve.intervals or [(0, 0)] * len(curve.horizons)
        rows = zip(curve.horizons, curve.measured, curve.bound, spans, strict=True)
        for horizon, measured, bound, (low, high) in rows:
            if measured > 0 and bound > 0:
                ratio = (measured / bound) ** (-1 if self.theorem.claim.relation == ">=" else 1)
                yield Rung(horizon, ratio, ratio * (high - low) / 2 / measured)

    def _in_sizes(self, leader: Record) -> Iterator[Trend]:
        structure, given = leader.point.structure, self.theorem.given
        for name, size in structure.ranges.items():
            is_free = name in self.space.whole or (name in given.searched and not is_own(given))
            if name == "T" or not is_free or size.is_choice or size.low == size.high:
                continue
            top = structure.sizes[name]
            if top >= 0.7 * size.high > 0 and self.searcher.tally.favours(name, top):
                at = {} if structure.horizon is None else {"T": structure.horizon}
                yield self._along(name, [], [self._far_point(leader)], at, first=top)

    def _along(
        self,
        name: str,
        known: Sequence[Rung],
        before: Sequence[Point],
        at: Mapping[str, float],
        first: int = 0,
    ) -> Trend:
        """Climb on from the known rungs, or from new ones up to `first`."""
        # T may have used up the reserve on a ratio held level by a size that the bound omits.
        if first and name not in self.in_bound:
            self.spent = min(self.spent, self.budget)
        ladder = _Ladder(self, name, known, before, {**self.space.pinned, **at}, first)
        if ladder.axis.top <= max([first, *ladder.rungs]):
            return Trend([])
        try:
            with further_out():
                ladder.begin()
                ladder.go_on()
        except _OutOfRange:
            return Trend([])
        if not ladder.trend.will_cross:
            return ladder.trend
        self.spent = min(self.spent, self.budget)
        with further_out(), suppress(_OutOfRange):
            ladder.leap()
            ladder.look_back()
        trend, leader = ladder.trend, ladder.ascent.leaders[0]
        is_flattening = trend.exponent < self._flattening(name, leader, trend.last.x, ladder.at)
        return Trend([]) if is_flattening else trend

    def worst(
        self, ascent: Ascent, name: str, x: int, at: Mapping[str, float], budget: float
    ) -> Record:
        try:
            worst = ascent.worst({**at, name: x}, budget, reach=[name])
            if self.judge.is_sampled:
                self._confirm(worst)
        except NoInstanceError:
            if ascent.tally.undefined is None and not ascent.tally.unconfirmed:
                raise _OutOfRange from None
            raise
        except Found as found:
            raise self._within({n: at[n] for n in self.space.real if n in at}, found) from None
        finally:
            self.searcher.tally.absorb(ascent.tally)
        return worst

    def _confirm(self, worst: Record) -> None:
        if not (self.refutes and worst.evaluation.score > 0):
            return
        self.judge.fund_tests(self.budget + self.reserve / 2, math.inf)
        if confirmation := self.judge.confirm(worst.example):
            raise Found(worst.point, confirmation)

    def _within(self, pinned: Mapping[str, float], found: Found) -> Found:
        """The searcher goes on in a space that holds the counterexample, to shrink it there."""
        old = found.point.structure
        self.searcher.space = Space(self.theorem, pinned, is_far=True, reach=old.sizes)
        structure = self.searcher.space.structure(old.family, old.sizes)
        assert structure is not None
        return Found(found.point.moved_to(structure), found.confirmation)

    def price(self, leader: Point, at: Mapping[str, float]) -> float:
        """Of one generation. It is known before the instance is built, which may be the cost."""
        structure = leader.structure
        sizes = structure.sizes | {n: int(v) for n, v in at.items() if n in structure.sizes}
        stretch = max(sizes.get("T", 1), 1) / max(structure.horizon or 1, 1)
        steps = round(max(structure.steps, 1) * stretch)
        terms = sum(_terms(formula, max(sizes.values())) for formula in self.theorem.formulas)
        count = self.judge.population(steps, sizes)
        reads = 1 if self.judge.runner.batched else count
        price = self.judge.cost(steps, sizes, count) + reads * _PER_TERM * terms
        return price if len(leader.cube) else price / _FEWEST_GENERATIONS

    def _flattening(self, name: str, leader: Point, x: float, at: Mapping[str, float]) -> float:
        """What the bound's exponent has yet to gain, as when 1000/T gives way to 1/√T."""
        bound = self.theorem.claim.bound
        if bound.atoms(Quantity, Operator, sympy.Sum, sympy.Product, sympy.harmonic):
            return 0.0
        example = Space(self.theorem, at, is_far=True).example(leader)
        known = {**example.sizes, **example.symbols}
        if not all(symbol.name in known for symbol in bound.free_symbols):
            return 0.0

        def exponent(value: float) -> float:
            here, there = (Scope(known | {name: np.float64(k * value)}) for k in (0.5, 1))
            return float(np.log2(there.value(bound) / here.value(bound)))

        gain = (exponent(1e18) - exponent(x)) * (-1 if self.theorem.claim.relation == ">=" else 1)
        return 1.1 * gain if math.isfinite(gain) else 0.0

    def _in_reals(self, leader: Record) -> Iterator[Trend]:
        """Towards each end that the worst instance presses against. The instance stays as it is."""
        is_counted = self.judge.is_sampled and is_about_probability(self.theorem)
        if self.theorem.precision != "float64" or is_counted:
            return
        scope = Scope({**leader.example.sizes, **leader.example.symbols})
        for name, place in zip(leader.point.structure.symbols, leader.point.cube, strict=False):
            domain, value = self.space.domains[name], float(leader.example.symbols[name])
            if 0.15 < place < 0.85 or domain.fixed is not None or name in self.space.pinned:
                continue
            end, is_open = domain.end(scope, is_upper=place > 0.5)
            if is_open and end != value:
                axis = Axis(name, end=end, side=math.copysign(1, value - end), slowest=SLOWEST)
                with further_out(), suppress(_OutOfRange):
                    yield self._towards(axis, max(axis.x(value), 1), leader)

    def _towards(self, axis: Axis, x: float, leader: Record) -> Trend:
        rungs: list[Rung] = []
        furthest = min(axis.furthest, 200 * x if self.searcher.runs_to_completion else math.inf)
        while (len(rungs) < 2 or Trend(rungs, axis).is_open) and x < furthest:
            rung = self.height(x, self._moved(leader, axis.name, axis.value(x)))
            if not math.isfinite(rung.y):
                break
            rungs.append(rung)
            x *= 10 if len(rungs) < _DECADES else 1e10
        return Trend(rungs, axis)

    def _moved(self, leader: Record, name: str, value: float) -> Record:
        symbols = leader.example.symbols | {name: np.float64(value)}
        example = replace(leader.example, symbols=symbols)
        worst = Record(leader.point, example, *self.judge.measure(example))
        if worst.evaluation.status == Status.EXCLUDED:
            raise _OutOfRange
        try:
            self._confirm(worst)
        except Found as found:
            raise self._within(example.symbols, found) from None
        return worst


class _Ladder:
    """The rungs along one whole number, each climbed from the leaders of the last."""

    def __init__(
        self,
        follower: Follower,
        name: str,
        known: Sequence[Rung],
        before: Sequence[Point],
        at: Mapping[str, float],
        first: int,
    ) -> None:
        self.follower, self.name, self.at = follower, name, at
        self._before, self._first, self._is_named = before, first, name in follower.in_bound
        self.rungs = {rung.x: rung for rung in known}
        domain = follower.space.domains.get(name)
        self.axis = Axis(name, domain.stated_top if domain else math.inf)
        if isinstance(follower.theorem.given, Numbers) or not self._is_named:
            self.axis = self.axis._replace(slowest=SLOWEST)
        self._top = min(self.axis.top, domain.most if domain else LARGEST_SIZE)
        self.ascent = Ascent(
            follower.judge, follower.searcher.rng, before=before, stops=follower.refutes
        )

    @property
    def trend(self) -> Trend:
        return Trend(self.rungs.values(), self.axis)

    def begin(self) -> None:
        """Up to three rungs that end at `first`."""
        first = self._first
        stride = min(max(first ** (1 / 3), 2), 10)
        for x in sorted({max(round(first / stride**k), 1) for k in range(3) if first}):
            if x == first and not self._is_named:  # smaller sizes may have led to another family
                self.ascent.leaders = [*self._before, *self.ascent.leaders]
            self._climb(x, self.ascent, is_urgent=not self._is_named)

    def go_on(self) -> None:
        """For as long as the trend is open, and there is budget."""
        ascent = self.ascent
        while (trend := self.trend).is_open or len(trend.rungs) == 1:
            x, leaders = int(min(_next_rung(max(self.rungs), self.name), self._top)), ascent.leaders
            is_unnamed = not self._is_named and trend.exponent > _STEEP
            is_urgent = trend.grows or trend.will_cross or is_unnamed
            worst = None if x in self.rungs else self._climb(x, ascent, is_urgent=is_urgent)
            if worst is None:
                if x < self.axis.top and self._was_barely_climbed():
                    self.axis = self.axis._replace(steep=_STEEP_IF_UNCLIMBED)
                return
            further = self.trend
            if not is_urgent and further.grows:
                self.look_back()
            # A climb that fell short, or a family at its limit, looks like a levelling off.
            has_turned = trend.will_cross and not further.will_cross
            judge = self.follower.judge
            if has_turned and (is_at_a_limit(judge, worst) or not self._climb(x, ascent)):
                del self.rungs[x]
                ascent.leaders = leaders
                return

    def leap(self) -> None:
        """Past the expected crossing. So brief a climb can show a counterexample, but no trend."""
        x = int(min(1.5 * 10 ** min(self.trend.crossing, 18), self.axis.top))
        top = min(self._top, _LONGEST_LEAP * self.follower.reserve)
        if self.follower.refutes and max(self.rungs) < x <= top:
            self._climb(x, self.ascent, is_brief=True)
            self.rungs.pop(x, None)

    def look_back(self) -> None:
        """The search has learnt on its way, which must not pass for growth."""
        back = Ascent(self.ascent.judge, self.ascent.rng, before=self.ascent.leaders[:1])
        for x in sorted(self.rungs, reverse=True)[1:4]:
            with suppress(_OutOfRange):
                self._climb(x, back, is_brief=True)

    def _climb(
        self, x: float, by: Ascent, *, is_urgent: bool = True, is_brief: bool = False
    ) -> Record | None:
        """None if the budget does not allow it, or the rung says nothing."""
        follower, here = self.follower, self._setting(x)
        left = follower.budget + follower.reserve * is_urgent - follower.spent
        price = follower.price(by.leaders[0], {**here, self.name: x})
        if price * (1 if is_brief else _FEWEST_GENERATIONS) > left:
            return None
        budget = min(max(price * (1 if is_brief else _GENERATIONS), _LEAST_CLIMB), left)
        follower.spent += budget
        worst = follower.worst(by, self.name, int(x), here, budget)
        if not math.isfinite((rung := follower.height(x, worst)).y):
            return None
        if x not in self.rungs or self.rungs[x].y < rung.y or math.isnan(self.rungs[x].y):
            self.rungs[x] = rung
        return worst

    def _setting(self, x: float) -> Mapping[str, float]:
        """At one horizon a size soon stops mattering, so a long horizon grows along with it."""
        space, at = self.follower.space, self.at
        horizons = space.horizons if self._first and "T" in at else None
        if not horizons or space.domains["T"].stated_top < math.inf or at["T"] <= horizons.high / 4:
            return at
        return {**at, "T": max(round(at["T"] * x / self._first), horizons.low, 1)}

    def _was_barely_climbed(self) -> bool:
        """Samples this dear only repeat an instance that was hard on shorter runs."""
        if not (self.follower.judge.is_sampled and self.name == "T"):
            return False
        last = {**self.at, "T": max(self.rungs)}
        return self.follower.price(self.ascent.leaders[0], last) > _DEAR


def _next_rung(x: float, name: str) -> float:
    return max(float(f"{3.2 * x:.1g}") if name == "T" else 2 * x, x + 1)


def _terms(formula: sympy.Basic, size: int) -> float:
    """About how many terms its series have, if each runs up to this size."""
    inner = sum(_terms(argument, size) for argument in formula.args)
    if isinstance(formula, sympy.Sum | sympy.Product):
        return float(size) ** len(formula.limits) * max(inner, 1)
    return inner
