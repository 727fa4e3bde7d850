"""Plays a policy on a bandit. A long run keeps only counts, so its memory does not grow."""

import math
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple, Protocol

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import UnusableOutputError
from tightbound.core.run import Run, Setup
from tightbound.core.signature import takes
from tightbound.problems.bandits.instances import Bandit
from tightbound.problems.learner import rounds, start_learner

_BLOCK = 8192  # pulls whose random numbers are drawn, and whose counts are taken, at one time
_MOST_TRACED = 100  # rounds


class Policy(Protocol):
    """A bandit policy. Its constructor receives whichever of `K`, `T` and `rng` it names."""

    def choose(self) -> int:
        """The arm to pull, from 0 to K − 1."""

    def observe(self, arm: int, reward: float) -> None:
        """Learn the reward of that arm, which lies in [0, 1]."""


class Played(NamedTuple):
    """Both by phase and arm."""

    pulls: Array
    latest: Array  # the round of the last pull, counted from 1; 0 if there was none


class _Noting:
    """A policy that adds the arm and the reward of each round to `noted`."""

    def __init__(self, policy: Policy, noted: list[tuple[int, float]]) -> None:
        self._policy, self._rounds = policy, noted
        self.choose = policy.choose

    def observe(self, arm: int, reward: float) -> None:
        self._rounds.append((arm, reward))
        self._policy.observe(arm, reward)


class _Late:
    """A policy whose rewards are held back."""

    def __init__(self, policy: Policy, delays: Sequence[int], names_rounds: bool) -> None:
        if names_rounds and not takes(policy.observe, 2, "t"):
            raise UnusableOutputError(
                "rewards may come out of order, so write observe(arm, reward, t), "
                "where t is the round of the pull"
            )
        self._policy, self._delays, self._names_rounds = policy, cycle(delays), names_rounds
        self._due: dict[int, list[tuple[Any, ...]]] = defaultdict(list)
        self._round, self.choose = 0, policy.choose

    def observe(self, arm: int, reward: float) -> None:
        t = self._round = self._round + 1
        when = {"t": t} if self._names_rounds else {}
        self._due[t + next(self._delays)].append((copy(arm), reward, when))
        for pulled, paid, when in self._due.pop(t, ()):
            self._policy.observe(pulled, paid, **when)


class BanditRun(Run):
    instance: Bandit

    def __init__(self, setup: Setup, names_rounds: bool = False) -> None:
        super().__init__(setup)
        self._names_rounds = names_rounds
        self._rounds: list[tuple[int, float]] = []

    @cached_property
    def played(self) -> Played:
        setup = self.setup
        if setup.algorithm is None:
            return Played(*np.zeros((2, *self.instance.means.shape)))
        policy: Any
        if self.setup.is_trusted:
            rules, policy = _play_batch, setup.algorithm(**setup.arguments, batch=setup.batch)
        else:
            rules, policy = _play_one, start_learner(setup, "choose()", "observe(arm, reward)")
        if delays := self.instance.delays:
            policy = _Late(policy, delays, self._names_rounds)
        is_traced = not setup.batch and setup.steps <= _MOST_TRACED
        return rules(setup, _Noting(policy, self._rounds) if is_traced else policy)

    def trace(self) -> Sequence[Mapping[str, object]]:
        """Empty for a long run, whose rounds are not kept."""
        _ = self.played
        if len(self._rounds) < self.steps:
            return ()
        means = self.instance.means
        events = (
            {"mean rewards": means[int(self.instance.phase(t))], "arm": arm, "reward": reward}
            for t, (arm, reward) in enumerate(self._rounds[: self.steps])
        )
        return [{}, *events]

    def outcomes(self) -> Sequence[tuple[Array, Run]] | None:
        is_sure = self.setup.is_trusted and "rng" not in self.setup.arguments
        return [(1.0, self)] if is_sure and self.instance.noise is None else None


def _play_batch(setup: Setup, policy: Any) -> Played:
    """A table is flat, with the phases and arms of each bandit side by side."""
    bandit, batch = setup.instance, setup.batch
    phases, arms = bandit.means.shape[:2]
    shape, block = (*batch, phases, arms), max(1, _BLOCK // math.prod(batch))

    def flat(table: Array) -> Array:
        return np.moveaxis(np.broadcast_to(table, bandit.means.shape), (0, 1), (-2, -1)).ravel()

    means, spread, has_spread = flat(bandit.means), flat(bandit.spread), np.ndim(bandit.spread) > 0
    pulls, latest = np.zeros((2, len(means)))
    first_cell = np.arange(0, len(means), phases * arms).reshape(batch)

    def reward(cell: Array, row: int) -> Array:
        if not bandit.noise:
            return means[cell]
        width = spread[cell] if has_spread else bandit.spread
        return bandit.noise(means[cell], width, uniforms[row])

    for start in range(0, setup.steps, block):
        elapsed = np.arange(start, min(start + block, setup.steps)).reshape(-1, *[1] * len(batch))
        cells = first_cell + bandit.phase(elapsed) * arms
        uniforms = setup.rng.random(cells.shape if bandit.noise else 0)
        with rounds(range(len(cells)), start) as rows:
            for row in rows:
                arm = policy.choose()
                cells[row] = cell = cells[row] + arm
                policy.observe(arm, reward(cell, row))
        np.add.at(pulls, cells.ravel(), 1.0)
        np.maximum.at(latest, cells.ravel(), np.repeat(elapsed + 1.0, first_cell.size))
    return Played(*(np.moveaxis(t.reshape(shape), (-2, -1), (0, 1)) for t in (pulls, latest)))


def _play_one(setup: Setup, policy: Any) -> Played:
    """The same game in plain Python numbers, which a user's policy expects and which are faster."""
    bandit, choose, observe = setup.instance, policy.choose, policy.observe
    arms = bandit.means.shape[1]
    block, chosen = max(1, 4 * _BLOCK // arms), list[int]()
    pulls, latest = np.zeros((2, bandit.means.size), int)
    for start in range(0, setup.steps, block):
        elapsed = np.arange(start, min(start + block, setup.steps))
        phases = bandit.phase(elapsed).astype(int)
        table = bandit.means.T.take(phases, axis=1)  # what every arm would pay
        if bandit.noise:
            spread = np.reshape(bandit.spread, (-1, 1))
            table = bandit.noise(table, spread, setup.rng.random(len(elapsed)))
        rewards: Any = memoryview(table.T.astype(float, order="C").ravel())
        with rounds(range(0, table.size, arms), start) as rows:
            for row in rows:
                arm = choose()
                if type(arm) is not int or arm < 0 or arm >= arms:
                    arm = _checked(arm, arms, start + len(chosen) + 1)
                chosen.append(arm)
                observe(arm, rewards[row + arm])
        cells = phases * arms + np.fromiter(chosen, int, len(chosen))
        pulls += np.bincount(cells, minlength=len(pulls))
        np.maximum.at(latest, cells, elapsed + 1)
        chosen.clear()
    return Played(pulls.reshape(bandit.means.shape), latest.reshape(bandit.means.shape))


def _checked(choice: Any, arms: int, number: int) -> int:
    try:
        arm = operator.index(choice)
    except TypeError:
        arm = -1
    if not 0 <= arm < arms:
        raise UnusableOutputError(
            f"choose() returned {choice!r:.60} in round {number}; "
            f"return an int from 0 to {arms - 1}"
        )
    return arm
