"""What a set of multipliers proves about a question, in the question's own units."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from tightbound.core.estimation import NoWorstCaseError, Proof
from tightbound.pep.checker import RejectedError, proved_bound
from tightbound.pep.trace import MOST_CALLS, MOST_STEPS
from tightbound.problems.first_order.estimation.formulation import Model
from tightbound.problems.first_order.estimation.question import Metric, Question

_RATIONAL = re.compile(r"-?[0-9]{1,2000}(/[1-9][0-9]{0,2000})?")
_MOST_DENOMINATOR = 10**2000
_DIGITS = 10  # of a certified value, which is rounded up
MOST_POWER = 8


def as_data(question: Question) -> dict[str, Any]:
    from pydantic import TypeAdapter

    data: dict[str, Any] = TypeAdapter(Question).dump_python(question, mode="json")
    return {name: entry for name, entry in data.items() if entry != []}


def as_proof(question: Question, multipliers: Mapping[str, Fraction]) -> Proof:
    written = {name: str(multiplier) for name, multiplier in multipliers.items() if multiplier}
    return Proof(problem=as_data(question), multipliers=written)


def in_units(question: Question, bound: Fraction) -> float:
    """From a bound on the program's objective to one on the metric, rounded up."""
    metric, per = question.metric, question.per
    factors = [(max(bound, Fraction(0)), Fraction(metric.power) / metric.modelled_power)]
    factors += [(question.unit(metric), Fraction(metric.power))]
    factors += [(question.unit(per), -Fraction(per.power))] if per else []
    # The value may be a root, so it is compared through a whole power of it.
    root = math.lcm(*(exponent.denominator for _, exponent in factors))
    raised = math.prod(base ** int(exponent * root) for base, exponent in factors)
    if not raised:
        return 0.0
    logarithm = (math.log10(raised.numerator) - math.log10(raised.denominator)) / root
    if abs(logarithm) > 300:
        return math.inf if logarithm > 0 else 1e-300
    place = math.floor(logarithm) - _DIGITS + 1
    digits = math.floor(10 ** (logarithm - place)) - 1
    while (digits * Fraction(10) ** place) ** root < raised:
        digits += 1
    return float(f"{digits}e{place}")


def recheck(proof: Proof, certified: float) -> str:
    """What the proof shows, in words. Raises `RejectedError` unless that is just `certified`."""
    question = _read(proof.problem)
    multipliers, denominator = {}, 1
    for name, text in proof.multipliers.items():
        if not _RATIONAL.fullmatch(text):
            raise RejectedError(f"the multiplier of {name!r:.40} is not a fraction such as 3/4")
        multipliers[name] = Fraction(text)
        denominator = math.lcm(denominator, multipliers[name].denominator)
        if denominator > _MOST_DENOMINATOR:
            raise RejectedError("its multipliers' common denominator has over 2000 digits")
    try:
        program = Model(question).program()
    except NoWorstCaseError as error:
        raise RejectedError(str(error)) from None
    proved = in_units(question, proved_bound(program, multipliers))
    if proved != certified:
        raise RejectedError(f"it states {certified!r}, but its multipliers prove {proved!r}")
    terms = " + ".join([str(question.per), *(f"{t.weight:g} {t.metric}" for t in question.plus)])
    per = f" · ({terms})" if question.plus else f" · {terms}" if question.per else ""
    steps = len(question.method.outputs)
    after = f"after {steps} step{'s' * (steps != 1)}"
    return f"{after}, {question.metric} ≤ {proved!r}{per} for {question}"


def is_well_posed(is_smooth: bool, metric: Metric, per: Metric | None) -> bool:
    """Whether the program's bound carries over to the metric, and to instances of every size."""
    powers = [m.power for m in (metric, per) if m]
    if not all(0 < power <= MOST_POWER and power % 0.5 == 0 for power in powers):
        return False
    return per is None or (
        is_smooth and per.pick in ("first", "previous") and per.degree == metric.degree
    )


def is_linear(metric: Metric | None) -> bool:
    """Whether it is linear in values and inner products, as a term of a sum must be."""
    return metric is not None and metric.power == metric.modelled_power


def _read(problem: Mapping[str, Any]) -> Question:
    from pydantic import TypeAdapter, ValidationError

    try:
        question = TypeAdapter(Question).validate_python(problem)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise RejectedError(f"its problem is damaged ({where}: {first['msg']})") from None
    calls, outputs, kind = question.method.calls, question.method.outputs, question.kind
    if len(calls) > (1 + kind.constrained) * MOST_CALLS or len(outputs) > MOST_STEPS:
        raise RejectedError(f"its method is over the limit of {MOST_STEPS} steps")
    rows = [*enumerate(call.at for call in calls), *((len(calls), row) for row in outputs)]
    if any(len(row) > known or not all(map(math.isfinite, row)) for known, row in rows):
        raise RejectedError("a point of its method is not a combination of earlier answers")
    is_strong = kind.functions == "smooth strongly convex"
    if not (0 < question.L < math.inf and 0 < question.R < math.inf) or not (
        0 < question.mu <= question.L if is_strong else question.mu == 0
    ):
        raise RejectedError(f"no {kind.functions} function has its L, mu and R")
    starts = [question.per, *(term.metric for term in question.plus)]
    is_sum = not question.plus or (
        all(0 < term.weight < math.inf for term in question.plus) and all(map(is_linear, starts))
    )
    if not is_sum or not all(is_well_posed(kind.is_smooth, question.metric, s) for s in starts):
        raise RejectedError("its measure is not one that a certificate can cover")
    return question
