"""How a formula behaves as one of its symbols grows."""

import sympy

from tightbound.results.comparison import Growth

_NO_ANSWER = (NotImplementedError, ValueError, TypeError, sympy.PoleError)


def growth(formula: sympy.Expr, x: sympy.Symbol, *, geometric: bool = False) -> Growth | None:
    """None where the formula has other symbols, or follows no such law.

    >>> x = sympy.Symbol("x")
    >>> growth(3 + sympy.sqrt(x * sympy.log(x)), x)
    Growth(exponent=0.5, logs=0.5)
    >>> growth(x * sympy.exp(-x / 4), x, geometric=True)
    Growth(exponent=-0.25, logs=0.0)
    """
    if formula.free_symbols - {x}:
        return None
    large = sympy.Dummy(positive=True)
    formula = formula.xreplace({x: large})
    if not geometric and (found := _of_leading_term(formula, large)):
        return found

    def power_of(scale: sympy.Expr, within: sympy.Expr) -> sympy.Expr | None:
        try:
            power = sympy.limit(sympy.log(within) / sympy.log(scale), large, sympy.oo)
        except _NO_ANSWER:
            return None
        return power if power.is_comparable and power.is_finite else None

    if geometric:
        exponent, logs = power_of(sympy.exp(large), formula), sympy.S.Zero
    else:
        exponent = power_of(large, formula)
        logs = None if exponent is None else power_of(sympy.log(large), formula / large**exponent)
    if exponent is None or logs is None:
        return None
    return Growth(exponent=float(exponent), logs=float(logs))


def _of_leading_term(formula: sympy.Expr, x: sympy.Symbol) -> Growth | None:
    """Twenty times faster than limits, but only for formulas of powers and logarithms."""
    log_x = sympy.Dummy(positive=True)
    try:
        factor, exponent = formula.xreplace({x: 1 / x}).leadterm(x, logx=-log_x)
        constant, logs = factor.xreplace({log_x: 1 / x}).leadterm(x)
    except _NO_ANSWER:
        return None
    is_plain = all(part.is_comparable and part.is_finite for part in (constant, exponent, logs))
    return Growth(exponent=float(-exponent), logs=float(-logs)) if is_plain and constant else None
