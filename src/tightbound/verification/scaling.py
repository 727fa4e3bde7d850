"""Shows by dimensional analysis that what holds at one L and R holds at all of them.

The unmodified code runs on numbers that carry their degree in each scale. If it only ever adds and
compares numbers of one degree, then rescaling the instance rescales the whole run.
"""

import copy
import math
import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import EPS, Arithmetic, Array
from tightbound.core.quantity import terms_of
from tightbound.core.run import built_in, yields_steps
from tightbound.core.scope import Scope
from tightbound.core.signature import as_expected
from tightbound.core.theorem import Theorem
from tightbound.verification.limits.affine_form import guarded
from tightbound.verification.limits.invariant_set import copied, while_guarded
from tightbound.verification.search.space import Space
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.own_classes import is_own
from tightbound.verification.trials.runner import Runner
from tightbound.verification.trials.watch import Overtime, watched

Degree = Mapping[str, float]


def _binary(method: Callable[["Scaled", "Scaled"], Any]) -> Callable[[Any, Any], Any]:
    def apply(self: "Scaled", other: Any) -> Any:
        if isinstance(other, Real | np.bool_):
            other = Scaled(float(other))
        return method(self, other) if isinstance(other, Scaled) else NotImplemented

    return apply


def _shared(a: "Scaled", b: "Scaled") -> Degree:
    """A plain 0 or infinity is the same at every scale."""
    degrees = [n.degree for n in (a, b) if n.degree or 0 < abs(n.value) < math.inf] or [{}]
    if degrees[0] != degrees[-1]:
        raise TypeError("it adds or compares numbers that scale differently")
    return degrees[0]


def _sum(sign: int) -> Callable[["Scaled", "Scaled"], "Scaled"]:
    return lambda a, b: Scaled(a.value + sign * b.value, _shared(a, b))


def _product(a: "Scaled", b: "Scaled") -> "Scaled":
    degree = {k: a.degree.get(k, 0) + b.degree.get(k, 0) for k in {*a.degree, *b.degree}}
    return Scaled(a.value * b.value, degree)


def _power(base: "Scaled", exponent: "Scaled") -> "Scaled":
    power = exponent.plain()
    return Scaled(base.value**power, {name: power * d for name, d in base.degree.items()})


def _comparison(relation: Callable[[float, float], bool]) -> Callable[[Any, Any], Any]:
    return _binary(lambda a, b: bool(relation((a - b).value, 0)))


def _function(function: Callable[[float], float]) -> Callable[["Scaled"], "Scaled"]:
    return lambda number: Scaled(function(number.plain()))


class Scaled:
    """A float, times each scale to the power that `degree` gives it."""

    def __init__(self, value: float, degree: Degree | None = None) -> None:
        self.value = np.float64(value)
        self.degree = {k: round(d, 9) for k, d in (degree or {}).items() if round(d, 9)}

    def plain(self) -> float:
        if self.degree:
            raise TypeError("it needs a number that is the same at every scale")
        return self.value

    __add__ = __radd__ = _binary(_sum(1))
    __sub__ = _binary(_sum(-1))
    __rsub__ = _binary(lambda a, b: b - a)
    __mul__ = __rmul__ = _binary(_product)
    __truediv__ = _binary(
        lambda a, b: Scaled(a.value / b.value, (a * _power(b, Scaled(-1))).degree)
    )
    __rtruediv__ = _binary(lambda a, b: b / a)
    __pow__ = _binary(_power)
    __rpow__ = _binary(lambda a, b: b**a)
    __lt__, __le__, __eq__ = map(_comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_comparison, (operator.gt, operator.ge, operator.ne))
    exp, log, sin, cos, tanh = map(_function, (np.exp, np.log, np.sin, np.cos, np.tanh))

    def sqrt(self) -> "Scaled":
        return _power(self, Scaled(0.5))

    def __neg__(self) -> "Scaled":
        return Scaled(-self.value, self.degree)

    def __abs__(self) -> "Scaled":
        return Scaled(abs(self.value), self.degree)

    def conjugate(self) -> "Scaled":
        return self

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.plain())

    def __float__(self) -> float:
        """Outside the algorithm, floats serve only to estimate rounding."""
        return float(self.plain() if guarded.get() else self.value)

    @property
    def context(self) -> type["Scaled"]:
        """Where core.arithmetic looks for exp, log and the rest, as it does for mpmath."""
        return Scaled


class _WithDegrees(Arithmetic):
    def convert(self, values: Array) -> Array:
        return values if isinstance(values, Scaled) else super().convert(values)


_SCALED = _WithDegrees("numbers with degrees", EPS, lambda p, q: Scaled(p / q))


def holds_at_every_scale(theorem: Theorem, example: Example, scales: Collection[str]) -> bool:
    """Whether the example's evaluation carries over to every value of these real symbols."""
    runner, space, algorithm = Runner(theorem), Space(theorem), theorem.algorithm
    if not scales:
        return True
    is_opaque = runner.own_quantities or is_own(theorem.given) or runner.surroundings.doubt
    if (
        is_opaque
        or not theorem.given.precise
        or not all(space.domains[s].is_positive for s in scales)
    ):
        return False

    @built_in
    def guarding(*inputs: Any, **arguments: Any) -> Iterator[Any]:
        assert algorithm is not None
        method = while_guarded(lambda: algorithm(*inputs, **as_expected(algorithm, arguments)))
        if not yields_steps(method):
            raise TypeError("only a generator is followed")
        outputs = iter(method)
        while (output := while_guarded(lambda: next(outputs, None))) is not None:
            yield copied(output)

    runner.theorem = copy.copy(theorem)
    runner.theorem.algorithm = algorithm and guarding
    try:
        symbols = _with_degrees(space, example, scales)
        with watched(theorem, example):
            scope = runner.run(replace(example, symbols=symbols), _SCALED)
        # The ranges of the scales do not matter, but what ties another symbol to them does.
        tying = (c for c in theorem.hypotheses if {str(s) for s in terms_of(c)} - {*scales})
        for relation in (r for condition in tying for r in condition.atoms(sympy.Rel)):
            scope.value(relation.lhs) - scope.value(relation.rhs)
        scope.value(theorem.claim.measure) - scope.value(theorem.claim.bound)
    except (Exception, Overtime):
        return False
    return True


def _with_degrees(space: Space, example: Example, scales: Collection[str]) -> dict[str, Scaled]:
    symbols: dict[str, Scaled] = {}
    for name in space.real:
        formula, degree = space.domains[name].fixed, {name: 1.0} if name in scales else {}
        if formula is not None and not formula.is_number:
            degree = Scope({**example.sizes, **symbols}, _SCALED).value(formula).degree
        symbols[name] = Scaled(example.symbols[name], degree)
    return symbols
