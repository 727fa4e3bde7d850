"""What a set of multipliers proves about a problem, in the problem's own units."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from typing import Any

from tightbound.core.estimation import NoWorstCaseError, Proof
from tightbound.pep.checker import RejectedError, proved_bound
from tightbound.pep.conditions import Interpolation, Summand
from tightbound.pep.forms import decimal
from tightbound.pep.gram import GramModel
from tightbound.pep.inequality import inequalities, is_homogeneous, is_well_formed
from tightbound.pep.problem import PEP, Addend, Metric
from tightbound.pep.recording import MOST_ANSWERS, MOST_STEPS

_RATIONAL = re.compile(r"-?[0-9]{1,2000}(/[1-9][0-9]{0,2000})?")
_MOST_DENOMINATOR = 10**2000
_MOST_INEQUALITIES = 200
_MOST_TERMS = 5000
# The fields that a file leaves out where they have these values.
_LISTS = "plus addends weights sets start_in agreeing where along formulas products values members"
_LEFT_OUT = {"part": 0, "start": 1, "unit": 1} | {name: list[Any]() for name in _LISTS.split()}
_DIGITS = 10  # of a certified value, which is rounded up
MOST_POWER = 8

Named = Mapping[str, Interpolation]  # the classes that a certificate may give by name alone


def as_data(pep: PEP, named: Named) -> dict[str, Any]:
    """A named class's inequalities are left out, since a reader must not take them on trust."""
    pep = replace(pep, inequalities=()) if pep.kind.functions in named else pep
    return {name: entry for name, entry in _plain(pep).items() if entry != []}


def _plain(value: Any) -> Any:
    if not is_dataclass(value):
        return [*map(_plain, value)] if isinstance(value, list | tuple) else value
    entries = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return {k: v for k, v in entries.items() if k not in _LEFT_OUT or v != _LEFT_OUT[k]}


def posed(pep: PEP, summands: Sequence[Summand], constants: Mapping[str, float]) -> PEP:
    """The problem with the class's inequalities, in its units."""
    radius, m = decimal(pep.R), decimal(pep.mu) / decimal(pep.L)
    slope = decimal(pep.L) * (radius if are_homogeneous(summands, constants) else 1)
    first, *others = (
        Addend(
            inequalities(each.interpolation, each.constants(constants), radius, slope, m),
            each.interpolation.is_single_valued,
        )
        for each in summands
    )
    return replace(pep, inequalities=first.inequalities, addends=tuple(others))


def are_homogeneous(summands: Sequence[Summand], constants: Mapping[str, object]) -> bool:
    return all(is_homogeneous(s.interpolation, s.constants(constants)) for s in summands)


def in_units(pep: PEP, bound: Fraction) -> float:
    """From a bound on the program's objective to one on the metric, rounded up."""
    metric, per = pep.metric, pep.per
    is_negative = bound < 0 and metric.measure == "formula" and metric.power == 1 and not per
    size = abs(bound) if is_negative else max(bound, Fraction(0))
    power = Fraction(metric.power)
    factors = [(size, power / metric.modelled_power), (pep.unit(metric), power)]
    factors += [(pep.unit(per), -Fraction(per.power))] if per else []
    # The value may be a root, so it is compared through a whole power of it.
    root = math.lcm(*(exponent.denominator for _, exponent in factors))
    raised = math.prod(base ** int(exponent * root) for base, exponent in factors)
    if not raised:
        return 0.0
    logarithm = (math.log10(raised.numerator) - math.log10(raised.denominator)) / root
    if abs(logarithm) > 300:
        return 0.0 if is_negative else math.inf if logarithm > 0 else 1e-300
    place = math.floor(logarithm) - _DIGITS + 1
    digits = math.floor(10 ** (logarithm - place)) - 1
    while (digits * Fraction(10) ** place) ** root < raised:
        digits += 1
    return float(f"{1 - digits if is_negative else digits}e{place}")


def recheck(proof: Proof, certified: float, named: Named) -> str:
    """What the proof shows, in words. Raises `RejectedError` unless that is just `certified`."""
    pep = _read(proof.problem, named)
    multipliers, denominator = {}, 1
    for name, text in proof.multipliers.items():
        if not _RATIONAL.fullmatch(text):
            raise RejectedError(f"the multiplier of {name!r:.40} is not a fraction such as 3/4")
        multipliers[name] = Fraction(text)
        denominator = math.lcm(denominator, multipliers[name].denominator)
        if denominator > _MOST_DENOMINATOR:
            raise RejectedError("its multipliers' common denominator has over 2000 digits")
    try:
        program = GramModel(pep).program
    except NoWorstCaseError as error:
        raise RejectedError(str(error)) from None
    except (ValueError, ZeroDivisionError):
        raise RejectedError("a coefficient of its problem is not a finite number") from None
    proved = in_units(pep, proved_bound(program, multipliers))
    if proved != certified:
        raise RejectedError(f"it states {certified!r}, but its multipliers prove {proved!r}")
    terms = " + ".join([str(pep.per), *(f"{t.weight:g} {t.metric}" for t in pep.plus)])
    per = f" · ({terms})" if pep.plus else f" · {terms}" if pep.per else ""
    steps = len(pep.method.outputs)
    after = f"after {steps} step{'s' * (steps != 1)}"
    claim = f"{pep.metric} ≤ {proved!r}{per}".replace("formula.of(first)", "its size")
    claim = claim.replace("formula", "its formula") + " where its conditions hold" * bool(pep.where)
    if pep.kind.functions.endswith("operator"):
        claim = claim.replace("gradient_norm", "residual")
    return f"{after}, {claim} for {_every(pep, named)}, in any dimension"


