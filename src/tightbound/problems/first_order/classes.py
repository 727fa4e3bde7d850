"""The classes of functions for first-order methods."""

from collections.abc import Iterable, Mapping, Sequence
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
from tightbound.problems.constants import positive
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order import lipschitz_convex, smooth_convex, smooth_nonconvex
from tightbound.problems.first_order.audit import Regularity, broken_assumptions
from tightbound.problems.first_order.estimation import interpolant
from tightbound.problems.first_order.estimation.estimator import FirstOrderEstimator
from tightbound.problems.first_order.estimation.question import Kind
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
from tightbound.problems.first_order.trajectory import Trajectory


class FunctionClass(ProblemClass):
    """Functions with a minimiser within R of the start. An algorithm is `method(f, x, ...)`."""

    vocabulary = MappingProxyType(VOCABULARY)
    searched = MappingProxyType({"T": (1, 100), "d": (1, 8)})
    inputs = 2
    anytime = batched = precise = True
    rational_steps = 100
    is_smooth = True  # whether L limits the gradient's change, or else its norm
    is_outermost = False  # whether a `Variation` of it would lose what it adds
    # The quantities that depend on the instance and the last output alone.
    momentary = tuple(m.of(pick) for m in (gap, distance, gradient_norm) for pick in (first, last))
    faults = OF_ORACLES

    def promises(self) -> Sequence[str]:
        """The assumptions on the function alone."""
        raise NotImplementedError

    def regularity(self, **constants: float) -> Regularity:
        """The same assumptions, for the audit."""
        raise NotImplementedError

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        shape: Shape = self.families[family](draw)
        return shape

    def kind(self) -> Kind | None:
        """The same assumptions, for exact worst cases.

        A subclass may assume more, and an interpolant would then lie outside it. So the answer is
        not inherited.
        """
        return None

    @property
    def extra_families(self) -> Sequence[str]:  # type: ignore[override]
        return [interpolant.FAMILY] if self.kind() else []

    def estimator(self, claim: Claim) -> Estimator:
        kind = self.kind()
        return (
            FirstOrderEstimator(kind, self.constants, claim) if kind else super().estimator(claim)
        )

    def assumptions(self) -> Sequence[str]:
        start = f"The start is within {self.constants['R']} of a minimiser x*, with value f*."
        return (*self.promises(), start)

    def conditions(self) -> Sequence[sympy.Basic]:
        return positive(self.constants.values())

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        if family == interpolant.FAMILY and (kind := self.kind()):
            shape = interpolant.interpolant(draw, kind, constants)
        else:
            shape = self.shape(family, draw, **constants)
        radius = constants["R"] * draw.constant(1)
        height = constants["L"] * (radius**2 if self.is_smooth else radius)
        minimiser = radius * draw.signed("shift", 100, len(shape.start))
        minimum = height * draw.signed("level", 100)
        return Objective(shape, minimiser, minimum, radius, height, self.is_smooth)

    def run(self, setup: Setup) -> Trajectory:
        return Trajectory(setup)

    def audit(self, run: Run) -> Iterable[str]:
        assert isinstance(run, Trajectory)
        constants = {role: float(run.setup.constants[role]) for role in self.constants}
        return broken_assumptions(run, self.regularity(**constants))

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


class Smooth(FunctionClass):
    """Functions with an L-Lipschitz gradient, convex or not."""

    families = MappingProxyType(smooth_nonconvex.FAMILIES)

    def __init__(self, L: object, R: object) -> None:
        super().__init__(L=L, R=R)

    def promises(self) -> Sequence[str]:
        return [f"f need not be convex, and its gradient is {self.constants['L']}-Lipschitz."]

    def regularity(self, **constants: float) -> Regularity:
        return Regularity(-constants["L"], constants["L"])

    def kind(self) -> Kind | None:
        return Kind("smooth") if type(self) is Smooth else None


class SmoothConvex(FunctionClass):
    """Convex functions with an L-Lipschitz gradient."""

    families = MappingProxyType(smooth_convex.FAMILIES)

    def __init__(self, L: object, R: object) -> None:
        super().__init__(L=L, R=R)

    def promises(self) -> Sequence[str]:
        return [f"f is convex, and its gradient is {self.constants['L']}-Lipschitz."]

    def regularity(self, **constants: float) -> Regularity:
        return Regularity(0, constants["L"])

    def kind(self) -> Kind | None:
        return Kind("smooth convex") if type(self) is SmoothConvex else None


class SmoothStronglyConvex(FunctionClass):
    """μ-strongly convex functions with an L-Lipschitz gradient."""

    families = MappingProxyType(smooth_convex.FAMILIES)

    def __init__(self, L: object, mu: object, R: object) -> None:
        super().__init__(L=L, mu=mu, R=R)
        self.vocabulary = MappingProxyType(
            {**VOCABULARY, "kappa": self.constants["L"] / self.constants["mu"]}
        )

    def promises(self) -> Sequence[str]:
        L, mu = self.constants["L"], self.constants["mu"]
        return [f"f is {mu}-strongly convex, and its gradient is {L}-Lipschitz."]

    def conditions(self) -> Sequence[sympy.Basic]:
        ordered = sympy.Le(self.constants["mu"], self.constants["L"], evaluate=False)
        return [*super().conditions(), ordered]

    def regularity(self, **constants: float) -> Regularity:
        return Regularity(constants["mu"], constants["L"])

    def kind(self) -> Kind | None:
        return Kind("smooth strongly convex") if type(self) is SmoothStronglyConvex else None

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        ratio = constants["mu"] / constants["L"] * draw.constant(1)
        return smooth_convex.strengthened(super().shape(family, draw), ratio)


class LipschitzConvex(FunctionClass):
    """Convex functions that are L-Lipschitz. At a kink `f.grad` gives some subgradient."""

    is_smooth = False

    def __init__(self, L: object, R: object, *, differentiable: bool = False) -> None:
        super().__init__(L=L, R=R)
        self.differentiable = differentiable
        self.families = MappingProxyType(
            lipschitz_convex.DIFFERENTIABLE if differentiable else lipschitz_convex.FAMILIES
        )

    def promises(self) -> Sequence[str]:
        kind = "convex, differentiable" if self.differentiable else "convex"
        return [f"f is {kind} and {self.constants['L']}-Lipschitz."]

    def regularity(self, **constants: float) -> Regularity:
        return Regularity(0, steepest=constants["L"])

    def kind(self) -> Kind | None:
        return (
            Kind("Lipschitz convex", differentiable=self.differentiable)
            if type(self) is LipschitzConvex
            else None
        )


class Variation(FunctionClass):
    """A class built on another: it has the same constants, families and promises."""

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

    def promises(self) -> Sequence[str]:
        return self.functions.promises()

    def conditions(self) -> Sequence[sympy.Basic]:
        return self.functions.conditions()

    def regularity(self, **constants: float) -> Regularity:
        return self.functions.regularity(**constants)

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        return self.functions.shape(family, draw, **constants)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.functions!r})"
