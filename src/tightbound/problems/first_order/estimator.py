"""From a claim and a run's set-up to the problem whose optimum is its worst case."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.claims import Claim
from tightbound.core.estimation import NoWorstCaseError
from tightbound.core.quantity import Quantity
from tightbound.core.run import Setup
from tightbound.core.scope import Scope
from tightbound.pep import certificate
from tightbound.pep.conditions import Summand
from tightbound.pep.problem import PEP, Call, Formula, Label, Method, Metric, Row, Term
from tightbound.pep.recording import MOST_STEPS, Recording, tidy
from tightbound.pep.scalars import Scalar, UntraceableError
from tightbound.pep.trace import Outcomes, Traceable, trace
from tightbound.pep.tracer import Tracer
from tightbound.problems.first_order.estimation import FirstOrderEstimation
from tightbound.problems.first_order.formulas import FormulaReader
from tightbound.problems.first_order.interpolations import NAMED
from tightbound.problems.first_order.measures import Measure
from tightbound.problems.first_order.sides import Sides, named, ways_to_pose
from tightbound.problems.first_order.tables import Tabulable, Traced, is_a_parabola

_LONGEST_STEP = 1e6  # in units of 1/L, or of R/L; beyond it the solver returns noise
# What a method or a quantity may use, since it means the same on every member of a class.
_NAMES = frozenset(
    {"grad", "value", "prox", "project", "lmo", "resolvent", "penalty", "line_search", "argmin"}
    | {"n", "sample", "full_grad", "term", "term_grad", "divergence", "parts"}
    | {"minimiser", "minimum", "start", "y", "v", "ys", "vs"}
    | {"x", "state", "iterates", "gradients", "outputs", "steps", "at", "f", "instance", "upto"}
    | {"other", "setup", "batch"}
)


class FirstOrderEstimator:
    longest = MOST_STEPS

    def __init__(
        self, given: Tabulable, claim: Claim, unwrapped: Collection[Quantity] = ()
    ) -> None:
        self._given, self._where, self._is_constrained = given, claim.where, given.is_constrained
        self._names, self._unwrapped = _NAMES | {*given.names}, unwrapped
        self.may_fall_short = not (given.is_narrower or given.extension)
        self.sizes = given.sizes
        measures = claim.measure.atoms(Measure) | claim.bound.atoms(Measure)
        self._reads_gradient = any(m.of_point.modelled_as == "gradient_norm" for m in measures)
        summands = given.tabulated(dict.fromkeys(given.sizes, 1), 1)
        self._is_homogeneous = certificate.are_homogeneous(summands, given.constants)
        self._ways = [*ways_to_pose(claim, self._is_homogeneous)]
        # With mu = L there is one function, and most methods minimise it in a step.
        each = (summand.constants(given.constants) for summand in summands)
        self.typical: Mapping[str, sympy.Expr] = {
            c["mu"].name: c["L"] / 10 for c in each if "L" in c and "mu" in c and c["mu"].is_Symbol
        }

    @property
    def per(self) -> sympy.Expr:
        return self._ways[0].per

    @property
    def multiple(self) -> sympy.Expr:
        return self._ways[0].multiple

    def estimation(self, setup: Setup) -> FirstOrderEstimation:
        given, setup = self._given, replace(setup, sizes={})  # a certificate is for every size
        for name in (name for name in given.sizes if name not in setup.at):
            raise NoWorstCaseError(f"it depends on {name}; fix that, as in at={{{name}: 2}}")
        constants = {role: float(value) for role, value in setup.constants.items()}
        summands, sources = given.tabulated(setup.at, setup.steps), dict[Recording, Traced]()

        def instance(recording: Recording) -> Any:
            sources[recording] = tables = Traced(recording, summands, setup.at, setup.steps)
            tables.is_constrained = self._is_constrained
            return given.from_tables(tables, **constants)

        def reader(recording: Recording) -> FormulaReader:
            return FormulaReader(sources[recording], self._names, self._unwrapped)

        supplied = {k: v for k, v in setup.arguments.items() if isinstance(v, sympy.Basic)}
        parameters = partial(_parameters, supplied, reader)
        traceable = Traceable(instance, given.run, self._names, given.random, parameters)
        recording, outcomes, doubt = trace(setup, traceable)
        # By its name, the gradient is that of the whole sum; a composite's leaves the penalty out.
        may_name = not (self._reads_gradient and hasattr(type(outcomes[0][1].instance), "penalty"))
        posing = _Posing(recording, reader(recording), outcomes, setup.at, given.random, may_name)
        metric, per, plus = self._posed(posing)
        required = [recording.formula(excess.sums[0]) for excess in recording.required]
        if per and any(each.constant for each in required):
            raise NoWorstCaseError("the class changes with its scale, so give the bound in R")
        stated = [posing.condition(condition, is_scaled=bool(per)) for condition in self._where]
        self.may_fall_short &= None not in stated
        where = [*required, *(each for formulas in stated for each in formulas or ())]

        method = Method([*recording.calls()], posing.outputs)
        own = summands[: len(summands) - self._is_constrained]
        pep = PEP(*self._class_of(own, constants, method), metric, per, method, plus)
        weights = tuple(tidy(summand.weight) for summand in own)
        pep = replace(
            certificate.posed(pep, own, constants),
            weights=weights if set(weights) != {1} else (),
            sets=tuple(k for k, summand in enumerate(own) if summand.is_set),
            start_in=tuple(k for k, summand in enumerate(own) if summand.holds_start),
            agreeing=tuple(k for k, summand in enumerate(own) if summand.shares_tilt),
            where=tuple(each for k, each in enumerate(where) if each not in where[:k]),
        )
        if pep.per and not pep.is_homogeneous:
            raise NoWorstCaseError("the class changes with its scale, so give the bound in R")
        if not pep.per and "R" not in constants and not pep.start_in:
            raise NoWorstCaseError("the class has no R, so the bound must be relative to the start")
        pep = replace(pep, metric=_with_unit(pep, metric), per=per and _with_unit(pep, per))
        supplies = sources[recording].supplied
        return FirstOrderEstimation(pep, given.extension, given.has_tables, supplies, doubt)

    def _posed(self, posing: "_Posing") -> tuple[Metric, Metric | None, tuple[Term, ...]]:
        """The first way that works is kept, so that all horizons are posed alike."""
        for index, sides in enumerate(self._ways):
            try:
                found = posing.sides(sides, self._is_homogeneous)
            except UntraceableError as error:
                reason = f"the measure {sides.measure} is not linear in values and inner products"
                reason += f" (it {error})" * bool(str(error))
            else:
                self._ways = self._ways[index : index + 1]
                return found
        raise NoWorstCaseError(reason)

    def _class_of(
        self, summands: Sequence[Summand], constants: Mapping[str, float], method: Method
    ) -> tuple[Label, float, float, float]:
        """Its label, L, mu and R."""
        interpolation, each = summands[0].interpolation, [s.constants(constants) for s in summands]
        listed = ", ".join(
            name for _, name in dict.fromkeys((s.prefix, s.interpolation.name) for s in summands)
        )
        name = f"sum ({listed})" if len(summands) > 1 else listed
        R = constants.get("R", constants.get("D", 1.0))
        length = max(_steps(method), default=0) / (1 if self._is_homogeneous else R)
        if len(summands) > 1 and any(map(is_a_parabola, each)):
            raise NoWorstCaseError("a part of the sum has mu = L; set mu a little lower")
        L = next((c[k] for c in each for k in "LG" if k in c), float(f"{1 / (length or 1):.3g}"))
        if length * L > _LONGEST_STEP:
            raise NoWorstCaseError(f"a step is over {_LONGEST_STEP:g} times the usual length")
        known = NAMED.get(name)
        if known and [c.inequality for c in known.conditions] != [
            c.inequality for c in interpolation.conditions
        ]:
            raise NoWorstCaseError(f"the name {interpolation.name!r} is that of another class")
        builder = interpolation.extension
        is_smooth = builder.differentiable if builder else interpolation.is_single_valued
        mu = constants["mu"] if known and known.uses("mu") else 0.0
        return Label(name, self._is_constrained, is_smooth), L, mu, R


def _steps(method: Method) -> Iterator[float]:
    for row in (*(call.at for call in method.calls), *method.outputs):
        yield from (abs(w) for w, c in zip(row, method.calls, strict=False) if c.asks == "gradient")
    yield from (abs(w) for call in method.calls if call.asks == "root" for w in call.weights[1:])


def _parameters(
    formulas: Mapping[str, sympy.Basic],
    reader: Callable[[Recording], FormulaReader],
    recording: Recording,
    run: Any,
) -> dict[str, Array]:
    """Those that are points or vectors of the instance. A number would make a step adaptive."""
    found, of_run = {}, reader(recording)
    for name, formula in formulas.items():
        try:
            value = of_run.read(formula, run)
        except UntraceableError:
            value = None
        rows = value if isinstance(value, list) else [value]
        if not all(isinstance(row, Tracer) for row in rows):
            raise NoWorstCaseError("the method's parameters depend on the instance")
        found[name] = of_run.border.outwards(value)
    return found


class _Posing:
    """A claim's formulas as data, averaged over the outcomes of a trace."""

    def __init__(
        self,
        recording: Recording,
        reader: FormulaReader,
        outcomes: Outcomes,
        at: Mapping[str, Array],
        is_random: bool,
        may_name: bool,
    ) -> None:
        self._recording, self._reader, self._outcomes = recording, reader, outcomes
        self._at, self._is_random = at, is_random
        rows = [recording.row(x - recording.minimiser) for x in outcomes[0][1].outputs[1:]]
        # A measure can go by its name only on one path, of moves from the start.
        self._has_names = may_name and not is_random and all(row[0] == 1 for row in rows)
        self.outputs = [row[1:] if self._has_names else [] for row in rows]

    def sides(
        self, sides: Sides, is_homogeneous: bool
    ) -> tuple[Metric, Metric | None, tuple[Term, ...]]:
        metric, per, plus = self._metric(sides.measure, 1), None, list[Term]()
        if sides.terms and self._has_names:
            first, *plus = (
                Term(tidy(Scope(self._at).value(weight)), cast(Metric, named(term)))
                for term, weight in sides.terms
            )
            per = first.metric
        elif sides.per != 1:
            per = self._metric(sides.per, -1)
        is_posed = certificate.is_well_posed(is_homogeneous, metric, per)
        if not (is_posed and all(term.weight > 0 for term in plus)):
            raise UntraceableError
        return metric, per, tuple(plus)

    def _metric(self, formula: sympy.Expr, sign: int) -> Metric:
        """The least of some forms can be maximised, and their largest can be limited."""
        found = named(formula) if self._has_names else None
        if found and (sign > 0 or found.pick in ("first", "previous")):
            return found
        values = [(chance, self._reader.read(formula, run)) for chance, run in self._outcomes]
        if not all(isinstance(value, Scalar) for _, value in values):
            raise UntraceableError
        mean: Any = (
            sum(float(p) * value for p, value in values) if self._is_random else values[0][1]
        )
        if len(mean.sums) > 1 and mean.sign != sign:
            raise UntraceableError
        formulas = tuple(map(self._recording.formula, mean.sums))
        return Metric(
            "formula", "last" if sign > 0 else "first", power=mean.power, formulas=formulas
        )

    def condition(self, condition: sympy.Basic, *, is_scaled: bool) -> list[Formula] | None:
        """Forms that are at most 0 where it holds. With None it is left out, which admits more."""
        if not isinstance(condition, sympy.LessThan | sympy.StrictLessThan):
            is_reversed = isinstance(condition, sympy.GreaterThan | sympy.StrictGreaterThan)
            return self.condition(condition.reversed, is_scaled=is_scaled) if is_reversed else None
        found: list[Formula] = []
        try:
            for _, run in self._outcomes:
                sides = [self._reader.read(side, run) for side in condition.args]
                power = min((s.power for s in sides if isinstance(s, Scalar)), default=1)
                if power != 1 and any(not isinstance(s, Scalar) and s < 0 for s in sides):
                    return None
                left, right = (side if power == 1 else side ** (1 / power) for side in sides)
                excess = left - right
                if not isinstance(excess, Scalar) or (len(excess.sums) > 1 and excess.sign > 0):
                    return None
                forms = map(self._recording.formula, excess.sums)
                found += [form for form in forms if form not in found]
        except (UntraceableError, TypeError, ValueError):
            return None
        return None if is_scaled and any(form.constant for form in found) else found


def _with_unit(pep: PEP, metric: Metric) -> Metric:
    """A formula is measured in its largest term, so that the program's numbers are near 1."""
    radius, slope = pep.R, float(pep.slope)

    def length(row: Row) -> float:
        units = (radius, *map(unit_of, pep.method.calls))
        return max(abs(weight) * unit for weight, unit in zip(row, units, strict=False))

    def unit_of(call: Call) -> float:
        return slope if call.asks in ("gradient", "vector", "block") else radius

    sizes = [abs(w) * length(u) * length(v) for f in metric.formulas for w, u, v in f.products]
    sizes += [abs(w) * slope * radius for f in metric.formulas for w, _, _ in f.values]
    return replace(metric, unit=float(f"{max(sizes):.1g}") or 1.0) if sizes else metric
