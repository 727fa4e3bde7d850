"""The performance-estimation program: the worst case as a semidefinite program.

Its constraints are the class's inequalities between the points of the run. For the convex classes
they hold exactly when some function has those values and gradients (Taylor, Hendrickx and Glineur,
"Smooth strongly convex interpolation and exact worst-case performance of first-order methods",
2017).

Units make L = R = 1, and x* = 0 with f* = 0. In a homogeneous class f is
p·x + m‖x‖²/2 + (1 − m) φ(x), where p is the gradient at x*, which only a constraint holds up, and
m = μ/L.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, permutations
from typing import Any, NamedTuple

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.forms import ONE, Linear, Program, combination, constant, decimal, inner, square
from tightbound.pep.inequality import ignores_shifts, ignores_tilts
from tightbound.pep.problem import PEP, Addend, Metric

_ZERO, _ONE = Linear(), constant(1)
_ROUNDING = 1e-12


class Unknown(NamedTuple):
    """The sample of φ at one point, or of f itself where the class is not homogeneous."""

    name: str
    x: Linear
    grad: Linear
    value: Linear


class Part:
    """What is known of one part of a sum. `tilt` is its answer at x*, which the others cancel."""

    def __init__(self, label: str, addend: Addend, tilt: Linear, at_solution: Linear) -> None:
        self.label, self.tilt = label, tilt
        self.inequalities, self.is_differentiable = addend.inequalities, addend.differentiable
        self.samples = {frozenset(_ZERO): Unknown(f"{label}*", _ZERO, at_solution, _ZERO)}
        self.implicit: set[str] = set()

    def sample(self, x: Linear) -> Unknown:
        return self.samples.setdefault(frozenset(x), self.fresh()._replace(x=x))

    def fresh(self) -> Unknown:
        name = f"{self.label}{len(self.samples) - 1}"
        return Unknown(name, _ZERO, Linear.of(f"g{name}"), Linear.of(f"f{name}"))


class GramModel:
    """The points of a run as combinations of unknown vectors, and what is known about them."""

    def __init__(self, pep: PEP) -> None:
        self.pep, self.is_constrained = pep, pep.kind.constrained
        self.m = decimal(pep.mu) / decimal(pep.L)
        self.start = Linear.of("x0")
        self.p = Linear.of("p") if self.is_constrained else _ZERO
        self.parts = _parts(pep, self.p)
        self.samples = self.parts[0].samples
        self.feasible = {"*": _ZERO, "x0": self.start}
        self._normals = {"*": -1 * self.p}
        self._constraints: dict[str, Linear] = {}

        self.outputs = self._follow()
        self.objective = self._measured(pep.metric)
        size = self._measured(pep.per) if pep.per else square(self.start)
        for term in pep.plus:
            assert pep.per is not None
            own, common = (pep.unit(m) ** m.modelled_power for m in (term.metric, pep.per))
            size += decimal(term.weight) * own / common * self._measured(term.metric)
        self._constraints["start"] = size - _ONE

    def program(self, *, attaining: bool = False, slack: float = 0.0) -> Program:
        """What every instance meets; with `attaining`, what lets one be built.

        The first is exact, and the second is in floats, which are quicker. `slack` breaks the
        ties between the pieces of the function, and between the vertices of a set.
        """
        found = dict(self._constraints)
        for part in self.parts:
            found.update(self._of_the_class(part, attaining, slack))
        if self.is_constrained:
            for (i, x), (j, y) in permutations(self.feasible.items(), 2):
                if i in self._normals:
                    lead = constant(0 if i == "*" else slack)
                    found[f"set({i},{j})"] = inner(self._normals[i], y - x) + lead
        return Program(self.objective, found)

    def _of_the_class(
        self, part: Part, attaining: bool, slack: float
    ) -> Iterator[tuple[str, Linear]]:
        exact = list(part.samples.values())
        samples = [s._replace(x=s.x.in_floats()) for s in exact] if attaining else exact
        products: dict[tuple[str, ...], Linear] = {}

        def at(form: Linear, a: Unknown, b: Unknown) -> Linear:
            return combination((weight, _term(key, a, b, products)) for key, weight in form)

        for each in part.inequalities:
            name, form = each.name, each.form.in_floats() if attaining else each.form
            if each.over == "pairs":
                for a, b in combinations(samples, 2):
                    is_apart = slack and any(abs(weight) > slack for _, weight in a.x - b.x)
                    for u, v in ((a, b), (b, a)):
                        yield f"{name}({u.name},{v.name})", at(form, u, v) + slack * is_apart
            elif each.over == "points":
                yield from ((f"{name}({s.name})", at(form, s, s)) for s in samples if s.grad)
            elif attaining or not self.is_constrained:
                yield from ((f"{name}({s.name})", at(form, s, samples[0])) for s in samples[1:])
            else:  # a constraint holds the answer at x* up, and all that is left is f ≥ f*
                feasible = (s for s in exact[1:] if self._is_feasible(s.x))
                yield from ((f"{name}({s.name})", -self._value(s.x)) for s in feasible)

    def _follow(self) -> list[Linear]:
        pep, method = self.pep, self.pep.method
        step_unit = decimal(pep.L) / (1 if self.pep.is_homogeneous else decimal(pep.R))
        answers: list[Linear] = []

        def point(row: Sequence[float]) -> Linear:
            weights = [decimal(weight) for weight in row]
            of_points = [
                k for k, w in enumerate(weights) if w and method.calls[k].asks != "gradient"
            ]
            # Weights of projected points that sum to 1 but for rounding leave none to the start.
            left = 1 - sum(weights[k] for k in of_points)
            if abs(float(left)) < _ROUNDING:
                weights[of_points[-1]] += left
            scaled = (w if k in of_points else w * step_unit for k, w in enumerate(weights))
            return self.start + combination(zip(scaled, answers, strict=False))

        for call in method.calls:
            part = self.parts[call.part]
            if len(call.at) > len(answers):  # an implicit step, whose point depends on its answer
                if self.m or self.p:
                    raise NoWorstCaseError("an implicit step cannot be solved in this class")
                # It may end at a known sample, as when one prox is asked for twice.
                for sample in (*part.samples.values(), part.fresh()):
                    answers.append(part.tilt + sample.grad)
                    if not (x := point(call.at)) - sample.x:
                        break
                    answers.pop()
                else:
                    answers.append(part.tilt + sample.grad)
                    part.implicit.add(part.sample(x).name)
                continue
            x = point(call.at)
            if call.asks == "gradient":
                answers.append(self._grad(x, part))
            elif not self.is_constrained:
                raise NoWorstCaseError("the class has no set")
            else:
                is_vertex = call.asks == "vertex"
                answers.append((self._vertex(x) if is_vertex else self._project(x)) - self.start)
        return [self.start, *map(point, method.outputs)]

    def _grad(self, x: Linear, part: Part) -> Linear:
        sample = part.sample(x)
        if sample.name in part.implicit and not part.is_differentiable:
            raise NoWorstCaseError("a subgradient at the end of an implicit step may be any one")
        if not self.pep.is_homogeneous:
            return sample.grad
        return self.p + part.tilt + self.m * x + (1 - self.m) * sample.grad

    def _slope(self, x: Linear) -> Linear:
        if len(self.parts) > 1:
            raise NoWorstCaseError("none is known for the gradient of a sum")
        return self._grad(x, self.parts[0])

    def _value(self, x: Linear) -> Linear:
        own = sum((part.sample(x).value for part in self.parts), _ZERO)
        if not self.pep.is_homogeneous:
            return own
        return inner(self.p + self.m / 2 * x, x) + (1 - self.m) * own

    def _is_feasible(self, x: Linear) -> bool:
        """Whether x is an average of points that are known to be in the set."""
        is_average = all(key in self.feasible and weight > 0 for key, weight in x)
        return not self.is_constrained or (is_average and sum(x.terms.values()) <= 1)

    def _project(self, x: Linear) -> Linear:
        if self._is_feasible(x):
            return x
        for name, normal in self._normals.items():
            if name != "*" and not self.feasible[name] + normal - x:
                return self.feasible[name]
        name = f"x{len(self._normals)}"
        self.feasible[name] = Linear.of(name)
        self._normals[name] = x - self.feasible[name]
        return self.feasible[name]

    def _vertex(self, x: Linear) -> Linear:
        """The feasible point that lies least far along x − start."""
        name = f"x{len(self._normals)}"
        self.feasible[name], self._normals[name] = Linear.of(name), self.start - x
        return self.feasible[name]

    def _measured(self, metric: Metric) -> Linear:
        if metric.measure == "diameter":
            widest, pairs = Linear.of("widest"), combinations(self.feasible.items(), 2)
            self._constraints |= {
                f"wide({i},{j})": square(x - y) - widest for (i, x), (j, y) in pairs
            }
            return widest
        if metric.measure == "move":
            return square(self.outputs[-1] - self.outputs[-2:][0])
        points = self._picked(metric)
        if metric.measure == "gap":
            if not all(map(self._is_feasible, points)):
                raise NoWorstCaseError(
                    "an output may lie outside the set, where the gap is infinite"
                )
            terms = [self._value(x) for x in points]
        else:
            terms = [square(x if metric.measure == "distance" else self._slope(x)) for x in points]
        if metric.pick == "best":
            least = Linear.of("least")
            self._constraints |= {f"best({k})": least - term for k, term in enumerate(terms)}
            return least
        if metric.pick == "average" and metric.measure != "gap":
            # A norm is the most that a vector no longer reaches along a unit vector e.
            e, copies = Linear.of("e"), [Linear.of(f"e{k}") for k in range(len(terms))]
            self._constraints["unit"] = square(e) - _ONE
            for k, term in enumerate(terms):
                self._constraints[f"norm({k})"] = square(copies[k]) - term
            terms = [inner(e, copy) for copy in copies]
        return self._mean(terms)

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
                return [self._mean(points)]
            case "suffix_mean":
                return [self._mean(points[len(points) // 2 :])]
            case "weighted_mean":
                return [
                    Fraction(2, len(points) + 1)
                    * self._mean([k * x for k, x in enumerate(points, 1)])
                ]
        raise NoWorstCaseError(f"none is known for {metric}")

    def _mean(self, terms: Sequence[Linear]) -> Linear:
        return combination((Fraction(1, len(terms)), term) for term in terms)


def _parts(pep: PEP, p: Linear) -> list[Part]:
    first = Addend(pep.inequalities, pep.kind.differentiable)
    if not all(ignores_shifts(e) for addend in (first, *pep.addends) for e in addend.inequalities):
        raise NoWorstCaseError("a condition depends on where x* or f* lies; use differences")
    if not pep.addends:
        return [Part("", first, _ZERO, _ZERO if pep.is_homogeneous else p)]
    addends = (first, *pep.addends)
    if p or pep.mu or not all(ignores_tilts(each) for a in addends for each in a.inequalities):
        raise NoWorstCaseError("a part of the sum is not closed under adding a linear function")
    tilts = [Linear.of(f"p{k}") for k in range(1, len(addends))]
    pairs = zip(addends, [-sum(tilts, _ZERO), *tilts], strict=True)
    return [Part(f"{k}.", addend, tilt, _ZERO) for k, (addend, tilt) in enumerate(pairs)]


def _term(key: Any, a: Unknown, b: Unknown, known: dict[tuple[str, ...], Linear]) -> Linear:
    """What a term of an inequality, such as ("ga", "xb"), stands for at these two samples."""
    sides = {"a": a, "b": b}
    if isinstance(key, str) or key == ONE:
        return sides[key[1]].value if key else _ONE
    names = tuple(sorted(kind + sides[side].name for kind, side in key))
    if names not in known:
        u, v = (sides[side].x if kind == "x" else sides[side].grad for kind, side in key)
        known[names] = square(u) if u is v else inner(u, v)
    return known[names]
