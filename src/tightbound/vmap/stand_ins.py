"""Copies of a user's functions that see batched forms of `np.array`, `math`, `float` and `max`.

NumPy lets an array's type take over most functions, but not those that make arrays, and Python's
own insist on real floats. The user's functions and modules are left as they are.
"""

import builtins
import math
from collections import deque
from collections.abc import Callable
from functools import cache, partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tightbound.vmap.array import (
    FUNCTIONS,
    Batched,
    BatchedArray,
    BatchedFloat,
    BatchedScalar,
    holds_batch,
    made,
    python_float,
    raw,
    spread,
)
from tightbound.vmap.lanes import Unsupported, current
from tightbound.vmap.rules import JOINERS

_OF_A_MODULE = ["__name__", "__package__", "__builtins__"]


def rebound(
    value: Any, stand_ins: dict[int, Any] | None = None, copies: dict[int, Any] | None = None
) -> Any:
    """The value, or what stands in for it, by identity: in a batch, unless others are given."""
    stand_ins = stand_ins or _stand_ins()
    copies = {} if copies is None else copies
    if id(value) in copies:
        return copies[id(value)]
    if type(value) is partial:
        return partial(rebound(value.func, stand_ins, copies), *value.args, **value.keywords)
    if type(value) is not FunctionType:
        return stand_ins.get(id(value), value)
    code, names = value.__code__, value.__globals__
    if str(names.get("__name__")).startswith(("numpy.", "scipy.")):
        return stand_ins.get(id(value), value)
    own = {key: names[key] for key in _OF_A_MODULE if key in names}
    # A cell that holds a number may be assigned to, so it stays shared with the original.
    cells = [CellType(c.cell_contents) if _holds_code(c) else c for c in value.__closure__ or ()]
    copy = copies[id(value)] = FunctionType(code, own, None, value.__defaults__, tuple(cells))
    copy.__kwdefaults__, copy.__dict__ = value.__kwdefaults__, value.__dict__
    for cell in filter(_holds_code, cells):
        cell.cell_contents = rebound(cell.cell_contents, stand_ins, copies)
    for name in _names_in(code):
        if name in names or name in ("float", "isinstance", "max", "min"):
            own[name] = rebound(names.get(name, getattr(builtins, name, None)), stand_ins, copies)
    return copy


def rebound_class(kind: type) -> type:
    members = {name: m for each in kind.__mro__[::-1] for name, m in vars(each).items()}
    methods = {name: rebound(m) for name, m in members.items() if type(m) is FunctionType}
    return type(kind.__name__, (kind,), methods)


def _holds_code(cell: CellType) -> bool:
    return cell != CellType() and type(cell.cell_contents) in (FunctionType, ModuleType, partial)


@cache
def _names_in(code: CodeType) -> frozenset[str]:
    nested = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return frozenset(code.co_names).union(*nested)


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.__module, name)
        setattr(self, name, _stand_ins().get(id(member), member))
        return vars(self)[name]


