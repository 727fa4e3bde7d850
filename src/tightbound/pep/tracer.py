"""A stand-in for an array, which allows only what is linear."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from tightbound.core.arithmetic import Array

_COMPARES = "compares numbers that depend on f, as clipping or a stopping rule does"
_MULTIPLIES = "multiplies or divides vectors by each other, as Adam does"
_READS = "reads the entries, size or type of a vector"
_USES_VALUES = "uses values of f, as a line search does"


class UntraceableError(Exception):
    """The code did something that a tracer cannot follow."""


def _refusal(deed: str) -> Callable[..., NoReturn]:
    def refuse(self: "Opaque", *arguments: object, **keywords: object) -> NoReturn:
        self.refuse(deed)

    return refuse


class Opaque:
    """Refuses every use. Each refusal is also noted, in case the code catches the exception."""

    def __init__(self, refusals: list[str]) -> None:
        self._refusals = refusals

    def refuse(self, deed: str) -> NoReturn:
        self._refusals.append(deed)
        raise UntraceableError(deed)


class Value(Opaque):
    """A value of f. It may be stored or printed."""

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refusal(_USES_VALUES)
    __truediv__ = __rtruediv__ = __neg__ = __abs__ = __pow__ = _refusal(_USES_VALUES)
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _refusal(_USES_VALUES)
    __bool__ = __float__ = __array__ = __array_ufunc__ = _refusal(_USES_VALUES)

    __class__ = property(lambda self: np.float64)

    def __format__(self, specification: str) -> str:
        return "f(x)"


class Tracer(Opaque, np.lib.mixins.NDArrayOperatorsMixin):
    """A linear combination of the start and the oracle's answers.

    Like an array it is changed in place by `x -= v`, so aliasing has the same effects.
    """

    def __init__(self, weights: Array, refusals: list[str]) -> None:
        super().__init__(refusals)
        self.weights = weights

    # `isinstance` consults this, so code that asks for the type takes the branch of a real run.
    __class__ = property(lambda self: np.ndarray)

    def copy(self) -> "Tracer":
        return Tracer(self.weights.copy(), self._refusals)

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "Tracer":
        return self.copy()

    def __setitem__(self, where: object, value: object) -> None:
        if where is not ... and not (isinstance(where, slice) and where == slice(None)):
            self.refuse(_READS)
        self.weights[:] = self._vector(value)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out,) = options.pop("out", (None,))
        if method != "__call__" or options or not isinstance(out, Tracer | None):
            self.refuse(_READS)
        weights = self._apply(ufunc, *inputs)
        if out is None:
            return Tracer(weights, self._refusals)
        out.weights[:] = weights
        return out

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function not in (np.copy, np.zeros_like) or len(inputs) != 1 or options:
            self.refuse(f"applies numpy's {function.__name__} to a vector")
        return self.copy() if function is np.copy else 0 * self

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self.refuse(f"uses a vector's .{name}")

    __array__ = _refusal("converts a vector to an array")
    __getitem__ = __iter__ = __len__ = __float__ = _refusal(_READS)
    __bool__ = _refusal(_COMPARES)

    def _apply(self, ufunc: np.ufunc, *inputs: Any) -> Array:
        if ufunc is np.multiply:
            vector, factor = inputs if isinstance(inputs[0], Tracer) else inputs[::-1]
            return vector.weights * self._scalar(factor)
        if ufunc is np.divide:
            divisor = self._scalar(inputs[1])
            return inputs[0].weights / divisor
        if ufunc in (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal):
            self.refuse(_COMPARES)
        if ufunc not in (np.add, np.subtract, np.negative, np.positive):
            self.refuse(f"applies numpy's {ufunc.__name__} to a vector")
        return ufunc(*map(self._vector, inputs))

    def _vector(self, value: Any) -> Array:
        if isinstance(value, Tracer):
            return value.weights
        if self._scalar(value) != 0:
            self.refuse("adds a constant to a vector")
        return 0.0

    def _scalar(self, value: Any) -> float:
        if isinstance(value, Opaque):
            self.refuse(_MULTIPLIES if isinstance(value, Tracer) else _USES_VALUES)
        if not isinstance(value[()] if isinstance(value, np.ndarray) else value, Real):
            self.refuse("combines a vector with an array of its own")
        return float(value)
