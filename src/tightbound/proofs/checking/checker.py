"""Checks a proof: each identity by expanding it, and each sign by the form of its term."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tightbound.proofs.checking import syntax
from tightbound.proofs.checking.ratio import Ratio
from tightbound.proofs.checking.syntax import POINTS, STEPS, Atom, Bound, Step, parse, sides
from tightbound.proofs.errors import InvalidProofError
from tightbound.results.proof import Argument, Hypothesis, Identity, Lemma, Theory

Vector = dict[Atom, Ratio]
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,60}")
_RESERVED = {*STEPS, *POINTS, "dot", "norm2"}
_ZERO, _ONE = Ratio.whole(0), Ratio.whole(1)


class Cited(NamedTuple):
    """A hypothesis, a definition or a lemma, with values for its variables."""

    name: str
    statement: str
    bound: Bound


class Sign(NamedTuple):
    """Why a term is not negative: by a rule on its parts, or because it equals a known term."""

    is_strict: bool
    rule: str
    node: ast.expr
    parts: tuple["Sign", ...] = ()
    known: int = -1


class Divisor(NamedTuple):
    node: ast.expr
    bound: Bound
    why: Sign
    is_negative: bool


def check(argument: Argument) -> None:
    """Raises `InvalidProofError` unless the lemmas prove the theory's claim."""
    try:
        for lemma, goals in goals_of(argument):
            for goal in goals:
                if not goal.is_zero(goal.remainder()):
                    raise InvalidProofError(f"the terms of {lemma.name!r} do not add up")
    except RecursionError:
        raise InvalidProofError("its terms or definitions are nested too deeply") from None


def goals_of(argument: Argument) -> Iterator[tuple[Lemma, list["Goal"]]]:
    """Each lemma with the identities that prove it, each of which may cite only what it should."""
    theory, lemmas = argument.theory, argument.lemmas
    names = [*theory.names, *theory.hypotheses, *theory.premises, *(m.name for m in lemmas)]
    if len({*names} - _RESERVED) < len(names) or not all(map(_NAME.fullmatch, names)):
        raise InvalidProofError("its names are not distinct words")
    if not lemmas or lemmas[-1].statement != theory.claim:
        raise InvalidProofError("its last lemma is not the claim")
    facts = dict(theory.hypotheses)
    for lemma in lemmas:
        is_claim, goals = lemma is lemmas[-1], []
        at = Step(True, int(lemma.start is not None))
        for identity, step in [(lemma.start, Step(False, 0)), (lemma.step, at)]:
            if identity is None:
                continue
            local = {
                name: Cited(name, premise.statement, {"k": step})
                for name, premise in (theory.premises if is_claim else {}).items()
            }
            if step == Step(True, 1) and not is_claim:
                local[lemma.name] = Cited(lemma.name, lemma.statement, {"k": Step(True, 0)})
            statement = Cited(lemma.name, lemma.statement, {"k": step})
            goals.append(Goal(theory, dict(facts), local, statement, identity))
        yield lemma, goals
        facts[lemma.name] = Hypothesis(statement=lemma.statement, over=["k"])


