"""Brings exact worst cases to bear on a verdict: they find what families miss, or certify."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.estimation import UNBOUNDED, NoWorstCaseError
from tightbound.core.quantity import depends_on_run
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.worst_case import WorstCase, certified_at, settings_of
from tightbound.verification.findings import confirmed_finding, failure
from tightbound.verification.scaling import holds_at_every_scale
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.space import Point
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import RunError
from tightbound.verification.witness import to_witness
from tightbound.verification.worst_case import Attained, WorstCases

LONGEST_IN_VERIFY = 20
_FEW = 10  # a range within so many steps is solved at every horizon
_TIGHT = 1e-5  # relative; a certificate lies up to so far above the truth
_UNLESS_TOLD = 5  # horizons in a table
_FIRST_HORIZONS = {"quick": 2, "default": 6, "thorough": 10}


@dataclass
class Table:
    """The worst cases at some settings, as far as they were solved."""

    settings: list[Example]
    rows: list[tuple[WorstCase, Attained]] = field(default_factory=list)
    missed: dict[str, list[int]] = field(default_factory=dict)  # the horizons, by the reason
    unattained: list[WorstCase] = field(default_factory=list)  # only samples break the bound
    leaders: list[Point] = field(default_factory=list)  # of the families, where they were climbed
    error: RunError | None = None


def usual_table(theorem: Theorem, effort: Effort) -> Table | None:
    """At a few small horizons. None for a statement of the wrong kind."""
    try:
        cases = WorstCases(theorem)
    except NoWorstCaseError:
        return None
    settings = list(filter(None, map(cases.setting, usual_horizons(cases, effort))))
    return _solve(cases, settings, stops=True)


def with_table(
    theorem: Theorem, upheld: PartResult, table: Table, effort: Effort, rng: np.random.Generator
) -> PartResult:
    """The search's result after its usual table, and after a few other settings."""
    if not table.settings:
        beyond = f"verify solves them up to T = {LONGEST_IN_VERIFY}"
        upheld.notes.append(f"No exact worst case: {beyond}, where the hypotheses allow.")
        return upheld
    cases = WorstCases(theorem)
    cases.leaders = table.leaders
    short = [setting for setting in table.settings if cases.steps(setting) <= _FEW]
    is_new = short and theorem.given.extra_families  # the search has tried the families
    others = _other_settings(cases, upheld, short, round(2 * effort.scale), rng) if is_new else ()
    return _weighed(cases, upheld, table, others, stops=True)


def tabulate(theorem: Theorem) -> PartResult:
    """The worst case at every horizon that the statement is confined to, or its first few."""
    result = PartResult(verdict=Verdict.INCONCLUSIVE)
    try:
        cases = WorstCases(theorem, share=1)
    except NoWorstCaseError as error:
        return replace(result, reason=f"no exact worst case: {error}")
    span, longest = cases.space.horizons, cases.estimator.longest
    horizons = range(span.low, span.high + 1) if span else range(1)
    if span and len(horizons) > _FEW and not cases.space.domains["T"].is_confined:
        horizons = horizons[:_UNLESS_TOLD]
    if len(horizons) > longest + 1 or any(
        cases.steps(last) > longest for last in filter(None, [cases.setting(horizons[-1])])
    ):
        raise ClaimError(
            f"T = {horizons[-1]} is over the limit of {longest} steps for an exact worst case; "
            "lower it, as in --at T=5 or --at T=1..10"
        )
    settings = list(filter(None, map(cases.setting, horizons)))
    if not settings:
        return replace(result, reason="no symbols tried meet the hypotheses; set them with --at")
    table = _solve(cases, settings, stops=False)
    result = _weighed(cases, replace(result, verdict=Verdict.UPHELD), table, (), stops=False)
    is_unbroken = result.verdict is Verdict.UPHELD and result.worst_case
    if is_unbroken and (reason := _why_undecided(cases, settings, result.worst_case)):
        return replace(result, verdict=Verdict.INCONCLUSIVE, reason=reason)
    if result.worst_case or result.verdict is Verdict.ERROR:
        return result
    reason = result.notes[0].removesuffix(".")
    return PartResult(verdict=Verdict.INCONCLUSIVE, reason=reason[0].lower() + reason[1:])


