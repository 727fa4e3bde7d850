"""What rounding may have done to a function's answers and a method's state."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.blur import Blur
from tightbound.problems.first_order.objective import Objective


class Sizes(NamedTuple):
    """Of the terms that cancel in a point, a gradient and a value."""

    position: float
    gradient: float
    value: float

    @classmethod
    def of(cls, f: Objective, reach: Array) -> "Sizes":
        return cls(f.position_size(reach), f.gradient_size(reach), f.value_size(reach))


def state_size(value: Any, sizes: Sizes) -> float:
    """An array of a method's own may hold points or gradients, and a number may be a value."""
    if not is_real(value):
        return 0.0
    is_array = np.ndim(value) > np.ndim(sizes.position)
    return sizes.position + sizes.gradient if is_array else sizes.value


def is_real(value: Any) -> bool:
    if type(value) is np.ndarray:
        return bool(value.dtype.kind == "f")
    if isinstance(value, list | tuple):
        return bool(value) and all(map(is_real, value))
    return (
        isinstance(value, float | np.ndarray | np.floating) and np.asarray(value).dtype.kind == "f"
    )


class BlurredFunction:
    def __init__(self, f: Objective, blur: Blur, sizes: Sizes) -> None:
        self._f, self._blur, self._sizes = f, blur, sizes

    def __call__(self, x: Array) -> Array:
        return self._blur(self._f(x), self._sizes.value)

    def gap(self, x: Array) -> Array:
        return self._blur(self._f.gap(x), self._sizes.value)

    def grad(self, x: Array) -> Array:
        return self._blur(self._f.grad(x), self._sizes.gradient)

    def divergence(self, x: Array, y: Array) -> Array:
        return self._blur(self._f.divergence(x, y), self._sizes.value)

    def term_grad(self, x: Array, i: int) -> Array:
        return self._blur(self._f.term_grad(x, i), self._sizes.gradient)

    def term(self, i: int) -> Any:
        return self._of_part(self._f.term(i))

    value = __call__

    def __getattr__(self, name: str) -> Any:
        return self._of_part(getattr(self._f, name))

    def _of_part(self, found: Any) -> Any:
        if not isinstance(found, Objective):
            return found
        sizes = map(np.maximum, self._sizes, Sizes.of(found, self._sizes.position))
        return BlurredFunction(found, self._blur, Sizes(*sizes))


class Changed(Sequence[Any]):
    """A list whose entries are changed as they are read, since a quantity reads few of them."""

    def __init__(self, entries: Sequence[Any], change: Callable[[Any], Any]) -> None:
        self._entries, self._change = entries, change

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [*map(self._change, self._entries[index])]
        return self._change(self._entries[index])


def blurred_entry(value: Any, blur: Blur, sizes: Sizes) -> Any:
    if isinstance(value, list | tuple) and is_real(value):
        return [blurred_entry(entry, blur, sizes) for entry in value]
    return blur(value, abs(value) + state_size(value, sizes)) if is_real(value) else value
