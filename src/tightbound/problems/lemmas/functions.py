"""Classes of functions that are known by their derivatives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import factorial
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, exp, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.pep.conditions import Condition, Interpolation
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.first_order import interpolations, lipschitz_convex
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.shape import Shape, ShapeFamily, draw_start
from tightbound.problems.first_order.smooth_convex import (
    dense_quadratic,
    log_sum_exp,
    quadratic,
    strengthened,
)
from tightbound.problems.first_order.smooth_nonconvex import cosine, gaussian_well
from tightbound.problems.first_order.trajectory import ConvexOracle

_LEAST = "least curvature of φ"


def shoulders(draw: Draw) -> Shape:
    """Concave over a wide range, however slightly, where a wave is so only near its crest."""
    draw.fixed_size("d", 1)
    a = draw.uniform("core", 0.1, 1, simplest=0.5)
    c = draw.fraction("dip") * a / 3  # any more, and the slope could turn negative
    ramps = ((0, -(1 + c) / a), (a, (1 + c) / a), (1, c))

    def integral(times: int, u: Array) -> Array:
        r = np.minimum(abs(u), 2 + 0 * u)
        bends = sum(rate * np.maximum(r - knot, 0 * r) ** (times + 1) for knot, rate in ramps)
        return r**times / factorial(times) + bends / factorial(times + 1)

    return Shape(
        value=lambda u: (integral(2, u) + np.maximum(abs(u) - 2, 0 * u) * integral(1, u))[0],
        grad=lambda u: np.sign(u) * integral(1, u),
        hessian=lambda u: integral(0, u)[None],
        start=draw_start(draw, 1),
        formula="(the function whose curvature runs linearly through 1, −c, −c, 0 "
        "at |u| = 0, a, 1, 2)",
        numbers={"a": a, "c": c},
    )


_CONVEX = {"quadratic": quadratic, "dense-quadratic": dense_quadratic, "log-sum-exp": log_sum_exp}
_ANY = {**_CONVEX, "shoulders": shoulders, "cosine": cosine, "gaussian-well": gaussian_well}


def _least_eigenvalue(family: str, draw: Draw, shape: Shape) -> Array:
    """The infimum over all points of the Hessian's least eigenvalue."""
    one = draw.constant(1)
    if family == "shoulders":
        return -shape.numbers["c"]
    if family == "cosine":
        return -one
    if family == "gaussian-well":
        return -2 * exp(-3 * one / 2)  # along the radius, at ‖u‖ = √3 w
    if family == "log-sum-exp":
        return 0 * one  # approached far out, where one term takes all the weight
    return draw.fraction("curvature", len(shape.start)).min(axis=0)


def _least_curvature(run: Run) -> Array:
    f = run.instance
    if _LEAST not in getattr(getattr(f, "shape", None), "numbers", ()):
        raise ClaimError("this class has no least_curvature; use TwiceDifferentiable(L, R)")
    return f.steepness / f.radius * f.shape.numbers[_LEAST]


least_curvature = quantity(
    "least_curvature",
    r"\lambda_{\min}",
    "the infimum, over all points, of the Hessian's least eigenvalue",
    _least_curvature,
    size=lambda run: run.instance.steepness / run.instance.radius,
)


