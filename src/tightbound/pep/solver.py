"""Solves a program in floats. Nothing that it returns is to be trusted without a check."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.estimation import NoWorstCaseError, UnboundedError
from tightbound.pep.coefficients import Coefficients
from tightbound.pep.forms import ONE, Linear, Program, is_product
from tightbound.pep.interior_point import Iterate, Triangle, central_path

FEW = 260  # constraints, which are solved for all at once
_VIOLATION = 1e-9  # of a constraint that was left out
_EARLY = 0.3  # a relative gap
_ROOM = 1e-13  # for the rounding of a run
_DRIFT = 3  # times an equality's residual
_TIGHTER = 1e-5  # by which every inequality is moved, to find a point well inside
_LOSS = 3e-7  # the share of the optimum that is given up for more room than that


@dataclass(frozen=True)
class Solution:
    program: Program
    rows: Coefficients
    sizes: Mapping[str, float]
    path: list[Iterate]  # in the units of `sizes`
    used: Array  # which constraints were solved for

    @property
    def value(self) -> float:
        return float(self.path[-1].value)

    @property
    def multipliers(self) -> dict[str, float]:
        return dict(zip(self.rows.names, self.path[-1].multipliers.tolist(), strict=True))

    @property
    def binds(self) -> Array:
        """For each constraint. One with room to spare has a vanishing multiplier."""
        last = self.path[-1]
        return last.multipliers * self.rows.norms()[1:] > 1e-3 * last.slacks

    def binding(self) -> set[str]:
        return set(compress(self.rows.names, self.binds | self.rows.is_equality))

    def evaluate(self, form: Linear) -> float:
        def term(key: str) -> float:
            if is_product(key):
                return float(np.dot(*(self.place(self.program.point(name)) for name in key)))
            return self._scalars.get(key, 1.0 * (key == ONE))

        return sum(float(weight) * term(key) for key, weight in form)

    def coordinates(self, cutoff: float) -> dict[str, Array]:
        """Vectors with these inner products, without the eigenvalues below `cutoff`."""
        axes, lengths, _ = np.linalg.svd(self.path[-1].factor, full_matrices=False)
        rows = (axes * lengths)[:, : max(1, int((lengths**2 > cutoff).sum()))]
        named = zip(self.rows.vectors, rows, strict=True)
        return {name: self.sizes.get(name, 1.0) * row for name, row in named}

    @cached_property
    def _vectors(self) -> dict[str, Array]:
        return self.coordinates(0)

    @cached_property
    def _scalars(self) -> dict[str, float]:
        named = zip(self.rows.scalars, self.path[-1].scalars.tolist(), strict=True)
        return {name: self.sizes.get(name, 1.0) * value for name, value in named}

    def place(self, v: Linear) -> Array:
        return v.at(self._vectors)

    def inside(self) -> "Solution":
        """A point that is nearly as good, at which every inequality holds strictly."""
        rows, last = self.rows, self.path[-1]
        norms, is_stated = rows.norms(), [*map(bool, self.program.constraints.values())]

        def excess(point: Iterate) -> Array:
            """A run makes each equality exact, which moves the inequalities as far."""
            each = (rows.at(*point[:2]) / norms)[1:]
            drift = _DRIFT * abs(each[rows.is_equality]).max(initial=0)
            return each[~rows.is_equality & is_stated] + drift

        def mixtures(points: Iterable[Iterate]) -> Iterator[tuple[float, float, Iterate]]:
            """The least loss of value on the way to each point, and the share of it to take."""
            for point in (point for point in points if point.primal_residual < 1e-9):
                far, loss = excess(point), max(last.value - point.value, 1e-300)
                if (far < -2 * _ROOM).all():
                    needed = ((near + _ROOM) / np.where(near > -_ROOM, near - far, 1)).max()
                    yield needed * loss, max(needed, min(affordable / loss, 1)), point

        near, affordable = excess(last), _LOSS * abs(last.value)
        options = [*mixtures(self.path)]
        everything = _widened(self.program, self.used, 1.0 * ~self.used)
        is_partial = (everything != self.used).any()
        further = mixtures(_path(rows, everything, (), _early(self.path)) if is_partial else ())
        while min((loss for loss, _, _ in options), default=np.inf) > 10 * affordable:
            if not (option := next(further, None)):
                break
            options.append(option)
        if not options:  # a path may near the optimum from outside all the way
            tighter, is_strict = copy(rows), np.append(False, ~rows.is_equality & is_stated)
            tighter.constants = rows.constants + _TIGHTER * norms * is_strict
            options += islice(mixtures(_path(tighter, everything, ())), 1)
        if not options:
            raise NoWorstCaseError("no samples meet the conditions strictly")
        _, share, point = min(options, key=lambda option: option[0])
        mixed = last._replace(
            factor=np.hstack([np.sqrt(1 - share) * last.factor, np.sqrt(share) * point.factor]),
            scalars=(1 - share) * last.scalars + share * point.scalars,
        )
        return replace(self, path=[mixed])

    def relaxed(self, looser: Mapping[str, Linear], sizes: Mapping[str, float]) -> "Solution":
        """With these constraints in place of their namesakes, and these sizes of vectors."""
        program = replace(self.program, constraints={**self.program.constraints, **looser})
        rows = Coefficients(program, sizes)
        if start := _early(self.path):
            shrunk = self.rows.norms() / rows.norms()
            units = np.array([self.sizes.get(v, 1) / sizes.get(v, 1) for v in rows.vectors])
            start = start._replace(
                factor=units[:, None] * start.factor,
                slacks=start.slacks * shrunk[1:] * [name not in looser for name in rows.names],
                sigma=start.sigma * np.sqrt(shrunk[0]),
            )
        return _solved(program, rows, sizes, (), self.used, start)

    def multipliers_with_room(self, margin: float) -> Iterator[Array]:
        """Ones that prove this much more than the optimum, and leave a definite matrix over."""
        last = self.path[-1]
        feasible = [p for p in self.path if p.dual_residual < 1e-11]
        for point in [p for p in feasible if p.bound - last.bound > margin][-2:]:
            share = margin / (point.bound - last.bound)
            yield (1 - share) * last.multipliers + share * point.multipliers


def solve(
    program: Program,
    free: Collection[str] = (),
    sizes: Mapping[str, float] = MappingProxyType({}),
    like: Solution | None = None,
) -> Solution:
    """The products of the `free` vectors are taken for scalars, so only the multipliers count.

    `sizes` are those expected of the scalars and vectors, where they are far from 1. The
    constraints that `like` needed are used from the start.
    """
    rows = Coefficients(program, sizes)
    is_many = len(rows.names) - len(program.repeats) > FEW and not free
    left_out = program.repeats | program.distant if is_many else program.repeats
    left_out -= set(compress(like.rows.names, like.used)) if like else set()
    used = np.array([name not in left_out for name in rows.names], bool)
    return _solved(program, rows, sizes, free, used)


def _solved(
    program: Program,
    rows: Coefficients,
    sizes: Mapping[str, float],
    free: Collection[str],
    used: Array,
    start: Iterate | None = None,
) -> Solution:
    """The constraints that were left out are added as the solution breaks them."""
    norms, everything = rows.norms(), _widened(program, used, 1.0 * ~used)

    def excess(point: Iterate) -> Array:
        return (rows.at(*point[:2]) / norms)[1:] - max(
            _VIOLATION, 30 * point.error * abs(point.value / norms[0])
        )

    while True:
        path, more = [], used
        try:
            for point in _path(rows, used, free, start):
                path.append(point)
                if point.error < 1e-4 and (used != everything).any():
                    more = _widened(program, used, excess(point))
                    if (more != used).any():
                        break
            else:
                return Solution(program, rows, sizes, _converged(path, norms[0]), used)
        except NoWorstCaseError:
            if (used == everything).all() and not start:
                raise
            more, path = everything, []
        used, start = more, _early(path)
        if start and (rows.at(*start[:2]) / norms)[1:].max() > 1:
            start = None  # the first point of all is no further outside


def _early(path: list[Iterate]) -> Iterate | None:
    """The last point that is far enough from the cone's edge for a changed program to go on."""
    return next((point for point in reversed(path) if point.error > _EARLY), None)


