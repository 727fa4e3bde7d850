"""Evaluates SymPy expressions on a run, in any arithmetic, with their rounding error."""

import operator
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
import sympy

from tightbound.core import arithmetic
from tightbound.core.arithmetic import FLOAT, Arithmetic, Array, as_float
from tightbound.core.errors import ClaimError
from tightbound.core.own_quantity import BLURS, read_own, rounding_of
from tightbound.core.quantity import Declared, Operator, Quantity, depends_on_run
from tightbound.core.rounded import Rounded, add, multiply, spread
from tightbound.core.run import Run

_PLAIN = (np.ndarray, np.float64)


class Scope:
    """The values of names, and the run that quantities are read from."""

    blurs = BLURS

    def __init__(
        self,
        at: Mapping[str, Array],
        arithmetic: Arithmetic = FLOAT,
        run: Run | None = None,
        scrutiny: int = 0,
    ) -> None:
        self.at, self.arithmetic = at, arithmetic
        self.scrutiny = scrutiny  # how hard to look for jumps in a user's quantities
        self.tied: set[str] = set()  # the counts that rounding decides
        self.run: Any = run
        self.eps = 2 * arithmetic.eps
        self.allowance = run.allowance if run else self.eps
        self._known: dict[sympy.Basic, Rounded] = {}
        self._past: dict[int, Scope] = {}  # by step. All outcomes of the last step share it.

    def binding(self, names: Mapping[str, Array]) -> "Scope":
        return self._beside({**self.at, **names}, self.run)

    def scrutinised(self, scrutiny: int) -> "Scope":
        return Scope(self.at, self.arithmetic, self.run, scrutiny)

    def _beside(self, at: Mapping[str, Array], run: Run) -> "Scope":
        scope = Scope(at, self.arithmetic, run, self.scrutiny)
        scope.tied, scope._past = self.tied, self._past
        return scope

    def earlier(self, steps: int) -> "Scope":
        """The scope as it stood `steps` steps ago."""
        if steps > self.run.steps:
            raise ClaimError("previous(...) needs at least one step; let T start higher")
        step = self.run.steps - steps
        if step in self._past:
            return self._past[step]
        scope = self._beside((run := self.run.upto(step)).at, run)
        if steps and run.setup.past is not None:
            self._past[step] = scope
        return scope

    def exact(self, integer: int) -> Rounded:
        return Rounded(self.arithmetic.ratio(integer, 1), 0.0)

    def value(self, expression: sympy.Basic) -> Array:
        """The value of `evaluate`, which for plain algebra needs no work on the error."""
        if type(expression) is sympy.Symbol and type(self.at[expression.name]) in _PLAIN:
            return self.at[expression.name]
        if expression.is_Rational:
            return _rational(self, expression).value
        if expression.is_Add or expression.is_Mul:
            join = operator.add if expression.is_Add else operator.mul
            return reduce(join, map(self.value, expression.args))
        if expression.is_Pow:
            return arithmetic.power(*map(self.value, expression.args))
        return self.evaluate(expression).value

    def evaluate(self, expression: sympy.Basic) -> Rounded:
        known = self._known.get(expression)
        if known is None:
            known = self._known[expression] = self._compute(expression)
        return known

    def declared(self, given: Declared) -> Array:
        """A quantity's size, or one of its limits, on this run."""
        if not isinstance(given, sympy.Expr):
            return as_float(given(self.run))
        for missing in (symbol for symbol in given.free_symbols if symbol.name not in self.run.at):
            raise ClaimError(
                f"a quantity's size or limit, {given}, uses {missing}, "
                "which is not a symbol of the statement"
            )
        return as_float(self.binding(self.run.at).value(given))

    def _compute(self, expression: sympy.Basic) -> Rounded:
        kind: type = type(expression)
        return _rule_for(kind)(self, expression)

    def holds(self, condition: sympy.Basic, *, within_rounding: bool = False) -> Array:
        """Whether a condition is met; `within_rounding` gives a closed boundary the benefit."""
        if isinstance(condition, sympy.Rel):
            return self._relation_holds(condition, within_rounding)
        if condition in (sympy.true, sympy.false):
            return np.bool_(bool(condition))
        if isinstance(condition, sympy.And | sympy.Or):
            join = np.logical_and if isinstance(condition, sympy.And) else np.logical_or
            parts = (self.holds(c, within_rounding=within_rounding) for c in condition.args)
            return reduce(join, parts)
        if isinstance(condition, sympy.Not):
            return np.logical_not(self.holds(condition.args[0]))
        return self.holds(condition.to_nnf(), within_rounding=within_rounding)

    def gave_nan(self) -> Array:
        return self.run.gave_nan()

    def is_tied(self, condition: sympy.Basic) -> Array:
        """Whether rounding may have decided a comparison in it that reads the run."""
        tied: Array = np.False_
        for relation in filter(depends_on_run, condition.atoms(sympy.Rel)):
            left, right = self.evaluate(relation.lhs), self.evaluate(relation.rhs)
            apart, error = abs(as_float(left.value - right.value)), left.error + right.error
            # Counts, and numbers that were copied, are equal without any luck.
            tied = tied | ((apart < error) & ((apart > 0) | np.isinf(error)))
        return tied

    def _relation_holds(self, relation: sympy.Rel, within_rounding: bool) -> Array:
        kind, left, right = relation.rel_op, self.value(relation.lhs), self.value(relation.rhs)
        excess = as_float(right - left if kind[0] == ">" else left - right)
        if kind in ("<", ">"):
            return excess < 0
        if kind in ("<=", ">=") and (not within_rounding or (excess <= 0).all()):
            return excess <= 0
        error = self.evaluate(relation.lhs).error + self.evaluate(relation.rhs).error
        if kind in ("==", "!="):
            return abs(excess) <= error if kind == "==" else abs(excess) > error
        return excess <= error


