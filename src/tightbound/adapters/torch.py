"""The optimisers of `torch.optim`."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from tightbound.adapters.factory import Factory, Precision, checked, global_seed
from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.protocols import Oracle
from tightbound.core.signature import Algorithm


def from_torch(
    optimiser: Callable[..., Any], /, *, dtype: Precision = "float64", **options: Any
) -> Algorithm:
    """A first-order method, from an optimiser's class: `from_torch(SGD, momentum=0.9)`.

    The statement's `step` is `lr`. Any other argument that `options` leaves open may be a
    parameter of the statement too. Where one changes with t, `param_groups` get before each step
    what `optimiser` makes of it. Each step ends with the projection, where there is a feasible set.

    Args:
        optimiser: the class, or a function that takes the list of tensors first, as it does.
        dtype: of the tensors. The allowance for rounding follows it.
        options: the optimiser's fixed arguments.
    """
    factory, dtype = Factory(optimiser, 1, options, step="lr"), checked(dtype)

    def method(f: Oracle, x: Array, **params: Any) -> Iterator[Array]:
        """PyTorch's"""
        import torch

        point = torch.tensor(np.asarray(x, dtype), requires_grad=True)
        schedules = {name: value for name, value in params.items() if callable(value)}

        def groups_at(t: int) -> list[dict[str, Any]]:
            # The factory may rescale or rename a parameter, and only building it again shows how.
            arguments = {**options, **factory.arguments(params, t)}
            groups: list[dict[str, Any]] = optimiser([point], **arguments).param_groups
            return groups

        def now() -> Array:
            return point.detach().numpy()

        def differentiate() -> None:
            point.grad = torch.from_numpy(np.array(f.grad(now()), dtype))

        def closure() -> Any:
            differentiate()
            return torch.tensor(f(now()), dtype=point.dtype)

        torch.default_generator.manual_seed(global_seed())
        with _by_default(point.dtype):
            running = factory([point], **params)
        asked = inspect.signature(running.step).parameters.get("closure")
        before = [dict(group) for group in running.param_groups]
        for t in count(1):
            with _by_default(point.dtype):
                if schedules and t > 1:
                    wanted = groups_at(t)
                    old, new = (factory.arguments(schedules, k) for k in (t - 1, t))
                    _update(
                        running, before, wanted, [name for name in new if new[name] != old[name]]
                    )
                    before = wanted
                if asked is not None and asked.default is asked.empty:
                    running.step(closure)
                else:
                    differentiate()
                    running.step()
            now()[:] = f.project(now())
            yield now().copy()

    return factory.dress(method)


@contextmanager
def _by_default(dtype: Any) -> Iterator[None]:
    """ASGD and NAdam keep scalars in the default type, whatever that of the parameters."""
    import torch

    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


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
