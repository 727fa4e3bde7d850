"""The classes of stochastic and adversarial bandits."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass, Rounds
from tightbound.core.run import Run, Setup
from tightbound.core.symbols import K as ARMS
from tightbound.problems.bandits import instances
from tightbound.problems.bandits.measures import gaps, hardness, neglect, regret
from tightbound.problems.bandits.pictures import arms
from tightbound.problems.bandits.play import BanditRun
from tightbound.problems.faults import OF_BANDITS

_GRID = 4000  # of the audit's integration over the noise


class _Bandits(ProblemClass, built_in=True):
    searched = MappingProxyType({"T": (2, 100_000), "K": (2, 10)})
    random = batched = True
    faults = OF_BANDITS

    def __init__(self, K: object = ARMS, *, effort: float = 4) -> None:
        """`effort` scales the search's budget. A claim about short runs needs less."""
        super().__init__(K=K)
        self.effort = effort

    def conditions(self) -> Sequence[sympy.Basic]:
        return (self.constants["K"] >= 2,)

    def run(self, setup: Setup) -> Run:
        run = BanditRun(setup)
        if not run.setup.is_trusted:
            _ = run.played  # now, while a user's code is seeded and watched
        return run

    def audit(self, run: Run) -> Iterable[str]:
        bandit = run.instance
        u = (np.arange(_GRID)[:, None, None] + 0.5) / _GRID
        rewards = (
            bandit.noise(bandit.means, bandit.spread, u) if bandit.noise else bandit.means[None]
        )
        if rewards.min() < 0 or rewards.max() > 1:
            yield "a reward lies outside [0, 1]"
        if abs(rewards.mean(axis=0) - bandit.means).max() > 1 / _GRID:
            yield "an arm's rewards do not have the stated mean"

    def pictures(self, run: Run) -> Sequence[Picture]:
        return arms(run) if isinstance(run, BanditRun) else ()

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * (1 + sizes.get("K", 2) / 5)


class StochasticBandit(_Bandits, built_in=True):
    """K arms, each of which pays independent rewards in [0, 1] from a fixed distribution.

    Slivkins, "Introduction to multi-armed bandits", 2019, chapter 1.

    Args:
        K: the number of arms.
        binary: every reward is 0 or 1.
        effort: a factor on the search's budget.

    >>> print(StochasticBandit(K=3).assumptions()[0])
    There are 3 arms.
    """

    families = MappingProxyType(
        {
            "point masses": instances.point_masses,
            "bernoulli": instances.bernoulli,
            "mixed": instances.mixed,
            "continuous": instances.continuous,
        }
    )
    vocabulary = MappingProxyType({q.name: q for q in (regret, gaps, hardness, neglect)})

    def __init__(self, K: object = ARMS, *, binary: bool = False, effort: float = 4) -> None:
        """`binary` is for a policy that accepts only the rewards 0 and 1."""
        super().__init__(K, effort=effort)
        self.rewards = "of 0 or 1" if binary else "in [0, 1]"
        if binary:
            self.families = MappingProxyType({"bernoulli": instances.bernoulli})

    def assumptions(self) -> Sequence[str]:
        return (
            f"There are {self.constants['K']} arms.",
            f"Each pays independent rewards {self.rewards} from a fixed distribution.",
        )

    def describe(self, run: Run) -> Mapping[str, object]:
        bandit = run.instance
        spread = {"spread": bandit.spread} if np.ndim(bandit.spread) else {}
        return {"reward": bandit.law, "mean": bandit.means[0], **spread}


class AdversarialBandit(_Bandits, built_in=True):
    """K arms whose rewards in [0, 1] are all fixed before play begins.

    Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic multiarmed bandit problem", 2002.

    Args:
        K: the number of arms.
        effort: a factor on the search's budget.

    >>> print(AdversarialBandit(K=3).assumptions()[0])
    There are 3 arms.
    """

    families = MappingProxyType(
        {
            "late leader": instances.late_leader,
            "two phases": instances.two_phases,
            "periodic": instances.periodic,
            "any table": instances.any_table,
        }
    )
    rounds = MappingProxyType({"any table": Rounds("rewards")})
    vocabulary = MappingProxyType({"regret": regret})

    def assumptions(self) -> Sequence[str]:
        return (
            f"There are {self.constants['K']} arms.",
            "Every reward lies in [0, 1] and is fixed before play begins. A cost is 1 − reward.",
        )

    def describe(self, run: Run) -> Mapping[str, object]:
        bandit = run.instance
        if bandit.switch is None:
            return {"rewards, one row a round, repeated": bandit.means}
        if bandit.switch == 0:
            return {"rewards in every round": bandit.means[1]}
        before, after = bandit.means
        return {f"rewards up to round {bandit.switch:.0f}": before, "rewards after that": after}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * (1 + sizes.get("K", 2) * 0.7)
