"""Where each symbol of a statement may lie, and how the unit interval covers that."""

import math
from collections.abc import Mapping
from functools import reduce

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Knob, Size, crowd_ends
from tightbound.core.errors import ClaimError, UnsuitableError
from tightbound.core.problem import Numbers
from tightbound.core.quantity import Operator, Quantity, terms_of
from tightbound.core.ranges import limit_on
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem

LARGEST_SIZE = 10_000  # of a whole-number symbol other than the horizon
_DECADES = 3  # an unconfined scale runs from 1e-3 to 1e3
_INSIDE = 1e-9  # how near an open end is approached, as a share of the range
_FAR_DECADES = 12  # for a claim about symbols alone, which costs no more out there
_NEAR = (-10, 10)


def reads_run(formula: sympy.Basic, theorem: Theorem) -> bool:
    """Whether the formula needs more than the values of the symbols."""
    return any(
        term.reads_run
        if isinstance(term, Operator)
        else isinstance(term, Quantity) or term.name not in theorem.symbols
        for term in terms_of(formula)
    )


def is_undefined(theorem: Theorem, point: Mapping[sympy.Symbol, sympy.Expr]) -> bool:
    """Whether a side divides by zero there, or takes its logarithm."""
    sides = sympy.Tuple(theorem.claim.measure, theorem.claim.bound)
    try:
        parts = (sides.doit(), *(held.args[0] for held in sides.atoms(sympy.UnevaluatedExpr)))
        return any(part.subs(point).has(sympy.nan, sympy.zoo) for part in parts)
    except (TypeError, ValueError):  # Max or a comparison has met 1/0
        return True


class Domain:
    """One symbol's limits, in terms of the symbols that are drawn before it.

    Where it has none, the search keeps near 1 at first, or to a window. With `is_far` it goes as
    far as it can, and leaves the class's window on a real symbol.
    """

    def __init__(self, name: str, theorem: Theorem, earlier: set[str], is_far: bool) -> None:
        self.name = name
        found = (limit_on(name, condition) for condition in theorem.hypotheses)
        limits = [
            limit
            for limit in found
            if limit is not None
            and not reads_run(limit.rhs, theorem)
            and {str(s) for s in terms_of(limit.rhs) if s.is_Symbol} <= earlier
        ]
        self.lower = [(c.rhs, c.rel_op == ">") for c in limits if c.rel_op in (">", ">=", "==")]
        self.upper = [(c.rhs, c.rel_op == "<") for c in limits if c.rel_op in ("<", "<=", "==")]
        self.is_relative = any(not end.is_number for end, _ in self.upper)
        self.is_confined = any(limit_on(name, condition) is not None for condition in theorem.at)
        self.has_range = any(limit_on(name, c) is not None for c in theorem.ranges)
        self.window = theorem.searched.get(name)
        self.most = theorem.given.longest_horizon if name == "T" else LARGEST_SIZE
        self.decades = 1 if theorem.precision == "float16" else _DECADES
        is_alone = isinstance(theorem.given, Numbers) and theorem.algorithm is None
        if is_far and not theorem.symbols[name].is_integer:
            self.decades = _FAR_DECADES if is_alone else self.decades
            self.window = None if self.window is theorem.given.searched.get(name) else self.window
        elif is_far and (
            self.window is None or (is_alone and self.window is Numbers.searched["T"])
        ):
            reach = _reach(name, theorem, is_alone)
            # Whoever writes 2 − 1/T or log T counts from 1.
            zero = {theorem.symbols[name]: sympy.S.Zero}
            skips_zero = is_alone and name == "T" and is_undefined(theorem, zero)
            self.window = (1 if skips_zero else -reach, reach)
            self.most = max(self.most, reach)

    @property
    def fixed(self) -> sympy.Expr | None:
        """Its value, if the statement gives it only one."""
        return next((end for end, _ in self.lower if (end, False) in self.upper), None)

    @property
    def stated_top(self) -> float:
        """A whole number's, where that is a number."""
        ends = ((end, is_open) for end, is_open in self.upper if end.is_number)
        tops = (math.ceil(end) - 1 if is_open else math.floor(end) for end, is_open in ends)
        return float(min(tops, default=math.inf))

    def end(self, scope: Scope, *, is_upper: bool) -> tuple[float, bool]:
        """Where the statement ends on that side, and whether the search has stopped short of it."""
        ends = [
            (scope.value(e), is_open) for e, is_open in (self.upper if is_upper else self.lower)
        ]
        if not ends:
            return math.inf if is_upper else -math.inf, True
        end, is_open = _tightest(ends, np.minimum if is_upper else np.maximum)
        return float(end), bool(is_open)

    def reach(self, value: int) -> None:
        """Widen a whole number's window to hold this value."""
        first, last = self.window or _NEAR
        self.window, self.most = (min(first, value), max(last, value)), max(self.most, abs(value))

    @property
    def is_positive(self) -> bool:
        return any(
            end.is_positive or (is_open and end.is_nonnegative) for end, is_open in self.lower
        )

    @property
    def is_listable(self) -> bool:
        """Whether the statement itself gives both ends as numbers, so that no window applies."""
        ends = (self.lower, self.upper)
        is_stated = self.has_range or self.is_confined
        return is_stated and all(side and all(end.is_number for end, _ in side) for side in ends)

    def whole_numbers(self, known: Mapping[str, int]) -> Size:
        scope = Scope(known)
        low, high = -math.inf, math.inf
        for end, is_open in self.lower:
            value = round(float(scope.value(end)), 9)
            low = max(low, math.floor(value) + 1 if is_open else math.ceil(value))
        for end, is_open in self.upper:
            value = round(float(scope.value(end)), 9)
            high = min(high, math.ceil(value) - 1 if is_open else math.floor(value))
        first, last = self.window or _NEAR
        stated = self.is_confined or self.has_range
        if low == -math.inf or (not stated and first <= high):
            low = max(low, first if first <= high else min(high, 2 * high))
        if high == math.inf or (not stated and low <= last):
            high = min(high, last if low <= last else 2 * low)
        if abs(furthest := max(low, high, key=abs)) > self.most:
            raise ClaimError(
                f"{self.name} = {furthest:g} is over the limit of {self.most:,}; lower it"
            )
        if low > high:
            raise UnsuitableError(self.name)
        return Size(int(low), int(high))

    def from_unit(self, u: Array, scope: Scope) -> Array:
        lower = [(scope.value(end), is_open) for end, is_open in self.lower]
        upper = [(scope.value(end), is_open) for end, is_open in self.upper]
        if self.window and not self.is_confined:
            # A window that misses the stated range gives way to it.
            first, last = self.window
            misses = [*(end >= last for end, _ in lower), *(end <= first for end, _ in upper)]
            if not (self.has_range and any(np.all(miss) for miss in misses)):
                lower.append((first, False))
                upper.append((last, False))
        if not lower and not upper:
            return Knob("signed", -(10.0**self.decades), 10.0**self.decades, (), 0).from_unit(u)
        if not upper:
            return _above(_tightest(lower, np.maximum), u, self.decades)
        if not lower:
            high, is_open = _tightest(upper, np.minimum)
            return -_above((-high, is_open), 1 - u, self.decades)
        return _between(_tightest(lower, np.maximum), _tightest(upper, np.minimum), u)


