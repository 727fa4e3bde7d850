"""Quotients of polynomials with whole coefficients. Nothing is ever cancelled."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tightbound.proofs.errors import InvalidProofError

# A monomial is one integer. Its lowest digit is its degree, and each other is a variable's power.
_DIGIT = 1 << 16
_MOST_DEGREE, _MOST_WORK, _MOST_BITS = 200, 1_000_000, 20_000

Polynomial = dict[int, int]
Factors = Counter[frozenset[tuple[int, int]]]


def _times(p: Polynomial, q: Polynomial) -> Polynomial:
    if len(p) * len(q) > _MOST_WORK:
        raise InvalidProofError("a polynomial in it is too long")
    product: Polynomial = defaultdict(int)
    for m, a in p.items():
        for n, b in q.items():
            product[m + n] += a * b
    if any(m % _DIGIT > _MOST_DEGREE or c.bit_length() > _MOST_BITS for m, c in product.items()):
        raise InvalidProofError("a polynomial in it is too large")
    return {m: c for m, c in product.items() if c}


def _times_all(p: Polynomial, factors: Factors) -> Polynomial:
    for factor in factors.elements():
        p = _times(p, dict(factor))
    return p


@dataclass(frozen=True)
class Ratio:
    top: Polynomial
    bottom: Factors = field(default_factory=Counter)

    @staticmethod
    def whole(number: int) -> "Ratio":
        return Ratio({0: number} if number else {})

    @staticmethod
    def variable(position: int) -> "Ratio":
        return Ratio({_DIGIT ** (position + 1) + 1: 1})

    def __add__(self, other: "Ratio") -> "Ratio":
        if not (self.top and other.top):
            return self if self.top else other
        bottom = self.bottom | other.bottom
        top = dict(_times_all(self.top, bottom - self.bottom))
        for m, c in _times_all(other.top, bottom - other.bottom).items():
            top[m] = top.get(m, 0) + c
        return Ratio({m: c for m, c in top.items() if c}, bottom)

    def __neg__(self) -> "Ratio":
        return Ratio({m: -c for m, c in self.top.items()}, self.bottom)

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __mul__(self, other: "Ratio") -> "Ratio":
        return Ratio(_times(self.top, other.top), self.bottom + other.bottom)

    def __pow__(self, power: int) -> "Ratio":
        if power > _MOST_DEGREE:
            raise InvalidProofError("a power in it is too large")
        return self * self ** (power - 1) if power else Ratio.whole(1)

    def inverse(self) -> "Ratio":
        """The caller has shown that it is not 0."""
        return Ratio(_times_all({0: 1}, self.bottom), Counter([frozenset(self.top.items())]))

    def rewritten(self, position: int, power: int, value: "Ratio") -> "Ratio":
        """The same number, given that this power of the variable equals `value`."""
        place, result = _DIGIT ** (position + 1), self
        for _ in range(_MOST_DEGREE):
            high = {m: c for m, c in result.top.items() if m // place % _DIGIT >= power}
            if not high:
                break
            low = {m: c for m, c in result.top.items() if m not in high}
            lowered = {m - power * (place + 1): c for m, c in high.items()}
            result = Ratio(low, result.bottom) + Ratio(lowered, result.bottom) * value
        return result
