"""Rewards that come late add to Exp3's regret. Its usual bound does not survive them."""

from math import exp

from sympy import log, sqrt

from tightbound import Theorem, in_expectation
from tightbound.problems import AdversarialBandit, regret, total_delay
from tightbound.symbols import T


class DelayedExp3:
    def __init__(self, step, rng):
        self.w, self.step, self.rng, self.chances = [1, 1], step, rng, []

    def choose(self):
        arm = int(self.rng.random() * sum(self.w) < self.w[1])
        self.chances.append(self.w[arm] / sum(self.w))
        return arm

    def observe(self, arm, reward, t):
        self.w[arm] *= exp(-self.step * (1 - reward) / self.chances[t - 1])


step = sqrt(log(2) / (22 * T))
late = Theorem(
    "delayed-exp3",
    given=AdversarialBandit(K=2, delay=20, ordered=False),
    algorithm=DelayedExp3,
    params={"step": step},
    at={T: 150},
    measure=regret,
    bound=log(2) / step + step * (2 * T + total_delay),
    holds=in_expectation,
    budget=0.1,
)
usual = late.replace(
    id="delayed-exp3.usual",
    params={"step": sqrt(log(2) / T)},
    at={T: 40},
    bound=2 * sqrt(T * log(2)),
    expected="refuted",
)
