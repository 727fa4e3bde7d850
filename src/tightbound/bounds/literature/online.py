"""Regret against convex losses."""

from collections.abc import Iterator
from typing import Any

from sympy import Min, Rational, sqrt

from tightbound import Theorem
from tightbound.algorithms.online import online_gradient_descent
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import OnlineConvex, online_regret
from tightbound.symbols import D, G, T


@batched
def follow_the_regularised_leader(f: Any, x: Array, step: Array) -> Iterator[Array]:
    """x ← the best point for the losses so far plus ‖y − x₁‖²/(2η)"""
    while True:
        yield f.leader(x, step)


@batched
def online_frank_wolfe(f: Any, x: Array, step: Array, share: Array) -> Iterator[Array]:
    """x ← x + share · (v − x), for the feasible v with the least (η Σ g + x − x₁) · v"""
    anchor = x
    while True:
        anchor = anchor - step * f.grad(x)
        x = x + share * (f.lmo(x - anchor) - x)
        yield x


descent = Theorem(
    "lit.online.gradient-descent",
    title="Online gradient descent",
    source="Zinkevich (2003)",
    given=OnlineConvex(G, D),
    algorithm=online_gradient_descent,
    params={"step": D / (G * sqrt(T))},
    measure=online_regret,
    bound=G * D * sqrt(T),
)
leader = Theorem(
    "lit.online.regularised-leader",
    title="Following the regularised leader",
    source="Orabona (2019)",
    given=OnlineConvex(G, D),
    algorithm=follow_the_regularised_leader,
    searched={T: (1, 30)},
    params={"step": D / (G * sqrt(T))},
    measure=online_regret,
    bound=G * D * sqrt(T),
)
frank_wolfe = Theorem(
    "lit.online.frank-wolfe",
    title="The online method of Frank and Wolfe",
    source="Weibel, Gaillard, Koolen and Taylor (2025)",
    given=OnlineConvex(G, D),
    algorithm=online_frank_wolfe,
    params={"step": D / (2 * G) * (3 / T) ** Rational(3, 4), "share": Min(1, sqrt(3 / T))},
    measure=online_regret,
    bound=4 * G * D * (T / 3) ** Rational(3, 4),
)
