"""The inequalities that define the usual classes of functions, sets and operators.

Those of functions are from Taylor, Hendrickx and Glineur, "Exact worst-case performance of
first-order methods for composite convex optimization" (2017).
"""

from typing import Any

from tightbound.pep.conditions import Condition, Interpolation, Sample
from tightbound.problems.first_order import interpolant

_THEOREM = "the interpolation theorem of Taylor, Hendrickx and Glineur"


def _above_tangent(a: Sample, b: Sample) -> Any:
    return a.value - b.value - b.answer @ (a.x - b.x)


def convex(a: Sample, b: Sample) -> tuple[Any, Any]:
    return 0, _above_tangent(a, b)


def strongly_convex(a: Sample, b: Sample, mu: Any) -> tuple[Any, Any]:
    move = a.x - b.x
    return mu / 2 * (move @ move), _above_tangent(a, b)


def smooth_strongly_convex(a: Sample, b: Sample, L: Any, mu: Any) -> tuple[Any, Any]:
    """f − μ‖x‖²/2 is convex and (L − μ)-smooth."""
    move = a.x - b.x
    change = a.answer - b.answer - mu * move
    return change @ change, 2 * (L - mu) * (_above_tangent(a, b) - mu / 2 * (move @ move))


def smooth_convex(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    return smooth_strongly_convex(a, b, L, 0 * L)


def smooth(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    return smooth_strongly_convex(a, b, L, -L)


def descent_stays_above(a: Sample, minimiser: Sample, L: Any) -> tuple[Any, Any]:
    """A step of 1/L gains ‖g‖²/(2L), and cannot pass below f*."""
    return a.answer @ a.answer, 2 * L * (a.value - minimiser.value)


def bounded_slope(a: Sample, L: Any) -> tuple[Any, Any]:
    return a.answer @ a.answer, L * L


def monotone(a: Sample, b: Sample) -> tuple[Any, Any]:
    return 0, (a.answer - b.answer) @ (a.x - b.x)


def strongly_monotone(a: Sample, b: Sample, mu: Any) -> tuple[Any, Any]:
    return mu * ((a.x - b.x) @ (a.x - b.x)), (a.answer - b.answer) @ (a.x - b.x)


def lipschitz(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    return (a.answer - b.answer) @ (a.answer - b.answer), L * L * ((a.x - b.x) @ (a.x - b.x))


def cocoercive(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    change = a.answer - b.answer
    return change @ change, L * (change @ (a.x - b.x))


def contracts(a: Sample, b: Sample, rho: Any) -> tuple[Any, Any]:
    """The answer is x − A(x)."""
    move = a.x - b.x
    image = move - (a.answer - b.answer)
    return image @ image, rho * rho * (move @ move)


def lipschitz_convex(*, differentiable: bool) -> Interpolation:
    sentence = f"f is convex{', differentiable' * differentiable} and {{L}}-Lipschitz."
    conditions = [Condition(sentence, convex, "f"), Condition("", bounded_slope, "slope")]
    extension = interpolant.SOFTENED_MAXIMUM if differentiable else interpolant.MAXIMUM
    theorem = "" if differentiable else _THEOREM
    return Interpolation("Lipschitz convex", conditions, theorem, differentiable, extension)


def differentiable_convex(*, strongly: bool = False) -> Interpolation:
    sentence = f"f is differentiable and {'{mu}-strongly ' * strongly}convex."
    return Interpolation(
        "differentiable convex function",
        [Condition(sentence, strongly_convex if strongly else convex, "f")],
        "the interpolation theorem of Dragomir, Taylor, d'Aspremont and Bolte",
        is_strict=True,
    )


def normal(a: Sample, b: Sample) -> tuple[Any, Any]:
    return a.answer @ (b.x - a.x), 0


def within_diameter(a: Sample, b: Sample, D: Any) -> tuple[Any, Any]:
    return (a.x - b.x) @ (a.x - b.x), D * D


def convex_set(*, bounded: bool = False) -> Interpolation:
    wide = [Condition("X has a diameter of at most {D}.", within_diameter, "wide")] * bounded
    conditions = [Condition("X is closed and convex.", normal, "set"), *wide]
    return Interpolation("closed convex set", conditions, _THEOREM, is_single_valued=False)


def closed_convex(*, strongly: bool = False) -> Interpolation:
    condition = (
        Condition("f is closed and {mu}-strongly convex.", strongly_convex, "f")
        if strongly
        else Condition("f is closed and convex.", convex, "f")
    )
    return Interpolation("closed convex function", [condition], _THEOREM, is_single_valued=False)


SMOOTH = Interpolation(
    "smooth",
    [
        Condition("f need not be convex, and its gradient is {L}-Lipschitz.", smooth, "f"),
        Condition("", descent_stays_above, "floor", at_solution=True),
    ],
    "the interpolation theorem of Drori and Shamir",
    extension=interpolant.SMOOTH,
)
SMOOTH_CONVEX = Interpolation(
    "smooth convex",
    [Condition("f is convex, and its gradient is {L}-Lipschitz.", smooth_convex, "f")],
    _THEOREM,
    extension=interpolant.SMOOTH_CONVEX,
)
SMOOTH_STRONGLY_CONVEX = Interpolation(
    "smooth strongly convex",
    [
        Condition(
            "f is {mu}-strongly convex, and its gradient is {L}-Lipschitz.",
            smooth_strongly_convex,
            "f",
        )
    ],
    _THEOREM,
    extension=interpolant.SMOOTH_CONVEX,
)
# Certificates give these by name, so the names and the inequalities must stay as they are.
NAMED = {
    each.name: each
    for each in (
        SMOOTH,
        SMOOTH_CONVEX,
        SMOOTH_STRONGLY_CONVEX,
        lipschitz_convex(differentiable=False),
    )
}
