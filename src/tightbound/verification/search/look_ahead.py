"""An adversary that looks ahead: a beam search over what a family draws for each round.

Rounds that are not yet chosen hold zeros, which change no regret, so each node is a whole instance.
Of the sequences with one sum, the best is kept first. For a learner that sees the past only through
that sum, a wide enough beam is thus dynamic programming.
"""

from collections.abc import Generator, Sequence
from itertools import product

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.draw import simplest_unit
from tightbound.core.problem import Rounds
from tightbound.verification.search.searcher import Searcher, distinct
from tightbound.verification.search.space import Point, Structure

Walk = Generator[Array, Array, Array]  # yields candidates, is sent their scores, returns its best

_MOVES = 8  # that are tried in a round; all the corners of its cube, if they are no more
_NARROWEST, _WIDEST = 6, 2048
_PATIENCE = 4  # generations without a gain
_REFINEMENTS = 3  # of an edge, each to one part in _MOVES
_EDGE_DIMENSION, _RETRIES = 3, 24
_GOLDEN = (5**0.5 - 1) / 2
_SHORTEST, _LONGEST = 30, 100  # horizons, where the statement leaves a choice


def look_ahead(searcher: Searcher, budget: float) -> list[Point]:
    """The best sequence of each beam."""
    space, closest = searcher.space, searcher.tally.closest
    if closest is None or space.horizons is None or space.theorem.algorithm is None:
        return []
    leader, top = closest.point, space.horizons.high
    found: list[Point] = []
    near = min(max(int(1.5 * (leader.structure.horizon or 0)), _SHORTEST), top)
    for family, rounds in space.theorem.given.rounds.items():
        if rounds.has_edges and searcher.judge.runner.is_trusted:
            budget *= 5  # bisection goes one step at a time, so batches save it little
        sizes = [{"T": min(top, _LONGEST)}, leader.structure.sizes | {"T": near}]
        sizes = [{"T": near, "d": _EDGE_DIMENSION}] if rounds.has_edges else sizes
        structures = distinct(_affordable(searcher, family, s, budget / 4, rounds) for s in sizes)
        for structure in structures:
            share = budget / len(structures)
            end = searcher.spent + share
            plain, extreme = structure.simplest.copy(), np.ones(len(structure.simplest))
            for cube in (plain, extreme):
                cube[: len(structure.symbols)] = leader.cube[: len(structure.symbols)]
            best = searcher.populate(structure, [Point(structure, plain), leader]).best.cube
            if rounds.has_edges:
                found += _along_edges(searcher, structure, rounds.knob, [plain, extreme], end)
            else:
                beams = [_Beam(searcher, structure, rounds.knob, b) for b in (extreme, plain, best)]
                walks = [beam.by_corners(share / len(beams)) for beam in beams]
                for group in [walks] if searcher.judge.runner.batched else zip(walks):
                    if searcher.spent < end or not found:
                        found += _in_step(searcher, structure, group)
            searcher.successive_halving([structure], budget / 8, found[-3:])
    return found


def _in_step(searcher: Searcher, structure: Structure, walks: Sequence[Walk]) -> list[Point]:
    """Their candidates share one batch, which costs little more than each one's own."""
    asked, ends = {walk: next(walk) for walk in walks}, {}
    while asked:
        scores = searcher.score(structure, np.hstack([*asked.values()]))
        widths = np.cumsum([cube.shape[1] for cube in asked.values()])
        for walk, own in zip([*asked], np.split(scores, widths[:-1]), strict=True):
            try:
                asked[walk] = walk.send(own)
            except StopIteration as stop:
                ends[walk] = Point(structure, stop.value)
                del asked[walk]
    return [ends[walk] for walk in walks]


