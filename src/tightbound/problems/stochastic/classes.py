"""Classes of functions seen through a random oracle."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tightbound.core.arithmetic import Array, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import expression
from tightbound.core.run import Run, Setup
from tightbound.problems.constants import chosen_names, vocabulary_of
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.composite import Composite
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape
from tightbound.problems.first_order.tables import Tables, Traced
from tightbound.problems.stochastic import measures, noise
from tightbound.problems.stochastic.noise import Noise, with_noise
from tightbound.problems.stochastic.run import CoordinateOracle, StochasticOracle, StochasticRun

NOISES = ("none", "two-point", "gaussian")
TOLERANCE = 1e-9


class RandomOracle(Variation, built_in=True):
    """Functions of another class, with an oracle whose answer is random and right on average."""

    random = True
    oracle: type[StochasticOracle] = StochasticOracle
    is_unbiased = True
    effort = 0.5

    def __init__(self, functions: FunctionClass) -> None:
        super().__init__(functions)
        if functions.random:
            raise ClaimError(f"{functions!r} has a random oracle already; use one at a time")
        self.vocabulary = vocabulary_of(self.vocabulary, measures.VOCABULARY)

    def accepts(self, functions: FunctionClass) -> bool:
        return super().accepts(functions) or isinstance(functions, Composite)

    @property
    def extension(self) -> None:
        return None

    def oracle_promise(self) -> str:
        raise NotImplementedError

    def limit_breaches(self, run: StochasticRun, x: Array) -> Iterable[str]:
        """How the oracle's answer at x is larger than promised."""
        return ()

    def assumptions(self) -> Sequence[str]:
        return (*self.functions.assumptions(), self.oracle_promise())

    def shape(self, family: str, draw: Draw, **constants: Array) -> Shape:
        name = type(self).__name__
        raise ClaimError(f"{name} must be the outermost class, as in {name}(Constrained(...))")

    def run(self, setup: Setup) -> StochasticRun:
        return StochasticRun(setup, self.oracle)

    def audit(self, run: Run) -> Iterator[str]:
        assert isinstance(run, StochasticRun)
        yield from self.functions.audit(run)
        if "tables" in (f := run.f).extras:
            return
        if abs(sum(chance for chance, _ in f.noise.law) - 1) > TOLERANCE:
            yield "the oracle's probabilities do not sum to 1"
        visited = run.outputs[:: len(run.outputs) // 8 + 1]
        for x in (x for x in (f.minimiser, *visited) if norm(x) < 1e100):
            size = f.gradient_size(f.reach(x)) + f.noise.mean(x, norm)
            if self.is_unbiased and norm(f.noise.mean(x) - f.grad(x)) > TOLERANCE * size:
                yield "the oracle is biased"
            yield from self.limit_breaches(run, x)


class Noisy(RandomOracle, built_in=True):
    """The same functions, where `f.grad(x)` is a subgradient plus noise of mean zero.

    `Noisy(LipschitzConvex(rho, R))` promises E‖v‖² ≤ ρ² for every answer v, at every point.
    `Noisy(SmoothConvex(L, R), sigma)` promises E‖v − ∇f(x)‖² ≤ σ² instead.

    Nemirovski, Juditsky, Lan and Shapiro, "Robust stochastic approximation approach to stochastic
    programming", 2009.

    Args:
        functions: the class of functions.
        sigma: the limit on the noise alone. A smooth class needs it.
        noises: the kinds to try. "two-point" ranges from symmetric to a rare large error.

    >>> from tightbound.problems import SmoothConvex
    >>> print(Noisy(SmoothConvex(L=1, R=2), sigma=3).assumptions()[-1])
    The oracle's answer v at x has a subgradient at x as its mean, and E‖v − E v‖² ≤ (3)².
    """

    def __init__(
        self, functions: FunctionClass, sigma: object = None, *, noises: Sequence[str] = NOISES
    ) -> None:
        super().__init__(functions)
        self.noises = chosen_names("noise", noises, NOISES)
        if sigma is not None:
            self.constants["sigma"] = expression(sigma, "sigma")
        elif self.is_smooth:
            raise ClaimError(
                f"the gradients of {functions!r} are unbounded; "
                f"limit the noise alone with Noisy({functions!r}, sigma)"
            )

    def oracle_promise(self) -> str:
        if "sigma" in self.constants:
            limit = f"E‖v − E v‖² ≤ ({self.constants['sigma']})²"
        else:
            limit = f"E‖v‖² ≤ ({self.constants['L']})²"
        return f"The oracle's answer v at x has a subgradient at x as its mean, and {limit}."

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        limit = constants.pop("sigma", None)
        f = self.functions.build(family, draw, **constants)
        kind = draw.choice("noise", self.noises)
        if kind == "none":
            return with_noise(f, noise.noiseless(draw, f))
        share = draw.fraction("noise_share", simplest=0.5)
        if limit is None:
            # A rational point of the circle splits ρ² between the gradient and the noise.
            f = replace(f, height=f.height * (1 - share**2) / (1 + share**2))
            share, limit = 2 * share / (1 + share**2), constants["L"]
        return with_noise(f, _additive(kind, draw, f, share * limit))

    def limit_breaches(self, run: StochasticRun, x: Array) -> Iterator[str]:
        f, constants = run.f, run.setup.constants
        centre = f.grad(x) if "sigma" in constants else 0
        spread = np.sqrt(f.noise.mean(x, lambda v: dot(v - centre, v - centre)))
        slack = TOLERANCE * (spread + np.linalg.norm(centre))
        if spread > abs(constants.get("sigma", constants["L"])) + slack:
            yield "the oracle's second moment is over the limit"

    def __repr__(self) -> str:
        sigma = f", {self.constants['sigma']}" if "sigma" in self.constants else ""
        return f"Noisy({self.functions!r}{sigma})"


def _additive(kind: str, draw: Draw, f: Objective, sigma: Array) -> Noise:
    if kind == "gaussian":
        return noise.gaussian(draw, f, sigma)
    return noise.two_point(draw, f, lambda g: sigma, "", σ=sigma)


class RandomCoordinate(RandomOracle, built_in=True):
    """The same functions, where `f.grad(x)` is d·∂ⱼf(x)·eⱼ for a uniformly drawn coordinate j.

    A method may instead draw `j = f.sample()` and ask for the number `f.partial(x, j)`.
    With `scaled=False` the factor d is left out, and the oracle is biased.

    Bubeck, "Convex optimization: algorithms and complexity", 2015, section 6.4.

    Args:
        functions: a class such as SmoothConvex(L, R).
        scaled: whether the answer has the factor d.

    >>> from tightbound.problems import SmoothConvex
    >>> print(RandomCoordinate(SmoothConvex(L=1, R=2)).assumptions()[-1])
    The oracle answers v = d·∂ⱼf(x)·eⱼ, for j drawn uniformly from the d coordinates.
    """

    oracle = CoordinateOracle
    sizes = ("d",)

    def __init__(self, functions: FunctionClass, *, scaled: bool = True) -> None:
        super().__init__(functions)
        self.is_unbiased = scaled
        self.is_modelled = functions.has_worst_cases and not isinstance(functions, Variation)

    @property
    def is_narrower(self) -> bool:
        """A worst case has d orthogonal blocks of any size, so only a family can attain it."""
        return True

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        assert isinstance(tables, Traced)
        f, d = self.functions.from_tables(tables, **constants), tables.size("d")

        def answer(x: Array, j: int) -> Array:
            return (d if self.is_unbiased else 1) * tables.block(f.grad(x), j, d)

        return with_noise(f, noise.finite(np.ones(d) / d, answer, ""))

    def oracle_promise(self) -> str:
        answer = "d·∂ⱼf(x)·eⱼ" if self.is_unbiased else "∂ⱼf(x)·eⱼ"
        return f"The oracle answers v = {answer}, for j drawn uniformly from the d coordinates."

    def build(self, family: str, draw: Draw, **constants: Array) -> Objective:
        f = self.functions.build(family, draw, **constants)
        return with_noise(f, noise.one_coordinate(draw, f, len(f.start) if self.is_unbiased else 1))
