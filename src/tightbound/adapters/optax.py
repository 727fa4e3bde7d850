"""The optimisers of optax."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from tightbound.adapters.factory import Factory, Precision, checked, global_seed
from tightbound.core.arithmetic import Array
from tightbound.core.protocols import Oracle
from tightbound.core.signature import Algorithm


def from_optax(
    optimiser: Callable[..., Any], /, *, dtype: Precision = "float64", **options: Any
) -> Algorithm:
    """A first-order method, from the function that makes an optimiser: `from_optax(optax.sgd)`.

    The statement's `step` is `learning_rate`. Any other argument that `options` leaves open may be
    a parameter of the statement too, and may change with t. The update is compiled with the real
    parameters traced, so the function must not branch on them. Each step ends with the
    projection, where there is a feasible set.

    Args:
        optimiser: a function that returns a `GradientTransformation`.
        dtype: of the arrays. The allowance for rounding follows it.
        options: the function's fixed arguments.
    """
    factory, dtype = Factory(optimiser, 0, options, step="learning_rate"), checked(dtype)

    @cache
    def compiled(**static: Any) -> Any:
        import jax
        import optax

        def update(traced: dict[str, float], g: Array, state: Any, x: Array) -> Any:
            change, state = optimiser(**options, **static, **traced).update(g, state, x)
            return optax.apply_updates(x, change), state

        return jax.jit(update)

    def method(f: Oracle, x: Array, **params: Any) -> Iterator[Array]:
        """optax's"""
        import jax

        x, is_double = np.asarray(x, dtype), dtype == "float64"
        with jax.enable_x64(is_double):
            if factory.takes("key") and "key" not in params:
                params["key"] = jax.random.key(global_seed())
            state = factory(**params).init(x)
        for t in count(1):
            now = factory.arguments(params, t)
            traced = {k: v for k, v in now.items() if isinstance(v, float | jax.Array)}
            update = compiled(**{k: v for k, v in now.items() if k not in traced})
            with jax.enable_x64(is_double):
                moved, state = update(traced, np.asarray(f.grad(x), dtype), state, x)
            x = np.asarray(f.project(np.asarray(moved)), dtype)
            yield x

    return factory.dress(method)
