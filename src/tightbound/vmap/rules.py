"""NumPy's functions on batched arrays. An argument that a rule lacks raises, and ends the batch.

A sum's last bit depends on the order of its terms. So sums and products are taken with the lanes
in front, where NumPy gives each lane the very loop that it gives one instance.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from tightbound.vmap.array import (
    FUNCTIONS,
    METHODS,
    Batched,
    BatchedArray,
    BatchedFloat,
    is_same,
    leading,
    made,
    raw,
    spread,
    trailing,
)
from tightbound.vmap.lanes import Raw, Unsupported, current

Rule = Callable[..., Any]
JOINERS = (np.concatenate, np.stack, np.vstack, np.hstack)  # these take a list of arrays


def _leading(value: Any) -> Raw:
    """The lanes in front, each laid out as it would be alone."""
    array = raw(value)
    if array.ndim == 3 and abs(array.strides[0]) < abs(array.strides[1]):  # a transposed matrix
        return np.ascontiguousarray(array.T).swapaxes(1, 2)
    return np.ascontiguousarray(leading(array))


def _spaced(value: Any) -> Raw:
    """The same, for BLAS, which has other loops for a vector that is a column or is reversed."""
    array, rows = raw(value), _leading(value)
    if array.ndim != 2 or array.strides[0] in (array.itemsize, array.itemsize * len(rows)):
        return rows
    if array.strides[0] < 0:
        return rows[:, ::-1].copy()[:, ::-1]
    return rows.repeat(2, axis=1)[:, ::2]


def _ndim(value: Any) -> int:
    return max(getattr(raw(value), "ndim", 0) - 1, 0)


def _axes(a: Any, axis: Any) -> tuple[int, ...]:
    if type(axis) is int:
        return (normalize_axis_index(axis, _ndim(a)),)
    return tuple(range(_ndim(a))) if axis is None else normalize_axis_tuple(axis, _ndim(a))


def _extreme(reduce: Rule, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return made(reduce(raw(a), _axes(a, axis), keepdims=keepdims))


def _total(reduce: Rule, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    axes = tuple(k + 1 for k in _axes(a, axis))
    return made(trailing(reduce(_leading(a), axes, keepdims=keepdims)))


def _along(function: Rule, default: int | None, a: Any, axis: Any = ..., **options: Any) -> Any:
    array, axis = raw(a), default if axis is ... else axis
    if options.keys() - {"kind"}:
        raise Unsupported(options)
    if axis is None:
        array, axis = array.reshape(-1, array.shape[-1]), 0
    return made(function(array, axis=normalize_axis_index(axis, array.ndim - 1), **options))


def _entrywise(function: Rule, *inputs: Any, **options: Any) -> Any:
    if "out" in options or "copy" in options or len(inputs) > 3:
        raise Unsupported(options)

    def operand(value: Any) -> Raw:
        return None if value is None else raw(value)

    return made(function(*map(operand, inputs), **{k: operand(v) for k, v in options.items()}))


def _matmul(a: Any, b: Any) -> Any:
    left, right = _spaced(a), _spaced(b)
    if left.ndim == right.ndim == 2:
        return made(np.matmul(left[:, None], right[..., None])[:, 0, 0])
    if min(left.ndim, right.ndim) < 2 or right.ndim > 3:
        raise Unsupported("this product")
    if left.ndim == right.ndim == 3 and is_same(raw(a), raw(b).swapaxes(0, 1)):
        right = left.swapaxes(1, 2)  # BLAS has a loop of its own for A Aᵀ
    rows = left[:, None] if left.ndim == 2 else left
    columns = right[..., None] if right.ndim == 2 else right
    product = rows @ columns[(slice(None), *[None] * (rows.ndim - 3))]
    product = product[..., 0] if right.ndim == 2 else product
    return made(trailing(product[:, 0] if left.ndim == 2 else product))


def _dot(a: Any, b: Any) -> Any:
    if not (_ndim(a) and _ndim(b)):
        return np.multiply(a, b)
    return _matmul(*(np.copy(v) if raw(v).strides[0] < 0 else v for v in (a, b)))


def _flat(a: Any) -> Any:
    return BatchedArray(spread(a).reshape(-1, current.get().width))


def _norm(a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if axis is None and not keepdims and (ord is None or (ord == 2 and _ndim(a) == 1)):
        flat = _leading(a).ravel("K").reshape(current.get().width, 1, -1).astype(float, copy=False)
        return made(np.sqrt((flat @ flat.swapaxes(1, 2))[:, 0, 0]))
    axes = tuple(k + 1 for k in _axes(a, axis))
    return made(trailing(np.linalg.norm(_leading(a), ord, axes, keepdims)))


def _solve(a: Any, b: Any) -> Any:
    if (_ndim(a), _ndim(b)) != (2, 1):
        raise Unsupported("this system")
    return made(trailing(np.linalg.solve(_leading(a), _leading(b)[..., None])[..., 0]))


def _einsum(subscripts: str, *operands: Any) -> Any:
    inputs, output = subscripts.split("->")
    each = ",".join(f"...{term}" for term in inputs.split(","))
    result = trailing(np.einsum(f"{each}->...{output}", *map(_leading, operands)))
    if len(operands) == 1 and result.ndim > 1:  # alone, perhaps a view
        current.get().freeze(raw(operands[0]), result)
    return made(result)


def _reshape(a: Any, *shape: Any) -> Any:
    sizes = tuple(shape[0]) if np.ndim(shape[0]) else shape
    result = a.raw.reshape(*sizes, current.get().width)
    if not (type(a) is BatchedArray and a.raw.flags.c_contiguous):  # alone, a view or a copy
        current.get().freeze(a.raw, result)
    return BatchedArray(result)


def _transpose(a: Any) -> Any:
    return type(a)(a.raw.transpose(*reversed(range(a.ndim)), -1))


def _concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    return made(np.concatenate([*map(spread, arrays)], _axes(arrays[0], int(axis))[0]))


def _stack(arrays: Sequence[Any], axis: int = 0) -> Any:
    place = normalize_axis_index(axis, _ndim(arrays[0]) + 1)
    return made(np.stack([*map(spread, arrays)], place))


def _at_least(ndim: int, a: Any) -> Any:
    return BatchedArray(spread(a)[(None,) * (ndim - _ndim(a))])


def _hstack(arrays: Sequence[Any]) -> Any:
    return _concatenate([_at_least(1, a) for a in arrays], int(_ndim(arrays[0]) > 1))


def _diag(a: Any) -> Any:
    places = np.arange(len(a))
    if a.ndim == 2:
        current.get().freeze(a.raw, found := np.diagonal(a.raw).T)
        return made(found)
    matrix = np.zeros((len(a), *a.raw.shape), a.dtype)
    matrix[places, places] = a.raw
    return made(matrix)


def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    return made(np.diff(raw(a), n, *_axes(a, axis)))


def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    if _ndim(weights) != 1 or _axes(a, axis) != (0,) or len(weights) != len(a):
        raise Unsupported("these weights")
    weights = BatchedArray(spread(weights).astype(float))[(..., *[None] * (_ndim(a) - 1))]
    current.get().keep(weights.sum().raw != 0)  # alone it raises
    return np.sum(a * weights, 0) / weights.sum(0)


def _astype(a: Any, dtype: Any) -> Any:
    return type(a)(made(a.raw.astype(dtype)).raw)


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return BatchedArray(made(np.full_like(a.raw, raw(fill_value), dtype)).raw)


def _item(a: Any) -> Any:
    if a.dtype.kind != "f":
        return current.get().commonest(a.raw).item()
    return BatchedFloat(a.raw.reshape(current.get().width).copy())


def _of_ufunc(method: str, ufunc: np.ufunc, a: Any, axis: Any = 0, **options: Any) -> Any:
    options = {name: value for name, value in options.items() if value is not None}
    if method == "reduce":
        return _total(ufunc.reduce, a, axis, **options)
    return _along(ufunc.accumulate, 0, a, axis, **options)


def _all_close(a: Any, b: Any, **tolerances: Any) -> bool:
    return bool(np.isclose(a, b, **tolerances).all())


def _where(condition: Any, a: Any, b: Any) -> Batched:
    return BatchedArray(np.where(raw(condition), raw(a), raw(b)))


_BY_NAME: dict[str, Rule] = {
    "max": partial(_extreme, np.maximum.reduce),
    "min": partial(_extreme, np.minimum.reduce),
    "any": partial(_extreme, np.any),
    "all": partial(_extreme, np.all),
    "sum": partial(_total, np.add.reduce),
    **{name: partial(_total, getattr(np, name)) for name in ("prod", "mean", "var", "std")},
    **{
        name: partial(_along, getattr(np, name), None)
        for name in ("argmax", "argmin", "cumsum", "cumprod")
    },
    "argsort": partial(_along, np.argsort, -1),
    "clip": partial(_entrywise, np.clip),
    "round": partial(_entrywise, np.round),
    "dot": _dot,
    "reshape": _reshape,
    "ravel": lambda a: _reshape(a, -1),
    "transpose": _transpose,
    "swapaxes": lambda a, i, j: BatchedArray(a.raw.swapaxes(*_axes(a, i), *_axes(a, j))),
}
METHODS |= _BY_NAME | {
    "copy": lambda a: type(a)(a.raw.copy()),
    "flatten": lambda a: _flat(a).copy(),
    "clip": partial(_entrywise, np.ndarray.clip),
    "astype": _astype,
    "item": _item,
}
FUNCTIONS |= {getattr(np, name): rule for name, rule in _BY_NAME.items()}
FUNCTIONS |= {
    "reduce": partial(_of_ufunc, "reduce"),
    "accumulate": partial(_of_ufunc, "accumulate"),
    np.matmul: lambda ufunc, a, b: _matmul(a, b),
    np.vdot: lambda a, b: _matmul(_flat(a), _flat(b)),
    np.inner: lambda a, b: _dot(a, np.transpose(b)),
    np.outer: lambda a, b: _flat(a)[:, None] * _flat(b),
    np.einsum: _einsum,
    np.linalg.norm: _norm,
    np.linalg.solve: _solve,
    np.linalg.inv: lambda a: made(trailing(np.linalg.inv(_leading(a)))),
    np.amax: _BY_NAME["max"],
    np.amin: _BY_NAME["min"],
    np.count_nonzero: lambda a: int(np.sum(a != 0)),
    np.average: _average,
    np.sort: partial(_along, np.sort, -1),
    np.diff: _diff,
    np.diag: _diag,
    np.where: _where,
    np.isclose: partial(_entrywise, np.isclose),
    np.nan_to_num: lambda a, **options: _entrywise(np.nan_to_num, a, **options),
    np.allclose: _all_close,
    np.array_equal: lambda a, b: np.shape(a) == np.shape(b) and bool(np.equal(a, b).all()),
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.vstack: lambda arrays: _concatenate([_at_least(2, a) for a in arrays]),
    np.hstack: _hstack,
    np.append: lambda a, b: _concatenate([_flat(a), _flat(b)]),
    np.copy: lambda a: BatchedArray(a.raw.copy("K")),
    np.full_like: _full_like,
    np.zeros_like: lambda a, dtype=None: _full_like(a, 0, dtype),
    np.ones_like: lambda a, dtype=None: _full_like(a, 1, dtype),
    np.shape: lambda a: a.raw.shape[:-1],
    np.ndim: _ndim,
    np.size: lambda a: a.raw[..., 0].size,
}
