"""Linear forms in unknown scalars and in the inner products of unknown vectors."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, combinations_with_replacement
from typing import Any, TypeAlias

Number: TypeAlias = Any  # a float, or a rational
# A name stands for a scalar or a vector, a pair of names for an inner product, and () for 1.
Key: TypeAlias = str | tuple[str, ...]
ONE: Key = ()
_ROUNDING = 1e-12


class Linear:
    """A sparse linear combination. It is never changed once made.

    >>> x, y = Linear.of("x"), Linear.of("y")
    >>> ((x + y) @ (x - 2 * y)).terms
    {('x', 'x'): 1, ('x', 'y'): -1, ('y', 'y'): -2}
    """

    __slots__ = ("terms",)

    def __init__(self, terms: Iterable[tuple[Key, Number]] = ()) -> None:
        sums: dict[Key, Number] = {}
        for key, weight in terms:
            sums[key] = sums[key] + weight if key in sums else weight
        self.terms = {key: weight for key, weight in sums.items() if weight}

    @classmethod
    def of(cls, key: Key) -> "Linear":
        return cls([(key, 1)])

    def at(self, vectors: Mapping[str, Any]) -> Any:
        """The combination of these arrays, in floats. A name that they lack stands for 0."""
        zero = 0 * next(iter(vectors.values()))
        return sum((float(weight) * vectors.get(name, 0) for name, weight in self), zero)

    def __iter__(self) -> Iterator[tuple[Any, Number]]:
        return iter(self.terms.items())

    def __getitem__(self, key: Key) -> Number:
        return self.terms.get(key, 0)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: "Linear | Number") -> "Linear":
        other = other if isinstance(other, Linear) else constant(other)
        return Linear([*self, *other]) if other else self

    __radd__ = __add__

    def __neg__(self) -> "Linear":
        return self * -1

    def __sub__(self, other: "Linear | Number") -> "Linear":
        return self.__add__(-other)

    def __rsub__(self, other: Number) -> "Linear":
        return constant(other) - self

    def __mul__(self, factor: Number) -> "Linear":
        if isinstance(factor, Linear):
            raise TypeError("a condition must be linear in values and inner products; use @")
        return self if factor == 1 else Linear((key, factor * weight) for key, weight in self)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> "Linear":
        return self.__mul__(Fraction(1) / divisor)

    def __matmul__(self, other: "Linear") -> "Linear":
        return inner(self, other)


def combination(weighted: Iterable[tuple[Number, Linear]]) -> Linear:
    return Linear((key, factor * w) for factor, form in weighted if factor for key, w in form)


def cancelling(weighted: Iterable[tuple[Number, Linear]]) -> Linear:
    """The combination of measured coefficients: what cancels but for their rounding is 0."""
    terms = [(key, factor * w) for factor, form in weighted if factor for key, w in form]
    sizes = Linear((key, abs(float(weight))) for key, weight in terms)
    return Linear(
        term for term in Linear(terms) if abs(float(term[1])) > _ROUNDING * sizes[term[0]]
    )


def inner(u: Linear, v: Linear) -> Linear:
    return Linear(((a, b) if a <= b else (b, a), p * q) for a, p in u for b, q in v)


def square(v: Linear) -> Linear:
    pairs = combinations_with_replacement(sorted(v), 2)
    return Linear(((a, b), p * q if a == b else 2 * p * q) for (a, p), (b, q) in pairs)


def decimal(number: Number) -> Fraction:
    """A float stands for the decimal that it prints as, here as in a witness."""
    return Fraction(repr(float(number)) if isinstance(number, float) else number)


def constant(value: Number) -> Linear:
    return Linear([(ONE, value)])


def is_product(key: Key) -> bool:
    return isinstance(key, tuple) and key != ONE


@dataclass(frozen=True)
class Program:
    """Maximise `objective` over scalars and vectors of any dimension, with each constraint ≤ 0.

    A product may name one of `points`, which stands for a combination of the unknown vectors.
    That keeps a constraint to a few terms, however long the run.
    """

    objective: Linear
    constraints: Mapping[str, Linear]
    points: Mapping[str, Linear] = field(default_factory=dict)
    equalities: frozenset[str] = frozenset()  # the constraints that are = 0
    distant: frozenset[str] = frozenset()  # those between points far apart, which seldom bind
    repeats: frozenset[str] = frozenset()  # those that are the same as another

    def point(self, name: str) -> Linear:
        return self.points[name] if name in self.points else Linear.of(name)

    def only(self, names: Container[str]) -> "Program":
        """With just these constraints, all of which a solver is to use."""
        kept = {name: form for name, form in self.constraints.items() if name in names}
        return replace(self, constraints=kept, distant=frozenset(), repeats=frozenset())

    def vectors(self) -> list[str]:
        """The unknown ones, in a fixed order."""
        forms = (self.objective, *self.constraints.values())
        named = {
            name: None for form in forms for key in form.terms if is_product(key) for name in key
        }
        return list({vector: None for name in named for vector, _ in self.point(name)})

    def expanded(self, form: Linear) -> Linear:
        """The form in the unknown vectors alone."""
        partners: dict[str, list[tuple[Number, Linear]]] = {}
        for key, weight in form:
            if is_product(key):
                short, long = sorted(key, key=lambda name: len(self.point(name).terms))
                partners.setdefault(short, []).append((weight, self.point(long)))
        products = (inner(self.point(a), combination(others)) for a, others in partners.items())
        scalars = ((key, weight) for key, weight in form if not is_product(key))
        return Linear(chain(scalars, *products))
