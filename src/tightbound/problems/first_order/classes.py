"""The classes of functions for first-order methods."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from types import MappingProxyType

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.claims import Claim
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.estimation import Estimator
from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.pep.conditions import Interpolation
from tightbound.pep.trace import Calls
from tightbound.problems.constants import positive
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order import (
    interpolant,
    interpolations,
    lipschitz_convex,
    smooth_convex,
    smooth_nonconvex,
)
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
    is_confined = False  # whether its families are all of its instances that are meant
    is_outermost = False  # whether a `Variation` of it would lose what it adds
    # The quantities that depend on the instance and the last output alone.
    momentary = tuple(m.of(pick) for m in (gap, distance, gradient_norm) for pick in (first, last))
    faults = OF_ORACLES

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
    def extension(self) -> interpolant.Extension | None:
        """A subclass that says more of its instances may exclude what a table extends to."""
        is_narrower = self.is_confined or self.redefines(
            "families", "shape", "audit", "assumptions", "promises"
        )
        return None if is_narrower or self.calls is None else self.interpolation.extension

    @property
    def extra_families(self) -> Sequence[str]:  # type: ignore[override]
        return [interpolant.FAMILY] if self.extension else []

    def estimator(self, claim: Claim) -> Estimator:
        if self.calls is None or self.redefines("build", "run", "oracle"):
            return super().estimator(claim)
        interpolation = replace(self.interpolation, extension=self.extension)
        return FirstOrderEstimator(interpolation, self.calls, self.constants, claim)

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
        if family == interpolant.FAMILY and self.extension and self.calls:
            m = constants["mu"] / constants["L"] if "mu" in constants else None
            shape = interpolant.interpolant(
                draw, self.extension, "projection" in self.calls.values(), m
            )
        else:
            shape = self.shape(family, draw, **constants)
        radius = constants["R"] * draw.constant(1)
        height = constants["L"] * (radius**2 if self.is_smooth else radius)
        minimiser = radius * draw.signed("shift", 100, len(shape.start))
        minimum = height * draw.signed("level", 100)
        return Objective(shape, minimiser, minimum, radius, height, self.is_smooth)

    def run(self, setup: Setup) -> Trajectory:
        return Trajectory(setup, self.oracle)

    def audit(self, run: Run) -> Iterable[str]:
        assert isinstance(run, Trajectory)
        constants = {role: float(run.setup.constants[role]) for role in self.constants}
        return broken_assumptions(
            run.f, points_to_try(run), self.interpolation.conditions, constants
        )

    def orbit(self, run: Run) -> Array:
        assert isinstance(run, Trajectory)
        return run.iterates

    def describe(self, run: Run) -> Mapping[str, object]:
        objective: Objective = run.instance
        return objective.describe()

    def pictures(self, run: Run) -> Sequence[Picture]:
        return along_a_line(run) if isinstance(run, Trajectory) else ()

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

    def __init__(self, L: object, R: object) -> None:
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

    def __init__(self, L: object, mu: object, R: object) -> None:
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
