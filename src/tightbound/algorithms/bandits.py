"""Policies for multi-armed bandits.

Each follows the protocol of a user's policy. Given a `batch` shape it plays that many bandits at
once, and then arms and rewards are arrays of that shape.
"""

import math
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from tightbound.core.arithmetic import Array, cumulative, indices
from tightbound.core.run import built_in

BatchShape = tuple[int, ...]

_BLOCK = 8192  # random numbers that are drawn at one time
_ONE = np.array(1.0)  # NumPy would convert a Python float in every round
_FAINT = np.array(1e-100)  # a sum of weights below which they are scaled up again


def _uniforms(rng: np.random.Generator, shape: BatchShape) -> Iterator[Array]:
    """Blocks with a row for each round. They grow, so that a short run wastes few."""
    rows = 1
    while True:
        yield rng.random((rows, *shape))
        rows = min(2 * rows, math.ceil(_BLOCK / math.prod(shape)))


class _Averaging:
    """Keeps each arm's pulls and total reward. `means` is for a policy that compares them.

    A table is one flat array with the arms of each bandit side by side, since a step then
    touches one cell of each bandit and `argmax` runs along contiguous memory.
    """

    def __init__(self, K: int, batch: BatchShape) -> None:
        self.K, self.batch, self.round = K, batch, 0
        self.first_cell = K * np.arange(math.prod(batch)).reshape(batch)
        self.pulls, self.totals, self.means = np.zeros((3, K * math.prod(batch)))
        self._shape = (*batch, K)

    def by_arm(self, table: Array) -> Array:
        return table.reshape(self._shape)

    def record(self, arm: Array, reward: Array) -> tuple[Array, Array, Array]:
        """Returns the arm's cell, its pulls and its mean."""
        cell = self.first_cell + arm
        self.round += 1
        self.pulls[cell] = pulls = self.pulls[cell] + _ONE
        self.totals[cell] = total = self.totals[cell] + reward
        return cell, pulls, total / pulls


@built_in
class ExploreFirst(_Averaging):
    """Pull each arm `samples` times, then keep to the one with the highest empirical mean.

    Slivkins, "Introduction to multi-armed bandits", 2019, section 1.2.

    Args:
        K: the number of arms.
        batch: the shape of the bandits that are played at once.
        samples: the pulls of each arm.

    >>> policy = ExploreFirst(K=2, samples=1)
    >>> for reward in (0.0, 1.0):
    ...     policy.observe(policy.choose(), reward)
    >>> int(policy.choose())
    1
    """

    def __init__(self, K: int, samples: int, batch: BatchShape = ()) -> None:
        super().__init__(K, batch)
        self.exploring = K * math.ceil(samples)
        self.winner: Array = 0

    def choose(self) -> Array:
        return self.round % self.K if self.round < self.exploring else self.winner

    def observe(self, arm: Array, reward: Array) -> None:
        if self.round < self.exploring:
            cell, _, mean = self.record(arm, reward)
            self.means[cell] = mean
            if self.round == self.exploring:
                self.winner = self.by_arm(self.means).argmax(-1)


@built_in
class EpsilonGreedy(_Averaging):
    """With probability ε pull an arm uniformly at random. Otherwise pull the first of those with
    the highest mean reward so far, which is 0 before any pull.

    Auer, Cesa-Bianchi and Fischer, "Finite-time analysis of the multiarmed bandit problem", 2002.

    Args:
        K: the number of arms.
        batch: the shape of the bandits that are played at once.
        epsilon: the chance of exploring, as a number or a function of the round.

    >>> policy = EpsilonGreedy(K=2, epsilon=0, rng=np.random.default_rng(0))
    >>> policy.observe(1, 1.0)
    >>> int(policy.choose())
    1
    """

    def __init__(
        self,
        K: int,
        epsilon: Callable[[int], Array] | Array,
        rng: np.random.Generator,
        batch: BatchShape = (),
    ) -> None:
        super().__init__(K, batch)
        self.epsilon = epsilon if callable(epsilon) else lambda t: epsilon
        blocks = _uniforms(rng, (2, *batch))
        self.tosses = chain.from_iterable(
            zip(u[:, 0], (K * u[:, 1]).astype(int), strict=True) for u in blocks
        )

    def choose(self) -> Array:
        coin, die = next(self.tosses)
        greedy = self.by_arm(self.means).argmax(-1)
        return np.where(coin < self.epsilon(self.round + 1), die, greedy)

    def observe(self, arm: Array, reward: Array) -> None:
        cell, _, mean = self.record(arm, reward)
        self.means[cell] = mean


@built_in
class UCB(_Averaging):
    """Pull each arm once, then always the one with the highest mean + √(2 ln T / pulls).

    Auer, Cesa-Bianchi and Fischer, "Finite-time analysis of the multiarmed bandit problem", 2002.

    Args:
        K: the number of arms.
        batch: the shape of the bandits that are played at once.
        T: the horizon.

    >>> policy = UCB(K=2, T=10)
    >>> for reward in (0.0, 1.0):
    ...     policy.observe(policy.choose(), reward)
    >>> int(policy.choose())
    1
    """

    def __init__(self, K: int, T: int, batch: BatchShape = ()) -> None:
        super().__init__(K, batch)
        self.squared_radius = np.array(2 * math.log(T))  # after one pull
        self.upper = np.full_like(self.means, np.inf)

    def choose(self) -> Array:
        return self.by_arm(self.upper).argmax(-1)

    def observe(self, arm: Array, reward: Array) -> None:
        cell, pulls, mean = self.record(arm, reward)
        self.upper[cell] = mean + np.sqrt(self.squared_radius / pulls)