class Goal:
    """One identity. It keeps what it relied on, in order, for the writer of Lean."""

    def __init__(
        self,
        theory: Theory,
        facts: Mapping[str, Hypothesis],
        local: Mapping[str, Cited],
        statement: Cited,
        identity: Identity,
    ) -> None:
        self.theory, self.facts, self.local = theory, facts, local
        self.statement, self.identity = statement, identity
        at = statement.bound["k"]
        self.own: Bound = {"k": Step(True, 0)} if isinstance(at, Step) and at.has_k else {}
        self.unfolded: dict[Atom, Cited] = {}
        self.relied_on: list[Cited | Divisor | tuple[str, Sign]] = []
        self._known: list[tuple[int, Ratio, bool]] = []  # places in that list, of terms ≥ 0
        self._rules: list[tuple[int, int, Ratio]] = []
        self._positions: dict[object, int] = {}
        self._values: dict[Atom, Ratio | Vector] = {}
        self._inverses: dict[str, Ratio] = {}

    def remainder(self) -> Ratio:
        """The identity's left side less its right. Raises if a weight may be negative."""
        identity, relation = self.identity, sides(self.statement.statement)[1]
        if relation == "==":
            raise InvalidProofError("a lemma must be an inequality")
        for text in identity.given:
            self._take(self.cited(text))
        for text, form in identity.signs.items():
            why, value = self.sign(form), self._own(text)
            if not self.is_zero(value - self._own(form)):
                raise InvalidProofError(f"{text} is not {form}")
            self._known.append((len(self.relied_on), value, why.is_strict))
            self.relied_on.append((text, why))
        self.sign(identity.scale, strictly=True)
        self.sign(identity.rest, strictly=relation == "<")
        total = self._own(identity.scale) * self._excess(self.statement) - self._own(identity.rest)
        for text, weight in identity.facts.items():
            fact = self.cited(text)
            if sides(fact.statement)[1] != "==":
                self.sign(weight)
            total -= self._own(weight) * self._excess(fact)
        for text, weight in identity.squares.items():
            self.sign(weight)
            vector = self._vector(parse(text), self.own)
            total -= self._own(weight) * self._dot(vector, vector)
        return total

    def is_zero(self, value: Ratio) -> bool:
        for rule in reversed(self._rules):
            value = value.rewritten(*rule)
        return not value.top

    def cited(self, text: str) -> Cited:
        name, arguments = syntax.citation(text)
        if name in self.local and not arguments:
            return self.local[name]
        fact = self.facts.get(name)
        if fact is None or len(arguments) != len(fact.over) or {*fact.over} - {*STEPS, *POINTS}:
            raise InvalidProofError(f"it cites {text}, which is not a fact here")
        bound: dict[str, Step | Atom] = {}
        for variable, node in zip(fact.over, arguments, strict=True):
            if variable in STEPS:
                bound[variable] = syntax.step(node, self.own)
            else:
                bound[variable] = self._point(syntax.atom(node, self.own))
        return Cited(name, fact.statement, bound)

    def sign(self, text: str, *, strictly: bool = False) -> Sign:
        why = self._sign(parse(text))
        if why is None or (strictly and not why.is_strict):
            raise InvalidProofError(f"{text} is not shown to be {'>' if strictly else '≥'} 0")
        return why

    def _sign(self, node: ast.expr) -> Sign | None:
        why = None
        match node:
            case ast.Constant():
                return Sign(syntax.whole_number(node) > 0, "whole", node)
            case ast.Name("k") if self.own:
                why = Sign(False, "step", node)
            case ast.BinOp(left, ast.Pow(), power):
                if base := self._sign(left):
                    why = Sign(base.is_strict, "power", node, (base,))
                elif syntax.whole_number(power) % 2 == 0:
                    why = Sign(False, "square", node)
            case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Div() as operation, right):
                a, b = self._sign(left), self._sign(right)
                if a and b and isinstance(operation, ast.Add):
                    why = Sign(a.is_strict or b.is_strict, "sum", node, (a, b))
                elif a and b and isinstance(operation, ast.Mult):
                    why = Sign(a.is_strict and b.is_strict, "product", node, (a, b))
                elif a and b and b.is_strict:
                    why = Sign(a.is_strict, "quotient", node, (a, b))
        if why and why.is_strict:
            return why
        known = self._equal_known(node, self._real(node, self.own))
        return known if known and (known.is_strict or not why) else why

    def _equal_known(self, node: ast.expr, value: Ratio) -> Sign | None:
        for place, known, is_strict in sorted(self._known, key=lambda entry: not entry[2]):
            if self.is_zero(value - known):
                return Sign(is_strict, "known", node, known=place)
        return None

    def _take(self, fact: Cited) -> None:
        """An inequality gives a sign. An equation rewrites the power on its left."""
        left, relation, right = sides(fact.statement)
        if relation != "==":
            value = self._excess(fact)
            self._known.append((len(self.relied_on), value, relation == "<"))
        else:
            power = 1
            if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Pow):
                power, left = syntax.whole_number(left.right), left.left
            variable = self._real(left, fact.bound)
            found = [p for p in self._positions.values() if Ratio.variable(p) == variable]
            if not found or not power:
                raise InvalidProofError(f"{fact.name} does not give a power of one variable")
            self._rules.append((found[0], power, self._real(right, fact.bound)))
        self.relied_on.append(fact)

    def _excess(self, fact: Cited) -> Ratio:
        left, _, right = sides(fact.statement)
        return self._real(right, fact.bound) - self._real(left, fact.bound)

    def _own(self, text: str) -> Ratio:
        return self._real(parse(text), self.own)

    def _real(self, node: ast.expr, bound: Bound) -> Ratio:
        value = self._value(node, bound)
        if isinstance(value, dict):
            raise InvalidProofError(f"{ast.unparse(node):.60} is a vector, not a number")
        return value

    def _vector(self, node: ast.expr, bound: Bound) -> Vector:
        value = {} if ast.unparse(node) == "0" else self._value(node, bound)
        if not isinstance(value, dict):
            raise InvalidProofError(f"{ast.unparse(node):.60} is a number, not a vector")
        return value

    def _value(self, node: ast.expr, bound: Bound) -> Ratio | Vector:
        match node:
            case ast.Constant():
                return Ratio.whole(syntax.whole_number(node))
            case ast.Name(name) if isinstance(at := bound.get(name), Step):
                return Ratio.whole(at.offset) + (self._variable("k") if at.has_k else _ZERO)
            case ast.UnaryOp(ast.USub(), operand):
                return _scaled(-_ONE, self._value(operand, bound))
            case ast.BinOp(left, ast.Add() | ast.Sub() as operation, right):
                a, b = self._value(left, bound), self._value(right, bound)
                return _sum(a, _scaled(-_ONE, b) if isinstance(operation, ast.Sub) else b)
            case ast.BinOp(left, ast.Mult(), right):
                return _scaled(self._real(left, bound), self._value(right, bound))
            case ast.BinOp(left, ast.Div(), right):
                return _scaled(self._inverse(right, bound), self._value(left, bound))
            case ast.BinOp(left, ast.Pow(), right):
                return self._real(left, bound) ** syntax.whole_number(right)
            case ast.Call(ast.Name("dot"), [u, v], []):
                return self._dot(self._vector(u, bound), self._vector(v, bound))
            case ast.Call(ast.Name("norm2"), [u], []):
                vector = self._vector(u, bound)
                return self._dot(vector, vector)
        return self._of_atom(syntax.atom(node, bound))

    def _inverse(self, node: ast.expr, bound: Bound) -> Ratio:
        match node:
            case ast.BinOp(left, ast.Mult(), right):
                return self._inverse(left, bound) * self._inverse(right, bound)
            case ast.BinOp(left, ast.Pow(), right):
                return self._inverse(left, bound) ** syntax.whole_number(right)
        key = f"{ast.unparse(node)} {bound.get('k')} {bound.get('j')}"
        if key not in self._inverses:
            value = self._real(node, bound)
            is_own = bound is self.own or isinstance(node, ast.Constant)
            why = self._sign(node) if is_own else self._equal_known(node, value)
            is_negative = why is None
            why = why or self._equal_known(node, -value)
            if why is None or not why.is_strict or not value.top:
                raise InvalidProofError(f"it divides by {ast.unparse(node):.60}, which may be 0")
            self.relied_on.append(Divisor(node, bound, why, is_negative))
            self._inverses[key] = value.inverse()
        return self._inverses[key]

    def _dot(self, u: Vector, v: Vector) -> Ratio:
        total = _ZERO
        for a, x in u.items():
            for b, y in v.items():
                total += x * y * self._variable(frozenset([a, b]))
        return total

    def _variable(self, key: object) -> Ratio:
        return Ratio.variable(self._positions.setdefault(key, len(self._positions)))

    def is_vector(self, atom: Atom) -> bool:
        name, of = self.theory.names.get(atom.name), {Step: "step", Atom: "point"}
        if name is None or name.of != of.get(type(atom.at), ""):
            raise InvalidProofError(f"{atom.name} is not declared as it is used")
        return name.kind in ("point", "vector")

    def _point(self, atom: Atom) -> Atom:
        if not self.is_vector(atom):
            raise InvalidProofError(f"{atom.name} is not a point")
        return atom

    def _plainest(self, atom: Atom) -> Atom:
        """Two points are one only if a definition says that one is the other."""
        if isinstance(atom.at, Atom):
            atom = Atom(atom.name, self._plainest(self._point(atom.at)))
        definition = self._definition(atom)
        if definition is None or not is_alias(definition.statement) or not self.is_vector(atom):
            return atom
        self.unfolded[atom] = definition
        other = syntax.atom(sides(definition.statement)[2], definition.bound)
        return self._plainest(self._point(other))

    def _of_atom(self, atom: Atom) -> Ratio | Vector:
        is_vector, atom = self.is_vector(atom), self._plainest(atom)
        if atom not in self._values:
            if definition := self._definition(atom):
                evaluate = self._vector if is_vector else self._real
                self._values[atom] = evaluate(sides(definition.statement)[2], definition.bound)
                self.unfolded[atom] = definition
            else:
                self._values[atom] = {atom: _ONE} if is_vector else self._variable(atom)
        return self._values[atom]

    def _definition(self, atom: Atom) -> Cited | None:
        """The first that has this atom on its left."""
        for place, statement in enumerate(self.theory.definitions):
            left, relation, _ = sides(statement)
            defined, bound = syntax.atom(left, {"k": Step(True, 0)}), {}
            if relation != "==":
                raise InvalidProofError(f"{statement:.60} is no definition")
            if defined.name != atom.name:
                continue
            pattern, step = _step_in(defined), _step_in(atom)
            if pattern and pattern.has_k and step:
                bound = {"k": Step(step.has_k, step.offset - pattern.offset)}
                if bound["k"].offset < max(self.identity.base * step.has_k, 0):
                    continue
            if syntax.atom(left, bound or {"k": Step(True, 0)}) != atom:
                continue
            return Cited(str(place), statement, bound)
        return None


def _step_in(atom: Atom) -> Step | None:
    return _step_in(atom.at) if isinstance(atom.at, Atom) else atom.at


def is_alias(definition: str) -> bool:
    match sides(definition)[2]:
        case ast.Name() | ast.Subscript():
            return True
    return False


def _scaled(factor: Ratio, value: Ratio | Vector) -> Ratio | Vector:
    return {a: factor * c for a, c in value.items()} if isinstance(value, dict) else factor * value


def _sum(a: Ratio | Vector, b: Ratio | Vector) -> Ratio | Vector:
    if isinstance(a, dict) and isinstance(b, dict):
        return {atom: a.get(atom, _ZERO) + b.get(atom, _ZERO) for atom in a | b}
    if isinstance(a, dict) or isinstance(b, dict):
        raise InvalidProofError("it adds a number to a vector")
    return a + b
