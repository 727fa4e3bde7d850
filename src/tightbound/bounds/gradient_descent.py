"""Gradient descent on Lipschitz, smooth and strongly convex functions."""

from sympy import Symbol, exp, oo, sqrt

from tightbound import AtMost, Erratum, Theorem
from tightbound.algorithms.descent import gradient_descent
from tightbound.problems import (
    LipschitzConvex,
    SmoothConvex,
    SmoothStronglyConvex,
    average,
    distance,
    gap,
    mean,
)
from tightbound.symbols import B, L, R, T, mu, previous

h = Symbol("h", positive=True)

average_value = Theorem(
    "gd.lipschitz.average-value",
    title="The average gap of gradient descent on a Lipschitz function",
    source="Handout, Lipschitz rate",
    given=LipschitzConvex(B, R, differentiable=True),
    algorithm=gradient_descent,
    params={"step": R / (B * sqrt(T))},
    steps=T - 1,
    measure=gap.of(average),
    bound=R * B / sqrt(T),
)

average_value_printed = average_value.replace(
    id="gd.lipschitz.average-value.printed",
    title="The average gap, with the step as printed",
    params={"step": R**2 / (B**2 * T)},
    expected="refuted",
    erratum=Erratum(
        "transcription",
        "This copy has η = R²/(B²T), which is right for η². The square was probably lost in the "
        "transcription of the handwritten handout.",
    ),
)

lipschitz = Theorem(
    "gd.lipschitz",
    title="Gradient descent on a Lipschitz convex function",
    source="Lectures 1-2, Theorem 9.1",
    given=LipschitzConvex(L, R, differentiable=True),
    algorithm=gradient_descent,
    params={"step": R / (L * sqrt(T))},
    steps=T - 1,
    measure=gap.of(mean),
    bound=R * L / sqrt(T),
    notes="The notes set T = R²L²/ε², which must be rounded up, and the step ε/L². This is that "
    "step and that ε, written in T. The proof's bound for any step is checked under "
    "pgd.lipschitz, with a projection.",
)

smooth = Theorem(
    "gd.smooth",
    title="Gradient descent on a smooth convex function",
    source="Lectures 1-2, Theorem 10.1",
    given=SmoothConvex(L, R),
    algorithm=gradient_descent,
    params={"step": 1 / L},
    measure=gap,
    bound=2 * L * R**2 / T,
)

smooth_tight = smooth.replace(
    id="gd.smooth.tight",
    title="The tight bound for gradient descent on a smooth convex function",
    bound=L * R**2 / (4 * T + 2),
    notes="Due to Drori and Teboulle (2014). A Huber function meets it.",
)

distance_monotone = Theorem(
    "gd.distance-monotone",
    title="Gradient descent never moves away from a minimiser",
    source="Lectures 1-2, Exercise 4",
    given=SmoothConvex(L, R),
    algorithm=gradient_descent,
    params={"step": h / L},
    where=h <= 2,
    ranges={h: (0, oo)},
    claim=AtMost(distance, previous(distance)),
)

strongly_convex = Theorem(
    "gd.strongly-convex",
    title="Gradient descent on a smooth, strongly convex function",
    source="Lectures 1-2, Theorem 11.1",
    given=SmoothStronglyConvex(L, mu, R),
    algorithm=gradient_descent,
    params={"step": 1 / L},
    measure=distance**2,
    bound=(1 - mu / L) ** T * R**2,
)

strongly_convex_restated = strongly_convex.replace(
    id="gd.strongly-convex.restated",
    title="The strongly convex rate as Lecture 7 restates it",
    source="Lecture 7, equation (2)",
    steps=T - 1,
    measure=distance,
    bound=R * exp(-T * mu / (2 * L)),
    expected="refuted",
    erratum=Erratum(
        "typo",
        "R is measured at x₁ but the output is still point T, so one step goes missing. This "
        "shows only at T = 1, where no step is taken. With T steps it follows from Theorem 11.1.",
    ),
)
