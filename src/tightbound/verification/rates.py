"""Measures a statement's curve in each comparison that names it."""

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import sympy

from tightbound.core.claims import AtMost
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.expressions import expression
from tightbound.core.quantity import Quantity
from tightbound.core.theorem import Theorem
from tightbound.notation.describe import ratios_of
from tightbound.notation.growth import growth
from tightbound.notation.horizon import solve_for_horizon
from tightbound.notation.typeset import typeset
from tightbound.results.comparison import Comparison, Contender, Rate
from tightbound.results.finding import Verdict
from tightbound.results.result import Result
from tightbound.verification.judges import with_judge
from tightbound.verification.search.ascent import Ascent
from tightbound.verification.search.effort import effort_named
from tightbound.verification.search.space import Space
from tightbound.verification.search.tally import Record
from tightbound.verification.trials.evaluation import EXCLUDED
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.judge import Judge, is_about_probability
from tightbound.verification.trials.runner import RunError, Runner

_MOST_STEPS = 10_000  # that are tried for a value to reach


def rates(
    theorem: Theorem, result: Result, comparisons: Iterable[Comparison], *, seed: int, effort: str
) -> list[Rate]:
    """One for each contender that is the theorem or a part of it. `result` is its verdict."""
    verdicts = {part.name: part.verdict for part in result.parts}
    found = []
    for comparison in comparisons:
        for contender in (c for c in comparison.contenders if c.id == theorem.id):
            rate = Rate(comparison=comparison.title, label=contender.label)
            key = zlib.crc32(f"{comparison.title}:{contender.label}".encode())
            scale = contender.effort * effort_named(effort).scale
            try:
                part = _drawn(theorem, contender, verdicts)
                with isolated():
                    rng = np.random.default_rng([seed, key])
                    work = partial(_measure, rate, comparison, rng, scale)
                    found.append(with_judge(part, work, rng=rng))
            except (ClaimError, RunError) as error:
                found.append(replace(rate, reason=str(error)))
    return found


def _drawn(theorem: Theorem, contender: Contender, verdicts: Mapping[str, Verdict]) -> Theorem:
    """The part that the contender names, with the sides that it asks for."""
    if contender.part not in theorem.parts:
        checked = ", ".join(f"{theorem.id}:{name}".rstrip(":") for name in theorem.parts)
        raise ClaimError(f"{contender.statement} is not among the claims checked: {checked}")
    part, verdict = theorem.parts[contender.part], verdicts.get(contender.part, Verdict.ERROR)
    if verdict not in (Verdict.UPHELD, Verdict.PROVED):
        raise ClaimError(f"its verdict is “{verdict}”")
    if type(part.claim) is not AtMost or part.exists or is_about_probability(part):
        raise ClaimError("a rate needs an upper bound that holds always or in expectation")
    sides = {"measure": part.claim.measure, "bound": part.claim.bound}
    wanted = {
        side: expression(getattr(contender, side), f"the contender's {side}", part.names | sides)
        for side in sides
    }
    return part.replace(**{side: wanted[side] for side in sides if wanted[side] != sides[side]})


def _measure(
    rate: Rate, comparison: Comparison, rng: np.random.Generator, scale: float, judge: Judge
) -> Rate:
    ascent = Ascent(judge, rng, scale)
    theorem, over, reach = judge.theorem, comparison.over, comparison.reach
    varied = {over, "T"} if reach else {over}
    for missing in varied - theorem.symbols.keys():
        raise unknown(f"symbol of {theorem.id}", missing, theorem.symbols)
    in_bound = {symbol.name for symbol in theorem.claim.bound.free_symbols} & theorem.symbols.keys()
    at = {**dict.fromkeys(sorted(in_bound - varied), 1), **comparison.at}
    settings = [{**at, over: value} for value in comparison.values]
    if over == "T":
        ascent.warm_up(settings[0])
    points = [*_steps_to(reach, ascent, settings)] if reach else [*map(ascent.worst, settings)]
    margins = [(p.measured, p.margin) for p in points if p.margin is not None]
    rate = replace(
        rate,
        values=[float(value) for value in comparison.values],
        measured=[point.measured for point in points],
        bound=[] if reach else [point.bound for point in points],
        intervals=[(mean - margin, mean + margin) for mean, margin in margins] or None,
        at={k: v for k, v in at.items() if k in theorem.symbols or k in points[0].example.sizes},
    )
    return _with_theory(rate, comparison, theorem, at | _quantities_in_bound(theorem, points))


def _with_theory(
    rate: Rate, comparison: Comparison, theorem: Theorem, known: Mapping[str, float]
) -> Rate:
    bound, reach, x = theorem.claim.bound, comparison.reach, theorem.symbols[comparison.over]
    if reach and (bound := solve_for_horizon(bound, sympy.Rational(str(reach)))) is None:
        return rate
    numbers = {s: sympy.Rational(str(known[s.name])) for s in bound.free_symbols if s.name in known}
    in_x, written = bound.xreplace(numbers), typeset(bound, ratios_of(theorem))
    steps = (in_x.subs(x, value).evalf() for value in rate.values)
    return replace(
        rate,
        bound=[float(n) if n.is_real else math.nan for n in steps] if reach else rate.bound,
        formula=(written.text, written.latex),
        growth=growth(in_x, x, geometric=comparison.geometric),
    )


def _steps_to(
    reach: float, ascent: Ascent, settings: Iterable[Mapping[str, float]]
) -> Iterator[Record]:
    """Bracket each horizon by doubling or halving the one before, then interpolate."""
    horizons = Space(ascent.judge.theorem).horizons
    horizon = fewest = max(horizons.low, 1) if horizons else 1
    most = min(_MOST_STEPS, ascent.judge.theorem.given.longest_horizon)
    for at in settings:
        above = below = None
        while above is None or below is None:
            point = ascent.worst({**at, "T": horizon})
            if point.measured <= reach:
                below = point
                above = point if horizon == fewest else above
                horizon = max(horizon // 2, fewest)
            elif horizon < most:
                above, horizon = point, min(2 * horizon, most)
            else:
                raise ClaimError(f"the worst case is still above {reach:g} after {most:,} steps")
        point = ascent.worst({**at, "T": _crossing(reach, above, below)})
        above, below = (point, below) if point.measured > reach else (above, point)
        horizon = _crossing(reach, above, below)
        yield point._replace(evaluation=EXCLUDED._replace(measured=horizon), margin=None)


def _crossing(reach: float, above: Record, below: Record) -> int:
    """The first horizon at or under `reach`, were the fall between the two geometric."""
    first, last = (point.example.sizes["T"] for point in (above, below))
    if not 0 < below.measured <= reach < above.measured < math.inf:
        return last
    share = math.log(above.measured / reach) / math.log(above.measured / below.measured)
    return math.ceil(first + share * (last - first))


def _quantities_in_bound(theorem: Theorem, points: Sequence[Record]) -> dict[str, float]:
    """Each must have one value, as a dimension has. Otherwise the points are on unlike scales."""
    quantities = [s for s in theorem.claim.bound.free_symbols if isinstance(s, Quantity)]
    runner = Runner(theorem)
    scopes = [runner.run(point.example) for point in points] if quantities else []
    values = {q.name: np.unique([scope.value(q) for scope in scopes]) for q in quantities}
    for name in sorted(name for name, seen in values.items() if len(seen) > 1):
        raise ClaimError(
            f"the bound uses {name}, which differs between the worst instances; divide it out "
            "with the contender's measure= and bound="
        )
    return {name: float(seen[0]) for name, seen in values.items()}
