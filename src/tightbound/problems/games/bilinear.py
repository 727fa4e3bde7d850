"""Unconstrained bilinear games, built from their singular values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, matvec, norm
from tightbound.core.draw import Draw
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.games.game import Game, GameClass
from tightbound.problems.games.measures import OF_FREE_PLAY
from tightbound.problems.matrices import draw_rotation, identity, product, transposed


@dataclass(frozen=True, kw_only=True)
class Bilinear(Game):
    singular_values: Array


least_singular_value = quantity(
    "least_singular_value",
    r"\sigma_{\min}",
    "the least singular value of A",
    lambda run: run.game.singular_values.min(axis=0),
)


class BilinearGame(GameClass, built_in=True):
    """f(x, y) = xᵀAy without constraints, for A of full rank with largest singular value L.

    An algorithm is `method(f, x, y, ...)` and yields `x, y` after each step; `f.grad(x, y)` is
    the pair (Ay, Aᵀx).

    Daskalakis, Ilyas, Syrgkanis and Zeng, "Training GANs with optimism", 2018.

    Args:
        square: A is square, so that 0 is the only equilibrium.

    >>> print(BilinearGame(L=1).assumptions()[0])
    f(x, y) = xᵀAy. A is square and invertible, with largest singular value 1.
    """

    families = MappingProxyType(
        {"diagonal": lambda draw, name, size: identity(draw, size), "dense": draw_rotation}
    )
    momentary = (*OF_FREE_PLAY, least_singular_value)
    vocabulary = vocabulary_of(*momentary)
    rational_steps = 30

    def __init__(self, L: object, *, square: bool = True) -> None:
        super().__init__(L=L)
        self.square = square

    def assumptions(self) -> Sequence[str]:
        shape = "is square and invertible" if self.square else "has full rank"
        return [f"f(x, y) = xᵀAy. A {shape}, with largest singular value {self.constants['L']}."]

    def build(self, family: str, draw: Draw, **constants: Array) -> Bilinear:
        n = draw.size("n", 1, 3)
        m = n if self.square else draw.size("m", 1, 3)
        rank, basis = min(n, m), self.families[family]
        others = [draw.scale("singular_values", 1e-2, 1, rank - 1)] if rank > 1 else []
        values = constants["L"] * np.concatenate([draw.constant(1, 1), *others])
        left, right = basis(draw, "left_turns", n), basis(draw, "right_turns", m)
        away = 1 if self.square else draw.fraction("away")

        def player(name: str, basis: Array) -> tuple[Array, Array]:
            """The start, and its part in the kernel, which no gradient moves."""
            c = draw.uniform(name, -1, 1, len(basis), simplest=1)
            resting = matvec(basis, np.concatenate([0 * c[:rank], c[rank:]]))
            return resting + away * matvec(basis[:, :rank], c[:rank]), resting

        (x, x_resting), (y, y_resting) = player("x", left), player("y", right)
        return Bilinear(
            matrix=product(left[:, :rank] * values[None], transposed(right[:, :rank])),
            start=(x, y),
            saddle=(x_resting, y_resting),
            singular_values=values,
        )

    def audit(self, run: Run) -> Iterable[str]:
        game: Bilinear = run.instance
        assert game.saddle is not None
        L, found = run.setup.constants["L"], np.linalg.svd(game.matrix, compute_uv=False)
        if not np.allclose(found, np.sort(game.singular_values)[::-1], rtol=1e-9, atol=0):
            yield "A does not have the singular values that it was given"
        if abs(found[0] - L) > 1e-9 * L:
            yield "the largest singular value is not L"
        if norm(np.concatenate(game.grad(*game.saddle))) > 1e-9 * L:
            yield "the equilibrium is not a critical point"

    def describe(self, run: Run) -> Mapping[str, object]:
        return {**super().describe(run), "singular values": run.instance.singular_values}

    def __repr__(self) -> str:
        return f"BilinearGame({self.constants['L']}{'' if self.square else ', square=False'})"
