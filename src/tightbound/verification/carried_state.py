"""Withholds a verdict that rests on what the code kept from its earlier runs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.verification.replay import replay
from tightbound.verification.search.space import Space, generic_examples
from tightbound.verification.trials.evaluation import Evaluation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import RunError, Runner
from tightbound.verification.trials.slots import Snapshot
from tightbound.verification.witness import from_witness

_REPEATS = 16  # of a counterexample whose runs differ


def from_fresh_state(theorem: Theorem, work: Callable[[], PartResult]) -> PartResult:
    """The work's result, unless the code answers differently now than it did when it was fresh."""
    runner = Runner(theorem)
    if runner.is_trusted:
        return work()
    fresh = Snapshot(runner.surroundings.slots)
    try:
        result = work()
        is_closed = not fresh.changed() and not runner.surroundings.doubt
        # To run it again would bring back a hang, or whatever else ended the check.
        if is_closed or (result.verdict is Verdict.ERROR and "took over" in result.reason):
            return result
        return _reviewed(runner, fresh, result)
    finally:
        fresh.pass_on()


def keeps_state(place: str) -> str:
    return (
        f"the code keeps state between runs, in {place}, so that a run depends on those before it; "
        "make that state inside the algorithm"
    )


def _reviewed(runner: Runner, fresh: Snapshot, result: PartResult) -> PartResult:
    shown, opaque = result.witness or result.closest, runner.surroundings.opaque
    place = opaque or next((slot.name for slot in fresh.changed()), "")
    failure = PartResult(
        verdict=Verdict.ERROR, reason=keeps_state(place), instances=result.instances
    )
    examples = [from_witness(runner, shown)] if shown else []
    for example in [*examples, *(_others(runner.theorem) if place else ())]:
        used, again = _outcome(runner, example), []
        for _ in range(2):
            with fresh.restored():
                again.append(_outcome(runner, example))
        is_repeatable = _are_alike(*again)
        if (opaque and not is_repeatable) or (
            is_repeatable and place and not _are_alike(used, again[0])
        ):
            return failure
        is_one_run = result.witness and result.witness.confirmed and result.estimate is None
        if (
            not is_repeatable
            and is_one_run
            and example is examples[0]
            and not _is_sure(runner, example)
        ):
            reason = (
                "the bound was exceeded on a run that its seed does not repeat; "
                "give the algorithm an argument rng, and draw from that"
            )
            return replace(failure, verdict=Verdict.INCONCLUSIVE, reason=reason)
    if result.verdict is Verdict.REFUTED and result.witness and place:
        with fresh.restored():
            if replay(runner.theorem, result.witness).verdict is not Verdict.REFUTED:
                return failure
    return result


def _others(theorem: Theorem) -> list[Example]:
    """The simplest instances too, since they have a start in common, as a cache's key may be."""
    space = Space(theorem)
    structures = [s for family in space.families if (s := space.structure(family, {"T": 3}))]
    cubes = [(s, s.simplest) for s in structures]
    for s in structures[:1]:  # and with each number changed by itself, which the key may lack
        cubes += [(s, np.where(s.group == k, 0.6, s.simplest)) for k in range(len(s.shapes))]
    return [*(space.examples(s, cube, 0) for s, cube in cubes), *generic_examples(theorem, 4)]


def _outcome(runner: Runner, example: Example) -> Evaluation | None:
    try:
        return runner.read(example)
    except (RunError, ClaimError):
        return None


def _is_sure(runner: Runner, example: Example) -> bool:
    evaluations = (_outcome(runner, example) for _ in range(_REPEATS))
    return all(evaluation is not None and evaluation.score > 0 for evaluation in evaluations)


def _are_alike(a: Evaluation | None, b: Evaluation | None) -> bool:
    if a is None or b is None:
        return a is b
    error = np.nan_to_num(min(a.error, b.error))
    return np.allclose(a[:2], b[:2], rtol=0, atol=error, equal_nan=True)
