"""The classes of stochastic and adversarial bandits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.fault import Fault
from tightbound.core.picture import Picture
from tightbound.core.problem import ProblemClass, Rounds
from tightbound.core.run import Run, Setup, is_built_in
from tightbound.core.signature import name_of
from tightbound.core.symbols import K as ARMS
from tightbound.problems.bandits import instances
from tightbound.problems.bandits.instances import Bandit
from tightbound.problems.bandits.measures import gaps, hardness, neglect, regret, total_delay
from tightbound.problems.bandits.pictures import arms
from tightbound.problems.bandits.play import BanditRun
from tightbound.problems.constants import vocabulary_of, whole
from tightbound.problems.faults import OF_BANDITS

_GRID = 4000  # of the audit's integration over the noise


class Bandits(ProblemClass, built_in=True):
    searched = MappingProxyType({"T": (2, 100_000), "K": (2, 10)})
    random = batched = True
    faults: Sequence[Fault] = OF_BANDITS

    def __init__(
        self, K: object = ARMS, *, delay: object = None, ordered: bool = True, effort: float = 4
    ) -> None:
        """`effort` scales the search's budget. A claim about short runs needs less."""
        super().__init__(K=K, **({} if delay is None else {"delay": whole(delay, "the delay")}))
        if delay is None and not ordered:
            raise ClaimError("only delayed rewards can arrive out of order; give delay= too")
        self.ordered, self.effort = ordered, effort
        if delay is not None:
            self.vocabulary = vocabulary_of(self.vocabulary, total_delay)
            self.faults = tuple(f for f in self.faults if f.needs != "K")  # that one cannot wait

    def promises(self) -> Sequence[str]:
        """The assumptions on the rewards."""
        return ()

    def shown(self, bandit: Bandit) -> Mapping[str, object]:
        """Its rewards, for a reader."""
        return {}

    def assumptions(self) -> Sequence[str]:
        sentences = [f"There are {self.constants['K']} arms.", *self.promises()]
        if "delay" in self.constants:
            order = "in the order of their rounds" if self.ordered else "in any order"
            sentences.append(
                f"Rewards are seen at most {self.constants['delay']} rounds late, {order}. "
                "The delays are fixed before play begins."
            )
        return sentences

    def build(self, family: str, draw: Draw, **constants: Array) -> Bandit:
        longest = constants.pop("delay", None)
        bandit: Bandit = super().build(family, draw, **constants)
        if longest is None:
            return bandit
        return replace(bandit, delays=instances.delays(draw, longest, self.ordered))

    def describe(self, run: Run) -> Mapping[str, object]:
        late = {"delays by round, repeated": np.array(run.instance.delays)}
        return {**self.shown(run.instance), **(late if run.instance.delays else {})}

    def conditions(self) -> Sequence[sympy.Basic]:
        return (self.constants["K"] >= 2,)

    def run(self, setup: Setup) -> Run:
        if "delay" in self.constants and setup.algorithm and is_built_in(setup.algorithm):
            raise ClaimError(
                f"{name_of(setup.algorithm)} expects each reward before its next choice; "
                "write a policy for delays, or drop delay="
            )
        run = BanditRun(setup, names_rounds=not self.ordered)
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
        if max(bandit.delays, default=0) > run.setup.constants.get("delay", 0):
            yield "a delay is over the limit"

    def pictures(self, run: Run) -> Sequence[Picture]:
        return arms(run) if isinstance(run, BanditRun) else ()

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * (1 + sizes.get("K", 2) / 5)

    def __repr__(self) -> str:
        named = [f"{role}={value}" for role, value in self.constants.items() if role != "K"]
        given = [str(self.constants["K"]), *named, *["ordered=False"] * (not self.ordered)]
        return f"{type(self).__name__}({', '.join(given)})"


class StochasticBandit(Bandits, built_in=True):
    """K arms, each of which pays independent rewards in [0, 1] from a fixed distribution.

    Slivkins, "Introduction to multi-armed bandits", 2019, chapter 1.

    Args:
        K: the number of arms.
        binary: every reward is 0 or 1.
        delay: the most further choices that are made before a reward is observed.
        ordered: delayed rewards keep their order. If not, write `observe(arm, reward, t)`, where
            `t` is the round of the pull, counted from 1.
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
            "close arms": instances.close_arms,
        }
    )
    vocabulary = vocabulary_of(regret, gaps, hardness, neglect)

    def __init__(self, K: object = ARMS, *, binary: bool = False, **options: Any) -> None:
        """`binary` is for a policy that accepts only the rewards 0 and 1."""
        super().__init__(K, **options)
        self.rewards = "of 0 or 1" if binary else "in [0, 1]"
        if binary:
            self.families = MappingProxyType(
                {name: self.families[name] for name in ("bernoulli", "close arms")}
            )

    def promises(self) -> Sequence[str]:
        return [f"Each pays independent rewards {self.rewards} from a fixed distribution."]

    def shown(self, bandit: Bandit) -> Mapping[str, object]:
        spread = {"spread": bandit.spread} if np.ndim(bandit.spread) else {}
        return {"reward": bandit.law, "mean": bandit.means[0], **spread}


class AdversarialBandit(Bandits, built_in=True):
    """K arms whose rewards in [0, 1] are all fixed before play begins.

    Auer, Cesa-Bianchi, Freund and Schapire, "The nonstochastic multiarmed bandit problem", 2002.

    Args:
        K: the number of arms.
        delay, ordered: as for `StochasticBandit`.
        effort: a factor on the search's budget.

    >>> print(AdversarialBandit(K=3).assumptions()[0])
    There are 3 arms.
    """

    families = MappingProxyType(
        {
            "late leader": instances.late_leader,
            "overtaken": instances.overtaken,
            "two phases": instances.two_phases,
            "periodic": instances.periodic,
            "any table": instances.any_table,
        }
    )
    rounds = MappingProxyType({"any table": Rounds("rewards")})
    vocabulary = vocabulary_of(regret)

    def promises(self) -> Sequence[str]:
        return [
            "Every reward lies in [0, 1] and is fixed before play begins. A cost is 1 − reward."
        ]

    def shown(self, bandit: Bandit) -> Mapping[str, object]:
        if bandit.switch is None:
            return {"rewards, one row a round, repeated": bandit.means}
        if bandit.switch == 0:
            return {"rewards in every round": bandit.means[1]}
        before, after = bandit.means
        return {f"rewards up to round {bandit.switch:.0f}": before, "rewards after that": after}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 1) * (1 + sizes.get("K", 2) * 0.7)
