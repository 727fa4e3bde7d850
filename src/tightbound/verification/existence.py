"""Decides "there is an instance", which must hold at each value of the symbols not chosen."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np

from tightbound.core.claims import Equal
from tightbound.core.errors import UnsuitableError
from tightbound.core.problem import Numbers
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.summary import assignments
from tightbound.verification.findings import confirmed_finding, from_undefined
from tightbound.verification.judges import judge_for, searcher_for
from tightbound.verification.scaling import holds_at_every_scale
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.horizons import horizon_grid, search, search_at
from tightbound.verification.search.polish import polish, rounded
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.shrink import shrink
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.confirm import Confirmation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner

Setting = dict[str, float]

_MOST_SETTINGS = 128  # of the whole numbers, for each to get an instance
_ELSEWHERE = (0.0, 1.0, 0.2, 0.8)  # in the range of each real symbol, besides its middle


def decide_existence(searcher: Searcher, effort: Effort) -> PartResult:
    theorem = searcher.judge.theorem
    space = Space(theorem, is_far=isinstance(theorem.given, Numbers) and not theorem.algorithm)
    whole, real = _ranging(space)
    wholes, is_complete = _whole_settings(space, whole)
    first: PartResult | None = None
    starts: list[Point] = []
    is_scale_free = True

    def settings() -> Iterator[Setting]:
        yield from _admitted(space, wholes, real, [0.5])
        if not is_scale_free:
            yield from _admitted(space, [wholes[0], wholes[-1]], real, _ELSEWHERE)

    for setting in settings():
        here = searcher_for(judge_for(theorem.replace(at=setting)), searcher.rng)
        here.tally.counts, here.tally.covered = searcher.tally.counts, searcher.tally.covered
        here.tally.families = searcher.tally.families
        found = _instance(here, effort, starts, is_shown=first is None)
        if found is None:
            if here.tally.undefined is not None:
                return from_undefined(here.judge, here.tally.undefined)
            return PartResult(verdict=Verdict.INCONCLUSIVE, reason=_why_none(theorem, setting))
        point, example, confirmation = found
        starts, first = [point], first or confirmed_finding(here.judge, example, confirmation)
        is_scale_free = is_scale_free and holds_at_every_scale(theorem, example, real)
    if first is None:
        return PartResult(verdict=Verdict.INCONCLUSIVE, reason=_why_none(theorem, {}))
    if is_complete and is_scale_free:
        first.reason += f" at each {', '.join(whole)}" * bool(whole)
        first.reason += f", and it scales to every {', '.join(real)}" * bool(real)
        return first
    left = [*(() if is_complete else whole), *(() if is_scale_free else real)]
    note = (
        f"An instance was found at each value of {', '.join(left)} that was tried, which is not "
        f"all. For a proof, fix them with at=, or let them be chosen: exists=[{', '.join(left)}]."
    )
    return PartResult(verdict=Verdict.UPHELD, closest=first.witness, notes=[note])


def is_enough(theorem: Theorem, example: Example) -> bool:
    """Whether this one instance proves the whole claim."""
    whole, real = _ranging(Space(theorem))
    return not whole and holds_at_every_scale(theorem, example, real)


def _ranging(space: Space) -> tuple[list[str], list[str]]:
    names = {n for n, d in space.domains.items() if d.fixed is None} - {*space.theorem.chosen}
    return [n for n in space.whole if n in names], [n for n in space.real if n in names]


def _whole_settings(space: Space, names: list[str]) -> tuple[list[dict[str, int]], bool]:
    """All of them if they are few, or else a spread; with whether they are all."""
    lowest: dict[str, int] = {}
    sizes = {}
    for name in space.whole:
        try:
            sizes[name] = space.domains[name].whole_numbers(lowest)
        except UnsuitableError:
            return [{}], False
        lowest[name] = sizes[name].low
    is_complete = math.prod(sizes[name].count for name in names) <= _MOST_SETTINGS and all(
        space.domains[name].is_listable for name in names
    )
    values = [
        range(sizes[name].low, sizes[name].high + 1) if is_complete else horizon_grid(sizes[name])
        for name in names
    ]
    each = (dict(zip(names, chosen, strict=True)) for chosen in product(*values))
    return list(islice(each, _MOST_SETTINGS)), is_complete


def _admitted(
    space: Space,
    wholes: list[dict[str, int]],
    real: list[str],
    places: Sequence[float],
) -> Iterator[Setting]:
    """Each with the real symbols at those places, but for the ones that the hypotheses exclude."""
    runner, rng, seen = Runner(space.theorem), np.random.default_rng(0), []
    for whole, place in product(wholes, places):
        structure = space.simplest_structure(whole)
        if structure is None or any(structure.sizes[n] != value for n, value in whole.items()):
            continue
        cube = np.full((len(structure.group), 64), place)
        cube[:, 1:] = rng.random(cube[:, 1:].shape)
        examples = space.examples(structure, cube, 0)
        column = runner.admits(examples).argmax()
        setting = whole | {name: float(f"{examples.symbols[name][column]:.12g}") for name in real}
        is_ruled_out = not real and not space.theorem.chosen and not runner.admits(examples).any()
        if setting not in seen and not is_ruled_out:
            seen.append(setting)
            yield setting


def _instance(
    searcher: Searcher, effort: Effort, starts: list[Point], *, is_shown: bool
) -> tuple[Point, Example, Confirmation] | None:
    judge, horizons = searcher.judge, searcher.space.horizons
    searcher.shrinks = is_shown
    try:
        if starts:
            search_at(searcher, horizons.low if horizons else None, judge.budget / 10, starts)
        search(searcher, effort)
    except Found as found:
        if not is_shown:
            return found.point, searcher.space.example(found.point), found.confirmation
        small = shrink(searcher, found)
        return small.point, *polish(judge, searcher.space, small, searcher.rng)
    closest = searcher.tally.closest
    if closest is None or not isinstance(judge.theorem.claim, Equal):
        return None
    # The search comes near a root, and round numbers may hit it.
    score = closest.evaluation.score
    example = rounded(searcher.space, closest.point, lambda e: bool(judge.read(e).score >= score))
    confirmation = judge.confirm(example)
    return (closest.point, example, confirmation) if confirmation else None


def _why_none(theorem: Theorem, setting: Setting) -> str:
    where = f" at {assignments(setting)}" * bool(setting)
    if isinstance(theorem.claim, Equal):
        return (
            f"no instance was found{where} that meets it in exact arithmetic; state an inequality"
        )
    return f"no instance was found{where}; see that the claim can hold there, or raise the effort"
