"""Adds to a finding what a reader needs and a report could not work out without the theorem."""

from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher

from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass
from tightbound.core.theorem import Theorem
from tightbound.notation.describe import describe
from tightbound.notation.horizon import steps_needed
from tightbound.results.finding import PartResult, Statement, Verdict, Witness
from tightbound.verification.last_step import failing_step
from tightbound.verification.search.curve import on_one_scale
from tightbound.verification.trials.runner import Runner
from tightbound.verification.witness import from_witness


def present(theorem: Theorem, name: str, result: PartResult) -> None:
    """Fill in the result of the theorem's part `name`."""
    part = theorem.parts[name]
    result.name, result.statement = name, describe(part)
    result.corrected = _corrected(theorem, name, result.statement)
    result.curve = result.curve and on_one_scale(part, result.curve)
    shown = result.witness or result.closest
    # The closest instance is often a run of one step at an extreme scale, which shows little.
    drawn = result.witness or (result.curve and result.curve.sample) or shown
    if drawn and result.verdict is not Verdict.ERROR:
        result.pictures = _pictures(part, drawn)
    if result.witness and result.verdict is Verdict.REFUTED:
        result.notes = [*_about_the_run(part, result.witness), *result.notes]
    if shown and result.verdict is Verdict.UPHELD:
        result.calls_per_step = _calls_per_step(part, drawn or shown)
        result.steps_needed = steps_needed(part, result.curve.at if result.curve else shown.at)


def _calls_per_step(part: Theorem, witness: Witness) -> float | None:
    """A method that asks more often than its statement counts steps may look faster than it is."""
    with suppress(Exception, SystemExit):
        runner = Runner(part)
        run = runner.run(from_witness(runner, witness)).run if part.algorithm else None
        return len(run.queries) / run.steps or None if run else None
    return None


def _about_the_run(part: Theorem, witness: Witness) -> list[str]:
    notes = []
    with suppress(Exception, SystemExit):  # code that fails only now has already had its verdict
        notes += failing_step(part, witness)
    is_random = part.given.random or "rng" in part.keywords
    if is_random and part.holds.sense == "always" and part.expected == "upheld":
        notes.append("This is one random run. If the claim is about the mean, give it holds=.")
    return notes


def _corrected(theorem: Theorem, name: str, printed: Statement) -> Statement | None:
    """The part of the nearest true ancestor that an erratum departs from."""
    original = theorem.original if theorem.erratum else None
    while original and original.expected == "refuted":
        original = original.original
    if original is None:
        return None
    if name in original.parts:
        return describe(original.parts[name])

    def likeness(other: Statement) -> float:
        mine, theirs = (f"{s.claim.text} {s.problem} {s.algorithm}" for s in (printed, other))
        return SequenceMatcher(None, mine, theirs, autojunk=False).ratio()

    return max(map(describe, original.parts.values()), key=likeness)


def _pictures(part: Theorem, witness: Witness) -> list[Picture]:
    if type(part.given).pictures is ProblemClass.pictures:
        return []
    runner = Runner(part)
    try:
        run = runner.run(from_witness(runner, witness)).run
    except (Exception, SystemExit):  # code that fails only now has already had its verdict
        return []
    horizon = f" T = {witness.at['T']}." if "T" in witness.at else ""
    return [
        replace(p, caption=f"{p.caption.rstrip('.')}.{horizon}") for p in part.given.pictures(run)
    ]
