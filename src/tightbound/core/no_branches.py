"""Calls a user's rule on symbols. SymPy answers `k == 2` or `if k % 2` without knowing k."""

import dis
import sys
from collections.abc import Callable
from contextlib import ExitStack
from itertools import product
from types import FrameType
from typing import Any

import sympy

from tightbound.core.blame import is_users_module
from tightbound.core.errors import ClaimError

Rule = Callable[[sympy.Expr, sympy.Expr], sympy.Expr]

_LIBRARIES = {"sympy", "tightbound", *sys.stdlib_module_names}
_TESTS = ("__eq__", "__ne__", "__bool__", "__hash__", "__getattribute__")


def formula_of(rule: Rule, before: sympy.Symbol, k: sympy.Symbol, name: str) -> sympy.Expr:
    """What the rule gives on the symbols. It is refused if it tests them."""
    refusal = ClaimError(
        f"the rule of {name} tests its arguments in Python; "
        "write its cases as Piecewise((..., Eq(k, 2)), (..., True))"
    )

    def guarded(kind: type, test: str) -> Callable[..., Any]:
        plain: Callable[..., Any] = getattr(kind, test, lambda expression: True)

        def method(expression: sympy.Basic, *others: Any) -> Any:
            answer = plain(expression, *others)
            is_blind = _is_blind(sys._getframe(1), test, others, answer)
            if is_blind and expression.has_free(before, k):
                raise refusal
            return answer

        return method

    with ExitStack() as stack:
        for kind, test in product((sympy.Expr, sympy.Rel), _TESTS):
            own = vars(kind).get(test)
            setattr(kind, test, guarded(kind, test))
            stack.callback(*((setattr, kind, test, own) if own else (delattr, kind, test)))
        try:
            return sympy.sympify(rule(before, k))
        except TypeError as error:
            if "truth value" in str(error):  # SymPy's own refusal of `if k > 5`
                raise refusal from None
            raise


def _is_blind(caller: FrameType, test: str, others: tuple[Any, ...], answer: object) -> bool:
    """Whether a user's code got an answer that a number might not have given."""
    module, code = str(caller.f_globals.get("__name__")), caller.f_code
    if not is_users_module(module, _LIBRARIES):
        return False
    if test == "__getattribute__":  # `k.is_even` is None
        return others == ("equals",) or (others[0].startswith("is_") and answer is None)
    if test == "__hash__":  # where it looks into a set or a dict, and not where it makes one
        return dis.opname[code.co_code[caller.f_lasti]] == "CONTAINS_OP" or "get" in code.co_names
    return True
