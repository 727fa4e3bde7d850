"""What has been read so far: names, definitions and hypotheses, in SymPy."""

import keyword
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import sympy

from tightbound.proofs.errors import NoProofError
from tightbound.proofs.terms import (
    Atom,
    Label,
    NumberAtom,
    ScalarAtom,
    Size,
    Vector,
    VectorAtom,
    as_vector,
    exact,
    is_scalar,
    k,
    linear,
)
from tightbound.results.proof import Kind, Name

Property = Literal["nonzero", "positive", "nonnegative", "integer"]
# The checker's own words, and Lean's.
_TAKEN = {"k", "j", "a", "b", "dot", "norm2", "potential", "claim", "at", "by", "fun", "end", "K"}
_TAKEN |= {"V", "have", "show", "then", "do", "let", "open", "using", "calc", "Nat", "Type", "this"}


class Assumption(NamedTuple):
    name: str
    left: sympy.Expr
    relation: str
    right: sympy.Expr
    words: str = ""
    is_premise: bool = False  # whether it holds only at the horizon
    is_axiom: bool = False  # whether it is what defines the class

    def map(self, change: Callable[[sympy.Expr], sympy.Expr]) -> "Assumption":
        return self._replace(left=change(self.left), right=change(self.right))


class Query(NamedTuple):
    """What the code asked of an oracle, and what it got."""

    arguments: tuple[Any, ...]
    answer: Any
    is_in_loop: bool


ANY, OTHER = (VectorAtom(Label(name)) for name in "ab")  # in a hypothesis, any two points


