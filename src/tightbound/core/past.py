"""Conditional expectations: the past belongs to the instance, and only the last step is random."""

import copy
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.branch import MOST_OUTCOMES, Branch, Unlistable
from tightbound.core.draw import Draw
from tightbound.core.enumerating import SEEDS, EnumeratingGenerator
from tightbound.core.errors import ClaimError
from tightbound.core.lane_generator import ClassGenerator, LaneGenerator
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup, yields_steps
from tightbound.vmap.array import spread
from tightbound.vmap.lanes import Unsupported

HISTORY = "history"
UNSTEERABLE = (
    "the algorithm has randomness that cannot be held fixed; give it an argument rng "
    "and draw from that, not from np.random, random or a generator of its own"
)
_LONGEST = 6  # horizon searched by default; each outcome of the last step reruns the past
_REPEATS = 32


class GivenThePast(ProblemClass, built_in=True):
    """The same class, where the search also picks how chance fell in every step but the last.

    Each of those steps gets a seed of its own, so that the search can keep one and vary another.
    """

    random = True

    def __init__(self, inner: ProblemClass) -> None:
        self.inner, self.constants = inner, inner.constants
        self.families, self.vocabulary = inner.families, inner.vocabulary
        self.inputs, self.longest_horizon = inner.inputs, inner.longest_horizon
        self.searched = {**inner.searched, "T": (1, _LONGEST)}
        self.effort, self.batched = inner.effort, inner.batched
        # The lengths at which a run was seen to repeat itself. A set would pass for a user's state.
        self._tried = frozenset[int]()

    def conditions(self) -> Any:
        return self.inner.conditions()

    def assumptions(self) -> Sequence[str]:
        given = "The expectation is over the last step alone, given any outcome of those before it."
        return (*self.inner.assumptions(), given)

    def build(self, family: str, draw: Draw, **constants: Array) -> Any:
        instance = self.inner.build(family, draw, **constants)
        draw.integers(HISTORY, 0, SEEDS - 1, max(draw.steps - 1, 0))
        return instance

    def run(self, setup: Setup) -> Run:
        if setup.algorithm is None:
            return self.inner.run(setup)
        if setup.steps not in self._tried and not setup.batch:
            self._check_repeatable(setup)
            self._tried |= {setup.steps}
        outcomes = self._listed(setup)
        run = outcomes[0][1] if outcomes else self._follow(setup, None)
        vars(run).update(outcomes=lambda: outcomes, unsteered=setup)
        return run

    def audit(self, run: Run) -> Iterator[str]:
        yield from self.inner.audit(run)
        if setup := vars(run).get("unsteered"):
            self._check_repeatable(setup)

    def describe(self, run: Run) -> Mapping[str, object]:
        return self.inner.describe(run)

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return self.inner.cost(steps, sizes)

    def __repr__(self) -> str:
        return repr(self.inner)

    def _listed(self, setup: Setup) -> list[tuple[Array, Run]] | None:
        outcomes: list[tuple[Array, Run]] = []
        branch: Branch | None = Branch()
        with suppress(Unlistable):
            while branch and len(outcomes) < MOST_OUTCOMES:
                try:
                    run = self._follow(setup, branch)
                except Exception:
                    if setup.batch:
                        raise
                    # A fault of the code's own shows with real numbers too.
                    self._follow(setup, branch.in_numbers())
                    break
                outcomes.append(((spread if setup.batch else np.float64)(branch.probability), run))
                branch = branch.following()
        if branch and setup.batch:
            raise Unsupported("a step whose outcomes cannot be listed")
        return None if branch else outcomes

    def _follow(self, setup: Setup, branch: Branch | None, log: list[Any] | None = None) -> Run:
        """A run whose last step follows the branch, or else the setup's own seed."""
        algorithm, past = setup.algorithm, setup.past
        assert algorithm is not None
        dice = LaneGenerator() if setup.batch else EnumeratingGenerator()

        def begin(step: int) -> None:
            if step < len(past):
                dice.restart(step, past[step])
            elif branch:
                dice.branch = branch
            else:
                dice.sample_from(setup.seed)

        def stepped(method: Iterable[Any]) -> Iterator[Any]:
            for step, output in enumerate(method, 1):
                if log is not None:
                    log.append(copy.deepcopy(output))
                yield output
                begin(step)

        @wraps(algorithm)
        def steered(*inputs: Any, **keywords: Any) -> Iterator[Any]:
            begin(0)
            method = algorithm(*inputs, **keywords)
            if not yields_steps(method):
                raise ClaimError(
                    "in_conditional_expectation needs an algorithm that yields after each step"
                )
            return stepped(method)

        arguments = setup.arguments | ({"rng": dice} if "rng" in setup.arguments else {})
        steering = replace(setup, algorithm=steered, arguments=arguments)
        vars(steering)["rng"] = ClassGenerator(dice) if isinstance(dice, LaneGenerator) else dice
        return self.inner.run(steering)

    def _check_repeatable(self, setup: Setup) -> None:
        """Chance from anywhere else would pass for certainty, and one outcome for the mean."""
        logs: list[list[Any]] = [[] for _ in range(_REPEATS)]
        for log in logs:
            self._follow(setup, None, log)
        if len({pickle.dumps(log) for log in logs}) > 1:
            raise ClaimError(UNSTEERABLE)
