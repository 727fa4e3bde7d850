"""Under the Polyak-Łojasiewicz inequality the gap falls at each step. The gradient may grow."""

from tightbound import Theorem
from tightbound.algorithms.descent import gradient_descent
from tightbound.problems import PolyakLojasiewicz, first, gap, gradient_norm
from tightbound.symbols import L, T, mu

rate = Theorem(
    "gradient-dominance",
    given=PolyakLojasiewicz(L, mu),
    algorithm=gradient_descent,
    params={"step": 1 / L},
    at={T: (1, 5)},
    measure=gap,
    bound=(1 - mu / L) ** T * gap.of(first),
    budget=0.3,
)
flatter = rate.replace(
    id="gradient-dominance.gradient",
    measure=gradient_norm,
    bound=gradient_norm.of(first),
    expected="refuted",
)
