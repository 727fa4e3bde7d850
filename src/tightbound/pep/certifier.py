"""Turns a solver's multipliers into ones that pass the exact check."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from fractions import Fraction

from tightbound.core.estimation import UNBOUNDED, NoWorstCaseError
from tightbound.pep.checker import RejectedError, proved_bound, remainder
from tightbound.pep.forms import Key, Linear, Program, is_product
from tightbound.pep.solver import Solution, is_scalar, solve

_MARGINS = (5e-7, 4e-6, 1e-4, 1e-2)  # relative to the optimum, tried in turn
_SMALLEST = 1e-6  # what counts as the optimum when it is 0, or is lost in the solver's tolerance


def certify(program: Program, guess: Solution) -> tuple[Fraction, dict[str, Fraction]]:
    """A proved bound a little above the optimum, and its multipliers. The program is rational.

    The optimal multipliers leave a singular matrix, which rounding would make indefinite. Adding
    δ · trace(Gram) to the objective keeps δ · I in hand. `guess` only sets the scale of δ.
    """
    usable, free = _without_forced_zeros(program)
    bounded = [name for name in usable.vectors() if name not in free]
    trace = Linear(((name, name), guess.sizes.get(name, 1) ** -2) for name in bounded)
    optimum = guess.value if guess.sizes and guess.value > 0 else max(guess.value, _SMALLEST)
    for margin in _MARGINS:
        delta = margin / max(guess.evaluate(trace), 1)
        padded = (1 / optimum) * usable.objective + delta * trace
        solution = solve(Program(padded, usable.constraints), free, guess.sizes)
        rounded = {
            name: Fraction(f"{optimum * multiplier:.13e}")
            for name, multiplier in solution.multipliers.items()
            if multiplier > 0
        }
        multipliers = _balanced(usable, rounded, free)
        with suppress(RejectedError):
            return proved_bound(program, multipliers), multipliers
    raise NoWorstCaseError("the solver's multipliers do not pass the exact check")


def _without_forced_zeros(program: Program) -> tuple[Program, set[str]]:
    """Drop the constraints that no proof can use, and name the vectors that nothing bounds.

    A solver gives such a constraint a tiny multiplier, where the proof needs an exact zero.
    """
    constraints = dict(program.constraints)
    while True:
        usable = Program(program.objective, constraints)
        signs: dict[Key, set[bool]] = defaultdict(set)
        for form in (-1 * program.objective, *constraints.values()):
            for key, weight in form:
                signs[key].add(weight > 0)
        free = {name for name in usable.vectors() if True not in signs[name, name]}
        # Nothing can cancel a scalar that has one sign throughout.
        lopsided = {key for key in signs if len(signs[key]) == 1 and is_scalar(key, free)}
        if any(
            not is_product(key) or key[0] == key[1] for key in lopsided & {*program.objective.terms}
        ):
            raise NoWorstCaseError(UNBOUNDED)
        if all(lopsided.isdisjoint(form.terms) for form in constraints.values()):
            return usable, free
        constraints = {
            n: form for n, form in constraints.items() if lopsided.isdisjoint(form.terms)
        }


def _balanced(
    program: Program, multipliers: Mapping[str, Fraction], free: Collection[str]
) -> dict[str, Fraction]:
    """Adjust the largest multipliers so that the scalars cancel exactly: Gaussian elimination."""

    def scalars(form: Linear) -> Linear:
        return Linear((key, Fraction(weight)) for key, weight in form if is_scalar(key, free))

    residual, correction = scalars(remainder(program, multipliers)), Linear()
    pivots: list[tuple[Key, Linear, Linear]] = []  # each with the multipliers that make it
    for name in sorted(multipliers, key=lambda name: -float(multipliers[name])):
        if not residual:
            break
        column, recipe = scalars(program.constraints[name]), Linear.of(name)
        for key, pivot, its_recipe in pivots:
            if factor := column[key] / pivot[key]:
                column, recipe = column - factor * pivot, recipe - factor * its_recipe
        if column:
            key = max(column.terms, key=lambda key: abs(column[key]))
            pivots.append((key, column, recipe))
            factor = residual[key] / column[key]
            residual, correction = residual - factor * column, correction + factor * recipe
    return {name: multiplier + correction[name] for name, multiplier in multipliers.items()}
