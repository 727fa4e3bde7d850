"""Bandits, and the families that make them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import UnsuitableError
from tightbound.problems.arrays import numbered

_LONGEST_TABLE = 100
_COIN = "1 with probability equal to the mean, else 0"
TWO_POINT = "(1 − spread)·mean, plus spread with probability equal to the mean"

# A reward from its mean, its spread and a number that is uniform on [0, 1).
Reward = Callable[[Array, Array, Array], Array]


def coin(mean: Array, spread: Array, u: Array) -> Array:
    return np.less(u, mean).astype(float)


def two_point(mean: Array, spread: Array, u: Array) -> Array:
    """A coin drawn in towards its mean: whole at a spread of 1, and a point mass at 0."""
    return spread * (u < mean) + (1 - spread) * mean


def uniform(mean: Array, spread: Array, u: Array) -> Array:
    return mean + spread * (2 * u - 1)


@dataclass(frozen=True)
class Bandit:
    """The mean rewards of the arms in each phase, and the rule for passing through the phases.

    A stochastic bandit has one phase, and an adversarial one has no noise.
    """

    means: Array  # by phase and arm
    law: str = "each arm pays its mean"
    noise: Reward | None = None
    spread: Array = 0.0  # by arm
    switch: Array | None = None  # the rounds in the first of two phases; without it they cycle
    delays: tuple[int, ...] = ()  # by round, repeated: the choices made before its reward is seen

    @property
    def gaps(self) -> Array:
        """By phase and arm: how far the mean lies below the best."""
        return self.means.max(axis=1, keepdims=True) - self.means

    def phase(self, elapsed: Array) -> Array:
        return elapsed % len(self.means) if self.switch is None else elapsed >= self.switch

    def rounds(self, steps: int) -> Array:
        """How many of the first `steps` rounds fall in each phase."""
        if self.switch is not None:
            first = np.minimum(self.switch, steps)
            return np.array([first, steps - first])
        counts = np.array([len(range(k, steps, len(self.means))) for k in range(len(self.means))])
        return counts.reshape(-1, *[1] * (self.means.ndim - 2))


def _one_ahead(draw: Draw, K: int) -> Array:
    """One best arm, a gap above the rest. The last of those may be worse still."""
    gap, level = draw.uniform("gap", 0, 1, simplest=0.5), draw.uniform("level", 0, 1, simplest=0.5)
    best = draw.integers("best arm", 0, K - 1)
    others = (1 - gap) * level
    arms = numbered(K, draw.batch)
    means = np.where(arms == best, np.minimum(others + gap, 1), others)
    if K == 2:
        return means
    last = draw.uniform("last arm", 0, 1, simplest=1)
    return np.where(arms == (best - 1) % K, last * others, means)


def point_masses(draw: Draw, K: int) -> Bandit:
    return Bandit(_one_ahead(draw, K)[None])


def bernoulli(draw: Draw, K: int) -> Bandit:
    return Bandit(_one_ahead(draw, K)[None], _COIN, coin)


def close_arms(draw: Draw, K: int) -> Bandit:
    """Nearly fair coins, as in the lower bounds. The gap is a power of T, so it stays hard."""
    gap = max(draw.steps, 1) ** -draw.uniform("gap exponent", 0.2, 0.5, simplest=0.25) / 2
    is_best = numbered(K, draw.batch) == draw.integers("best arm", 0, K - 1)
    return Bandit((0.5 + is_best * gap)[None], _COIN, coin)


def continuous(draw: Draw, K: int) -> Bandit:
    means = _one_ahead(draw, K)
    spread = draw.uniform("width", 0, 1, simplest=1) * np.minimum(means, 1 - means)
    return Bandit(means[None], "uniform on mean ± spread", uniform, spread)


def mixed(draw: Draw, K: int) -> Bandit:
    """Any means, and arms from safe to as risky as a coin."""
    means = draw.uniform("means", 0, 1, K, simplest=0.5)
    return Bandit(means[None], TWO_POINT, two_point, draw.uniform("spread", 0, 1, K, simplest=1))


def _switch(draw: Draw, simplest: float) -> Array:
    return np.floor(draw.uniform("switch", 0, 1, simplest=simplest) * draw.steps)


def late_leader(draw: Draw, K: int) -> Bandit:
    """The arms are alike for a while, and then one is ahead."""
    after = _one_ahead(draw, K)
    before = np.broadcast_to(draw.uniform("before", 0, 1), after.shape)
    return Bandit(np.array([before, after]), switch=_switch(draw, 0))


def overtaken(draw: Draw, K: int) -> Bandit:
    """One arm is ahead for a while, and then its neighbour is. It punishes too little exploring."""
    gap, level = draw.fraction("gap"), draw.uniform("level", 0, 1, simplest=0.5)
    first, arms = draw.integers("first leader", 0, K - 1), numbered(K, draw.batch)
    rewards = [(1 - gap) * level + gap * (arms == (first + turn) % K) for turn in (0, 1)]
    return Bandit(np.minimum(rewards, 1), switch=_switch(draw, 0.25))


def two_phases(draw: Draw, K: int) -> Bandit:
    rewards = [draw.uniform(name, 0, 1, K) for name in ("before", "after")]
    return Bandit(np.array(rewards), switch=_switch(draw, 0.5))


def periodic(draw: Draw, K: int) -> Bandit:
    return Bandit(draw.uniform("rewards", 0, 1, (draw.size("period", 1, 12), K)))


def any_table(draw: Draw, K: int) -> Bandit:
    if not 1 <= draw.steps <= _LONGEST_TABLE:
        raise UnsuitableError("steps")
    return Bandit(draw.uniform("rewards", 0, 1, (draw.steps, K)))


def delays(draw: Draw, longest: int, ordered: bool) -> tuple[int, ...]:
    """All as late as they may be, in blocks, or never late; and two patterns that overtake."""
    longest = min(longest, draw.steps)
    in_order = [(longest,), tuple(range(longest, -1, -1)), (0,)]
    overtaking = [(longest, 0), (longest, *[0] * longest)]
    return draw.choice("delays", in_order + overtaking * (not ordered))
