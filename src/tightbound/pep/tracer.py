"""A stand-in for an array, which allows only what is linear, and inner products."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.pep.scalars import Monomial, Opaque, Scalar, is_number

_COMPARES = "compares numbers that depend on f, as clipping or a stopping rule does"
_MULTIPLIES = "multiplies or divides vectors by each other, as Adam does"
_READS = "reads the entries, size or type of a vector"


def _refusal(deed: str) -> Callable[..., NoReturn]:
    def refuse(self: Opaque, *arguments: object, **keywords: object) -> NoReturn:
        self.refuse(deed)

    return refuse


class _Vectors(Opaque, np.lib.mixins.NDArrayOperatorsMixin):
    # `isinstance` consults this, so code that asks for the type takes the branch of a real run.
    __class__ = property(lambda self: np.ndarray)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        self.refuse(f"uses a vector's .{name}")

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        name = function.__name__
        if function in (np.stack, np.vstack) and not options and isinstance(self, Tracer):
            return Tracer(function([*map(self.vector, *inputs)]), self._refusals)
        if function not in _METHODS or inputs[0] is not self or not hasattr(type(self), name):
            self.refuse(f"applies numpy's {name} to a vector")
        return getattr(self, name)(*inputs[1:], **options)

    __array__ = _refusal("converts a vector to an array")
    __float__ = _refusal(_READS)
    __bool__ = _refusal(_COMPARES)


_METHODS = (np.copy, np.zeros_like, np.sum, np.mean, np.diff, np.dot, np.linalg.norm)


class Tracer(_Vectors):
    """A linear combination of the start and the oracle's answers, or a stack of them in rows.

    Like an array it is changed in place by `x -= v`, so aliasing has the same effects.
    """

    def __init__(self, weights: Array, refusals: list[str]) -> None:
        super().__init__(refusals)
        self.weights = weights

    def _like(self, weights: Array) -> "Tracer":
        return Tracer(weights, self._refusals)

    def copy(self) -> "Tracer":
        return self._like(self.weights.copy())

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Tracer":
        return self.copy()

    def zeros_like(self) -> "Tracer":
        return self._like(0 * self.weights)

    def _rows(self, axis: object = 0) -> Array:
        """The weights, for work that leaves each vector whole."""
        is_whole = self.weights.ndim == 2 and isinstance(axis, int) and axis == 0
        return self.weights if is_whole else self.refuse(_READS)

    def __len__(self) -> int:
        return len(self._rows())

    def __iter__(self) -> Iterator["Tracer"]:
        return map(self._like, self._rows())

    def __getitem__(self, where: object) -> "Tracer":
        return self._like(self._rows(isinstance(where, tuple) * 1)[where])

    def __setitem__(self, where: object, value: object) -> None:
        is_all = where is ... or (isinstance(where, slice) and where == slice(None))
        rows = self.weights if is_all else self._rows(isinstance(where, tuple) * 1)
        rows[where] = self.vector(value)

    def sum(self, axis: object = None) -> "Tracer":
        return self._like(self._rows(axis).sum(axis=0))

    def mean(self, axis: object = None) -> "Tracer":
        return self._like(self._rows(axis).mean(axis=0))

    def diff(self, *, axis: object = -1) -> "Tracer":
        return self._like(np.diff(self._rows(axis), axis=0))

    def dot(self, other: Any) -> Any:
        if not isinstance(other, Tracer) or other.weights.ndim > 1:
            self.refuse(_READS)
        return (self * other).sum(axis=-1, deed="takes an inner product, as an adaptive step does")

    def norm(self, *, axis: object = None) -> Any:
        return (self * self).sum(axis, deed="applies numpy's norm to a vector") ** 0.5

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out,) = options.pop("out", (None,))
        if method != "__call__" or options or not isinstance(out, Tracer | None):
            self.refuse(_READS)
        found = self._apply(ufunc, *inputs)
        if out is None:
            return found
        out.weights[:] = self.vector(found)
        return out

    def _apply(self, ufunc: np.ufunc, a: Any, b: Any = None) -> Any:
        if ufunc is np.square or (ufunc is np.power and is_number(b) and b == 2):
            ufunc, b = np.multiply, a
        if ufunc is np.matmul and isinstance(a, Tracer):
            return a.dot(b)
        if ufunc is np.multiply:
            vector, factor = (a, b) if isinstance(a, Tracer) else (b, a)
            if isinstance(factor, Tracer):
                pair = np.broadcast_arrays(vector.weights.copy(), factor.weights.copy())
                return Products(pair, self._refusals)
            return self._like(vector.weights * self._scalar(factor))
        if ufunc is np.divide:
            divisor = self._scalar(b)
            return self._like(a.weights / divisor)
        if ufunc in (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal):
            self.refuse(_COMPARES)
        if ufunc not in (np.add, np.subtract, np.negative, np.positive):
            self.refuse(f"applies numpy's {ufunc.__name__} to a vector")
        return self._like(ufunc(*map(self.vector, (a, b)[: ufunc.nin])))

    def vector(self, value: Any) -> Array:
        if isinstance(value, Tracer):
            return value.weights
        if self._scalar(value) != 0:
            self.refuse("adds a constant to a vector")
        return 0.0

    def _scalar(self, value: Any) -> float:
        if isinstance(value, Opaque):
            self.refuse(value.deed if isinstance(value, Scalar) else _MULTIPLIES)
        if not is_number(value):
            self.refuse("combines a vector with an array of its own")
        return float(value)


class Products(_Vectors):
    """Two tracers multiplied entry by entry, which only a sum over the entries makes sense of."""

    def __init__(self, pair: Sequence[Array], refusals: list[str]) -> None:
        super().__init__(refusals)
        self._u, self._v = pair

    __getitem__ = __iter__ = __len__ = _refusal(_READS)

    def sum(self, axis: object = None, *, deed: str = _MULTIPLIES) -> Any:
        last = self._u.ndim - 1
        rows = zip(np.atleast_2d(self._u), np.atleast_2d(self._v), strict=True)
        terms = [Monomial("product", 1, u, v) for u, v in rows]
        if axis in (None, (0, 1)) or (axis in (0, -1) and not last):
            return Scalar([terms], self._refusals, deed)
        if axis not in (last, -1):
            self.refuse(_MULTIPLIES)
        return np.array([Scalar([[term]], self._refusals, deed) for term in terms], object)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if not (ufunc is np.add and method == "reduce" and options.keys() <= {"axis"}):
            self.refuse(_MULTIPLIES)
        return self.sum(options.get("axis", 0))
