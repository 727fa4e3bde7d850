"""The ways to pose `measure ≤ bound` as something to maximise, and something to hold fixed."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy

from tightbound.core.claims import Claim
from tightbound.core.operators import previous
from tightbound.core.quantity import is_read_from_run, terms_of
from tightbound.pep import certificate
from tightbound.pep.problem import Metric
from tightbound.problems.first_order.measures import Measure, diameter, move


class Sides(NamedTuple):
    """The claim says that `measure` is at most `multiple` times `per`."""

    measure: sympy.Expr
    multiple: sympy.Expr
    per: sympy.Expr = sympy.S.One
    terms: tuple[tuple[sympy.Expr, sympy.Expr], ...] = ()  # of `per`, if each is a named measure


def ways_to_pose(claim: Claim, is_homogeneous: bool) -> Iterator[Sides]:
    """The most telling first. The last leaves a bound that reads the run undecided."""
    measure, bound = claim.measure, claim.bound
    if read := [term for term in terms_of(bound) if is_read_from_run(term)]:
        metric = named(measure)
        if metric and (starts := _starts(is_homogeneous, metric, bound, read)):
            multiple = next(iter(starts.values()))
            terms = tuple((term, sympy.simplify(w / multiple)) for term, w in starts.items())
            yield Sides(measure, multiple, sympy.Add(*(w * term for term, w in terms)), terms)
        constant, varying = sympy.expand_mul(bound).as_independent(*read, as_Add=True)
        if is_homogeneous and constant == 0:
            yield Sides(measure, *bound.as_independent(*read, as_Add=False))
        yield Sides(measure - varying, constant)
    yield Sides(measure, bound)


def _starts(
    is_homogeneous: bool, metric: Metric, bound: sympy.Expr, read: list[sympy.Basic]
) -> dict[sympy.Expr, sympy.Expr]:
    """The bound as a weighted sum of measures at the start, the gap first; empty if it is not."""
    found: dict[sympy.Expr, sympy.Expr] = {}
    is_sum = bound.as_independent(*read, as_Add=False)[1].is_Add
    for term in sympy.Add.make_args(sympy.expand_mul(bound) if is_sum else bound):
        weight, factor = term.as_independent(*read, as_Add=False)
        per = named(factor)
        if not per or not certificate.is_well_posed(is_homogeneous, metric, per):
            return {}
        if is_sum and not certificate.is_linear(per):
            return {}
        found[factor] = found.get(factor, 0) + weight
    return dict(sorted(found.items(), key=lambda item: ("gap" not in str(item[0]), str(item[0]))))


def named(formula: sympy.Expr) -> Metric | None:
    """The formula, if it is a power of a measure that a certificate knows by name."""
    base, exponent = formula.as_base_exp()
    if not exponent.is_Rational:
        return None
    power = float(exponent)
    if isinstance(base, previous):
        now = named(base.args[0])
        if now is None or now.pick != "last":
            return None
        return replace(now, pick="previous", power=power * now.power)
    if base == diameter:
        return Metric("diameter", "first", power=power)
    if base == move:
        return Metric("move", "last", power=power)
    if not isinstance(base, Measure) or base.of_point.modelled_as is None or base.power != 1:
        return None
    return Metric(base.of_point.modelled_as, base.pick.kind, base.pick.counts_start, power)
