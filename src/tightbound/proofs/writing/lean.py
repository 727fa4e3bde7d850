"""A proof as a Lean 4 file that needs no library. It leaves Lean nothing to search for."""

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from tightbound.proofs.checking import syntax
from tightbound.proofs.checking.checker import Cited, Divisor, Goal, Sign, goals_of, is_alias
from tightbound.proofs.checking.syntax import STEPS, Atom, Step, parse, sides
from tightbound.proofs.writing.notation import AT_K, Lean, Notation
from tightbound.results.proof import Argument, Theory

_DEFINITION = "def'"  # the prime keeps these names apart from the proof's own
_INVERSES = "Field.div_eq_mul_inv, Field.inv_mul, Field.inv_inv, inv_pow, Semiring.natCast_add"
_BILINEAR = [
    f"Space.{name}"
    for operation in ("add", "sub", "neg", "zero", "smul")
    for name in (f"{operation}_inner", f"inner_{operation}")
]


def lean_file(
    id: str, parts: Mapping[str, Sequence[Argument]], unproved: Sequence[str] = ()
) -> str:
    """One theorem for each case of each part. A proof that is wrong is written as it stands."""
    theorems: dict[str, Argument] = {}
    for part, cases in parts.items():
        stem = re.sub(r"\W", "_", f"thm_{part or id}", flags=re.ASCII)
        theorems |= {stem + f"_case_{n}" * (len(cases) > 1): c for n, c in enumerate(cases, 1)}
    if len(theorems) < sum(map(len, parts.values())):  # two parts differ only in punctuation
        theorems = {f"thm_{n}": c for n, c in enumerate((c for p in parts.values() for c in p), 1)}
    head = [f"{id}, as proved by tightbound. Check it with `lean` (version 4.33)."]
    head += [f"These parts are not in this file: {', '.join(unproved)}."] * bool(unproved)
    prelude = files("tightbound.proofs.writing").joinpath("prelude.lean").read_text("utf-8")
    bodies = ("\n".join(_theorem(name, case)) for name, case in theorems.items())
    checks = "".join(f"#print axioms {name}\n" for name in theorems)
    return "\n\n".join([_comment(head, "/-"), prelude.rstrip(), *bodies, checks])


def _comment(lines: Sequence[str], opening: str) -> str:
    safe = (re.sub(r"-/|/-", lambda mark: " ".join(mark[0]), line) for line in lines)
    return "\n".join([opening, *safe, "-/"])


def _theorem(name: str, argument: Argument) -> Iterator[str]:
    theory, lean = argument.theory, Lean(argument.theory)
    lean.keeps_variables = True
    goals = list(goals_of(argument))
    yield _comment(list(_legend(theory)), "/--")
    yield f"theorem {name}"
    types: dict[str, list[str]] = {}
    for label, each in theory.names.items():
        source = {"": "", "step": "Nat → ", "point": "V → "}[each.of]
        types.setdefault(source + "KV"[each.kind in ("point", "vector")], []).append(label)
    if types:
        yield "    " + " ".join(f"({' '.join(labels)} : {kind})" for kind, labels in types.items())
    for label, hypothesis in theory.hypotheses.items():
        binders = "".join(f"∀ {v} : {'Nat' if v in STEPS else 'V'}, " for v in hypothesis.over)
        yield f"    ({label} : {binders}{lean.statement(hypothesis.statement, AT_K)})"
    for place, definition in enumerate(theory.definitions):
        binder = "∀ k : Nat, " * syntax.mentions_k(definition)
        yield f"    ({_DEFINITION}{place} : {binder}{lean.statement(definition, AT_K)})"
    premises = [f"({n} : {lean.statement(p.statement, AT_K)})" for n, p in theory.premises.items()]
    yield f"    : ∀ {' '.join(['(k : Nat)', *premises])},"
    yield f"    {lean.statement(theory.claim, AT_K)} := by"
    for lemma, identities in goals:
        is_claim = lemma is argument.lemmas[-1]
        entry = ["intro " + " ".join(theory.premises)] if is_claim and theory.premises else []
        blocks = ["\n".join([*entry, *_Tactics(goal).lines()]) for goal in identities]
        if len(blocks) == 2:
            before = "ih'" if is_claim else lemma.name
            zero, successor = (textwrap.indent(block, "  ") for block in blocks)
            blocks = [f"induction k with\n| zero =>\n{zero}\n| succ k {before} =>\n{successor}"]
        if not is_claim:
            yield f"  have {lemma.name} : ∀ k : Nat, {lean.statement(lemma.statement, AT_K)} := by"
        yield textwrap.indent(f"intro k\n{blocks[0]}", "  " if is_claim else "    ")


