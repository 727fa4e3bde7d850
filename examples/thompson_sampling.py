"""Thompson sampling has Bayesian regret at most √(K·H·T/2). Greed on the posterior has not."""

from sympy import sqrt

from tightbound import Theorem, in_expectation
from tightbound.problems import BayesianBandit, bayesian_regret, prior_entropy
from tightbound.symbols import T


class Thompson:
    def __init__(self, prior, rng):
        self.means, self.belief, self.rng = prior.means, prior.weights, rng

    def choose(self):
        return self.means[(self.belief.cumsum()[:-1] <= self.rng.random()).sum()].argmax()

    def observe(self, arm, reward):
        belief = self.belief * (self.means[:, arm] if reward else 1 - self.means[:, arm])
        self.belief = belief / belief.sum()


class Greedy(Thompson):
    def choose(self):
        return (self.belief @ self.means).argmax()


thompson = Theorem(
    "thompson",
    given=BayesianBandit(2),
    algorithm=Thompson,
    at={T: 100},
    measure=bayesian_regret,
    bound=sqrt(2 * prior_entropy * T / 2),
    holds=in_expectation,
    budget=0.15,
)
greedy = thompson.replace(id="thompson.greedy", algorithm=Greedy, expected="refuted")
