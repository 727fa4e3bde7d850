"""The performance-estimation program: the worst case as a semidefinite program.

Its constraints are the class's inequalities between the points of the run. For the convex classes
they hold exactly when some function has those values and gradients (Taylor, Hendrickx and Glineur,
"Smooth strongly convex interpolation and exact worst-case performance of first-order methods",
2017).

Units make L = R = 1, and x* = 0 with f* = 0.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.forms import (
    Linear,
    Program,
    cancelling,
    combination,
    constant,
    decimal,
    inner,
    square,
)
from tightbound.pep.inequality import ignores_shifts, may_be_tilted
from tightbound.pep.parts import NORMAL_CONE, ZERO, Region, SampledPart
from tightbound.pep.problem import PEP, Call, Formula, Metric

_ONE = constant(1)
_MOST_CONSTRAINTS = 4000


class GramModel:
    """The points of a run as combinations of unknown vectors, and what is known about them."""

    def __init__(self, pep: PEP, searches: Mapping[int, Sequence[float]] | None = None) -> None:
        """`searches` fixes how far each search goes along its directions, by its call."""
        self.pep, self.start, self._searches = pep, Linear.of("x0"), searches or {}
        self.weights = [*map(decimal, pep.weights or [1] * len(pep.parts))]
        self.parts = self._parts()
        self.step_unit = pep.slope / decimal(pep.R)  # an answer of 1, as a displacement
        self.answers: list[Linear] = []  # to the calls, as displacements
        # The unknown vectors that may have no limit.
        self.loose = {
            name for part in self.parts for name in part.tilt.terms if isinstance(name, str)
        }
        self.loose |= {"x0"} if pep.per else set()
        self.has_floor = pep.kind.constrained and any(
            e.over == "solution" for e in pep.inequalities
        )
        self._constraints: dict[str, Linear] = {}
        self._equalities: dict[str, Linear] = {}
        self._points: dict[frozenset[object], tuple[str, Linear]] = {}
        # Those of the searches, each with its span.
        self._moves: list[tuple[set[frozenset[object]], Linear]] = []
        self._blocks: dict[frozenset[object], list[Linear]] = {}

        for call in pep.method.calls:
            self.answers.append(self._answer(call))
        self.outputs = [self.start, *(self.vector([1, *row]) for row in pep.method.outputs)]
        self.objective = self._measured(pep.metric, 1)
        size = self._measured(pep.per, -1) if pep.per else square(self.start)
        for term in pep.plus:
            assert pep.per is not None
            own, common = (pep.unit(m) ** m.modelled_power for m in (term.metric, pep.per))
            size += decimal(term.weight) * own / common * self._measured(term.metric, -1)
        self._constraints["start"] = size - _ONE
        stated = enumerate(map(self.form, pep.where))
        self._constraints |= {f"where({k})": form for k, form in stated if form}
        pairs = sum(len(part.samples) ** 2 * len(part.inequalities) for part in self.parts)
        if pairs > 2 * _MOST_CONSTRAINTS:
            raise NoWorstCaseError("the method asks too many questions; lower T")

    @cached_property
    def program(self) -> Program:
        """What every instance meets."""
        found = self.attaining(0)
        if not self.has_floor:
            return found
        # A constraint holds the answer at x* up, and all that is left of a floor is f ≥ f*.
        (f, region), constraints = self.parts, dict(found.constraints)
        for floor, s in product(f.inequalities, list(f.samples.values())[1:]):
            if floor.over == "solution":
                del constraints[f"{floor.name}({s.name})"]
                if isinstance(region, Region) and region.holds(s.x):
                    constraints[f"{floor.name}({s.name})"] = -f.value(s.x)
        return replace(found, constraints=constraints)

    def attaining(self, slack: float) -> Program:
        """What lets an instance be built. `slack` breaks the ties between pieces, or vertices."""
        of_class = [c for p in self.parts for c in p.constraints(self._named, slack) if c.form]
        return Program(
            self.objective,
            self._constraints | self._equalities | {c.name: c.form for c in of_class},
            dict(self._points.values()),
            frozenset(self._equalities),
            frozenset(c.name for c in of_class if c.is_distant),
            frozenset(c.name for c in of_class if c.is_repeat),
        )

    def vector(self, row: Sequence[float]) -> Linear:
        return cancelling(zip(map(decimal, row), [self.start, *self.answers], strict=False))

    def form(self, formula: Formula, unit: Fraction | None = None) -> Linear:
        radius, vector = decimal(self.pep.R), self.vector
        for part, row in formula.members:
            self._region(part).value(vector(row))
        products = ((w, inner(vector(u), vector(v))) for w, u, v in formula.products)
        values = ((w, self.parts[k].value(vector(row))) for w, k, row in formula.values)
        terms = [(decimal(w) * radius**2, form) for w, form in products]
        terms += [(decimal(w) * radius * self.pep.slope, form) for w, form in values]
        return (cancelling(terms) + decimal(formula.constant)) / (unit or 1)

    def _parts(self) -> list[SampledPart]:
        pep, addends = self.pep, self.pep.parts
        if not all(ignores_shifts(each) for addend in addends for each in addend.inequalities):
            raise NoWorstCaseError("a condition depends on where x* or f* lies; use differences")
        if not pep.addends:
            p = Linear.of("p") if pep.kind.constrained else ZERO
            f = SampledPart(
                *("", pep.inequalities, p),
                is_tilted=may_be_tilted(pep.inequalities),
                is_differentiable=pep.kind.differentiable,
                m=decimal(pep.mu) / decimal(pep.L),
            )
            f.implicit.clear()
            return [f, Region("", [NORMAL_CONE], -p, self.start)] if p else [f]
        if pep.kind.constrained or pep.mu or not self.weights[0]:
            raise NoWorstCaseError("a sum has no such first part")
        if any(each.over == "solution" for addend in addends for each in addend.inequalities):
            raise NoWorstCaseError("a part of the sum is defined by its own minimiser")
        own = {k: Linear.of(f"p{k}") for k in range(1, len(addends)) if k not in pep.agreeing}
        rest = sum(weight for k, weight in enumerate(self.weights) if k not in own)
        first = combination((self.weights[k], p) for k, p in own.items()) / -rest
        tilts = [own.get(k, first) for k in range(len(addends))]
        return [
            Region(f"{k}.", a.inequalities, p, self.start if k in pep.start_in else None)
            if k in pep.sets
            else SampledPart(
                *(f"{k}.", a.inequalities, p),
                is_tilted=may_be_tilted(a.inequalities),
                is_differentiable=a.differentiable,
            )
            for k, (a, p) in enumerate(zip(addends, tilts, strict=True))
        ]

    def _region(self, part: int) -> Region:
        region = self.parts[-1 if self.pep.kind.constrained else part]
        if not isinstance(region, Region):
            raise NoWorstCaseError("the class has no set")
        return region

    def _named(self, v: Linear) -> Linear:
        if not v or list(v.terms.values()) == [1]:
            return v
        return Linear.of(self._points.setdefault(frozenset(v), (f"#{len(self._points)}", v))[0])

    def _answer(self, call: Call) -> Linear:
        known = len(self.answers)
        x, unknown = self.vector([call.start, *call.at[:known]]), Linear.of(f"v{known}")
        match call.asks:
            case "gradient" if len(call.at) > known:
                part, step = self.parts[call.part], -decimal(call.at[known])
                return self.step_unit * part.answer(part.sample(self._root(1, {part: step}, x)))
            case "gradient":
                return self.step_unit * self.parts[call.part].asked(x)
            case "projection":
                return self._root(1, {self._region(call.part): 1}, x) - self.start
            case "vertex":
                return self._root(0, {self._region(call.part): 1}, self.start - x) - self.start
            case "root":
                c, *weights = map(decimal, call.weights)
                parts = {p: w for p, w in zip(self.parts, weights, strict=False) if w}
                return self._root(c, parts, x) - self.start
            case "search":
                # Unless it is fixed, the point is not tied to the span, which only admits more.
                part, y, along = self.parts[call.part], unknown, [*map(self.vector, call.along)]
                if known in self._searches:
                    y = x + combination(
                        zip(map(decimal, self._searches[known]), along, strict=True)
                    )
                else:
                    span = {frozenset[object](v) for v in along}
                    self._moves.append((span, y - x))
                    along += [move for earlier, move in self._moves if earlier <= span]
                    self.loose.add(f"v{known}")
                for k, v in enumerate(along):
                    self._require_orthogonal(f"search({known},{k})", part.answer(part.sample(y)), v)
                return y - self.start
            case "block":
                return self._split(x, round(call.weights[0]))[call.part]
        self.loose.add(f"v{known}")
        if call.asks == "point" and not self.pep.per:
            self._constraints[f"near({known})"] = square(unknown) - _ONE
        return unknown - self.start if call.asks == "point" else self.step_unit * unknown

    def _root(
        self, c: Fraction | int, weights: Mapping[SampledPart, Fraction | int], to: Linear
    ) -> Linear:
        """The y with c·y + Σ weight · answer(y) = to. A set's normal may have any length."""
        regions = [part for part in weights if isinstance(part, Region)]
        scaled = {p: 1 if p in regions else w * self.step_unit for p, w in weights.items()}
        if len(weights) == 1 and c:
            ((part, w),) = scaled.items()
            for s in part.samples.values():  # as when one prox is asked for twice
                if not cancelling([(c, s.x), (w, part.answer(s)), (-1, to)]):
                    return s.x
            if regions and regions[0].holds(to / c):
                return to / c
        if len(regions) > 1 or not weights:
            raise NoWorstCaseError("none is known for an implicit step over several sets")
        samples = {part: part.fresh() for part in weights}
        # Either y follows from the answers, or it is unknown and the last answer follows from it.
        last = regions[0] if regions else None if c else [*weights][-1]
        given = [(-w, p.answer(samples[p])) for p, w in scaled.items() if p is not last]
        c += sum(w * p.m for p, w in scaled.items())
        if last is None:
            y = cancelling([(1, to), *given]) / c
        elif last.m:
            raise NoWorstCaseError("an implicit step cannot be solved in this class")
        else:
            y = samples[last].x or Linear.of(f"v{len(self.answers)}")
            rest = cancelling([(1, to), *given, (-c, y), (-scaled[last], last.tilt)])
            samples[last] = samples[last]._replace(grad=rest / scaled[last])
            self.loose |= set() if c else {*map(str, y.terms)}
        for part, sample in samples.items():
            part.add_implicit(sample._replace(x=y))
        return y

    def _require_orthogonal(self, name: str, u: Linear, v: Linear) -> None:
        if u and v:
            self._equalities[name] = inner(self._named(u), self._named(v))

    def _split(self, v: Linear, count: int) -> list[Linear]:
        if frozenset(v) not in self._blocks:
            k = len(self._blocks)
            mine = [Linear.of(f"b{k}.{j}") for j in range(1, count)]
            mine = self._blocks[frozenset(v)] = [v - sum(mine, ZERO), *mine]
            for other, theirs in enumerate(self._blocks.values()):
                for (i, a), (j, b) in product(enumerate(mine), enumerate(theirs)):
                    if i < j or (i > j and other < k):
                        self._require_orthogonal(f"block({k}.{i},{other}.{j})", a, b)
        return self._blocks[frozenset(v)]

    def _slope(self, x: Linear) -> Linear:
        counted = [(w, p) for w, p in zip(self.weights, self.parts, strict=False) if w]
        return combination((w, p.asked(x)) for w, p in counted if not isinstance(p, Region))

    def _gap(self, x: Linear) -> Linear:
        weighted = zip([*self.weights, 1], self.parts, strict=False)
        return combination((w, part.value(x)) for w, part in weighted if w)

    def _measured(self, metric: Metric, sign: int) -> Linear:
        """With the sign 1 it may be lower than the measure, and with −1 higher."""
        if metric.measure == "formula":
            forms = [self.form(each, self.pep.unit(metric)) for each in metric.formulas]
            return forms[0] if len(forms) == 1 else self._extreme(forms, sign)
        if metric.measure == "diameter":
            widest, pairs = Linear.of("widest"), combinations(self._region(0).samples.values(), 2)
            self._constraints |= {
                f"wide({a.name},{b.name})": square(a.x - b.x) - widest for a, b in pairs
            }
            return widest
        if metric.measure == "move":
            return square(self.outputs[-1] - self.outputs[-2:][0])
        points = self._picked(metric)
        if metric.measure == "gap":
            terms = [*map(self._gap, points)]
        else:
            terms = [square(x if metric.measure == "distance" else self._slope(x)) for x in points]
        if metric.pick == "best":
            return self._extreme(terms, 1)
        if metric.pick == "average" and metric.measure != "gap":
            # A norm is the most that a vector no longer reaches along a unit vector e.
            e, copies = Linear.of("e"), [Linear.of(f"e{k}") for k in range(len(terms))]
            self._constraints["unit"] = square(e) - _ONE
            for k, term in enumerate(terms):
                self._constraints[f"norm({k})"] = square(copies[k]) - term
            terms = [inner(e, copy) for copy in copies]
        return _mean(terms)

    def _extreme(self, terms: Sequence[Linear], sign: int) -> Linear:
        name, unknown = ("best", Linear.of("least")) if sign > 0 else ("size", Linear.of("most"))
        self._constraints |= {f"{name}({k})": sign * (unknown - t) for k, t in enumerate(terms)}
        return unknown

    def _picked(self, metric: Metric) -> list[Linear]:
        index = {"first": 0, "previous": -2, "last": -1}.get(metric.pick)
        if len(self.outputs) == 1 and (index == -2 or (index is None and not metric.counts_start)):
            raise NoWorstCaseError(f"{metric} needs at least one step")
        if index is not None:
            return [self.outputs[index]]
        points = self.outputs[0 if metric.counts_start else 1 :]
        match metric.pick:
            case "best" | "average":
                return points
            case "mean":
                return [_mean(points)]
            case "suffix_mean":
                return [_mean(points[len(points) // 2 :])]
        weighted = _mean([k * x for k, x in enumerate(points, 1)])
        return [Fraction(2, len(points) + 1) * weighted]


def _mean(terms: Sequence[Linear]) -> Linear:
    return combination((Fraction(1, len(terms)), term) for term in terms)
