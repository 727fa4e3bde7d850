"""What a run has learnt of one function, operator or set: its samples, and their inequalities."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import permutations
from typing import NamedTuple

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.forms import ONE, Key, Linear, Number, inner
from tightbound.pep.inequality import Inequality, is_same_both_ways

ZERO = Linear()
_WHOLE = 1 + 1e-12  # weights that add up to 1, but for their rounding
NORMAL_CONE = Inequality("set", "pairs", {"ga*xb": "1", "ga*xa": "-1"})


class GramSample(NamedTuple):
    """A sample of φ."""

    name: str
    x: Linear
    grad: Linear
    value: Linear


class Constraint(NamedTuple):
    name: str
    form: Linear
    is_distant: bool = False
    is_repeat: bool = False


class SampledPart:
    """f = tilt · x + m‖x‖²/2 + (1 − m)φ(x), with x* = 0 and f(x*) = 0.

    In a class that is closed under adding a linear function, `tilt` is the answer at x*. It then
    drops out of the inequalities, which keeps the program well posed.
    """

    def __init__(
        self,
        label: str,
        inequalities: Sequence[Inequality],
        at_solution: Linear,
        *,
        is_tilted: bool,
        is_differentiable: bool,
        m: Fraction | int = 0,
    ) -> None:
        self.label, self.inequalities, self.m = label, inequalities, m
        self.is_differentiable = is_differentiable
        self.tilt, rest = (at_solution, ZERO) if is_tilted else (ZERO, at_solution)
        self.samples = {frozenset(ZERO): GramSample(f"{label}*", ZERO, rest, ZERO)}
        self.implicit = {f"{label}*"} if at_solution else set()  # where no oracle chose the answer

    def fresh(self) -> GramSample:
        name = f"{self.label}{len(self.samples) - 1}"
        return GramSample(name, ZERO, Linear.of(f"g{name}"), Linear.of(f"f{name}"))

    def sample(self, x: Linear) -> GramSample:
        return self.samples.setdefault(frozenset(x), self.fresh()._replace(x=x))

    def add_implicit(self, sample: GramSample) -> None:
        if self.samples.setdefault(frozenset(sample.x), sample).grad - sample.grad:
            raise NoWorstCaseError("two implicit steps end at one point")
        self.implicit.add(sample.name)

    def answer(self, sample: GramSample) -> Linear:
        return self.tilt + self.m * sample.x + (1 - self.m) * sample.grad

    def asked(self, x: Linear) -> Linear:
        sample = self.sample(x)
        if sample.name in self.implicit and not self.is_differentiable:
            raise NoWorstCaseError("a subgradient at the end of an implicit step may be any one")
        return self.answer(sample)

    def value(self, x: Linear) -> Linear:
        return inner(self.tilt + Fraction(self.m, 2) * x, x) + (1 - self.m) * self.sample(x).value

    def constraints(self, named: Callable[[Linear], Linear], slack: float) -> Iterator[Constraint]:
        """`named` gives a vector in one term. `slack` makes each piece lead at its own point."""
        exact = list(self.samples.values())
        samples = [s._replace(x=named(s.x), grad=named(s.grad)) for s in exact]
        for each in self.inequalities:
            form = each.form
            if each.over == "points":
                for s in (s for s in samples if s.grad):
                    yield Constraint(f"{each.name}({s.name})", _between(form, s, s))
            elif each.over == "solution":
                for s in samples[1:]:
                    yield Constraint(f"{each.name}({s.name})", _between(form, s, samples[0]))
            else:
                is_symmetric = is_same_both_ways(each)
                for (i, a), (j, b) in permutations(enumerate(samples), 2):
                    found = _between(form, a, b)
                    found += found and slack and slack * self._leads(exact[i], exact[j], slack)
                    is_distant = min(i, j) > 0 and abs(i - j) > 1
                    name = f"{each.name}({a.name},{b.name})"
                    yield Constraint(name, found, is_distant, is_symmetric and i > j)

    def _leads(self, a: GramSample, b: GramSample, slack: float) -> bool:
        keys = {*a.x.terms, *b.x.terms}
        return any(abs(float(a.x[key]) - float(b.x[key])) > slack for key in keys)


class Region(SampledPart):
    """A closed convex set. Its samples are points of it, and their answers are normals there."""

    def __init__(
        self, label: str, inequalities: Sequence[Inequality], normal: Linear, start: Linear | None
    ) -> None:
        super().__init__(label, inequalities, normal, is_tilted=False, is_differentiable=False)
        self.members: dict[frozenset[object], Linear] = {}  # the points found to lie in it
        if start is not None:
            self.samples[frozenset(start)] = GramSample(f"{label}x0", start, ZERO, ZERO)

    def fresh(self) -> GramSample:
        name = f"{self.label}x{len(self.implicit - {self.label + '*'}) + 1}"
        return GramSample(name, Linear.of(name), ZERO, ZERO)

    def holds(self, x: Linear) -> bool:
        """Whether x is an average of points that are known to be in the set."""
        corners = {key for s in self.samples.values() if len(s.x.terms) == 1 for key, _ in s.x}
        is_average = all(key in corners and weight > 0 for key, weight in x)
        is_held = (is_average and sum(x.terms.values()) <= _WHOLE) or frozenset(x) in self.samples
        if is_held:
            self.members[frozenset(x)] = x
        return is_held

    def asked(self, x: Linear) -> Linear:
        raise NoWorstCaseError("a set has no gradient")

    def value(self, x: Linear) -> Linear:
        if not self.holds(x):
            raise NoWorstCaseError("an output may lie outside the set, where the gap is infinite")
        return ZERO

    def _leads(self, a: GramSample, b: GramSample, slack: float) -> bool:
        return bool(a.x)


def _between(form: Linear, a: GramSample, b: GramSample) -> Linear:
    """An inequality at these two samples, each of whose fields has one term or none."""
    fields = {"xa": a.x, "ga": a.grad, "fa": a.value, "xb": b.x, "gb": b.grad, "fb": b.value}
    terms: list[tuple[Key, Number]] = []
    for key, weight in form:
        if key == ONE:
            terms.append((ONE, weight))
        elif isinstance(key, str):
            terms += [(name, weight) for name in fields[key].terms]
        else:
            pairs = ((u, v) for u, _ in fields[key[0]] for v, _ in fields[key[1]])
            terms += [((u, v) if u <= v else (v, u), weight) for u, v in pairs]
    return Linear(terms)
