"""Turns a solver's multipliers into ones that pass the exact check."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.checker import RejectedError, proved_bound, remainder
from tightbound.pep.faces import faces
from tightbound.pep.forms import ONE, Key, Linear, Program, is_product
from tightbound.pep.solver import FEW, Solution, solve

_MARGINS = (5e-7, 4e-6, 1e-4, 1e-2)  # relative to the optimum, tried in turn
_SAME = 6e-6  # optima so close differ by the caps on a guess, and not by a constraint
_SMALLEST = 1e-6  # what counts as the optimum when it is 0, or is lost in the solver's tolerance


def certify(
    program: Program, guess: Solution | None = None
) -> tuple[Fraction, dict[str, Fraction]]:
    """A proved bound a little above the optimum, and its multipliers. The program is rational."""
    if guess and guess.program is not program and guess.used.sum() > FEW:
        # It must be solved again, and a proof needs far fewer constraints than an instance.
        near, binding = program.constraints.keys() - program.distant, guess.binding()
        for kept in sorted([near, binding], key=len):
            with suppress(NoWorstCaseError):
                return _certified(program.only(kept), guess, guess.value + _SAME * abs(guess.value))
    return _certified(program, guess, math.inf)


def require_positive_start(program: Program) -> None:
    """The size of the start, which is most often so by the constraints of neighbours alone."""
    below = replace(program, objective=-program.constraints["start"] - 1)
    for each in (below.only(below.constraints.keys() - below.distant), below):
        with suppress(NoWorstCaseError):
            certify(each)
            return
    raise NoWorstCaseError("the bound is not known to be positive")


def _certified(
    program: Program, guess: Solution | None, ceiling: float
) -> tuple[Fraction, dict[str, Fraction]]:
    for face, free in faces(program):
        with suppress(NoWorstCaseError):
            for named in _with_room(face, free, guess, ceiling):
                rounded = {name: Fraction(f"{m:.15e}") for name, m in named.items() if m}
                multipliers = _balanced(face, rounded, free)
                with suppress(RejectedError):
                    bound = proved_bound(program, multipliers)
                    if bound <= ceiling + _SAME * abs(ceiling):
                        return bound, multipliers
        if ceiling < math.inf:
            break
    raise NoWorstCaseError("the solver's multipliers do not pass the exact check")


def _with_room(
    program: Program, free: Collection[str], guess: Solution | None, ceiling: float
) -> Iterator[dict[str, float]]:
    """The optimal multipliers leave a singular matrix, which rounding would make indefinite.

    Those from a little way back along the solver's path leave a definite one, if the path was
    feasible by then. Otherwise, adding δ · trace(Gram) to the objective keeps δ · I in hand.
    """
    sizes = guess.sizes if guess else {}
    is_solved = guess and guess.program is program and not free
    if guess and not is_solved:  # a proof needs none of the constraints that the guess did not
        unused = {name for name, used in zip(guess.rows.names, guess.used, strict=True) if not used}
        program = program.only(program.constraints.keys() - unused)
    solution = guess if guess and is_solved else solve(program, free, sizes)
    if solution.value > ceiling:
        return
    is_rescaled = min(sizes.values(), default=1) < 1
    scale = abs(solution.value) + (
        0 if is_rescaled else _SMALLEST if abs(solution.value) > 1e-9 else 0.1
    )
    for multipliers in solution.multipliers_with_room(_MARGINS[0] * scale):
        yield dict(zip(program.constraints, multipliers.tolist(), strict=True))
    bounded = [name for name in program.vectors() if name not in free]
    trace = Linear(((name, name), sizes.get(name, 1) ** -2) for name in bounded)

    def padded(delta: float) -> Solution:
        return solve(replace(program, objective=program.objective + delta * trace), free, sizes)

    for margin in _MARGINS if bounded else _MARGINS[:1]:
        delta = margin * scale / max(solution.evaluate(trace), 1)
        found = padded(delta)
        if (cost := found.value - solution.value) > 3 * margin * scale:
            found = padded(delta * margin * scale / cost)
        yield found.multipliers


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
