"""Learners that weigh the advice of n experts.

Each keeps the experts' total losses and raises its rate to them. That is the textbook's product of
factors, except that no weight is lost to underflow and equal records give exactly equal weights.
"""

import numpy as np

from tightbound.algorithms.schedule import Schedule, schedule
from tightbound.core.arithmetic import Array, exp, power
from tightbound.core.run import built_in


class _Scorekeeper:
    def __init__(self, n: int, step: Schedule) -> None:
        self._steps = schedule(step)
        self.step = next(self._steps)
        self.totals: Array = np.zeros(n, int)

    def observe(self, losses: Array) -> None:
        self.totals = (self.totals.T + losses.T).T  # transposed, so that it grows a batch axis
        self.step = next(self._steps)

    def _behind(self) -> Array:
        """How far each expert trails the leader."""
        behind = self.totals - self.totals.min(axis=0)
        return behind[:, None] if behind.ndim == np.ndim(self.step) else behind


@built_in
class WeightedMajority(_Scorekeeper):
    """Follow the side with more weight, then wᵢ ← (1 − η) wᵢ for every expert i that was wrong.
    The weights start equal.

    Littlestone and Warmuth, "The weighted majority algorithm", 1994.

    Args:
        n: the number of experts.
        step: η, as a number or a function of t = 1, 2, ...

    >>> learner = WeightedMajority(n=2, step=0.25)
    >>> learner.observe(np.array([1, 0]))
    >>> learner.weights()
    array([0.75, 1.  ])
    """

    def weights(self) -> Array:
        return power(1 - self.step, self._behind())


@built_in
class RandomizedWeightedMajority(WeightedMajority):
    """Follow expert i with probability ∝ wᵢ, then wᵢ ← (1 − η) wᵢ for every i that was wrong.
    The weights start equal.

    Littlestone and Warmuth, "The weighted majority algorithm", 1994.

    Args:
        n: the number of experts.
        step: η, as a number or a function of t = 1, 2, ...

    >>> learner = RandomizedWeightedMajority(n=2, step=0.25)
    >>> learner.observe(np.array([1, 0]))
    >>> learner.weights()
    array([0.75, 1.  ])
    """


@built_in
class Hedge(_Scorekeeper):
    """Follow expert i with probability ∝ wᵢ, then wᵢ ← wᵢ exp(−η ℓᵢ) for every i

    Freund and Schapire, "A decision-theoretic generalization of on-line learning and an application
    to boosting", 1997.

    Args:
        n: the number of experts.
        step: η, as a number or a function of t = 1, 2, ...

    >>> learner = Hedge(n=2, step=np.log(4))
    >>> learner.observe(np.array([1, 0]))
    >>> learner.weights()
    array([0.25, 1.  ])
    """

    def weights(self) -> Array:
        return exp(-self.step * self._behind())
