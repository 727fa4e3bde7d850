"""A primal-dual interior-point method for one small, dense semidefinite cone.

It maximises row 0 of A(X) + B·f + c over X ⪰ 0 and free f, with every other row at most 0. The
steps are Mehrotra's, in the scaling of Nesterov and Todd (Vandenberghe, "The CVXOPT linear and
quadratic cone program solvers", 2010).

A general solver factors a matrix with a row for each entry of X, and returns only its last point.
This has a row for each constraint, and returns its whole path: a point a little way back along it
is strictly feasible, as a table and a certificate must be.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array

_MOST_STEPS = 80
_GAP = 1e-9  # relative to the optimum
_NEGLIGIBLE = 1e-4  # an optimum below this counts as this
_PATIENCE = 3  # steps that do not halve the error
_RECENTRINGS = 3  # the most steps that a resumed path spends on becoming feasible again


class Iterate(NamedTuple):
    factor: Array  # X = factor · factorᵀ
    scalars: Array
    multipliers: Array
    slacks: Array
    value: float
    bound: float  # the dual's value
    primal_residual: float
    dual_residual: float
    error: float  # the largest of those, and the relative gap
    sigma: Array  # X and the dual's matrix, once they are scaled to the same diagonal


class Triangle:
    """Symmetric matrices as vectors with the same inner products."""

    def __init__(self, order: int) -> None:
        self.order, (self.rows, self.columns) = order, np.triu_indices(order)
        self.weights = np.where(self.rows == self.columns, 1.0, math.sqrt(2))

    def packed(self, matrix: Array) -> Array:
        return matrix[self.rows, self.columns] * self.weights

    def sums_of_products(self, weights: Array, u: Array, v: Array) -> Array:
        """Σₚ weights[i, p] · (uₚvₚᵀ + vₚuₚᵀ)/2, packed, for each row i of a CSR matrix."""
        counts, entries = np.diff(weights.indptr), self.rows * self.order + self.columns
        sums = np.empty((len(counts), len(entries)))
        for count in np.unique(counts):  # rows of one length are one stacked matrix product
            rows = np.flatnonzero(counts == count)
            at = weights.indptr[rows, None] + np.arange(count)
            left, right = weights.data[at, None] * u[weights.indices[at]], v[weights.indices[at]]
            square = np.hstack([left, right]).mT @ np.hstack([right, left])
            sums[rows] = square.reshape(len(rows), -1).take(entries, axis=1)
        sums *= self.weights / 2
        return sums

    def unpacked(self, vector: Array) -> Array:
        matrix = np.empty((self.order, self.order))
        matrix[self.rows, self.columns] = matrix[self.columns, self.rows] = vector / self.weights
        return matrix


class _Direction(NamedTuple):
    primal: Array  # of X, scaled
    dual: Array  # of the dual's matrix, scaled
    scalars: Array
    slacks: Array
    multipliers: Array


def central_path(
    congruent: Callable[[Array], Array],
    B: Array,
    c: Array,
    is_equality: Array,
    order: int,
    start: Iterate | None = None,
) -> Iterator[Iterate]:
    """The iterates, until they converge or stall. `congruent(W)` has the packed WᵀAᵢW as rows.

    `start` is from the path of a program that lacked the rows whose slacks it gives as 0.
    """
    errors: list[float] = []
    method = _Method(congruent, B, c, is_equality, order)
    if start:
        method.resume(start)
    with suppress(np.linalg.LinAlgError, FloatingPointError):
        for _ in range(_MOST_STEPS):
            with np.errstate(all="raise", under="ignore"):
                if errors:
                    method.step()
                iterate = method.iterate()
            yield iterate
            errors.append(iterate.error)
            before = min(errors[:-_PATIENCE], default=math.inf)
            has_stalled = before < 1e-5 and min(errors) > before / 2
            if errors[-1] < _GAP or has_stalled or abs(iterate.value) > 1e30:
                return


class _Method:
    """X = W·Σ·Wᵀ and the dual's matrix is W⁻ᵀ·Σ·W⁻¹: once scaled, both are the diagonal Σ."""

    def __init__(
        self,
        congruent: Callable[[Array], Array],
        B: Array,
        c: Array,
        is_equality: Array,
        order: int,
    ) -> None:
        self.congruent, self.B, self.c, self.triangle = congruent, B, c, Triangle(order)
        self.has_slack = ~is_equality
        self.W, self.sigma = np.eye(order), np.ones(order)
        self.scalars, self.recentrings = np.zeros(B.shape[1]), 0
        self.dual_residual = 1.0  # as a share of the first; the scaling would magnify its rounding
        self.slacks, self.multipliers = 1.0 * self.has_slack, 1.0 * self.has_slack

    def resume(self, start: Iterate) -> None:
        """A new row's slack and multiplier have the product that the others have on average."""
        self.W, self.sigma = start.factor / np.sqrt(start.sigma), start.sigma
        self.scalars, s, y = start.scalars, start.slacks, start.multipliers
        is_new, mu = self.has_slack & (s == 0), np.mean([*self.sigma**2, *(s * y)[s > 0]])
        self.slacks, self.multipliers, self.recentrings = s, y, _RECENTRINGS
        self.iterate()
        self.slacks = np.where(is_new, np.maximum(abs(self.of_rows), math.sqrt(mu)), s)
        self.multipliers = np.where(is_new, mu / np.where(is_new, self.slacks, 1), y)

    def iterate(self) -> Iterate:
        self.A, B, y = self.congruent(self.W), self.B, self.multipliers
        rows = self.A @ self.triangle.packed(np.diag(self.sigma)) + B @ self.scalars + self.c
        self.of_rows = -rows[1:] - self.slacks
        self.of_scalars = B[0] - y @ B[1:]
        self.of_matrix = self.triangle.unpacked(y @ self.A[1:] - self.A[0]) - np.diag(self.sigma)
        value, bound = rows[0], self.c[0] - y @ self.c[1:]
        primal = abs(self.of_rows).max(initial=0)
        dual = max(self.dual_residual, abs(self.of_scalars).max(initial=0) / (1 + y.max(initial=0)))
        gap = abs(bound - value) / max(abs(value), _NEGLIGIBLE)
        return Iterate(
            *(self.W * np.sqrt(self.sigma), self.scalars, y, self.slacks, value, bound),
            *(primal, dual, max(gap, primal / (1 + abs(value)), dual), self.sigma),
        )

    def step(self) -> None:
        sigma, s, y = self.sigma, self.slacks, self.multipliers
        newton, square = self._newton(), np.diag(sigma**2)
        gap = sigma @ sigma + s @ y
        d = newton(-square, -s * y, 2)
        forward, back = self._lengths(d, 1.0)
        hoped = np.vdot(np.diag(sigma) + forward * d.primal, np.diag(sigma) + back * d.dual)
        hoped += (s + forward * d.slacks) @ (y + back * d.multipliers)
        shrinks = max(hoped / gap, 0) ** max(1, 3 * min(forward, back) ** 2)
        mu = (
            (1 if self.recentrings else min(shrinks, 1)) * gap / (len(sigma) + self.has_slack.sum())
        )
        curved = (d.primal @ d.dual + d.dual @ d.primal) / 2
        of_slacks = mu - s * y - d.slacks * d.multipliers
        d = newton(mu * np.eye(len(sigma)) - square - curved, of_slacks, 3)
        forward, back = self._lengths(d, 0.9 + 0.08 * min(forward, back))

        self.recentrings = 0 if forward == back == 1 else max(self.recentrings - 1, 0)
        self.dual_residual *= 1 - back
        self.scalars = self.scalars + forward * d.scalars
        self.slacks, self.multipliers = s + forward * d.slacks, y + back * d.multipliers
        primal = np.linalg.cholesky(np.diag(sigma) + forward * d.primal)
        dual = np.linalg.cholesky(np.diag(sigma) + back * d.dual)
        _, self.sigma, axes = np.linalg.svd(dual.T @ primal)
        self.W = self.W @ primal @ axes.T / np.sqrt(self.sigma)

    def _newton(self) -> Callable[[Array, Array, int], _Direction]:
        """The direction that moves the products of primal and dual by the given amounts."""
        from scipy.linalg import lapack

        A, B, count = self.A[1:], self.B[1:], len(self.multipliers)
        per_multiplier = self.has_slack / np.where(self.has_slack, self.multipliers, 1)
        damping = self.slacks * per_multiplier
        schur = A @ A.T
        diagonal = schur.diagonal() + damping
        np.fill_diagonal(schur, diagonal * (1 + 1e-15))
        by_row = np.maximum(diagonal, 1e-14 * diagonal.max()) ** -0.5
        scales = np.append(by_row, 1 / np.linalg.norm(by_row[:, None] * B, axis=0))
        system = np.block([[schur, B], [B.T, np.zeros((B.shape[1],) * 2)]])
        system *= scales
        system *= scales[:, None]
        system[range(count), range(count)] += 1e-13 * ~self.has_slack  # equalities may repeat
        factors, pivots, _ = lapack.dgetrf(system.T, overwrite_a=True)
        sums = (self.sigma[:, None] + self.sigma) / 2

        def direction(of_matrices: Array, of_slacks: Array, rounds: int) -> _Direction:
            X = self.triangle.packed(of_matrices / sums - self.of_matrix)
            s, y, f = of_slacks * per_multiplier, np.zeros(count), np.zeros(B.shape[1])
            for _ in range(rounds):  # the later rounds are iterative refinement
                left = np.append(A @ X + B @ f + s - self.of_rows, self.of_scalars - y @ B)
                change = scales * lapack.dgetrs(factors, pivots, scales * left)[0]
                dy, df = change[:count], change[count:]
                X, s, y, f = X - dy @ A, s - damping * dy, y + dy, f - df
            if not np.isfinite(change).all():
                raise np.linalg.LinAlgError
            dual = self.triangle.unpacked(y @ A) + self.of_matrix
            return _Direction(self.triangle.unpacked(X), dual, f, s, y)

        return direction

    def _lengths(self, d: _Direction, share: float) -> tuple[float, float]:
        """Of the primal and dual steps: this share of the way to the cone's edge, and at most 1."""
        root, kept = np.sqrt(self.sigma), self.has_slack

        def length(matrix: Array, change: Array, now: Array) -> float:
            rates = np.append(np.linalg.eigvalsh(matrix / root / root[:, None]), change / now)
            return float(share / max(-rates.min(initial=0), share))

        return (
            length(d.primal, d.slacks[kept], self.slacks[kept]),
            length(d.dual, d.multipliers[kept], self.multipliers[kept]),
        )
