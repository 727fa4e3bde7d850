"""The classes of functions for first-order methods."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from types import MappingProxyType
from typing import cast

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.claims import Claim
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.estimation import Estimator
from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.pep.conditions import Interpolation, Summand
from tightbound.pep.trace import Calls
from tightbound.problems.constants import positive
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order import (
    interpolant,
    interpolations,
    lipschitz_convex,
    smooth_convex,
    smooth_nonconvex,
    table,
)
from tightbound.problems.first_order.audit import broken_assumptions, points_to_try
from tightbound.problems.first_order.estimator import FirstOrderEstimator, all_extend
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
from tightbound.problems.first_order.trajectory import RecordingOracle, Trajectory


class FunctionClass(ProblemClass, built_in=True):
    """Functions with a minimiser within R of the start. An algorithm is `method(f, x, ...)`.

    A subclass states its `interpolation` once, and that gives its assumptions in words, the audit
    of its `families` and its exact worst cases.
    """

    oracle: type[RecordingOracle] = RecordingOracle
    # What each of the oracle's methods is to a worst case. None if they are of another kind.
    calls: Calls | None = MappingProxyType(
        {"__call__": "value", "value": "value", "grad": "answer", "project": "identity"}
    )
    vocabulary = MappingProxyType(VOCABULARY)
    searched = MappingProxyType({"T": (1, 100), "d": (1, 8)})
    inputs = 2
    anytime = batched = precise = True
    rational_steps = 100
    is_smooth = True  # whether L limits the gradient's change, or else its norm
    takes_families = True  # whether a value and a gradient are all that `with_families` must give
    is_confined = False  # whether its families are all of its instances that are meant
    is_outermost = False  # whether a `Variation` of it would lose what it adds
    # The quantities that depend on the instance and the last output alone.
    momentary = tuple(m.of(pick) for m in (gap, distance, gradient_norm) for pick in (first, last))
    faults = OF_ORACLES

    def __init__(self, **constants: object) -> None:
        """A part of a sum has no R."""
        super().__init__(**{k: v for k, v in constants.items() if k != "R" or v is not None})

    def check_stands_alone(self) -> None:
        if "R" not in self.constants:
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
        return self.is_confined or self.calls is None or self.redefines(*members)

    @property
    def extension(self) -> interpolant.Extension | None:
        is_built = not self.is_narrower and len(self.summands) == 1
        return self.interpolation.extension if is_built else None

    @property
    def extra_families(self) -> Sequence[str]:  # type: ignore[override]
        if self.extension:
            return [interpolant.FAMILY]
        return [table.FAMILY] if not self.is_narrower and all_extend(self.summands) else []

    def estimator(self, claim: Claim) -> Estimator:
        if self.calls is None or self.redefines("build", "from_family", "run", "oracle"):
            return super().estimator(claim)
        return FirstOrderEstimator(
            self.summands, self.calls, self.constants, claim, is_narrower=self.is_narrower
        )

    def check_may_be_tilted(self, wrapper: str) -> None:
        """A constraint or a penalty lets the gradient at x* be other than 0."""
        interpolation = self.interpolation
        is_ours = interpolation.name in interpolations.NAMED
        if not is_ours and any(condition.at_solution for condition in interpolation.conditions):
            raise ClaimError(f"{wrapper} moves the minimiser that {self!r} is defined by; drop it")

    def redefines(self, *members: str) -> bool:
        """Whether a subclass has changed any of these since the conditions were stated."""
        later = takewhile(lambda kind: "interpolation" not in vars(kind), type(self).__mro__)
        return any(member in vars(kind) for kind in later for member in members)

    def assumptions(self) -> Sequence[str]:
        start = f"The start is within {self.constants['R']} of a minimiser x*, with value f*."
        return (*self.promises(), start)

    def conditions(self) -> Sequence[sympy.Basic]:
        return positive(self.constants.values())

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        if family != table.FAMILY or family not in self.extra_families:
            return self.from_family(family, draw, **constants)
        start, radius = table.draw_table_start(draw), constants["R"] * draw.constant(1)
        shapes = [
            table.Table(draw, len(start), table.suffix_of(k)).shape(start, summand.interpolation)
            for k, summand in enumerate(self.summands)
        ]
        height = radius * draw.scale("slope", 1e-100, 1e100)
        like = Objective(shapes[0], 0 * start, 0 * radius, radius, height, self.is_smooth)
        return self.from_tables(shapes, draw, like)

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        if "L" not in constants:
            constants["L"] = constants.get("mu", 0) + draw.scale("steepness", 1e-5, 1e5)
        if family == interpolant.FAMILY and self.extension and self.calls:
            m = constants["mu"] / constants["L"] if self.interpolation.uses("mu") else None
            shape = interpolant.interpolant(
                draw, self.extension, "projection" in self.calls.values(), m
            )
        else:
            shape = self.shape(family, draw, **constants)
        return self.placed(shape, draw, constants["R"], constants["L"])

    def from_tables(self, shapes: Sequence[Shape], draw: Draw, like: Objective) -> Objective:
        """The instance with one table for each summand. `like` has the first."""
        return like

    def placed(self, shape: Shape, draw: Draw, R: Array, L: Array) -> Objective:
        radius = R * draw.constant(1)
        height = L * (radius**2 if self.is_smooth else radius)
        minimiser = radius * draw.signed("shift", 100, len(shape.start))
        minimum = height * draw.signed("level", 100)
        return Objective(shape, minimiser, minimum, radius, height, self.is_smooth)

    def run(self, setup: Setup) -> Trajectory:
        return Trajectory(setup, self.oracle)

    def audit(self, run: Run) -> Iterable[str]:
        assert isinstance(run, Trajectory)
        constants = {role: float(run.setup.constants[role]) for role in self.constants}
        for f, summand in zip(run.f.summands, self.summands, strict=True):
            interpolation, own = summand.interpolation, summand.constants(constants)
            if f.shape.table:
                f.shape.table.check(interpolation, own, f.radius, f.steepness)
            else:
                yield from broken_assumptions(f, points_to_try(run), interpolation.conditions, own)

    def orbit(self, run: Run) -> Array:
        assert isinstance(run, Trajectory)
        return run.iterates

    def describe(self, run: Run) -> Mapping[str, object]:
        objective: Objective = run.instance
        return objective.describe()

    def pictures(self, run: Run) -> Sequence[Picture]:
        is_drawn = isinstance(run, Trajectory) and not run.f.summands[0].shape.table
        return along_a_line(cast(Trajectory, run)) if is_drawn else ()

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * sizes.get("d", 1) * sizes.get("rows", 2 * sizes.get("pieces", 0) or 1)


class Smooth(FunctionClass, built_in=True):
    """Functions with an L-Lipschitz gradient, convex or not.

    Nesterov, "Lectures on convex optimization", 2018, section 1.2.

    Args:
        L: the gradient's Lipschitz constant.
        R: the greatest distance from the start to a minimiser.

    >>> print(Smooth(L=1, R=2).assumptions()[0])
    f need not be convex, and its gradient is 1-Lipschitz.
    """

    families = MappingProxyType(smooth_nonconvex.FAMILIES)
    interpolation = interpolations.SMOOTH

    def __init__(self, L: object, R: object) -> None:
        super().__init__(L=L, R=R)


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

    def __init__(self, L: object, mu: object, R: object = None) -> None:
        super().__init__(L=L, mu=mu, R=R)
        self.vocabulary = MappingProxyType(
            {**VOCABULARY, "kappa": self.constants["L"] / self.constants["mu"]}
        )

    def conditions(self) -> Sequence[sympy.Basic]:
        ordered = sympy.Le(self.constants["mu"], self.constants["L"], evaluate=False)
        return [*super().conditions(), ordered]

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        ratio = constants["mu"] / constants["L"] * draw.constant(1)
        return smooth_convex.strengthened(super().shape(family, draw), ratio)


class LipschitzConvex(FunctionClass, built_in=True):
    """Convex functions that are L-Lipschitz. At a kink `f.grad` gives some subgradient.

    Bubeck, "Convex optimization: algorithms and complexity", 2015, section 3.1.

    Args:
        L: the limit on a subgradient's norm.
        R: the greatest distance from the start to a minimiser.
        differentiable: leave out the functions with kinks.

    >>> print(LipschitzConvex(L=1, R=2).assumptions()[0])
    f is convex and 1-Lipschitz.
    """

    is_smooth = False

    def __init__(self, L: object, R: object, *, differentiable: bool = False) -> None:
        super().__init__(L=L, R=R)
        self.differentiable = differentiable
        self.families = MappingProxyType(
            lipschitz_convex.DIFFERENTIABLE if differentiable else lipschitz_convex.FAMILIES
        )

    @property
    def interpolation(self) -> Interpolation:
        return interpolations.lipschitz_convex(differentiable=self.differentiable)


class Variation(FunctionClass, built_in=True):
    """A class built on another: it has the same constants, families and promises."""

    calls: Calls | None = None

    def __init__(self, functions: FunctionClass) -> None:
        if not isinstance(functions, FunctionClass):
            raise ClaimError(f"{type(self).__name__} takes a class such as SmoothConvex(L, R)")
        if functions.is_outermost:
            raise ClaimError(
                f"{functions!r} must be the outermost class; "
                f"give {type(self).__name__} one such as SmoothConvex(L, R)"
            )
        functions.check_stands_alone()
        super().__init__(**functions.constants)
        self.functions = functions
        self.families, self.vocabulary = functions.families, functions.vocabulary
        self.is_smooth = functions.is_smooth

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
