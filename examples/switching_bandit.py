"""Exp3.S tracks a best arm that changes, by sharing out its weights. Plain Exp3 does not."""

from math import exp

from sympy import log, sqrt

from tightbound import Theorem, in_expectation
from tightbound.problems import SwitchingBandit, dynamic_regret
from tightbound.symbols import T


class Exp3S:
    def __init__(self, step, share, rng):
        self.p, self.step, self.share, self.rng = [0.5, 0.5], step, share, rng

    def choose(self):
        return int(self.rng.random() < self.p[1])

    def observe(self, arm, reward):
        self.p[arm] *= exp(-self.step * (1 - reward) / self.p[arm])
        self.p = [(1 - self.share) * w / sum(self.p) + self.share / 2 for w in self.p]


cost = 2 * log(2) + log(T) + 1  # of naming two arms and the round between them
tracking = Theorem(
    "exp3s",
    given=SwitchingBandit(K=2, S=1),
    algorithm=Exp3S,
    params={"step": sqrt(cost / T), "share": 1 / T},
    at={T: 1000},
    measure=dynamic_regret,
    bound=2 * sqrt(T * cost),
    holds=in_expectation,
    budget=0.1,
)
plain = tracking.replace(id="exp3s.no-share", params={"share": 0}, expected="refuted")
