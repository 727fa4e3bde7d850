"""The optimisers of `torch.optim`."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from tightbound.adapters.factory import DType, Factory, checked, global_seed
from tightbound.adapters.layout import (
    FlatProblem,
    Shapes,
    checked_shapes,
    needs_values,
    split,
    two_matrices,
)
from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.signature import Algorithm


def from_torch(
    optimiser: Callable[..., Any],
    /,
    *,
    dtype: DType = "float64",
    shapes: Shapes = two_matrices,
    groups: bool = False,
    **options: Any,
) -> Algorithm:
    """A method for functions or games, from an optimiser's class: `from_torch(SGD, momentum=0.9)`.

    The statement's `step` is `lr`. Any other argument that `options` leaves open may be a
    parameter of the statement too. Where one changes with t, `param_groups` get before each step
    what `optimiser` makes of it. Each step ends with the projection, where there is a feasible set.
    An optimiser with `train()` and `eval()` is measured at the point that `eval()` gives.

    Args:
        optimiser: the class, or a function that takes the list of tensors first, as it does. The
            function may return `(optimiser, scheduler)`.
        dtype: of the tensors. The allowance for rounding follows it.
        shapes: of the tensors that hold x, or a function from the dimension to them. One length
            may be -1, so `[(-1,)]` is one vector. By default there are two matrices.
        groups: whether each tensor is a parameter group of its own.
        options: the optimiser's fixed arguments.
    """
    factory = Factory(optimiser, 1, options, step="lr")
    dtype, shapes = checked(dtype), checked_shapes(shapes)

    def method(f: Any, /, *start: Array, **params: Any) -> Iterator[Any]:
        """PyTorch's"""
        model = FlatProblem(f, start, shapes)
        tensors, own = _Tensors(model, dtype), _OwnDefaults(dtype)
        schedules = {name: value for name, value in params.items() if callable(value)}

        def built(t: int) -> tuple[Any, Any]:
            given = [{"params": [p]} for p in tensors.each] if groups else list(tensors.each)
            made = optimiser(given, **options, **factory.arguments(params, t))
            return _with_scheduler(made)

        with own.applied():
            running, scheduler = built(1)
        if schedules and scheduler is not None:
            raise ClaimError(
                f"{', '.join(schedules)} changes with t, and so would overrule the scheduler; "
                "keep only one of the two"
            )
        before = [dict(group) for group in running.param_groups]
        is_schedule_free = hasattr(running, "train") and hasattr(running, "eval")
        for t in count(1):
            with own.applied():
                if schedules and t > 1:
                    # A factory may rescale or rename a parameter: only building again shows how.
                    wanted = built(t)[0].param_groups
                    old, new = (factory.arguments(schedules, k) for k in (t - 1, t))
                    _update(running, before, wanted, [k for k in new if new[k] != old[k]])
                    before = wanted
                if is_schedule_free:
                    running.train()
                    tensors.step(running)
                    trained = tensors.read()
                    running.eval()
                    model.check_stays_inside(trained, tensors.read())
                else:
                    tensors.step(running)
                    tensors.write(model.project(tensors.read()))
                if scheduler is not None:
                    _advance(scheduler, model, tensors.read())
            yield model.output(tensors.read())

    return factory.dress(method)


class _Tensors:
    """The model's parameters, and their gradients."""

    def __init__(self, model: FlatProblem, dtype: DType) -> None:
        import torch

        self._model, self._dtype = model, dtype
        pieces = split(model.start.astype(dtype), model.shapes)
        self.each = [torch.tensor(piece, requires_grad=True) for piece in pieces]

    def read(self) -> Array:
        return np.concatenate([p.detach().numpy().ravel() for p in self.each])

    def write(self, z: Array) -> None:
        for p, piece in zip(self.each, split(z, self._model.shapes), strict=True):
            p.detach().numpy()[...] = piece

    def step(self, optimiser: Any) -> None:
        """Gradients are in place first, since an optimiser need not call its closure."""
        import torch

        model, first = self._model, self.read()
        slope = model.grad(first)

        def set_gradients(g: Array) -> None:
            for p, piece in zip(self.each, split(g, model.shapes), strict=True):
                dense = torch.from_numpy(np.array(piece, self._dtype))
                is_sparse = isinstance(optimiser, torch.optim.SparseAdam)
                p.grad = dense.to_sparse() if is_sparse else dense

        def closure() -> Any:
            z = self.read()
            set_gradients(slope if np.array_equal(z, first) else model.grad(z))
            return torch.tensor(model.value(z))

        set_gradients(slope)
        asked = inspect.signature(optimiser.step).parameters.get("closure")
        if asked is not None and not model.is_game:
            optimiser.step(closure=closure)
        elif asked is not None and asked.default is asked.empty:
            raise needs_values()
        else:
            optimiser.step()


class _OwnDefaults:
    """A run's random state and default type, which are torch's only while its code runs.

    ASGD and NAdam keep scalars in the default type, whatever that of the parameters.
    """

    def __init__(self, dtype: DType) -> None:
        import torch

        self._dtype = getattr(torch, dtype)
        self._state = torch.Generator().manual_seed(global_seed()).get_state()

    @contextmanager
    def applied(self) -> Iterator[None]:
        import torch

        dtype, state = torch.get_default_dtype(), torch.get_rng_state()
        torch.set_default_dtype(self._dtype)
        torch.set_rng_state(self._state)
        try:
            yield
        finally:
            self._state = torch.get_rng_state()
            torch.set_default_dtype(dtype)
            torch.set_rng_state(state)


def _with_scheduler(made: Any) -> tuple[Any, Any]:
    optimiser, scheduler = made if isinstance(made, tuple) and len(made) == 2 else (made, None)
    if not hasattr(optimiser, "param_groups"):
        raise ClaimError(
            f"the factory returned {made!r:.60}; return an optimiser, or (optimiser, scheduler)"
        )
    return optimiser, scheduler


def _advance(scheduler: Any, model: FlatProblem, z: Array) -> None:
    if "metrics" not in inspect.signature(scheduler.step).parameters:
        scheduler.step()
    elif model.is_game:
        raise needs_values()
    else:
        scheduler.step(model.value(z))


def _update(
    optimiser: Any, before: list[dict[str, Any]], wanted: list[dict[str, Any]], names: Iterable[str]
) -> None:
    """Set what has changed, and leave alone what the optimiser itself keeps in its groups."""
    for group, old, new in zip(optimiser.param_groups, before, wanted, strict=True):
        changed = {k: v for k, v in new.items() if k != "params" and _differs(v, old[k])}
        for name in () if changed else set(names) - group.keys():
            raise ClaimError(
                f"{name} changes with t, but the optimiser's param_groups do not; "
                f"name the argument as they do: {', '.join(k for k in group if k != 'params')}"
            )
        group.update(changed)


def _differs(a: Any, b: Any) -> bool:
    return bool(np.any(np.asarray(a != b)))