Rule = Callable[[Scope, Any], Rounded]


def _symbol(scope: Scope, symbol: sympy.Symbol) -> Rounded:
    value = scope.at[symbol.name]
    if isinstance(value, Rounded):
        return value
    if isinstance(value, int):
        return scope.exact(value)
    return Rounded(value, scope.eps * abs(as_float(value)))


def _quantity(scope: Scope, quantity: Quantity) -> Rounded:
    run, error = scope.run, 0.0
    if quantity.batched and (
        not quantity.is_own or run.setup.batch or scope.arithmetic is not FLOAT
    ):
        value = quantity.compute(run)
    else:
        value = read_own(quantity, run)
        error, is_tied = rounding_of(quantity, run, value, scope.scrutiny, scope.blurs)
        scope.tied |= {quantity.name} if is_tied else set()
    if not arithmetic.is_exact(value):
        value = scope.arithmetic.convert(value) if _is_whole(value) else as_float(value)
    size = abs(as_float(value))
    if quantity.size is not None:
        size = size + scope.declared(quantity.size)
    return Rounded(value, error + scope.allowance * size)


def _is_whole(value: Array) -> bool:
    return np.asarray(value).dtype.kind in "biu"


def _rational(scope: Scope, number: sympy.Rational) -> Rounded:
    return _quotient(scope.arithmetic.ratio, number.p, number.q, scope.eps)


@lru_cache(maxsize=1024)
def _quotient(ratio: Callable[[int, int], Array], p: int, q: int, eps: float) -> Rounded:
    try:
        value = ratio(p, q)
    except OverflowError:
        value = np.float64(np.inf if p > 0 else -np.inf)
    return Rounded(value, 0.0 if q == 1 else eps * abs(as_float(value)))


def _constant(scope: Scope, constant: sympy.Expr) -> Rounded:
    if not constant.is_finite:
        return Rounded(np.float64(constant if constant.is_extended_real else np.nan), 0.0)
    if scope.arithmetic is arithmetic.RATIONAL:
        raise arithmetic.NotRationalError(str(constant))
    return _rational(scope, sympy.Rational(constant.evalf(_digits(scope) + 5)))


def _digits(scope: Scope) -> int:
    return round(-float(np.log10(scope.arithmetic.eps)))


def _fold(combine: Callable[[Rounded, Rounded, float], Rounded]) -> Rule:
    return lambda scope, e: reduce(
        lambda a, b: combine(a, b, scope.eps), map(scope.evaluate, e.args)
    )


def _extreme(pick: Callable[[Array, Array], Array]) -> Rule:
    def combine(a: Rounded, b: Rounded, eps: float) -> Rounded:
        value = pick(a.value, b.value)
        # An argument that loses by more than its error does not blur the winner.
        doubts = (side.error - abs(as_float(side.value - value)) for side in (a, b))
        return Rounded(value, np.fmax(np.fmax(*doubts), 0.0))

    return _fold(combine)


def _function(function: Callable[[Array], Array]) -> Rule:
    def rule(scope: Scope, call: sympy.Expr) -> Rounded:
        argument = scope.evaluate(call.args[0])
        value = function(argument.value)
        return Rounded(value, spread(function, argument, value) + scope.eps * abs(as_float(value)))

    return rule


def _power(scope: Scope, expression: sympy.Pow) -> Rounded:
    base, exponent = map(scope.evaluate, expression.args)
    value, degree = arithmetic.power(base.value, exponent.value), as_float(exponent.value)
    error = spread(lambda b: b**degree, base, value)
    if not expression.exp.is_Rational:
        error = error + spread(lambda e: as_float(base.value) ** e, exponent, value)
    return Rounded(value, error + scope.eps * abs(as_float(value)))


