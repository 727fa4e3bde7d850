"""Linear systems and quadratic forms, built from their spectra."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from tightbound.core.arithmetic import Array, as_float, dot, indices, matvec, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.problem import ProblemClass
from tightbound.core.run import Run, Setup
from tightbound.problems.dynamics import measures
from tightbound.problems.faults import OF_MATRICES, OF_ORACLES
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.trajectory import Trajectory
from tightbound.problems.matrices import (
    diagonal,
    draw_rotation,
    identity,
    in_basis,
    spectral_norm,
    transposed,
)

_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Schur:
    """A = Q(D + N)Qᵀ, with Q orthogonal, D normal and N nilpotent."""

    basis: Array
    spectrum: Array  # the eigenvalues; a complex pair appears as its modulus, twice
    normal: Array
    nilpotent: Array
    is_diagonal: bool = False


@dataclass(frozen=True)
class System(Objective):
    """The matrix A with a start. As a function it is xᵀAx/2."""

    matrix: Array
    form: Schur
    coordinates: Array  # of the start, in the form's basis
    amplification: Array  # the most by which one step can magnify a rounding error


def _diagonal(draw: Draw, spectrum: Array) -> Schur:
    normal = diagonal(spectrum)
    return Schur(identity(draw, len(spectrum)), spectrum, normal, 0 * normal, is_diagonal=True)


def _symmetric(draw: Draw, spectrum: Array) -> Schur:
    normal = diagonal(spectrum)
    return Schur(draw_rotation(draw, "turns", len(spectrum)), spectrum, normal, 0 * normal)


def _sheared(draw: Draw, spectrum: Array) -> Schur:
    d, index = len(spectrum), indices(spectrum)
    above = draw.signed("shear", 10, (d, d), simplest=1) * (index[:, None] < index[None])
    return Schur(draw_rotation(draw, "turns", d), spectrum, diagonal(spectrum), above)


def _spiral(draw: Draw, spectrum: Array) -> Schur:
    """The first two eigenvalues are a complex pair."""
    form = _sheared(draw, np.concatenate([spectrum[:1], spectrum[:1], spectrum[2:]]))
    form.normal[:2, :2] = spectrum[0] * draw_rotation(draw, "angle", 2)
    form.nilpotent[0, 1] *= 0
    return form


def _system(draw: Draw, form: Schur, kept: Array, growth: Array) -> System:
    """`kept` marks the modes that the start may excite; `growth` is each one's factor a step."""
    coordinates = draw.uniform("start", -1, 1, len(form.spectrum), simplest=1) * kept
    matrix = in_basis(form.basis, form.normal + form.nilpotent)
    # Only along the axes does a mode that starts at zero stay at zero in floats.
    excited = as_float(coordinates) != 0 if form.is_diagonal else True
    shear = np.linalg.norm(as_float(form.nilpotent), axis=(0, 1))
    shape = Shape(
        value=lambda x: dot(x, matvec(matrix, x)) / 2,
        grad=lambda x: matvec(matrix, x),
        hessian=lambda x: matrix,
        start=matvec(form.basis, coordinates),
        formula="xᵀAx/2",
    )
    zero, one = draw.constant(0), draw.constant(1)
    amplification = (as_float(growth) * excited).max(axis=0) + shear
    return System(
        shape, 0 * coordinates, zero, one, one, True, matrix, form, coordinates, amplification
    )


class _Spectral(ProblemClass, built_in=True):
    vocabulary = measures.VOCABULARY
    searched = MappingProxyType({"T": (1, 40), "d": (1, 4)})
    momentary = (measures.state_norm, measures.start_norm)
    inputs = 2
    anytime = batched = precise = True
    rational_steps = 40
    effort = 0.3

    def orbit(self, run: Run) -> Array:
        assert isinstance(run, Trajectory)
        return run.iterates

    def describe(self, run: Run) -> Mapping[str, object]:
        return {"A": run.instance.matrix, "start": run.instance.start}

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        d = sizes.get("d", 1)
        return (steps + 4 * d) * d * d

    def __repr__(self) -> str:
        options = [f"{name}=True" for name, value in vars(self).items() if value is True]
        return f"{type(self).__name__}({', '.join([*map(str, self.constants.values()), *options])})"

    @staticmethod
    def _broken_form(system: System, *, symmetric: bool) -> Iterator[str]:
        matrix, form = system.matrix, system.form
        scale = _TOLERANCE * (1 + spectral_norm(matrix))
        if abs(form.basis.T @ form.basis - np.eye(len(matrix))).max() > _TOLERANCE:
            yield "the basis is not orthogonal"
        if symmetric and abs(matrix - transposed(matrix)).max() > scale:
            yield "A is not symmetric"
        if symmetric and abs(np.linalg.eigvalsh(matrix) - np.sort(form.spectrum)).max() > scale:
            yield "A does not have the eigenvalues that it was given"


