"""The inequalities by which a textbook defines a class. A proof prefers them to its conditions.

Each holds for every member of a class that has the condition under which it is listed.
"""

from typing import Any, NamedTuple

from tightbound.pep.conditions import Condition, Sample
from tightbound.problems.first_order import interpolations
from tightbound.problems.first_order.interpolations import convex, strongly_convex


def below_parabola(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    move = a.x - b.x
    return a.value, b.value + b.answer @ move + L / 2 * (move @ move)


def above_parabola(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    move = a.x - b.x
    return b.value + b.answer @ move - L / 2 * (move @ move), a.value


def cocoercive(a: Sample, b: Sample, L: Any) -> tuple[Any, Any]:
    change = a.answer - b.answer
    return b.value + b.answer @ (a.x - b.x) + (change @ change) / (2 * L), a.value


class Known(NamedTuple):
    name: str
    words: str
    consequences: tuple[Condition, ...] = ()
    is_convex: bool = False
    is_smooth: bool = False


_CONVEX = Condition("convexity", convex, "convex")
_STRONG = Condition("strong convexity", strongly_convex, "strongly_convex")
_UPPER = Condition("smoothness", below_parabola, "smooth")
_LOWER = Condition("smoothness, from below", above_parabola, "smooth_below")

KNOWN: dict[Any, Known] = {
    convex: Known("convex", "convexity", is_convex=True),
    strongly_convex: Known("strongly_convex", "strong convexity", is_convex=True),
    interpolations.smooth_convex: Known(
        "cocoercive", "cocoercivity", (_CONVEX, _UPPER), True, True
    ),
    interpolations.smooth_strongly_convex: Known(
        "interpolation", "smooth strong convexity", (_STRONG, _UPPER), True, True
    ),
    interpolations.smooth: Known(
        "interpolation", "smooth interpolation", (_UPPER, _LOWER), False, True
    ),
    interpolations.descent_stays_above: Known("descent", "a step cannot pass below f*"),
    interpolations.bounded_slope: Known("bounded", "bounded gradient"),
    interpolations.monotone: Known("monotone", "monotonicity"),
    interpolations.strongly_monotone: Known("strongly_monotone", "strong monotonicity"),
    interpolations.cocoercive: Known("cocoercive", "cocoercivity"),
    interpolations.normal: Known("obtuse", "a normal"),
    interpolations.lipschitz: Known("lipschitz", "Lipschitz continuity"),
    interpolations.contracts: Known("lipschitz", "Lipschitz continuity of A"),
}
# The same inequality, as it is usually written.
RESTATED: dict[Any, Any] = {interpolations.smooth_convex: cocoercive}