def _why_undecided(cases: WorstCases, settings: list[Example], solved: list[WorstCase]) -> str:
    """A table says `upheld` only where its rows cover all that the statement ranges over."""
    theorem, space = cases.theorem, cases.space
    if solved[0].bound is None:
        return (
            f"the table is the worst case from a start within R, and the bound "
            f"{theorem.claim.bound} depends on the run in another way"
        )
    if open_rows := [c for c in solved if not meets_bound(c)]:
        return f"no certificate is within the bound at {settings_of(open_rows)}"
    ranging = [name for name, domain in space.domains.items() if domain.fixed is None]
    left = [name for name in ranging if name in space.whole and name in {*cases.used, *cases.sizes}]
    if "T" in left and space.domains["T"].is_listable and space.horizons:
        left = left[len(solved) == space.horizons.count :]
    real = [name for name in ranging if name in space.real]
    if not all(holds_at_every_scale(theorem, setting, real) for setting in settings):
        left += real
    return (
        f"the bound holds at {settings_of(solved)}, but not all {', '.join(left)} were solved"
        * bool(left)
    )


def usual_horizons(cases: WorstCases, effort: Effort) -> list[int]:
    span = cases.space.horizons
    if span is None:
        return [0]
    domain, low = cases.space.domains["T"], max(span.low, min(1, span.high))
    allowed = range(low, min(span.high, LONGEST_IN_VERIFY) + 1)
    count = _FEW if span.high - low < _FEW else _FIRST_HORIZONS[effort.name]
    # Beyond _FEW steps a solve takes seconds, so only the ends of a range get one.
    chosen = {*allowed[:1], *(horizon for horizon in allowed[:count] if horizon <= _FEW)}
    if span.high in allowed and (domain.is_confined or domain.has_range):
        chosen.add(span.high)
    return sorted(chosen)


def _other_settings(
    cases: WorstCases,
    result: PartResult,
    usual: list[Example],
    count: int,
    rng: np.random.Generator,
) -> Iterator[Example]:
    """A claim may fail at other symbols only: try where the search came closest, then at random."""
    space = cases.space
    for index in range(count + 1):
        setting = usual[min(2, len(usual) - 1) if index == 0 else rng.integers(len(usual))]
        structure = space.structure(setting.family, setting.sizes)
        assert structure is not None
        drawn = space.examples(structure, rng.uniform(0.2, 0.8, len(structure.group)), 0).symbols
        at = result.closest.at if index == 0 and result.closest else drawn
        wanted = {name: float(f"{at[name]:.3g}") for name in space.real}
        other = cases.setting(setting.sizes.get("T", 0), wanted)
        if other is not None and other.symbols != setting.symbols:
            yield other


def _solve(cases: WorstCases, settings: list[Example], *, stops: bool) -> Table:
    """It `stops` at the first counterexample."""
    table = Table(settings, unattained=cases.unattained)
    try:
        for setting in settings:
            try:
                estimation = cases.trace(setting)
                attained = cases.attain(setting, estimation)
            except NoWorstCaseError as error:
                table.missed.setdefault(str(error), []).append(setting.sizes.get("T", 0))
                continue
            table.rows.append((cases.interval(setting, estimation, attained), attained))
            if stops and attained.evaluation.score > 0 and cases.judge.confirm(attained.example):
                break
    except RunError as error:
        table.error = error
    table.leaders = cases.leaders
    return table


