"""Turns a solver's multipliers into ones that pass the exact check."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction

import numpy as np

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.checker import RejectedError, proved_bound, remainder
from tightbound.pep.faces import faces
from tightbound.pep.forms import ONE, Key, Linear, Program, is_product
from tightbound.pep.solver import Solution, solve

_MARGINS = (5e-7, 4e-6, 1e-4, 1e-2)  # relative to the optimum, tried in turn
_SMALLEST = 1e-6  # what counts as the optimum when it is 0, or is lost in the solver's tolerance


def certify(
    program: Program, guess: Solution | None = None
) -> tuple[Fraction, dict[str, Fraction]]:
    """A proved bound a little above the optimum, and its multipliers. The program is rational.

    The optimal multipliers leave a singular matrix, which rounding would make indefinite. Those
    from a little way back along the solver's path leave a definite one.
    """
    for solution, free in _solutions(program, guess):
        floor = _SMALLEST if abs(solution.value) > 1e-9 else 0.1
        scale = (
            solution.value if solution.sizes and solution.value > 0 else abs(solution.value) + floor
        )
        for margin in _MARGINS:
            for found in solution.multipliers_with_room(margin * scale):
                named = zip(solution.rows.names, found.tolist(), strict=True)
                rounded = {name: Fraction(f"{m:.15e}") for name, m in named if m}
                multipliers = _balanced(solution.program, rounded, free)
                with suppress(RejectedError):
                    return proved_bound(program, multipliers), multipliers
    raise NoWorstCaseError("the solver's multipliers do not pass the exact check")


def _solutions(
    program: Program, guess: Solution | None
) -> Iterator[tuple[Solution, Collection[str]]]:
    for face, free in faces(program):
        if guess and not free and face is guess.program:
            yield guess, free
            continue
        with suppress(NoWorstCaseError), np.errstate(all="ignore"):
            yield solve(face, free, guess.sizes if guess else {}), free


def _balanced(
    program: Program, multipliers: Mapping[str, Fraction], free: Collection[str]
) -> dict[str, Fraction]:
    """Adjust the largest multipliers so that the scalars cancel exactly: Gaussian elimination."""

    def scalars(form: Linear) -> Linear:
        terms = program.expanded(form) if free else form
        return Linear((key, Fraction(weight)) for key, weight in terms if is_scalar(key))

    def is_scalar(key: Key) -> bool:
        return any(name in free for name in key) if is_product(key) else key != ONE

    residual, correction = scalars(remainder(program, multipliers)), Linear()
    pivots: list[tuple[Key, Linear, Linear]] = []  # each with the multipliers that make it
    for name in sorted(multipliers, key=lambda name: -abs(float(multipliers[name]))):
        if not residual:
            break
        column, recipe = scalars(program.constraints[name]), Linear.of(name)
        for key, pivot, its_recipe in pivots:
            if column[key]:
                factor = column[key] / pivot[key]
                column, recipe = column - factor * pivot, recipe - factor * its_recipe
        if column:
            key = max(column.terms, key=lambda key: abs(column[key]))
            pivots.append((key, column, recipe))
            factor = residual[key] / column[key]
            residual, correction = residual - factor * column, correction + factor * recipe
    return {name: multiplier + correction[name] for name, multiplier in multipliers.items()}
