"""Which way to step: steepest descent in two norms, and Newton's method."""

from sympy import Abs, Derivative, Matrix, symbols

from tightbound import AtLeast, AtMost, Equal, Erratum, Part, Theorem
from tightbound.algorithms.directions import negative_gradient, steepest_l1, steepest_l2
from tightbound.algorithms.newton import newton
from tightbound.problems import SmoothStronglyConvex, gradient_norm
from tightbound.problems.lemmas import Directions, Quadratic, direction, g, v
from tightbound.symbols import L, R, dot, largest, mu, norm, total

slope = dot(g, direction)

l2 = Theorem(
    "steepest.l2",
    title="The steepest direction in the Euclidean norm is −g/‖g‖",
    source="Handout, steepest descent",
    given=Directions(),
    algorithm=steepest_l2,
    steps=1,
    claim={
        "steepest": AtLeast(dot(g, v), slope * norm(v)),
        "slope": Equal(slope, -norm(g)),
        "feasible": AtMost(norm(direction), 1),
    },
)

l2_printed = l2.replace(
    id="steepest.l2.printed",
    title="The steepest direction as printed",
    algorithm=negative_gradient,
    claim=AtMost(norm(direction), 1),
    expected="refuted",
    erratum=Erratum(
        "formula", "The minimiser over the unit ball is printed as −g, which need not be in it."
    ),
)

l1 = Theorem(
    "steepest.l1",
    title="The steepest direction in the ℓ₁ norm is along the largest coordinate",
    source="Handout, steepest descent",
    given=Directions(),
    algorithm=steepest_l1,
    steps=1,
    claim={
        "steepest": AtLeast(dot(g, v), slope * total(Abs(v))),
        "slope": Equal(slope, -largest(Abs(g))),
        "feasible": AtMost(total(Abs(direction)), 1),
    },
)

descent_direction = Theorem(
    "gd.descent-direction",
    title="The slope along the negative gradient is −‖g‖²",
    source="Handout, gradient descent",
    given=Directions(),
    algorithm=negative_gradient,
    steps=1,
    claim=Equal(slope, -(norm(g) ** 2)),
)

descent_direction_printed = descent_direction.replace(
    id="gd.descent-direction.printed",
    title="The slope along the negative gradient as printed",
    bound=-norm(g),
    expected="refuted",
    erratum=Erratum(
        "transcription",
        "This copy has the slope −‖g‖ for −‖g‖². The square was probably lost in the transcription "
        "of the handwritten handout.",
    ),
)

x1, x2 = symbols("x1 x2", real=True)
valley = x1**2 / 100 + 100 * x2**2

newton_quadratic = Theorem(
    "newton.quadratic",
    title="One step of Newton's method minimises a quadratic",
    source="Handout, Newton's method",
    claim={
        "any-quadratic": Part(
            Equal(gradient_norm, 0),
            given=Quadratic(SmoothStronglyConvex(L, mu, R)),
            algorithm=newton,
            params={"step": 1},
            steps=1,
        ),
        "gradient": Equal(
            Matrix([Derivative(valley, x1), Derivative(valley, x2)]), Matrix([x1 / 50, 200 * x2])
        ),
        # This Hessian is diagonal, so each coordinate takes its own step.
        "example": Equal(
            Matrix([u - Derivative(valley, u) / Derivative(valley, u, 2) for u in (x1, x2)]),
            Matrix([0, 0]),
        ),
    },
    notes="At the handout's point (−10, −0.1) the gradient is (−1/5, −20). "
    "This copy prints a stray third entry, 5.",
)
