"""Semidefinite programs that ask how far some linear forms are from being sums of squares."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.proofs.errors import NoProofError

TOLERANCE = 4e-7
LENIENT = 2e-6  # once exact values are put in, a program has no interior and is solved less well
_LARGEST = 300.0  # to which a cost can pull a coefficient
_FIXED_COST = 300
_SETTINGS = ((1e-9, 1e-8), (1e-11, 1e-10))  # damping and regularisation; the second breaks a tie


@dataclass
class Budget:
    """Work is counted, in entries of the programs' matrices, so that a result repeats."""

    left: float
    stops_at_a_pole: bool = False  # so that the end of the range can be proved apart

    def spend(self, work: float) -> None:
        self.left -= work
        if self.left < 0:
            raise NoProofError("the search ran out of its budget")


class Block(NamedTuple):
    """goal + shared · c − facts · z must be a sum of squares and a constant that is not negative.

    Rows go with `keys`: () is the constant, (number,) must cancel, and a pair is an inner product.
    A key that begins with None is one more term that must not be negative.
    """

    keys: Sequence[Any]
    goal: Array
    shared: Array
    facts: Array
    is_equation: Array
    size: float = 0.0  # of the terms that have cancelled in the goal


class Solution(NamedTuple):
    defect: float
    shared: Array
    weights: list[Array]  # of the facts, for each block, each times its fact's size


@cache
def _layout(keys: tuple[Any, ...], squared: tuple[str, ...]) -> tuple[Array, ...]:
    """For each of the solver's rows: the key's row or −1, its factor, and whether it may slip."""
    place = {key: row for row, key in enumerate(keys)}
    signs = [key for key in keys if not key or key[0] is None]
    square = [(a, b) for n, b in enumerate(squared) for a in squared[: n + 1]]
    zeros = [key for key in keys if key not in signs and key not in square]
    rows = np.array([place.get(key, -1) for key in (*zeros, *signs, *square)])
    factors = [1.0] * (len(zeros) + len(signs)) + [1.0 if a == b else 0.5**0.5 for a, b in square]
    slips = [0.0] * len(zeros) + [1.0] * len(signs) + [float(a == b) for a, b in square]
    return (
        rows,
        np.array(factors),
        np.array(slips),
        np.array([len(zeros), len(signs), len(squared)]),
    )


def _reduced(block: Block) -> tuple[tuple[str, ...], Array]:
    """The vectors that may be squared, and the facts that may have a weight."""
    fixed = (block.goal != 0) | block.shared.any(axis=1)
    diagonal = {
        key[0]: row for row, key in enumerate(block.keys) if len(key) == 2 and key[0] == key[1]
    }
    values = [row for row, key in enumerate(block.keys) if len(key) == 1]
    alive = block.facts.any(axis=0)
    while True:
        facts = block.facts * alive
        both = (facts * block.is_equation).any(axis=1) | fixed
        takes, gives = both | (facts > 0).any(axis=1), both | (facts < 0).any(axis=1)
        rows = [r for r in diagonal.values() if not gives[r]]
        rows += [r for r in values if not (gives[r] and takes[r])]
        if not (dead := facts[rows].any(axis=0)).any():
            return tuple(sorted(name for name, row in diagonal.items() if gives[row])), alive
        alive = alive & ~dead


def solve(
    blocks: Sequence[Block],
    budget: Budget,
    costs: Array | None = None,
    prices: Sequence[Array] | None = None,
) -> Solution:
    """Minimise the defect, plus `costs` on the shared unknowns and `prices` on the weights."""
    import clarabel
    from scipy import sparse

    shared = blocks[0].shared.shape[1]
    limits: list[np.ndarray] = []
    entries, cones, spans, size = [], [], [], 1 + shared
    is_free = [np.zeros(1, bool), np.ones(shared, bool)]
    objective = [np.ones(1), np.zeros(shared) if costs is None else costs]
    for number, block in enumerate(blocks):
        squared, alive = _reduced(block)
        rows, factors, slips, (zeros, signs, order) = _layout(tuple(block.keys), squared)
        facts = block.facts[:, alive] / abs(block.facts[:, alive]).max(axis=0)
        own = np.column_stack([block.goal, block.shared])
        own = own / max(abs(own).max(), block.size, 1e-9)
        whole = np.column_stack([own, -facts])[rows] * (factors * (rows >= 0))[:, None]
        whole = np.column_stack([whole[:, :1], slips, whole[:, 1:]])
        kept = whole.any(axis=1) | (np.arange(len(rows)) >= zeros)
        whole, zeros = whole[kept], int(kept[:zeros].sum())
        at, columns = whole[:, 1:].nonzero()
        places = np.where(columns > shared, columns + size - 1 - shared, columns)
        entries.append((-whole[at, columns + 1], at + sum(map(len, limits)), places))
        limits.append(whole[:, 0])
        cones += [clarabel.ZeroConeT(zeros)] * (zeros > 0) + [clarabel.NonnegativeConeT(int(signs))]
        cones += [clarabel.PSDTriangleConeT(int(order))] * int(order > 0)
        is_free.append(block.is_equation[alive])
        price = np.zeros(len(alive)) if prices is None else prices[number] * ~block.is_equation
        objective.append(price[alive])
        spans.append((size, alive))
        size += int(alive.sum())
    top, every = sum(map(len, limits)), np.arange(size)
    signed = every[~np.concatenate(is_free)]
    entries.append((-np.ones(len(signed)), top + np.arange(len(signed)), signed))
    limits.append(np.zeros(len(signed)))
    cones.append(clarabel.NonnegativeConeT(len(signed)))
    values, at, columns = map(np.concatenate, zip(*entries, strict=True))
    budget.spend(len(values) + _FIXED_COST)
    matrix = sparse.csc_matrix((values, (at, columns)), shape=(top + len(signed), size))
    linear, right = np.concatenate(objective), np.concatenate(limits)
    found = Solution(np.inf, np.zeros(shared), [])
    for damping, regularisation in _SETTINGS if np.isfinite(values).all() else ():
        # A little curvature keeps the solution small, and the solver accurate.
        curvature = np.r_[0, np.full(size - 1, damping)]
        curvature[1 : 1 + shared] += abs(objective[1]) / _LARGEST
        square = sparse.csc_matrix((curvature, every, np.arange(size + 1)))
        answer = _clarabel(square, linear, matrix, right, cones, regularisation)
        if answer is None:
            break
        x = np.array(answer.x)
        defect = max(float(x[0]), float(abs(right - matrix @ x - np.array(answer.s)).max()))
        if defect < found.defect:
            weights = [np.zeros(len(alive)) for _, alive in spans]
            for each, (start, alive) in zip(weights, spans, strict=True):
                each[alive] = x[start : start + alive.sum()]
            found = Solution(defect, x[1 : 1 + shared], weights)
        if str(answer.status) == "Solved" or not TOLERANCE < found.defect < 100 * TOLERANCE:
            break
        budget.spend(len(values))
    return found


def _clarabel(
    square: Any, linear: Array, matrix: Any, right: Array, cones: Any, shift: float
) -> Any:
    import clarabel

    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = settings.presolve_enable = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-9
    settings.dynamic_regularization_enable, settings.max_step_fraction = False, 0.93
    settings.static_regularization_constant, settings.max_iter, settings.max_threads = shift, 40, 1
    try:
        answer = clarabel.DefaultSolver(square, linear, matrix, right, cones, settings).solve()
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # from Rust, and not an Exception
            raise
        return None
    return None if "Infeasible" in str(answer.status) or not np.isfinite(answer.x).all() else answer