@built_in
class Elimination(_Averaging):
    """Pull the active arms in turn, from arm 0. After each sweep drop any whose mean + r is below
    another's mean − r, where r = √(2 ln T / pulls).

    Slivkins, "Introduction to multi-armed bandits", 2019, section 1.3.

    Args:
        K: the number of arms.
        batch: the shape of the bandits that are played at once.
        T: the horizon.

    >>> policy = Elimination(K=2, T=10)
    >>> for reward in (0.0, 1.0):
    ...     policy.observe(policy.choose(), reward)
    >>> int(policy.choose())
    0
    """

    def __init__(self, K: int, T: int, batch: BatchShape = ()) -> None:
        super().__init__(K, batch)
        self.squared_radius = np.array(2 * math.log(T))
        self.last = np.full(math.prod(batch), K - 1)  # the active arm that ends a sweep
        # Outer limits on the active arms' means. Until they are far apart, no arm can be dropped.
        self.least, self.most = np.full(len(self.last), np.inf), np.full(len(self.last), -np.inf)

    def lower(self, mean: Array, radius: Array) -> Array:
        return mean - radius

    def choose(self) -> Array:
        return self.by_arm(self.pulls).argmin(-1)

    def observe(self, arm: Array, reward: Array) -> None:
        cell, pulls, mean = self.record(arm, reward)
        self.means[cell], radius = mean, np.sqrt(self.squared_radius / pulls)
        self.least, self.most = np.minimum(self.least, mean), np.maximum(self.most, mean)
        are_apart = self.least + radius < self.lower(self.most, radius)
        if np.count_nonzero(are_apart) and len(
            due := (are_apart & (arm == self.last)).nonzero()[0]
        ):
            self._drop_arms(due, radius.take(due))

    def _drop_arms(self, bandits: Array, radius: Array) -> None:
        """A dropped arm has no mean, and so many pulls that its turn never comes."""
        arms = np.arange(self.K)[:, None]
        cells = self.K * bandits + arms
        means = self.means[cells]
        self.most[bandits] = best = np.fmax.reduce(means)
        active = means + radius >= self.lower(best, radius)
        self.least[bandits] = np.where(active, means, np.inf).min(axis=0)
        self.last[bandits] = (active * arms).max(axis=0)
        self.means[cells[~active]], self.pulls[cells[~active]] = np.nan, np.inf


def draw_arm(probabilities: Array, rng: np.random.Generator) -> Array:
    """An arm from the distribution along axis 0. One of probability 0 is never drawn."""
    sums = cumulative(probabilities)
    return (sums < (1 - rng.random(sums.shape[1:])) * sums[-1]).sum(axis=0)


def importance_weighted(arm: Array, cost: Array, probabilities: Array) -> Array:
    """An estimate of every arm's cost from one: cost/p for the arm pulled, and 0 for the rest."""
    pulled = indices(probabilities) == arm
    return pulled * (cost / (pulled * probabilities).sum(axis=0))


@built_in
class Exp3:
    """Pull arm a with probability pₐ ∝ exp(−step·Lₐ), then add (1 − reward)/pₐ to its Lₐ.

    Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic multiarmed bandit problem", 2002.

    Args:
        K: the number of arms.
        batch: the shape of the bandits that are played at once.
        step: the learning rate.

    >>> policy = Exp3(K=2, step=np.log(3) / 2, rng=np.random.default_rng(0))
    >>> policy.observe(0, 0.0)
    >>> policy.probabilities
    array([0.25, 0.75])
    """

    def __init__(
        self, K: int, step: Array, rng: np.random.Generator, batch: BatchShape = ()
    ) -> None:
        self.rate = np.asarray(-step)
        self.levels = chain.from_iterable(1 - u for u in _uniforms(rng, batch))
        self.columns = np.arange(math.prod(batch)).reshape(batch)
        self.width = np.array(self.columns.size)
        self.losses, self.weights = np.zeros((K, *batch)), np.ones((K, *batch))
        self.sums = cumulative(self.weights)

    @property
    def probabilities(self) -> Array:
        return self.weights / self.sums[-1]

    def choose(self) -> Array:
        return (self.sums >= next(self.levels) * self.sums[-1]).argmax(axis=0)

    def observe(self, arm: Array, reward: Array) -> None:
        """Only the pulled arm's weight changes, until all have become faint."""
        cell = arm * self.width + self.columns
        losses, weights = self.losses.reshape(-1), self.weights.reshape(-1)
        losses[cell] = loss = losses[cell] + (_ONE - reward) * self.sums[-1] / weights[cell]
        weights[cell] = np.exp(self.rate * loss)
        self.sums = cumulative(self.weights)
        if np.count_nonzero(self.sums[-1] < _FAINT):
            self.losses -= self.losses.min(axis=0)
            self.weights = np.exp(self.rate * self.losses)
            self.sums = cumulative(self.weights)
