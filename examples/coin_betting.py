"""The KT bettor competes with every comparator untuned. The price is a logarithm of its norm."""

from itertools import count

from sympy import Symbol, log, sqrt

from tightbound import Theorem
from tightbound.problems import OnlineUnconstrained, online_regret
from tightbound.symbols import T


def bettor(f, x):
    wealth, coins = 1, 0
    for k in count(1):
        g = f.grad(x)
        wealth, coins = wealth - g @ x, coins - g
        x = coins / (k + 1) * wealth
        yield x


U = Symbol("U", positive=True)
regret = Theorem(
    "coin-betting",
    given=OnlineUnconstrained(1, U),
    algorithm=bettor,
    at={T: (1, 30)},
    measure=online_regret,
    bound=U * sqrt(T * log(1 + 24 * T**2 * U**2)) + 1,
    budget=0.3,
)
free = regret.replace(id="coin-betting.no-logarithm", bound=2 * U * sqrt(T) + 1, expected="refuted")
