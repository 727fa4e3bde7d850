"""The bases of the classes for first-order methods, and the smooth convex classes."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from types import MappingProxyType
from typing import Any, Self, cast

import numpy as np
import sympy

from tightbound.core.answers import FreeAnswers
from tightbound.core.arithmetic import Array
from tightbound.core.claims import Claim
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.estimation import TABLE, Estimator
from tightbound.core.fault import Fault
from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.pep.conditions import Interpolation, Summand
from tightbound.problems.constants import positive, vocabulary_of
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order import interpolant, interpolations, smooth_convex
from tightbound.problems.first_order.audit import broken_assumptions, points_to_try
from tightbound.problems.first_order.estimator import FirstOrderEstimator
from tightbound.problems.first_order.measures import (
    VOCABULARY,
    distance,
    first,
    gap,
    gradient_norm,
    last,
)
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.pictures import along_a_line
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.table import MOST_ROWS
from tightbound.problems.first_order.tables import Drawn, Tables
from tightbound.problems.first_order.trajectory import ConvexOracle, RecordingOracle, Trajectory


class FirstOrderClass(ProblemClass, built_in=True):
    """Its instances are `Objective`s, on which `method(f, x, ...)` makes a `Trajectory`."""

    oracle: type[RecordingOracle] = RecordingOracle
    vocabulary = VOCABULARY
    searched = MappingProxyType({"T": (1, 100), "d": (1, 8)})
    inputs = 2
    anytime = batched = True
    is_smooth = True  # whether L limits the gradient's change, or else its norm
    faults: Sequence[Fault] = OF_ORACLES

    def placed(self, shape: Shape, draw: Draw, R: Array, L: Array) -> Objective:
        radius = R * draw.constant(1)
        height = L * (radius**2 if self.is_smooth else radius)
        minimiser = radius * draw.signed("shift", 100, len(shape.start))
        minimum = height * draw.signed("level", 100)
        return Objective(shape, minimiser, minimum, radius, height, self.is_smooth)

    def run(self, setup: Setup) -> Trajectory:
        return Trajectory(setup, self.oracle)

    def describe(self, run: Run) -> Mapping[str, object]:
        objective: Objective = run.instance
        added = (extra for extra in objective.extras.values() if hasattr(extra, "describe"))
        return {k: v for part in (objective, *added) for k, v in part.describe().items()}


class FunctionClass(FirstOrderClass, built_in=True):
    """Functions with a minimiser within R of the start. An algorithm is `method(f, x, ...)`.

    A subclass states its `interpolation` once, and that gives its assumptions in words, the audit
    of its `families` and its exact worst cases.
    """

    is_modelled = True  # whether its oracle answers from its conditions alone, as a table would
    precise = True
    rational_steps = 100
    takes_families = True  # whether a value and a gradient are all that `with_families` must give
    is_confined = False  # whether its families are all of its instances that are meant
    is_outermost = False  # whether a `Variation` of it would lose what it adds
    # The quantities that depend on the instance and the last output alone.
    momentary = tuple(m.of(pick) for m in (gap, distance, gradient_norm) for pick in (first, last))
    needs_radius = True
    is_constrained = False
    is_proximable = False  # whether a sum's families can make a part of this class
    names: frozenset[str] = frozenset()  # of its parts

    def __init__(self, **constants: object) -> None:
        """A part of a sum has no R."""
        super().__init__(**{k: v for k, v in constants.items() if k != "R" or v is not None})

    def check_stands_alone(self) -> None:
        if self.needs_radius and "R" not in self.constants:
            raise ClaimError(f"{self!r} needs R, the start's distance from x*, unless in a SumOf")
        for condition in self.conditions():
            if not condition.free_symbols and condition.doit() is sympy.false:
                raise ClaimError(f"{self!r} has no instance, since {condition} fails; change it")

    @property
    def summands(self) -> Sequence[Summand]:
        return [Summand(self.interpolation)]

    @property
    def interpolation(self) -> Interpolation:
        raise ClaimError(f"{type(self).__name__} must state its interpolation conditions")

    def promises(self) -> Sequence[str]:
        """The assumptions on the function alone."""
        return self.interpolation.sentences(self.constants)

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        shape: Shape = self.families[family](draw)
        return shape

    @property
    def is_narrower(self) -> bool:
        """A subclass that says more of its instances may exclude what a table extends to."""
        members = ("families", "shape", "audit", "assumptions", "promises")
        return self.is_confined or not self.has_worst_cases or self.redefines(*members)

    @property
    def has_worst_cases(self) -> bool:
        makers = ("build", "from_family", "from_tables", "run", "oracle")
        return self.is_modelled and not self.redefines(*makers)

    @property
    def may_be_a_part(self) -> bool:
        return self.is_proximable and self.is_built_in and not self.own_families

    @property
    def extension(self) -> interpolant.Extension | None:
        is_built = not self.is_narrower and len(self.summands) == 1
        return self.interpolation.extension if is_built else None

    @property
    def has_tables(self) -> bool:
        each = [s.interpolation for s in self.tabulated(dict.fromkeys(self.sizes, 2), 2)]
        is_moved = len(each) > 1 and any(c.at_solution for part in each for c in part.conditions)
        return not (self.is_narrower or is_moved) and all(part.theorem for part in each)

    @property
    def extra_families(self) -> Sequence[str]:  # type: ignore[override]
        return [interpolant.FAMILY] * bool(self.extension) + [TABLE] * self.has_tables

    def tabulated(self, sizes: Mapping[str, int], steps: int) -> Sequence[Summand]:
        """What a worst case has a table for."""
        return self.summands

    def estimator(self, claim: Claim) -> Estimator:
        if not self.has_worst_cases:
            return super().estimator(claim)
        return FirstOrderEstimator(self, claim)

    @property
    def has_free_answers(self) -> bool:
        return bool(self.extra_families) and not (self.random or self.sizes)

    def free_answers(
        self, setup: Setup, claim: Claim, lift: float, rng: np.random.Generator
    ) -> FreeAnswers:
        from tightbound.problems.first_order.scripted import Script  # linear code never needs it

        return Script(self, setup, claim, lift, rng)

    def check_may_be_tilted(self, wrapper: str) -> None:
        """A constraint or a penalty lets the gradient at x* be other than 0."""
        interpolation = self.interpolation
        is_ours = interpolation.name in interpolations.NAMED
        if not is_ours and any(condition.at_solution for condition in interpolation.conditions):
            raise ClaimError(f"{wrapper} moves the minimiser that {self!r} is defined by; drop it")

    def redefines(self, *members: str) -> bool:
        """Whether a user's subclass has changed any of these since the conditions were stated."""
        own = takewhile(lambda kind: not vars(kind).get("is_built_in"), type(self).__mro__)
        later = takewhile(lambda kind: "interpolation" not in vars(kind), own)
        return any(member in vars(kind) for kind in later for member in members)

    def assumptions(self) -> Sequence[str]:
        within = f"The start is within {self.constants.get('R')} of"
        start = within if "R" in self.constants else "f has"
        return (*self.promises(), f"{start} a minimiser x*, with value f*.")

    def conditions(self) -> Sequence[sympy.Basic]:
        return positive(self.constants.values())

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        if family != TABLE or not self.has_tables:
            return self.from_family(family, draw, **constants)
        sizes = {name: draw.size(name, 1, MOST_ROWS) for name in self.sizes}
        tables = Drawn(draw, self.tabulated(sizes, draw.steps), constants)
        return self.from_tables(tables, **constants)

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        if "L" not in constants:
            constants["L"] = constants.get("mu", 0) + draw.scale("steepness", 1e-5, 1e5)
        if family == interpolant.FAMILY and self.extension:
            m = constants["mu"] / constants["L"] if self.interpolation.uses("mu") else None
            shape = interpolant.interpolant(draw, self.extension, self.is_constrained, m)
        else:
            shape = self.shape(family, draw, **constants)
        R = constants["R"] if "R" in constants else draw.scale("radius", 1e-3, 1e3)
        return self.placed(shape, draw, R, constants["L"])

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        """The instance that gets its answers from these."""
        return tables.objective()

    def audit(self, run: Run) -> Iterable[str]:
        assert isinstance(run, Trajectory)
        constants = {role: float(run.setup.constants[role]) for role in self.constants}
        if "tables" in run.f.extras:
            run.f.tables.check()
            return
        for f, summand in zip(run.f.summands, self.summands, strict=True):
            if not summand.is_set:
                conditions, own = summand.interpolation.conditions, summand.constants(constants)
                yield from broken_assumptions(f, points_to_try(run), conditions, own)

    def orbit(self, run: Run) -> Array:
        assert isinstance(run, Trajectory)
        return run.iterates

    def pictures(self, run: Run) -> Sequence[Picture]:
        is_drawn = isinstance(run, Trajectory) and "tables" not in run.f.extras
        return along_a_line(cast(Trajectory, run)) if is_drawn else ()

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * sizes.get("d", 1) * sizes.get("rows", 2 * sizes.get("pieces", 0) or 1)


