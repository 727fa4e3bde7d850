"""Everything that a paused generator remembers, and so everything that its future depends on."""

import gc
from collections import deque
from collections.abc import Collection, Hashable, Iterator
from fractions import Fraction
from functools import partial
from itertools import repeat
from types import (
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.blame import is_users_module
from tightbound.core.proxies import Altered
from tightbound.core.run import global_generators
from tightbound.verification.limits.affine_form import AffineForm

_PLAIN = (type(None), bool, int, float, str, bytes, range, Fraction, np.generic, np.dtype)
# Their functions remember nothing, apart from the two global random states.
_LIBRARIES = {
    *("builtins", "collections", "copy", "functools", "itertools", "math", "_operator"),
    *("numpy", "operator", "random", "scipy", "tightbound"),
}
_HOOKS = ("__call__", "__iter__", "__next__")
_MOST_ITEMS = 20_000


class UnreadableError(Exception):
    """The algorithm's state cannot be followed. The message says why."""


class Memory(NamedTuple):
    layout: tuple[Hashable, ...]  # where the code stands, what holds what, and all plain values
    numbers: list[AffineForm]


def memory_of(generator: Iterator[Any], oracles: Collection[object]) -> Memory:
    """An object whose content cannot be seen in full is refused, since it may hide a counter."""
    layout: list[Any] = [global_generators()]
    numbers: list[AffineForm] = []
    # The objects are kept, so that a temporary's id is not reused.
    seen: dict[int, tuple[int, object]] = {id(o): (-k, o) for k, o in enumerate(oracles, 1)}
    waiting: list[Any] = [generator]
    while waiting:
        item = waiting.pop()
        if len(layout) > _MOST_ITEMS:
            raise UnreadableError("its state is too large")
        if isinstance(item, _PLAIN):
            layout.append((type(item), item))
        elif id(item) in seen:
            layout.append(seen[id(item)][0])
        else:
            seen[id(item)] = len(seen), item
            if isinstance(item, AffineForm):
                layout.append(AffineForm)
                numbers.append(item)
                continue
            label, contents = _opened(item)
            layout.append((type(item), label, len(contents)))
            waiting.extend(contents)
    return Memory(tuple(layout), numbers)


def _opened(item: Any) -> tuple[Hashable, list[Any]]:
    """What identifies the object apart from its contents, and those contents."""
    kind = type(item)
    if kind in (CodeType, np.ufunc) or (callable(item) and _is_library_code(item)):
        return item, []
    if kind is ModuleType:
        if item.__name__.partition(".")[0] not in _LIBRARIES:
            raise UnreadableError(f"it uses the module {item.__name__}, which may hold state")
        return item, []
    if kind is GeneratorType:
        frame = item.gi_frame
        if frame is None:
            return None, []
        # The collector also sees the iterators of unfinished loops, which have no name.
        variables = dict(frame.f_locals)
        hidden = [r for r in gc.get_referents(item) if r is not frame and r is not frame.f_locals]
        return frame.f_lasti, [variables, *hidden]
    if kind is FunctionType:
        used = {n: item.__globals__[n] for n in _names(item.__code__) if n in item.__globals__}
        defaults = item.__defaults__, item.__kwdefaults__
        return item.__code__, [used, item.__closure__, *defaults, vars(item)]
    if kind is np.ndarray:
        if item.dtype != object:
            return (item.shape, item.dtype, item.tobytes()), [item.base]
        return (item.shape, item.strides), [*item.flat, item.base]
    if kind is dict:
        return None, [*item, *item.values()]
    if kind in (list, tuple, deque):
        return getattr(item, "maxlen", None), list(item)
    if kind is repeat:
        return _repeats_left(item), gc.get_referents(item)
    if kind in (CellType, MethodType, partial, SimpleNamespace, zip, Altered):
        return None, gc.get_referents(item)
    if isinstance(item, type):
        members = {k: v for k, v in vars(item).items() if k in _HOOKS or not k.startswith("__")}
        return item, [members, item.__bases__]
    if all(_is_plain_class(base) for base in kind.__mro__[:-1]) and hasattr(item, "__dict__"):
        return None, [vars(item), kind]
    raise UnreadableError(f"its state holds a {kind.__name__}, which may count the steps")


def _repeats_left(item: "repeat[Any]") -> int | None:
    try:
        return item.__length_hint__()
    except TypeError:
        return None


def _is_plain_class(kind: type) -> bool:
    """Whether it is written in Python, and keeps all of its state in the instance's dict."""
    return _is_users(kind) and "__slots__" not in vars(kind) and "__new__" not in vars(kind)


def _is_users(definition: Any) -> bool:
    return is_users_module(str(getattr(definition, "__module__", "")), _LIBRARIES)


def _is_library_code(item: Any) -> bool:
    """A library's plain function or class, as opposed to a closure or a bound method."""
    owner = getattr(item, "__self__", None)
    is_bound = owner is not None and not isinstance(owner, ModuleType)
    has_state = is_bound or getattr(item, "__closure__", None) or not hasattr(item, "__qualname__")
    return not has_state and not _is_users(item)


def _names(code: CodeType) -> list[str]:
    nested = (n for c in code.co_consts if isinstance(c, CodeType) for n in _names(c))
    return [*code.co_names, *nested]