class TwiceDifferentiable(FunctionClass, built_in=True):
    """Functions with a continuous Hessian of norm at most L, whose `least_curvature` is known.

    It may have either sign, and passes through 0 within a family, so a hypothesis on it is tried
    at its edge. With `convex=True` only functions that are convex by their form are drawn.
    """

    vocabulary = vocabulary_of(FunctionClass.vocabulary, least_curvature)

    def __init__(self, L: object, R: object, *, convex: bool = False) -> None:
        super().__init__(L=L, R=R)
        self.convex = convex
        self.families = MappingProxyType(_CONVEX if convex else _ANY)

    @property
    def interpolation(self) -> Interpolation:
        kind = "is convex" if self.convex else "need not be convex"
        sentence = f"f {kind}, and has a continuous Hessian of norm at most {{L}}."
        inequality = interpolations.smooth_convex if self.convex else interpolations.smooth
        return Interpolation("twice differentiable function", [Condition(sentence, inequality)])

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        plain = super().shape(family, draw)
        least = _least_eigenvalue(family, draw, plain)
        # Mix in a bowl, often about as much as just makes the function convex.
        dip = np.maximum(-least, 0 * least)
        enough, side = dip / (1 + dip), draw.integers("side", 0, 1)
        bowl = enough + draw.fraction("margin") * (side - enough)
        shape = strengthened(plain, bowl)
        return replace(shape, numbers={**shape.numbers, _LEAST: bowl + (1 - bowl) * least})

    def audit(self, run: Run) -> Iterable[str]:
        yield from super().audit(run)
        shape, rng = run.instance.shape, np.random.default_rng(0)
        points = (s * rng.standard_normal(shape.start.shape) for s in np.geomspace(1e-2, 3, 24))
        least = min(np.linalg.eigvalsh(shape.hessian(u))[0] for u in points)
        if least < shape.numbers[_LEAST] - 1e-10:
            yield "a Hessian has an eigenvalue below the least curvature"


def _with_unit_slope(family: ShapeFamily, steepest: Callable[[Array], Array]) -> ShapeFamily:
    """The family divided by its largest slope, which `steepest` gives from its width."""

    def scaled(draw: Draw) -> Shape:
        shape = family(draw)
        slope = steepest(shape.numbers["w"])
        return Shape(
            value=lambda u: shape.value(u) / slope,
            grad=lambda u: shape.grad(u) / slope,
            start=shape.start,
            formula=f"{shape.formula} / s",
            numbers={**shape.numbers, "s": slope},
        )

    return scaled


class BoundedGradient(FunctionClass, built_in=True):
    """Differentiable functions, convex or not, whose gradient's norm is at most B.

    Args:
        B: the limit on the gradient's norm.
        R: the greatest distance from the start to a minimiser.

    >>> print(BoundedGradient(B=1, R=2).assumptions()[0])
    f need not be convex, and ‖∇f‖ ≤ 1 everywhere.
    """

    is_smooth = False
    interpolation = Interpolation(
        "function with a bounded gradient",
        [
            Condition(
                "f need not be convex, and ‖∇f‖ ≤ {L} everywhere.", interpolations.bounded_slope
            )
        ],
    )
    families = MappingProxyType(
        {
            **lipschitz_convex.DIFFERENTIABLE,
            "cosine": _with_unit_slope(cosine, norm),
            "gaussian-well": _with_unit_slope(gaussian_well, lambda w: w * exp(-w / w / 2)),
        }
    )

    def __init__(self, B: object, R: object) -> None:
        super().__init__(L=B, R=R)


_QUADRATICS = ("quadratic", "dense-quadratic", "chebyshev")


class Quadratic(Variation, built_in=True):
    """The quadratics of a smooth class, as in `Quadratic(SmoothStronglyConvex(L, mu, R))`.

    An algorithm may call `f.hessian` on them.

    Args:
        functions: a class such as SmoothConvex(L, R).

    >>> from tightbound.problems import SmoothConvex
    >>> print(Quadratic(SmoothConvex(L=1, R=2)).assumptions()[-2])
    f is convex, and its gradient is 1-Lipschitz.
    """

    def __init__(self, functions: FunctionClass) -> None:
        super().__init__(functions)
        names = [name for name in _QUADRATICS if name in self.families]
        if not names:
            raise ClaimError(f"{functions!r} has no quadratics; use a smooth class")
        self.families = MappingProxyType({name: self.families[name] for name in names})
        if functions.oracle is ConvexOracle:
            self.oracle = ConvexOracle

    def promises(self) -> Sequence[str]:
        return ["f is quadratic.", *super().promises()]
