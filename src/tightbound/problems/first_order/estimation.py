"""One problem's optimum, the instances that attain it, and its certificate."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, norm
from tightbound.core.estimation import Candidate, NoWorstCaseError, Proof, UnboundedError
from tightbound.pep import certificate
from tightbound.pep.certifier import certify, require_positive_start
from tightbound.pep.conditions import Sample
from tightbound.pep.faces import faces
from tightbound.pep.forms import Linear, Program, square
from tightbound.pep.gram import GramModel
from tightbound.pep.parts import GramSample, Region
from tightbound.pep.problem import PEP, Metric
from tightbound.pep.solver import Solution, solve
from tightbound.problems.first_order import interpolant
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.problems.first_order.tables import as_candidate

_RESCALINGS, _SPREAD, _LEAST_SIZE = 3, 30, 1e-12
_PLAIN = (1e-4, 1e2)  # optima that need no rescaling
_LEAD = 2e-8
_CAPS = (10, 300, 10_000)  # on the squared length of a vector that the class leaves unbounded


@dataclass
class FirstOrderEstimation:
    pep: PEP
    extension: interpolant.Extension | None
    has_tables: bool
    supplied: Mapping[str, Sequence[int]]  # the calls that gave the instance's free vectors
    doubt: str  # why the trace does not justify a certificate

    def __post_init__(self) -> None:
        calls = self.pep.method.calls
        is_implicit = any(len(call.at) > k for k, call in enumerate(calls))
        if is_implicit or any(c.asks not in ("gradient", "projection", "vertex") for c in calls):
            self.extension = None
        self._outgrows_its_caps = False

    @property
    def problem(self) -> Mapping[str, Any]:
        return certificate.as_data(self.pep, NAMED)

    @cached_property
    def model(self) -> GramModel:
        return GramModel(self.pep)

    @cached_property
    def solution(self) -> Solution:
        return self._solve(self.model, self._slack)

    @property
    def _slack(self) -> float:
        """At a tie between vertices the run would leave the solver's points."""
        has_vertices = any(call.asks == "vertex" for call in self.pep.method.calls)
        return max(self.extension.slack, _LEAD * has_vertices) if self.extension else 0

    def _solve(self, model: GramModel, slack: float) -> Solution:
        """A maximiser with every vector of finite length, so that it can be built."""
        program = model.attaining(slack) if slack or model.has_floor else model.program
        vectors = program.vectors()
        try:
            loose = next(faces(program))[1] | model.loose
            solution = self._capped(program, [name for name in vectors if name in loose])
        except NoWorstCaseError:
            solution = self._capped(program, vectors)
        # A method that converges or diverges quickly spans more magnitudes than a solver can.
        for rescalings in range(_RESCALINGS if self.pep.is_homogeneous else 0):
            if not rescalings and _PLAIN[0] < solution.value < _PLAIN[1]:
                break
            sizes = _sizes(model, solution)
            changes = (size / solution.sizes.get(name, 1) for name, size in sizes.items())
            if all(1 / _SPREAD < change < _SPREAD for change in changes):
                break
            try:
                solution = solve(solution.program, (), {**solution.sizes, **sizes}, solution)
            except NoWorstCaseError:
                break
        return solution

    def _capped(self, program: Program, loose: Sequence[str]) -> Solution:
        """The caps are raised while they hold the optimum down."""
        found: list[Solution] = []
        # Strong convexity lets a start with a gap of 1 lie at a squared distance of 2L/μ.
        pep = self.pep
        is_far = pep.per and pep.per.measure == "gap" and 0 < _CAPS[0] * pep.mu < 2 * pep.L
        for cap in _CAPS[bool(is_far) :]:
            limits = {f"cap({name})": square(Linear.of(name)) - cap for name in loose}
            if found:
                lengths = {name: norm(found[-1].place(Linear.of(name))) for name in loose}
                solution = found[-1].relaxed(limits, {v: s for v, s in lengths.items() if s > 1})
            else:
                capped = replace(program, constraints={**program.constraints, **limits})
                solution = solve(capped if loose else program)
            found.append(solution)
            multipliers = solution.multipliers
            if cap * sum(multipliers[name] for name in limits) < 1e-6 * abs(solution.value) + 1e-9:
                return solution
        self._outgrows_its_caps = found[-1].value > 2 * found[-2].value > 1e-6
        return found[-1]

    def candidates(self) -> Iterator[Candidate]:
        if not (self.extension or self.has_tables):
            return
        promise = certificate.in_units(self.pep, Fraction(self.solution.value))
        if extension := self.extension:
            yield from interpolant.candidates(extension, self.model, self.solution, promise)
            # Reached only if those fell short, as when the solver's error exceeds the slack.
            if self._slack:
                with suppress(NoWorstCaseError):
                    solution = self._solve(self.model, 30 * self._slack)
                    yield from interpolant.candidates(extension, self.model, solution, promise)
        if self.has_tables:
            with suppress(NoWorstCaseError):
                model, solution = self.model, self.solution
                if searches := _searches(model, solution):
                    solution = self._solve(model := GramModel(self.pep, searches), 0)
                yield self._table(model, solution.inside(), promise)

    def _table(self, model: GramModel, solution: Solution, promise: float) -> Candidate:
        def places(vectors: Iterable[Linear]) -> Array:
            return np.reshape([*map(solution.place, vectors)], (-1, len(start))) * scale

        calls, start, scale = self.pep.method.calls, solution.place(model.start), 1.0
        free = {k: model.answers[k] for indices in self.supplied.values() for k in indices}
        points = {k: model.start + v for k, v in free.items() if calls[k].asks == "point"}
        free = {k: v / model.step_unit for k, v in free.items()} | points
        if self.pep.per:  # the instance may be of any size, and the class wants R
            scale = (1 - 1e-9) / max(1, *norm(places([model.start, *points.values()]).T))
        supplied = {name: places(free[k] for k in each) for name, each in self.supplied.items()}
        columns, tilts = [], []
        for part in model.parts:
            solved, *samples = part.samples.values()
            members = part.members.values() if isinstance(part, Region) else ()
            samples += [GramSample("", x, Linear(), Linear()) for x in members]
            samples = samples or [solved]
            x, rest = places(s.x for s in samples), float(1 - part.m)
            own = scale**2 * np.array([solution.evaluate(s.value) for s in samples])
            answers = places(part.answer(s) - part.tilt for s in samples)
            columns.append(Sample(x, answers, (1 - rest) * (x * x).sum(axis=1) / 2 + rest * own))
            tilts.append(places([part.answer(solved)])[0])
        slope = np.float64(self.pep.slope)
        return as_candidate(scale * start, slope, columns, tilts, supplied, promise)

    def exceeds(self, value: float) -> bool:
        surely = self.solution.value - 1e-5 * abs(self.solution.value) - 1e-7
        return certificate.in_units(self.pep, Fraction(surely)) > value

    def certify(self) -> tuple[float, Proof]:
        if self.doubt:
            raise NoWorstCaseError(self.doubt)
        program, solution, per = self.model.program, self.solution, self.pep.per
        if self._outgrows_its_caps:
            raise UnboundedError
        bound, multipliers = certify(program, solution)
        # A larger multiple of something is a larger bound only if that is never negative.
        if per and _may_be_negative(per, self.pep.weights):
            require_positive_start(program)
        value = certificate.in_units(self.pep, bound)
        written = {name: str(multiplier) for name, multiplier in multipliers.items() if multiplier}
        return value, Proof(problem=dict(self.problem), multipliers=written)