def _weighed(
    cases: WorstCases, result: PartResult, table: Table, others: Iterable[Example], *, stops: bool
) -> PartResult:
    """With the table's rows, and any counterexample at `others`. It `stops` at the first."""
    try:
        if table.error:
            raise table.error
        for case, attained in table.rows:
            result.worst_case.append(case)
            _weigh(cases, result, attained)
        if stops and result.verdict is Verdict.REFUTED:
            return result
        for setting in others if result.worst_case else ():
            with suppress(NoWorstCaseError):
                _weigh(cases, result, cases.attain(setting, cases.trace(setting)))
            if result.verdict is Verdict.REFUTED:
                return result
    except RunError as error:
        return failure(cases.judge, str(error), error.example)
    result.notes += _notes(result, table.missed)
    if result.verdict is Verdict.UPHELD and (reason := _why_doubted(cases, result, table)):
        result.verdict, result.reason = Verdict.INCONCLUSIVE, reason
    return result


def _why_doubted(cases: WorstCases, result: PartResult, table: Table) -> str:
    """The conditions allow more than the bound, though no instance was found that reaches it."""
    theorem = cases.theorem
    says_more = "d" in theorem.symbols
    if says_more or depends_on_run(cases.estimator.multiple) or not cases.estimator.may_fall_short:
        return ""
    reasons = (*table.missed, *(case.reason for case in result.worst_case))
    if any(UNBOUNDED in reason for reason in reasons):
        return f"no family breaks the bound, but {UNBOUNDED}; assume more of it"
    if not (over := table.unattained):
        return ""
    return (
        f"samples that meet the class's conditions break the bound at {settings_of(over)}, but "
        "they need not come from a member of the class, and no family breaks it"
    )


def _weigh(cases: WorstCases, result: PartResult, attained: Attained) -> None:
    """Count an attained worst case like any instance of the search."""
    judge, (_, example, evaluation) = cases.judge, attained
    if evaluation.status != Status.EVIDENCE:
        return
    confirmation = judge.confirm(example) if evaluation.score > 0 else None
    if evaluation.score > 0 and confirmation is None:
        return
    result.instances += 1
    result.families = sorted({*result.families, example.family})
    # A hair's gain is not worth trading a family's plain instance for.
    is_closer = evaluation.ratio > 1.001 * (result.ratio or 0)
    if not math.isnan(evaluation.ratio):
        result.ratio = max(float(evaluation.ratio), result.ratio or 0)
    if result.verdict is Verdict.REFUTED:
        return
    if confirmation:
        found = confirmed_finding(judge, example, confirmation)
        result.verdict, result.reason, result.witness = found.verdict, found.reason, found.witness
        # The search's curve and closest instance stayed under the bound, and would mislead.
        result.closest, result.curve = None, None
    elif is_closer:
        sides = Confirmation(float(evaluation.measured), float(evaluation.bound), "")
        result.closest = to_witness(judge.runner, example, sides)


def _notes(result: PartResult, missed: dict[str, list[int]]) -> Iterator[str]:
    for reason, horizons in missed.items():
        where = f" at T = {', '.join(map(str, horizons))}" if result.worst_case else ""
        yield f"No exact worst case{where}: {reason}."
    uncertified: dict[str, list[int]] = {}
    for case in (case for case in result.worst_case if case.reason):
        uncertified.setdefault(case.reason, []).append(case.T)
    for reason, horizons in uncertified.items():
        yield f"No certificate at T = {', '.join(map(str, horizons))}: {reason}."
    if certified := certified_at(result.worst_case):
        yield f"The bound is {certified}."
    tight = [case for case in result.worst_case if _excess(case) <= _TIGHT]
    if tight and result.verdict is not Verdict.REFUTED:
        yield (
            f"The bound is tight at {settings_of(tight)}: certificates prove it to within "
            f"{_rounded_up(max(map(_excess, tight))):.0e} of its value."
        )


def meets_bound(case: WorstCase) -> bool:
    """Whether its certificate is within the bound, or as near as one can be to a tight bound."""
    return case.within_bound or _excess(case) <= _TIGHT


def _excess(case: WorstCase) -> float:
    """By what share a certificate that does not prove a positive bound lies above it."""
    if case.within_bound or case.certified is None or case.bound is None or case.bound <= 0:
        return math.nan
    return max(case.certified / case.bound - 1, 1e-15)


def _rounded_up(share: float) -> float:
    place = 10.0 ** math.floor(math.log10(share))
    return math.ceil(share / place) * place
