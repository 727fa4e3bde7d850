"""From a claim and a run's set-up to its worst case."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.claims import Claim
from tightbound.core.estimation import Candidate, NoWorstCaseError, Proof
from tightbound.core.operators import previous
from tightbound.core.quantity import is_read_from_run, terms_of
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.pep.certifier import certify
from tightbound.pep.program import Linear, Program, constant, square
from tightbound.pep.solver import Solution, solve
from tightbound.pep.trace import MOST_STEPS, trace
from tightbound.problems.first_order.estimation import certificate, interpolant
from tightbound.problems.first_order.estimation.formulation import Model
from tightbound.problems.first_order.estimation.question import Kind, Metric, Question, Term
from tightbound.problems.first_order.measures import Measure, distance, gap, gradient_norm

_POINT_MEASURES = [measure.of_point for measure in (gap, distance, gradient_norm)]
_RESCALINGS, _SPREAD, _LEAST_SIZE = 3, 30, 1e-12
_LONGEST_STEP = 1e6  # in units of 1/L, or of R/L; beyond it the solver returns noise
_CAPS = (10, 300, 10_000)  # on the squared length of a vector that the class leaves unbounded


class FirstOrderEstimator:
    longest = MOST_STEPS

    def __init__(self, kind: Kind, constants: Mapping[str, sympy.Expr], claim: Claim) -> None:
        metric = _metric(claim.measure)
        if metric is None or not certificate.is_well_posed(kind.is_smooth, metric, None):
            raise NoWorstCaseError(
                f"the measure {claim.measure} is not gap, distance, gradient_norm or a power of one"
            )
        self._kind, self._metric = kind, metric
        starts = _starts(kind, metric, claim.bound)
        self._per = _metric(next(iter(starts))) if starts else None
        self.multiple = next(iter(starts.values()), claim.bound)
        weights = {term: sympy.simplify(weight / self.multiple) for term, weight in starts.items()}
        self.per = sympy.Add(*(weight * term for term, weight in weights.items())) or sympy.S.One
        self._plus = list(weights.items())[1:]
        # With mu = L there is one function, and most methods minimise it in a step.
        mu = constants.get("mu", sympy.S.Zero)
        self.typical: Mapping[str, sympy.Expr] = (
            {mu.name: constants["L"] / 10} if mu.is_Symbol else {}
        )

    def estimation(self, setup: Setup) -> "FirstOrderEstimation":
        method, doubt = trace(setup, self._kind.constrained)
        L, mu, R = (float(setup.constants.get(role, 0)) for role in ("L", "mu", "R"))
        rows = [*(call.at for call in method.calls), *method.outputs]
        weights = (pair for row in rows for pair in zip(row, method.calls, strict=False))
        longest = max((abs(w) for w, call in weights if call.asks == "gradient"), default=0)
        if longest * (L if self._kind.is_smooth else L / R) > _LONGEST_STEP:
            raise NoWorstCaseError(f"a step is over {_LONGEST_STEP:g} times the usual length")
        plus = tuple(
            Term(float(f"{Scope(setup.at).value(weight):.15g}"), cast(Metric, _metric(term)))
            for term, weight in self._plus
        )
        if not all(term.weight > 0 for term in plus):
            raise NoWorstCaseError(f"a term of {self.per} is not positive")
        question = Question(self._kind, L, mu, R, self._metric, self._per, method, plus)
        return FirstOrderEstimation(question, doubt)


def _starts(kind: Kind, metric: Metric, bound: sympy.Expr) -> dict[sympy.Expr, sympy.Expr]:
    """The bound as a weighted sum of measures at the start, the gap first; empty if it is not."""
    found: dict[sympy.Expr, sympy.Expr] = {}
    read = [term for term in terms_of(bound) if is_read_from_run(term)]
    if not read:
        return found
    is_sum = bound.as_independent(*read, as_Add=False)[1].is_Add
    for term in sympy.Add.make_args(sympy.expand_mul(bound) if is_sum else bound):
        weight, factor = term.as_independent(*read, as_Add=False)
        per = _metric(factor)
        if not per or not certificate.is_well_posed(kind.is_smooth, metric, per):
            return {}
        if is_sum and not certificate.is_linear(per):
            return {}
        found[factor] = found.get(factor, 0) + weight
    return dict(sorted(found.items(), key=lambda item: ("gap" not in str(item[0]), str(item[0]))))


def _metric(formula: sympy.Expr) -> Metric | None:
    base, exponent = formula.as_base_exp()
    if not exponent.is_Rational:
        return None
    power = float(exponent)
    if isinstance(base, previous):
        now = _metric(base.args[0])
        if now is None or now.pick != "last":
            return None
        return replace(now, pick="previous", power=power * now.power)
    if not isinstance(base, Measure) or base.of_point not in _POINT_MEASURES:
        return None
    return Metric(cast(Any, base.of_point.name), base.pick.kind, base.pick.counts_start, power)


@dataclass
class FirstOrderEstimation:
    question: Question
    doubt: str  # why the trace does not justify a certificate

    @property
    def problem(self) -> Mapping[str, Any]:
        return certificate.as_data(self.question)

    @cached_property
    def model(self) -> Model:
        return Model(self.question)

    @cached_property
    def solution(self) -> Solution:
        return self._solve(interpolant.SLACK.get(self.question.kind.functions, 0))

    def _solve(self, slack: float) -> Solution:
        """A maximiser with every vector of finite length, so that it can be built."""
        model, kind = self.model, self.question.kind
        program = model.program(attaining=True, slack=slack)
        loose = {"far": model.start} if self.question.per else {}
        loose |= {"steep": model.p} if kind.constrained and kind.is_smooth else {}
        for cap in _CAPS:
            caps = {name: square(vector) - constant(cap) for name, vector in loose.items()}
            capped = Program(program.objective, {**program.constraints, **caps})
            solution = solve(capped)
            if all(solution.evaluate(form) < -0.01 * cap for form in caps.values()):
                break
        # A method that converges or diverges quickly spans more magnitudes than a solver can.
        for _ in range(_RESCALINGS if kind.is_smooth else 0):
            sizes = _sizes(model, solution)
            changes = (size / solution.sizes.get(name, 1) for name, size in sizes.items())
            if all(1 / _SPREAD < change < _SPREAD for change in changes):
                break
            try:
                solution = solve(capped, sizes=sizes)
            except NoWorstCaseError:
                break
        return solution

    def candidates(self) -> Iterator[Candidate]:
        promise = certificate.in_units(self.question, Fraction(self.solution.value))
        yield from interpolant.candidates(self.model, self.solution, promise)
        # Reached only if those fell short, as they do when the solver's error exceeds the slack.
        if slack := interpolant.SLACK.get(self.question.kind.functions):
            with suppress(NoWorstCaseError):
                yield from interpolant.candidates(self.model, self._solve(30 * slack), promise)

    def certify(self) -> tuple[float, Proof]:
        if self.doubt:
            raise NoWorstCaseError(self.doubt)
        bound, multipliers = certify(self.model.program(), self.solution)
        value = certificate.in_units(self.question, bound)
        return value, certificate.as_proof(self.question, multipliers)


def _sizes(model: Model, solution: Solution) -> dict[str, float]:
    """A smooth gradient grows like the distance from x*, and the value like its square."""

    def reaches(points: Iterable[Linear]) -> Array:
        squares = np.array([solution.evaluate(square(x.in_floats())) for x in points])
        lengths = np.sqrt(squares.clip(_LEAST_SIZE**2))
        # One point that happens to be near x* says nothing of how far it could be.
        to_come = np.maximum.accumulate(lengths[::-1])[::-1]
        return np.where(to_come < 1, to_come, np.maximum.accumulate(lengths).clip(1))

    if model.question.per:
        return {}
    samples, projected = list(model.samples.values())[1:], list(model.feasible)[2:]
    sizes = dict(zip(projected, reaches(map(Linear.of, projected)), strict=True))
    for sample, reach in zip(samples, reaches(sample.x for sample in samples), strict=True):
        sizes |= {f"g{sample.name}": reach, f"f{sample.name}": reach**2}
    if model.question.metric.pick == "best":
        sizes["least"] = max(solution.value, _LEAST_SIZE**2)
    return sizes
