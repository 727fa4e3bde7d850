"""Policies as a user would write them, one instance at a time."""

import math

import numpy as np


class Greedy:
    """Tries each arm once, and then trusts its averages."""

    def __init__(self, K):
        self.pulls, self.totals = [0] * K, [0.0] * K
        self.index = [math.inf] * K

    def choose(self):
        return self.index.index(max(self.index))

    def observe(self, arm, reward):
        self.pulls[arm] += 1
        self.totals[arm] += reward
        self.index[arm] = self.totals[arm] / self.pulls[arm] + self.bonus(arm)

    def bonus(self, arm):
        return 0.0


class StaleUCB(Greedy):
    """The bonus grows with ln t, but only the arm just pulled is brought up to date."""

    def bonus(self, arm):
        return math.sqrt(2 * math.log(sum(self.pulls)) / self.pulls[arm])


class UCB1:
    def __init__(self, K, T, rng):
        self.pulls, self.totals, self.round = np.zeros(K), np.zeros(K), 0

    def choose(self):
        if self.round < len(self.pulls):
            return self.round
        bonus = np.sqrt(2 * math.log(self.round) / self.pulls)
        return np.argmax(self.totals / self.pulls + bonus)

    def observe(self, arm, reward):
        self.round += 1
        self.pulls[arm] += 1
        self.totals[arm] += reward