def _whole(direction: int) -> Rule:
    def rule(scope: Scope, call: sympy.Expr) -> Rounded:
        # Within rounding of a whole number is that number: floor(0.3 / 0.1) is 3.
        value, error = scope.evaluate(call.args[0])
        nearest = arithmetic.floor((2 * value + 1) / 2)
        rounded = direction * arithmetic.floor(direction * value)
        is_near = abs(as_float(value - nearest)) <= error
        # What a run computed may lie on either side of it.
        jump = is_near * (error > 0) * (1 + error) if depends_on_run(call) else 0.0
        return Rounded(np.where(is_near, nearest, rounded)[()], jump)

    return rule


def _piecewise(scope: Scope, expression: sympy.Piecewise) -> Rounded:
    value: Array = np.nan
    error: Array = 0.0
    for branch, condition in reversed(expression.args):
        taken, piece = scope.holds(condition, within_rounding=True), scope.evaluate(branch)
        jump = abs(as_float(piece.value - value)) + piece.error + error
        value, error = np.where(taken, piece.value, value), np.where(taken, piece.error, error)
        error = np.where(scope.is_tied(condition), np.fmax(jump, error), error)
    return Rounded(value[()], error[()])


def _series(combine: Callable[[Rounded, Rounded, float], Rounded], empty: int) -> Rule:
    def rule(scope: Scope, series: sympy.Sum) -> Rounded:
        *inner, (index, first, last) = series.limits
        term = series.func(series.function, *inner) if inner else series.function
        if first.is_infinite or last.is_infinite:
            raise ClaimError(f"{series} has no end; write its closed form, or stop it at T")
        result = scope.exact(empty)
        for k in range(round(float(scope.value(first))), round(float(scope.value(last))) + 1):
            result = combine(result, scope.binding({index.name: k}).evaluate(term), scope.eps)
        return result

    return rule


def _matrix(scope: Scope, matrix: sympy.ImmutableMatrix) -> Rounded:
    batch = np.zeros(scope.run.setup.batch if scope.run else ())
    *sides, _ = np.broadcast_arrays(*(s for entry in matrix for s in scope.evaluate(entry)), batch)
    return Rounded(np.array(sides[::2]), np.array(sides[1::2]))


def _special(scope: Scope, call: sympy.Expr) -> Rounded:
    """Any other SymPy function, one number at a time."""
    if scope.arithmetic is arithmetic.RATIONAL:
        raise arithmetic.NotRationalError(str(call.func))
    arguments = [scope.evaluate(argument) for argument in call.args]

    def apply(*values: Array) -> Array:
        each = np.frompyfunc(lambda *v: _call(call.func, _digits(scope), *v), len(values), 1)
        return as_float(each(*values)) if scope.arithmetic is FLOAT else each(*values)

    value = apply(*(argument.value for argument in arguments))
    above, below = (apply(*(a.value + sign * a.error for a in arguments)) for sign in (1, -1))
    error = 2 * np.fmax(np.fmax(abs(as_float(above - value)), abs(as_float(below - value))), 0.0)
    return Rounded(value, error + scope.eps * abs(as_float(value)))


def _call(function: Any, digits: int, *values: Any) -> Any:
    if not np.isfinite(as_float(values)).all():
        return np.nan
    exact = [int(v) if v == int(v) and abs(v) < 1e4 else sympy.Float(v, digits) for v in values]
    result = sympy.N(function(*exact), digits)
    if not result.is_real:
        return np.nan
    context = getattr(values[0], "context", None)
    return context.convert(result) if context else float(result)


_RULES: dict[type, Rule] = {
    Quantity: _quantity,
    Operator: lambda scope, call: call.compute(scope),
    sympy.Symbol: _symbol,
    sympy.Rational: _rational,
    sympy.Float: lambda scope, number: _rational(scope, sympy.Rational(number)),
    sympy.AtomicExpr: _constant,
    sympy.Add: _fold(add),
    sympy.Mul: _fold(multiply),
    sympy.Pow: _power,
    sympy.Max: _extreme(np.maximum),
    sympy.Min: _extreme(np.minimum),
    sympy.Abs: _function(abs),
    sympy.exp: _function(arithmetic.exp),
    sympy.log: _function(arithmetic.log),
    sympy.sin: _function(arithmetic.sin),
    sympy.cos: _function(arithmetic.cos),
    sympy.tanh: _function(arithmetic.tanh),
    sympy.floor: _whole(1),
    sympy.ceiling: _whole(-1),
    sympy.Piecewise: _piecewise,
    sympy.Sum: _series(add, 0),
    sympy.Product: _series(multiply, 1),
    sympy.ImmutableMatrix: _matrix,
    sympy.Derivative: lambda scope, derivative: scope.evaluate(derivative.doit()),
    sympy.UnevaluatedExpr: lambda scope, held: scope.evaluate(held.args[0]),
    sympy.Function: _special,
}


@cache
def _rule_for(kind: type) -> Rule:
    for ancestor in kind.__mro__:
        if ancestor in _RULES:
            return _RULES[ancestor]
    raise ClaimError(f"cannot evaluate SymPy's {kind.__name__}; write the expression without it")
