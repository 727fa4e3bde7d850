"""Small claims about symbols, decided again by brute force in fractions.

The oracle keeps each formula as a tree of its own, and never asks SymPy for a value.
TIGHTBOUND_CLAIMS=FIRST:LAST chooses the seeds; CI runs a few.
"""

import operator
import os
import random
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import pytest
import sympy

from tightbound import AtLeast, AtMost, ClaimError, Equal, Theorem, check

NAMES = ["x", "y", "t", "T", "n", "d", "L", "delta", "K"]
SIGNS = {
    None: lambda v: True,
    "positive": lambda v: v > 0,
    "nonnegative": lambda v: v >= 0,
    "negative": lambda v: v < 0,
}
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
FIRST, LAST = map(int, os.environ.get("TIGHTBOUND_CLAIMS", "0:60").split(":"))


class Variable(NamedTuple):
    name: str
    is_whole: bool
    sign: str | None
    span: tuple | None
    is_closed: bool

    @property
    def symbol(self):
        kind = {"integer" if self.is_whole else "real": True}
        return sympy.Symbol(self.name, **kind, **({self.sign: True} if self.sign else {}))

    def allows(self, value):
        """A stated range wins over the sign."""
        if self.is_whole and value.denominator != 1:
            return False
        if self.span is None:
            return SIGNS[self.sign](value)
        low, high = self.span
        return low <= value <= high if self.is_whole or self.is_closed else low < value < high

    def grid(self):
        step = 1 if self.is_whole else Fraction(1, 4)
        return [v for k in range(-20, 21) if self.allows(v := Fraction(k * step))]


def variable(rng, name):
    is_whole, low = rng.random() < 0.4, rng.randint(-3, 2)
    span = (low, low + rng.randint(1, 4)) if rng.random() < 0.75 else None
    sign = rng.choice([None, None, None, *SIGNS])
    return Variable(name, is_whole, sign, span, rng.random() < 0.4)


def tree(rng, names, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(names) if rng.random() < 0.7 else Fraction(rng.randint(-2, 4), 2)
    kind = rng.choice([*OPERATIONS, "+", "*", "square", "abs", "max"])
    return kind, *(
        tree(rng, names, depth - 1) for _ in range(1 if kind in ("square", "abs") else 2)
    )


def value(node, point, absolute=abs, larger=max, number=Fraction):
    if isinstance(node, str):
        return point[node]
    if isinstance(node, Fraction):
        return number(node)
    functions = {**OPERATIONS, "square": lambda v: v * v, "abs": absolute, "max": larger}
    return functions[node[0]](*(value(n, point, absolute, larger, number) for n in node[1:]))


class Generated(NamedTuple):
    variables: list
    kind: type
    sides: tuple
    where: list
    exists: bool

    def formula(self, node):
        symbols = {v.name: v.symbol for v in self.variables}
        return value(node, symbols, sympy.Abs, sympy.Max, sympy.Rational)

    def theorem(self):
        def span(v):
            return sympy.Interval(*v.span) if v.is_closed else v.span

        return Theorem(
            "generated",
            ranges={v.symbol: span(v) for v in self.variables if v.span},
            where=[RELATIONS[r](self.formula(a), self.formula(b)) for a, r, b in self.where],
            claim=self.kind(*map(self.formula, self.sides)),
            exists=self.exists,
            budget=0.02,
        )

    def admits(self, point):
        return all(v.allows(point[v.name]) for v in self.variables) and all(
            RELATIONS[r](value(a, point), value(b, point)) for a, r, b in self.where
        )

    def holds(self, point):
        """None where a side is undefined."""
        try:
            measure, bound = (value(side, point) for side in self.sides)
        except ZeroDivisionError:
            return None
        if self.kind is Equal or measure == bound:
            return measure == bound and (self.kind is Equal or not self.exists)
        return (measure < bound) == (self.kind is AtMost)

    def points(self):
        names = [v.name for v in self.variables]
        grid = (
            dict(zip(names, p, strict=True)) for p in product(*(v.grid() for v in self.variables))
        )
        return [point for point in grid if self.admits(point)]

    def is_lost_on_sympy(self, point):
        """It writes x/x as 1 before tightbound gets to see it."""
        at = {v.symbol: sympy.Rational(point[v.name]) for v in self.variables}
        try:
            return all(
                self.formula(side).subs(at, simultaneous=True).is_finite for side in self.sides
            )
        except ValueError:
            return False


def generate(seed):
    rng = random.Random(seed)
    names = rng.sample(NAMES, rng.choice([1, 1, 2]))
    measure, other = tree(rng, names, 2), tree(rng, names, 2)
    # Many are true or nearly so, as claims that people make are.
    bound = rng.choice(
        [
            other,
            ("+", measure, ("square", other)),
            ("-", measure, ("abs", other)),
            ("+", measure, rng.choice(names)),
            ("/", ("*", measure, ("+", other, Fraction(1))), ("+", Fraction(1), other)),
        ]
    )
    limit = rng.choice([Fraction(rng.randint(-2, 4), 2), names[-1]])
    where = [(names[0], rng.choice([*RELATIONS]), limit)] * (
        rng.random() < 0.3 and limit != names[0]
    )
    variables, kind = (
        [variable(rng, n) for n in names],
        rng.choice([AtMost, AtMost, AtLeast, Equal]),
    )
    return Generated(variables, kind, (measure, bound), where, rng.random() < 0.25)


def witnessed(claim, witness):
    """The witness's point, with any value that the claim allows for a symbol it leaves out."""
    at = {name: Fraction(repr(number)) for name, number in witness.at.items()}
    others = product(*([at[v.name]] if v.name in at else v.grid() for v in claim.variables))
    points = (dict(zip((v.name for v in claim.variables), p, strict=True)) for p in others)
    return [point for point in points if claim.admits(point)]


def fault(claim, result):
    if result.verdict == "refuted":
        points = witnessed(claim, result.witness)
        if claim.exists or all(claim.holds(point) for point in points):
            return f"refuted at {result.witness.at}, which breaks nothing"
    if result.verdict == "proved" and claim.exists:
        if not any(claim.holds(p) is not False for p in witnessed(claim, result.witness)):
            return f"proved by {result.witness.at}, which does not meet it"
        counts = [v for v in claim.variables if v.name == "T" and v.is_whole]
        if counts and all(v.is_whole and v.span for v in claim.variables):
            for horizon in {point["T"] for point in claim.points()}:
                if all(claim.holds(p) is False for p in claim.points() if p["T"] == horizon):
                    return f"proved, though nothing meets it at T = {horizon}"
    elif result.verdict == "proved":
        for point in claim.points():
            if claim.holds(point) is False or not (
                claim.holds(point) or claim.is_lost_on_sympy(point)
            ):
                return f"proved, though it fails at {point}"
    return None


@pytest.mark.parametrize("first", range(FIRST, LAST, 20))
def test_nothing_false_is_proved_and_nothing_true_refuted(first):
    faults, verdicts = {}, []
    for seed in range(first, first + 20):
        claim = generate(seed)
        try:
            theorem = claim.theorem()
        except (ClaimError, ValueError, TypeError):  # a clash, or SymPy's own refusal of 1/0
            continue
        result = check(theorem, effort="quick")
        verdicts.append(str(result.verdict))
        if found := fault(claim, result):
            faults[seed] = f"{theorem.claim}: {found}"
    print("verdicts:", *verdicts)
    assert not faults
    assert len(set(verdicts)) > 1
