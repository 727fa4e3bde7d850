"""What rounding may have done to a trajectory, for quantities that do not say it themselves."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from tightbound.core.arithmetic import Array, as_float
from tightbound.core.blur import Blur
from tightbound.problems.first_order.objective import Objective

if TYPE_CHECKING:
    from tightbound.problems.first_order.trajectory import Trajectory

_Run = TypeVar("_Run", bound="Trajectory")


class Sizes(NamedTuple):
    """Of the terms that cancel in a point, a gradient and a value."""

    position: float
    gradient: float
    value: float


def sizes_of(run: "Trajectory") -> Sizes:
    def compute() -> Sizes:
        f = run.f
        if isinstance(f, Objective):
            reach = run.reach
            return Sizes(f.position_size(reach), f.gradient_size(reach), f.value_size(reach))
        position, gradient = (abs(rows).max(initial=0) for rows in (run.iterates, run.gradients))
        return Sizes(position, gradient, position * gradient)

    sizes: Sizes = run.remember(("sizes", run.steps), compute)
    return sizes


def state_size(value: Any, sizes: Sizes) -> float:
    """An array of a method's own may hold points or gradients, and a number may be a value."""
    if not _is_real(value):
        return 0.0
    return sizes.position + sizes.gradient if np.ndim(value) else sizes.value


def _is_real(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(map(_is_real, value))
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

    def term_grad(self, x: Array, i: int) -> Array:
        return self._blur(self.__getattr__("term_grad")(x, i), self._sizes.gradient)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._f, name)


class _Changed(Sequence[Any]):
    """A list whose entries are changed as they are read, since a quantity reads few of them."""

    def __init__(self, entries: Sequence[Any], change: Callable[[Any], Any]) -> None:
        self._entries, self._change = entries, change

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [*map(self._change, self._entries[index])]
        return self._change(self._entries[index])


def blurred(run: _Run, blur: Blur) -> _Run:
    sizes = sizes_of(run)

    def point(x: Array) -> Array:
        return blur(as_float(x), sizes.position)

    def entry(value: Any) -> Any:
        if isinstance(value, list | tuple) and _is_real(value):
            return [*map(entry, value)]
        return blur(value, abs(value) + state_size(value, sizes)) if _is_real(value) else value

    def state(yielded: Mapping[str, Any]) -> Mapping[str, Any]:
        return {name: entry(value) for name, value in yielded.items()}

    other = copy.copy(run)
    vars(other).update(
        f=BlurredFunction(run.f, blur, sizes),
        outputs=_Changed(run.outputs, point),
        states=_Changed(run.states, state),
        queries=_Changed(run.queries, lambda q: (point(q[0]), blur(q[1], sizes.gradient))),
        _remembered={},
    )
    return other