def _may_be_negative(size: Metric, weights: Sequence[float]) -> bool:
    if size.measure == "gap":
        return min(weights, default=1) < 0
    return any(f.values or any(w < 0 or u != v for w, u, v in f.products) for f in size.formulas)


def _searches(model: GramModel, solution: Solution) -> dict[int, list[float]]:
    """How far each search goes along its directions, once it is moved into their span."""
    found, known = {}, solution.coordinates(0)
    for k, call in enumerate(model.pep.method.calls):
        if call.asks == "search":
            x = model.vector([call.start, *call.at]).at(known)
            along = np.array([model.vector(row).at(known) for row in call.along]).T
            found[k] = np.linalg.lstsq(along, known[f"v{k}"] - x, rcond=1e-5)[0].tolist()
            known[f"v{k}"] = x + along @ found[k]
    return found


def _sizes(model: GramModel, solution: Solution) -> dict[str, float]:
    """A smooth gradient grows like the distance from x*, and the value like its square."""

    def reaches(points: Iterable[Linear]) -> Array:
        lengths = np.array([norm(solution.place(x)) for x in points]).clip(_LEAST_SIZE)
        # One point that happens to be near x* says nothing of how far it could be.
        to_come = np.maximum.accumulate(lengths[::-1])[::-1]
        return np.where(to_come < 1, to_come, np.maximum.accumulate(lengths).clip(1))

    pep, (f, *region) = model.pep, model.parts
    if pep.per or pep.addends or pep.metric.formulas:
        return {}
    samples = list(f.samples.values())[1:]
    projected = [s.name for part in region for s in part.samples.values()][2:]
    sizes = dict(zip(projected, reaches(map(Linear.of, projected)), strict=True))
    for sample, reach in zip(samples, reaches(sample.x for sample in samples), strict=True):
        sizes |= {f"g{sample.name}": reach, f"f{sample.name}": reach**2}
    if pep.metric.pick == "best":
        sizes["least"] = max(solution.value, _LEAST_SIZE**2)
    return sizes