class SmoothConvex(FunctionClass, built_in=True):
    """Convex functions with an L-Lipschitz gradient.

    Nesterov, "Lectures on convex optimization", 2018, section 2.1.

    Args:
        L: the gradient's Lipschitz constant.
        R: the greatest distance from the start to a minimiser.

    >>> print(SmoothConvex(L=1, R=2).assumptions()[0])
    f is convex, and its gradient is 1-Lipschitz.
    """

    families = MappingProxyType(smooth_convex.FAMILIES)
    interpolation = interpolations.SMOOTH_CONVEX
    oracle = ConvexOracle
    is_proximable = True

    def __init__(self, L: object, R: object = None) -> None:
        super().__init__(L=L, R=R)


class SmoothStronglyConvex(FunctionClass, built_in=True):
    """μ-strongly convex functions with an L-Lipschitz gradient.

    Nesterov, "Lectures on convex optimization", 2018, section 2.1.

    Args:
        L: the gradient's Lipschitz constant.
        mu: f − μ‖x‖²/2 is convex.
        R: the greatest distance from the start to a minimiser.

    >>> print(SmoothStronglyConvex(L=3, mu=1, R=2).assumptions()[0])
    f is 1-strongly convex, and its gradient is 3-Lipschitz.
    """

    families = MappingProxyType(smooth_convex.FAMILIES)
    interpolation = interpolations.SMOOTH_STRONGLY_CONVEX
    oracle = ConvexOracle
    is_proximable = True

    def __init__(self, L: object, mu: object, R: object = None) -> None:
        super().__init__(L=L, mu=mu, R=R)
        kappa = self.constants["L"] / self.constants["mu"]
        self.vocabulary = vocabulary_of(VOCABULARY, kappa=kappa)

    def conditions(self) -> Sequence[sympy.Basic]:
        ordered = sympy.Le(self.constants["mu"], self.constants["L"], evaluate=False)
        return [*super().conditions(), ordered]

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        ratio = constants["mu"] / constants["L"] * draw.constant(1)
        return smooth_convex.strengthened(super().shape(family, draw), ratio)


