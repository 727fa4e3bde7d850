"""Muon's step, without momentum, has its rate under smoothness in the spectral norm only."""

import numpy as np
from sympy import Symbol

from tightbound import Theorem
from tightbound.problems import Matrices, Smooth, best, first, gap, nuclear_gradient_norm
from tightbound.symbols import T


def spectral_descent(f, X, step):
    while True:
        U, _, Vt = np.linalg.svd(f.grad(X), full_matrices=False)
        X = X - step * U @ Vt
        yield X


h = Symbol("h", positive=True)
rate = Theorem(
    "spectral-descent",
    given=Matrices(Smooth(1, 1), 3, 2, norm="spectral"),
    algorithm=spectral_descent,
    params={"step": h},
    ranges={h: (0.01, 1)},
    at={T: (1, 5)},
    measure=nuclear_gradient_norm.of(best),
    bound=gap.of(first) / (h * (T + 1)) + h / 2,
    budget=0.2,
)
frobenius = rate.replace(
    id="spectral-descent.frobenius", given=Matrices(Smooth(1, 1), 3, 2), expected="refuted"
)
