"""A function as a user's family gives it: plain NumPy, in its own coordinates."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, dot
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.signature import name_of
from tightbound.problems.sets import Affine, Ball, Box, FeasibleSet, Simplex
from tightbound.vmap.boundary import lifted, lowered, vmap
from tightbound.vmap.lanes import Unsupported, current
from tightbound.vmap.stand_ins import rebound


@dataclass(frozen=True, kw_only=True)
class Function:
    """One function, which a family makes from the numbers that it draws.

    Args:
        value, grad: the value and the gradient (or a subgradient) at a 1-D array.
        minimiser: a point where it is least, exactly.
        tilt: subtract the tangent at `minimiser`, which makes any point of a convex function its
            minimiser. The smoothness constant stays as it is, but a Lipschitz constant may double.
        L: for `with_families`, its smoothness or Lipschitz constant.
        start, feasible: for `Functions`, the first point, and the set if there is one.
        formula: the function in words or symbols, for a reader of a counterexample.
    """

    value: Callable[[Array], Array]
    grad: Callable[[Array], Array]
    minimiser: Array
    tilt: bool = False
    L: float | None = None
    start: Array | None = None
    feasible: FeasibleSet | None = None
    formula: str = ""
    numbers: Mapping[str, Array] = field(default_factory=dict, repr=False)  # that made it


OwnFamily = Callable[..., Function]
_NUMBERS = ("minimiser", "L", "start")


def by_name(families: Sequence[OwnFamily]) -> dict[str, OwnFamily]:
    if not isinstance(families, list | tuple) or not families or not all(map(callable, families)):
        raise ClaimError("families must be a list of functions, each like `def family(draw): ...`")
    named = {name_of(family): family for family in families}
    if len(named) < len(families):
        raise ClaimError("two families have one name, which a witness could not tell apart")
    return named


def asked_for(function: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the offered keywords that the function's signature names."""
    names = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in names}


class _OneDraw:
    """A batch's draw as one instance's. Its arguments and options are the same in every lane."""

    def __init__(self, draw: Draw) -> None:
        self._draw, self.steps, self.choice = draw, draw.steps, draw.choice

    def __getattr__(self, name: str) -> Any:
        if not callable(method := getattr(self._draw, name)):
            raise Unsupported(name)
        return lambda *inputs, **options: lifted(method(*inputs, **options))


def _in_a_batch(family: OwnFamily, draw: Draw, keywords: Mapping[str, Array]) -> Function:
    lanes = current.get()
    lanes.may_format = True  # nobody reads a batch's formula
    made: Function = rebound(family)(_OneDraw(draw), **lifted(keywords))
    lanes.may_format = False
    region: Any = made.feasible
    if region is not None:
        if type(region) not in (Affine, Ball, Box, Simplex):
            raise Unsupported("a user's set")
        region = replace(region, **lowered(vars(region)))
    numbers = {
        k: lowered(np.multiply(v, 1.0)) for k in _NUMBERS if (v := vars(made)[k]) is not None
    }
    return replace(made, value=vmap(made.value), grad=vmap(made.grad), feasible=region, **numbers)


def made_by(family: OwnFamily, draw: Draw, **keywords: Array) -> Function:
    """The family's function, checked at its minimiser."""
    earlier, batch = set(draw.knobs), draw.batch
    made = _in_a_batch(family, draw, keywords) if batch else family(draw, **keywords)
    if not isinstance(made, Function):
        raise ClaimError(
            f"it returned {made!r:.40}; return Function(value=..., grad=..., minimiser=...)"
        )
    centre = np.array(made.minimiser, float)
    if centre.ndim != 1 + len(batch) or not centre.size or not np.isfinite(centre).all():
        raise ClaimError(f"the minimiser is {made.minimiser!r:.60}; give a 1-D array of numbers")
    level, slope = made.value(centre.copy()), np.asarray(made.grad(centre.copy()), float)
    if np.shape(level) not in ((), batch) or level is None:
        raise ClaimError(f"value(x) gave {level!r:.60}; return one number")
    for name, vector in (("grad(x)", slope), ("start", made.start)):
        if vector is not None and np.shape(vector) != centre.shape:
            raise ClaimError(
                f"{name} has shape {np.shape(vector)}; use the minimiser's, {centre.shape}"
            )
    if "d" not in draw.asked_sizes:
        draw.fixed_size("d", len(centre))
    tangent = slope * made.tilt
    return replace(
        made,
        value=lambda x: made.value(x.copy()) - dot(tangent, x - centre),
        grad=lambda x: np.asarray(made.grad(x.copy()), float) - tangent,
        minimiser=centre,
        formula=(made.formula or name_of(family))
        + ", less its tangent at the minimiser" * made.tilt,
        numbers={name: draw.values[name] for name in draw.knobs if name not in earlier},
    )