class Variation(FunctionClass, built_in=True):
    """A class built on another: it has the same constants, families and promises."""

    is_modelled = False
    goes_inside_chance = False  # whether it moves inside a random oracle that it is given

    def __new__(cls, functions: Any = None, *others: Any, **options: Any) -> Any:
        if not (cls.goes_inside_chance and isinstance(functions, Variation) and functions.random):
            return super().__new__(cls)
        return functions.around(cls(functions.functions, *others, **options))

    def __init__(self, functions: FunctionClass) -> None:
        if not isinstance(functions, FunctionClass):
            raise ClaimError(f"{type(self).__name__} takes a class such as SmoothConvex(L, R)")
        if not self.accepts(functions):
            raise ClaimError(
                f"{functions!r} must be the outermost class; "
                f"give {type(self).__name__} one such as SmoothConvex(L, R)"
            )
        functions.check_stands_alone()
        super().__init__(**functions.constants)
        self.functions = functions
        self.families, self.vocabulary = functions.families, functions.vocabulary
        self.is_smooth, self.needs_radius = functions.is_smooth, functions.needs_radius

    def accepts(self, functions: FunctionClass) -> bool:
        return not functions.is_outermost

    def around(self, functions: FunctionClass) -> Self:
        """The same variation of another class."""
        if not self.accepts(functions):
            raise ClaimError(f"{type(self).__name__} cannot be combined with {functions!r}")
        other = copy.copy(self)
        other.functions, other.constants = functions, {**self.constants, **functions.constants}
        return other

    @property
    def is_narrower(self) -> bool:
        return super().is_narrower or self.functions.is_narrower

    @property
    def interpolation(self) -> Interpolation:
        return self.functions.interpolation

    def promises(self) -> Sequence[str]:
        return self.functions.promises()

    def conditions(self) -> Sequence[sympy.Basic]:
        return self.functions.conditions()

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        return self.functions.shape(family, draw, **constants)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.functions!r})"
