"""Generated claims whose truth is known by other means, to measure the search's power.

benchmarks/test_power.py runs many of them, and test_hidden_truths.py a few.
"""

from functools import cache
from itertools import count, product
from typing import NamedTuple

import numpy as np

from tightbound import Theorem, worst_case
from tightbound.problems import (
    AdversarialBandit,
    Constrained,
    Experts,
    LipschitzConvex,
    OnlineConvex,
    Smooth,
    SmoothConvex,
    SmoothStronglyConvex,
    best,
    distance,
    expert_regret,
    gap,
    gradient_norm,
    mean,
    online_regret,
    regret,
)
from tightbound.symbols import T


class Case(NamedTuple):
    theorem: Theorem
    truth: float

    def at(self, share):
        return self.theorem.replace(bound=share * self.truth)


def momentum_method(steps, momenta, looks, *, is_hidden):
    def method(f, x):
        before = x
        for step, momentum, look in zip(steps, momenta, looks, strict=True):
            g = f.grad(x + look * (x - before))
            # No gradient in the class is so long, but the method is no longer linear.
            g = g / np.maximum(1, g @ g / 1e8) if is_hidden else g
            x, before = f.project(x - step * g + momentum * (x - before)), x
            yield x

    return method


def first_order(seed):
    """A method with random coefficients, whose worst case the semidefinite program certifies."""
    for attempt in count():
        rng = np.random.default_rng([seed, attempt])
        horizon, squared_slope = int(rng.integers(1, 11)), gradient_norm.of(best) ** 2
        given, measures = [
            (SmoothConvex(1, 1), [gap, gap.of(best), gap.of(mean), gradient_norm**2]),
            (SmoothStronglyConvex(1, round(10 ** rng.uniform(-2, -0.7), 3), 1), [gap, distance**2]),
            (LipschitzConvex(1, 1), [gap, gap.of(best), gap.of(mean)]),
            (Smooth(1, 1), [squared_slope]),
            (Constrained(SmoothConvex(1, 1)), [gap]),
        ][rng.choice(5, p=[0.35, 0.2, 0.25, 0.1, 0.1])]
        scale = 1 if given.is_smooth else horizon**-0.5
        steps = scale * rng.uniform(0.3, rng.uniform(1, 2.2), horizon)
        momenta = rng.uniform(0, rng.uniform(0, 0.9), horizon) * rng.integers(2)
        numbers = [each.round(2).tolist() for each in (steps, momenta, momenta * rng.integers(2))]
        plain = Theorem(
            f"hidden.{seed}",
            given=given,
            algorithm=momentum_method(*numbers, is_hidden=False),
            at={T: horizon},
            measure=measures[rng.integers(len(measures))],
            bound=1e6,
        )
        for case in worst_case(plain).worst_case:
            if case.certified and case.certified < 1.0002 * case.attained:
                hidden = plain.replace(algorithm=momentum_method(*numbers, is_hidden=True))
                return Case(hidden, case.attained)
    raise AssertionError


def online_game(seed):
    """Descent on an interval, with steps on a grid so that the states are few."""
    rng = np.random.default_rng(seed)
    steps = (rng.integers(1, 9, rng.integers(4, 31)) / 20).tolist()

    def descent(f, x):
        for step in steps:
            x = f.project(x - step * f.grad(x))
            yield x

    @cache
    def value(k, x, total):  # x in twentieths, from -10 to 10
        if k == len(steps):
            return abs(total) / 2
        moves = ((g, min(max(x - round(20 * steps[k]) * g, -10), 10)) for g in (-1, 0, 1))
        return max(g * x / 20 + value(k + 1, y, total + g) for g, y in moves)

    claim = {"given": OnlineConvex(1, 1), "at": {T: len(steps), "d": 1}, "measure": online_regret}
    theorem = Theorem(f"online.{seed}", algorithm=descent, bound=1, **claim)
    return Case(theorem, max(value(0, x, 0) for x in range(-10, 11)))


def experts_game(seed):
    """Exponential weights with a rate of its own in each round."""
    rng = np.random.default_rng(seed)
    n, rates = int(rng.integers(2, 4)), rng.uniform(0.1, 2, rng.integers(4, 17)).tolist()

    class Learner:
        def __init__(self):
            self.totals, self.round = np.zeros(n), 0

        def weights(self):
            return np.exp(-rates[self.round] * (self.totals - self.totals.min()))

        def observe(self, losses):
            self.totals, self.round = self.totals + losses, self.round + 1

    @cache
    def value(k, totals):
        if k == len(rates):
            return -min(totals)
        p = np.exp(-rates[k] * np.array(totals))
        return max(
            p @ losses / p.sum() + value(k + 1, tuple(map(sum, zip(totals, losses, strict=True))))
            for losses in product((0, 1), repeat=n)
        )

    claim = {"given": Experts(n), "at": {T: len(rates)}, "measure": expert_regret}
    theorem = Theorem(f"experts.{seed}", algorithm=Learner, bound=1, **claim)
    return Case(theorem, float(value(0, (0,) * n)))


def bandit_game(seed):
    """An index policy on two arms. The truth is that for rewards of 0 and 1."""
    rng = np.random.default_rng(seed)
    bonuses = rng.uniform(0, 2, rng.integers(4, 13)).tolist()

    def arm_of(pulls, sums):
        indices = [(s + bonuses[sum(pulls)]) / (p + 1) for s, p in zip(sums, pulls, strict=True)]
        return int(indices[1] > indices[0])

    class Policy:
        def __init__(self):
            self.pulls, self.sums = [0, 0], [0, 0]

        def choose(self):
            return arm_of(self.pulls, self.sums)

        def observe(self, arm, reward):
            self.pulls[arm] += 1
            self.sums[arm] += reward

    @cache
    def value(rival, pulls, sums):
        if sum(pulls) == len(bonuses):
            return 0
        arm = arm_of(pulls, sums)

        def plus(pair, amount):
            return tuple(entry + amount * (k == arm) for k, entry in enumerate(pair))

        ahead = [value(rival, plus(pulls, 1), plus(sums, reward)) for reward in (0, 1)]
        return max(ahead[reward] + (1 - reward) * (arm != rival) for reward in (0, 1))

    claim = {"given": AdversarialBandit(2), "at": {T: len(bonuses)}, "measure": regret}
    theorem = Theorem(f"bandit.{seed}", algorithm=Policy, bound=1, **claim)
    return Case(theorem, max(value(rival, (0, 0), (0, 0)) for rival in (0, 1)))