@dataclass
class Recurrence:
    names: dict[str, Name] = field(default_factory=dict)
    definitions: dict[sympy.Expr, sympy.Expr] = field(default_factory=dict)
    assumptions: list[Assumption] = field(default_factory=list)
    # What must hold for every k, or else something that was read is undefined.
    requirements: list[tuple[sympy.Expr, Property]] = field(default_factory=list)
    # Sequences that are another's: by label, the term at the step k.
    synonyms: dict[str, sympy.Expr] = field(default_factory=dict)
    carried: dict[tuple[Any, Any], sympy.Expr] = field(default_factory=dict)  # by start and rule
    within_step: set[str] = field(default_factory=set)  # sequences that belong to the step k → k+1
    masses: dict[str, sympy.Expr] = field(default_factory=dict)  # 1 for a point, 0 for a direction
    calls: list[Query] = field(default_factory=list)
    phase: Literal["start", "loop", "after the yield", "claim"] = "start"
    _identifiers: set[str] = field(default_factory=lambda: {*_TAKEN, *keyword.kwlist})

    def copy(self) -> "Recurrence":
        parts = {n: v.copy() for n, v in vars(self).items() if isinstance(v, dict | list | set)}
        return replace(self, **parts)  # type: ignore[arg-type]

    @property
    def is_in_loop(self) -> bool:
        return self.phase in ("loop", "after the yield")

    def identifier(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", hint).strip("_")[:40]
        stem = {"lambda": "lam"}.get(stem, stem if stem[:1].isalpha() else f"u{stem}")
        name = stem
        for number in range(2, len(self._identifiers) + 3):
            name = f"{stem}_{number}" if name in self._identifiers else name
        self._identifiers.add(name)
        return name

    def declare(self, hint: str, kind: Kind, of: Any = "", **shown: Any) -> Label:
        label = self.identifier(hint)
        self.names[label] = Name(kind=kind, of=of, **{**self._looks(hint, of), **shown})
        self.masses[label] = sympy.Integer(kind == "point")
        return Label(label)

    def _looks(self, hint: str, of: str) -> dict[str, str]:
        symbol = sympy.Symbol(hint)
        text, latex = sympy.pretty(symbol, use_unicode=True), sympy.latex(symbol)
        if len(text) > 2 or "_" in hint:
            text, latex = hint, r"\mathrm{%s}" % hint.replace("_", r"\_")  # noqa: UP031
        patterns = {"": ("", ""), "step": ("_@", "_{@}"), "point": ("(@)", "(@)")}[of]
        while any(name.text == text + patterns[0] for name in self._shown()):
            text, latex = f"{text}′", f"{latex}'"
        return {"text": text + patterns[0], "latex": latex + patterns[1]}

    def _shown(self) -> Iterable[Name]:
        return (name for label, name in self.names.items() if label not in self.synonyms)

    def scalar(self, hint: str, sign: str = "real", **shown: Any) -> sympy.Symbol:
        symbol = sympy.Symbol(self.declare(hint, "scalar", **shown).name, **{sign: True})
        if sign != "real":
            relation = "<" if sign == "positive" else "<="
            self.assume(f"{symbol}_{sign}", 0, relation, symbol)
        return symbol

    def constant(self, hint: str, kind: Kind, **shown: Any) -> Vector:
        return Vector(VectorAtom(self.declare(hint, kind, **shown)))

    def function(self, hint: str, kind: Kind, **shown: Any) -> Callable[[Vector], Any]:
        label = self.declare(hint, kind, "point", **shown)

        def apply(point: Vector) -> Any:
            at = self.named(point).expression
            return NumberAtom(label, at) if kind == "number" else Vector(VectorAtom(label, at))

        return apply

    def fresh(self, hint: str, kind: Kind, **shown: Any) -> Any:
        """Something new: a sequence inside the loop, and otherwise a constant."""
        label = self.declare(hint, kind, "step" if self.is_in_loop else "", **shown)
        self.within_step |= {label.name} if self.is_in_loop else set()
        arguments = (label, k) if self.is_in_loop else (label,)
        return NumberAtom(*arguments) if kind == "number" else Vector(VectorAtom(*arguments))

    def named(self, vector: Any, hint: str = "u") -> Vector:
        """The vector as one atom, which is defined if need be."""
        value = as_vector(vector).expression
        is_point = isinstance(value, VectorAtom) and not any(a.has(VectorAtom) for a in value.args)
        if is_point:
            return Vector(value)
        for atom, definition in self.definitions.items():
            if definition == value and isinstance(atom, VectorAtom) and atom.args[1:] in ((), (k,)):
                return Vector(atom)
        if value.has(k) and not self.is_in_loop:
            raise NoProofError("the claim takes a function at a point that the code does not name")
        return self.define(self.fresh(hint, "vector"), value)

    def define(self, vector: Vector, value: sympy.Expr) -> Vector:
        self.definitions[vector.expression] = value
        self.weigh(vector.expression.label, value)
        return vector

    def weigh(self, label: str, value: sympy.Expr) -> None:
        masses = (c * self.masses[atom.label] for atom, c in linear(value).items())
        self.masses[label] = sympy.expand(sympy.Add(*masses))
        kind: Kind = "point" if self.masses[label] == 1 else "vector"
        self.names[label] = replace(self.names[label], kind=kind)

    def rename(self, atom: Atom, hint: str) -> None:
        """Show what an oracle returned under the name that the code gives it."""
        name = self.names[atom.label]
        if not name.words and name.text.startswith("u"):
            self.names[atom.label] = replace(name, **self._looks(hint, name.of))  # type: ignore[arg-type]

    def sequence(self, hint: str, kind: Kind, *, is_size: bool = False, **shown: Any) -> sympy.Expr:
        """The term at k of a new sequence that goes from step to step."""
        types = {"scalar": ScalarAtom, "number": Size if is_size else NumberAtom}
        return types.get(kind, VectorAtom)(self.declare(hint, kind, "step", **shown), k)

    def carry(self, term: sympy.Expr, start: sympy.Expr | None, following: sympy.Expr) -> None:
        """Define the sequence. A vector that the step has named becomes its next term."""
        self.carried[start, following] = term
        if start is not None:
            self.definitions[term.at(0)] = start
        label = following.label if type(following) is VectorAtom else ""
        if label in self.within_step and label not in self.synonyms:
            self.synonyms[label] = term.at(k + 1)
        else:
            self.definitions[term.at(k + 1)] = following

    def total(self, hint: str, start: Any, term: sympy.Expr, **shown: Any) -> sympy.Expr:
        """The sum of `start` and the terms before k."""
        if (start, ("+", term)) not in self.carried:
            total = self.carried[start, ("+", term)] = self.sequence(hint, "number", **shown)
            self.carry(total, sympy.sympify(start), total + term)
        return self.carried[start, ("+", term)]

    def resolved(self, expression: sympy.Expr) -> sympy.Expr:
        """With each synonym replaced."""
        for _ in range(len(self.synonyms) + 1):
            atoms = (a for a in expression.atoms(Atom) if isinstance(a.args[0], Label))
            swaps = {
                atom: self.synonyms[atom.label].xreplace({k: atom.args[1]})
                for atom in atoms
                if atom.label in self.synonyms
            }
            if not swaps:
                break
            expression = expression.xreplace(swaps)
        return expression

    def assume(
        self, name: str, left: Any, relation: str, right: Any, words: str = "", **flags: bool
    ) -> None:
        left, right = exact(left), exact(right)
        if left != right and not any(a[1:4] == (left, relation, right) for a in self.assumptions):
            self.assumptions.append(Assumption(name, left, relation, right, words, **flags))

    def require(self, scalar: sympy.Expr, wanted: Property) -> None:
        if not is_scalar(scalar):
            raise NoProofError(f"{scalar!s:.60} depends on the run, and would have to be {wanted}")
        self.requirements.append((scalar, wanted))

    def power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        """SymPy cancels what may be 0/0, so what a power needs is noted before it is formed."""
        if not is_scalar(exponent):
            raise NoProofError("an exponent depends on the run, which is not modelled")
        if exponent.is_Rational and (abs(exponent) > 64 or (base == 0 and exponent < 0)):
            raise NoProofError(f"the power {exponent} is not modelled")
        if not exponent.is_nonnegative:
            self.require(base, "nonzero")
        if not exponent.is_integer and not base.is_nonnegative:
            self.require(base, "nonnegative")
        return base**exponent
