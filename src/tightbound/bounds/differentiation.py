"""Gradients by reverse-mode automatic differentiation, and by hand."""

from sympy import Derivative, Matrix, symbols

from tightbound import Equal, Part, Theorem
from tightbound.algorithms.autodiff import reverse_mode
from tightbound.bounds.classes.programs import (
    Programs,
    SquaredErrors,
    computed_gradient,
    symbolic_gradient,
    weighted_residuals,
)

x, y, w, c = symbols("x y w c", real=True)
example = x**2 * y + y + 2

reverse = Theorem(
    "autodiff.reverse",
    title="Reverse mode computes the gradient",
    source="Handout, auto-diff",
    claim={
        "example": Equal(
            Matrix([Derivative(example, x), Derivative(example, y)]), Matrix([2 * x * y, x**2 + 1])
        ),
        "any-program": Part(
            Equal(computed_gradient, symbolic_gradient),
            given=Programs(),
            algorithm=reverse_mode,
            steps=1,
        ),
    },
)

regression = Theorem(
    "regression.gradient",
    title="The gradient of the squared error of linear regression",
    source="Handout, linear regression",
    claim={
        "one-term": Equal(Derivative((y - w * x - c) ** 2, w), -2 * x * (y - w * x - c)),
        "sum": Part(
            Equal(computed_gradient, -2 * weighted_residuals),
            given=SquaredErrors(),
            algorithm=reverse_mode,
            steps=1,
        ),
    },
    notes=(
        "The first part is one weight and one sample; c is what the other weights predict.",
        "This f is a sum and not a mean, so an estimate from one of N samples needs the factor N.",
    ),
)
