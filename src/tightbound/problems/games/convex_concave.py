"""Convex-concave games on cubes, with best replies in closed form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from tightbound.algorithms.minimax import Pair
from tightbound.core.arithmetic import Array, as_float, divide, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.arrays import clip
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.games.game import Game, GameClass, GameRun
from tightbound.problems.games.measures import OF_CONSTRAINED_PLAY, duality_gap
from tightbound.problems.sets import Box


class Cost(NamedTuple):
    """A player's own convex cost, Σ (aᵢuᵢ²/2 + bᵢuᵢ)."""

    a: Array
    b: Array

    def __call__(self, u: Array) -> Array:
        return dot(u, self.a * u / 2 + self.b)

    def least_at(self, slope: Array) -> Array:
        """Where the cost plus slope·u is least on the cube."""
        pull = -self.b - slope
        inside = divide(clip(pull, -self.a, self.a), self.a)
        return np.where(abs(pull) > self.a, np.where(pull > 0, 1, -1), inside)


@dataclass(frozen=True, kw_only=True)
class ConvexConcave(Game):
    of_x: Cost
    of_y: Cost

    def __call__(self, x: Array, y: Array) -> Array:
        return super().__call__(x, y) + self.of_x(x) - self.of_y(y)

    def grad(self, x: Array, y: Array) -> Pair:
        gx, gy = super().grad(x, y)
        return gx + self.of_x.a * x + self.of_x.b, gy - self.of_y.a * y - self.of_y.b

    def best_replies(self, x: Array, y: Array) -> Pair:
        losses, gains = super().grad(x, y)
        return self.of_x.least_at(losses), self.of_y.least_at(-gains)

    @property
    def value_size(self) -> Array:
        own = abs(as_float(np.concatenate([*self.of_x, *self.of_y])))
        return super().value_size + own.sum(axis=0)


def _affine(draw: Draw, name: str, size: int) -> Cost:
    return Cost(draw.constant(0, size), draw.uniform(f"{name}_slope", -1, 1, size, simplest=1))


def _curved(draw: Draw, name: str, size: int) -> Cost:
    return _affine(draw, name, size)._replace(a=draw.fraction(f"{name}_curvature", size))


def _steepest(run: GameRun) -> Array:
    game = run.instance
    rows, columns = (abs(game.matrix).sum(axis=axis) for axis in (1, 0))
    own = (cost.a + abs(cost.b) for cost in (game.of_x, game.of_y))
    return norm(np.concatenate([rows + next(own), columns + next(own)]))


steepest = quantity(
    "steepest", "G", "a limit on the norm of both players' gradients together", _steepest
)
farthest_corner = quantity(
    "farthest_corner",
    "D",
    "the distance from the start to the farthest feasible pair",
    lambda run: norm(1 + abs(run.points[0])),
)


class ConvexConcaveGame(GameClass, built_in=True):
    """f(x, y) = xᵀAy + g(x) − h(y) on two cubes [−1, 1]ⁿ, for separable convex quadratics g and h.

    An algorithm is `method(f, x, y, ...)` and yields `x, y` after each step; `f.grad(x, y)` is
    the pair of gradients, and `f.project(x, y)` the nearest feasible pair.

    Bubeck, "Convex optimization: algorithms and complexity", 2015, section 5.2.

    >>> print(ConvexConcaveGame().assumptions()[0])
    f(x, y) is convex in x and concave in y, each of which lies in a cube.
    """

    families = MappingProxyType({"affine": _affine, "curved": _curved})
    searched = MappingProxyType({"T": (1, 40), "n": (1, 3), "m": (1, 3)})
    vocabulary = vocabulary_of(*OF_CONSTRAINED_PLAY, steepest, farthest_corner)
    momentary = (duality_gap,)

    def assumptions(self) -> Sequence[str]:
        return ["f(x, y) is convex in x and concave in y, each of which lies in a cube."]

    def build(self, family: str, draw: Draw, **constants: Array) -> ConvexConcave:
        n, m, cost = draw.size("n", 1, 3), draw.size("m", 1, 3), self.families[family]
        return ConvexConcave(
            matrix=draw.uniform("coupling", -1, 1, (n, m)),
            start=(
                draw.uniform("x", -1, 1, n, simplest=1),
                draw.uniform("y", -1, 1, m, simplest=1),
            ),
            feasible=Box(draw.constant(-1), draw.constant(1)),
            of_x=cost(draw, "x", n),
            of_y=cost(draw, "y", m),
        )

    def audit(self, run: Run) -> Iterable[str]:
        f: ConvexConcave = run.instance
        (x, y), rng, slack = f.start, np.random.default_rng(0), 1e-12 * f.value_size
        (gx, gy), (best_x, best_y) = f.grad(x, y), f.best_replies(x, y)
        for _ in range(12):
            u, v = rng.uniform(-1, 1, len(x)), rng.uniform(-1, 1, len(y))
            if f(u, y) < f(x, y) + dot(gx, u - x) - slack:
                yield "f is not convex in x"
            if f(x, v) > f(x, y) + dot(gy, v - y) + slack:
                yield "f is not concave in y"
            if f(u, y) < f(best_x, y) - slack or f(x, v) > f(x, best_y) + slack:
                yield "a best reply can be bettered"

    def describe(self, run: Run) -> Mapping[str, object]:
        f: ConvexConcave = run.instance
        formula = "xᵀAy + Σ (aᵢxᵢ²/2 + bᵢxᵢ) − Σ (cⱼyⱼ²/2 + dⱼyⱼ)"
        own = dict(zip("abcd", (*f.of_x, *f.of_y), strict=True))
        return {**super().describe(run), "f(x, y)": formula, **own}
