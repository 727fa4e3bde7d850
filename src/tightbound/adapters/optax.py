"""The optimisers of optax."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

import numpy as np

from tightbound.adapters.factory import DType, Factory, checked, global_seed
from tightbound.adapters.layout import (
    ArrayShape,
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

# One compiled update serves every instance, and finds the one in hand here by its ticket.
_LENT: dict[int, tuple[FlatProblem, list[BaseException]]] = {}
_tickets = count()


def from_optax(
    optimiser: Callable[..., Any],
    /,
    *,
    dtype: DType = "float64",
    shapes: Shapes = two_matrices,
    **options: Any,
) -> Algorithm:
    """A method for functions or games, from an optimiser's maker: `from_optax(optax.sgd)`.

    The statement's `step` is `learning_rate`. Any other argument that `options` leaves open may be
    a parameter of the statement too, and may change with t. The update is compiled with the real
    parameters traced, so the function must not branch on them. It is offered `value`, `grad` and
    `value_fn`. Each step ends with the projection, where there is a feasible set. A schedule-free
    optimiser is measured at its evaluation point.

    Args:
        optimiser: a function that returns a `GradientTransformation`.
        dtype: of the arrays. The allowance for rounding follows it.
        shapes: of the list of arrays that holds x, or a function from the dimension to them. One
            length may be -1, so `[(-1,)]` is one vector. By default there are two matrices.
        options: the function's fixed arguments.
    """
    factory = Factory(optimiser, 0, options, step="learning_rate")
    dtype, shapes = checked(dtype), checked_shapes(shapes)

    @cache
    def compiled(layout: Sequence[ArrayShape], is_game: bool, /, **static: Any) -> Any:
        import jax
        import optax

        def update(traced: dict[str, float], ticket: Array, g: Array, state: Any, z: Array) -> Any:
            made = optax.with_extra_args_support(optimiser(**options, **static, **traced))
            tree, grad, loss = split(z, layout), split(g, layout), _loss(ticket)
            extra = {} if is_game else {"value": loss(tree), "grad": grad, "value_fn": loss}
            try:
                change, state = made.update(grad, state, tree, **extra)
            except TypeError as error:
                if "required keyword-only" not in str(error):
                    raise
                if is_game and "'value" in str(error):
                    raise needs_values() from None
                raise ClaimError(f"{error}; from_optax offers value, grad and value_fn") from None
            tree = optax.apply_updates(tree, change)
            return _joined(tree), _evaluation_point(state, tree), state

        return jax.jit(update)

    def method(f: Any, /, *start: Array, **params: Any) -> Iterator[Any]:
        """optax's"""
        import jax

        model = FlatProblem(f, start, shapes)
        z, is_double = model.start.astype(dtype), dtype == "float64"
        with jax.enable_x64(is_double):
            if factory.takes("key") and "key" not in params:
                params["key"] = jax.random.key(global_seed())
            state = factory(**params).init(split(z, model.shapes))
        for t in count(1):
            now = factory.arguments(params, t)
            traced = {k: v for k, v in now.items() if isinstance(v, float | jax.Array)}
            static = {k: v for k, v in now.items() if k not in traced}
            update, g = compiled(model.shapes, model.is_game, **static), model.grad(z)
            with jax.enable_x64(is_double), _lent(model) as ticket:
                moved = update(traced, ticket, np.asarray(g, dtype), state, z)
                z, measured, state = jax.block_until_ready(moved)
            if measured is None:
                z = measured = np.asarray(model.project(np.asarray(z)), dtype)
            else:
                z, measured = np.asarray(z), np.asarray(measured)
                model.check_stays_inside(z, measured)
            yield model.output(measured)

    return factory.dress(method)


def _joined(tree: Sequence[Array]) -> Array:
    import jax

    return jax.numpy.concatenate([leaf.ravel() for leaf in tree])


def _evaluation_point(state: Any, tree: Sequence[Array]) -> Array | None:
    """None unless the optimiser is schedule-free."""
    import jax
    import optax

    def is_schedule_free(node: object) -> bool:
        return isinstance(node, optax.contrib.ScheduleFreeState)

    found = [*filter(is_schedule_free, jax.tree.leaves(state, is_leaf=is_schedule_free))]
    if len(found) > 1:
        raise ClaimError("it has several schedule-free parts; check one at a time")
    return _joined(optax.contrib.schedule_free_eval_params(found[0], tree)) if found else None


@contextmanager
def _lent(model: FlatProblem) -> Iterator[Array]:
    """An error in the oracle is raised here, since it cannot pass through compiled code."""
    ticket, errors = next(_tickets) % 2**31, list[BaseException]()
    _LENT[ticket] = model, errors
    try:
        yield np.int32(ticket)
    finally:
        del _LENT[ticket]
    if errors:
        raise errors[0]


def _loss(ticket: Array) -> Any:
    """The oracle as a function that JAX can differentiate. It is asked only if it is used."""
    import jax

    def ask(question: str, z: Array, shape: ArrayShape) -> Array:
        # Floats travel as bytes, since the thread that answers may not have float64 enabled.
        def answer(ticket: Array, raw: Array) -> Array:
            model, errors = _LENT[int(ticket)]
            try:
                found = getattr(model, question)(np.array(raw).ravel().view(dtype))
            except BaseException as error:
                errors.append(error)
                found = np.full(shape, np.nan)
            return np.array(found, dtype).ravel().view(np.uint8).reshape(wanted.shape)

        dtype = np.dtype(z.dtype)
        wanted = jax.ShapeDtypeStruct((*shape, dtype.itemsize), np.uint8)
        raw = jax.pure_callback(answer, wanted, ticket, jax.lax.bitcast_convert_type(z, np.uint8))
        return jax.lax.bitcast_convert_type(raw, dtype)

    def derivative(at: tuple[Array], along: tuple[Array]) -> tuple[Array, Array]:
        return flat(*at), ask("grad", at[0], at[0].shape) @ along[0]

    flat = jax.custom_jvp(lambda z: ask("value", z, ()))
    flat.defjvp(derivative)
    return lambda tree: flat(_joined(tree))
