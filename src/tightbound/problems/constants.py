"""What a problem class declares: its constants, its options and its vocabulary."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import sympy

from tightbound.core.errors import ClaimError, unknown
from tightbound.core.expressions import expression
from tightbound.core.quantity import Quantity


def positive(constants: Iterable[sympy.Expr]) -> list[sympy.Basic]:
    """The conditions that they are positive, for those not known to be."""
    return [sympy.Gt(c, 0, evaluate=False) for c in constants if not c.is_positive]


def check_count(count: sympy.Expr, what: str) -> None:
    if not (count.is_integer and count.is_positive):
        raise ClaimError(f"{what} must be a positive whole number, not {count}")


def whole(value: object, what: str) -> sympy.Expr:
    """A constant that counts something, and may be 0."""
    count = expression(value, what)
    if not (count.is_integer and count.is_nonnegative):
        raise ClaimError(
            f"{what} must be a whole number from 0, not {count}; "
            "declare a symbol with integer=True, nonnegative=True"
        )
    return count


def count_at(count: sympy.Expr, sizes: Mapping[str, int]) -> int:
    """Its value at these sizes. A symbol that they leave out is 1."""
    if count.is_Symbol:
        return sizes.get(count.name, 1)
    return int(count.xreplace({s: sizes.get(s.name, 1) for s in count.free_symbols}))


def chosen_names(kind: str, given: Sequence[str], valid: Collection[str]) -> list[str]:
    """One name, or a list with at least one."""
    names = [given] if isinstance(given, str) else list(given)
    for name in names or [""]:
        if name not in valid:
            raise unknown(kind, name, valid)
    return names


def vocabulary_of(*parts: Quantity | Mapping[str, Any], **others: Any) -> Mapping[str, Any]:
    """Quantities by their own names, other vocabularies, and any aliases or operators."""
    named = ({part.name: part} if isinstance(part, Quantity) else part for part in parts)
    return MappingProxyType({name: term for each in named for name, term in each.items()} | others)
