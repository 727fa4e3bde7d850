"""The border between a user's code, which sees tracers, and a class's, which sees their weights."""

from collections.abc import Callable, Collection, Mapping
from numbers import Number
from typing import Any

import numpy as np

from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.scalars import Opaque, Scalar
from tightbound.pep.tracer import Tracer


class Border(Opaque):
    """`names` are the attributes that mean the same on every instance."""

    def __init__(self, refusals: list[str], width: int, names: Collection[str]) -> None:
        super().__init__(refusals)
        self.width, self.names = width, names

    def inwards(self, value: Any) -> Any:
        if isinstance(value, Opaque | Number | np.generic | str | None):
            return value
        if isinstance(value, np.ndarray):
            is_vector = value.shape[-1:] == (self.width,)
            return Tracer(value.copy(), self._refusals) if is_vector else value
        return _mapped(self.inwards, value, lambda other: Proxy(other, self))

    def outwards(self, value: Any) -> Any:
        if isinstance(value, Tracer):
            return value.weights.copy()
        if isinstance(value, Proxy):
            return value._real
        if type(value) is np.ndarray and self.width in value.shape:
            self.refuse("makes a point of its own")
        return _mapped(self.outwards, value, lambda other: other)

    def argument(self, value: Any) -> Any:
        return self.refuse(value.deed) if isinstance(value, Scalar) else self.outwards(value)


def _mapped(change: Callable[[Any], Any], value: Any, otherwise: Callable[[Any], Any]) -> Any:
    if isinstance(value, Mapping):
        return {key: change(entry) for key, entry in value.items()}
    return [*map(change, value)] if isinstance(value, list | tuple) else otherwise(value)


def _forwarded(name: str) -> Callable[..., Any]:
    def call(self: "Proxy", *arguments: Any, **keywords: Any) -> Any:
        border = self._border
        named = {key: border.argument(value) for key, value in keywords.items()}
        return border.inwards(getattr(self._real, name)(*map(border.argument, arguments), **named))

    return call


class Proxy:
    """An oracle, a run or an instance, as it looks from the user's side."""

    def __init__(self, real: Any, border: Border) -> None:
        self._real, self._border = real, border

    __class__ = property(lambda self: type(self._real))
    __call__, __add__, __mul__ = map(_forwarded, ("__call__", "__add__", "__mul__"))
    __rmul__, __array_ufunc__ = __mul__, None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._border.names and hasattr(self._real, name):
            what = "the Hessian, so it is not of first order" if name == "hessian" else name
            self._border._refusals.append(f"uses {what}")
            raise NoWorstCaseError(f"the code uses {what}")
        return self._border.inwards(getattr(self._real, name))
