"""Runs a solver on an MDP or a Markov game, and keeps the values and policies that it yields."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import UnusableOutputError
from tightbound.core.run import Run, Setup
from tightbound.problems.arrays import one_hot

_OFF_SIMPLEX = 1e-5  # a long step costs a projection this much accuracy
_FORMS = {
    "values": "one float for each state",
    "policy": "one integer action for each state, or a table of probabilities",
}


class MDPRun(Run):
    """`outputs[k]` holds the values, the policy or both after k steps; `outputs[0]` the start."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        model = self.instance
        start = {"values": model.initial_values, "policy": model.initial_policy}
        self.outputs: list[Mapping[str, Array]] = [start]
        self._table = np.shape(model.initial_policy)[: -1 if setup.batch else None]
        is_trusted = setup.is_trusted
        given = model if is_trusted else copy.deepcopy(model)
        for output in setup.outputs(given, example="`yield values` or `yield policy`"):
            named = self._named(output)
            self.outputs.append(named if is_trusted else self._checked(named))

    @property
    def last(self) -> int:
        """The index of the last output. A solver that has ended keeps it."""
        return min(self.steps, len(self.outputs) - 1)

    def output(self, kind: str, index: int | None = None) -> Array:
        """The "values" or the "policy" of an output, by default the last."""
        output = self.outputs[self.last if index is None else index]
        if kind not in output:
            raise UnusableOutputError(
                f"the claim reads the {kind}, but the algorithm yielded only the "
                f"{next(iter(output))}; yield {_FORMS[kind]}"
            )
        return output[kind]

    def trace(self) -> list[Mapping[str, object]]:
        made = self.outputs[1 : self.last + 1]
        made += [{}] * (self.steps - self.last)  # after the solver has ended
        return [self.outputs[0], *({f"yields {k}": v for k, v in out.items()} for out in made)]

    def _named(self, output: Any) -> Mapping[str, Array]:
        if isinstance(output, Mapping):
            if named := {kind: output[kind] for kind in _FORMS if kind in output}:
                return named
            raise UnusableOutputError('a yielded dict needs the key "values", "policy" or both')
        array = _array(output)
        is_values = array.ndim == 1 + len(self.setup.batch) and array.dtype.kind not in "iu"
        return {"values" if is_values else "policy": output}

    def _checked(self, output: Mapping[str, Any]) -> Mapping[str, Array]:
        checked = {}
        for kind, given in output.items():
            array = _array(given)
            if array.dtype.kind not in "fiu":
                raise UnusableOutputError(_NOT_AN_ARRAY.format(given))
            self.heed_precision(array)
            check = _policy if kind == "policy" else _values
            checked[kind] = check(array, self._table, self.setup.batch)
        return checked


_NOT_AN_ARRAY = (
    "the algorithm yielded {!r:.60}; yield an array of values, a policy, "
    'or both as {{"values": ..., "policy": ...}}'
)


def _array(given: Any) -> Array:
    try:
        return np.asarray(given)
    except ValueError:
        raise UnusableOutputError(_NOT_AN_ARRAY.format(given)) from None


def _values(array: Array, shape: tuple[int, ...], batch: tuple[int, ...]) -> Array:
    if array.shape != (shape[-2], *batch):
        raise UnusableOutputError(
            f"the algorithm yielded values of shape {array.shape}; "
            f"yield {_FORMS['values']}, in shape {(shape[-2],)}"
        )
    return array.astype(float)


def _policy(array: Array, shape: tuple[int, ...], batch: tuple[int, ...]) -> Array:
    """A copy of the policy, as a table of probabilities."""
    actions = len(shape) - 1  # their axis
    if array.shape == (*shape[:-1], *batch):
        if not ((array >= 0) & (array < shape[-1]) & (array % 1 == 0)).all():
            raise UnusableOutputError(
                f"the algorithm yielded the actions {array.tolist()!r:.60}; "
                f"number them from 0 to {shape[-1] - 1}"
            )
        return one_hot(array.astype(int), shape[-1], axis=actions).astype(float)
    if array.shape != (*shape, *batch):
        raise UnusableOutputError(
            f"the algorithm yielded a policy of shape {array.shape}; yield actions in shape "
            f'{shape[:-1]}, probabilities in shape {shape}, or {{"values": ..., "policy": ...}}'
        )
    if not (array.min() >= -_OFF_SIMPLEX and abs(array.sum(actions) - 1).max() <= _OFF_SIMPLEX):
        raise UnusableOutputError(
            "the algorithm yielded a table that is not a policy; make each state's row "
            "non-negative with sum 1"
        )
    table = np.maximum(array.astype(float), 0)
    return table / table.sum(actions, keepdims=True)
