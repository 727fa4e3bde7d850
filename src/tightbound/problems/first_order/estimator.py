"""From a claim and a run's set-up to its worst case."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from tightbound.pep import certificate
from tightbound.pep.certifier import certify
from tightbound.pep.conditions import Summand
from tightbound.pep.forms import Linear, Program, constant, square
from tightbound.pep.gram import GramModel
from tightbound.pep.problem import PEP, Label, Metric, Term
from tightbound.pep.solver import Solution, solve
from tightbound.pep.trace import MOST_STEPS, Calls, trace
from tightbound.problems.first_order import interpolant, table
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.problems.first_order.measures import Measure, diameter, move

_RESCALINGS, _SPREAD, _LEAST_SIZE = 3, 30, 1e-12
_LONGEST_STEP = 1e6  # in units of 1/L, or of R/L; beyond it the solver returns noise
_LEAD = 2e-8
_MARGINS = (1e-6, 1e-4, 1e-8)  # by which some samples meet every inequality; tried in turn
_CAPS = (10, 300, 10_000)  # on the squared length of a vector that the class leaves unbounded


class FirstOrderEstimator:
    longest = MOST_STEPS

    def __init__(
        self,
        summands: Sequence[Summand],
        calls: Calls,
        constants: Mapping[str, sympy.Expr],
        claim: Claim,
        *,
        is_narrower: bool = False,
    ) -> None:
        """`is_narrower` says that the class assumes more than the summands' conditions."""
        builder = summands[0].interpolation.extension if len(summands) == 1 else None
        self._extension = None if is_narrower else builder
        self._has_tables = not (is_narrower or builder) and all_extend(summands)
        self.may_fall_short = not (is_narrower or builder)
        metric = _metric(claim.measure)
        self._is_homogeneous = certificate.are_homogeneous(summands, constants)
        if metric is None or not certificate.is_well_posed(self._is_homogeneous, metric, None):
            raise NoWorstCaseError(
                f"the measure {claim.measure} is not gap, distance, gradient_norm or a power of one"
            )
        self._summands, self._calls, self._metric = summands, calls, metric
        starts = _starts(self._is_homogeneous, metric, claim.bound)
        self._per = _metric(next(iter(starts))) if starts else None
        self.multiple = next(iter(starts.values()), claim.bound)
        weights = {term: sympy.simplify(weight / self.multiple) for term, weight in starts.items()}
        self.per = sympy.Add(*(weight * term for term, weight in weights.items())) or sympy.S.One
        self._plus = list(weights.items())[1:]
        # With mu = L there is one function, and most methods minimise it in a step.
        each = (summand.constants(constants) for summand in summands)
        self.typical: Mapping[str, sympy.Expr] = {
            c["mu"].name: c["L"] / 10 for c in each if "L" in c and "mu" in c and c["mu"].is_Symbol
        }

    def estimation(self, setup: Setup) -> "FirstOrderEstimation":
        (method, doubt), summands = trace(setup, self._calls), self._summands
        interpolation, name = summands[0].interpolation, _name_of(summands)
        constants = {role: float(value) for role, value in setup.constants.items()}
        rows = [*(call.at for call in method.calls), *method.outputs]
        weights = (pair for row in rows for pair in zip(row, method.calls, strict=False))
        longest = max((abs(w) for w, call in weights if call.asks == "gradient"), default=0)
        R = constants["R"]
        length = longest if self._is_homogeneous else longest / R
        if len(summands) > 1 and any(table.is_a_parabola(s.constants(constants)) for s in summands):
            raise NoWorstCaseError("a part of the sum has mu = L; set mu a little lower")
        stated = (c["L"] for summand in summands if "L" in (c := summand.constants(constants)))
        L = next(stated, float(f"{1 / (length or 1):.3g}"))
        if length * L > _LONGEST_STEP:
            raise NoWorstCaseError(f"a step is over {_LONGEST_STEP:g} times the usual length")
        plus = tuple(
            Term(float(f"{Scope(setup.at).value(weight):.15g}"), cast(Metric, _metric(term)))
            for term, weight in self._plus
        )
        if not all(term.weight > 0 for term in plus):
            raise NoWorstCaseError(f"a term of {self.per} is not positive")
        named = NAMED.get(name)
        if named and [c.inequality for c in named.conditions] != [
            c.inequality for c in interpolation.conditions
        ]:
            raise NoWorstCaseError(f"the name {interpolation.name!r} is that of another class")
        builder, is_constrained = interpolation.extension, "projection" in self._calls.values()
        is_smooth = builder.differentiable if builder else interpolation.is_single_valued
        label = Label(name, is_constrained, is_smooth)
        mu = constants["mu"] if named and named.uses("mu") else 0.0
        pep = PEP(label, L, mu, R, self._metric, self._per, method, plus)
        pep = certificate.posed(pep, summands, constants)
        if pep.per and not pep.is_homogeneous:
            raise NoWorstCaseError("the class changes with its scale, so give the bound in R")
        return FirstOrderEstimation(pep, self._extension, self._has_tables, doubt)


def all_extend(summands: Sequence[Summand]) -> bool:
    return all(summand.interpolation.theorem for summand in summands)


def _name_of(summands: Sequence[Summand]) -> str:
    names = [summand.interpolation.name for summand in summands]
    return names[0] if len(names) == 1 else f"sum ({', '.join(names)})"


