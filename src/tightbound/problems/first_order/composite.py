"""A smooth function plus a convex penalty that has a proximal operator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression
from tightbound.core.run import Run
from tightbound.pep.conditions import Summand
from tightbound.problems.arrays import clip
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.constrained import Constrained
from tightbound.problems.first_order.interpolations import closed_convex
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.trajectory import ProximalOracle, Trajectory
from tightbound.problems.first_order.weighted_sum import Sum

_NEAR = 1e-9


@dataclass(frozen=True)
class Penalised(Objective):
    """`gap` is that of the sum. Calling it, `grad` and `hessian` are about the smooth part.

    In the shape's units the penalty is Σ wᵢ|uᵢ − cᵢ|, and the smooth part is the shape plus
    `tilt` · u, which a subgradient of the penalty cancels at the origin.
    """

    weights: Array
    centre: Array
    tilt: Array

    @cached_property
    def untilted(self) -> Objective:
        return Objective(self.shape, self.minimiser, self.minimum, self.radius, self.height, True)

    def penalty(self, x: Array) -> Array:
        return self.height * dot(self.weights, abs(self._unit(x) - self.centre))

    def __call__(self, x: Array) -> Array:
        return self.minimum + self.gap(x) - self.penalty(x)

    def gap(self, x: Array) -> Array:
        u = self._unit(x)
        rise = dot(self.weights, abs(u - self.centre) - abs(self.centre)) + dot(self.tilt, u)
        return super().gap(x) + self.height * rise

    def grad(self, x: Array) -> Array:
        return super().grad(x) + self.steepness * self.tilt

    def prox(self, x: Array, step: Array) -> Array:
        limit = step * self.steepness * self.weights
        return x - clip(x - self.minimiser - self.radius * self.centre, -limit, limit)

    def describe(self) -> Mapping[str, object]:
        shown = {k: v for k, v in super().describe().items() if k != "f(x)"}
        return {
            "f(x) + h(x)": f"f* + {self.height:.9g} · (φ(u) + p·u + Σ wᵢ(|uᵢ − zᵢ| − |zᵢ|)), "
            f"with u = (x − x*)/{self.radius:.9g}; the sum is h, up to a constant",
            **shown,
            "p": self.tilt,
            "w": self.weights,
            "z": self.centre,
        }


class _TabulatedComposite(Sum):
    def __call__(self, x: Array) -> Array:
        return self.parts["f"](x)

    def grad(self, x: Array) -> Array:
        return self.parts["f"].grad(x)

    def penalty(self, x: Array) -> Array:
        return self.parts["h"](x)

    def prox(self, x: Array, step: Array) -> Array:
        return self.parts["h"].prox(x, step)


class Composite(Variation, built_in=True):
    """f + h, where f is from a smooth class and h is convex: in the families, an ℓ1 distance.

    `f(x)` and `f.grad(x)` are about f, `f.penalty(x)` is h(x), and `f.prox(x, step)` minimises
    step · h(y) + ‖y − x‖²/2. The measures `gap` and `distance` are about f + h, whose minimiser
    may lie on a kink of h or off it. The gradient of f need not vanish there.

    Beck and Teboulle, "A fast iterative shrinkage-thresholding algorithm for linear inverse
    problems", 2009.

    Args:
        functions: a class such as SmoothConvex(L, R).
        l1: h(x) is exactly this weight times ‖x‖₁, for code that has its own soft threshold.

    >>> from tightbound.problems import SmoothConvex
    >>> print(Composite(SmoothConvex(L=1, R=2)).assumptions()[-2])
    h is convex, and has a proximal operator.
    """

    is_outermost = goes_inside_chance = True
    oracle = ProximalOracle

    def __init__(self, functions: FunctionClass, l1: object = None) -> None:
        super().__init__(functions)
        if not functions.is_smooth or isinstance(functions, Constrained):
            raise ClaimError(f"Composite takes a class like SmoothConvex(L, R), not {functions!r}")
        functions.check_may_be_tilted("Composite")
        self.is_modelled = functions.has_worst_cases and not any(
            condition.at_solution for condition in functions.interpolation.conditions
        )
        if l1 is not None:
            self.constants["l1"], self.is_modelled = expression(l1, "l1"), False

    def conditions(self) -> Sequence[sympy.Basic]:
        weights = [self.constants["l1"]] if "l1" in self.constants else []
        return [*super().conditions(), *(sympy.Ge(w, 0, evaluate=False) for w in weights)]

    @property
    def summands(self) -> Sequence[Summand]:
        return [Summand(self.interpolation), Summand(closed_convex(), "h.")]

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        *terms, _ = tables.pieces
        smooth = {k: term.weight for k, term in enumerate(terms)}
        return _TabulatedComposite.like(tables.objective({"f": smooth, "h": {len(terms): 1}}))

    def assumptions(self) -> Sequence[str]:
        l1 = self.constants.get("l1")
        return (
            *self.promises(),
            "h is convex, and has a proximal operator." if l1 is None else f"h(x) = ({l1})·‖x‖₁.",
            f"The start is within {self.constants['R']} of a minimiser x* of f + h, with value f*.",
        )

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Penalised:
        l1 = constants.pop("l1", None)
        free = super().from_family(family, draw, **constants)
        d = len(free.start)
        if l1 is None:
            weights = draw.scale("penalty", 1e-6, 100) * draw.fraction("penalty weights", d)
        else:
            weights = l1 / free.steepness * draw.constant(1, d)
        is_off = draw.integers("off the kink", 0, 1, d)
        centre = is_off * draw.signed("kink", 10, d, simplest=1)
        share = np.where(centre > 0, 1, np.where(centre < 0, -1, draw.uniform("pull", -1, 1, d)))
        shape = replace(free.shape, slope=norm(weights) * (2 + norm(centre)))
        minimiser = free.minimiser if l1 is None else -free.radius * centre
        placed = (minimiser, free.minimum, free.radius, free.height, True)
        return Penalised(shape, *placed, weights, centre, share * weights)

    def audit(self, run: Run) -> Iterable[str]:
        f: Penalised = run.instance
        if isinstance(f, Sum):
            yield from super().audit(run)
            return
        # A linear term changes no curvature.
        yield from self.functions.audit(
            Trajectory(replace(run.setup, instance=f.untilted, algorithm=None))
        )
        step = f.radius / f.steepness
        moved = f.prox(f.minimiser - step * f.grad(f.minimiser), step) - f.minimiser
        if norm(moved) > _NEAR * step * f.gradient_size(0):
            yield "x* does not minimise f + h"

    def __repr__(self) -> str:
        weight = f", l1={self.constants['l1']}" if "l1" in self.constants else ""
        return f"Composite({self.functions!r}{weight})"
