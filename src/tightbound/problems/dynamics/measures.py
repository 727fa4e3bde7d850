"""What is measured on a linear system or a quadratic form."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, as_float, dot, matvec, norm
from tightbound.core.quantity import OfRun, Quantity, quantity
from tightbound.problems.constants import vocabulary_of
from tightbound.problems.matrices import diagonal, product, spectral_norm, transposed

_UNDERFLOW = 1e-130  # below this a norm's squares lose digits


def _state_size(run: Any) -> Array:
    return norm(as_float(run.f.start)) * run.f.amplification**run.steps + _UNDERFLOW


def _matrix_size(run: Any) -> Array:
    return abs(as_float(run.f.matrix)).sum(axis=(0, 1)) * (1 + norm(as_float(run.f.start))) ** 2


def _power_of_start(run: Any) -> Array:
    """By repeated squaring, which shares no product with the run."""
    x, square = run.f.start, run.f.matrix
    for bit in reversed(f"{run.steps:b}"):
        x, square = matvec(square, x) if bit == "1" else x, product(square, square)
    return x


def _form(matrix: Array, x: Array) -> Array:
    return dot(x, matvec(matrix, x))


def _form_gradient(run: Any) -> Array:
    """Central differences, which are exact for a quadratic."""
    A, x = run.f.matrix, run.f.start
    return np.array([(_form(A, x + e) - _form(A, x - e)) / 2 for e in diagonal(0 * x + 1)])


def _part(chosen: Callable[[Array], Array]) -> OfRun:
    """The norm of the start's component in the modes that `chosen` picks by eigenvalue."""
    return lambda run: norm(run.f.coordinates * chosen(run.f.form.spectrum))


def _modulus(chosen: Callable[[Array], Array], *, least: bool) -> OfRun:
    """The least or largest |λ| among the chosen modes; 0 if there are none."""

    def compute(run: Any) -> Array:
        spectrum = run.f.form.spectrum
        moduli = abs(spectrum) * chosen(spectrum)
        largest = moduli.max(axis=0)
        return np.where(chosen(spectrum), moduli, largest).min(axis=0) if least else largest

    return compute


current_state = quantity(
    "current_state", "x_T", "the state after T steps", lambda run: run.x, _state_size
)
power_of_start = quantity(
    "power_of_start", "A^T x_0", "A to the power T, times the start", _power_of_start, _state_size
)
state_norm = quantity(
    "state_norm", r"\|x_T\|", "the norm after T steps", lambda run: norm(run.x), _state_size
)
start_norm = quantity("start_norm", r"\|x_0\|", "the start's norm", lambda run: norm(run.f.start))

operator_norm = quantity(
    "operator_norm",
    r"\|A\|_2",
    "the largest singular value of A",
    lambda run: spectral_norm(run.f.matrix),
)
spectral_radius = quantity(
    "spectral_radius",
    r"\rho(A)",
    "the largest modulus of an eigenvalue",
    lambda run: abs(run.f.form.spectrum).max(axis=0),
)
departure = quantity(
    "departure",
    r"\|N\|_F",
    "the norm of the nilpotent part of A's Schur form",
    lambda run: norm(norm(run.f.form.nilpotent)),
)
stable_radius = quantity(
    "stable_radius",
    r"\rho_{<1}",
    "the largest |λ| below 1",
    _modulus(lambda spectrum: abs(spectrum) < 1, least=False),
)
least_growth = quantity(
    "least_growth",
    r"\rho_{>1}",
    "the least |λ| above 1",
    _modulus(lambda spectrum: abs(spectrum) > 1, least=True),
)
lasting_part = quantity(
    "lasting_part",
    r"\|P_{\ge 1} x_0\|",
    "the start's component along the eigenvectors with |λ| ≥ 1",
    _part(lambda spectrum: abs(spectrum) >= 1),
)
growing_part = quantity(
    "growing_part",
    r"\|P_{>1} x_0\|",
    "the start's component along the eigenvectors with |λ| > 1",
    _part(lambda spectrum: abs(spectrum) > 1),
)
least_positive = quantity(
    "least_positive",
    r"\lambda_+",
    "the least positive eigenvalue",
    _modulus(lambda spectrum: spectrum > 0, least=True),
)
least_negative = quantity(
    "least_negative",
    r"|\lambda_-|",
    "the least size of a negative eigenvalue",
    _modulus(lambda spectrum: spectrum < 0, least=True),
)
negative_part = quantity(
    "negative_part",
    r"\|P_- x_0\|",
    "the start's component along the eigenvectors with λ < 0",
    _part(lambda spectrum: spectrum < 0),
)

form = quantity(
    "form",
    r"x^\top A x",
    "the quadratic form of A",
    lambda run: _form(run.f.matrix, run.f.start),
    _matrix_size,
)
symmetrised_form = quantity(
    "symmetrised_form",
    r"x^\top \frac{A + A^\top}{2} x",
    "the quadratic form of A's symmetric part",
    lambda run: _form((run.f.matrix + transposed(run.f.matrix)) / 2, run.f.start),
    _matrix_size,
)
form_gradient = quantity(
    "form_gradient",
    r"\nabla (x^\top A x)",
    "the gradient of the quadratic form",
    _form_gradient,
    _matrix_size,
)
image = quantity(
    "image", "Ax", "the image of x", lambda run: matvec(run.f.matrix, run.f.start), _matrix_size
)

VOCABULARY = vocabulary_of(*(q for q in globals().values() if isinstance(q, Quantity)))
