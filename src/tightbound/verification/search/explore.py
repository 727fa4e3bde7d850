"""Hypothesis explores families, sizes, symbols and coarse points, and shrinks what fails."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import Any

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.errors import NoSuchExample
from hypothesis.internal.conjecture import providers

from tightbound.core.arithmetic import Array
from tightbound.verification.search.searcher import Found, Searcher
from tightbound.verification.search.space import Structure
from tightbound.verification.search.strategies import CoarsePoint, coarse_points
from tightbound.verification.trials.runner import RunError

_MOST_SHRINKS = 60


class _Enough(BaseException):
    """Ends Hypothesis's run. It would take an `Exception` for a failure to shrink."""


def explore(searcher: Searcher, examples: int, budget: float) -> None:
    """Raises the smallest `Found` or `RunError` that Hypothesis reaches."""
    tried: dict[CoarsePoint, bool] = {}
    outcomes: dict[CoarsePoint, Exception] = {}
    end, most = searcher.spent + budget, examples
    is_batched = searcher.judge.runner.batched

    def fails(coarse: CoarsePoint) -> bool:
        nonlocal most, end
        if coarse in tried:
            return tried[coarse]
        if len(tried) >= most or searcher.spent >= end:
            raise _Enough
        # Exact arithmetic is slow, so while an example shrinks it need only seem to fail.
        if is_batched and any(isinstance(outcome, Found) for outcome in outcomes.values()):
            return tried.setdefault(coarse, _seems_to_fail(searcher, coarse))
        if outcome := _attempt(searcher, coarse):
            if not outcomes:
                most, end = len(tried) + 1 + _MOST_SHRINKS, searcher.spent + budget / 4
            outcomes[coarse] = outcome
            most = most if searcher.shrinks and _is_worth_shrinking(outcome) else 0
        return tried.setdefault(coarse, outcome is not None)

    # Every setting is explicit, since Hypothesis changes its defaults when CI is set.
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink] if searcher.shrinks else [Phase.generate],
        print_blob=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    random = Random(int(searcher.rng.integers(2**63)))
    with suppress(NoSuchExample, _Enough), _without_literals():
        hypothesis.find(coarse_points(searcher.space), fails, settings=settings, random=random)
    # Sketches compare as Hypothesis ranks them: by their integers, in the order of drawing.
    for coarse in sorted(filter(tried.get, tried)):
        if outcome := outcomes.get(coarse) or _attempt(searcher, coarse):
            raise outcome


@contextmanager
def _without_literals() -> Iterator[None]:
    """Hypothesis parses every local module for literals, and caches them in ./.hypothesis.

    That takes longer than many a search, and nothing drawn here is large enough to use one.
    """
    home: Any = storage_directory(intent_to_write=False)
    set_hypothesis_home_dir(os.devnull)
    names = vars(providers)
    scan = names.get("_get_local_constants")
    names["_get_local_constants"] = lambda: names["_local_constants"]
    try:
        yield
    finally:
        names["_get_local_constants"] = scan
        set_hypothesis_home_dir(getattr(home, "path", home))  # older releases give the path itself


def _points(searcher: Searcher, coarse: CoarsePoint) -> tuple[Structure, Array] | None:
    structure, count = coarse.structure(searcher.space), 24 if searcher.judge.runner.batched else 2
    return None if structure is None else (structure, coarse.cube(structure, count))


def _attempt(searcher: Searcher, coarse: CoarsePoint) -> Exception | None:
    try:
        if points := _points(searcher, coarse):
            searcher.score(*points)
    except Exception as outcome:  # Hypothesis would run it again, and call noise flaky
        return outcome
    return None


def _seems_to_fail(searcher: Searcher, coarse: CoarsePoint) -> bool:
    with suppress(Exception):  # a counterexample is in hand, and is worth more than an error
        if points := _points(searcher, coarse):
            return bool(searcher.read(*points)[1].score.max() > 0)
    return False


def _is_worth_shrinking(outcome: Exception) -> bool:
    return isinstance(outcome, Found) or (isinstance(outcome, RunError) and not outcome.is_costly)
