"""A sum of functions, operators and sets, each from its own class and with its own oracle."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import Any

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.run import Run
from tightbound.pep.conditions import Interpolation, Summand
from tightbound.problems.first_order import proximable
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.parts import ConvexSet, Kernel, Minus, RelativelySmooth
from tightbound.problems.first_order.sum_families import drawn_pieces
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.trajectory import ProximalOracle, RecordingOracle, Trajectory
from tightbound.problems.first_order.weighted_sum import Sum, Weights
from tightbound.problems.operators import OperatorClass, ScaledOperator


class PartOracle(ProximalOracle):
    """Of one part, or of parts that were added up, as in `(problem.h + step * problem.f)`."""

    __array_ufunc__ = None

    def __init__(self, run: Trajectory, weights: Weights) -> None:
        assert isinstance(run.f, Sum)
        super().__init__(run, run.f.part(weights))
        self._weights = weights

    def __call__(self, x: Array) -> Array:
        return self.value(x) if self._f.has_values else self.grad(x)

    def value(self, x: Array) -> Array:
        if self._f.feasible or not self._f.has_values:
            raise UnusableOutputError("an operator or a set has no value; ask a function")
        return super().value(x)

    def _answer(self, x: Array) -> Array:
        if self._f.feasible:
            raise UnusableOutputError("a set has no gradient; use its project(x) or lmo(g)")
        return self._f.grad(x)

    def prox(self, x: Array, step: Array) -> Array:
        y, f = super().prox(x, step), self._f
        # A long step makes terms of this size cancel.
        self._run.projected.append((len(self._run.outputs), y + step * f.steepness * f.shape.slope))
        return y

    resolvent = prox

    def argmin(self, v: Array) -> Array:
        """A y that minimises f(y) − v·y."""
        y = self._f.argmin(self._run.point(v, "asked for the minimiser against"))
        self._run.projected.append((len(self._run.outputs), y))
        return y.copy()

    def __add__(self, other: "PartOracle") -> "PartOracle":
        mine, theirs = self._weights, other._weights
        weights = {k: mine.get(k, 0) + theirs.get(k, 0) for k in sorted({*mine, *theirs})}
        return PartOracle(self._run, weights)

    def __mul__(self, factor: Array) -> "PartOracle":
        weights = {k: factor * weight for k, weight in self._weights.items()}
        return PartOracle(self._run, weights)

    __rmul__ = __mul__


class SumOracle(RecordingOracle):
    """It has the oracle of each part as an attribute."""

    def __init__(self, run: Trajectory) -> None:
        super().__init__(run)
        offered: Mapping[str, Weights] = run.f.offered
        vars(self).update({n: PartOracle(run, w) for n, w in offered.items()})


class SumOf(FunctionClass, built_in=True):
    """A sum of named parts, as in `SumOf(R, f=SmoothConvex(L), g=Convex())`.

    An algorithm is `method(problem, x, ...)`. A function offers `problem.f(x)`, `grad(x)`,
    `prox(x, step)` and `argmin(v)`, which minimises f(y) − v·y. An operator offers `problem.A(x)`
    and `resolvent(x, step)`, and a set `project(x)` and `lmo(g)`. Parts can be added and scaled, so
    a mirror step is `(problem.h + problem.X).argmin(problem.h.grad(x) - step * g)`.

    `gap` and `distance` are about the sum. A quantity finds a part as `run.f.g`.

    Ryu and Yin, "Large-scale convex optimization", 2022, section 2.7.

    Args:
        R: the greatest distance from the start to a solution.
        parts: two or more, without an R, of `Convex`, `SmoothConvex`, `SmoothStronglyConvex`,
            `LipschitzConvex`, `Monotone`, `Cocoercive`, `ConvexSet`, `Kernel`, `RelativelySmooth`
            and `Minus`.

    >>> from tightbound.problems import Convex, SmoothConvex
    >>> print(*SumOf(1, f=SmoothConvex(L=2), g=Convex()).assumptions()[:2])
    f is convex, and its gradient is 2-Lipschitz. g is closed and convex.
    """

    oracle = SumOracle
    takes_families = False
    is_outermost = True

    def __init__(self, R: object, **parts: FunctionClass) -> None:
        for name, part in parts.items():
            _check_part(name, part)
        if len(parts) < 2:
            raise ClaimError("SumOf needs two parts or more, as in f=SmoothConvex(L), g=Convex()")
        self.parts = dict(sorted(parts.items(), key=lambda item: isinstance(item[1], Kernel)))
        each = {f"{n}.{k}": v for n, part in self.parts.items() for k, v in part.constants.items()}
        super().__init__(**each, R=R)
        self._kernels, self._relative = self._named(Kernel), self._named(RelativelySmooth)
        self._operators, self._sets = self._named(OperatorClass), self._named(ConvexSet)
        is_plain = len(self._kernels) == 1 and not self.parts[self._kernels[0]].constants
        if len(self._kernels) > 1 or len(self._relative) > is_plain:
            raise ClaimError("a sum takes one Kernel, and one RelativelySmooth beside a Kernel()")
        self.names = frozenset(parts)
        planar = {"plane": proximable.huber} if self._operators or self._sets else {}
        self.families = MappingProxyType(proximable.FAMILIES | planar)
        if self._operators:
            self.vocabulary, self.momentary = OperatorClass.vocabulary, OperatorClass.momentary

    def _named(self, kind: type) -> list[str]:
        return [name for name, part in self.parts.items() if isinstance(part, kind)]

    @property
    def interpolation(self) -> Interpolation:
        return self.summands[0].interpolation

    @property
    def summands(self) -> Sequence[Summand]:
        found = {name: p.summands[0]._replace(prefix=f"{name}.") for name, p in self.parts.items()}
        for name in self._relative:
            # f = a·(Lh + f) + (a − 1)·(Lh − f), or just the first if it is convex.
            kernel = self._kernels[0]
            found[kernel] = found[kernel]._replace(weight=found[name].weight - 1)
        return [*found.values()]

    def _offered(self, constants: Mapping[str, Array]) -> dict[str, Weights]:
        index = {name: k for k, name in enumerate(self.parts)}
        offered: dict[str, Weights] = {name: {k: 1} for name, k in index.items()}
        for name in self._relative:
            (i, j), L = (index[name], index[self._kernels[0]]), constants[f"{name}.L"]
            is_convex = self.summands[i].weight == 1
            half = L / L / (1 if is_convex else 2)
            offered[name] = {i: 1} if is_convex else {i: half, j: -half}
            offered[self._kernels[0]] = {i: half / L, j: half / L}
        return offered

    def promises(self) -> Sequence[str]:
        kernel = "".join(self._kernels)
        sentences = ((name, s) for name, part in self.parts.items() for s in part.promises())
        return [name + s[1:].replace("the kernel", kernel) for name, s in sentences]

    def assumptions(self) -> Sequence[str]:
        counted = [name for name in self.parts if name not in (*self._kernels, *self._sets)]
        whole = " ".join(f"{'−' if n in self._named(Minus) else '+'} {n}" for n in counted)
        is_convex = all(summand.weight >= 0 for summand in self.summands)
        kind = "zero" if self._operators else "minimiser" if is_convex else "stationary point"
        sets = " ∩ ".join(self._sets)
        solution = f"a {kind} x* of {whole.removeprefix('+ ')}" + f" over {sets}" * bool(sets)
        solution = solution if counted else f"a point x* of {sets}"
        return (*self.promises(), f"The start is within {self.constants['R']} of {solution}.")

    def conditions(self) -> Sequence[sympy.Basic]:
        of_parts = (c for part in self.parts.values() for c in part.conditions())
        return list(dict.fromkeys([*super().conditions(), *of_parts]))

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        pieces, unit = drawn_pieces(family, draw, self.parts, self.summands, constants)
        like = self.placed(pieces[0].shape, draw, constants["R"], unit)
        pieces = [piece._replace(level=like.minimum / len(pieces)) for piece in pieces]
        whole = Sum.of(pieces, self._offered(constants), partial(proximable.root, pieces), like)
        return self._without_values(whole)

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        return self._without_values(tables.objective(self._offered(constants)))

    def _without_values(self, whole: Any) -> Objective:
        """Where a part is an operator."""

        def refuse(u: Array) -> Any:
            raise ClaimError("a sum with an operator has no gap; measure its distance or move")

        pieces = [
            piece._replace(kind=ScaledOperator) if name in self._operators else piece
            for name, piece in zip(self.parts, whole.pieces, strict=True)
        ]
        changes = {"pieces": pieces, "shape": replace(whole.shape, value=refuse)}
        found: Objective = replace(whole, **changes) if self._operators else whole
        return found

    def pictures(self, run: Run) -> Sequence[Any]:
        return () if self._operators or self._sets else super().pictures(run)

    def __repr__(self) -> str:
        parts = (f"{name}={part!r}" for name, part in self.parts.items())
        return f"SumOf({self.constants.get('R')}, {', '.join(parts)})"


def _check_part(name: str, part: object) -> None:
    if not (isinstance(part, FunctionClass) and part.may_be_a_part):
        raise ClaimError(
            f"the part {name} of SumOf is {part!r}; "
            "use one such as Convex(), SmoothConvex(L), Monotone() or ConvexSet()"
        )
    if "R" in part.constants:
        raise ClaimError(f"the part {name} has an R; only the sum has one, so leave it out")
    if hasattr(SumOracle, name) or name.startswith("_"):
        raise ClaimError(f"the oracle already has a {name}; give that part another name")
