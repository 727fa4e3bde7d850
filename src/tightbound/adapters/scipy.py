"""The methods of `scipy.optimize.minimize`."""

import warnings
from collections.abc import Callable, Iterator
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.signature import Algorithm

_BY_VALUES = ("Nelder-Mead", "Powell", "COBYLA", "COBYQA")
_BY_HESSIANS = ("dogleg", "trust-ncg", "trust-exact", "trust-krylov")
_WITH_BOUNDS = (*_BY_VALUES, "L-BFGS-B", "TNC", "SLSQP", "trust-constr")
_METHODS = {
    name.lower(): name for name in ("CG", "BFGS", "Newton-CG", *_WITH_BOUNDS, *_BY_HESSIANS)
}

Ask = Callable[..., Any]  # ask(function, *arguments) has the run's own thread make the call


def from_scipy(method: str, /, **options: Any) -> Algorithm:
    """A method for functions, from its name in `scipy.optimize.minimize`: `from_scipy("CG")`.

    A step is one iteration, as SciPy's `callback` counts them. Once SciPy stops, its result is
    the output. A box becomes `bounds`; any other set is refused.

    Args:
        method: its name.
        options: SciPy's `options`, such as `gtol=0`.

    >>> from tightbound import AtMost, Theorem, check
    >>> from tightbound.problems import SmoothConvex, first, gap
    >>> claim = Theorem(
    ...     "descends", given=SmoothConvex(1, 1), algorithm=from_scipy("Nelder-Mead"),
    ...     at={"T": 1, "d": 1}, claim=AtMost(gap, gap.of(first)), budget=0.05,
    ... )
    >>> print(check(claim, effort="quick").verdict)
    upheld
    """
    from scipy.optimize import OptimizeWarning, minimize

    if not isinstance(method, str) or method.lower() not in _METHODS:
        raise unknown("method of scipy.optimize.minimize", method, _METHODS.values())
    name = _METHODS[method.lower()]

    def solve(value: Any, grad: Any, hessian: Any, x: Array, **more: Any) -> Array:
        jac, hess = None if name in _BY_VALUES else grad, hessian if name in _BY_HESSIANS else None
        return minimize(value, x, method=name, jac=jac, hess=hess, options=dict(options), **more).x

    with warnings.catch_warnings():  # SciPy only warns of an option that it ignores
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "Unknown solver options", OptimizeWarning)
        try:
            solve(lambda x: x @ x / 2, lambda x: x, lambda x: np.eye(1), np.ones(1))
        except (OptimizeWarning, ValueError, TypeError) as error:
            raise ClaimError(
                f"{name}: {error}; see scipy.optimize.show_options('minimize', {name!r})"
            ) from None

    def iterate(f: Any, x: Array) -> Iterator[Array]:
        if not hasattr(f, "bounds"):
            raise ClaimError(
                "from_scipy needs one fixed function; use a class such as Smooth(L, R)"
            )
        if np.ndim(x) != 1:
            raise ClaimError("SciPy minimises over vectors; give the class without Matrices")
        ends = f.bounds()
        if ends is not None and name not in _WITH_BOUNDS:
            raise ClaimError(f"{name} would ignore the box; use one of: {', '.join(_WITH_BOUNDS)}")
        bounds = None if ends is None else list(zip(*ends, strict=True))
        last = start = np.array(x, float)

        def work(ask: Ask) -> None:
            def report(point: Array, *state: Any) -> None:
                nonlocal last
                last = np.array(point)
                ask(None, last.copy())

            value, grad, hessian = (partial(ask, each) for each in (f, f.grad, f.hessian))
            result = solve(value, grad, hessian, start.copy(), bounds=bounds, callback=report)
            if not np.array_equal(result, last):
                report(result)

        yield from _stepwise(work)

    fixed = ", ".join(f"{k}={v!r}" for k, v in options.items())
    iterate.__name__, iterate.__doc__ = name, f"SciPy's {name}" + f"({fixed})" * bool(fixed)
    return iterate


class _Abandoned(BaseException):
    """The run has taken all its steps."""


def _stepwise(work: Callable[[Ask], None]) -> Iterator[Array]:
    """Makes a generator of code that reports by a callback: `ask(None, x)` yields x.

    The code runs in a thread, which waits whenever this one runs.
    """
    questions, answers = SimpleQueue[Any](), SimpleQueue[Any]()

    def ask(function: Any, *arguments: Any) -> Any:
        questions.put((function, arguments))
        if (answer := answers.get()) is _Abandoned:
            answers.put(_Abandoned)  # for code that asks again while it unwinds
            raise _Abandoned
        return answer

    def worker() -> None:
        try:
            work(ask)
            questions.put(None)
        except BaseException as error:
            questions.put(error)

    thread = Thread(target=copy_context().run, args=(worker,), daemon=True)
    thread.start()
    try:
        while (question := questions.get()) is not None:
            if isinstance(question, BaseException):
                raise question
            function, arguments = question
            if function is None:
                yield arguments[0]
            answers.put(None if function is None else function(*arguments))
    finally:
        answers.put(_Abandoned)
        thread.join()
