"""Checks multipliers in exact arithmetic. With `program`, this is all that a certificate trusts."""

import math
from collections.abc import Mapping
from fractions import Fraction

from tightbound.pep.forms import ONE, Linear, Program, combination, is_product

_DIGITS = 24


class RejectedError(Exception):
    """A certificate does not prove what it states. The message says where it fails."""


def proved_bound(program: Program, multipliers: Mapping[str, Fraction]) -> Fraction:
    """The upper bound on the objective that the multipliers prove.

    Where every constraint is ≤ 0, the objective is at most objective − Σ multiplier · constraint.
    If no scalar is left in that, and its products are minus a sum of squares, it is at most its
    constant term.
    """
    for name, multiplier in multipliers.items():
        if name not in program.constraints:
            raise RejectedError(f"{name!r:.40} is not an inequality of this problem")
        if multiplier < 0 and name not in program.equalities:
            raise RejectedError(f"the multiplier of {name} is negative")
    rest = program.expanded(remainder(program, multipliers))
    for key, weight in rest:
        if not isinstance(weight, Fraction | int):
            raise TypeError(f"the weight of {key} is not exact")
        if key != ONE and not is_product(key):
            raise RejectedError(f"the terms in {key} do not cancel")
    names = sorted({name for key, _ in rest for name in key})
    matrix = [
        [Fraction(-rest[min(a, b), max(a, b)], 1 if a == b else 2) for a in names] for b in names
    ]
    if not is_positive_semidefinite(matrix):
        raise RejectedError("what is left of the inner products is not a sum of squares")
    return Fraction(rest[ONE])


def remainder(program: Program, multipliers: Mapping[str, Fraction]) -> Linear:
    weighted = ((-weight, program.constraints[name]) for name, weight in multipliers.items())
    return combination([(1, program.objective), *weighted])


def is_positive_semidefinite(matrix: list[list[Fraction]]) -> bool:
    """Decided exactly, for a symmetric matrix."""
    size = len(matrix)
    largest = max((abs(entry) for row in matrix for entry in row), default=0)
    if not largest:
        return True
    # Short integers are far quicker. Rounding each entry by under 1 moves an eigenvalue by under
    # `size`, so if they pass with that taken off the diagonal, the matrix passes.
    scale = math.ceil(10**_DIGITS / largest)
    rounded = [
        [math.floor(scale * entry) - size * (i == j) for j, entry in enumerate(row)]
        for i, row in enumerate(matrix)
    ]
    if _pivots_are_nonnegative(rounded):
        return True
    scale = math.lcm(*(entry.denominator for row in matrix for entry in row))
    return _pivots_are_nonnegative([[int(scale * entry) for entry in row] for row in matrix])


def _pivots_are_nonnegative(rows: list[list[int]]) -> bool:
    """LDLᵀ by Bareiss's elimination, whose divisions leave no remainder."""
    before, rows = 1, [row[i:] for i, row in enumerate(rows)]  # from the diagonal on
    while rows:
        (pivot, *top), *rows = rows
        if pivot < 0 or (pivot == 0 and any(top)):
            return False
        if pivot == 0:
            continue
        rows = [
            [(pivot * a - top[i] * b) // before for a, b in zip(row, top[i:], strict=True)]
            for i, row in enumerate(rows)
        ]
        before = pivot
    return True
