"""A critical point of a smooth game, by its quadratic part, which decides its stability."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
import sympy

from tightbound.algorithms.minimax import Pair
from tightbound.core.arithmetic import Array, as_float, dot, is_exact, matvec
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.games.game import Game, GameClass, GameRun
from tightbound.problems.games.measures import OF_FREE_PLAY
from tightbound.problems.matrices import diagonal, eigenvalues, spectral_norm, transposed


@dataclass(frozen=True, kw_only=True)
class QuadraticPayoff(Game):
    """f = xᵀAy + Σ pᵢxᵢ²/2 − Σ qⱼyⱼ²/2. Any quadratic game is this in the right coordinates."""

    p: Array
    q: Array

    def __call__(self, x: Array, y: Array) -> Array:
        return super().__call__(x, y) + (dot(x, self.p * x) - dot(y, self.q * y)) / 2

    def grad(self, x: Array, y: Array) -> Pair:
        A = self.matrix
        return self.p * x + matvec(A, y), matvec(transposed(A), x) - self.q * y

    @property
    def field(self) -> Array:
        """M, for which descent-ascent is z ← z + ηMz."""
        top = np.concatenate([-diagonal(self.p), -self.matrix], axis=1)
        bottom = np.concatenate([transposed(self.matrix), -diagonal(self.q)], axis=1)
        return np.concatenate([top, bottom])

    @property
    def value_size(self) -> Array:
        return abs(as_float(self.field)).sum(axis=(0, 1))


def _scaled_spectrum(run: GameRun) -> Array:
    """The eigenvalues of ηM."""
    if "step" not in run.at:
        raise ClaimError("a spectral radius depends on the step; add ranges={step: (low, high)}")
    return run.at["step"] * eigenvalues(run.instance.field)


def _optimistic_radius(run: GameRun) -> Array:
    # Each eigenvalue s of ηM gives the two roots of λ² − (1 + s)λ + s/2.
    s = _scaled_spectrum(run)
    root = (1 + s * s) ** 0.5
    return np.maximum(abs(1 + s + root), abs(1 + s - root)).max(axis=0) / 2


def _abscissa(run: GameRun) -> Array:
    spectrum = eigenvalues(run.instance.field)
    return (
        max(value.real for value in spectrum) if is_exact(spectrum) else spectrum.real.max(axis=0)
    )


def _radius_size(run: GameRun) -> Array:
    # Where two eigenvalues meet, they are known only to the square root of the precision.
    return 1e7 * (1 + as_float(run.at["step"]) * run.game.value_size)


gda_radius = quantity(
    "gda_radius",
    r"\rho_{\mathrm{GDA}}",
    "the spectral radius of the Jacobian of descent-ascent",
    lambda run: abs(1 + _scaled_spectrum(run)).max(axis=0),
    _radius_size,
)
ogda_radius = quantity(
    "ogda_radius",
    r"\rho_{\mathrm{OGDA}}",
    "the spectral radius of the Jacobian of optimistic descent-ascent",
    _optimistic_radius,
    _radius_size,
)
abscissa = quantity(
    "abscissa",
    r"\max \operatorname{Re} \lambda(M)",
    "the largest real part of an eigenvalue of M, where descent-ascent is z ← z + ηMz",
    _abscissa,
    lambda run: 1e7 * run.game.value_size,
)
field_radius = quantity(
    "field_radius",
    r"\rho(M)",
    "the largest modulus of an eigenvalue of M, where descent-ascent is z ← z + ηMz",
    lambda run: abs(eigenvalues(run.game.field)).max(axis=0),
    lambda run: 1e7 * run.game.value_size,
)
field_norm = quantity(
    "field_norm",
    r"\|M\|_2",
    "the norm of the Hessian of f",
    lambda run: spectral_norm(run.game.field),
)
own_curvature = quantity(
    "own_curvature",
    "c",
    "the least eigenvalue of ∇²ₓf and of −∇²ᵧf; it is negative only if a player gains by moving",
    lambda run: np.concatenate([run.game.p, run.game.q]).min(axis=0),
)


class QuadraticGame(GameClass, built_in=True):
    """Unconstrained quadratic games with a critical point at 0.

    An algorithm is `method(f, x, y, ...)` and yields `x, y` after each step.

    Daskalakis and Panageas, "The limit points of (optimistic) gradient descent in min-max
    optimization", 2018.

    Args:
        local_nash: 0 is a local Nash equilibrium: neither player gains by moving alone.

    >>> print(QuadraticGame().assumptions()[0])
    f(x, y) is quadratic, with a critical point at 0.
    """

    vocabulary = vocabulary_of(
        *OF_FREE_PLAY, gda_radius, ogda_radius, abscissa, field_radius, field_norm, own_curvature
    )
    momentary = OF_FREE_PLAY
    searched = MappingProxyType({"T": (1, 40), "n": (1, 2), "m": (1, 2)})

    def __init__(self, *, local_nash: bool = False) -> None:
        super().__init__()
        self.local_nash = local_nash

    def assumptions(self) -> Sequence[str]:
        point = "local Nash equilibrium" if self.local_nash else "critical point"
        return [f"f(x, y) is quadratic, with a {point} at 0."]

    def build(self, family: str, draw: Draw, **constants: Array) -> QuadraticPayoff:
        n, m, low = draw.size("n", 1, 2), draw.size("m", 1, 2), 0 if self.local_nash else -1
        p, q = draw.uniform("p", low, 1, n, simplest=1), draw.uniform("q", low, 1, m, simplest=1)
        return _started(draw, draw.uniform("coupling", -1, 1, (n, m)), p, q)

    def audit(self, run: Run) -> Iterable[str]:
        f: QuadraticPayoff = run.instance
        x, y = f.start
        if self.local_nash and not f(0 * x, y) <= 0 <= f(x, 0 * y):
            yield "a player gains by leaving 0"

    def describe(self, run: Run) -> Mapping[str, object]:
        formula = "xᵀAy + Σ pᵢxᵢ²/2 − Σ qⱼyⱼ²/2"
        own = {"p": run.instance.p, "q": run.instance.q}
        return {**super().describe(run), "f(x, y)": formula, **own}

    def __repr__(self) -> str:
        return f"QuadraticGame({'local_nash=True' * self.local_nash})"


class PlanarGame(QuadraticGame, built_in=True):
    """The one game f(x, y) = xx·x² + xy·xy + yy·y² on the plane, from any start."""

    effort = 0.2

    def __init__(self, *, xx: object = 0, xy: object = 0, yy: object = 0) -> None:
        GameClass.__init__(self, xx=xx, xy=xy, yy=yy)
        self.local_nash = False

    def assumptions(self) -> Sequence[str]:
        (xx, xy, yy), (x, y) = self.constants.values(), sympy.symbols("x y")
        return [f"f(x, y) = {xx * x**2 + xy * x * y + yy * y**2}".replace("**2", "²")]

    def build(self, family: str, draw: Draw, **constants: Array) -> QuadraticPayoff:
        one = draw.constant(1, 1)
        p, q = 2 * constants["xx"] * one, -2 * constants["yy"] * one
        return _started(draw, constants["xy"] * one[None], p, q)

    def __repr__(self) -> str:
        return f"PlanarGame({', '.join(f'{k}={v}' for k, v in self.constants.items())})"


def _started(draw: Draw, matrix: Array, p: Array, q: Array) -> QuadraticPayoff:
    x, y = (draw.uniform(name, -1, 1, len(own), simplest=1) for name, own in (("x", p), ("y", q)))
    return QuadraticPayoff(matrix=matrix, start=(x, y), saddle=(0 * x, 0 * y), p=p, q=q)
