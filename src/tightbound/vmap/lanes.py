"""Which instances of a batch still take the path that the code is following."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias
from weakref import ref

import numpy as np

Raw: TypeAlias = Any  # an array with the batch as its last axis, or a number that all lanes share


class Unsupported(BaseException):
    """The code did something whose meaning on a batch is not known. It ends the batch."""

    def __init__(self, what: object) -> None:
        super().__init__(what)
        current.get().refusal = str(what)  # NumPy clears some exceptions, and tries another way


class Lanes:
    """
    Attributes:
        kept: the lanes that have agreed with every decision so far. The rest hold nonsense.
        refusal: what was not supported, if anything.
    """

    def __init__(self, width: int, unbatched: Iterable[object] = ()) -> None:
        self.width, self.kept, self.refusal = width, np.ones(width, bool), ""
        self.unbatched = set(map(id, unbatched))  # the user's own objects, passed back as they are
        self.has_branched = self.may_format = False
        self.hides_ints = False  # whether a Python float is an int in some lanes, as min(1, a) is
        self._frozen: dict[int, tuple[ref[Raw], list[ref[Raw]]]] = {}  # by id, with its parts

    def keep(self, lanes: Raw) -> None:
        self.kept &= lanes
        if not self.kept.any():
            raise ArithmeticError("no lane is left")

    def decide(self, condition: Raw) -> bool:
        """The majority's answer. The other lanes are dropped, to be run again."""
        ayes, voters = np.count_nonzero(condition & self.kept), np.count_nonzero(self.kept)
        self.has_branched = True
        answer = bool(2 * ayes > voters)
        if 0 < ayes < voters:
            self.keep(condition == answer)
        return answer

    def commonest(self, values: Raw) -> Raw:
        """The value that most lanes hold. The others are dropped."""
        self.has_branched = True
        columns = values.reshape(-1, self.width)
        held = columns[:, self.kept]
        chosen = held[:, :1]
        if (held != chosen).any():
            distinct, counts = np.unique(held, axis=1, return_counts=True)
            chosen = distinct[:, counts.argmax(), None]
            self.keep((columns == chosen).all(axis=0))
        return chosen.reshape(values.shape[:-1])[()]

    def freeze(self, whole: Raw, part: Raw) -> None:
        """For a part that would be a view in a single run, and here may be a copy.

        Neither may change for as long as the part is in use.
        """
        in_use = ref(_owner(part), lambda _: whole)  # which keeps the whole in use too
        for owner in map(_owner, (whole, part)):
            self._frozen[id(owner)] = ref(owner), [*self._parts_of(owner), in_use]

    def writable(self, array: Raw) -> Raw:
        if self._frozen and self._parts_of(_owner(array)):
            raise Unsupported("a change to an array that may have a view")
        return array

    def _parts_of(self, owner: Raw) -> list[ref[Raw]]:
        known, parts = self._frozen.get(id(owner), (None, []))
        return [part for part in parts if part() is not None] if known and known() is owner else []


def _owner(array: Raw) -> Raw:
    return array if array.base is None else array.base


current: ContextVar[Lanes] = ContextVar("lanes")


@contextmanager
def following(lanes: Lanes) -> Iterator[None]:
    token = current.set(lanes)
    try:
        yield
    finally:
        current.reset(token)
