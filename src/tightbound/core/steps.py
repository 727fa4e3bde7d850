"""Watches what a method yields, since a measure or a side condition may pass over a NaN."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.blame import note_step

_VAST = 1e15  # a run that gets this far has diverged, and a NaN is then only its overflow


class Steps:
    """The method itself, but for `first_nan`: the step at which each instance first gave one."""

    def __init__(self, method: Iterable[Any], batch: tuple[int, ...], *, copies: bool) -> None:
        self._method, self._outputs = method, iter(method)
        self._batch, self._copies = batch, copies
        self._count = 0
        self.has_diverged: Array = False
        self.gave_floats = False
        self.first_nan: Array = np.inf

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        try:
            output = next(self._outputs)
        except Exception as error:
            note_step(error, self._count + 1)
            raise
        self._count += 1
        self._inspect(output)
        return copy.deepcopy(output) if self._copies else output

    def release(self) -> None:
        """The method holds its oracle and so its run, which would wait for a full collection."""
        self._method = self._outputs = iter(())

    def __getattr__(self, name: str) -> Any:
        return getattr(self._method, name)

    def _inspect(self, output: Any) -> None:
        if type(output) is np.ndarray:
            if output.dtype.kind == "f":
                self.gave_floats = True
                if not np.vdot(output, output) < _VAST:
                    self._note(output)
        elif isinstance(output, tuple):
            for entry in output:
                self._inspect(entry)
        elif isinstance(output, Mapping):  # the entries beside a point are the method's own affair
            self._inspect(output["x"] if "x" in output else tuple(output.values()))
        else:
            with suppress(Exception):  # the class says what is wrong with an output
                self._inspect(np.asarray(output))

    def _note(self, output: Array) -> None:
        if output.shape[output.ndim - len(self._batch) :] != self._batch:
            return
        columns = output.reshape(-1, *self._batch)
        self.has_diverged = self.has_diverged | (abs(columns) > _VAST).any(axis=0)
        is_nan = np.isnan(columns).any(axis=0) & ~self.has_diverged
        self.first_nan = np.where(is_nan, np.minimum(self.first_nan, self._count), self.first_nan)
