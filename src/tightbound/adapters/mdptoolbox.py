"""The solvers of pymdptoolbox, which run to completion."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tightbound.adapters.factory import Factory
from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.signature import Algorithm, name_of


def from_mdptoolbox(solver: Callable[..., Any], /, **options: Any) -> Algorithm:
    """An MDP solver that yields once, from its class: `from_mdptoolbox(mdp.ValueIteration)`.

    Its theorem sets `steps=1`. Any argument that `options` leaves open, such as `epsilon`, may be a
    parameter of the statement. Where the problem class normalises values, the rewards are scaled by
    1 − γ, so that `epsilon` and the values are in the statement's units.

    Args:
        solver: a class that takes transitions by action, rewards and `discount`, and that has
            `V` and `policy` after `run()`.
        options: the solver's fixed arguments.
    """
    factory = Factory(solver, 2, options)
    if not factory.takes("discount"):
        raise ClaimError(
            f"{name_of(solver)} has no argument discount left open for the class's γ; "
            "use a solver of discounted MDPs, and leave its discount to the class"
        )

    def solve(mdp: Any, **params: Any) -> Iterator[dict[str, Array]]:
        """pymdptoolbox's"""
        by_action, rewards = mdp.P.swapaxes(0, 1), mdp.r * mdp.weight
        running = factory(by_action, rewards, discount=float(mdp.gamma), **params)
        running.run()
        yield {"values": np.array(running.V, float), "policy": np.array(running.policy)}

    return factory.dress(solve, supplied="discount")