def _every(pep: PEP, named: Named) -> str:
    kind, radius = pep.kind, [f"R = {pep.R:g}"] * (pep.per is None)
    on = " on any closed convex set" * kind.constrained
    if kind.functions not in named:
        return f"every {kind.functions:.200}{on} that meets the listed inequalities" + "".join(
            f", with {r}" for r in radius
        )
    constants = [f"L = {pep.L:g}", *[f"mu = {pep.mu:g}"] * (pep.mu > 0), *radius]
    return f"every {kind.functions} function{on} with {', '.join(constants)}"


def is_well_posed(is_homogeneous: bool, metric: Metric, per: Metric | None) -> bool:
    """Whether the program's bound carries over to the metric, and to instances of every size."""
    powers = [m.power for m in (metric, per) if m]
    for each in (m for m in (metric, per) if m and m.measure == "formula"):
        has_constant = any(formula.constant for formula in each.formulas)
        if not (each.formulas and 0 < each.unit < math.inf) or (per and has_constant):
            return False
    if (
        not all(0 < power <= MOST_POWER and power % 0.5 == 0 for power in powers)
        or metric.measure == "diameter"
    ):
        return False
    return per is None or (
        is_homogeneous and per.pick in ("first", "previous") and per.degree == metric.degree
    )


def is_linear(metric: Metric | None) -> bool:
    """Whether it is linear in values and inner products, as a term of a sum must be."""
    return metric is not None and not metric.formulas and metric.power == metric.modelled_power


def _read(problem: Mapping[str, Any], named: Named) -> PEP:
    from pydantic import TypeAdapter, ValidationError

    try:
        pep = TypeAdapter(PEP).validate_python(problem)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise RejectedError(f"its problem is damaged ({where}: {first['msg']})") from None
    if len(pep.method.calls) > MOST_ANSWERS or len(pep.method.outputs) > MOST_STEPS:
        raise RejectedError(f"its method is over the limit of {MOST_STEPS} steps")
    if not (0 < pep.L < math.inf and 0 < pep.R < math.inf and 0 <= pep.mu <= pep.L):
        raise RejectedError("no instance has its L, mu and R")
    _check_references(pep)
    pep = _with_inequalities(pep, named)
    starts = [pep.per, *(term.metric for term in pep.plus)]
    is_sum = not pep.plus or (
        all(0 < term.weight < math.inf for term in pep.plus) and all(map(is_linear, starts))
    )
    is_posed = all(is_well_posed(pep.is_homogeneous, pep.metric, s) for s in starts)
    if not (is_sum and is_posed) or (pep.per and any(each.constant for each in pep.where)):
        raise RejectedError("its measure is not one that a certificate can cover")
    return pep


def _check_references(pep: PEP) -> None:
    calls, metrics = pep.method.calls, [pep.metric, *filter(None, [pep.per])]
    formulas = [*pep.where, *(each for metric in metrics for each in metric.formulas)]
    products = [term for each in formulas for term in each.products]
    at_points = [(part, row) for each in formulas for _, part, row in each.values]
    at_points += [member for each in formulas for member in each.members]
    if len(products) + len(at_points) > _MOST_TERMS:
        raise RejectedError(f"its formulas are over the limit of {_MOST_TERMS} terms")
    last = [*(row for _, *pair in products for row in pair), *(row for _, row in at_points)]
    rows = [(len(calls), row[1:]) for row in last] + [(len(calls), r) for r in pep.method.outputs]
    for k, call in enumerate(calls):
        rows += [(k + (call.asks == "gradient"), call.at), *((k, row[1:]) for row in call.along)]
    if any(len(row) > known for known, row in rows):
        raise RejectedError("a point of its method is not a combination of earlier answers")
    parts = [*(c.part for c in calls if c.asks != "block"), *(part for part, _ in at_points)]
    blocks = [(c.part, *c.weights) for c in calls if c.asks == "block"]
    if (
        any(not 0 <= part < len(pep.parts) for part in parts)
        or any(len(block) != 2 or not 0 <= block[0] < block[1] <= MOST_ANSWERS for block in blocks)
        or any(c.asks == "root" and len(c.weights) != 1 + len(pep.parts) for c in calls)
        or len(pep.weights) not in (0, len(pep.parts))
    ):
        raise RejectedError("its method calls a part that its class does not have")


def _with_inequalities(pep: PEP, named: Named) -> PEP:
    if interpolation := named.get(pep.kind.functions):
        if pep.addends or bool(pep.mu) != interpolation.uses("mu"):
            raise RejectedError(f"no {pep.kind.functions} function has its mu")
        return posed(pep, [Summand(interpolation)], {"L": pep.L, "mu": pep.mu, "R": pep.R})
    every = [*pep.inequalities, *(each for part in pep.addends for each in part.inequalities)]
    weights = [weight for each in every for weight in each.terms.values()]
    is_sound = all(map(is_well_formed, every)) and all(map(_RATIONAL.fullmatch, weights))
    if not (is_sound and 0 < len(every) + len(pep.addends) <= _MOST_INEQUALITIES) or pep.mu:
        raise RejectedError("its class is unknown, and its inequalities are missing or damaged")
    return pep
