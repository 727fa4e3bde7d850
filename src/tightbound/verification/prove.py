"""Proves claims about symbols alone with SymPy."""

import sympy

from tightbound.core.claims import AtLeast, Equal
from tightbound.core.quantity import Operator, Quantity
from tightbound.core.theorem import Theorem
from tightbound.verification.definedness import is_defined


def is_about_symbols(theorem: Theorem) -> bool:
    """Whether it claims for all values of its symbols something that no run has a part in."""
    sides = (theorem.claim.measure, theorem.claim.bound)
    if theorem.exists or theorem.algorithm or theorem.holds.sense == "with probability":
        return False
    return not any(side.has(Quantity, Operator) for side in sides)


def prove(theorem: Theorem) -> str | None:
    """How a claim about symbols was proved for all their values; None if it was not."""
    claim = theorem.claim
    if not is_defined(theorem):
        return None
    slack = sympy.simplify((claim.bound.doit() - claim.measure.doit()).doit().expand())
    if slack.is_Matrix:
        entries = [] if getattr(slack, "is_ZeroMatrix", False) else getattr(slack, "flat", None)
        if entries is None:
            return None
        entries = entries() if callable(entries) else entries
    else:
        entries = [slack]
    if all(entry == 0 for entry in entries):
        return "SymPy reduces the difference of the two sides to zero"
    sign = -1 if isinstance(claim, AtLeast) else 1
    if not isinstance(claim, Equal) and all(sympy.factor(sign * e).is_nonnegative for e in entries):
        return f"SymPy shows that the slack, {sympy.factor(sign * slack)}, is never negative"
    return None
