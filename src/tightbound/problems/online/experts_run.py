"""Runs a learner against the experts, and measures how it did."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.quantity import quantity
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Run, Setup
from tightbound.problems.learner import as_array, rounds, start_learner
from tightbound.problems.online.advice import Adversary, BareMajority


class ExpertsRun(Run):
    """`weights[t]` is what the learner held before it saw `losses[t]`."""

    def __init__(self, setup: Setup, adversary: Adversary) -> None:
        super().__init__(setup)
        self.n: int = setup.constants["n"]
        self.is_adaptive = isinstance(adversary, BareMajority)
        self._adversary = adversary
        self._shape, self._least = (self.n, *setup.batch), float(np.finfo(float).tiny)
        self.weights, self.losses = self._play()

    @property
    def shares(self) -> Array:
        """The weights of each round, scaled to a sum of 1."""
        return self.weights / self.weights.sum(axis=1, keepdims=True)

    def trace(self) -> Sequence[Mapping[str, object]]:
        pairs = zip(self.shares, self.losses, strict=True)
        return [{}, *({"shares of the weight": p, "losses": losses} for p, losses in pairs)]

    def _play(self) -> tuple[Array, Array]:
        setup, adversary = self.setup, self._adversary
        if setup.algorithm is None:
            nothing = np.zeros((0, *self._shape), int)
            return nothing, nothing if self.is_adaptive else adversary
        learner = start_learner(setup, "weights()", "observe(losses)")
        is_trusted, weights, losses = setup.is_trusted, list[Array](), list[Array]()
        read = self._spread if is_trusted else self._checked
        with rounds(range(self.steps)) as each:
            for t in each:
                weights.append(held := read(learner.weights()))
                if isinstance(adversary, BareMajority):
                    losses.append(adversary(held if is_trusted else self._scaled(held[None])[0]))
                else:
                    losses.append(adversary[t])
                learner.observe(losses[-1] if is_trusted else losses[-1].astype(float))
        held, met = (np.array(rows).reshape(self.steps, *self._shape) for rows in (weights, losses))
        return held if is_trusted else self._scaled(held), met

    def _spread(self, weights: Array) -> Array:
        """Before the first round, a batch shares its weights."""
        if weights.shape == self._shape:
            return weights
        return np.broadcast_to(weights.reshape(self.n, -1), self._shape)

    def _checked(self, returned: Any) -> Array:
        array = as_array(returned)
        is_real = array.dtype.kind in "biuf" or all(
            isinstance(entry, int | float | Fraction) for entry in array.flat
        )
        if not is_real or array.shape != self._shape:
            raise UnusableOutputError(
                f"weights() returned {returned!r:.60}; return {self.n} numbers, one for each expert"
            )
        if array.dtype.char in "ef":
            self.heed_precision(array)
            self._least = max(self._least, float(np.finfo(array.dtype).tiny))
        return array.astype(float, copy=False)

    def _scaled(self, weights: Array) -> Array:
        """A user's weights, checked for all rounds at once."""
        heaviest = weights.max(axis=1, keepdims=True)
        is_sound = ((weights >= 0) & (heaviest < np.inf)).all(axis=1)
        for t, *_ in np.argwhere(~is_sound | (heaviest[:, 0] < self._least))[:1]:
            raise UnusableOutputError(
                "the weights are all zero, or have underflowed; divide them by the largest"
                if is_sound[t].all()
                else f"weights() returned {weights[t].tolist()!r:.60}; "
                "keep them finite and not negative"
            )
        # Scaling by a power of two is exact, so it keeps ties, and the sum cannot overflow.
        return np.ldexp(weights, -np.frexp(heaviest)[1])

    @cached_property
    def votes(self) -> tuple[Array, Array]:
        """For each round: whether the vote was lost, and whether rounding could have decided it."""
        if not ((self.losses == 0) | (self.losses == 1)).all():
            raise ClaimError("a vote needs losses of 0 or 1; use Experts(n) or expected_loss")
        signed = np.moveaxis(np.where(self.losses == 1, self.weights, -self.weights), 1, -1)
        lead = signed.sum(axis=-1)
        tolerance = ROUNDING * self.eps * (self.steps + self.n) * as_float(self.weights.sum(axis=1))
        is_close = abs(as_float(lead)) <= tolerance
        lead[is_close] = [_exact_sum(row) for row in signed[is_close].tolist()]
        return lead >= 0, is_close & (lead != 0)


def _exact_sum(terms: list[Any]) -> Any:
    """The sum, rounded only once, so that it is zero only if it really is."""
    if isinstance(terms[0], float):
        return math.fsum(terms)
    return terms[0].context.fsum(terms) if hasattr(terms[0], "context") else sum(terms)


def _expected_loss(run: ExpertsRun) -> Array:
    return ((run.weights * run.losses).sum(axis=1) / run.weights.sum(axis=1)).sum(axis=0)


def _best_loss(run: ExpertsRun) -> Array:
    return run.losses.sum(axis=0).min(axis=0)


def _rounds(run: ExpertsRun) -> int:
    return run.steps


mistakes = quantity(
    "mistakes",
    "M_T",
    "the rounds in which the wrong experts held at least half of the weight",
    lambda run: run.votes[0].sum(axis=0),
    size=lambda run: run.size_of_doubt(run.votes[1].sum(axis=0)),
    at_least=0,
    at_most=_rounds,
)
expected_loss = quantity(
    "expected_loss",
    r"\sum_t \langle p_t, \ell_t \rangle",
    "the expected total loss of following an expert drawn in proportion to its weight",
    _expected_loss,
    size=_rounds,
    at_least=0,
    at_most=_rounds,
)
best_loss = quantity(
    "best_loss",
    "B_T",
    "the best expert's total loss, or number of mistakes",
    _best_loss,
    at_least=0,
    at_most=_rounds,
)
expert_regret = quantity(
    "expert_regret",
    r"\mathrm{Regret}_T",
    "the learner's expected total loss, less the best expert's",
    lambda run: _expected_loss(run) - _best_loss(run),
    size=_rounds,
    at_least=lambda run: -run.steps,
    at_most=_rounds,
)
