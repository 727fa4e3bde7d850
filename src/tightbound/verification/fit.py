"""Fits a constant: the smallest value that survives the search, and whether it grows with T."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from tightbound.core.theorem import Theorem
from tightbound.results.finding import Verdict
from tightbound.results.result import Result
from tightbound.verification.chance.noiseless import NoisyAfterAll
from tightbound.verification.check import check
from tightbound.verification.judges import judge_for
from tightbound.verification.search.effort import Effort, effort_named
from tightbound.verification.search.horizons import by_cost, horizon_grid, search_at
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.trial import RunError
from tightbound.verification.witness import from_witness

_RANGE = (1e-9, 1e9)
_DIGITS = 4
_CLIMBS = 3  # at each horizon; one is enough where the constant only scales the bound
_CHECKS = 5


class _Fitter:
    def __init__(self, theorem: Theorem, name: str, seed: int, *, is_noisy: bool = False) -> None:
        self.rng, self.name = np.random.default_rng(seed), name
        self.judge = judge_for(theorem, rng=self.rng, is_noisy=is_noisy)
        self.sign = 1  # -1 once it turns out that a larger constant makes the claim stronger
        domain = Space(theorem).domains[name]
        lower, upper = (
            [float(e) for e, _ in ends if e.is_number] for ends in (domain.lower, domain.upper)
        )
        self.low = max([_RANGE[0], *lower]) * (1 + 1e-9)
        self.high = min([_RANGE[1], *upper]) * (1 - 1e-9)

    def needed(self, example: Example) -> float | None:
        """The value at which this example stops breaking the claim; None if there is none."""

        def breaks(value: float) -> bool:
            symbols = example.symbols | {self.name: np.float64(value)}
            return bool(self.judge.read(replace(example, symbols=symbols)).score > 0)

        if breaks(self.low) == breaks(self.high):
            return None
        self.sign = 1 if breaks(self.low) else -1
        return _bisect(breaks, *(self.low, self.high)[:: self.sign])

    def by_horizon(self, effort: Effort) -> dict[int | None, float]:
        """Climb at the present value, move it to what the best instance needs, and climb again."""
        judge, horizons = self.judge, Space(self.judge.theorem).horizons
        grid = [None] if horizons is None else [*horizon_grid(horizons)]
        value, needs = min(max(1.0, self.low), self.high), {}
        starts: list[Point] = []
        for horizon, share in by_cost(judge, grid, 1).items():
            for _ in range(_CLIMBS):
                space = Space(judge.theorem, {self.name: value})
                searcher = Searcher(judge, space, self.rng, stops=False)
                starts = search_at(
                    searcher, horizon, judge.budget * effort.scale * share / 2, starts
                )
                if starts:
                    # The digits that are reported need the leader to converge, at any effort.
                    leader = searcher.successive_halving(
                        [starts[0].structure], judge.budget * share / 2, starts[:1]
                    )
                    starts = [leader[0].best, *starts]
                need = self.needed(space.example(starts[0])) if starts else None
                if need is None or (horizon in needs and self.sign * (need / value - 1) < 1e-3):
                    break
                needs[horizon] = value = need
        return needs

    def rounded(self, value: float) -> float:
        context = Context(_DIGITS, ROUND_CEILING if self.sign > 0 else ROUND_FLOOR)
        return float(context.create_decimal(repr(value)))


def _bisect(breaks: Callable[[float], bool], bad: float, good: float) -> float:
    for _ in range(48):
        middle = math.sqrt(bad * good)
        bad, good = (middle, good) if breaks(middle) else (bad, middle)
    return good


def fit(theorem: Theorem, name: str, *, seed: int, effort: str) -> Result:
    """The ordinary check at the fitted value, with the fit in its notes. It has one part."""
    ((key, part),) = theorem.parts.items()
    fitter = _Fitter(part, name, seed)
    try:
        with isolated():
            try:
                needs = fitter.by_horizon(effort_named(effort))
            except NoisyAfterAll:
                fitter = _Fitter(part, name, seed, is_noisy=True)
                needs = fitter.by_horizon(effort_named(effort))
    except RunError:
        needs = {}
    if not needs:
        result = check(theorem, seed=seed, effort=effort)
        span = f"from {fitter.low:.3g} to {fitter.high:.3g}"
        result.notes.append(f"No fit: no instance tells the values of {name} {span} apart.")
        return result

    value = fitter.rounded(max(needs.values(), key=lambda need: fitter.sign * need))
    for attempt in range(_CHECKS):
        fixed = theorem.with_parts({key: part.replace(at={name: value})})
        result = check(fixed, seed=seed, effort=effort)
        if result.verdict is not Verdict.REFUTED or result.witness is None:
            break
        with isolated():
            need = fitter.needed(from_witness(fitter.judge.trial, result.witness))
        if need is None or attempt == _CHECKS - 1:
            result.notes.append(f"No fit: every value tried for {name} was refuted.")
            return result
        # A witness is small, not worst, so overshoot it by more each time.
        value = fitter.rounded(need * (1 + 1e-3 * 4**attempt) ** fitter.sign)
    extreme = "smallest" if fitter.sign > 0 else "largest"
    result.fitted = {name: value}
    result.notes.append(f"The {extreme} {name} that survives the search is {value:g}.")
    by_horizon = {horizon: need for horizon, need in needs.items() if horizon}
    if len(by_horizon) > 2:
        table = ", ".join(f"{need:.4g} at T = {horizon}" for horizon, need in by_horizon.items())
        result.notes += [f"It needs to be {table}.", _trend(name, by_horizon, fitter.sign)]
    return result


def _trend(name: str, needs: dict[int, float], sign: int) -> str:
    horizons, values = np.log([*needs][-3:]), np.array([*needs.values()][-3:]) ** sign
    exponent = np.diff(np.log(values))[-1] / np.diff(horizons)[-1]
    # Against ln T a logarithm keeps rising at one rate, while a convergent sequence slows.
    earlier, later = np.diff(values) / np.diff(horizons)
    verb = "grow" if sign > 0 else "shrink"
    if exponent > 0.02 and later > 0.75 * earlier:
        return (
            f"{name} {verb}s with T, lately like T^{sign * exponent:.2f}, so no constant will do "
            "for every T."
        )
    return f"{name} does not {verb} with T" + (": it levels off." if exponent > 0.001 else ".")
