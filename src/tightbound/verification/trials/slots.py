"""The places in which code can keep something from one run to the next."""

import gc
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import CellType
from typing import Any, NamedTuple

import numpy as np

_MISSING = object()


class Slot(NamedTuple):
    name: str
    key: tuple[int, str]
    read: Callable[[], list[Any]]
    write: Callable[[list[Any]], object]


# For each slot that a check has changed: what it held before, and what it was left with.
_changed: dict[tuple[int, str], tuple[Slot, list[Any], list[Any]]] = {}


class Snapshot:
    """What the slots held before any check ran the code, or else what they hold `now`."""

    def __init__(self, slots: Iterable[Slot], *, now: bool = False) -> None:
        self._held = {slot.key: (slot, slot.read() if now else _at_first(slot)) for slot in slots}

    def changed(self) -> list[Slot]:
        return [slot for slot, held in self._held.values() if not _is_same(slot.read(), held)]

    @contextmanager
    def restored(self) -> Iterator[None]:
        """Meanwhile the code is as it was. Afterwards nothing that it has gathered is lost."""
        now = [(slot, slot.read()) for slot in self.changed()]
        self.restore()
        try:
            yield
        finally:
            for slot, held in now:
                slot.write(held)

    def restore(self) -> None:
        for slot in self.changed():
            slot.write(self._held[slot.key][1])

    def pass_on(self) -> None:
        """So that a later check in this process does not take what is left for fresh."""
        for slot in self.changed():
            _changed[slot.key] = slot, self._held[slot.key][1], slot.read()


def _at_first(slot: Slot) -> list[Any]:
    now = slot.read()
    _, before, left = _changed.get(slot.key, (slot, now, now))
    return before if _is_same(now, left) else now


def _is_same(a: list[Any], b: list[Any]) -> bool:
    return len(a) == len(b) and all(
        x is y or (isinstance(x, bytes | int) and type(x) is type(y) and x == y)
        for x, y in zip(a, b, strict=True)
    )


def cell_contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # not yet assigned
        return None


def entry_slot(name: str, namespace: dict[str, Any]) -> Slot:
    def write(held: list[Any]) -> None:
        namespace[name] = held[0]
        if held[0] is _MISSING:
            del namespace[name]

    return Slot(name, (id(namespace), name), lambda: [namespace.get(name, _MISSING)], write)


def attribute_slot(name: str, holder: Any, key: str) -> Slot:
    def read() -> list[Any]:
        if isinstance(holder, CellType):
            return [cell_contents(holder)]
        return [vars(holder).get(key) if isinstance(holder, type) else getattr(holder, key, None)]

    return Slot(name, (id(holder), key), read, lambda held: setattr(holder, key, held[0]))


def contents_slot(name: str, holder: Any) -> Slot:
    def read() -> list[Any]:
        if isinstance(holder, np.ndarray):
            return list(holder.flat) if holder.dtype == object else [holder.tobytes()]
        return (
            [e for pair in holder.items() for e in pair]
            if isinstance(holder, Mapping)
            else [*holder]
        )

    def write(held: list[Any]) -> None:
        if isinstance(holder, np.ndarray):
            holder.flat[:] = (
                held if holder.dtype == object else np.frombuffer(held[0], holder.dtype)
            )
            return
        holder.clear()
        add = holder.update if isinstance(holder, dict | set) else holder.extend
        add(dict(zip(held[::2], held[1::2], strict=True)) if isinstance(holder, dict) else held)

    return Slot(name, (id(holder), ""), read, write)


def tensor_slot(name: str, tensor: Any) -> Slot:
    def write(held: list[Any]) -> None:
        tensor.detach().copy_(tensor.new_tensor(json.loads(held[0])))

    return Slot(name, (id(tensor), ""), lambda: [json.dumps(tensor.tolist()).encode()], write)


def cache_slot(function: Any, plain: tuple[type, ...]) -> Slot:
    """It can only be emptied, which is how it began. Plain keys and answers are no state."""

    def is_plain(held: Any) -> bool:
        return all(map(is_plain, held)) if isinstance(held, tuple) else isinstance(held, plain)

    def read() -> list[Any]:
        parts = [r for r in gc.get_referents(function) if r is not vars(function)]
        entries = [r for r in parts if not callable(r) and type(r) is not object]
        # The last is the table. A bounded cache shows its keys and answers beside it.
        table = entries.pop() if entries else {}
        entries += table.items() if function.cache_info().maxsize is None else ()
        return [0 if all(map(is_plain, entries)) else function.cache_info().currsize]

    name = f"the cache of {function.__name__}"
    return Slot(name, (id(function), ""), read, lambda held: function.cache_clear())
