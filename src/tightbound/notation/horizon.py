"""How many steps a bound needs before it is at most ε."""

import re
from collections.abc import Mapping

import sympy

from tightbound.core.claims import AtMost
from tightbound.core.quantity import Operator, Quantity
from tightbound.core.symbols import T, epsilon
from tightbound.core.theorem import Theorem
from tightbound.notation.describe import ratios_of
from tightbound.notation.typeset import typeset
from tightbound.results.finding import Formula

_LARGEST_EXPONENT = 1e300


def steps_needed(theorem: Theorem, at: Mapping[str, float]) -> Formula | None:
    """`T ≥ ... ⟹ bound ≤ ε`, where a closed form exists. A bound that grows is taken per step.

    `at` gives the symbols values that meet the hypotheses. The answer is tested there, which also
    tells a bound that falls from one that rises.
    """
    bound = theorem.claim.bound
    if type(theorem.claim) is not AtMost or theorem.exists or not bound.has(T):
        return None
    scale, rest = instance_factor(bound)
    if not rest.has(T) or scale.has(T, Operator) or _follows_the_horizon(scale):
        return None
    target = sympy.Symbol("epsilon'", positive=True) if "epsilon" in theorem.names else epsilon
    values = {s: sympy.Float(at[s.name]) for s in rest.free_symbols - {T} if s.name in at}
    per_step = "/T" if _grows(rest, values) else ""
    horizon = _enough(rest / T if per_step else rest, target, values)
    if horizon is None:
        return None
    count = typeset(horizon.xreplace({target: target / scale}), ratios_of(theorem))
    return Formula(
        text=f"bound{per_step} <= {target} once T >= {count.text}",
        latex=rf"T \ge {count.latex} \implies \text{{bound}}{per_step} "
        rf"\le {typeset(target).latex}",
    )


def at_horizon(formula: sympy.Expr, horizon: float, values: Mapping[object, object]) -> sympy.Expr:
    """In SymPy's floats. It is NaN for a tower of exponents that SymPy would never finish."""
    values = {**values, T: sympy.Float(horizon)}
    for part in sympy.postorder_traversal(formula):
        if isinstance(part, sympy.Pow | sympy.exp):
            exponent = part.exp.xreplace(values)
            if exponent.is_comparable and abs(exponent) > _LARGEST_EXPONENT:
                return sympy.nan
    return formula.xreplace(values)


def _grows(bound: sympy.Expr, values: Mapping[object, object]) -> bool:
    if bound.has(sympy.Sum):  # too slow to evaluate, and never solved
        return False
    sooner, later = (at_horizon(bound, n, values) for n in (1e6, 1e7))
    return bool(sooner.is_comparable and later.is_comparable and later > sooner)


def instance_factor(bound: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The bound as a product: what is read from the instance or the run, and the rest."""
    rest, scale = bound.as_independent(Quantity, Operator, as_Add=False)
    return scale, rest


def _follows_the_horizon(scale: sympy.Expr) -> bool:
    """A count of steps in terms of the regret after that many steps would help nobody."""
    return bool(re.search(r"_T|_\{T|_t\b|_\{t|last", typeset(scale).latex))


def _enough(
    bound: sympy.Expr, target: sympy.Symbol, values: Mapping[object, object]
) -> sympy.Expr | None:
    """The least horizon if T can be isolated. Otherwise each term gets a share of the target."""
    horizon = solve_for_horizon(bound, target)
    if horizon is not None:
        return horizon if _is_right(bound, horizon, target, values) else None
    factor, rest = bound.as_independent(sympy.Add, as_Add=False)
    if (horizon := _with_logarithm(bound, target, values)) is not None or not rest.is_Add:
        return horizon
    counts = [_enough(factor * term, target, values) for term in rest.args]
    shared = {target: target / len(counts)}
    known = [count.xreplace(shared) for count in counts if count is not None]
    return sympy.Max(*known, evaluate=False) if len(known) == len(counts) else None


def _with_logarithm(
    bound: sympy.Expr, target: sympy.Symbol, values: Mapping[object, object]
) -> sympy.Expr | None:
    """For c ((1 + ln T)/T)ᵖ, and for the same with ln T or the harmonic number, which are less.

    The logarithm lies under its tangent at 2u, so 1 + ln T ≤ T/u once T ≥ 2u ln 2u.
    """
    rest, side = bound.as_independent(T, as_Add=False)
    power = -side.as_powers_dict()[T]
    is_positive = rest.xreplace(values).is_positive and sympy.sympify(power).is_positive
    logarithms = (1 + sympy.log(T), sympy.log(T), sympy.harmonic(T))
    if not is_positive or all(side != log**power / T**power for log in logarithms):
        return None
    twice = 2 * (rest / target) ** (1 / power)
    return twice * sympy.log(twice)


def solve_for_horizon(bound: sympy.Expr, target: sympy.Expr) -> sympy.Expr | None:
    """Undo the operations around T one by one. `sympy.solve` may not return, and this does.

    >>> solve_for_horizon(2 / sympy.sqrt(T), epsilon)
    4/epsilon**2
    """
    side = bound if bound.count(T) == 1 else sympy.powsimp(sympy.factor_terms(bound))
    if side.count(T) != 1:
        return None
    while side != T:
        if side.is_Add:
            rest, side = side.as_independent(T, as_Add=True)
            target -= rest
        elif side.is_Mul:
            rest, side = side.as_independent(T, as_Add=False)
            target /= rest
        elif isinstance(side, sympy.exp):
            side, target = side.args[0], -sympy.log(1 / target)
        elif side.is_Pow and side.base.has(T):
            side, target = side.base, target ** (1 / side.exp)
        elif side.is_Pow:
            rate = sympy.log(sympy.together(1 / side.base))
            side, target = side.exp, sympy.log(1 / target) / rate
        else:
            return None
    return target


def _is_right(
    bound: sympy.Expr, horizon: sympy.Expr, target: sympy.Symbol, values: Mapping[object, object]
) -> bool:
    sooner, later = (at_horizon(bound, n, values) for n in (10, 20))
    if not (sooner.is_comparable and later.is_comparable and later < sooner):
        return False
    # It must fall to zero, or else some ε is never reached.
    tiny = sympy.Float(1e-30) * abs(later)
    back, far = (horizon.xreplace({**values, target: value}) for value in (later, tiny))
    return bool(back.is_comparable and abs(back - 20) < 1e-6 and far.is_comparable and far > 20)
