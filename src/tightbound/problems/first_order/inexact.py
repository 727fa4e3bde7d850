"""Gradients and prox steps with errors that an adversary chooses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, indices, unit
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError, unknown
from tightbound.core.expressions import expression
from tightbound.core.proxies import Altered
from tightbound.core.run import Setup
from tightbound.problems.first_order.classes import FunctionClass
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import draw_direction
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.first_order.wrapper import Wrapper
from tightbound.problems.matrices import on_circle


@dataclass(frozen=True)
class Errors:
    """Each takes the number of the call, and the exact oracle."""

    grad: Callable[[int, Array], Array]  # from the gradient
    prox: Callable[[int, Objective, Array, Array], Array]  # from the point and the step
    shown: Mapping[str, object]

    def describe(self) -> Mapping[str, object]:
        return self.shown


class Inexact(Wrapper, built_in=True):
    """The same class, where each answer has an error e that an adversary chooses.

    `f.grad(x)` is g + e with ‖e‖² ≤ relative² ‖g‖² + absolute². With `of="prox"`,
    `f.prox(x, step)` is instead the exact prox y of x + e, with ‖e‖² ≤ relative² ‖y − x‖² +
    absolute². Values and measures are exact.

    de Klerk, Glineur and Taylor, "On the worst-case complexity of the gradient method with exact
    line search for smooth strongly convex functions", 2017; Solodov and Svaiter, "A hybrid
    projection-proximal point algorithm", 1999.

    Args:
        functions: a class of functions or operators, without a random oracle.
        relative, absolute: the limits on the error. Give one or both.
        of: which answers have errors: "grad", which includes A(x), or "prox".

    >>> from tightbound.problems import SmoothConvex
    >>> print(Inexact(SmoothConvex(L=1, R=2), absolute=3).assumptions()[-1])
    Each gradient g comes with an error e, where ‖e‖² ≤ (3)².
    """

    def __init__(
        self,
        functions: FunctionClass,
        relative: object = 0,
        absolute: object = 0,
        *,
        of: Literal["grad", "prox"] = "grad",
    ) -> None:
        super().__init__(functions)
        if of not in ("grad", "prox"):
            raise unknown("kind of answer", of, ("grad", "prox"))
        if functions.random or functions.names or isinstance(functions, Wrapper):
            raise ClaimError(f"Inexact takes a class such as SmoothConvex(L, R), not {functions!r}")
        limits = {"relative": relative, "absolute": absolute}
        self.of, self._limits = of, {k: expression(v, k) for k, v in limits.items() if v != 0}
        if not self._limits:
            raise ClaimError("Inexact needs a limit on the error; give relative= or absolute=")
        self.constants |= self._limits

    def assumptions(self) -> Sequence[str]:
        of_what = {"relative": "‖g‖²" if self.of == "grad" else "‖y − x‖²", "absolute": ""}
        limit = " + ".join(f"({value})²{of_what[kind]}" for kind, value in self._limits.items())
        if self.of == "grad":
            return (
                *super().assumptions(),
                f"Each gradient g comes with an error e, where ‖e‖² ≤ {limit}.",
            )
        return (*super().assumptions(), f"Each prox y of x is that of x + e, where ‖e‖² ≤ {limit}.")

    def conditions(self) -> Sequence[sympy.Basic]:
        found = [sympy.Ge(limit, 0, evaluate=False) for limit in self._limits.values()]
        if self.of == "prox" and "relative" in self._limits:
            found.append(sympy.Lt(self._limits["relative"], 1, evaluate=False))
        return [*super().conditions(), *found]

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        relative, absolute = (constants.pop(kind, 0) for kind in ("relative", "absolute"))
        f = self.functions.build(family, draw, **constants)
        # A rational point of the circle splits the limit, and another turns the error.
        split, angle = draw.fraction("split"), draw.uniform("turn of the error", -1, 1, simplest=0)
        size, flips = draw.uniform("error", -1, 1, simplest=-1), draw.integers("flips", 0, 1)
        shares, (cos, sin) = on_circle(split), on_circle(angle)
        if len(self._limits) > 1:
            relative, absolute = relative * shares[0], absolute * shares[1]
        drift, pull = (
            draw_direction(draw, "drift", len(f.start)),
            draw.fraction("pull of the error"),
        )

        def of_gradient(k: int, g: Array) -> Array:
            sign = 1 - 2 * flips * (k % 2)
            turned = cos * g + sign * sin * _across(g)
            shift = (
                pull * size * unit(turned) + (1 - pull) * sign * drift if np.any(absolute) else 0
            )
            return g + size * relative * turned + absolute * shift

        def of_prox(k: int, exact: Objective, x: Array, step: Array) -> Array:
            shift, share = (1 - 2 * flips * (k % 2)) * absolute * drift, size * relative
            return exact.prox(x + shift / (1 - share), step / (1 - share))

        words = "a·(g, turned by θ) + b·(a mix of that direction and the drift)"
        words = words if self.of == "grad" else "a·(y − x) + b·drift"
        shown = {"error e": words, "a": size * relative, "b": absolute, "tan(θ/2)": angle}
        shown |= {"drift": drift, "mix": pull, "signs alternate": flips}
        return f.carrying(errors=Errors(of_gradient, of_prox, shown))

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        relative, absolute = (constants.pop(kind, 0) for kind in ("relative", "absolute"))
        error, dot = tables.vectors("errors"), tables.dot

        def limited(e: Array, by: Array) -> None:
            tables.require(dot(e, e) - relative**2 * dot(by, by) - absolute**2)

        def of_gradient(k: int, g: Array) -> Array:
            limited(e := error(k), g)
            return g + e

        def of_prox(k: int, exact: Objective, x: Array, step: Array) -> Array:
            e = step * error(k)
            y = exact.prox(x + e, step)
            limited(e, y - x)
            return y

        f = self.functions.from_tables(tables, **constants)
        shown = {"errors": "in order, the rows of `errors` times the unit of the answers"}
        return f.carrying(errors=Errors(of_gradient, of_prox, shown))

    def run(self, setup: Setup) -> Trajectory:
        def oracle(run: Trajectory) -> object:
            inner: Any = self.functions.oracle(run)
            f, errors, calls = inner._f, run.f.errors, count()
            with_errors: dict[str, Any] = {
                "grad": lambda x: errors.grad(next(calls), f.grad(x)),
                "prox": lambda x, step: errors.prox(next(calls), f, x, step),
            }
            inner._f = Altered(f, **{self.of: with_errors[self.of]})
            return inner

        return Trajectory(setup, oracle)

    def __repr__(self) -> str:
        limits = "".join(f", {kind}={value}" for kind, value in self._limits.items())
        of = f", of={self.of!r}" * (self.of != "grad")
        return f"Inexact({self.functions!r}{limits}{of})"


def _across(g: Array) -> Array:
    """The first two coordinates, turned by a right angle."""
    if len(g) < 2:
        return 0 * g
    return np.where(indices(g) == 0, -g[1], np.where(indices(g) == 1, g[0], 0 * g))
