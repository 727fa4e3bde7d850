"""One path of a method under a random oracle, and all of them where they are few."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, indices
from tightbound.core.errors import UnusableOutputError
from tightbound.core.run import Run, Setup, global_generators
from tightbound.problems.first_order.trajectory import ProximalOracle, Trajectory

MOST_PATHS = 9


class StochasticOracle(ProximalOracle):
    """`f.grad(x)` is a fresh random estimate of the gradient. `f(x)` is exact."""

    _run: "StochasticRun"

    def _answer(self, x: Array) -> Array:
        return self._run.f.noise.answer(x, self._run.draw())


class IndexedOracle(StochasticOracle):
    """An oracle that picks one of `n` estimates, and lets the method keep the index."""

    @property
    def n(self) -> int:
        """How many estimates there are: terms of a sum, or coordinates."""
        return len(self._run.f.noise.law)

    def sample(self) -> Array:
        """An index from 0 to n − 1, drawn uniformly."""
        index = self._run.draw()
        return index if self._run.is_trusted or self._run.setup.batch else int(index)

    def grad(self, x: Array, i: Array = None) -> Array:
        """Estimate i of the gradient at x; without i, a freshly drawn one."""
        self._index = self.sample() if i is None else self._checked(i)
        return super().grad(x)

    def prox(self, x: Array, step: Array, i: Array = None) -> Array:
        """With i, that of term i."""
        if i is None:
            return super().prox(x, step)
        return ProximalOracle(self._run, self._run.f.term(self._checked(i))).prox(x, step)

    def full_grad(self, x: Array) -> Array:
        """The true gradient."""
        return self._f.grad(self._run.point(x, "asked for the full gradient at"))

    def _answer(self, x: Array) -> Array:
        return self._run.f.noise.answer(x, self._index)

    def _checked(self, i: Array) -> Array:
        if self._run.is_trusted or (isinstance(i, int | np.integer) and 0 <= i < self.n):
            return i
        is_each = isinstance(i, np.ndarray) and i.shape == self._run.setup.batch != ()
        if is_each and i.dtype.kind == "i" and 0 <= i.min() <= i.max() < self.n:
            return i
        raise UnusableOutputError(
            f"the algorithm asked for index {i!r:.40}; "
            f"use f.sample(), or a whole number from 0 to f.n - 1 = {self.n - 1}"
        )


class CoordinateOracle(IndexedOracle):
    def partial(self, x: Array, j: Array) -> Array:
        """The partial derivative at x along coordinate j."""
        g = self.full_grad(x)
        return (g * (indices(g) == self._checked(j))).sum(axis=0)


class StochasticRun(Trajectory):
    """A trajectory whose oracle draws its outcomes at random, or reads them from `script`."""

    def __init__(
        self,
        setup: Setup,
        oracle: Callable[[Any], StochasticOracle] = StochasticOracle,
        script: Sequence[int] | None = None,
    ) -> None:
        self._oracle, self._script = oracle, script
        self.drawn: list[Any] = []
        is_watched = not (setup.is_trusted or "rng" in setup.arguments)
        before = global_generators() if is_watched else None
        super().__init__(setup, oracle)
        self.tosses_coins = "rng" in setup.arguments or (
            is_watched and before != global_generators()
        )

    def draw(self) -> Any:
        """The outcome for the oracle's next call."""
        if self._script is None:
            outcome = self.f.noise.sample(self.setup.rng)
        else:
            count = len(self.drawn)
            outcome = self._script[count] if count < len(self._script) else 0
        self.drawn.append(outcome)
        return outcome

    @property
    def is_certain(self) -> bool:
        """Whether the method has only this path."""
        return len(self.f.noise.law) == 1 and self._is_repeatable

    def outcomes(self) -> Sequence[tuple[Array, Run]] | None:
        """Every path of the method, found by running it again on each sequence of outcomes."""
        noise, calls = self.f.noise, len(self.drawn)
        if calls and not (noise.is_finite and len(noise.law) ** min(calls, 64) <= MOST_PATHS):
            return None
        if not self._is_repeatable:
            return None
        if not calls or self.is_certain:
            return [(self.setup.arithmetic.convert(np.ones(self.setup.batch)), self)]
        paths = [self._replay(script) for script in product(range(len(noise.law)), repeat=calls)]
        if any(len(path.drawn) != calls for path in paths):
            return None
        return [
            (math.prod(noise.law[outcome][0] for outcome in path.drawn), path.upto(self.steps))
            for path in paths
        ]

    def _replay(self, script: Sequence[int]) -> "StochasticRun":
        return StochasticRun(replace(self.setup), self._oracle, script)

    @cached_property
    def _is_repeatable(self) -> bool:
        if self.is_trusted or self.tosses_coins:
            return not self.tosses_coins
        # A user's code may have a generator of its own, which nothing else would show.
        return np.array_equal(self._replay(self.drawn).outputs, self.outputs, equal_nan=True)