def _along_edges(
    searcher: Searcher, structure: Structure, knob: str, bases: list[Array], end: float
) -> list[Point]:
    """The leader's symbols may be those of a trivial case, so other values take turns with them."""
    assert searcher.space.horizons is not None
    beams = [_Beam(searcher, structure, knob, base).along_edges() for base in bases]
    # A learner may never err on one of the bases, as when it breaks every tie towards its label.
    bases = [base for base, beam in zip(bases, beams, strict=True) if beam.score > -1] or bases
    place = searcher.rng.random(len(structure.symbols))
    for turn in range(_RETRIES):
        if searcher.spent >= end:
            break
        base = bases[turn // 2 % len(bases)]
        if turn % 2:
            place = (place + _GOLDEN) % 1  # which spreads any number of them evenly
            base = np.append(0.15 + 0.7 * place, base[len(place) :])
        beams.append(_Beam(searcher, structure, knob, base).along_edges())
    # A learner that errs to the last round may err for ever.
    beam = max(beams, key=lambda each: (not each.idle, each.score))
    top = min(searcher.space.horizons.high, _LONGEST)
    longer = searcher.space.structure(structure.family, structure.sizes | {"T": top})
    if longer and not beam.idle and (1 + beam.score) * top > len(beam.rows) < top:
        beams.append(beam.continued(longer).along_edges(len(beam.rows)))
    return [each.best for each in beams]


def _affordable(
    searcher: Searcher, family: str, sizes: dict[str, int], budget: float, rounds: Rounds
) -> Structure | None:
    """With those sizes, but no longer than a narrow beam can afford."""
    horizons, horizon = searcher.space.horizons, sizes["T"]
    while horizons and family in searcher.space.families and horizon >= max(horizons.low, 1):
        if structure := searcher.space.structure(family, sizes | {"T": horizon}):
            count, size = structure.knobs[rounds.knob].shape
            moves = (_REFINEMENTS + 1) * [_MOVES] if rounds.has_edges else []
            moves = moves or [_NARROWEST * min(2 ** min(size, 8), _MOVES)]
            price = count * sum(searcher.cost(structure, each) for each in moves)
            if price <= budget * (8 if horizon == horizons.low else 1):
                return structure
        horizon = max(min(int(horizon * 0.7), _LONGEST), horizons.low) * (horizon > horizons.low)
    return None


class _Beam:
    def __init__(self, searcher: Searcher, structure: Structure, knob: str, base: Array) -> None:
        self.searcher, self.structure, self.knob = searcher, structure, knob
        self.idle, self.score = 0, -np.inf  # rounds since the last gain, and the score by then
        self.rows = structure.split(np.arange(len(base)))[knob]  # the coordinates of each round
        self.cube = base[:, None].copy()
        self.rest = simplest_unit(structure.knobs[knob]._replace(simplest=0))
        self.cube[self.rows], self.is_real = self.rest, structure.knobs[knob].spacing != "integer"

    @property
    def best(self) -> Point:
        return Point(self.structure, self.cube[:, 0])

    def continued(self, longer: Structure) -> "_Beam":
        """With the rounds chosen so far. The other knobs repeat their last round."""
        known = self.structure.split(self.best.cube)
        pieces = [
            np.pad(units, [(0, a - b) for a, b in zip(shape, units.shape, strict=True)], "edge")
            if shape
            else units
            for units, shape in zip(known.values(), longer.shapes.values(), strict=True)
        ]
        beam = _Beam(self.searcher, longer, self.knob, np.concatenate([*map(np.ravel, pieces)]))
        beam.cube[beam.rows[: len(self.rows)]] = self.cube[self.rows]
        return beam

    def by_corners(self, budget: float) -> Walk:
        searcher, (count, size) = self.searcher, self.rows.shape
        width, moves = _WIDEST, self._corners(size).shape[1]
        while width > _NARROWEST and count * searcher.cost(self.structure, width * moves) > budget:
            width = max(int(width * 0.7), _NARROWEST)
        for row in self.rows:
            children = self._children(row, self._corners(size))
            order = np.argsort(-(yield children), kind="stable")
            sums = children[self.rows].sum(axis=0)[:, order]
            alike, is_repeat = np.lexsort(sums), np.zeros(len(order), bool)
            is_repeat[alike[1:]] = ~np.diff(sums[:, alike]).any(axis=0)
            self.cube = children[:, order[np.argsort(is_repeat, kind="stable")[:width]]]
        return (yield from self._rearranged(self.cube[:, 0], min(width * moves, 256)))

    def _rearranged(self, best: Array, count: int) -> Walk:
        """A beam undervalues a detour, so stretches of its sequence are then moved or rescaled."""
        rng, (rounds, size), height, idle = self.searcher.rng, self.rows.shape, -np.inf, 0
        step = np.arange(rounds)[:, None]
        for _ in range(rounds):
            length = (rounds ** rng.random(count)).astype(int) + 1
            first, kind = (
                rng.integers(1 - length, rounds),
                rng.integers(5 if self.is_real else 3, size=count),
            )
            offset, turn = step - first, rng.integers(length)
            inside = (offset >= 0) & (offset < length)
            source = first + np.where(kind == 0, (offset + turn) % length, length - 1 - offset)
            rows = best[self.rows][np.where(inside & (kind < 2), source, step).clip(0, rounds - 1)]
            filled = rng.integers(2, size=(count, size))
            rows = np.where((inside & (kind == 2))[..., None], filled, rows)
            scaled = self.rest + (rows - self.rest) * 10 ** rng.uniform(-1, 0.3, (count, 1))
            rows = np.where((inside & (kind > 2))[..., None], scaled.clip(0, 1), rows)
            cube = np.repeat(best[:, None], count, axis=1)
            cube[self.rows, 1:] = rows.transpose(0, 2, 1)[..., 1:]
            scores = yield cube
            idle = 0 if scores.max() > height + 1e-9 else idle + 1
            best, height = cube[:, count - 1 - scores[::-1].argmax()], scores.max()
            if idle > _PATIENCE:
                break
        return best

    def along_edges(self, chosen: int = 0) -> "_Beam":
        """Each round, a move that only just forces a mistake. It teaches the learner least."""
        rng, idle = self.searcher.rng, 0
        for row in self.rows[chosen:]:
            moves = _outermost(rng.random((len(row), _MOVES // 2)))
            moves = np.hstack([moves, 1 - moves])
            scores = self._scores(row, moves)
            gaining, other = moves[:, scores.argmax()], moves[:, scores.argmin()]
            idle = 0 if scores.max() > scores.min() else idle + 1
            if not idle:
                # The nearest pair, so that the way between them stays far from the centre.
                pairs = product(moves.T[scores == scores.max()], moves.T[scores < scores.max()])
                gaining, other = min(pairs, key=lambda pair: abs(pair[0] - pair[1]).sum())
            for _ in range(0 if idle else _REFINEMENTS):
                line = _outermost(np.linspace(gaining, other, _MOVES + 1).T)
                gains = self._scores(row, line[:, 1:-1]) >= scores.max()
                last = np.append(gains, False).argmin()
                gaining, other = line[:, last], line[:, last + 1]
            self.cube[row, 0] = gaining
            self.idle, self.score = idle, scores.max()
            if idle > 3:
                break
        return self

    def _corners(self, size: int) -> Array:
        if 2 ** min(size, 8) <= _MOVES:
            return np.array([*product((1.0, 0.0), repeat=size)]).T
        return self.searcher.rng.integers(2, size=(size, _MOVES)).astype(float)

    def _children(self, row: Array, moves: Array) -> Array:
        children = np.repeat(self.cube, moves.shape[1], axis=1)
        children[row] = np.tile(moves, self.cube.shape[1])
        return children

    def _scores(self, row: Array, moves: Array) -> Array:
        return self.searcher.score(self.structure, self._children(row, moves))


def _outermost(moves: Array) -> Array:
    """The same directions from the centre, on the surface of the cube."""
    return 0.5 + (moves - 0.5) / (2 * abs(moves - 0.5).max(axis=0) + 1e-300)
