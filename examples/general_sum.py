"""No-regret play nears a coarse correlated equilibrium. Its means need not near one of Nash's."""

from sympy import log, sqrt

from tightbound import Theorem
from tightbound.algorithms.minimax import multiplicative_weights
from tightbound.problems import BimatrixGame, coarse_correlated_gap, mean_exploitability
from tightbound.symbols import T

correlated = Theorem(
    "general-sum.coarse",
    given=BimatrixGame(),
    algorithm=multiplicative_weights,
    params={"step": sqrt(8 * log(3) / T)},
    steps=T - 1,
    at={T: 200, "n": 3, "m": 3},
    measure=coarse_correlated_gap,
    bound=sqrt(log(3) / (2 * T)),
    budget=0.5,
)
nash = correlated.replace(id="general-sum.nash", measure=mean_exploitability, expected="refuted")
