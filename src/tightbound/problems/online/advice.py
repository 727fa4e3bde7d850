"""Families of losses for n experts. A sequence has one row for each round."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from tightbound.core.arithmetic import Array, as_float, cumulative, indices
from tightbound.core.draw import Draw
from tightbound.core.errors import UnsuitableError
from tightbound.problems.arrays import numbered
from tightbound.problems.online.patterns import Rows, periodic, round_numbers, with_ending

_LONGEST_REHEARSAL = 100  # rounds; to build the instance costs as much as a run


@dataclass(frozen=True)
class BareMajority:
    """An adaptive adversary: the heaviest experts are wrong, just enough to carry the vote."""

    n: int
    spared: Array  # how many of the first experts are never wrong

    def __call__(self, weights: Array) -> Array:
        may_err = indices(weights) >= self.spared
        order = np.argsort(-weights * may_err, axis=0, kind="stable")
        heaviest_first = np.take_along_axis(weights * may_err, order, axis=0)
        is_needed = 2 * (cumulative(heaviest_first) - heaviest_first) < weights.sum(axis=0)
        losses = np.empty(weights.shape, int)
        np.put_along_axis(losses, order, is_needed, axis=0)
        return losses * may_err


Adversary: TypeAlias = "Array | BareMajority"


def _bits(draw: Draw, n: int) -> Rows:
    return lambda name, rounds: draw.integers(name, 0, 1, (rounds, n))


def _fractions(draw: Draw, n: int) -> Rows:
    return lambda name, rounds: draw.fraction(name, (rounds, n), simplest=0)


def raw_bits(draw: Draw, n: int) -> Array:
    return _bits(draw, n)("wrong", draw.steps)


def periodic_bits(draw: Draw, n: int) -> Array:
    return with_ending(draw, _bits(draw, n), periodic(draw, _bits(draw, n), 4))


def rotation(draw: Draw, n: int) -> Array:
    """The experts take turns to be wrong, in groups. At the end only some are ever right."""
    experts = numbered(n, draw.batch)
    groups = n + 1 - draw.integers("groups merged", 1, n, simplest=1)
    turns = (experts % groups == round_numbers(draw) % groups).astype(int)

    def ending(name: str, rounds: int) -> Array:
        return (experts < n - draw.integers("right at the end", 1, n, simplest=1)).astype(int)

    return with_ending(draw, ending, turns)


def halving(draw: Draw, n: int) -> Array:
    """Half of the experts are wrong, then half of the rest, and so on; then it starts again."""
    block = np.array([(n // (n - expert)).bit_length() - 1 for expert in range(n)])
    period = max(block.max() + draw.choice("last expert errs", (0, 1)), 1)
    wrong = block[numbered(n, draw.batch)] == round_numbers(draw) % period
    return np.broadcast_to(wrong.astype(int), (draw.steps, n, *draw.batch))


def raw_losses(draw: Draw, n: int) -> Array:
    return _fractions(draw, n)("losses", draw.steps)


def periodic_losses(draw: Draw, n: int) -> Array:
    return with_ending(draw, _fractions(draw, n), periodic(draw, _fractions(draw, n), 4))


def bare_majority(draw: Draw, n: int) -> BareMajority:
    return BareMajority(n, draw.integers("spared", 0, 1, simplest=1))


def against_weights(draw: Draw, n: int) -> Array:
    """What that adversary would play against weights β^loss, fixed in advance."""
    if draw.steps > _LONGEST_REHEARSAL:
        raise UnsuitableError("steps")
    adversary, beta = bare_majority(draw, n), as_float(draw.uniform("β", 0.05, 1, simplest=0.5))
    weights, rounds = np.ones((n, *draw.batch)), []
    for _ in range(draw.steps):
        rounds.append(adversary(weights))
        weights = weights * beta ** rounds[-1]
        weights = weights / weights.max(axis=0)
    return np.array(rounds, int).reshape(draw.steps, n, *draw.batch)


Families = dict[str, Callable[[Draw, int], Adversary]]
MISTAKES: Families = {
    "raw bits": raw_bits,
    "periodic bits": periodic_bits,
    "rotation": rotation,
    "halving": halving,
    "against weights": against_weights,
}
FRACTIONAL: Families = {"raw losses": raw_losses, "periodic losses": periodic_losses}
ADAPTIVE: Families = {"bare majority": bare_majority}
