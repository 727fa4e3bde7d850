"""Signs of rational functions where each variable lies between functions of the earlier ones.

A sign is shown by rewriting the function as sums and products of terms that the hypotheses make
nonnegative: by factoring, and then by Taylor's or Bernstein's expansion in the last variable.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from math import comb
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import sympy

from tightbound.core.arithmetic import Array

Function: TypeAlias = Any  # an element of a SymPy field of fractions over the integers
Polynomial: TypeAlias = Any
Need = tuple[str, str]  # a citation and "", or a factor and the form that shows its sign

_ELEVATIONS = (0, 1, 3, 7)
_MOST_REORDERED = 4
_PROBES = 24
_MOST_TERMS, _MOST_DEGREE = 40, 14  # beyond these, factoring may take minutes
_MOST_SIGNS = 400


class Range(NamedTuple):
    """A hypothesis that `excess` is not negative."""

    excess: Function
    is_strict: bool
    citation: str


class Root(NamedTuple):
    """A variable that is the largest root of variable ** degree = value."""

    variable: int
    degree: int
    value: Function
    citation: str


@dataclass(frozen=True)
class Shown:
    """A term whose form shows that it is not negative, given what it needs."""

    text: str
    is_strict: bool
    needs: tuple[Need, ...] = ()

    def __add__(self, other: "Shown") -> "Shown":
        is_strict = self.is_strict or other.is_strict
        return Shown(f"{self.text} + {other.text}", is_strict, self.needs + other.needs)

    def __mul__(self, other: "Shown") -> "Shown":
        text = "*".join(tight(t, "+-") for t in (self.text, other.text) if t != "1") or "1"
        return Shown(text, self.is_strict and other.is_strict, self.needs + other.needs)

    def __truediv__(self, other: "Shown") -> "Shown":
        assert other.is_strict
        text = f"{tight(self.text, '+-')}/{tight(other.text, '+-*/')}"
        return self if other.text == "1" else Shown(text, self.is_strict, self.needs + other.needs)

    def __pow__(self, power: int) -> "Shown":
        if power < 2:
            return self if power else ONE
        return Shown(f"{tight(self.text, '+-*/^')}**{power}", self.is_strict, self.needs)


ONE, ZERO = Shown("1", True), Shown("0", False)


class _End(NamedTuple):
    value: Function
    fact: Range
    slope: Function  # the fact's excess is this times the distance from the end


def tight(text: str, looser: str) -> str:
    """The text, in brackets if it has one of these operations outside all of its own."""
    depth = 0
    for character in text.replace("**", "^"):
        depth += (character in "([") - (character in ")]")
        if depth == 0 and character in looser:
            return f"({text})"
    return text


def polynomial_text(p: Polynomial) -> str:
    names, text = [str(symbol) for symbol in p.ring.symbols], ""
    for powers, c in sorted(p.terms(), key=lambda term: term[1] < 0):
        factors = [f"{x}**{n}" if n > 1 else x for x, n in zip(names, powers, strict=True) if n]
        term = "*".join([str(abs(c))] * (abs(c) != 1 or not factors) + factors)
        text += f" {'-' if c < 0 else '+'} {term}" if text else "-" * int(c < 0) + term
    return text or "0"


def text_of(e: Function) -> str:
    top, bottom = polynomial_text(e.numer), polynomial_text(e.denom)
    return top if bottom == "1" else f"{tight(top, '+-')}/{tight(bottom, '+-*/')}"


@lru_cache(maxsize=4096)
def _factors(ring: Any, terms: frozenset[Any]) -> tuple[int, tuple[tuple[Polynomial, int], ...]]:
    p = ring.from_dict(dict(terms))
    common = tuple(map(min, zip(*p.monoms(), strict=True)))
    found = [(x, n) for x, n in zip(ring.gens, common, strict=True) if n]
    content, p = p.quo_term((common, ring.domain.one)).primitive()
    if p.is_ground:
        return int(content * p.LC), tuple(found)
    if max(p.values()) < 0:
        content, p = -content, -p
    if p.is_linear or len(p) > _MOST_TERMS or max(map(sum, p)) > _MOST_DEGREE:
        return int(content), (*found, (p, 1))
    # SymPy's factoring slows with every variable of the ring, used or not.
    used = [s for s, degree in zip(ring.symbols, p.degrees(), strict=True) if degree]
    sign, others = p.set_ring(ring.clone(symbols=tuple(used))).factor_list()
    return int(content * sign), (*found, *((f.set_ring(ring), n) for f, n in others))


def factors(p: Polynomial) -> tuple[int, tuple[tuple[Polynomial, int], ...]]:
    return _factors(p.ring, frozenset(p.items()))


def value_at(e: Function, points: Array) -> Array:
    """Its values, at points that are the columns."""

    def of(p: Polynomial) -> Array:
        if not p:
            return np.zeros(points.shape[1])
        powers, weights = np.array(list(p)), np.array([float(c) for c in p.values()])
        return weights @ (points[None] ** powers[:, :, None]).prod(axis=1)

    with np.errstate(all="ignore"):
        return of(e.numer) / of(e.denom)


def variables_of(e: Function) -> set[int]:
    return {i for p in (e.numer, e.denom) for i, degree in enumerate(p.degrees()) if degree > 0}


def field_of(symbols: Sequence[sympy.Expr]) -> Any:
    return sympy.polys.fields.FracField(tuple(symbols) or (sympy.Symbol("unused"),), sympy.ZZ)


class Domain:
    """The field's variables under hypotheses. It may forget a hypothesis, and so be larger.

    The first `constants` variables are put in the order that forgets least. The others follow.
    """

    def __init__(
        self, field: Any, ranges: Sequence[Range], roots: Sequence[Root], constants: int
    ) -> None:
        self.field, self.roots = field, {root.variable: root for root in roots}
        self.ranges = [r for r in ranges if variables_of(r.excess)]
        tied = {i for r in self.ranges if len(v := variables_of(r.excess)) > 1 for i in v}
        free = [i for i in range(constants) if i not in self.roots]
        movable = [i for i in free if i in tied][:_MOST_REORDERED]
        fixed = [i for i in free if i not in movable]
        later = [i for i in range(field.ngens) if i not in free]
        self._shares = np.random.default_rng(0).uniform(0.02, 0.98, (field.ngens, _PROBES))
        self._shares[:, : _PROBES // 2] = self._shares[:, : _PROBES // 2].round().clip(0.002, 0.998)
        faults: dict[tuple[int, ...], float] = {}
        for order in permutations(movable):
            faults[order] = self._arrange([*fixed, *order, *later])
            if not faults[order]:
                break
        else:
            self._arrange([*fixed, *min(faults, key=faults.__getitem__), *later])
        self._signs: dict[Polynomial, tuple[int, Shown] | None] = {}

    def _arrange(self, order: list[int]) -> float:
        """Give each variable its tightest ends. Returns the share of probes outside the ranges."""
        self.order, self.ends = order, dict[int, tuple[_End | None, _End | None]]()
        self.probes = points = np.ones_like(self._shares)
        for i in order:
            sides: dict[bool, list[tuple[float, bool, _End]]] = {True: [], False: []}
            for fact in (r for r in self.ranges if self._last(r.excess) == i):
                if fact.excess.numer.degree(i) == 1 and fact.excess.denom.is_ground:
                    level, slope = self._coefficients(fact.excess, i)
                    slopes, ends = value_at(slope, points), value_at(-level / slope, points)
                    if (slopes > 0).all() or (slopes < 0).all():
                        is_lower = bool(slopes[0] > 0)
                        end = _End(-level / slope, fact, slope if is_lower else -slope)
                        rank = np.arcsinh(ends).sum() * np.sign(slopes[0])
                        sides[is_lower].append((rank, fact.is_strict, end))
            low, high = (max(s, key=lambda e: e[:2])[2] if s else None for s in sides.values())
            self.ends[i] = low, high
            points[i] = self._placed(i, self._shares[i], points)
        inside = self.admits(points)
        self.probes = points[:, inside]
        return float(1 - inside.mean())

    def admits(self, points: Array) -> Array:
        inside = np.isfinite(points).all(axis=0)
        for fact in self.ranges:
            inside &= value_at(fact.excess, points) >= (1e-13 if fact.is_strict else -1e-9)
        return inside

    def points(self, shares: Array, fixed: Mapping[int, Array]) -> Array:
        """A share of 0 or 1 is that end of a variable's range if it is closed, or else near it."""
        points = np.ones_like(shares)
        for i in self.order:
            points[i] = fixed[i] if i in fixed else self._placed(i, shares[i], points)
        return points

    def _placed(self, i: int, share: Array, points: Array) -> Array:
        with np.errstate(all="ignore"):
            if root := self.roots.get(i):
                level, *rest = (value_at(c, points) for c in self._coefficients(root.value, i))
                half = rest[0] / 2 if rest else 0
                return half + np.maximum(level + half * half, 0) ** (1 / root.degree)
            low, high = self.ends[i]
            if low is None and high is not None:
                share = 1 - share
            near = low or high
            share = np.where((share == 0) & (not near or near.fact.is_strict), 0.03, share)
            is_open = not (low and high) or high.fact.is_strict
            share = np.where((share == 1) & is_open, 0.96 if low and high else 0.9, share)
            if low and high:
                start = value_at(low.value, points)
                return start + share * (value_at(high.value, points) - start)
            if near:
                return value_at(near.value, points) + (1 if low else -1) * share / (1 - share)
            return np.tan(np.pi * (share - 0.5))

    def is_scale(self, i: int) -> bool:
        """Whether the variable is any positive number, whatever the earlier ones are."""
        low, high = self.ends[i]
        return i not in self.roots and low is not None and not low.value and high is None

    def _last(self, e: Function) -> int:
        return max(variables_of(e), key=self.order.index)

    def _coefficients(self, e: Function, i: int) -> list[Function]:
        """Of the powers of a variable that is not in the denominator."""
        x, degree = self.field.ring.gens[i], max(e.numer.degree(i), 0)
        return [self.field.new(e.numer.coeff_wrt(x, n), e.denom) for n in range(degree + 1)]

    def forms(self, e: Function) -> Iterator[Function]:
        """The function, and then with the high powers of one root after another rewritten."""
        yield e
        for i in sorted(self.roots, key=self.order.index, reverse=True):
            if max(e.numer.degree(i), e.denom.degree(i)) >= self.roots[i].degree:
                top, bottom = (self._reduced(self.field(p), i) for p in (e.numer, e.denom))
                if not bottom:
                    return
                yield (e := top / bottom)

    def _reduced(self, e: Function, i: int) -> Function:
        root, x, parts = self.roots[i], self.field.gens[i], self._coefficients(e, i)
        lower = self._coefficients(root.value, i)
        while len(parts) > root.degree:
            top = parts.pop()
            for n, c in enumerate(lower, len(parts) - root.degree):
                parts[n] += top * c
        return sum((c * x**n for n, c in enumerate(parts)), self.field.zero)

    def simplest(self, e: Function) -> Function:
        if not self.roots:
            return e
        return min(self.forms(e), key=lambda form: len(form.numer) + len(form.denom))

    def nonnegative(self, e: Function, *, strictly: bool = False) -> Shown | None:
        if not e:
            return None if strictly else ZERO
        if (value_at(e, self.probes) < -1e-6).any() and not self.roots:
            return None
        for form in [*sorted(self.forms(e), key=lambda f: len(f.numer)), *self._homogeneous(e)]:
            shown = self._product(form) if form else ZERO
            if shown and (shown.is_strict or not strictly):
                return shown
        return None

    def _homogeneous(self, e: Function) -> Iterator[Function]:
        """Where uⁿ + vⁿ = 1, the form whose terms all have one degree in u and v may factor."""
        ring = self.field.ring
        for i, root in self.roots.items():
            one = self.field.gens[i] ** root.degree - root.value + 1
            pair = variables_of(one)
            if one.denom == 1 and {sum(m) for m in one.numer} == {root.degree}:
                degrees = {m: sum(m[n] for n in pair) for m in e.numer}
                lacks = {m: max(degrees.values()) - d for m, d in degrees.items()}
                if any(lacks.values()) and not any(n % root.degree for n in lacks.values()):
                    terms = (
                        ring({m: c}) * one.numer ** (lacks[m] // root.degree)
                        for m, c in e.numer.items()
                    )
                    yield self.field.new(sum(terms, ring.zero), e.denom)

    def _product(self, e: Function) -> Shown | None:
        sign, sides = 1, []
        for p in (e.numer, e.denom):
            content, found = factors(p)
            sign, side = sign * content, Shown(str(abs(content)), True)
            for factor, power in found:
                if known := self.signed(factor):
                    sign, side = sign * known[0] ** power, side * known[1] ** power
                elif power % 2 == 0:
                    side *= Shown(polynomial_text(factor), False) ** power
                else:
                    return None
            sides.append(side)
        return sides[0] / sides[1] if sign > 0 and sides[1].is_strict else None

    def signed(self, p: Polynomial) -> tuple[int, Shown] | None:
        """The sign of an irreducible polynomial, and the polynomial times that sign."""
        if p not in self._signs:
            if len(self._signs) > _MOST_SIGNS or len(p) > 3 * _MOST_TERMS:
                return None
            self._signs[p] = None  # and so a form that leads back to it is given up
            values = value_at(self.field(p), self.probes)
            for sign in (s for s in (1, -1) if (s * values > -1e-9).all()):
                best = None
                for shown in filter(None, self._expansions(self.field(sign * p))):
                    best = shown if best is None or shown.is_strict else best
                    if best.is_strict:
                        break
                if best:
                    text = polynomial_text(sign * p)
                    needs = best.needs + (((text, best.text),) if text != best.text else ())
                    self._signs[p] = sign, Shown(text, best.is_strict, tuple(dict.fromkeys(needs)))
                    break
        return self._signs[p]

    def _expansions(self, e: Function) -> Iterator[Shown | None]:
        for fact in self.ranges:
            if fact.excess.numer.primitive()[1] == e.numer and fact.excess.denom.is_ground:
                yield self._cited(fact, fact.excess / e)
        if len(e.numer) > 1 and all(c > 0 for c in e.numer.values()):
            terms = [self.nonnegative(self.field(e.numer.ring({m: c}))) for m, c in e.numer.terms()]
            yield _total(terms)
        i = self._last(e)
        parts, (low, high) = self._coefficients(e, i), self.ends[i]
        above, below = (end and self._cited(end.fact, end.slope) for end in (low, high))
        for end, distance, direction in ((low, above, 1), (high, below, -1)):
            if end and distance:
                taylor = _shifted(parts, end.value, direction)
                yield self._series([(c, distance**n) for n, c in enumerate(taylor)])
        if low and high and above and below:
            yield from self._bernstein(parts, low.value, high.value, above, below)
        if len(parts) == 3 and (curvature := self.nonnegative(parts[2], strictly=True)):
            inside = 2 * parts[2] * self.field.gens[i] + parts[1]
            square = Shown(text_of(inside), False) ** 2 / (Shown("4", True) * curvature)
            yield _total([square, self.nonnegative(parts[0] - parts[1] ** 2 / (4 * parts[2]))])
        if (root := self.roots.get(i)) and root.degree == 2:
            yield self._by_conjugate(e, root)

    def _cited(self, fact: Range, slope: Function) -> Shown | None:
        divisor = self.nonnegative(slope, strictly=True)
        needs = ((fact.citation, ""),) if fact.citation else ()
        text = tight(text_of(fact.excess), "/")  # it is known only as a whole
        return divisor and Shown(text, fact.is_strict, needs) / divisor

    def _series(self, terms: Sequence[tuple[Function, Shown]]) -> Shown | None:
        shown = []
        for c, basis in (term for term in terms if term[0]):
            if (weight := self.nonnegative(c)) is None:
                return None
            shown.append(weight * basis)
        return _total(shown)

    def _bernstein(
        self, parts: list[Function], low: Function, high: Function, above: Shown, below: Shown
    ) -> Iterator[Shown | None]:
        width, zero = high - low, self.field.zero
        if not self.nonnegative(width, strictly=True):
            return
        unit = _shifted(parts, low, width)
        for d in (len(parts) - 1 + more for more in _ELEVATIONS):
            weights = [
                sum((c * comb(d - m, n - m) for m, c in enumerate(unit[: n + 1])), zero)
                for n in range(d + 1)
            ]
            # With both ends closed no one term is positive, but a constant may be taken out first.
            for floor in (weights[0] / 64, weights[-1] / 64, zero):
                terms = [
                    ((w - floor * comb(d, n)) / width**d, above**n * below ** (d - n))
                    for n, w in enumerate(weights)
                ]
                is_useful = not (above.is_strict or below.is_strict) and weights[0] and weights[-1]
                if (is_useful or not floor) and (shown := self._series([(floor, ONE), *terms])):
                    yield shown
                    return

    def _by_conjugate(self, e: Function, root: Root) -> Shown | None:
        i, zero = root.variable, self.field.zero
        level, slope, *_ = [*self._coefficients(self._reduced(e, i), i), zero]
        trace = [*self._coefficients(root.value, i), zero][1]
        other = level + slope * (trace - self.field.gens[i])
        if not slope:
            return self.nonnegative(level)
        norm = self._reduced(e * other, i)
        for sign in (1, -1):
            divisor = self.nonnegative(sign * other, strictly=True)
            if divisor and (shown := self.nonnegative(sign * norm)):
                return shown / divisor
        return None


def _total(terms: Sequence[Shown | None]) -> Shown | None:
    shown = [term for term in terms if term and term.text != "0"]
    return (sum(shown[1:], shown[0]) if shown else ZERO) if all(terms) else None


def _shifted(parts: list[Function], origin: Function, unit: Function) -> list[Function]:
    """The coefficients in u, where the variable is origin + unit · u."""
    parts = list(parts)
    for first in range(len(parts) - 1) if origin else ():
        for n in range(len(parts) - 2, first - 1, -1):
            parts[n] += origin * parts[n + 1]
    return [c * unit**n for n, c in enumerate(parts)]
