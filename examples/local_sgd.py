"""Local SGD on workers with different data has a floor, which the noise at the minimiser sets."""

from itertools import count

from tightbound import Theorem, in_expectation
from tightbound.problems import FiniteSum, SmoothConvex, gap, mean, noise_at_minimiser
from tightbound.symbols import L, R, T, n


def local_sgd(f, x, step, H):
    """Each of two workers samples from two terms of its own. They average every H steps."""
    workers = [x, x]
    for k in count(1):
        workers = [y - step * f.grad(y, 2 * m + f.sample() % 2) for m, y in enumerate(workers)]
        x = sum(workers) / 2
        workers = workers if k % H else [x, x]
        yield x


H, step = 2, 1 / (8 * L)
floor = (20 * step / 2 + 16 * step**2 * L * (H - 1) ** 2) * noise_at_minimiser
rate = Theorem(
    "local-sgd",
    given=FiniteSum(SmoothConvex(L, R)),
    algorithm=local_sgd,
    params={"step": step, "H": H},
    at={T: 5, n: 4},
    measure=gap.of(mean),
    bound=4 * R**2 / (step * (T + 1)) + floor,
    holds=in_expectation,
    budget=0.2,
)
no_floor = rate.replace(
    id="local-sgd.no-floor", bound=4 * R**2 / (step * (T + 1)), expected="refuted"
)
