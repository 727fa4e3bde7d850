"""Solves a program in floats. Nothing that it returns is to be trusted without a check."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.estimation import UNBOUNDED, NoWorstCaseError
from tightbound.pep.forms import ONE, Key, Linear, Program, is_product

_TOLERANCE = 1e-10
_ROOM = 1e-12  # for the rounding of a run


@dataclass(frozen=True)
class Solution:
    value: float
    unknowns: dict[Key, float]
    multipliers: dict[str, float]
    vectors: list[str]
    sizes: Mapping[str, float]

    def evaluate(self, form: Linear) -> float:
        return float(sum(weight * self.unknowns.get(key, 0.0) for key, weight in form))

    def coordinates(self, cutoff: float) -> dict[str, Array]:
        """Vectors with these inner products, without the eigenvalues below `cutoff`."""
        names = self.vectors
        gram = np.array([[self.unknowns[min(a, b), max(a, b)] for a in names] for b in names])
        sizes = np.array([self.sizes.get(name, 1.0) for name in names])[:, None]
        eigenvalues, axes = np.linalg.eigh(gram / sizes / sizes.T)
        rank = max(1, int((eigenvalues > cutoff).sum()))
        rows = (sizes * axes * np.sqrt(eigenvalues.clip(0)))[:, ::-1][:, :rank]
        return dict(zip(names, rows, strict=True))

    def realised(self) -> "Solution":
        """With the inner products of real vectors, as a solver's are only nearly."""
        at = self.coordinates(0.0)
        products: dict[Key, float] = {
            (a, b): float(at[a] @ at[b]) for a in at for b in at if a <= b
        }
        return replace(self, unknowns={**self.unknowns, **products})

    def moved_inside(self, inner: "Solution", program: Program) -> "Solution":
        """The nearest point on the way to `inner` at which every constraint holds strictly."""
        here, there = self.realised(), inner.realised()
        ends = [(here.evaluate(f), there.evaluate(f)) for f in program.constraints.values() if f]
        if any(far >= -_ROOM for _, far in ends):
            raise NoWorstCaseError("no samples meet the conditions strictly")
        share = max([0.0, *((near + _ROOM) / (near - far) for near, far in ends if near > -_ROOM)])
        mixed = {k: (1 - share) * v + share * there.unknowns[k] for k, v in here.unknowns.items()}
        return replace(self, unknowns=mixed)


def is_scalar(key: Key, free: Collection[str]) -> bool:
    """Whether `solve` leaves this unknown outside the Gram matrix."""
    return any(name in free for name in key) if is_product(key) else key != ONE


def solve(
    program: Program, free: Collection[str] = (), sizes: Mapping[str, float] = MappingProxyType({})
) -> Solution:
    """The products of the `free` vectors are treated as scalars, outside the Gram matrix.

    `sizes` are those expected of the scalars and vectors, where they are far from 1.
    """
    from scipy import sparse

    vectors = [name for name in program.vectors() if name not in free]
    # Clarabel's cone is the upper triangle by columns, with √2 on the entries off the diagonal.
    triangle = [(min(a, b), max(a, b)) for j, b in enumerate(vectors) for a in vectors[: j + 1]]
    keys: list[Key] = list(dict.fromkeys([*triangle, *program.unknowns()]))
    column = {key: index for index, key in enumerate([*keys, ONE])}
    forms = [program.objective, *program.constraints.values()]
    table = np.zeros((len(forms), len(column)))
    try:
        for row, form in zip(table, forms, strict=True):
            row[[column[key] for key in form.terms]] = list(form.terms.values())
    except OverflowError:
        raise NoWorstCaseError("the coefficients overflow") from None

    factors = ([key] if isinstance(key, str) else key for key in column)
    units = np.array([math.prod(sizes.get(name, 1.0) for name in names) for names in factors])
    table *= units
    if not np.isfinite(table).all():
        raise NoWorstCaseError("the coefficients overflow")
    norms = np.where(table.any(axis=1) & bool(sizes), abs(table).max(axis=1), 1.0)
    table /= norms[:, None]

    in_cone = [-1.0 if a == b else -math.sqrt(2) for a, b in triangle]
    cone = sparse.diags(in_cone, shape=(len(triangle), len(keys)))
    matrix = sparse.vstack([sparse.csc_matrix(table[1:, :-1]), cone], format="csc")
    limits = np.concatenate([-table[1:, -1], np.zeros(len(triangle))])
    x, z = _clarabel(-table[0, :-1], matrix, limits, len(forms) - 1, len(vectors))

    point = np.append(x, 1.0)
    multipliers = z[: len(forms) - 1] * norms[0] / norms[1:]
    return Solution(
        value=float(norms[0] * table[0] @ point),
        unknowns=dict(zip(column, (units * point).tolist(), strict=True)),
        multipliers=dict(zip(program.constraints, multipliers.tolist(), strict=True)),
        vectors=vectors,
        sizes=sizes,
    )


def _clarabel(
    costs: Array, matrix: Any, limits: Array, inequalities: int, order: int
) -> tuple[Array, Array]:
    import clarabel
    from scipy import sparse

    settings = clarabel.DefaultSettings()
    settings.verbose = settings.chordal_decomposition_enable = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _TOLERANCE
    # These programs are degenerate. With the defaults, the residuals stall near 1e-7.
    settings.dynamic_regularization_enable, settings.max_step_fraction = False, 0.9
    settings.max_threads = 1  # one seed gives one result, and the caller has the other cores
    cones = [clarabel.NonnegativeConeT(inequalities), clarabel.PSDTriangleConeT(order)]
    no_curvature = sparse.csc_matrix((len(costs), len(costs)))

    def attempt(refined: bool) -> Any:
        settings.iterative_refinement_enable = refined
        try:
            return clarabel.DefaultSolver(
                no_curvature, costs, matrix, limits, cones, settings
            ).solve()
        except BaseException as error:
            if type(error).__name__ != "PanicException":  # from Rust, and not an Exception
                raise
            raise NoWorstCaseError(f"the solver failed: {error}") from None

    # Iterative refinement takes over a quarter of the time, and most programs do not need it.
    answer = attempt(refined=False)
    if not max(answer.r_prim, answer.r_dual) <= 10 * _TOLERANCE:
        answer = attempt(refined=True)
    if "DualInfeasible" in str(answer.status):
        raise NoWorstCaseError(f"the solver finds that {UNBOUNDED}")
    if "Infeasible" in str(answer.status) or not np.isfinite([*answer.x, *answer.z]).all():
        raise NoWorstCaseError(f"the solver ended with {answer.status}")
    return np.array(answer.x), np.array(answer.z)
