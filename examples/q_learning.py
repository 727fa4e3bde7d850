"""Synchronous Q-learning converges as 1/√T. With whole steps it is not value iteration."""

from sympy import log, sqrt

from tightbound import Theorem, in_expectation
from tightbound.problems import SampledMDP, value_error
from tightbound.symbols import T, gamma, t


def q_learning(mdp, step):
    Q = 0 * mdp.r
    for k in range(1, 1000):
        target = mdp.weight * mdp.r + mdp.gamma * Q.max(axis=1)[mdp.sample()]
        Q = Q + step(k) * (target - Q)
        yield Q.max(axis=1)


last_step = 1 / (1 + (1 - gamma) * T)
rate = Theorem(
    "q-learning",
    given=SampledMDP(2, 2, gamma),
    algorithm=q_learning,
    params={"step": last_step.subs(T, t)},
    at={T: 20, gamma: (0.1, 0.6)},
    measure=value_error,
    bound=last_step + gamma * (1 + gamma) / (1 - gamma) * sqrt(last_step * log(2 * 2 * 2) / 2),
    holds=in_expectation,
    budget=0.2,
)
whole = rate.replace(
    id="q-learning.whole-steps", params={"step": 1}, bound=gamma**T, expected="refuted"
)