class _TakingLists:
    """NumPy does not look for a batch inside a list."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._rule, self._inputs = None, 0
        if not isinstance(function, np.ufunc):
            self._rule = FUNCTIONS[function]
        elif function.nout == 1 and not function.signature:
            self._inputs = function.nin

    def __call__(self, first: Any, /, *others: Any, **options: Any) -> Any:
        if isinstance(first, Batched):  # NumPy's own dispatch would cost as much again
            if self._rule:
                return self._rule(first, *others, **options)
            if len(others) + 1 == self._inputs and not options:
                return made(self._function(first.raw, *map(raw, others)))
        is_list = type(first) in (list, tuple, deque) and holds_batch([*first])
        return self._function(made(raw([*first])) if is_list else first, *others, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


def _typed(value: Any) -> Any:
    """For what would tell an int from a float."""
    if type(value) in (list, tuple):
        return [*map(_typed, value)]
    if type(value) is BatchedFloat and current.get().hides_ints:
        raise Unsupported("the type of a number")
    return value


def _array(function: Callable[..., Any], value: Any, dtype: Any = None, **options: Any) -> Any:
    if not holds_batch(value):
        return function(value, dtype, **options)
    if options not in ({}, {"copy": True}):
        raise Unsupported(options)
    is_kept = type(value) is BatchedArray and function is np.asarray and not options
    if is_kept and (dtype is None or value.dtype == dtype):
        return value
    return BatchedArray(made(np.array(raw(_typed(value)), dtype)).raw)


def _blank(function: Callable[..., Any], *inputs: Any, **options: Any) -> BatchedArray:
    """It is the same in every lane, until the code writes into it."""
    return BatchedArray(spread(function(*inputs, **options)))


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> BatchedArray:
    sizes = (*np.atleast_1d(shape), current.get().width)
    return BatchedArray(made(np.full(sizes, raw(_typed(fill_value)), dtype)).raw)


def _of_math(function: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
    if not any(isinstance(value, Batched) for value in inputs):
        return function(*inputs, **options)
    columns, lanes = [spread(value) for value in inputs], current.get()
    if options or any(column.ndim > 1 for column in columns):
        raise Unsupported(function.__name__)
    if function is math.sqrt:
        return python_float(np.sqrt(*columns, dtype=float))
    # NumPy's exp and log may differ from these in the last bit.
    kept = np.array([*map(function, *(column[lanes.kept].tolist() for column in columns))])
    result = np.ones(lanes.width, kept.dtype)
    result[lanes.kept] = kept
    return BatchedFloat(result) if kept.dtype == float else lanes.commonest(made(result).raw).item()


def _is_instance(value: Any, kinds: Any) -> bool:
    return isinstance(_typed(value) if isinstance(value, Batched) else value, kinds)


class _LikeFloat(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, float)

    def __call__(cls, value: Any = 0.0) -> Any:
        if isinstance(value, Batched) and value.raw.ndim == 1:
            return BatchedFloat(value.raw.astype(float))
        return float(value)


class _Float(metaclass=_LikeFloat):
    dtype = np.dtype(float)  # so that `dtype=float` keeps its meaning


def _extreme(function: Callable[..., Any], beats: np.ufunc, *inputs: Any, **options: Any) -> Any:
    """As Python chooses, the first unless a later one beats it, but without a branch."""
    if options:
        return function(*inputs, **options)
    values = [*inputs[0]] if len(inputs) == 1 else inputs
    kinds = set(map(type, values))
    if not holds_batch(values) or not kinds <= {
        BatchedScalar,
        BatchedFloat,
        np.float64,
        float,
        int,
    }:
        return function(values)
    best = raw(values[0])
    for value in map(raw, values[1:]):
        best = np.where(beats(value, best), value, best)
    if kinds <= {BatchedScalar, np.float64}:
        return made(best)
    current.get().hides_ints |= int in kinds
    return BatchedFloat(best) if best.dtype == float else function(values)


@cache
def _stand_ins() -> dict[int, Any]:
    """By the identity of what they stand in for."""
    ufuncs = (member for member in vars(np).values() if isinstance(member, np.ufunc))
    of_arrays = (f for f in (*FUNCTIONS, *ufuncs) if callable(f) and f not in JOINERS)
    found = {
        **{module: _Module(module) for module in (np, np.linalg, math)},
        **{function: _TakingLists(function) for function in of_arrays},
        **{f: partial(_array, f) for f in (np.array, np.asarray)},
        **{f: partial(_blank, f) for f in (np.zeros, np.ones, np.eye, np.identity)},
        **{f: partial(_of_math, f) for n, f in vars(math).items() if callable(f) and n[0] != "_"},
        np.full: _full,
        float: _Float,
        isinstance: _is_instance,
        max: partial(_extreme, max, np.greater),
        min: partial(_extreme, min, np.less),
    }
    return {id(original): stand_in for original, stand_in in found.items()}
