"""A statement's exact worst case at one horizon: attained by its own code, and certified."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy

from tightbound.core.claims import AtMost, always, in_expectation
from tightbound.core.estimation import TABLE, Candidate, Estimation, NoWorstCaseError
from tightbound.core.quantity import depends_on_run, terms_of
from tightbound.core.scope import Scope
from tightbound.core.theorem import Theorem
from tightbound.results.certificate import Certificate
from tightbound.results.worst_case import WorstCase
from tightbound.verification.judges import exact_judge
from tightbound.verification.search.domain import reads_run
from tightbound.verification.search.horizons import search_at
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.space import Point, Space
from tightbound.verification.trials.confirm import knobs_of
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import RunError, steps_of
from tightbound.verification.trials.slots import Snapshot
from tightbound.verification.trials.surroundings import Surroundings
from tightbound.verification.trials.watch import Overtime, watched

_NOTHING = 1e-8  # a solver's 0
_SHORTFALL = 2e-6  # by which a candidate may miss its promise before the next is tried


class Attained(NamedTuple):
    value: float
    example: Example
    evaluation: Evaluation


class WorstCases:
    """Raises `NoWorstCaseError` at once where the statement is of the wrong kind."""

    def __init__(self, theorem: Theorem, share: float = 1 / 24) -> None:
        """Where families must attain it, a setting gets `share` of a search's budget."""
        self._share, self.leaders = share, list[Point]()
        self.unattained: list[WorstCase] = []  # where only the solver's samples break the bound
        claim, sense = theorem.claim, in_expectation if theorem.given.random else always
        if type(claim) is not AtMost or theorem.exists or theorem.holds != sense:
            raise NoWorstCaseError("the claim is not an upper bound on every run, or on their mean")
        where = [condition for condition in theorem.hypotheses if reads_run(condition, theorem)]
        self.estimator = theorem.given.estimator(AtMost(claim.measure, claim.bound, where=where))
        self.theorem, self.judge, self.space = theorem, exact_judge(theorem), Space(theorem)
        own = self.judge.runner.own_quantities
        self._surroundings = Surroundings(theorem.algorithm, theorem.params, own)
        self._untouched = Snapshot(self._surroundings.slots)
        self.params = [v for v in theorem.params.values() if isinstance(v, sympy.Basic)]
        stated = terms_of(*theorem.formulas, *self.params, *theorem.given.constants.values())
        self.used = {*map(str, stated), *theorem.keywords}

    @property
    def sizes(self) -> list[str]:
        """The symbols that the worst case depends on, whether or not the claim names them."""
        return [name for name in self.space.whole if name in self.theorem.given.sizes]

    def setting(self, horizon: int, wanted: Mapping[str, float] | None = None) -> Example | None:
        """Any example that meets the hypotheses, with symbols at 1 unless others are `wanted`."""
        space = self.space
        sizes = {name: int((wanted or {}).get(name, 2)) for name in self.sizes}
        structure = space.simplest_structure({"T": horizon, **sizes})
        structure = structure or space.simplest_structure({"T": horizon})
        if structure is None or structure.sizes.get("T", horizon) != horizon:
            return None
        for otherwise, ones in ((0.5, True), (0.5, False), (0.25, False), (0.75, False)):
            at = {name: structure.sizes[name] for name in space.whole}
            symbols: dict[str, float] = {}
            for name in space.real:
                scope, domain = Scope({**at, **symbols}), space.domains[name]
                low, high, inside = (
                    float(domain.from_unit(np.asarray(u), scope)) for u in (0, 1, otherwise)
                )
                value = (wanted or {}).get(name, self._typical(name, scope)) if ones else inside
                symbols[name] = np.float64(value if low <= value <= high else inside)
            example = Example(structure.family, structure.sizes, symbols, {})
            if self.judge.runner.admits(example):
                return example
        return None

    def symbols(self, setting: Example) -> dict[str, int | float]:
        whole: dict[str, int | float] = {name: setting.sizes[name] for name in self.space.whole}
        return whole | {name: float(value) for name, value in setting.symbols.items()}

    def steps(self, setting: Example) -> int:
        return steps_of(self.theorem, setting.sizes)

    def trace(self, setting: Example) -> Estimation:
        if self.steps(setting) > self.estimator.longest:
            raise NoWorstCaseError(f"the limit is {self.estimator.longest} steps")
        if "rng" in self.theorem.keywords:
            raise NoWorstCaseError("the method draws random numbers")
        self.judge.read(setting)  # code that fails on any instance is an error, not untraceable
        setup = self.judge.runner.prepare(setting)
        for name, value in self.theorem.params.items():
            if isinstance(value, sympy.Basic) and depends_on_run(value):
                setup.arguments[name] = value
                setup.at = {k: v for k, v in setup.at.items() if k != name}
        try:
            with watched(self.theorem, setting):
                return self.estimator.estimation(setup)
        except (Overtime, SystemExit):
            raise NoWorstCaseError("the method hangs or exits on unit vectors") from None

    def attain(self, setting: Example, estimation: Estimation) -> Attained:
        """Run the real code on the instances that the estimation proposes."""
        found: list[Attained] = []
        for example, promise in self._candidates(setting, estimation):
            evaluation = self.judge.read(example)
            if evaluation.status in (Status.EXCLUDED, Status.UNDEFINED):
                continue
            if example.family == TABLE and not self.judge.runner.audited(example):
                continue
            unit, offset = 1.0, 0.0
            if self.estimator.per != 1 or self.offset != 0:
                scope = self.judge.runner.run(example)
                unit, offset = (float(scope.value(f)) for f in (self.estimator.per, self.offset))
            if unit > 0:
                found.append(
                    Attained((float(evaluation.measured) - offset) / unit, example, evaluation)
                )
                # A table loses a little at each step, and then comes a far slower search.
                leeway = max(4, self.steps(setting) / 2) if example.family == TABLE else 1
                shortfall = _SHORTFALL * leeway
                if found[-1].value >= promise - shortfall * abs(promise) - _NOTHING * (
                    promise <= _NOTHING
                ):
                    break
        if not found:
            raise NoWorstCaseError("the class's worst instance does not meet the side conditions")
        return max(found, key=lambda attained: attained.value)

    @property
    def offset(self) -> sympy.Expr:
        """The part of the bound that is taken off the measure."""
        per, multiple = self.estimator.per, self.estimator.multiple
        return sympy.expand_mul(self.theorem.claim.bound - multiple) if per == 1 else sympy.S.Zero

    def _candidates(
        self, setting: Example, estimation: Estimation
    ) -> Iterator[tuple[Example, float]]:
        """Those that the solver proposes; then, unless it builds instances, the families' worst."""
        is_built = False
        for candidate in estimation.candidates():
            is_built |= candidate.family != TABLE
            yield self._example(setting, candidate), candidate.promise
        if is_built:
            return
        bound = self.estimator.per if self.offset == 0 else self.theorem.claim.bound
        theorem = self.theorem.replace(bound=bound, at=self.symbols(setting))
        judge = exact_judge(theorem)
        searcher = Searcher(judge, Space(theorem), np.random.default_rng(0), stops=False)
        self.leaders = search_at(
            searcher, setting.sizes.get("T"), self._share * judge.budget, self.leaders
        )
        yield from ((searcher.space.example(point), math.inf) for point in self.leaders[:1])

    def interval(self, setting: Example, estimation: Estimation, attained: Attained) -> WorstCase:
        per, setup = self.estimator.per, self.judge.runner.prepare(setting)
        limit = self.estimator.multiple
        bound = None if depends_on_run(limit) else Scope(setup.at).evaluate(limit)
        case = WorstCase(
            T=setting.sizes.get("T", setup.steps),
            attained=attained.value,
            certified=None,
            at=self.symbols(setting),
            per="" if per == 1 else str(per),
            less="" if self.offset == 0 else str(self.offset),
            bound=None if bound is None else float(bound.value),
        )
        try:
            if case.bound is not None and estimation.exceeds(max(case.bound, attained.value)):
                self.unattained.append(case)
            certified, proof = estimation.certify()
            if doubt := self._doubt():
                raise NoWorstCaseError(f"the method {doubt}, so a run may do what none traced did")
        except NoWorstCaseError as error:
            return replace(case, reason=str(error))
        if attained.value > certified + 1e-9 * abs(certified) + attained.evaluation.error:
            return replace(case, reason="on a real function the code does not do what was traced")
        within_bound = bound is not None and bool(certified <= bound.value - bound.error)
        return replace(case, certified=certified, proof=proof, within_bound=within_bound)

    def _doubt(self) -> str:
        """A branch that hangs on anything but f goes unseen until a run happens to take it."""
        kept = [f"changes {slot.name}" for slot in self._untouched.changed()]
        return next(iter(kept), self._surroundings.doubt)

    def _typical(self, name: str, scope: Scope) -> float:
        formula = self.estimator.typical.get(name, sympy.S.One)
        is_known = all(symbol.name in scope.at for symbol in formula.free_symbols)
        return float(f"{scope.value(formula):.15g}") if is_known else 1.0

    def _example(self, setting: Example, candidate: Candidate) -> Example:
        """A size that is also a symbol stays in its range, and the instance is cut to fit."""
        sizes = {name: setting.sizes[name] for name in self.space.whole}
        for name, size in candidate.sizes.items():
            if name not in self.space.whole:
                sizes[name] = size
            elif name not in self.used:
                allowed = self.space.domains[name].whole_numbers(sizes)
                sizes[name] = min(max(size, allowed.low), allowed.high)
        example = Example(candidate.family, sizes, setting.symbols, candidate.values)
        return replace(example, values=knobs_of(self.judge.runner, example).values)


def mismatch(theorem: Theorem, certificate: Certificate) -> str | None:
    """How a certificate differs from what the statement's code does now. It needs no solver."""
    if not all(abs(value) < math.inf for value in certificate.at.values()):
        return "one of its symbols is not a number"
    with isolated():
        try:
            cases = WorstCases(theorem)
            setting = cases.setting(int(certificate.at.get("T", 0)), certificate.at)
            if setting is None or cases.symbols(setting) != certificate.at:
                return "its symbols do not meet the statement's hypotheses"
            problem = cases.trace(setting).problem
        except (NoWorstCaseError, RunError) as error:
            return f"the statement can have none: {error}"
    saved = certificate.proof.problem
    differing = [
        name for name in {**saved, **problem} if not _agree(problem.get(name), saved.get(name))
    ]
    return f"it differs from the statement in {', '.join(differing)}" if differing else None


def _agree(a: Any, b: Any) -> bool:
    """Whether two pieces of plain data are the same, but for another machine's rounding."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_agree(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_agree, a, b))
    if isinstance(a, float) and isinstance(b, float | int):
        return math.isclose(a, b, rel_tol=1e-13)
    return bool(a == b)
