"""Convex, smooth and Lipschitz functions: the lemmas that the rates rest on."""

from sympy import Abs, Max

from tightbound import AtLeast, AtMost, Erratum, Part, Theorem
from tightbound.problems import Smooth, SmoothConvex, SmoothStronglyConvex
from tightbound.problems.lemmas import (
    BoundedGradient,
    Points,
    TwiceDifferentiable,
    Vectors,
    f,
    grad,
    hessian,
    least_curvature,
    minimum,
    theta,
    v,
    x,
    y,
)
from tightbound.symbols import B, L, R, dot, mu, norm

z = x + theta * (y - x)
chord = AtMost(f(z) - f(x), theta * (f(y) - f(x)))
tangent = AtLeast(f(y) - f(x), dot(grad(x), y - x))
semidefinite = AtLeast(dot(v, hessian(x, v)), 0)
below_chord = theta * (f(y) - f(x)) - (f(z) - f(x))
above_tangent = f(y) - f(x) - dot(grad(x), y - x)

equivalences = Theorem(
    "convex.equivalences",
    title="Chords, tangents and the Hessian define the same convex functions",
    source="Handout, definitions",
    claim={
        "chord-to-tangent": Part(
            AtLeast(theta * above_tangent + L / 2 * norm(z - x) ** 2, below_chord),
            given=Points(Smooth(L, R)),
        ),
        "hessian-to-chord": Part(
            AtLeast(below_chord, least_curvature / 2 * theta * (1 - theta) * norm(y - x) ** 2),
            given=Points(TwiceDifferentiable(L, R)),
        ),
        "ball": Part(AtMost(norm(z), Max(norm(x), norm(y))), given=Vectors()),
    },
    notes=(
        "The first part holds without convexity. Divide it by θ and let θ fall to 0: "
        "a function that stays below its chords stays above its tangents.",
        "The step from tangents to the Hessian is checked by convex.second-order.",
        "The last part says that every ball about the origin is convex.",
    ),
)

first_order = Theorem(
    "convex.first-order",
    title="A function is convex exactly when it lies above its tangents",
    source="Lectures 1-2, Lemma 6.1",
    given=Points(SmoothConvex(L, R)),
    claim={
        "only-if": tangent,
        "if": Part(
            chord,
            given=Points(Smooth(L, R)),
            where=[f(point) - f(z) >= dot(grad(z), point - z) for point in (x, y)],
        ),
    },
    notes="The converse assumes only what its proof uses: one tangent, between x and y.",
)

first_order_printed = first_order.replace(
    id="convex.first-order.printed",
    title="The tangent inequality as printed",
    claim=AtMost(tangent.measure, tangent.bound),
    notes=(),
    expected="refuted",
    erratum=Erratum("typo", "The inequality is printed with ≤ and should have ≥."),
)

second_order = Theorem(
    "convex.second-order",
    title="A function is convex exactly when its Hessian is positive semidefinite",
    source="Lectures 1-2, Lemma 6.2",
    claim={
        "only-if": Part(semidefinite, given=Points(TwiceDifferentiable(L, R, convex=True))),
        "if": Part(chord, given=Points(TwiceDifferentiable(L, R)), where=least_curvature >= 0),
    },
)

stationary = Theorem(
    "convex.stationary",
    title="A convex function is least exactly where its gradient vanishes",
    source="Lectures 1-2, Lemma 7.1",
    given=Points(SmoothConvex(L, R)),
    claim={
        "if": AtMost(f(x) - f(y), norm(grad(x)) * norm(y - x)),
        "only-if": Part(
            AtMost(norm(grad(x)) ** 2, 2 * L * (f(x) - minimum)), given=Points(Smooth(L, R))
        ),
    },
    notes="Each direction is an inequality that holds at every x. "
    "The lemma is the case in which its right side is 0.",
)

gradient_bound = Theorem(
    "lipschitz.gradient-bound",
    title="A function is B-Lipschitz exactly when its gradients have norm at most B",
    source="Handout, Lipschitz functions",
    claim={
        "if": Part(AtMost(Abs(f(y) - f(x)), B * norm(y - x)), given=Points(BoundedGradient(B, R))),
        "only-if": Part(
            AtLeast(
                f(x + theta * grad(x) / L) - f(x),
                (1 - theta / 2) * norm(grad(x)) * norm(theta * grad(x) / L),
            ),
            given=Points(Smooth(L, R)),
        ),
    },
    notes="The second part gives a chord of slope at least (1 − θ/2)‖∇f(x)‖ for every θ > 0, "
    "so no Lipschitz constant is below ‖∇f(x)‖.",
)

quadratic_bound = Theorem(
    "smooth.quadratic-bound",
    title="A smooth function stays within a parabola of its tangent",
    source="Lectures 1-2, Claim 10.2",
    given=Points(Smooth(L, R)),
    measure=Abs(above_tangent),
    bound=L / 2 * norm(y - x) ** 2,
)

decrease = f(x) - f(x - grad(x) / L)

descent = Theorem(
    "smooth.descent",
    title="The descent lemma",
    source="Lectures 1-2, Claim 10.3",
    given=Points(Smooth(L, R)),
    claim={
        "at-least": AtLeast(decrease, norm(grad(x)) ** 2 / (2 * L)),
        "at-most": AtMost(decrease, f(x) - minimum),
    },
    notes="The notes assume convexity, which is not needed.",
)

strongly_convex = Theorem(
    "strongly-convex.first-order",
    title="A strongly convex function lies a parabola above its tangent",
    source="Lectures 1-2, Exercise 2",
    given=Points(SmoothStronglyConvex(L, mu, R)),
    claim=AtLeast(above_tangent, mu / 2 * norm(y - x) ** 2),
)
