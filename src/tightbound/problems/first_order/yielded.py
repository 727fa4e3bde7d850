"""The quantity for what a method yields beside its output."""

from collections.abc import Callable

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import Quantity, quantity
from tightbound.problems.first_order.blur import state_size
from tightbound.problems.first_order.trajectory import Trajectory


def state(
    name: str,
    *,
    latex: str = "",
    start: Callable[[Trajectory], Array] | Quantity | float | None = None,
) -> Quantity:
    """An entry of the dict that the method yielded last.

    `start`, a number, a quantity or a function of the run, gives it before any step.
    """

    def read(run: Trajectory) -> Array:
        if not (isinstance(run, Trajectory) or hasattr(run, "states")):
            raise ClaimError("state(...) needs functions, online losses or games; write a Quantity")
        if run.steps == 0 and start is None:
            raise ClaimError(
                f"{name} is read before the first step, when nothing has been yielded; "
                f"give state({name!r}, start=...), or let T start at 2"
            )
        if run.steps == 0:
            given = start.compute if isinstance(start, Quantity) else start
            return given(run) if callable(given) else given
        return run.state[name]

    def size(run: Trajectory) -> Array:
        # A built-in method's witness is confirmed in exact or many-digit arithmetic.
        return 0.0 if run.setup.is_trusted else state_size(read(run), run.sizes)

    words = f"the method's own {name}"
    return quantity(name, latex, words, read, size=size)
