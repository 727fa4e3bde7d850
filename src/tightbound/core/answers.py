"""How a problem class lets the search choose its oracle's answers directly."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.claims import Claim
from tightbound.core.estimation import Candidate
from tightbound.core.run import Setup
from tightbound.core.scope import Scope


class OffScript(BaseException):
    """The run asked for more than there are answers. `except Exception` does not swallow it."""


class Answered(NamedTuple):
    scope: Scope
    measured: Array  # a row for each of the values that the measure is the least of
    slacks: Array  # a row for each of the class's inequalities; negative where it fails


class FreeAnswers(Protocol):
    """An instance whose unknowns are the answers, in the order in which a run asks for them."""

    start: Array  # the unknowns, near those of a real instance
    is_strict: bool  # whether the inequalities need a margin, for a candidate to keep its promise

    def run(self, setup: Setup, claim: Claim, unknowns: Array) -> Answered:
        """The unknowns have the setup's batch as their last axis."""

    def candidates(self, setup: Setup, claim: Claim, unknowns: Array) -> Iterator[Candidate]:
        """Real instances with these answers, simplest first."""


@runtime_checkable
class Answerable(Protocol):
    @property
    def has_free_answers(self) -> bool: ...

    def free_answers(
        self, setup: Setup, claim: Claim, lift: float, rng: np.random.Generator
    ) -> FreeAnswers:
        """They start at the setup's own instance, moved at random by the share `lift`."""
