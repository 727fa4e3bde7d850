"""EF21 compresses the change in each worker's gradient. To compress the gradient itself fails."""

from sympy import Symbol, sqrt

from tightbound import Theorem
from tightbound.problems import Compressed, FiniteSum, Smooth, best, first, gap, gradient_norm
from tightbound.symbols import L, R, T, n


def ef21(f, x, step, memory):
    sent = [f.grad(x, i) for i in range(f.n)]
    while True:
        x = x - step * sum(sent) / f.n
        sent = [memory * g + f.compress(f.grad(x, i) - memory * g) for i, g in enumerate(sent)]
        yield x


alpha = Symbol("alpha", positive=True)
step = (1 - sqrt(1 - alpha)) / L
rate = Theorem(
    "ef21",
    given=Compressed(FiniteSum(Smooth(L, R)), alpha),
    algorithm=ef21,
    params={"step": step, "memory": 1},
    at={T: (1, 20), n: 2, alpha: (0.1, 0.9)},
    measure=gradient_norm.of(best) ** 2,
    bound=2 * gap.of(first) / (step * T),
    budget=0.2,
)
direct = rate.replace(id="ef21.no-memory", params={"memory": 0}, expected="refuted")
