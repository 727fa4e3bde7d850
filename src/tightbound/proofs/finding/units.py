"""Dimensional analysis, so that the search may set scales such as L and R to 1."""

import ast
from collections.abc import Sequence
from fractions import Fraction
from math import floor, prod
from typing import Any

from tightbound.proofs.finding.window import Window, tree
from tightbound.proofs.signs import Function, text_of
from tightbound.results.proof import Theory

Degree = dict[str, Fraction]  # a sum of the degrees of names


def _plus(a: Degree, b: Degree, times: Fraction | int = 1) -> Degree:
    found = {name: a.get(name, Fraction()) + times * b.get(name, 0) for name in a | b}
    return {name: c for name, c in found.items() if c}


class Units:
    def __init__(self, theory: Theory, scales: Sequence[str]) -> None:
        """`scales` are the constants that may be any positive number, in order of preference."""
        self._rank = {name: len(scales) - place for place, name in enumerate(scales)}
        self._solved: dict[str, Degree] = {}
        facts = (*theory.hypotheses.values(), *theory.premises.values())
        for statement in (*theory.definitions, theory.claim, *(fact.statement for fact in facts)):
            self._degree(tree(statement))
        self.units = [name for name in scales if name not in self._solved]

    def of(self, text: str) -> dict[str, int]:
        """The power of each unit in a term."""
        degree = self._resolved(self._degree(tree(text)) or {})
        return {unit: floor(degree.get(unit, 0)) for unit in self.units}

    def _resolved(self, degree: Degree) -> Degree:
        while name := next((name for name in degree if name in self._solved), None):
            degree = _plus(
                {n: c for n, c in degree.items() if n != name}, self._solved[name], degree[name]
            )
        return degree

    def _same(self, a: Degree | None, b: Degree | None) -> Degree | None:
        """None is the degree of 0, which may be any."""
        if a is None or b is None:
            return b if a is None else a
        if difference := self._resolved(_plus(a, b, -1)):
            name = min(difference, key=lambda name: self._rank.get(name, 0))
            self._solved[name] = _plus({name: Fraction(1)}, difference, -1 / difference[name])
        return a

    def _degree(self, node: Any) -> Degree | None:
        if isinstance(node, ast.Constant):
            return {} if node.value else None
        if isinstance(node, ast.Compare):
            return self._same(self._degree(node.left), self._degree(node.comparators[0]))
        if isinstance(node, ast.UnaryOp):
            return self._degree(node.operand)
        if isinstance(node, ast.BinOp):
            a, b = self._degree(node.left), self._degree(node.right)
            if isinstance(node.op, ast.Add | ast.Sub):
                return self._same(a, b)
            if isinstance(node.op, ast.Pow):
                return _plus({}, a or {}, node.right.value)  # type: ignore[attr-defined]
            return _plus(a or {}, b or {}, 1 if isinstance(node.op, ast.Mult) else -1)
        name = getattr(node, "value", getattr(node, "func", node)).id
        if name in ("dot", "norm2"):
            return _plus(self._degree(node.args[0]) or {}, self._degree(node.args[-1]) or {})
        if isinstance(node, ast.Call):
            self._same(self._degree(node.args[0]), {"a": Fraction(1)})
        return {} if name in "kj" else {"a" if name == "b" else name: Fraction(1)}

    def pure(self, e: Function, window: Window) -> Function:
        """A function of the scalars, over its units."""
        for unit, power in self.of(text_of(e)).items():
            e /= window.exact.variables[unit] ** power
        return e

    def restored(self, e: Function, window: Window) -> Function:
        """The pure number that equals the function where the units are 1."""
        variables = window.exact.variables
        pure = [self.pure(variables[name], window) for name in window.variables]

        def of(p: Any) -> Function:
            one = window.field.one
            terms = (
                prod((x**n for x, n in zip(pure, m, strict=False)), start=c * one)
                for m, c in p.items()
            )
            return sum(terms, window.field.zero)

        return of(e.numer) / of(e.denom)
