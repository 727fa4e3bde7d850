"""Means of n functions, of which the oracle differentiates one at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array, divide, dot, norm
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.pep.conditions import Summand
from tightbound.problems.arrays import remembering
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.composite import Composite
from tightbound.problems.first_order.objective import Objective
from tightbound.problems.first_order.shape import Shape, draw_rows
from tightbound.problems.first_order.tables import Tables
from tightbound.problems.first_order.weighted_sum import Sum
from tightbound.problems.stochastic.classes import TOLERANCE, RandomOracle
from tightbound.problems.stochastic.noise import Answer, finite, with_noise
from tightbound.problems.stochastic.run import IndexedOracle, StochasticRun

_HOLD_A_PARABOLA = ("smooth", "smooth convex", "smooth strongly convex", "Lipschitz convex")
_MOST_KEPT, _WIDEST = 64, 1024  # mixed terms, and the entries of one


class _Term:
    """r·(s·φ(Hu) + c‖u‖²/2) + b·u, for a reflection H."""

    def __init__(
        self, shape: Shape, mirror: Array, tilt: Array, rest: Array, share: Array, flat: Array
    ) -> None:
        self._shape, self._mirror, self._tilt = shape, mirror, tilt
        self._across = divide(2 * mirror, dot(mirror, mirror))
        self._weight, self._flat = rest * share, rest * flat

    def _reflect(self, u: Array) -> Array:
        return u - dot(self._mirror, u) * self._across

    def value(self, u: Array) -> Array:
        own = self._weight * self._shape.value(self._reflect(u)) + self._flat * dot(u, u) / 2
        return own + dot(self._tilt, u)

    def grad(self, u: Array) -> Array:
        slope = self._reflect(self._shape.grad(self._reflect(u)))
        return self._weight * slope + self._flat * u + self._tilt

    def tilted(self, shared: Array) -> Shape:
        """`shared` is a tilt that all terms have."""
        prox = self._shape.prox

        def implicit(u: Array, t: Array) -> Array:
            assert prox is not None
            u = (u - t * (self._tilt + shared)) / (scale := 1 + t * self._flat)
            return self._reflect(prox(self._reflect(u), t * self._weight / scale))

        return Shape(
            value=lambda u: self.value(u) + dot(shared, u),
            grad=lambda u: self.grad(u) + shared,
            start=self._shape.start,
            formula="",
            prox=implicit if prox else None,
        )


class _Terms:
    """Term i is r·φ(Hᵢu) + bᵢ·u for a reflection Hᵢ, which keeps it in φ's class.

    The tilts bᵢ sum to zero, so the terms disagree about the minimiser and their mean does not.
    Where the class's flattest member is known, m‖u‖²/2, each term mixes in its own share of that.
    """

    def __init__(
        self, draw: Draw, shape: Shape, is_smooth: bool, m: Array | None, is_tilted: bool
    ) -> None:
        self.shape, self.n, d = shape, draw.size("n", 1, 6), len(shape.start)
        self.mirrors = draw.uniform("mirrors", -1, 1, (self.n, d))
        rows = draw_rows(draw, "tilts", self.n, d)
        if is_smooth:
            size, self.rest = draw.scale("tilt_size", 1e-3, 100), draw.constant(1)
        else:
            size = draw.fraction("tilt_size", simplest=0.5)
            self.rest = 1 - size
        self.m, self.shares = m, None
        if m is not None:
            self.shares = draw.fraction("term_shares", self.n)
            draw.optional.add("term_shares")
        centred = rows - rows.sum(axis=0) / self.n
        longest = norm(centred.swapaxes(0, 1)).max(axis=0)
        self.tilts = is_tilted * size * centred / np.maximum(longest, draw.constant(1))
        self._terms: dict[int | bytes, _Term] = {}

    def __getitem__(self, i: Array) -> _Term:
        """Term i, where each instance of a batch may have its own i."""
        if isinstance(i, np.ndarray) and i.ndim:
            if (key := i.tobytes()) in self._terms:
                return self._terms[key]
            mixed = self._picked(lambda rows: np.take_along_axis(rows, i[None, None], axis=0)[0])
            if len(self._terms) < _MOST_KEPT and i.size <= _WIDEST:
                self._terms[key] = mixed
            return mixed
        if (i := int(i)) not in self._terms:
            self._terms[i] = self._picked(lambda rows: rows[i])
        return self._terms[i]

    def _picked(self, row: Callable[[Array], Array]) -> _Term:
        share = 1 if self.shares is None else row(self.shares[:, None])[0]
        flat = 0 if self.m is None else (1 - share) * self.m
        return _Term(self.shape, row(self.mirrors), row(self.tilts), self.rest, share, flat)

    def mean(self) -> Shape:
        term, mixed = "ψ(Hᵢu)", {}
        if self.shares is not None and np.any(self.shares != 1):
            term, mixed = "(sᵢψ(Hᵢu) + (1 − sᵢ)m‖u‖²/2)", {"s": self.shares, "m": self.m}
        return Shape(
            value=lambda u: sum(self[i].value(u) for i in range(self.n)) / self.n,
            grad=remembering(lambda u: sum(self[i].grad(u) for i in range(self.n)) / self.n),
            start=self.shape.start,
            formula=f"the mean of r·{term} + tiltᵢ·u, where Hᵢ reflects along mirrorᵢ (or is I "
            f"if that is 0) and ψ(u) = {self.shape.formula}",
            numbers={"r": self.rest, "mirror": self.mirrors, "tilt": self.tilts, **mixed}
            | dict(self.shape.numbers),
            slope=norm(self.tilts.swapaxes(0, 1)).max(axis=0),
        )


class FiniteSum(RandomOracle, built_in=True):
    """f is the mean of n terms, each of which meets the given class's promises.

    `f.grad(x)` is the gradient of a uniformly drawn term. For variance reduction there are also
    `f.n`, `i = f.sample()`, `f.grad(x, i)` for term i at any point, and `f.full_grad(x)`.
    `f.prox(x, step, i)` is the prox of term i, and a quantity finds that term as `run.f.term(i)`.
    A claim may use the symbol `n`.

    Johnson and Zhang, "Accelerating stochastic gradient descent using predictive variance
    reduction", 2013.

    Args:
        functions: a class such as SmoothConvex(L, R), or a `Composite` of one.
        agreeing: whether every term has the gradient of f at x*, as when a model fits its data.

    >>> from tightbound.problems import SmoothConvex
    >>> print(FiniteSum(SmoothConvex(L=1, R=2)).assumptions()[0])
    f is convex, and its gradient is 1-Lipschitz.
    """

    oracle = IndexedOracle
    searched = MappingProxyType({**RandomOracle.searched, "n": (1, 6)})

    sizes = ("n",)

    def __init__(self, functions: FunctionClass, *, agreeing: bool = False) -> None:
        super().__init__(functions)
        self.agreeing = agreeing

    def accepts(self, functions: FunctionClass) -> bool:
        plain = functions.functions if isinstance(functions, Composite) else functions
        if isinstance(plain, Variation):
            raise ClaimError(f"FiniteSum takes a plain class; use {plain.functions!r}")
        return super().accepts(functions)

    @property
    def is_modelled(self) -> bool:  # type: ignore[override]
        has_floor = any(condition.at_solution for condition in self.interpolation.conditions)
        return self.functions.has_worst_cases and not has_floor

    def oracle_promise(self) -> str:
        return (
            "f is the mean of n terms with the same constants, and the oracle answers with the "
            "gradient v of one term, drawn uniformly."
        ) + " At x* all terms have the same gradient." * self.agreeing

    def from_family(self, family: str, draw: Draw, **constants: Array) -> Objective:
        one = self.functions.build(family, draw, **constants)
        is_known = self.functions.is_built_in and self.interpolation.name in _HOLD_A_PARABOLA
        m = constants.get("mu", 0) / constants["L"] * draw.constant(1) if is_known else None
        terms = _Terms(draw, one.shape, self.is_smooth, m, not self.agreeing)
        mean, shared = terms.mean(), getattr(one, "tilt", 0 * one.minimiser)
        f = replace(one, shape=replace(mean, slope=mean.slope + one.shape.slope))

        def term(i: Array) -> Objective:
            placed = (f.minimiser, f.minimum, f.radius, f.height, f.is_smooth)
            return Objective(terms[i].tilted(shared), *placed)

        @remembering  # each outcome of a step asks about the same past
        def answer(x: Array, i: Array) -> Array:
            return f.steepness * (terms[i].grad((x - f.minimiser) / f.radius) + shared)

        return _sampled(f, term, answer, draw.constant(1, terms.n) / terms.n)

    def tabulated(self, sizes: Mapping[str, int], steps: int) -> Sequence[Summand]:
        term, *penalty = self.functions.summands
        each = term._replace(weight=1 / sizes["n"])
        return [each, *[each._replace(shares_tilt=self.agreeing)] * (sizes["n"] - 1), *penalty]

    def from_tables(self, tables: Tables, **constants: Array) -> Objective:
        f, n = self.functions.from_tables(tables, **constants), tables.size("n")

        def term(i: int) -> Objective:
            return f.part({int(i): 1}) if isinstance(f, Sum) else f

        return _sampled(
            f, term, lambda x, i: term(i).grad(x), np.array([f.radius / f.radius] * n) / n
        )

    def limit_breaches(self, run: StochasticRun, x: Array) -> Iterator[str]:
        f, limit = run.f, run.setup.constants["L"]
        for _, i in f.noise.law:
            g = f.noise.answer(x, i)
            if self.is_smooth:
                g = g - f.noise.answer(f.minimiser, i)
            most = limit * f.reach(x) if self.is_smooth else limit
            if norm(g) > most + TOLERANCE * f.gradient_size(f.reach(x)):
                yield "a term's gradient is over the limit"

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return super().cost(3 * steps + sizes.get("n", 1), sizes)


def _sampled(
    f: Objective, term: Callable[[Any], Objective], answer: Answer, chances: Array
) -> Objective:
    noise = finite(chances, answer, "the gradient of term i, with i uniform")
    return with_noise(f, noise).carrying(term=term)
