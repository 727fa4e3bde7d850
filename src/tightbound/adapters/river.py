"""The bandit policies of river."""

from typing import Any

import numpy as np

from tightbound.adapters.factory import Factory, seed_from
from tightbound.core.errors import ClaimError
from tightbound.core.signature import Algorithm


class _Policy:
    def __init__(self, policy: Any, arms: int) -> None:
        self._policy, self._arms = policy, list(range(arms))

    def choose(self) -> Any:
        return self._policy.pull(self._arms)

    def observe(self, arm: int, reward: float) -> None:
        self._policy.update(arm, reward)


def from_river(policy: Any, /) -> Algorithm:
    """A bandit policy, from one of river's: `from_river(bandit.UCB(delta=1))`.

    Each run plays a clone with a seed of its own.

    Args:
        policy: a policy, or a function that builds one from the statement's parameters and
            symbols, such as `lambda K, step: bandit.Exp3(gamma=K * step)`.
    """
    # A class would take the symbol delta, a chance of failure, for the factor on UCB's bonus.
    if isinstance(policy, type) or not (callable(policy) or hasattr(policy, "pull")):
        raise ClaimError(
            f"from_river takes a built policy, such as bandit.UCB(delta=1), not {policy!r:.60}"
        )
    factory = Factory(policy if callable(policy) else lambda: policy, 0, {})

    def start(*, K: int, rng: np.random.Generator, **params: Any) -> _Policy:
        """river's"""
        built = factory(**params, **({"K": K} if factory.takes("K") else {}))
        return _Policy(built.clone({"seed": seed_from(rng)} if hasattr(built, "seed") else {}), K)

    return factory.dress(start, "" if callable(policy) else type(policy).__name__)