def _reach(name: str, theorem: Theorem, is_alone: bool) -> int:
    """How large a whole number with no limit can get before it makes an evaluation slow."""
    if not is_alone:
        sets_a_size = name in map(str, terms_of(theorem.steps, *theorem.given.constants.values()))
        return 100 if sets_a_size else 1000
    if any(formula.has(sympy.Sum, sympy.Product, Operator) for formula in theorem.formulas):
        return 1000
    return theorem.given.longest_horizon if name == "T" else int(10**_FAR_DECADES)


End = tuple[Array, Array]  # its value, and whether it is open


def _tightest(ends: list[End], pick: np.ufunc) -> End:
    if len(ends) == 1:
        return ends[0]
    value = reduce(pick, (end for end, _ in ends))
    return value, reduce(np.logical_or, (is_open & (end == value) for end, is_open in ends))


def _above(end: End, u: Array, decades: int) -> Array:
    low, is_open = end
    offset = 10.0 ** (2 * decades * u - decades)
    # Above a positive end it is the quotient that matters, as in L >= mu.
    if np.count_nonzero(low > 0):
        offset = np.where(low > 0, low * offset**2, offset)
    return low + np.where((u > 0) | is_open, offset, 0.0)


def _between(lower: End, upper: End, u: Array) -> Array:
    (low, open_low), (high, open_high) = lower, upper
    u = np.minimum(np.maximum(u, _INSIDE * open_low), 1 - _INSIDE * open_high)
    value, wide = low + (high - low) * crowd_ends(u), (low > 0) & (high > 100 * low)
    if np.count_nonzero(wide):
        value = np.where(wide, low * (high / np.where(wide, low, high + (high == 0))) ** u, value)
    return np.where(u >= 1, high, np.minimum(value, high))


def domains(theorem: Theorem, *, is_far: bool = False) -> dict[str, Domain]:
    """In the order of drawing: whole numbers, then fixed symbols, then those that lean on them."""

    def leans_on(name: str, conditions: tuple[sympy.Basic, ...]) -> list[set[str]]:
        own = (c for c in conditions if c.lhs.name == name)
        return [{str(s) for s in c.rhs.free_symbols} & theorem.symbols.keys() for c in own]

    def rank(name: str) -> tuple[bool, bool]:
        confined = leans_on(name, theorem.at)
        return not theorem.symbols[name].is_integer, name != "T" and (not confined or any(confined))

    waiting = sorted(theorem.symbols, key=rank)
    found: dict[str, Domain] = {}
    while waiting:
        stated = (*theorem.ranges, *theorem.at)
        ready = (n for n in waiting if set().union(*leans_on(n, stated)) <= found.keys())
        name = waiting[0] if waiting[0] == "T" else next(ready, waiting[0])
        found[name] = Domain(name, theorem, set(found), is_far)
        waiting.remove(name)
    return found
