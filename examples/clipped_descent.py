"""Clipped descent finds a small gradient of an (L0, L1)-smooth function. Plain descent need not."""

import numpy as np
from sympy import Max, sqrt, symbols

from tightbound import Theorem
from tightbound.problems import RelaxedSmooth, best, first, gap, gradient_norm
from tightbound.symbols import T


def descent(f, x, step, longest):
    while True:
        move = step * f.grad(x)
        x = x - move / np.maximum(1, np.linalg.norm(move) / longest)
        yield x


L0, L1 = symbols("L0 L1", positive=True)
clipped = Theorem(
    "clipped-descent",
    given=RelaxedSmooth(L0, L1),
    algorithm=descent,
    params={"step": 1 / (2 * L0), "longest": 1 / (3 * L1)},
    at={T: (1, 30)},
    measure=gradient_norm.of(best),
    bound=Max(sqrt(4 * L0 * gap.of(first) / T), 6 * L1 * gap.of(first) / T),
    budget=0.3,
)
barely = clipped.replace(
    id="clipped-descent.barely", params={"longest": 1000 / L1}, expected="refuted"
)