def _starts(
    is_homogeneous: bool, metric: Metric, bound: sympy.Expr
) -> dict[sympy.Expr, sympy.Expr]:
    """The bound as a weighted sum of measures at the start, the gap first; empty if it is not."""
    found: dict[sympy.Expr, sympy.Expr] = {}
    read = [term for term in terms_of(bound) if is_read_from_run(term)]
    if not read:
        return found
    is_sum = bound.as_independent(*read, as_Add=False)[1].is_Add
    for term in sympy.Add.make_args(sympy.expand_mul(bound) if is_sum else bound):
        weight, factor = term.as_independent(*read, as_Add=False)
        per = _metric(factor)
        if not per or not certificate.is_well_posed(is_homogeneous, metric, per):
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
    if base == diameter:
        return Metric("diameter", "first", power=power)
    if base == move:
        return Metric("move", "last", power=power)
    if not isinstance(base, Measure) or base.of_point.modelled_as is None:
        return None
    return Metric(base.of_point.modelled_as, base.pick.kind, base.pick.counts_start, power)


@dataclass
class FirstOrderEstimation:
    pep: PEP
    extension: interpolant.Extension | None
    has_tables: bool
    doubt: str  # why the trace does not justify a certificate

    @property
    def problem(self) -> Mapping[str, Any]:
        return certificate.as_data(self.pep, NAMED)

    @cached_property
    def model(self) -> GramModel:
        return GramModel(self.pep)

    @cached_property
    def solution(self) -> Solution:
        return self._solve(self._slack)

    @property
    def _slack(self) -> float:
        """At a tie between vertices the run would leave the solver's points."""
        has_vertices = any(call.asks == "vertex" for call in self.pep.method.calls)
        return max(self.extension.slack, _LEAD * has_vertices) if self.extension else 0

    def _solve(self, slack: float, margin: float = 0.0) -> Solution:
        """A maximiser with every vector of finite length, so that it can be built."""
        model, is_homogeneous = self.model, self.pep.is_homogeneous
        program = model.program(attaining=True, slack=slack)
        if margin:
            inside = {name: form and form + margin for name, form in program.constraints.items()}
            program = Program(program.objective, inside)
        loose = {"far": model.start} if self.pep.per else {}
        tilts = {*program.vectors()} & {key for part in model.parts for key in part.tilt.terms}
        loose |= {f"steep {name}": Linear.of(name) for name in sorted(map(str, tilts))}
        loose |= {"steep": model.p} if model.is_constrained and is_homogeneous else {}
        for cap in _CAPS:
            caps = {name: square(vector) - constant(cap) for name, vector in loose.items()}
            capped = Program(program.objective, {**program.constraints, **caps})
            solution = solve(capped)
            if all(solution.evaluate(form) < -0.01 * cap for form in caps.values()):
                break
        # A method that converges or diverges quickly spans more magnitudes than a solver can.
        for _ in range(_RESCALINGS if is_homogeneous else 0):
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
        if not (self.extension or self.has_tables):
            return
        promise = certificate.in_units(self.pep, Fraction(self.solution.value))
        if (extension := self.extension) is None:
            program = self.model.program(attaining=True)
            for margin in _MARGINS:
                with suppress(NoWorstCaseError):
                    strict = self.solution.moved_inside(self._solve(0, margin), program)
                    yield table.candidate(self.model, strict, promise)
                    return
            return
        yield from interpolant.candidates(extension, self.model, self.solution, promise)
        # Reached only if those fell short, as they do when the solver's error exceeds the slack.
        if self._slack:
            with suppress(NoWorstCaseError):
                solution = self._solve(30 * self._slack)
                yield from interpolant.candidates(extension, self.model, solution, promise)

    def exceeds(self, value: float) -> bool:
        surely = self.solution.value * (1 - 1e-5) - 1e-7
        return certificate.in_units(self.pep, Fraction(surely)) > value

    def certify(self) -> tuple[float, Proof]:
        if self.doubt:
            raise NoWorstCaseError(self.doubt)
        bound, multipliers = certify(self.model.program(), self.solution)
        value = certificate.in_units(self.pep, bound)
        written = {name: str(multiplier) for name, multiplier in multipliers.items() if multiplier}
        return value, Proof(problem=dict(self.problem), multipliers=written)


def _sizes(model: GramModel, solution: Solution) -> dict[str, float]:
    """A smooth gradient grows like the distance from x*, and the value like its square."""

    def reaches(points: Iterable[Linear]) -> Array:
        squares = np.array([solution.evaluate(square(x.in_floats())) for x in points])
        lengths = np.sqrt(squares.clip(_LEAST_SIZE**2))
        # One point that happens to be near x* says nothing of how far it could be.
        to_come = np.maximum.accumulate(lengths[::-1])[::-1]
        return np.where(to_come < 1, to_come, np.maximum.accumulate(lengths).clip(1))

    if model.pep.per or model.pep.addends:
        return {}
    samples, projected = list(model.samples.values())[1:], list(model.feasible)[2:]
    sizes = dict(zip(projected, reaches(map(Linear.of, projected)), strict=True))
    for sample, reach in zip(samples, reaches(sample.x for sample in samples), strict=True):
        sizes |= {f"g{sample.name}": reach, f"f{sample.name}": reach**2}
    if model.pep.metric.pick == "best":
        sizes["least"] = max(solution.value, _LEAST_SIZE**2)
    return sizes
