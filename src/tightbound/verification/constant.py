"""Measures the constant that a claim needs at each horizon, and whether one will do for all."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import TypeVar

import numpy as np
import sympy

from tightbound.core.estimation import NoWorstCaseError
from tightbound.core.quantity import terms_of
from tightbound.core.theorem import Theorem
from tightbound.results.finding import Finding, Verdict
from tightbound.verification.exact_growth import FALLS_SHORT, attained_beyond
from tightbound.verification.judges import with_judge
from tightbound.verification.search.ascent import Ascent, NoInstanceError
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.follow import Follower, rung_of
from tightbound.verification.search.horizons import by_cost, horizon_grid
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.space import Space
from tightbound.verification.search.tally import Record
from tightbound.verification.search.trend import Axis, Rung, Trend
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge, is_about_probability
from tightbound.verification.trials.runner import RunError
from tightbound.verification.witness import from_witness
from tightbound.verification.worst_case import WorstCases

_F = TypeVar("_F", bound=Finding)

_RANGE = (1e-9, 1e9)
_DIGITS = 4
_CLIMBS = 3  # at each horizon, unless the constant only scales the bound
_CHECKS = 5
_SMALL = 1e-30  # scales the heights, so that no trend is taken to be near a bound of 1


@dataclass
class Fit:
    """`value` is None if no instance tells the values apart."""

    fitter: "Fitter"
    value: float | None
    needs: dict[int, float]  # by horizon
    growth: Trend | None
    in_horizon: Trend

    def _how(self, trend: Trend) -> str:
        if self.fitter.sign > 0:
            return f"grows {trend.law} as far as {trend.where}"
        return f"shrinks {trend.law.replace('^', '^−')} as far as {trend.where}"

    def notes(self, name: str) -> list[str]:
        if len(self.needs) < 3:
            return []
        table = ", ".join(f"{need:.4g} at T = {horizon:,}" for horizon, need in self.needs.items())
        change = "growth" if self.fitter.sign > 0 else "fall"
        trend = self.in_horizon
        how = self._how(trend) if trend.is_sustained else f"shows no {change} up to {trend.where}"
        return [f"{name} needs to be {table}.", *[f"{name} {how}."] * (self.growth is not trend)]

    def doubt(self, name: str) -> str:
        assert self.growth is not None
        every = f"no constant seems to do for every {self.growth.axis.name}"
        return f"{name} {self._how(self.growth)}, so {every}; correct the rate"

    def checked(self, check: Callable[[float, bool], _F]) -> tuple[_F, float | None]:
        """The check's result at a value that survives it, with that value if there is one.

        `check` takes the value, and whether growth is still to be looked for.
        """
        value, fitter = self.value or 1, self.fitter
        for attempt in range(_CHECKS):
            result = check(value, self.growth is None)
            if result.verdict is not Verdict.REFUTED or result.witness is None:
                return result, value
            witness = replace(result.witness, at={fitter.name: value} | result.witness.at)
            if (need := fitter.needed(from_witness(fitter.judge.runner, witness))) is None:
                break
            # A witness is small, not worst, so overshoot it by more each time.
            value = fitter.rounded(need * (1 + 1e-3 * 4**attempt) ** fitter.sign)
        return result, None


class Fitter:
    def __init__(self, judge: Judge, name: str, effort: Effort, rng: np.random.Generator) -> None:
        self.judge, self.name, self.effort, self.rng = judge, name, effort, rng
        theorem = self.theorem = judge.theorem
        self.sign = 1  # -1 once it turns out that a larger constant makes the claim stronger
        self.space, symbol = Space(theorem), theorem.symbols[name]
        domain = self.space.domains[name]
        lower, upper = (
            [float(e) for e, _ in ends if e.is_number] for ends in (domain.lower, domain.upper)
        )
        self.low = max([_RANGE[0], *lower]) * (1 + 1e-9)
        self.high = min([_RANGE[1], *upper]) * (1 - 1e-9)
        params = (v for v in theorem.params.values() if isinstance(v, sympy.Basic))
        rest = (theorem.claim.measure, theorem.claim.bound / symbol, *theorem.where, *params)
        is_upper = theorem.claim.relation == "<=" and not is_about_probability(theorem)
        self._is_factor = is_upper and name not in (*theorem.keywords, *map(str, terms_of(*rest)))

    def needed(self, example: Example) -> float | None:
        """The value at which this example stops breaking the claim; None if there is none."""

        def breaks(value: float) -> bool:
            symbols = example.symbols | {self.name: np.float64(value)}
            return bool(self.judge.read(replace(example, symbols=symbols)).score > 0)

        if breaks(self.low) == breaks(self.high):
            return None
        self.sign = 1 if breaks(self.low) else -1
        bad, good = (self.low, self.high)[:: self.sign]
        for _ in range(40):
            middle = math.sqrt(bad * good)
            bad, good = (middle, good) if breaks(middle) else (bad, middle)
        return good

    def rounded(self, value: float) -> float:
        context = Context(_DIGITS, ROUND_CEILING if self.sign > 0 else ROUND_FLOOR)
        return float(context.create_decimal(repr(value)))

    def fit(self) -> Fit:
        ascent = Ascent(self.judge, self.rng)
        peaks = dict(self._peaks(ascent))
        rungs = {h: r for h, worst in peaks.items() if (r := self._height(h or 1, worst)).y > 0}
        if not rungs:
            return Fit(self, None, {}, None, Trend([]))
        leader = peaks[max(rungs, key=lambda horizon: rungs[horizon].y)]
        value = float(leader.example.symbols[self.name])
        searcher = Searcher(self.judge, Space(self.theorem, {self.name: value}), self.rng)
        searcher.tally = ascent.tally
        follower = Follower(searcher, self.effort, self._height)
        trends = [*follower.trends({h: peaks[h] for h in rungs if h}, leader)]
        by_horizon = Trend([rung for horizon, rung in rungs.items() if horizon])
        by_horizon = next((t for t in trends if t.axis.name == "T"), by_horizon)
        exact = self._exact(by_horizon, leader)
        endless = (t for t in (*trends, exact) if t.axis.top == math.inf and t.rungs)
        growth = next((trend for trend in endless if trend.is_sustained), None)
        tops = [t.last.y if growth else t.limit() for t in trends]
        highest = max([*(rung.y for rung in (*rungs.values(), *exact.rungs)), *tops])
        shown = exact if exact.rungs and growth is not by_horizon else by_horizon
        needs = {int(x): self._need(y) for x, y, _ in shown.rungs}
        return Fit(self, self.rounded(self._need(highest)), needs, growth, shown)

    def _peaks(self, ascent: Ascent) -> Iterator[tuple[int | None, Record]]:
        """Climb at the present value, move it to what the best instance needs, and climb again."""
        judge, horizons = self.judge, self.space.horizons
        grid = [None] if horizons is None else [*horizon_grid(horizons)]
        value = min(max(1.0, self.low), self.high)
        # The digits that are reported need the leader to converge, at any effort.
        budget = judge.budget * (1 + self.effort.scale) * (1 if self._is_factor else 0.5)
        for horizon, share in by_cost(judge, grid, budget).items():
            at = {} if horizon is None else {"T": horizon}
            with suppress(NoInstanceError):
                for _ in range(1 if self._is_factor else _CLIMBS):
                    worst = ascent.worst({**at, self.name: value}, share)
                    height, before = self._height(1, worst).y, value
                    value = self._need(height) if height > 0 else value
                    if abs(value / before - 1) < 1e-3:
                        break
                yield horizon, worst

    def _exact(self, of_families: Trend, leader: Record) -> Trend:
        """Empty unless there are exact worst cases, and the families fall short of them."""
        if not of_families.rungs:
            return Trend([])
        top, known = self.space.domains["T"].stated_top, {x: y for x, y, _ in of_families.rungs}
        rungs, is_short = [], False
        with suppress(NoWorstCaseError):
            at = {self.name: float(leader.example.symbols[self.name])}
            cases = WorstCases(self.theorem.replace(at=at))
            for _, example, evaluation in attained_beyond(cases, 0, self.effort):
                worst = leader._replace(example=example, evaluation=evaluation)
                rungs.append(rung := self._height(example.sizes["T"], worst))
                is_short |= rung.y > FALLS_SHORT * known.get(rung.x, math.inf)
                if rung.x >= 6 and not is_short:
                    break
        return Trend(rungs if is_short else [], Axis("T", top))

    def _height(self, x: float, worst: Record) -> Rung:
        _, ratio, margin = rung_of(self.theorem, x, worst)
        if self._is_factor and worst.bound > 0:
            need: float | None = ratio * float(worst.example.symbols[self.name])
        else:
            need, margin = self.needed(worst.example), 0.0
        if need is None or not self.low <= need <= self.high:
            return Rung(x, math.nan)
        height = _SMALL * need**self.sign
        return Rung(x, height, height * margin / ratio if margin else 0.0)

    def _need(self, height: float) -> float:
        return float((height / _SMALL) ** self.sign)


def fit_constant(theorem: Theorem, name: str, effort: Effort, rng: np.random.Generator) -> Fit:
    def work(judge: Judge) -> Fit:
        fitter = Fitter(judge, name, effort, rng)
        try:
            return fitter.fit()
        except RunError:  # the check that follows will report it
            return Fit(fitter, None, {}, None, Trend([]))

    return with_judge(theorem, work, rng=rng)
