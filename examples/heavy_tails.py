"""Under noise with only a p-th moment, clipped SGD has the rate T^(1/p − 1).

Without clipping, SGD loses the rate 1/√T that it has for p = 2.
"""

import numpy as np
from sympy import Rational, sqrt

from tightbound import Theorem, in_expectation
from tightbound.problems import Constrained, HeavyTailed, LipschitzConvex, diameter, gap, mean
from tightbound.symbols import T


def clipped_sgd(f, x, step, level):
    while True:
        g = f.grad(x)
        x = f.project(x - step * g / np.maximum(1, np.linalg.norm(g) / level))
        yield x


p, M = Rational(11, 10), 1.5  # the gradient and the noise together have E‖v‖ᵖ ≤ Mᵖ
level = M * T ** (1 / p)
rate = Theorem(
    "heavy-tails",
    given=HeavyTailed(Constrained(LipschitzConvex(0.5, 1), ["ball"]), sigma=1, p=p),
    algorithm=clipped_sgd,
    params={"step": 1 / level, "level": level},
    steps=T - 1,
    at={T: 200},
    measure=gap.of(mean),
    bound=(1 + diameter) * level / T,
    holds=in_expectation,
    budget=0.3,
)
plain = rate.replace(
    id="heavy-tails.unclipped",
    params={"step": 1 / (M * sqrt(T)), "level": 1e9},
    bound=M / sqrt(T),
    expected="refuted",
)
