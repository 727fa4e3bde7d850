"""Smooth functions with a strict saddle at the origin, from a random start."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.core.arithmetic import Array, dot, indices, matvec, norm
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.faults import OF_ORACLES
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_direction, draw_start
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.matrices import diagonal, draw_rotation, in_basis, transposed

# Shapes have L = R = 1, so `gamma` below is γ/L. Their start is the centre of the random one.


def _draw_spectrum(draw: Draw, gamma: Array, most: Array) -> tuple[Array, Array]:
    """A basis, and eigenvalues in [−most, −γ] ∪ [0, most] of which the first is negative."""
    d = draw.size("d", 1, 3)
    share = draw.fraction("curvature", d, simplest=0)
    is_negative = (draw.integers("is_negative", 0, 1, d) == 1) | (indices(share) == 0)
    spectrum = np.where(is_negative, -gamma - share * (most - gamma), most * (1 - share))
    return draw_rotation(draw, "turns", d), spectrum


def _draw_centre(draw: Draw, d: int) -> Array:
    return draw.fraction("off_centre", simplest=0) * draw_start(draw, d)


def _quadratic(draw: Draw, gamma: Array, most: Array = 1) -> Shape:
    basis, spectrum = _draw_spectrum(draw, gamma, most)
    H = in_basis(basis, diagonal(spectrum))
    return Shape(
        value=lambda u: dot(u, matvec(H, u)) / 2,
        grad=lambda u: matvec(H, u),
        hessian=lambda u: H,
        start=_draw_centre(draw, len(H)),
        formula="uᵀHu/2",
        numbers={"H": H},
    )


def _wells(draw: Draw, gamma: Array) -> Shape:
    """Bounded below: a run that leaves the saddle settles in a minimum."""
    basis, spectrum = _draw_spectrum(draw, gamma, 1)
    w, back = np.sqrt(3 / (2 * gamma)) * draw.scale("width", 1, 10), transposed(basis)
    return Shape(
        value=lambda u: w**2 * dot(spectrum, 1 - np.cos(matvec(back, u) / w)),
        grad=lambda u: w * matvec(basis, spectrum * np.sin(matvec(back, u) / w)),
        hessian=lambda u: in_basis(basis, diagonal(spectrum * np.cos(matvec(back, u) / w))),
        start=_draw_centre(draw, len(spectrum)),
        formula="w² Σ λᵢ (1 − cos((Qᵀu)ᵢ/w))",
        numbers={"λ": spectrum, "Q": basis, "w": w},
    )


def _rippled(draw: Draw, gamma: Array) -> Shape:
    """The ripple bends the stable manifold, and weakens the push away from it."""
    a = np.minimum(gamma / 3, 1 - gamma) * draw.fraction("ripple")
    plain = _quadratic(draw, gamma, 1 - a)
    v, w = draw_direction(draw, "across", len(plain.start)), draw.scale("width", 1e-3, 1)
    H = plain.numbers["H"]
    return replace(
        plain,
        value=lambda u: plain.value(u) + a * w * (dot(v, u) - w * np.sin(dot(v, u) / w)),
        grad=lambda u: plain.grad(u) + a * w * (1 - np.cos(dot(v, u) / w)) * v,
        hessian=lambda u: H + a * np.sin(dot(v, u) / w) * v[:, None] * v[None],
        formula="uᵀHu/2 + a·w·(v·u − w sin(v·u/w))",
        numbers={"H": H, "a": a, "v": v, "w": w},
    )


def _distances(run: Trajectory) -> Array:
    return run.remember("distances", lambda: np.array([*map(norm, run.outputs)]))[: run.steps + 1]


def _last_distance(run: Trajectory) -> Array:
    """A run that has overflowed goes on to NaN, but it has left all the same."""
    last = norm(run.x)
    if not np.isnan(last).any():
        return last
    return np.where(np.isnan(last) & np.isinf(_distances(run)).any(axis=0), np.inf, last)[()]


saddle_distance = quantity(
    "saddle_distance",
    r"\|x_T\|",
    "the distance from the saddle after T steps",
    _last_distance,
    at_least=0,
)
farthest = quantity(
    "farthest",
    r"\max_{t \le T} \|x_t\|",
    "the greatest distance from the saddle so far",
    lambda run: np.fmax.reduce(_distances(run)),
    at_least=0,
)


class StrictSaddle(ProblemClass, built_in=True):
    """L-smooth C² functions with a strict saddle at 0, from a Gaussian start.

    An algorithm is `method(f, x, ...)`. Every strict saddle of a C² function has such a γ and R.

    Lee, Simchowitz, Jordan and Recht, "Gradient descent only converges to minimizers", 2016.

    Args:
        gamma: the Hessian at 0 has a negative eigenvalue, and none in (−γ, 0).
        R: within this distance of 0, the Hessian differs from that at 0 by at most γ/3.
        sigma: the start's standard deviation in each direction. Its mean is within R of 0.
        quadratic: only quadratic forms.

    >>> print(StrictSaddle(L=2, gamma=1, R=1, sigma=1).assumptions()[0])
    f is C² and 2-smooth.
    """

    vocabulary = vocabulary_of(saddle_distance, farthest)
    searched = MappingProxyType({"T": (1, 40), "d": (1, 3)})
    inputs = 2
    anytime = batched = random = True
    effort = 0.5
    faults = OF_ORACLES

    def __init__(
        self, L: object, gamma: object, R: object, sigma: object, *, quadratic: bool = False
    ) -> None:
        super().__init__(L=L, gamma=gamma, R=R, sigma=sigma)
        self.quadratic = quadratic
        others = {} if quadratic else {"wells": _wells, "rippled": _rippled}
        self.families = MappingProxyType({"quadratic": _quadratic, **others})

    def conditions(self) -> Sequence[sympy.Basic]:
        return [sympy.Le(self.constants["gamma"], self.constants["L"], evaluate=False)]

    def assumptions(self) -> Sequence[str]:
        L, gamma, R, sigma = self.constants.values()
        near = [f"Within {R} of 0, the Hessian differs from that at 0 by at most {gamma / 3}."]
        return [
            f"f is {'a quadratic form' if self.quadratic else 'C²'} and {L}-smooth.",
            f"0 is critical. Its Hessian has a negative eigenvalue, and none in (−{gamma}, 0).",
            *near * (not self.quadratic),
            f"The start is Gaussian, with standard deviation {sigma} in each direction.",
        ]

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        one = draw.constant(1)
        shape = self.families[family](draw, one * constants["gamma"] / constants["L"])
        radius = one * constants["R"]
        return Objective(shape, 0 * shape.start, 0 * one, radius, constants["L"] * radius**2, True)

    def run(self, setup: Setup) -> Trajectory:
        f: Objective = setup.instance
        noise = setup.constants["sigma"] / f.radius * setup.rng.standard_normal(f.start.shape)
        numbers = {**f.shape.numbers, "mean start": f.start}
        drawn = replace(f, shape=replace(f.shape, start=f.shape.start + noise, numbers=numbers))
        return Trajectory(replace(setup, instance=drawn))

    def audit(self, run: Run) -> Iterable[str]:
        f: Objective = run.instance
        L, gamma, R, _ = (float(value) for value in run.setup.constants.values())
        origin, slack = 0 * f.start, 1e-9 * L
        values = np.linalg.eigvalsh(f.hessian(origin))
        if norm(f.grad(origin)) > slack * R or values[0] > slack - gamma:
            yield "0 is not a strict saddle"
        if ((values > slack - gamma) & (values < -slack)).any():
            yield "the Hessian has an eigenvalue between −γ and 0"
        points = np.random.default_rng(0).standard_normal((16, len(origin)))
        for x, scale in zip(points, np.geomspace(0.1, 10, 16), strict=True):
            x = x / norm(x) * R * scale
            if norm(f.grad(x) - f.grad(x / 2)) > (L + slack) * norm(x) / 2:
                yield "f curves more than L allows"
            change = np.linalg.norm(f.hessian(x) - f.hessian(origin), 2)
            if scale <= 1 and change > gamma / 3 + slack:
                yield "the Hessian changes too much near the saddle"

    def describe(self, run: Run) -> Mapping[str, object]:
        f: Objective = run.instance
        scaled = f"{f.height:.9g} · φ(x/{f.radius:.9g})"
        # Once a run has drawn its start, the mean is among the shape's numbers.
        return {"f(x)": scaled, "φ(u)": f.shape.formula, "mean start": f.start, **f.shape.numbers}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return (steps + 8) * sizes.get("d", 1) ** 2
