"""Projected gradient descent and subgradient descent."""

from sympy import Symbol, oo, sqrt

from tightbound import AtMost, Part, Theorem
from tightbound.algorithms.descent import projected_gradient_descent, subgradient_descent
from tightbound.problems import (
    Constrained,
    LipschitzConvex,
    SmoothConvex,
    SmoothStronglyConvex,
    distance,
    gap,
    mean,
)
from tightbound.symbols import L, R, T, mu

alpha = Symbol("alpha", positive=True)

lipschitz = Theorem(
    "pgd.lipschitz",
    title="Projected gradient descent on a Lipschitz convex function",
    source="Lectures 1-2, Theorem 12.1",
    given=Constrained(LipschitzConvex(L, R)),
    algorithm=projected_gradient_descent,
    params={"step": R / (L * sqrt(T))},
    steps=T - 1,
    claim={
        "tuned": AtMost(gap.of(mean), R * L / sqrt(T)),
        "any-step": Part(
            AtMost(gap.of(mean), R**2 / (2 * alpha * T) + alpha * L**2 / 2),
            params={"step": alpha},
            ranges={alpha: (0, oo)},
        ),
    },
    notes="The set must be convex, which the notes say only where they define the projection.",
)

smooth = Theorem(
    "pgd.smooth",
    title="Projected gradient descent on a smooth convex function",
    source="Lectures 1-2, remark after Theorem 12.1",
    given=Constrained(SmoothConvex(L, R)),
    algorithm=projected_gradient_descent,
    params={"step": 1 / L},
    measure=gap,
    bound=2 * L * R**2 / T,
    notes="The worst case is LR²/(4T), a little above the unconstrained LR²/(4T + 2).",
)

strongly_convex = Theorem(
    "pgd.strongly-convex",
    title="Projected gradient descent on a smooth, strongly convex function",
    source="Lectures 1-2, remark after Theorem 12.1",
    given=Constrained(SmoothStronglyConvex(L, mu, R)),
    algorithm=projected_gradient_descent,
    params={"step": 1 / L},
    measure=distance**2,
    bound=(1 - mu / L) ** T * R**2,
)

subgradient = Theorem(
    "subgradient.lipschitz",
    title="Subgradient descent on a Lipschitz convex function",
    source="Lecture 3, Theorem 2.1",
    given=LipschitzConvex(L, R),
    algorithm=subgradient_descent,
    params={"step": R / (L * sqrt(T))},
    steps=T - 1,
    measure=gap.of(mean),
    bound=R * L / sqrt(T),
    notes="The notes set T = R²L²/ε² and the step ε/L². This is that step and that ε, written in "
    "T. The proof's bound for any step is checked under pgd.lipschitz, with a projection.",
)
