"""One step of a method that draws a term or a coordinate, in expectation and from any state."""

from collections.abc import Iterator
from typing import Any

from sympy import Max, Symbol, oo, sqrt

from tightbound import Quantity, Theorem, in_expectation
from tightbound.algorithms.stochastic import stochastic_gradient_descent
from tightbound.core.arithmetic import Array, dot
from tightbound.problems import (
    Composite,
    FiniteSum,
    Points,
    RandomCoordinate,
    SmoothConvex,
    SmoothStronglyConvex,
    distance,
    gap,
)
from tightbound.problems.lemmas import ys
from tightbound.symbols import L, R, d, mu, n, previous

_h, _s, _v = (Symbol(name, positive=True) for name in "hsv")
_STRONG = SmoothStronglyConvex(L, mu, R)
_ONE_STEP: dict[str, Any] = {"steps": 1, "holds": in_expectation}


def saga(f: Any, x: Array, step: float, stored: Array) -> Iterator[Any]:
    """x ← prox at x − η (∇fᵢ(x) − ∇fᵢ(φᵢ) + the mean of all ∇fⱼ(φⱼ)), and φᵢ ← the old x"""
    points = [*stored]
    table = [f.grad(point, j) for j, point in enumerate(points)]
    while True:
        i = f.sample()
        g, mean = f.grad(x, i), sum(table) / f.n
        x, table[i], points[i] = f.prox(x - step * (g - table[i] + mean), step), g, x
        yield {"x": x, "points": points}


def point_saga(f: Any, x: Array, step: float, stored: Array) -> Iterator[Any]:
    """x ← prox of ηfᵢ at x + η (gᵢ − the mean of all gⱼ), and gᵢ ← ∇fᵢ(the new x)"""
    table = [*stored]
    while True:
        i = f.sample()
        z = x + step * (table[i] - sum(table) / f.n)
        x = f.prox(z, step, i)
        table[i] = (z - x) / step
        yield {"x": x, "table": table}


def _at_solution(run: Any) -> list[Array]:
    return [run.f.term(i).grad(run.f.minimiser) for i in range(run.at["n"])]


def _stored_gradients(run: Any) -> list[Array]:
    return [g + v for g, v in zip(_at_solution(run), run.f.vs, strict=True)]


def _staleness(run: Any) -> Array:
    points = enumerate(run.state.get("points", run.f.ys))
    return sum(run.f.term(i).divergence(point, run.f.minimiser) for i, point in points)


def _table_error(run: Any) -> Array:
    table = run.state["table"] if run.steps else _stored_gradients(run)
    return sum((g - best) @ (g - best) for g, best in zip(table, _at_solution(run), strict=True))


_noise = Quantity(
    "noise",
    lambda run: sum(dot(g, g) for g in _at_solution(run)) / run.at["n"],
    size=0,
    batched=True,
    latex=r"\sigma_*^2",
    words="the mean squared norm of a term's gradient at x*",
)
_stale = Quantity(
    "staleness",
    _staleness,
    at_least=0,
    latex=r"\sum_i D_{f_i}(\varphi_i, x^*)",
    words="the sum of the terms' divergences at their stored points",
)
_wrong = Quantity(
    "table_error",
    _table_error,
    at_least=0,
    latex=r"\sum_i \|g_i - \nabla f_i(x^*)\|^2",
    words="the squared distance of the stored gradients from those at x*",
)

sgd = Theorem(
    "lit.sgd",
    title="One step of stochastic gradient descent",
    source="Goujaud and others (2024), found numerically",
    given=FiniteSum(_STRONG),
    algorithm=stochastic_gradient_descent,
    params={"step": _h / L},
    ranges={_h: (0, 3), _v: (0, oo), n: (2, 4)},
    where=_noise <= _v**2,
    measure=distance**2,
    bound=(
        _h * R * (1 - mu / L) / 2
        + sqrt(R**2 * (_h * (1 + mu / L) / 2 - 1) ** 2 + (_v * _h / L) ** 2)
    )
    ** 2,
    **_ONE_STEP,
)
interpolating = Theorem(
    "lit.sgd.interpolating",
    title="The same, where every term is least at x*",
    source="Ma, Bassily and Belkin (2018)",
    given=FiniteSum(_STRONG, agreeing=True),
    algorithm=stochastic_gradient_descent,
    params={"step": _h / L},
    ranges={_h: (0, 3), n: (2, 4)},
    measure=distance**2,
    bound=Max(1 - _h * mu / L, _h - 1) ** 2 * R**2,
    **_ONE_STEP,
)
_step = 1 / (2 * (mu * n + L))
_saga = _stale / n + distance**2 / (2 * _step * (1 - _step * mu) * n)
proximal_saga = Theorem(
    "lit.saga",
    title="SAGA, with a prox",
    source="Defazio, Bach and Lacoste-Julien (2014)",
    given=Points(FiniteSum(Composite(_STRONG)), n),
    algorithm=saga,
    params={"step": _step, "stored": ys},
    ranges={n: (2, 3)},
    budget=0.03,
    measure=_saga,
    bound=(1 - _step * mu) * previous(_saga),
    **_ONE_STEP,
)
_long = (sqrt((n - 1) ** 2 + 4 * n * L / mu) - (n - 1)) / (2 * L * n)
_point_saga = _wrong / (n * mu * L) + distance**2
point = Theorem(
    "lit.point-saga",
    title="Point-SAGA",
    source="Defazio (2016)",
    given=Points(FiniteSum(_STRONG), n),
    algorithm=point_saga,
    params={"step": _long, "stored": Quantity("stored", _stored_gradients)},
    ranges={n: (2, 3)},
    budget=0.03,
    measure=_point_saga,
    bound=previous(_point_saga) / (1 + mu * _long),
    **_ONE_STEP,
)
coordinate = Theorem(
    "lit.coordinate",
    title="A potential for random coordinate descent",
    source="Taylor and Bach (2019)",
    given=RandomCoordinate(SmoothConvex(L, R), scaled=False),
    algorithm=stochastic_gradient_descent,
    params={"step": 1 / L},
    ranges={_s: (0, oo), d: (2, 4)},
    measure=((_s + 1) / d + 1) * gap + L / 2 * distance**2,
    bound=previous((_s / d + 1) * gap + L / 2 * distance**2),
    **_ONE_STEP,
)
strongly_convex_coordinate = Theorem(
    "lit.coordinate.strongly-convex",
    title="Random coordinate descent contracts",
    source="Taylor and Bach (2019)",
    given=RandomCoordinate(_STRONG, scaled=False),
    algorithm=stochastic_gradient_descent,
    params={"step": _h / L},
    ranges={_h: (0, 2), d: (2, 4)},
    measure=distance**2,
    bound=(Max((1 - _h * mu / L) ** 2, (1 - _h) ** 2) + d - 1) / d * R**2,
    **_ONE_STEP,
)
