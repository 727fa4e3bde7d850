"""One arm, whose mean is estimated from n pulls."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import operator, quantity
from tightbound.core.rounded import Rounded
from tightbound.core.run import Run, Setup
from tightbound.core.scope import Scope
from tightbound.problems.arrays import numbered
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.laws import binomial_law


class Arm(NamedTuple):
    """It pays `prize` with probability `chance`, and otherwise nothing."""

    chance: Array
    prize: Array


def _bernoulli(draw: Draw, n: int) -> Arm:
    return Arm(draw.uniform("chance", 0, 1, simplest=0.5), draw.constant(1))


def _two_point(draw: Draw, n: int) -> Arm:
    return Arm(draw.fraction("chance", simplest=0.5), draw.fraction("prize"))


class _Pulled(Run):
    wins: Array


def _deviation(run: Run, wins: Array) -> Array:
    return run.instance.prize * abs(wins / run.at["n"] - run.instance.chance)


deviation = quantity(
    "deviation",
    r"\left|\hat\mu_n - \mu\right|",
    "the distance of the mean of n rewards from the arm's true mean",
    lambda run: _deviation(run, run.wins),
    size=lambda run: 1.0,
    at_least=0,
    at_most=lambda run: np.maximum(_deviation(run, 0), _deviation(run, run.at["n"])),
)


@operator(r"\Pr\left(\left|\hat\mu_n - \mu\right| > %s\right)")
def chance_beyond(scope: Scope, radius: Rounded) -> Rounded:
    """The probability that the deviation exceeds a radius, summed over the binomial law."""
    from scipy.special import gammaln

    run, n = scope.run, scope.run.at["n"]
    wins, masses = numbered(n + 1, run.setup.batch), binomial_law(n, run.instance.chance)
    # A count that only rounding puts beyond the radius is left out.
    total = (masses * (_deviation(run, wins) > radius.value + radius.error + 8 * scope.eps)).sum(0)
    return Rounded(total, scope.allowance * (1 + gammaln(n + 1)) * total)


class PulledArm(ProblemClass, built_in=True):
    """One arm with rewards in [0, 1], pulled n times."""

    families = MappingProxyType({"bernoulli": _bernoulli, "two points": _two_point})
    vocabulary = vocabulary_of(deviation)
    searched = MappingProxyType({"T": (2, 30), "n": (1, 300)})
    random = batched = True

    def __init__(self, n: object) -> None:
        super().__init__(n=n)

    def assumptions(self) -> Sequence[str]:
        return (
            f"One arm is pulled {self.constants['n']} times, for independent rewards in [0, 1].",
        )

    def run(self, setup: Setup) -> Run:
        run = _Pulled(setup)
        run.wins = setup.rng.binomial(setup.at["n"], setup.instance.chance)
        return run

    def audit(self, run: Run) -> Iterable[str]:
        if not all(0 <= number <= 1 for number in run.instance):
            yield "the reward or its probability lies outside [0, 1]"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"reward, if not 0": run.instance.prize, "its probability": run.instance.chance}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 2 * sizes.get("n", 1)
