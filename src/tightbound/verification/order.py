"""Decides a bound with an unknown constant, O(rate): it stands if the constant does not grow."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy

from tightbound.core.operators import O
from tightbound.core.theorem import Theorem
from tightbound.results.finding import PartResult, Verdict
from tightbound.results.summary import assignments
from tightbound.verification.constant import Fit, fit_constant
from tightbound.verification.decide import decide
from tightbound.verification.search.effort import Effort
from tightbound.verification.search.space import Space
from tightbound.verification.trials.runner import Runner

_NAME = "C_in_O"
_SAID = "the constant in O"
_ROOM = 1.25  # over the constant that was needed, since only its growth is at issue


def decide_order(
    theorem: Theorem, effort: Effort, rng: np.random.Generator, false_alarm: float
) -> PartResult:
    """No instance can refute it, so growth makes it inconclusive."""
    fits: list[tuple[dict[str, float], Fit]] = []
    for held in _held_settings(theorem):
        bound = _with_constant(theorem, sympy.Symbol(_NAME, positive=True))
        free = theorem.replace(bound=bound, ranges={_NAME: (0, sympy.oo)}, at=held)
        fits.append((held, fit_constant(free, _NAME, effort, rng)))
        if fits[-1][1].growth:
            break
    held, fit = fits[-1] if fits[-1][1].growth else fits[0]

    def check(value: float, follows: bool) -> PartResult:
        bound = _with_constant(theorem, sympy.Rational(f"{_ROOM * value:.3g}"))
        level = replace(effort, follows=follows, is_shown=False)
        return decide(theorem.replace(bound=bound, at=held), level, rng, false_alarm)

    result, value = fit.checked(check)
    if result.verdict is Verdict.ERROR:
        return result
    notes = fit.notes("The constant")
    if held:
        notes.append(f"It may depend on what O omits. Here {assignments(held)}.")
    if fit.growth or value is None:
        reason = fit.doubt(_SAID) if fit.growth else f"every value tried for {_SAID} was too small"
        return PartResult(
            verdict=Verdict.INCONCLUSIVE, reason=reason, notes=notes, covered=result.covered
        )
    notes.insert(0, f"The ratio is for a constant of {_ROOM * value:.3g}.")
    return replace(result, notes=notes, worst_case=[])


def _with_constant(theorem: Theorem, constant: sympy.Expr) -> sympy.Expr:
    return theorem.claim.bound.replace(O, lambda rate: constant * rate)


def _held_settings(theorem: Theorem) -> Iterator[dict[str, float]]:
    """The real symbols that the bound does not name: at 1, or else at places in their ranges."""
    space, runner = Space(theorem), Runner(theorem)
    named = set(map(str, theorem.claim.bound.free_symbols))
    absent = [n for n in space.real if n not in named and space.domains[n].fixed is None]
    structure = space.simplest_structure({"T": 10})
    is_ranged = any(space.domains[n].has_range or space.domains[n].is_confined for n in absent)
    seen = 0
    for place in (0.5, 0.25, 0.75) if absent and structure else ():
        assert structure is not None
        cube = structure.simplest.copy()
        for index, name in enumerate(space.real):
            domain = space.domains[name]
            is_stated = domain.has_range or domain.is_confined
            cube[index] = place if is_stated or not seen else 0.5
            cube[index] = 0.2 if domain.is_relative and not is_stated else cube[index]
        example = space.examples(structure, cube, 0)
        if runner.admits(example) and (is_ranged or not seen):
            seen += 1
            yield {name: float(f"{example.symbols[name]:.3g}") for name in absent}
    if not seen:
        yield {}
