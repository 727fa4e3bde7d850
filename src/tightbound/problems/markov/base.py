"""What the classes of MDPs, mazes and Markov games share."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.errors import ClaimError
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.problems.faults import OF_MODELS
from tightbound.problems.markov.run import MDPRun

_MOST_TRANSITIONS = 20_000  # entries of P
_TOLERANCE = 1e-9


class MarkovClass(ProblemClass, built_in=True):
    """A class with a discount and some counts. An algorithm is `solver(model, ...)`."""

    inputs = 1
    anytime = batched = precise = True
    faults = OF_MODELS

    def __init__(self, gamma: object, **counts: object) -> None:
        super().__init__(**counts, gamma=gamma)
        for role in counts:
            count = self.constants[role]
            if not count.is_integer or count.is_positive is False:
                raise ClaimError(
                    f"{role} must be a whole number from 1 up or an integer symbol, not {count}"
                )
        discount = self.constants["gamma"]
        if discount.is_number and not 0 <= discount < 1:
            raise ClaimError(f"the discount must be at least 0 and below 1, not {discount}")

    def conditions(self) -> Sequence[sympy.Basic]:
        limits = (
            limit
            for role, constant in self.constants.items()
            for limit in ((constant >= 0, constant < 1) if role == "gamma" else (constant >= 1,))
        )
        return [limit for limit in limits if limit != sympy.true]

    def run(self, setup: Setup) -> MDPRun:
        return MDPRun(setup)

    def audit(self, run: Run) -> Iterable[str]:
        model = run.instance
        yield from _not_distributions(P=model.P, policy=model.initial_policy, rho=model.rho)
        if abs(as_float(model.r) - 0.5).max() > 0.5 + _TOLERANCE:
            yield "a reward is outside [0, 1]"
        if not 0 <= model.gamma < 1:
            yield "the discount is outside [0, 1)"
        if model.rho is not None and model.rho.min() <= 0:
            yield "rho leaves out a state"


def _not_distributions(**tables: Array) -> Iterator[str]:
    for name, table in tables.items():
        if table is not None and (
            table.min() < 0 or abs(as_float(table).sum(axis=-1) - 1).max() > _TOLERANCE
        ):
            yield f"{name} does not hold probabilities that sum to 1"


def check_size(states: int, actions: int) -> None:
    if states * actions * states > _MOST_TRANSITIONS:
        raise ClaimError(
            f"{states} states with {actions} actions have over {_MOST_TRANSITIONS:,} transition "
            "probabilities, which is the limit; use fewer"
        )


def describe_transitions(P: Array) -> dict[str, object]:
    if np.isin(P, (0, 1)).all():
        return {"next state, by state and action": P.argmax(axis=2)}
    return {f"P(s′ | s, action {a}), by s and s′": P[:, a] for a in range(P.shape[1])}