def _widened(program: Program, used: Array, excess: Array) -> Array:
    """With the constraints that are broken, and as many again of those that nearly are."""
    is_new = ~used & [name not in program.repeats for name in program.constraints]
    worst = np.flatnonzero(is_new)[np.argsort(-excess[is_new], kind="stable")]
    more = used.copy()
    more[worst[: 2 * int((excess[is_new] > 0).sum())]] = True
    every = used | is_new
    is_most = more.sum() > 0.6 * every.sum() > used.sum()
    return every if is_most else more


def _converged(path: list[Iterate], unit: float) -> list[Iterate]:
    """Up to its best point."""
    best = min(range(len(path)), key=lambda k: path[k].error)
    if path[best].error < 1e-3:
        return path[: best + 1]
    last = path[-1]
    if last.value > 1e12 * unit * max(last.primal_residual, 1e-3) or last.value > 1e29 * unit:
        raise UnboundedError
    raise NoWorstCaseError("the solver does not converge")


def _path(
    rows: Coefficients, used: Array, free: Collection[str], start: Iterate | None = None
) -> Iterator[Iterate]:
    from scipy import linalg, sparse

    kept, norms = np.append(True, used), rows.norms()
    weights = (sparse.diags(1 / norms) @ rows.weights)[kept]
    is_bounded = np.array([name not in free for name in rows.vectors], bool)
    left, right = (side[np.unique(weights.indices)] for side in (rows.left, rows.right))
    weights, cone = weights[:, np.unique(weights.indices)], Triangle(int(is_bounded.sum()))
    B = rows.of_scalars
    if free:
        whole = Triangle(len(is_bounded))
        B = np.c_[B, rows.of_products[:, ~(is_bounded[whole.rows] & is_bounded[whole.columns])]]
        left, right = left[:, is_bounded], right[:, is_bounded]
    B = (B / norms[:, None])[kept]

    # Scalars that only ever appear together would make the Newton system singular.
    columns = np.flatnonzero(B.any(axis=0))
    if len(columns):
        scaled = B[:, columns] / abs(B[:, columns]).max(axis=0)
        pivots, order = linalg.qr(scaled[1:], mode="r", pivoting=True)
        columns = columns[order[: int((abs(pivots.diagonal()) > 1e-9).sum())]]
        if np.linalg.matrix_rank(scaled, 1e-9) > len(columns):
            raise UnboundedError
    if start:
        start = start._replace(
            scalars=start.scalars[columns],
            multipliers=(start.multipliers * norms[1:] / norms[0])[used],
            slacks=start.slacks[used],
        )
    path = central_path(
        lambda W: cone.sums_of_products(weights, left @ W, right @ W),
        *(B[:, columns], (rows.constants / norms)[kept], rows.is_equality[used], cone.order),
        start,
    )

    def in_units(point: Iterate) -> Iterate:
        scalars, (multipliers, slacks) = np.zeros(B.shape[1]), np.zeros((2, len(used)))
        slacks[used] = point.slacks
        scalars[columns], multipliers[used] = point.scalars, point.multipliers
        factor = np.zeros((len(is_bounded), max(cone.order, 1)))
        factor[is_bounded, : cone.order] = point.factor
        scalars, multipliers = scalars[: len(rows.scalars)], multipliers * norms[0] / norms[1:]
        value, bound = point.value * norms[0], point.bound * norms[0]
        return Iterate(factor, scalars, multipliers, slacks, value, bound, *point[6:])

    return map(in_units, path)
