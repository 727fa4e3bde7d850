"""Bandits whose arms change a few times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.quantity import quantity
from tightbound.core.symbols import K as ARMS
from tightbound.problems.arrays import numbered
from tightbound.problems.bandits.classes import Bandits
from tightbound.problems.bandits.instances import TWO_POINT, Bandit, two_point
from tightbound.problems.bandits.measures import regret
from tightbound.problems.constants import vocabulary_of, whole


@dataclass(frozen=True, kw_only=True)
class Switching(Bandit):
    switches: Array  # the rounds before each change, in order

    def phase(self, elapsed: Array) -> Array:
        return sum((elapsed >= switch for switch in self.switches), 0 * elapsed)

    def rounds(self, steps: int) -> Array:
        return np.diff(np.minimum(self.switches, steps), axis=0, prepend=0, append=steps)


def _switching(draw: Draw, means: Array, times: Array) -> Switching:
    """Arms run from safe to as risky as a coin."""
    spread = draw.uniform("spread", 0, 1, means.shape[1])
    switches = np.floor(np.sort(times, axis=0) * draw.steps).astype(int)
    return Switching(means, TWO_POINT, two_point, spread, switches=switches)


def _evenly(draw: Draw, S: int) -> Array:
    return (numbered(S, draw.batch) + draw.constant(1, S)) / (S + 1)


def rotating(draw: Draw, K: int, S: int) -> Switching:
    """The lead passes to the next arm at even intervals."""
    gap, level = draw.uniform("gap", 0, 1, simplest=1), draw.uniform("level", 0, 1)
    leads = numbered(S + 1, draw.batch)[:, None] % K == numbered(K, draw.batch)
    return _switching(draw, (1 - gap) * level + gap * leads, _evenly(draw, S))


def hidden_riser(draw: Draw, K: int, S: int) -> Switching:
    """One arm never changes, so nothing shows a policy that keeps to it that another has risen."""
    steady, arms = draw.uniform("steady mean", 0, 1, simplest=0.5), numbered(K, draw.batch)
    low = steady * draw.uniform("low", 0, 1)
    high = steady + (1 - steady) * draw.uniform("high", 0, 1, simplest=1)
    rises = (numbered(S + 1, draw.batch)[:, None] % 2 == 1) & (arms == K - 1)
    means = np.where(arms == 0, steady, np.where(rises, high, low))
    return _switching(draw, means, draw.uniform("switches", 0, 1, S, simplest=0.5))


def any_phases(draw: Draw, K: int, S: int) -> Switching:
    means = draw.uniform("means", 0, 1, (S + 1, K))
    return _switching(draw, means, draw.uniform("switches", 0, 1, S, simplest=0.5))


dynamic_regret = quantity(
    "dynamic_regret",
    r"R_T^{\mathrm{dyn}}",
    "the mean reward lost in T rounds against the best arm of each round",
    lambda run: (run.played.pulls * run.instance.gaps).sum(axis=(0, 1)),
    size=lambda run: 1,
    at_least=0,
    at_most=lambda run: (run.instance.rounds(run.steps) * run.instance.gaps.max(axis=1)).sum(
        axis=0
    ),
)


class SwitchingBandit(Bandits, built_in=True):
    """K arms whose distributions change at most S times, at rounds that are fixed before play.

    `dynamic_regret` is against the best arm of each round, and `regret` against the best one arm.

    Args:
        K: the number of arms.
        S: the number of changes, so that there are S + 1 phases.
        options: `delay`, `ordered` and `effort`, as for `StochasticBandit`.

    >>> print(SwitchingBandit(K=3, S=2).assumptions()[-1])
    The distributions change at most 2 times, at rounds that are fixed before play begins.
    """

    families = MappingProxyType(
        {"rotating": rotating, "hidden riser": hidden_riser, "any phases": any_phases}
    )
    vocabulary = vocabulary_of(dynamic_regret, regret)

    def __init__(self, K: object = ARMS, S: object = 1, **options: Any) -> None:
        super().__init__(K, **options)
        self.constants["S"] = whole(S, "S")

    def promises(self) -> Sequence[str]:
        return (
            "Each pays independent rewards in [0, 1].",
            f"The distributions change at most {self.constants['S']} times, "
            "at rounds that are fixed before play begins.",
        )

    def shown(self, bandit: Any) -> Mapping[str, object]:
        return {
            "reward": bandit.law,
            "means, one row a phase": bandit.means,
            "rounds before each change": bandit.switches,
            "spread": bandit.spread,
        }
