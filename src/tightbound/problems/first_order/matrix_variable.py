"""Functions of a matrix, in the Frobenius norm or in the spectral one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from tightbound.core.arithmetic import Array, divide, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError, UnsuitableError, UnusableOutputError, unknown
from tightbound.core.fault import wrapped
from tightbound.core.proxies import Intercepted
from tightbound.core.run import Run, Setup, yields_steps
from tightbound.core.signature import Algorithm
from tightbound.problems.constants import check_count, vocabulary_of, whole
from tightbound.problems.first_order.audit import points_to_try, sizes_at
from tightbound.problems.first_order.classes import FunctionClass, SmoothConvex, Variation
from tightbound.problems.first_order.lipschitz_convex import LipschitzConvex
from tightbound.problems.first_order.measures import PointMeasure
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.smooth_nonconvex import Smooth
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.first_order.wrapper import Wrapper
from tightbound.problems.matrices import draw_rotation
from tightbound.problems.stochastic.classes import Noisy
from tightbound.problems.stochastic.heavy_tailed import HeavyTailed

_NORMS = ("frobenius", "spectral")
_GIVING_POINTS = (
    "grad",
    "full_grad",
    "project",
    "lmo",
    "prox",
    "line_search",
    "compress",
    "bounds",
)
_TOLERANCE = 1e-9


def _singular_values(run: Run, flat: Array) -> Array:
    if "rows" not in run.setup.constants:
        raise ClaimError("a matrix norm needs a class such as Matrices(Smooth(L, R), 3, 2)")
    if not np.isfinite(flat).all():
        return abs(flat)
    return np.linalg.svd(flat.reshape(run.setup.constants["rows"], -1), compute_uv=False)


nuclear_gradient_norm = PointMeasure(
    "nuclear_gradient_norm",
    r"\|\nabla f(%s)\|_{*}",
    "the sum of the gradient's singular values",
    lambda run, x: _singular_values(run, run.f.grad(x)).sum(),
    lambda f, reach: f.gradient_size(reach) * len(f.start),
).at_last
spectral_distance = PointMeasure(
    "spectral_distance",
    r"\|%s - x^*\|_2",
    "the distance to the minimiser x*, in the spectral norm",
    lambda run, x: _singular_values(run, x - run.f.minimiser).max(),
    lambda f, reach: f.position_size(reach),
).at_last


def _everywhere(draw: Draw, rows: int, columns: int) -> Array:
    return np.ones((rows, columns))


def _diagonal(draw: Draw, rows: int, columns: int) -> Array:
    return np.eye(rows, columns) * draw.scale("weights", 1e-3, 1, columns)


def _by_column(draw: Draw, rows: int, columns: int) -> Array:
    return np.ones((rows, 1)) * draw.scale("weights", 1e-3, 1, columns)


def _by_row(draw: Draw, rows: int, columns: int) -> Array:
    return _by_column(draw, columns, rows).T


class _SpectralNorm(Variation, built_in=True):
    """ψ(W ∘ PᵀUQ), where that linear map takes the unit spectral ball into the Euclidean one.

    Its adjoint takes a unit gradient to one of nuclear norm at most 1. Even weights give gradients
    of full rank, and one heavy column those of rank 1.
    """

    is_narrower = True

    def promises(self) -> Sequence[str]:
        norms = "Distances, R too, are in the spectral norm, and gradients in the nuclear norm."
        return (*super().promises(), norms)

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        rows, columns = constants["rows"], constants["columns"]
        inner = self.functions.shape(family, draw, **constants)
        if len(inner.start) != rows * columns:
            raise UnsuitableError("d")
        make = draw.choice("weighting", (_everywhere, _diagonal, _by_column, _by_row))
        W = make(draw, rows, columns)
        W = W / min(norm(W.max(axis=0)), norm(W.max(axis=1)))
        P, Q = draw_rotation(draw, "left turns", rows), draw_rotation(draw, "right turns", columns)
        A = W.reshape(-1, 1) * np.kron(P, Q).T
        start = P @ divide(inner.start.reshape(rows, columns), W) @ Q.T
        return Shape(
            lambda u: inner.value(A @ u),
            lambda u: A.T @ inner.grad(A @ u),
            divide(norm(inner.start) * start.ravel(), np.linalg.norm(start, 2)),
            f"ψ(W ∘ PᵀuQ, row by row), where ψ(u) = {inner.formula}",
            {**inner.numbers, "W": W, "P": P, "Q": Q},
            slope=inner.slope,
        )

    def audit(self, run: Run) -> Iterator[str]:
        assert isinstance(run, Trajectory)
        f, L, is_convex = run.f, run.setup.constants["L"], type(self.functions) is not Smooth
        reach = _singular_values(run, f.start - f.minimiser).max()
        if reach > f.radius + _TOLERANCE * f.position_size(0):
            yield "the start is further than R from the minimiser"
        for x, y in combinations(points_to_try(run)[::2], 2):
            _, slope, value = _TOLERANCE * np.add(sizes_at(f, x), sizes_at(f, y))
            change, limit = f.grad(x), L
            if self.is_smooth:
                change, limit = change - f.grad(y), L * _singular_values(run, x - y).max()
            if _singular_values(run, change).sum() > limit + slope:
                yield "a gradient, or its change, is over the limit in the nuclear norm"
            if f.gap(x) < -value or (is_convex and f.divergence(x, y) < -value):
                yield "f* is not the minimum, or f is not convex as promised"


def _on_matrices(shape: tuple[int, int]) -> Callable[..., Any]:
    """Starts a method for matrices on an oracle for flat vectors."""

    def flat(x: Any) -> Any:
        if np.ndim(x) and np.shape(x) != shape:
            raise UnusableOutputError(
                f"the algorithm gave an array of shape {np.shape(x)}; "
                f"keep the start's shape, {shape}"
            )
        return np.ravel(x) if np.ndim(x) else x

    def reshaped(name: str, answer: Any) -> Any:
        if name not in _GIVING_POINTS or answer is None:
            return answer
        return np.reshape(answer, (*np.shape(answer)[:-1], *shape))

    def flat_output(output: Any) -> Any:
        if isinstance(output, Mapping):
            return {k: flat(v) if k == "x" else v for k, v in output.items()}
        return flat(output)

    def start(algorithm: Algorithm, f: Any, x: Array, /, **keywords: Any) -> Any:
        method = algorithm(Intercepted(f, flat, reshaped), x.reshape(shape), **keywords)
        return map(flat_output, method) if yields_steps(method) else method

    return start


class Matrices(Wrapper, built_in=True):
    """The same class, where the method's x and its gradients are matrices.

    A run keeps them flat, row by row. The measures `nuclear_gradient_norm` and `spectral_distance`
    join the class's own, which stay in the Frobenius norm.

    Args:
        functions: a class such as Smooth(L, R), with or without a random oracle.
        rows, columns: whole numbers, or symbols for them.
        norm: that of L and R. With "spectral", gradients are in its dual, the nuclear norm, and
            the class is `Smooth`, `SmoothConvex` or `LipschitzConvex`. Noise stays in Frobenius's.

    >>> print(Matrices(Smooth(L=1, R=2), 3, 2).assumptions()[0])
    x is a 3 × 2 matrix.
    """

    batched = precise = False

    def __init__(
        self,
        functions: FunctionClass,
        rows: object,
        columns: object,
        *,
        norm: Literal["frobenius", "spectral"] = "frobenius",
    ) -> None:
        if norm not in _NORMS:
            raise unknown("norm", norm, _NORMS)
        self._written, self._norm = functions, norm
        super().__init__(_spectral(functions) if norm == "spectral" else functions)
        if functions.names:
            raise ClaimError(f"Matrices takes a class such as Smooth(L, R), not {functions!r}")
        for role, count in (("rows", rows), ("columns", columns)):
            self.constants[role] = whole(count, role)
            check_count(self.constants[role], role)
        self.is_modelled = self.takes_families = False
        self.vocabulary = vocabulary_of(self.vocabulary, nuclear_gradient_norm, spectral_distance)

    def assumptions(self) -> Sequence[str]:
        shape = f"x is a {self.constants['rows']} × {self.constants['columns']} matrix."
        norms = ["Every norm is Frobenius's."] * (self._norm == "frobenius")
        return (shape, *super().assumptions(), *norms)

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        d, asked = constants["rows"] * constants["columns"], draw.sizes.get("d")
        if self._norm == "frobenius":
            del constants["rows"], constants["columns"]
        if draw.sizes.setdefault("d", d) != d:
            raise UnsuitableError(f"d = {asked}")
        f = self.functions.build(family, draw, **constants)
        # The shape sets the dimension, so the search is not to vary it.
        draw.asked_sizes.pop("d", None)
        if asked is None:
            del draw.sizes["d"]
        if len(f.start) != d:
            raise UnsuitableError("d")
        return f

    def run(self, setup: Setup) -> Trajectory:
        if setup.algorithm is None:
            return self.functions.run(setup)
        start = _on_matrices((setup.constants["rows"], setup.constants["columns"]))
        reshaped = replace(setup, algorithm=wrapped(setup.algorithm, start, keeps_trust=False))
        reshaped.rng = setup.rng  # which a claim given the past has set
        return self.functions.run(reshaped)

    def __repr__(self) -> str:
        shape = f"{self.constants['rows']}, {self.constants['columns']}"
        return (
            f"Matrices({self._written!r}, {shape}"
            + ", norm='spectral'" * (self._norm == "spectral")
            + ")"
        )


def _spectral(functions: FunctionClass) -> FunctionClass:
    if isinstance(functions, Noisy | HeavyTailed):
        return functions.around(_spectral(functions.functions))
    if type(functions) not in (Smooth, SmoothConvex, LipschitzConvex) or functions.own_families:
        raise ClaimError(
            "the spectral norm needs Smooth, SmoothConvex or LipschitzConvex, alone or under "
            f"Noisy or HeavyTailed, not {functions!r}"
        )
    return _SpectralNorm(functions)