def _legend(theory: Theory) -> Iterator[str]:
    plain = Notation(theory)
    yield plain.statement(theory.claim, AT_K) + (
        f", where T = {plain.term(theory.horizon, AT_K)}" if theory.horizon else ""
    )
    yield from [f"The case {theory.case}."] * bool(theory.case)
    for label, name in theory.names.items():
        shown = plain.atom(Atom(label, {"step": Step(True, 0), "point": Atom("a")}.get(name.of)))[0]
        if name.words or name.shift or not shown.startswith(label):
            yield f"* `{label}` is {shown}{': ' * bool(name.words)}{name.words}"


class _Tactics:
    def __init__(self, goal: Goal) -> None:
        goal.remainder()
        self.goal, self.lean = goal, Lean(goal.theory)
        self.numerals: set[int] = set()

    def lines(self) -> list[str]:
        goal, lean, own, identity = self.goal, self.lean, self.goal.own, self.goal.identity
        body = [
            line for place, entry in enumerate(goal.relied_on) for line in self._have(place, entry)
        ]
        terms = []
        for text, weight in identity.facts.items():
            fact = goal.cited(text)
            if sides(fact.statement)[1] == "==":
                terms.append(f"Weak.equal {lean.real(parse(weight), own)} {self._fact(fact)}")
            else:
                excess = self._excess(fact, weakly=True)
                terms.append(f"Weak.mul {self._weak(goal.sign(weight))} {excess}")
        for text, weight in identity.squares.items():
            square = f"(Space.inner_self ({lean.term(text, own)}))"
            terms.append(f"Weak.mul {self._weak(goal.sign(weight))} {square}")
        total = self._weak(goal.sign(identity.rest))
        for place, term in enumerate(terms):
            body.append(f"have t'{place} := {term}")
            total = f"(Weak.add t'{place} {total})"
        body.append(f"refine certify {self._proof(goal.sign(identity.scale))} {total} ?_")
        body += ["clear " + " ".join(f"t'{place}" for place in range(len(terms)))] * bool(terms)
        definitions, aliases, rules = [], [], []
        for place, (atom, definition) in enumerate(goal.unfolded.items()):
            definitions.append(f"have e'{place} := {self._fact(definition, _DEFINITION)}")
            if not goal.is_vector(atom):
                rules += [f"e'{place}"] * (goal.theory.names[atom.name].kind == "number")
                definitions[-1] += f"\ntry simp only [{_INVERSES}] at e'{place}"
            elif is_alias(definition.statement):
                aliases.append(f"e'{place}")
            else:
                rules += [f"Space.left e'{place}", f"Space.right e'{place}"]
        if aliases:  # a definition may itself be at a point that has another name
            others = [f"e'{n}" for n in range(len(definitions)) if f"e'{n}" not in aliases]
            body += [f"try simp only [{', '.join(aliases)}] at {name}" for name in others]
        if goal.theory.names and any(n.kind != "scalar" for n in goal.theory.names.values()):
            body.append(f"try simp only [{', '.join([*aliases, *rules, *_BILINEAR])}]")
            body.append("all_goals try simp only [Space.inner_comm]")
        return self._assembled(definitions, body)

    def _assembled(self, definitions: list[str], body: list[str]) -> list[str]:
        statement = self.goal.statement
        return [
            f"show {self.lean.statement(statement.statement, statement.bound)}",
            *(f"have n'{n} : 0 < ({n} : K) := Strict.numeral _ rfl" for n in sorted(self.numerals)),
            *definitions,
            *body,
            "all_goals expand",
        ]

    def _fact(self, fact: Cited, prefix: str = "") -> str:
        """The instance, restated so that each step is written one way."""
        is_local = self.goal.local.get(fact.name) is fact
        values = () if is_local else fact.bound.values()
        each = (
            self.lean.step(v, "k") if isinstance(v, Step) else self.lean.atom(v)[0] for v in values
        )
        applied = " ".join([prefix + fact.name, *(f"({value})" for value in each)])
        return f"(show {self.lean.statement(fact.statement, fact.bound)} from {applied})"

    def _excess(self, fact: Cited, *, weakly: bool) -> str:
        if sides(fact.statement)[1] == "<=":
            return f"(Weak.sub {self._fact(fact)})"
        return f"({'Weak.of <| ' * weakly}Strict.sub {self._fact(fact)})"

    def _have(self, place: int, entry: Cited | Divisor | tuple[str, Sign]) -> Iterator[str]:
        lean = self.lean
        if isinstance(entry, Cited):
            is_equation = sides(entry.statement)[1] == "=="
            fact = self._fact(entry) if is_equation else self._excess(entry, weakly=False)
            yield f"have s'{place} := {fact}"
            if is_equation:
                yield f"try simp only [{_INVERSES}] at s'{place}"
        elif isinstance(entry, Divisor):
            if not isinstance(entry.node, ast.Constant):
                term = lean.real(entry.node, entry.bound)
                proof = self._proof(entry.why, f"(-{term})" if entry.is_negative else term)
                rule = "Strict.ne'" if entry.is_negative else "Strict.ne"
                yield f"have : {term} ≠ 0 := {rule} {proof}"
                if "/" in term or "Nat" in term:
                    yield f"try simp only [{_INVERSES}] at this"
        else:
            text, why = entry
            term, proof = lean.real(parse(text), self.goal.own), self._proof(why)
            if ast.dump(why.node) != ast.dump(parse(text)):
                proof = f"{'Strict' if why.is_strict else 'Weak'}.same {proof} (by expand)"
            yield f"have s'{place} : 0 {'<' if why.is_strict else '≤'} {term} := {proof}"

    def _weak(self, why: Sign) -> str:
        return f"(Weak.of {self._proof(why)})" if why.is_strict else self._proof(why)

    def _proof(self, why: Sign, term: str = "") -> str:
        """That the sign's term, or the equal `term`, is > 0 or ≥ 0."""
        kind, node = "Strict" if why.is_strict else "Weak", why.node
        part = self._proof if why.is_strict else self._weak
        if why.rule == "known":
            term = term or self.lean.real(node, self.goal.own)
            as_known = self._as_known(why, term)
            return as_known or f"({kind}.same (b := {term}) s'{why.known} (by expand))"
        if why.rule == "whole":
            self.numerals |= {syntax.whole_number(node)} - {0}
            return f"n'{syntax.whole_number(node)}" if why.is_strict else "(Weak.zero (K := K))"
        if why.rule == "step":
            return "(Weak.step (K := K) k)"
        assert isinstance(node, ast.BinOp)
        if why.rule == "square":
            whole, base = (self.lean.real(each, self.goal.own) for each in (node, node.left))
            half = syntax.whole_number(node.right) // 2
            return f"(show 0 ≤ {whole} from Weak.square {base} {half})"
        if why.rule == "power":
            return f"({kind}.pow {self._proof(why.parts[0])} {syntax.whole_number(node.right)})"
        a, b = why.parts
        if why.rule == "sum" and a.is_strict:
            return f"(Strict.add {self._proof(a)} {self._weak(b)})"
        if why.rule == "sum" and b.is_strict:
            return f"(Strict.add' {self._proof(a)} {self._proof(b)})"
        if why.rule == "quotient":
            return f"({kind}.div {part(a)} {self._proof(b)})"
        return f"({kind}.{'add' if why.rule == 'sum' else 'mul'} {part(a)} {part(b)})"

    def _as_known(self, why: Sign, term: str) -> str:
        """What is known, if it is about this very term, so that Lean need not compare them."""
        entry, lean = self.goal.relied_on[why.known], self.lean
        if isinstance(entry, Cited):
            left, _, right = sides(entry.statement)
            is_same = ast.unparse(left) == "0" and lean.real(right, entry.bound) == term
            return self._fact(entry) if is_same else ""
        if isinstance(entry, Divisor) or lean.real(parse(entry[0]), self.goal.own) != term:
            return ""
        return f"s'{why.known}"
