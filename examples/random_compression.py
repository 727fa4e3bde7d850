"""Descent with an unbiased compressor keeps its rate, if the step is 1 + ω times shorter."""

from sympy import Symbol

from tightbound import Theorem, in_expectation
from tightbound.problems import Compressed, Smooth, average, first, gap, gradient_norm
from tightbound.symbols import L, R, T


def compressed_descent(f, x, step):
    while True:
        x = x - step * f.compress(f.grad(x))
        yield x


omega = Symbol("omega", positive=True)
rate = Theorem(
    "random-compression",
    given=Compressed(Smooth(L, R), omega=omega),
    algorithm=compressed_descent,
    params={"step": 1 / (L * (1 + omega))},
    at={T: (1, 5), omega: (0.5, 4)},
    measure=(gradient_norm**2).of(average),
    bound=2 * L * (1 + omega) * gap.of(first) / (T + 1),
    holds=in_expectation,
    budget=0.3,
)
long = rate.replace(id="random-compression.long", params={"step": 1 / L}, expected="refuted")
