"""A condition at given constants, as the coefficients that a program and a certificate use."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from tightbound.core.errors import ClaimError
from tightbound.core.estimation import NoWorstCaseError
from tightbound.pep.conditions import Condition, Interpolation, Sample
from tightbound.pep.forms import ONE, Key, Linear, Number, combination, constant, decimal

VECTORS, VALUES = ("xa", "ga", "xb", "gb"), ("fa", "fb")


@dataclass(frozen=True)
class Inequality:
    """The sum of its terms is at most 0, for the samples (xa, ga, fa) and (xb, gb, fb)."""

    name: str
    over: Literal["pairs", "points", "solution"]
    terms: dict[str, str]  # a fraction for each of "ga*xb", "fa" and the like, or for "1"

    @cached_property
    def form(self) -> Linear:
        return Linear((_key(name), Fraction(weight)) for name, weight in self.terms.items())

    def evaluated(
        self, value: Callable[[str], Any], product: Callable[[str, str], Any], one: Any
    ) -> Iterator[tuple[Fraction, Any]]:
        """Each weight with its term, such as `value("fa")`, `product("ga", "xb")` or `one`."""
        for key, weight in self.form:
            yield weight, value(key) if isinstance(key, str) else product(*key) if key else one


def _key(name: str) -> str | tuple[str, ...]:
    return ONE if name == "1" else tuple(name.split("*")) if "*" in name else name


def is_well_formed(inequality: Inequality) -> bool:
    names = {"1", *VALUES, *(f"{u}*{v}" for u in VECTORS for v in VECTORS)}
    return inequality.terms.keys() <= names


def ignores_tilts(inequality: Inequality) -> bool:
    """Whether it stays as it is when a linear function is added to f."""
    p = Linear.of("p")
    added = {"ga": p, "gb": p, "fa": p @ Linear.of("xa"), "fb": p @ Linear.of("xb")}
    return inequality.over == "pairs" and _is_unchanged(inequality, added)


def ignores_shifts(inequality: Inequality) -> bool:
    """Whether it stays as it is when the origin and the level of f move."""
    p, c = Linear.of("p"), Linear.of("c")
    return _is_unchanged(inequality, {"xa": p, "xb": p, "fa": c, "fb": c})


def is_same_both_ways(inequality: Inequality) -> bool:
    """Whether it stays as it is when the two samples change places."""
    swaps = {k + a: Linear.of(k + b) - Linear.of(k + a) for k in "xgf" for a, b in ("ab", "ba")}
    return _is_unchanged(inequality, swaps)


def _is_unchanged(inequality: Inequality, added: Mapping[str, Linear]) -> bool:
    new = {name: Linear.of(name) + added.get(name, 0) for name in (*VECTORS, *VALUES)}
    terms = inequality.evaluated(new.__getitem__, lambda u, v: new[u] @ new[v], constant(1))
    return not combination(terms) - inequality.form


def is_homogeneous(interpolation: Interpolation, constants: Mapping[str, object]) -> bool:
    """Whether a magnified instance is one too, as it is not where the slope has a limit."""
    return not any("1" in each.terms for each in at_any_values(interpolation, constants))


def may_be_tilted(stated: Iterable[Inequality]) -> bool:
    """Whether a member plus a linear function is a member, but for where its minimiser lies."""
    return all(each.over == "solution" or ignores_tilts(each) for each in stated)


def at_any_values(
    interpolation: Interpolation, constants: Mapping[str, object]
) -> tuple[Inequality, ...]:
    values = {
        name: value if isinstance(value, float) else 1 / (math.pi + k)  # any value, for a symbol
        for k, (name, value) in enumerate(constants.items())
    }
    return inequalities(interpolation, values, 1, 1, 0)


def inequalities(
    interpolation: Interpolation,
    constants: Mapping[str, float | Fraction],
    radius: Fraction | int,
    slope: Fraction | int,
    m: Fraction | int,
) -> tuple[Inequality, ...]:
    """With points in units of `radius` and answers in units of `slope`.

    The unknowns are those of φ in f = m‖x‖²/2 + (1 − m)φ, which stays well posed as μ nears L.
    """
    exact = {name: decimal(value) for name, value in constants.items()}

    def sample(side: str) -> Sample:
        x, g, f = (Linear.of(name + side) for name in "xgf")
        value = m * (x @ x) / 2 + (1 - m) * f
        return Sample(radius * x, slope * (m * x + (1 - m) * g), slope * radius * value)

    def tabulated(index: int, condition: Condition) -> Inequality:
        try:
            form = Linear() + condition.excess(sample("a"), sample("b"), exact)
        except ClaimError as error:
            raise NoWorstCaseError(str(error)) from None
        weights: dict[Key, Number] = {key: decimal(weight) for key, weight in form}
        size = abs(weights.get("fa", 0)) or max((abs(w) for w in weights.values()), default=1)
        over = "pairs" if condition.is_pairwise(exact) else "points"
        return Inequality(
            condition.name or f"c{index}",
            "solution" if condition.at_solution else over,  # type: ignore[arg-type]
            {
                k if isinstance(k, str) else "*".join(k) or "1": str(w / size)
                for k, w in weights.items()
            },
        )

    return tuple(tabulated(*pair) for pair in enumerate(interpolation.conditions))
