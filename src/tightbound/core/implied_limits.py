"""Solves side conditions for their symbols, so that the search draws from inside them.

By chance alone it would never meet an equality, and seldom a thin region.
"""

from collections.abc import Collection, Iterator, Sequence

import sympy

from tightbound.core.quantity import terms_of
from tightbound.core.ranges import limit_on

_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "=="}


def implied_limits(
    where: Sequence[sympy.Basic], symbols: Collection[sympy.Symbol], stated: Sequence[sympy.Basic]
) -> Iterator[sympy.Rel]:
    """Conditions with one real symbol alone on the left, each implied by one of `where`.

    >>> p, q = sympy.symbols("p q", positive=True)
    >>> list(implied_limits([sympy.Eq(p + 2 * q, 1)], [p, q], []))
    [Eq(p, 1 - 2*q), Eq(q, 1/2 - p/2)]
    """
    among_symbols = [
        condition
        for condition in where
        if isinstance(condition, sympy.Rel)
        and condition.rel_op in _FLIPPED
        and terms_of(condition) <= set(symbols)
    ]
    if not among_symbols:
        return
    signed = {s: sympy.Dummy(positive=True) for s in symbols if _is_kept_positive(s, stated)}
    back = {dummy: symbol for symbol, dummy in signed.items()}
    for condition in among_symbols:
        difference = (condition.lhs - condition.rhs).xreplace(signed)
        for symbol in symbols:
            if symbol.is_integer or limit_on(symbol.name, condition) is not None:
                continue
            unknown = signed.get(symbol, symbol)
            for relation, end in _solved(unknown, difference, condition.rel_op, sympy.S.Zero):
                yield sympy.Rel(symbol, end.xreplace(back), relation, evaluate=False)


def _is_kept_positive(symbol: sympy.Symbol, stated: Sequence[sympy.Basic]) -> bool:
    limits = (limit_on(symbol.name, condition) for condition in stated)
    return any(
        limit.rhs.is_positive or (limit.rel_op == ">" and limit.rhs.is_nonnegative)
        for limit in limits
        if limit is not None and limit.rel_op in (">", ">=", "==")
    )


def _solved(
    x: sympy.Symbol, side: sympy.Expr, relation: str, other: sympy.Expr
) -> Iterator[tuple[str, sympy.Expr]]:
    """Undo the operations around x one by one. `sympy.solve` may not return, and this does."""
    if side.count(x) > 1:
        side = sympy.collect(sympy.expand_mul(side), x)
    if side.count(x) != 1:
        return
    if side == x:
        yield relation, other
    elif side.is_Add:
        rest, side = side.as_independent(x, as_Add=True)
        yield from _solved(x, side, relation, other - rest)
    elif side.is_Mul:
        rest, side = side.as_independent(x, as_Add=False)
        if rest.is_positive or rest.is_negative:
            relation = relation if rest.is_positive else _FLIPPED[relation]
            yield from _solved(x, side, relation, other / rest)
        elif relation == "==":
            yield from _solved(x, side, relation, other / rest)
    elif isinstance(side, sympy.Abs) and relation in ("<", "<="):
        yield from _solved(x, side.args[0], relation, other)
        yield from _solved(x, side.args[0], _FLIPPED[relation], -other)
    elif side.is_Pow and side.exp.is_number and side.base.is_positive:
        relation = relation if side.exp > 0 else _FLIPPED[relation]
        if side.exp > 0 or other.is_positive or relation in ("==", ">", ">="):
            yield from _solved(x, side.base, relation, sympy.Max(other, 0) ** (1 / side.exp))
    elif isinstance(side, sympy.log):
        yield from _solved(x, side.args[0], relation, sympy.exp(other))
