"""Catches Python's tests of a symbol. SymPy answers `k == 2` and `if k % 2` without knowing k."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import sympy

from tightbound.core.errors import ClaimError

_LIBRARIES = {"sympy", "tightbound", *sys.stdlib_module_names}
_TESTS = ("__eq__", "__ne__", "__bool__", "__hash__")  # the last for a look into a set or dict


@contextmanager
def no_branch_on(symbols: set[sympy.Symbol], reason: str) -> Iterator[None]:
    """Meanwhile such a test in a user's code raises a `ClaimError`."""

    def guarded(test: Callable[..., Any]) -> Callable[..., Any]:
        def method(expression: sympy.Expr, *others: object) -> Any:
            caller = str(sys._getframe(1).f_globals.get("__name__")).partition(".")[0]
            if caller not in _LIBRARIES and expression.has_free(*symbols):
                raise ClaimError(reason)
            return test(expression, *others)

        return method

    with ExitStack() as stack:
        for name in _TESTS:
            own = vars(sympy.Expr).get(name)
            setattr(sympy.Expr, name, guarded(getattr(sympy.Expr, name, lambda expression: True)))
            if own:
                stack.callback(setattr, sympy.Expr, name, own)
            else:
                stack.callback(delattr, sympy.Expr, name)
        try:
            yield
        except TypeError as error:  # SymPy's own refusal of `if k > 5`
            if "truth value" in str(error):
                raise ClaimError(reason) from None
            raise
