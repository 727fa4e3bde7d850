"""From a statement of one part to its verdict."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.eventually import Eventually
from tightbound.core.problem import Numbers
from tightbound.core.theorem import Theorem
from tightbound.results.confidence import FALSE_ALARM
from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.chance.conclude import conclude
from tightbound.verification.chance.rejection import from_rejection
from tightbound.verification.chance.survey import NoisySearcher, budget_for
from tightbound.verification.definedness import hole
from tightbound.verification.enumeration import enumerate_instances
from tightbound.verification.exact_growth import exact_trend
from tightbound.verification.existence import decide_existence
from tightbound.verification.findings import confirmed_finding, failure, from_undefined
from tightbound.verification.free_answers import with_free_answers
from tightbound.verification.judges import searcher_for, with_judge
from tightbound.verification.off_by_one import off_by_one
from tightbound.verification.prove import is_about_symbols, prove
from tightbound.verification.search.curve import CURVE_SHARE, sweep
from tightbound.verification.search.effort import EFFORTS, Effort
from tightbound.verification.search.follow import Follower
from tightbound.verification.search.horizons import horizon_grid, search
from tightbound.verification.search.outposts import Outposts
from tightbound.verification.search.polish import polish
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.shrink import shrink
from tightbound.verification.search.shrink_error import shrink_error
from tightbound.verification.search.strata import FEWEST
from tightbound.verification.search.tally import Record
from tightbound.verification.solve_worst_cases import meets_bound, usual_table, with_table
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.runner import RunError
from tightbound.verification.trials.watch import host
from tightbound.verification.unbroken import NOTHING_LEARNT, from_nan, from_no_example, why_doubtful

Step = Callable[[Searcher, Effort, PartResult], PartResult]  # from a claim that stands so far

_TOPPING_UP = 40  # generations


def decide(
    theorem: Theorem,
    effort: Effort,
    rng: np.random.Generator,
    false_alarm: float = FALSE_ALARM,
    is_proved: Callable[[], bool] = lambda: False,
) -> PartResult:
    noise = rng.spawn(1)[0]

    def search_with(effort: Effort) -> PartResult:
        work = partial(_decide, effort=effort, rng=rng, is_proved=is_proved)
        return with_judge(theorem, work, false_alarm, noise)

    if not is_about_symbols(theorem):
        return search_with(effort)
    if proof := prove(theorem):
        # The search is a second opinion on SymPy, and sees whether any value meets the hypotheses.
        with suppress(ClaimError):
            searched = search_with(replace(EFFORTS["quick"], follows=False))
            if (
                searched.verdict is Verdict.REFUTED
                or searched.reason == NOTHING_LEARNT[Status.EXCLUDED]
            ):
                return searched
        return PartResult(verdict=Verdict.PROVED, reason=proof)
    result = search_with(effort)
    shown = result.witness if result.verdict is Verdict.REFUTED else None
    is_pole = shown and not np.isfinite(np.array([shown.measured, shown.bound], float)).all()
    is_open = is_pole or result.verdict in (Verdict.UPHELD, Verdict.INCONCLUSIVE)
    if is_open and (undefined := hole(theorem)):
        reason = f"a side of {theorem.claim} divides by zero here; add a side condition"
        return failure(Judge(theorem), reason, undefined)
    return result


def _decide(
    judge: Judge, effort: Effort, rng: np.random.Generator, is_proved: Callable[[], bool]
) -> PartResult:
    """Search the families. While the claim stands, go on to what may find more."""
    theorem, searcher = judge.theorem, searcher_for(judge, rng)
    searcher.shrinks, is_sampled = effort.is_shown, isinstance(searcher, NoisySearcher)
    by = decide_existence if theorem.exists else _by_sampling if is_sampled else _by_search
    follows = effort.follows and not theorem.exists
    is_limit = isinstance(theorem.claim, Eventually)
    steps = _further_steps(searcher, effort) if follows and not is_limit else []
    result = _outcome(searcher, effort, lambda: _reviewed(judge, by(searcher, effort)))
    if judge.fine.has_doubted:  # another instance may fail whatever the rounding
        again = searcher_for(judge, rng)
        again.shrinks = effort.is_shown
        steady = _outcome(again, effort, lambda: _reviewed(judge, by(again, effort)))
        return steady if steady.verdict is Verdict.REFUTED else result
    if follows and result.verdict is Verdict.UPHELD and result.instances < FEWEST // 2:
        result = _outcome(searcher, effort, partial(_with_more_instances, searcher, result))
    for further in steps:
        # A proof covers all that lies beyond the window.
        if result.verdict is not Verdict.UPHELD or (further is _with_growth and is_proved()):
            break
        result = _outcome(searcher, effort, partial(further, searcher, effort, result))
    return result


def _further_steps(searcher: Searcher, effort: Effort) -> list[Step]:
    """What they need not wait for begins now, if a worker is idle."""
    theorem = searcher.judge.theorem
    solved, outposts = host.get().begin(usual_table, theorem, effort), Outposts(searcher, effort)

    def with_worst_cases(searcher: Searcher, effort: Effort, upheld: PartResult) -> PartResult:
        table = solved()
        return with_table(theorem, upheld, table, effort, searcher.rng) if table else upheld

    def with_outposts(searcher: Searcher, effort: Effort, upheld: PartResult) -> PartResult:
        outposts.search()
        return upheld

    return [with_worst_cases, with_free_answers, _with_growth, with_outposts]


def _reviewed(judge: Judge, result: PartResult) -> PartResult:
    is_decided = result.verdict in (Verdict.UPHELD, Verdict.REFUTED, Verdict.PROVED)
    return judge.review(result) if is_decided else result


def _outcome(searcher: Searcher, effort: Effort, work: Callable[[], PartResult]) -> PartResult:
    """What the work returns or finds, with all that the search has covered."""
    try:
        try:
            result = work()
        except Found as found:
            result = _reviewed(searcher.judge, _from_example(searcher, found, effort))
    except RunError as error:
        example, smaller = shrink_error(searcher.judge, searcher.space, error.example, error)
        result = failure(searcher.judge, str(smaller), example)
    tally = searcher.tally
    result.instances = max(result.instances, int(tally.counts[Status.EVIDENCE]))
    result.covered = tally.covered
    result.families = sorted(filter(None, {*result.families, *tally.families}))
    # The largest of many noisy means is too large.
    if tally.ratio > -math.inf and not isinstance(searcher, NoisySearcher):
        result.ratio = max(tally.ratio, result.ratio or 0)
    return result


def _by_search(searcher: Searcher, effort: Effort) -> PartResult:
    judge = searcher.judge
    listed = enumerate_instances(judge.theorem)
    if listed.proof:
        return PartResult(verdict=Verdict.PROVED, reason=listed.proof, instances=listed.instances)
    if listed.suspect is not None:
        if confirmation := judge.confirm(listed.suspect):
            return confirmed_finding(judge, listed.suspect, confirmation)
        if judge.read(listed.suspect).status == Status.UNDEFINED:
            return from_undefined(judge, listed.suspect)
    search(searcher, effort)
    result = from_no_example(searcher, effort)
    result.notes += listed.notes(searcher.space.whole)
    result.ratio = result.ratio or listed.ratio
    return result


def _by_sampling(searcher: Searcher, effort: Effort) -> PartResult:
    assert isinstance(searcher, NoisySearcher)
    result, tally = conclude(searcher, effort), searcher.tally
    if tally.undefined is not None:
        return from_nan(searcher, tally.undefined)
    if tally.counts[Status.DOUBTFUL]:
        return PartResult(verdict=Verdict.INCONCLUSIVE, reason=why_doubtful(searcher.judge))
    if result is None:
        # What passed for evidence on a few runs missed a side condition on more.
        tally.counts[Status.EVIDENCE] = 0
    return result or from_no_example(searcher, effort)


def _with_more_instances(searcher: Searcher, upheld: PartResult) -> PartResult:
    """Where hypotheses or trivial bounds left few, more are drawn beside the closest."""
    tally = searcher.tally
    if tally.closest is None or not len(tally.closest.point.cube):
        return upheld
    closest = tally.closest.point
    population = searcher.populate(closest.structure, [closest])
    for _ in range(_TOPPING_UP):
        if (count := tally.counts[Status.EVIDENCE]) >= FEWEST // 2:
            return upheld
        population.evolve()
    reason = (
        f"only {count} of the instances tried could have broken the claim; "
        "confine the symbols to where its side conditions hold, or raise the effort"
    )
    return replace(upheld, verdict=Verdict.INCONCLUSIVE, reason=reason)


def _with_growth(searcher: Searcher, effort: Effort, upheld: PartResult) -> PartResult:
    """A ratio that is rising where the search ended is followed, and may spoil the verdict."""
    peaks, leader = _peaks(searcher)
    trends = Follower(searcher, effort).trends(peaks, leader, upheld.curve)
    # A certificate holds for every member of the class, whatever its dimension or pieces.
    is_certified = any(
        meets_bound(case) and max(peaks, default=0) <= case.T for case in upheld.worst_case
    )
    named = {"T", *searcher.judge.theorem.symbols}
    doubts = (trend for trend in trends if not is_certified or trend.axis.name in named)
    trend = next((trend for trend in doubts if trend.will_cross), None)
    if trend is None and upheld.worst_case:
        ratios = {horizon: float(worst.evaluation.ratio) for horizon, worst in peaks.items()}
        exact = exact_trend(searcher.judge, upheld, ratios, effort)
        if isinstance(exact, PartResult):
            return replace(exact, worst_case=upheld.worst_case)
        trend = exact if exact.will_cross else None
        upheld.ratio = max([upheld.ratio or 0, *(rung.y for rung in exact.rungs)]) or upheld.ratio
    return replace(upheld, verdict=Verdict.INCONCLUSIVE, reason=trend.doubt) if trend else upheld


def _peaks(searcher: Searcher) -> tuple[dict[int, Record], Record]:
    """The worst instance at each horizon where the search climbed, and the worst of all."""
    space, tally = searcher.space, searcher.tally
    if isinstance(searcher, NoisySearcher):
        judge, firsts = searcher.judge, {f.point.structure.horizon: f for f in searcher.best[::-1]}
        worst = {
            horizon: Record(f.point, space.example(f.point), *judge.measured(f.sample))
            for horizon, f in firsts.items()
        }
        leader = worst[searcher.best[0].point.structure.horizon]
    else:
        worst = tally.best_by_horizon
        leader = max(worst.values(), key=lambda each: each.evaluation.score)
    is_alone = isinstance(space.theorem.given, Numbers)
    grid = horizon_grid(space.horizons) if space.horizons else ()
    return {h: each for h, each in worst.items() if h and (is_alone or h in grid)}, leader


def _from_example(searcher: Searcher, found: Found, effort: Effort) -> PartResult:
    judge = searcher.judge
    if not effort.is_shown:
        return confirmed_finding(judge, searcher.space.example(found.point), found.confirmation)
    if isinstance(searcher, NoisySearcher):
        return from_rejection(searcher, found, budget_for(searcher.judge, effort))
    found = shrink(searcher, found)
    example, confirmation = polish(judge, searcher.space, found, searcher.rng)
    result = confirmed_finding(judge, example, confirmation)
    if result.verdict is Verdict.REFUTED:
        budget = CURVE_SHARE * judge.budget * effort.scale
        result.curve = sweep(searcher, example, budget, stops=False)
        result.notes += off_by_one(searcher, found.point, example, effort)
    return result
