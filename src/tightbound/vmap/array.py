"""Arrays and numbers that look like one instance's, and hold a batch's on a hidden last axis."""

import operator
from collections.abc import Callable, Iterator
from types import MethodType
from typing import Any

import numpy as np

from tightbound.vmap.lanes import Raw, Unsupported, current

# The batched forms of NumPy's functions, of the methods of arrays and of ufuncs; see `rules`.
FUNCTIONS: dict[object, Callable[..., Any]] = {}
METHODS: dict[str, Callable[..., Any]] = {}

_DOUBLE = np.dtype(float)
_PYTHONS = {float, int, bool}
_NUMBERS = (float, int, np.integer, np.bool_)
_new = object.__new__  # without a call of `__init__`, which every operation would pay for
_WIDE = 100  # lanes
_MOST_SHARED = 200_000  # entries of a constant, over all lanes. Beyond that a batch saves nothing.


class Batched:
    """Whatever a subclass does not define is `Unsupported`, and never a guess."""

    __slots__ = ("raw",)

    def __init__(self, raw: Raw) -> None:
        self.raw = raw

    def __getattr__(self, name: str) -> Any:
        if name in METHODS and type(self) is not BatchedFloat:
            return MethodType(METHODS[name], self)
        if hasattr(np.ndarray, name) or hasattr(np.float64, name):
            raise Unsupported(name)
        raise AttributeError(name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.signature:
            return _rule(ufunc if method == "__call__" else method, ufunc, *inputs, **options)
        if not options:
            return made(ufunc(*map(raw, inputs)))
        (out,), where = options.pop("out", (None,)), options.pop("where", True)
        if options or type(out) is not BatchedArray:
            raise Unsupported(f"{ufunc.__name__} into an array that the lanes share")
        ufunc(*map(raw, inputs), out=current.get().writable(out.raw), where=raw(where))
        return out

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        return _rule(function, *inputs, **options)

    def __bool__(self) -> bool:
        lanes = current.get()
        return lanes.decide(self.raw.reshape(lanes.width).astype(bool))

    def __index__(self) -> int:
        return operator.index(self._one("iu"))

    def __int__(self) -> int:
        return int(made(np.trunc(self.raw) if self.raw.dtype is _DOUBLE else self.raw)._one("fiub"))

    def __float__(self) -> float:
        if (self.raw != self.raw[..., :1]).any():
            raise Unsupported("a conversion to float")
        return float(self._one("fiub"))

    def __format__(self, style: str) -> str:
        if not current.get().may_format:
            raise Unsupported("a conversion to text")
        return "…"

    def __repr__(self) -> str:
        return format(self) if current.get(None) else "<a batch>"

    def __array__(self, *inputs: Any, **options: Any) -> Any:
        raise Unsupported("a conversion to a plain array")

    def __copy__(self) -> "Batched":
        return type(self)(self.raw.copy("K"))

    def __deepcopy__(self, memo: object) -> "Batched":
        return self.__copy__()

    __hash__ = None  # type: ignore[assignment]

    def _one(self, kinds: str) -> Any:
        if self.raw.ndim > 1 or self.raw.dtype.kind not in kinds:
            raise Unsupported("a conversion to a Python number")
        return current.get().commonest(self.raw)


class BatchedFloat(Batched):
    """A Python float. It raises where NumPy gives ∞ or NaN, so such a lane is left to run alone."""

    __slots__ = ()
    __class__ = property(lambda self: float)  # for isinstance


class _OfNumPy(Batched):
    __slots__ = ()
    shape = property(lambda self: self.raw.shape[:-1])
    ndim = property(lambda self: self.raw.ndim - 1)
    size = property(lambda self: self.raw.size // self.raw.shape[-1])
    dtype = property(lambda self: self.raw.dtype)
    T = property(lambda self: self.transpose())


class BatchedScalar(_OfNumPy):
    __slots__ = ()
    __class__ = property(lambda self: self.raw.dtype.type)


class BatchedArray(_OfNumPy):
    __slots__ = ()
    __class__ = property(lambda self: np.ndarray)

    def __len__(self) -> int:
        return len(self.raw[..., 0])

    def __matmul__(self, other: Any) -> Any:
        return _rule(np.matmul, None, self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return _rule(np.matmul, None, other, self)

    __imatmul__ = None

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int and self.raw.ndim > 1:
            return _picked(self.raw[key])
        keys = key if type(key) is tuple else (key,)
        if lanewise := _lanewise(keys):
            found = trailing(leading(self.raw)[lanewise])
            if found.ndim > 1 and all(getattr(k, "ndim", 0) == 0 for k in keys):
                current.get().freeze(self.raw, found)
            return made(found)
        found = self.raw[_shared(keys)]
        return BatchedArray(found) if any(k is ... for k in keys) else _picked(found)

    def __setitem__(self, key: Any, value: Any) -> None:
        target, keys = current.get().writable(self.raw), key if type(key) is tuple else (key,)
        if isinstance(value, BatchedArray) and np.may_share_memory(target, value.raw):
            part = target if _lanewise(keys) else target[_shared(keys)]
            if np.may_share_memory(part, value.raw) and not is_same(part, value.raw):
                raise Unsupported("an assignment that overlaps its source")
        is_mask = type(key) is BatchedArray and key.dtype == bool and key.shape == self.shape
        if is_mask and np.ndim(raw(value)) <= 1:
            np.copyto(target, raw(value), where=key.raw)
        elif lanewise := _lanewise(keys):
            view = leading(target)
            whole = np.broadcast_to(raw(value), trailing(view[lanewise]).shape)
            view[lanewise] = leading(whole.astype(target.dtype, casting="safe"))
        else:
            target[_shared(keys)] = np.asarray(raw(value)).astype(target.dtype, casting="safe")


def _picked(found: Raw) -> Batched:
    """A number taken from an array is a copy, and a part of it a view."""
    return BatchedScalar(found.copy()) if found.ndim == 1 else BatchedArray(found)


def _lanewise(keys: tuple[Any, ...]) -> tuple[Raw, ...]:
    """Whole-number indices that differ by lane, for an array with its lanes in front."""
    if not any(isinstance(key, Batched) for key in keys):
        return ()
    if not all(type(k) is int or getattr(k, "dtype", _DOUBLE).kind == "i" for k in keys):
        return ()
    each = np.arange(current.get().width), *map(raw, keys)
    if all(np.ndim(index) <= 1 for index in each):
        return each
    return tuple(map(leading, np.broadcast_arrays(*each)))


def _shared(keys: tuple[Any, ...]) -> tuple[Any, ...]:
    """An index that is the same in every lane, and leaves the hidden axis alone."""
    plain = [current.get().commonest(k.raw) if isinstance(k, Batched) else k for k in keys]
    return (*plain, *([] if any(k is ... for k in keys) else [...]), slice(None))


def _rule(function: object, /, *inputs: Any, **options: Any) -> Any:
    if function not in FUNCTIONS:
        raise Unsupported(getattr(function, "__name__", function))
    return FUNCTIONS[function](*inputs, **options)


def made(result: Raw) -> Any:
    if result.dtype is not _DOUBLE and result.dtype.char not in "d?lq":
        raise Unsupported(result.dtype)
    batched = _new(BatchedScalar if result.ndim == 1 else BatchedArray)
    batched.raw = result
    return batched


def raw(value: Any) -> Raw:
    """An operand that broadcasts against the hidden axis."""
    if isinstance(value, Batched):
        return value.raw
    if isinstance(value, _NUMBERS):
        return value
    if type(value) in (list, tuple):
        return np.stack([*map(spread, value)]) if holds_batch(value) else raw(np.array(value))
    is_plain = type(value) is np.ndarray and value.dtype.char in "d?lq"
    if not is_plain or value.size * current.get().width > _MOST_SHARED:
        raise Unsupported(type(value).__name__)
    return value[..., None]


def spread(value: Any) -> Raw:
    """The same, with an entry for each lane."""
    found = raw(value)
    if isinstance(value, Batched):
        return found
    return np.full((*np.shape(found)[:-1], current.get().width), found)


def holds_batch(value: Any) -> bool:
    if type(value) in (list, tuple):
        return any(map(holds_batch, value))
    return isinstance(value, Batched)


def leading(lanes_last: Raw) -> Raw:
    """A view with the lanes in front. `np.moveaxis` takes ten times as long."""
    axes = lanes_last.ndim
    return lanes_last.T if axes <= 2 else lanes_last.transpose(-1, *range(axes - 1))


def trailing(lanes_first: Raw) -> Raw:
    """In the usual layout, since later results inherit it, and sums follow it."""
    axes = lanes_first.ndim
    moved = lanes_first.T if axes <= 2 else lanes_first.transpose(*range(1, axes), 0)
    return np.ascontiguousarray(moved)


def is_same(a: Raw, b: Raw) -> bool:
    """Whether two views show the same memory in the same way."""
    return bool(a.__array_interface__ == b.__array_interface__)


def python_float(result: Raw) -> BatchedFloat:
    current.get().keep(np.isfinite(result))
    return BatchedFloat(result)


def _power(base: Raw, exponent: Raw) -> Raw:
    """Numbers get the C library's pow, which may differ from an array's in the last bit."""
    are_numbers = getattr(base, "ndim", 0) <= 1 and getattr(exponent, "ndim", 0) <= 1
    is_real = getattr(base, "dtype", None) is _DOUBLE or np.result_type(base, exponent).kind == "f"
    if not (are_numbers and is_real):
        return base**exponent
    # It is slow, and a wide batch often has one constant in long runs of lanes, as in beta**k.
    is_wide = type(exponent) in _PYTHONS and len(base) > _WIDE and base.dtype is _DOUBLE
    if is_wide and base[0] == base[1] == base[2]:
        bits = base.view(np.int64)  # which tell 0 from −0
        is_end = np.ones(len(base) + 1, bool)
        is_end[1:-1] = bits[1:] != bits[:-1]
        (ends,) = is_end.nonzero()
        return np.float_power(base[ends[:-1]], exponent).repeat(ends[1:] - ends[:-1])
    return np.float_power(base, exponent)


def _operand(self: Batched, other: Any) -> Raw:
    if type(other) in (list, tuple) and type(self) is not BatchedArray:
        raise Unsupported("a number and a list")
    return raw(other)


def _define(name: str, compute: Callable[[Raw, Raw], Raw], *, compares: bool = False) -> None:
    def forward(self: Batched, other: Any) -> Any:
        if type(other) in _PYTHONS:
            return made(compute(self.raw, other))
        if isinstance(other, Batched):
            return made(compute(self.raw, other.raw))
        if compares and getattr(other, "__array_ufunc__", True) is None:
            return NotImplemented  # as NumPy does, so that the other side is asked
        return made(compute(self.raw, _operand(self, other)))

    def reflected(self: Batched, other: Any) -> Any:
        return made(compute(other if type(other) in _PYTHONS else _operand(self, other), self.raw))

    def in_place(self: Batched, other: Any) -> Any:
        target = current.get().writable(self.raw)
        getattr(operator, f"__i{name}__")(target, raw(other))
        return self

    def in_python(method: Callable[[Batched, Any], Any]) -> Callable[[Batched, Any], Any]:
        def strict(self: Batched, other: Any) -> Any:
            result = method(self, other)
            if type(other) not in _PYTHONS and type(other) is not BatchedFloat:
                return result
            return bool(result) if compares else python_float(result.raw)

        return strict

    for prefix, method in {"": forward, **({} if compares else {"r": reflected})}.items():
        setattr(_OfNumPy, f"__{prefix}{name}__", method)
        setattr(BatchedFloat, f"__{prefix}{name}__", in_python(method))
    if not compares:
        setattr(BatchedArray, f"__i{name}__", in_place)


def _define_unary(name: str) -> None:
    compute = getattr(operator, name)
    setattr(_OfNumPy, f"__{name}__", lambda self: made(compute(self.raw)))
    setattr(BatchedFloat, f"__{name}__", lambda self: BatchedFloat(compute(self.raw)))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "and", "or", "xor"):
    _define(_name, getattr(operator, f"__{_name}__"))
for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    _define(_name, getattr(operator, _name), compares=True)
for _name in ("neg", "pos", "abs", "invert"):
    _define_unary(_name)
_define("pow", _power)
