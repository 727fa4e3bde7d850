"""Subgradients: which they are, where they exist, and what they imply."""

from sympy import Abs, Expr, Max, Ne, S, symbols

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem
from tightbound.bounds.classes.interval import ConvexOnInterval, depth, has_subgradient
from tightbound.bounds.convexity import chord, tangent, z
from tightbound.problems import LipschitzConvex, Smooth, SmoothConvex
from tightbound.problems.lemmas import Points, f, grad, subgradient, theta, v, x, y
from tightbound.symbols import L, R, dot, norm

a, b, s = symbols("a b s", real=True)


def _overshoot(through: Expr, at: Expr) -> Expr:
    """How far the line of slope s through one point of |·| rises above it at another."""
    return Abs(through) + s * (at - through) - Abs(at)


absolute_value = Theorem(
    "subgradient.abs",
    title="The subgradients of the absolute value",
    source="Handout, subgradients; Lecture 3, Section 1",
    claim={
        "sign": AtLeast(Abs(b) - Abs(a), a / Abs(a) * (b - a), where=Ne(a, 0)),
        "only-the-sign": Equal(
            Max(_overshoot(a, S.Zero), _overshoot(a, 2 * a)), Abs(s * a - Abs(a))
        ),
        "interval": AtLeast(Abs(b), s * b, where=[s >= -1, s <= 1]),
        "only-the-interval": Equal(
            Max(_overshoot(S.Zero, b), _overshoot(S.Zero, -b)), (Abs(s) - 1) * Abs(b)
        ),
    },
    notes="The equalities rule out every other slope s: its line rises above the function, "
    "at 0 or 2a if it passes through a ≠ 0, and at b or −b if it passes through 0.",
)

supports = AtLeast(f(y) - f(x), dot(subgradient(x), y - x))

implies_convex = Theorem(
    "subgradient.implies-convex",
    title="A function with a subgradient at every point is convex",
    source="Lecture 3, Lemma 1.1",
    given=Points(Smooth(L, R)),
    where=[f(point) - f(z) >= dot(v, point - z) for point in (x, y)],
    claim=chord,
    notes=(
        "Only what the proof uses is assumed: one line, of any slope v, that meets f between "
        "x and y and is below it at both.",
        "The domain must be convex, which the notes leave out.",
    ),
)

existence = Theorem(
    "subgradient.existence",
    title="A convex function has a subgradient at every interior point",
    source="Lecture 3, remark after Lemma 1.1",
    given=ConvexOnInterval(),
    claim={
        "exists": Equal(has_subgradient, 1, where=depth > 0),
        "supports": Part(supports, where=depth > 0),
        "any-dimension": Part(supports, given=Points(LipschitzConvex(L, R))),
    },
)

existence_printed = existence.replace(
    id="subgradient.existence.printed",
    title="A subgradient at every point, the boundary included",
    claim=Equal(has_subgradient, 1),
    expected="refuted",
    erratum=Erratum(
        "unstated hypothesis",
        "The point must be in the relative interior of the domain. "
        "On the boundary a convex function may be infinitely steep: the chord of −√x from 0 to h "
        "has the slope −1/√h, which falls below any number.",
    ),
    notes="The infinite slopes at 0 are worked out by calculus and given with each function. The "
    "search finds the point, and does not derive them.",
)

off_gradient = (v - grad(x)) / L

gradient = Theorem(
    "subgradient.gradient",
    title="Where a convex function is differentiable, the gradient is its only subgradient",
    source="Lecture 3, Section 1",
    given=Points(SmoothConvex(L, R)),
    claim={
        "is-one": tangent,
        "no-other": AtLeast(
            f(x) + dot(v, off_gradient) - f(x + off_gradient), norm(v - grad(x)) ** 2 / (2 * L)
        ),
    },
    notes=(
        "The second part names a point at which the line of any other slope v is above f.",
        "The notes leave out that f must be convex and x interior.",
    ),
)

local_global = Theorem(
    "convex.local-global",
    title="A local minimum of a convex function is global, and is where 0 is a subgradient",
    source="Lecture 3, Lemma 1.2",
    given=Points(LipschitzConvex(L, R)),
    claim={
        "local-is-global": AtLeast(f(x) - f(z), theta * (f(x) - f(y))),
        "if-zero": AtMost(f(x) - f(y), norm(subgradient(x)) * norm(y - x)),
    },
    notes="By the first part, if any y is better than x then so are points as near to x as "
    "you like. By the second, none is better if a subgradient at x is 0. That 0 is a subgradient "
    "at a minimiser is the definition of both, so there is nothing to check.",
)

short = AtMost(norm(subgradient(x)), L)

norm_bound = Theorem(
    "subgradient.norm-bound",
    title="At an interior point, the subgradients of an L-Lipschitz function have norm at most L",
    source="Lecture 3, Exercise 3",
    given=ConvexOnInterval(L),
    claim={
        "interval": Part(short, where=depth > 0),
        "whole-space": Part(short, given=Points(LipschitzConvex(L, R))),
    },
)

norm_bound_boundary = norm_bound.replace(
    id="subgradient.norm-bound.boundary",
    title="The bound on subgradients, the boundary included",
    claim=short,
    expected="refuted",
    erratum=Erratum(
        "unstated hypothesis",
        "The point must be interior. On the boundary, adding any outward vector to a subgradient "
        "gives another.",
    ),
)
