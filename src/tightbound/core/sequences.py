"""Sequences that are left to the search: step schedules, and rules for breaking ties."""

from collections.abc import Iterable

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Operator, terms_of
from tightbound.core.rounded import Rounded
from tightbound.core.scope import Scope


class FreeSequence(Operator):
    ends: tuple[float, float]
    is_whole: bool
    is_decreasing: bool

    @classmethod
    def key(cls) -> str:
        return f"{cls.__name__}(1), {cls.__name__}(2), …"

    @classmethod
    def drawn(cls, draw: Draw) -> Array:
        """A term for each step, and one more, since a method may ask ahead."""
        (low, high), count = cls.ends, draw.steps + 1
        if cls.is_whole:
            terms = draw.integers(cls.key(), int(low), int(high), count, simplest=int(low))
        else:
            terms = draw.uniform(cls.key(), low, high, count, simplest=high)
        return np.minimum.accumulate(terms) if cls.is_decreasing else terms

    def compute(self, scope: Scope) -> Rounded:
        terms = scope.at[self.key()]
        index = np.rint(as_float(scope.value(self.args[0]))).astype(int).clip(1, len(terms))
        # An array of indices is the steps of a schedule, on an axis before the batch's.
        value = terms[index.ravel() - 1] if index.ndim else terms[index - 1]
        return Rounded(value, scope.eps * abs(as_float(value)))


def any_sequence(
    name: str, low: float, high: float, *, whole: bool = False, decreasing: bool = False
) -> type[Operator]:
    """Any terms from `low` to `high`, one for each step. The search picks them with the instance.

    Call it on `t` in a parameter, and on a step number from 1 in a bound.

    Args:
        name: what a witness calls it.
        low, high: numbers, both included.
        whole: the terms are whole numbers, such as the index of the tied choice to take.
        decreasing: no term is above the one before.

    >>> from tightbound.symbols import L, t
    >>> any_sequence("h", 0, 2)(t) / L
    h(t)/L
    """
    try:
        ends = float(low), float(high)
    except (TypeError, ValueError):
        ends = np.nan, np.nan
    if not -np.inf < ends[0] <= ends[1] < np.inf or (whole and any(end % 1 for end in ends)):
        raise ClaimError(
            f"the ends of {name} must be {'whole ' * whole}numbers, the lower first; "
            "multiply its terms by any symbol, as in h(t)/L"
        )
    kind = "decreasing " * decreasing + "sequence" + " of whole numbers" * whole
    members = {
        "template": sympy.latex(sympy.Symbol(name)) + "_{%s}",
        "words": f"any {kind} from {ends[0]:g} to {ends[1]:g}",
        "ends": ends,
        "is_whole": whole,
        "is_decreasing": decreasing,
    }
    return type(name, (FreeSequence,), members)


def sequences_in(formulas: Iterable[object]) -> list[type[FreeSequence]]:
    terms = terms_of(*(formula for formula in formulas if isinstance(formula, sympy.Basic)))
    found = {type(term) for term in terms if isinstance(term, FreeSequence)}
    if len({sequence.__name__ for sequence in found}) < len(found):
        raise ClaimError("two sequences have one name; give each its own")
    return sorted(found, key=lambda sequence: sequence.__name__)