class LinearSystem(_Spectral, built_in=True):
    """The dynamics x ← Ax, for a square matrix with eigenvalues of modulus up to 2.

    An algorithm is `method(A, x, ...)`, and yields x after each step.

    Args:
        symmetric: A is symmetric. Otherwise it may also shear and spiral.
        stable_start: the start is in the span of the eigenvectors with |λ| < 1.

    >>> print(LinearSystem().assumptions()[0])
    A is any square matrix.
    """

    faults = OF_MATRICES
    longest_horizon = 1000  # 2 to a higher power is no float

    def __init__(self, *, symmetric: bool = False, stable_start: bool = False) -> None:
        if stable_start and not symmetric:
            raise ClaimError("stable_start needs a basis of eigenvectors; add symmetric=True")
        super().__init__()
        self.symmetric, self.stable_start = symmetric, stable_start
        others = {} if symmetric else {"sheared": _sheared, "spiral": _spiral}
        self.families = MappingProxyType({"diagonal": _diagonal, "symmetric": _symmetric, **others})

    def assumptions(self) -> Sequence[str]:
        stable = ["The start is in the span of the eigenvectors with |λ| < 1."]
        matrix = "A is a symmetric matrix." if self.symmetric else "A is any square matrix."
        return [matrix, *stable * self.stable_start]

    def build(self, family: str, draw: Draw, **constants: Array) -> System:
        # On a line every family would be the diagonal one.
        d = draw.size("d", 1 if family == "diagonal" else 2, 4)
        spectrum = draw.uniform("eigenvalues", -2, 2, d, simplest=1)
        form = self.families[family](draw, spectrum)
        moduli = abs(form.spectrum)
        return _system(draw, form, moduli < 1 if self.stable_start else 1, moduli)

    def run(self, setup: Setup) -> Trajectory:
        return Trajectory(setup, lambda run: setup.instance.matrix.copy())

    def audit(self, run: Run) -> Iterable[str]:
        system: System = run.instance
        yield from self._broken_form(system, symmetric=self.symmetric)
        if self.stable_start:
            values, vectors = np.linalg.eigh(system.matrix)
            if norm(vectors[:, abs(values) > 1 + 1e-4].T @ system.start) > _TOLERANCE:
                yield "the start has a component that does not shrink"


class QuadraticForm(_Spectral, built_in=True):
    """f(x) = xᵀAx/2, for a symmetric invertible A with eigenvalues in [−L, L].

    An algorithm is `method(f, x, ...)`, as for any first-order class.

    Args:
        definite: every eigenvalue is positive, so that 0 is a strict minimum.
        stable_start: the start is in the span of the eigenvectors with λ > 0. A is then diagonal,
            since in any other basis rounding alone would carry a run out of that span.

    >>> print(QuadraticForm(L=1).assumptions()[0])
    f(x) = xᵀAx/2, where A is symmetric and invertible with norm at most 1.
    """

    faults = OF_ORACLES

    def __init__(self, L: object, *, definite: bool = False, stable_start: bool = False) -> None:
        super().__init__(L=L)
        self.definite, self.stable_start = definite, stable_start
        others = {} if stable_start else {"symmetric": _symmetric}
        self.families = MappingProxyType({"diagonal": _diagonal, **others})

    def assumptions(self) -> Sequence[str]:
        kind = "positive definite" if self.definite else "symmetric and invertible"
        stable = ["The start is in the span of the eigenvectors with λ > 0."]
        form = f"f(x) = xᵀAx/2, where A is {kind} with norm at most {self.constants['L']}."
        return [form, *stable * self.stable_start]

    def build(self, family: str, draw: Draw, **constants: Array) -> System:
        d = draw.size("d", 1, 4)
        shares = draw.scale("curvature", 1e-4, 1, d)
        if not self.definite:
            shares = shares * (1 - 2 * draw.integers("is_negative", 0, 1, d))
        form = self.families[family](draw, constants["L"] * shares)
        growth = 1 - np.minimum(as_float(shares), 0)
        return _system(draw, form, shares > 0 if self.stable_start else 1, growth)

    def run(self, setup: Setup) -> Trajectory:
        return Trajectory(setup)

    def audit(self, run: Run) -> Iterable[str]:
        system: System = run.instance
        yield from self._broken_form(system, symmetric=True)
        values, vectors = np.linalg.eigh(system.matrix)
        if abs(values).max() > run.setup.constants["L"] * (1 + _TOLERANCE):
            yield "A has an eigenvalue beyond L"
        if (values if self.definite else abs(values)).min() <= 0:
            yield "A is singular, or not definite"
        if self.stable_start and norm(vectors[:, values < 0].T @ system.start) > _TOLERANCE:
            yield "the start has a component of negative curvature"
