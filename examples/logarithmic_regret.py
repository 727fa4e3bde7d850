"""On strongly convex losses the steps 1/(μt) give logarithmic regret. It is not bounded."""

from sympy import log

from tightbound import Theorem
from tightbound.algorithms.online import online_gradient_descent
from tightbound.problems import OnlineStronglyConvex, online_regret
from tightbound.symbols import D, G, T, mu, t

regret = Theorem(
    "logarithmic-regret",
    given=OnlineStronglyConvex(G, D, mu),
    algorithm=online_gradient_descent,
    params={"step": 1 / (mu * t)},
    at={T: (1, 50)},
    measure=online_regret,
    bound=G**2 * (1 + log(T)) / (2 * mu),
    budget=0.3,
)
bounded = regret.replace(id="logarithmic-regret.bounded", bound=G**2 / mu, expected="refuted")
