"""Methods that measure distances by a kernel's Bregman divergence."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from sympy import Interval, Symbol, oo

from tightbound import Quantity, Theorem
from tightbound.core.arithmetic import Array
from tightbound.core.run import batched
from tightbound.problems import (
    Convex,
    ConvexSet,
    Kernel,
    RelativelySmooth,
    SmoothConvex,
    SumOf,
    first,
    gap,
)
from tightbound.symbols import L, R, T, mu, smallest

_h = Symbol("h", positive=True)
_X = ConvexSet(holds_start=True)
_BAUSCHKE = "Bauschke, Bolte and Teboulle (2017)"


@batched
def bregman_proximal_point(problem: Any, x: Array, step: Array) -> Iterator[Array]:
    """x ← the minimiser of η f(y) + D(y, x)"""
    while True:
        x = (problem.h + step * problem.f).argmin(problem.h.grad(x))
        yield x


@batched
def mirror_descent(problem: Any, x: Array, step: Array) -> Iterator[Array]:
    """x ← the feasible minimiser of η ∇f(x)·y + D(y, x)"""
    while True:
        x = (problem.h + problem.X).argmin(problem.h.grad(x) - step * problem.f.grad(x))
        yield x


@batched
def improved_interior(problem: Any, x: Array, step: Array, weight: Array) -> Iterator[Array]:
    """z takes a mirror step α/c with the gradient at x + α (z − x), then x ← x + α (z − x). First
    α² = (1 − α) c η gives α, and c ← (1 − α) c, from c = weight.
    """
    z = x
    while True:
        c = weight * step
        alpha = ((c * c + 4 * c) ** 0.5 - c) / 2
        weight = (1 - alpha) * weight
        g = problem.f.grad(x + alpha * (z - x))
        z = (problem.h + problem.X).argmin(problem.h.grad(z) - alpha / weight * g)
        x = x + alpha * (z - x)
        yield x


def _moves(name: str, latex: str, order: Callable[[Any], Any]) -> Quantity:
    return Quantity(
        name,
        lambda run: [run.f.h.divergence(*order(pair)) for pair in pairwise(run.iterates)],
        latex=latex,
        words="the divergence between each iterate and the next",
    )


remoteness = Quantity(
    "remoteness",
    lambda run: run.f.h.divergence(run.f.minimiser, run.f.start),
    latex=r"D_h(x^*, x_{\mathrm{start}})",
    words="the divergence of the solution from the start",
)
_backward = _moves("backward", "D_h(x_{t-1}, x_t)", tuple)
_forward = _moves("forward", "D_h(x_t, x_{t-1})", reversed)

point = Theorem(
    "lit.bregman.proximal-point",
    title="The Bregman proximal point method",
    source="Chen and Teboulle (1993)",
    given=SumOf(R, f=Convex(), h=Kernel()),
    algorithm=bregman_proximal_point,
    params={"step": _h},
    ranges={_h: (0, oo)},
    measure=gap,
    bound=remoteness / (_h * T),
)
no_lips = Theorem(
    "lit.bregman.gradient",
    title="Mirror descent on a relatively smooth function",
    source=_BAUSCHKE,
    given=SumOf(R, f=RelativelySmooth(L), X=_X, h=Kernel()),
    algorithm=mirror_descent,
    params={"step": _h / L},
    ranges={_h: Interval.Lopen(0, 1)},
    measure=gap,
    bound=L * remoteness / (_h * T),
)
short_move = Theorem(
    "lit.bregman.gradient.move",
    title="Its shortest move",
    source="Dragomir, Taylor, d'Aspremont and Bolte (2022)",
    given=no_lips.given,
    algorithm=mirror_descent,
    params={"step": 1 / L},
    ranges={T: (2, oo)},
    searched={T: (2, 6)},
    budget=0.2,
    measure=smallest(_backward),
    bound=2 * remoteness / (T * (T - 1)),
)
non_convex = Theorem(
    "lit.bregman.non-convex",
    title="Mirror descent without convexity",
    source="Bolte, Sabach, Teboulle and Vaisbourd (2018)",
    given=SumOf(R, f=RelativelySmooth(L, convex=False), X=_X, h=Kernel()),
    algorithm=mirror_descent,
    params={"step": _h / L},
    ranges={_h: (0, 1)},
    searched={T: (1, 6)},
    budget=0.2,
    measure=smallest(_forward),
    bound=_h / (L * T * (1 - _h)) * (gap.of(first) - gap),
)
non_convex_backward = non_convex.replace(
    id="lit.bregman.non-convex.backward",
    title="The same, with the divergence taken the other way",
    source="Bauschke, Bolte, Chen, Teboulle and Wang (2019)",
    ranges={_h: Interval.Lopen(0, 1)},
    measure=smallest(_backward),
    bound=_h / (L * T) * (gap.of(first) - gap),
)
interior = Theorem(
    "lit.bregman.accelerated",
    title="The improved interior gradient method",
    source="Auslender and Teboulle (2006)",
    given=SumOf(R, f=SmoothConvex(L), X=_X, h=Kernel(mu)),
    algorithm=improved_interior,
    params={"step": mu / L, "weight": _h * L / mu},
    ranges={_h: (0, oo)},
    measure=gap,
    bound=4 / (_h * T**2) * (gap.of(first) + _h * L / mu * remoteness),
)
