"""Where the engine's arrays, with their last axis for the batch, meet a user's code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from tightbound.vmap.array import Batched, made, spread
from tightbound.vmap.lanes import Unsupported, current
from tightbound.vmap.stand_ins import rebound, rebound_class

_PLAIN = (type(None), bool, int, float, str, np.generic)
_FUNCTIONS = (MethodType, FunctionType)


def vmap(function: Callable[..., Any], *, may_write: bool = True) -> Callable[..., Any]:
    """The function, generator or class for one instance, as one that takes and gives batches."""
    plain = rebound_class(function) if type(function) is type else rebound(function)

    def mapped(*inputs: Any, **keywords: Any) -> Any:
        named = lifted(keywords, may_write) if keywords else keywords
        result = plain(*[lifted(value, may_write) for value in inputs], **named)
        if isinstance(function, type):
            return _Lowered(result)
        is_iterator = not isinstance(result, Batched) and isinstance(result, Iterator)
        return map(lowered, result) if is_iterator else lowered(result)

    return mapped


def lifted(value: Any, may_write: bool = True) -> Any:
    """What the engine holds for a batch, as one instance's."""
    lanes = current.get()
    if id(value) in lanes.unbatched:
        return rebound(value)
    if type(value) is np.ndarray and value.ndim:
        if value.shape[-1] != lanes.width:
            if value.shape != (1,):
                raise Unsupported("an array without the batch's axis")
            return value[0]
        if not may_write:
            value = value.view()
            value.flags.writeable = False
        return made(value)
    if isinstance(value, _PLAIN):
        return value
    if type(value) in _FUNCTIONS:  # the tests for a collection are slow
        return _Lifted(value, may_write)
    if type(value) in (list, tuple):
        return type(value)(lifted(entry, may_write) for entry in value)
    if isinstance(value, Mapping):
        return {name: lifted(entry, may_write) for name, entry in value.items()}
    return (_LiftedSequence if isinstance(value, Sequence) else _Lifted)(value, may_write)


def lowered(value: Any) -> Any:
    """What a user's code gave, as the engine holds a batch."""
    if isinstance(value, Batched):
        return value.raw
    if type(value) is dict:
        return {name: lowered(entry) for name, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(spread(e) if isinstance(e, int) else lowered(e) for e in value)
    if isinstance(value, _Lifted):
        return value.__wrapped__
    return value if value is None or isinstance(value, int | str) else spread(value)


class _Lowered:
    """A learner."""

    def __init__(self, learner: object) -> None:
        self._learner = learner

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._learner, name)
        vars(self)[name] = lambda *inputs: lowered(method(*map(lifted, inputs)))
        return vars(self)[name]


class _Lifted:
    """An oracle, a model or a run."""

    __wrapped__: Any
    _may_write: bool

    def __init__(self, held: Any, may_write: bool) -> None:
        vars(self).update(__wrapped__=held, _may_write=may_write)

    __class__ = property(lambda self: type(self.__wrapped__))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise Unsupported(name)
        member = lifted(getattr(self.__wrapped__, name), self._may_write)
        if isinstance(member, _Lifted):
            vars(self)[name] = member
        return member

    def __setattr__(self, name: str, value: object) -> None:
        raise Unsupported(f"setting {name}")

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        named = lowered(keywords) if keywords else keywords
        if len(inputs) == 1 and not named:  # as most are, and unpacking would cost as much again
            result = self.__wrapped__(lowered(inputs[0]))
        else:
            result = self.__wrapped__(*map(lowered, inputs), **named)
        return lifted(result, self._may_write or type(result) is np.ndarray)


class _LiftedSequence(_Lifted):
    def __len__(self) -> int:
        return len(self.__wrapped__)

    def __getitem__(self, index: Any) -> Any:
        return lifted(self.__wrapped__[index], self._may_write)
