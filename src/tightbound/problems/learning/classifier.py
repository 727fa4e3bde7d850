"""A classifier as the run loops use it. A user's code gets copies, and its answers are checked."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import UnusableOutputError
from tightbound.core.run import Run
from tightbound.problems.learner import as_array, rounds, start_learner

Labelled = tuple[Array, Array]
_PLAIN = (int, float, np.float64, np.int64)


class Classifier:
    def __init__(self, run: Run) -> None:
        assert run.setup.algorithm is not None
        self._run, self._is_trusted = run, run.setup.is_trusted
        self._learner = start_learner(run.setup, "predict(x)", "observe(x, y)")
        self.has_activation = hasattr(self._learner, "activation")

    def predict(self, x: Array) -> Array:
        if self._is_trusted:
            return self._learner.predict(x)
        returned = self._learner.predict(x.astype(float))
        label = self._number(returned, "predict(x)")
        if label not in (-1, 0, 1):
            raise UnusableOutputError(
                f"predict(x) returned {label:g}; return the label -1 or +1, or 0 to abstain"
            )
        return int(label)

    def activation(self, x: Array) -> Array:
        if self._is_trusted:
            return self._learner.activation(x)
        return self._number(self._learner.activation(x.astype(float)), "activation(x)")

    def learn(
        self, examples: Iterable[Labelled], ask: Callable[[Array], None] | None = None
    ) -> None:
        """`ask` is given each point before the learner sees its label."""
        observe = self._learner.observe
        with rounds() as each:
            for _, (x, y) in zip(each, examples, strict=False):
                if ask:
                    ask(x)
                observe(*(x, y) if self._is_trusted else (x.astype(float), int(y)))

    def errors(self, points: Array, labels: Array) -> Array:
        """Whether it is wrong about each point; one point to a row."""
        return np.array([self.predict(x) != y for x, y in zip(points, labels, strict=True)])

    def _number(self, returned: Any, method: str) -> float:
        if type(returned) in _PLAIN and returned == returned:
            return float(returned)
        array = as_array(returned)
        if array.dtype.kind not in "iuf" or array.size != 1 or np.isnan(array).any():
            raise UnusableOutputError(
                f"{method} returned {returned!r:.60}; return one number, with labels as -1 and +1"
            )
        self._run.heed_precision(array)
        return float(array.item())
