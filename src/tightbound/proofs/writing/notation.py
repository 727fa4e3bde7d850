"""The terms of a saved proof in plain text, in LaTeX and in Lean."""

import ast
from typing import ClassVar

from tightbound.proofs.checking import syntax
from tightbound.proofs.checking.syntax import Atom, Bound, Step, parse
from tightbound.results.proof import Theory

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LONG = 90  # characters of LaTeX, beyond which a term is written so that it can break over lines
AT_K: Bound = {"k": Step(True, 0), "j": Step(True, 0)}
Written = tuple[str, int]  # the text, and how tightly it binds


class Notation:
    """Plain text. A subclass changes the templates."""

    brackets, times, minus = "({})", "·", "−"
    inner, square = "⟨{}, {}⟩", "‖{}‖²"
    relations: ClassVar[dict[str, str]] = {"<=": "≤", "<": "<", "==": "="}

    def __init__(self, theory: Theory) -> None:
        self.names = theory.names

    def term(self, text: str, bound: Bound) -> str:
        return self.written(parse(text), bound)[0]

    def factor(self, text: str, bound: Bound) -> str:
        return self.within(parse(text), bound, _PRODUCT)

    def statement(self, text: str, bound: Bound) -> str:
        left, relation, right = syntax.sides(text)
        sides = (self.written(side, bound)[0] for side in (left, right))
        return f" {self.relations[relation]} ".join(sides)

    def within(self, node: ast.expr, bound: Bound, level: int) -> str:
        text, own = self.written(node, bound)
        return text if own >= level else self.brackets.format(text)

    def written(self, node: ast.expr, bound: Bound) -> Written:
        match node:
            case ast.Constant():
                return str(syntax.whole_number(node)), _ATOM
            case ast.Name(name) if isinstance(step := bound.get(name), Step):
                return self.count(name, step)
            case ast.UnaryOp(ast.USub(), operand):
                return self.minus + self.within(operand, bound, _PRODUCT), _SUM
            case ast.BinOp(left, ast.Add() | ast.Sub() as operation, right):
                return self.sum(left, isinstance(operation, ast.Add), right, bound)
            case ast.BinOp(left, ast.Mult(), right):
                return self.product(left, right, bound)
            case ast.BinOp(left, ast.Div(), right):
                return self.quotient(left, right, bound)
            case ast.BinOp(left, ast.Pow(), right):
                return self.power(left, syntax.whole_number(right), bound)
            case ast.Call(ast.Name("dot"), [u, v]):
                return self.inner.format(self.vector(u, bound), self.vector(v, bound)), _ATOM
            case ast.Call(ast.Name("norm2"), [u]):
                return self.square.format(self.vector(u, bound)), _POWER
        return self.atom(syntax.atom(node, bound), _variable_in(node))

    def vector(self, node: ast.expr, bound: Bound) -> str:
        return self.written(node, bound)[0]

    def count(self, variable: str, step: Step) -> Written:
        text = self.step(step, variable).replace("+", " + ")
        return text, _SUM if "+" in text else _ATOM

    def step(self, step: Step, variable: str) -> str:
        return str(step)

    def sum(self, left: ast.expr, adds: bool, right: ast.expr, bound: Bound) -> Written:
        step = bound.get(left.id) if isinstance(left, ast.Name) else None
        if adds and isinstance(step, Step) and isinstance(right, ast.Constant):
            return self.count("k", Step(step.has_k, step.offset + syntax.whole_number(right)))
        sign = "+" if adds else self.minus
        return f"{self.written(left, bound)[0]} {sign} {self.within(right, bound, _PRODUCT)}", _SUM

    def product(self, left: ast.expr, right: ast.expr, bound: Bound) -> Written:
        (a, level), b = self._leading(left, bound), self.within(right, bound, _PRODUCT)
        return f"{a}{self.between(a, b)}{b}", level

    def quotient(self, left: ast.expr, right: ast.expr, bound: Bound) -> Written:
        top, level = self._leading(left, bound)
        return f"{top}/{self.within(right, bound, _POWER)}", level

    def _leading(self, node: ast.expr, bound: Bound) -> Written:
        """A first factor keeps its minus sign bare, and the product then binds as a sum does."""
        level = _SUM if isinstance(node, ast.UnaryOp) else _PRODUCT
        return self.within(node, bound, level), level

    def between(self, a: str, b: str) -> str:
        return self.times * (b[0].isdigit() or not (a[-1].isdigit() or b[0] in "(‖⟨"))

    def power(self, base: ast.expr, exponent: int, bound: Bound) -> Written:
        text = self.within(base, bound, _ATOM)
        if (inside := self.radicand(text)).isdigit() and exponent > 1:
            whole = str(int(inside) ** (exponent // 2))
            return (whole + text, _PRODUCT) if exponent % 2 else (whole, _ATOM)
        if exponent % 2 == 0 and inside:
            text, exponent = inside, exponent // 2
        return (self.raised(text, exponent), _POWER) if exponent != 1 else (text, _ATOM)

    def radicand(self, text: str) -> str:
        return text[1:] if text.startswith("√") else ""

    def raised(self, text: str, exponent: int) -> str:
        return (self.brackets.format(text) if "^" in text else text) + str(exponent).translate(
            _SUPERSCRIPTS
        )

    def template(self, label: str) -> str:
        return self.names[label].text if label in self.names else label

    def atom(self, atom: Atom, variable: str = "k") -> Written:
        template = self.template(atom.name)
        if isinstance(atom.at, Atom):
            return template.replace("@", self.atom(atom.at)[0]), _ATOM
        if atom.at is None:
            return template, _ATOM
        shift = self.names[atom.name].shift if atom.name in self.names else 0
        return self.indexed(template, str(Step(atom.at.has_k, atom.at.offset + shift))), _ATOM

    def indexed(self, template: str, index: str) -> str:
        if len(index) > 1:
            template = template.replace("_@", "_{@}").replace("^@", "^(@)").replace("√@", "√(@)")
        return template.replace("@", index)


class LaTeX(Notation):
    brackets, times, minus = r"\left({}\right)", r" \cdot ", "-"
    inner, square = r"\langle {}, {} \rangle", r"\|{}\|^2"
    relations: ClassVar[dict[str, str]] = {"<=": r"\le", "<": "<", "==": "="}

    def within(self, node: ast.expr, bound: Bound, level: int) -> str:
        text, own = self.written(node, bound)
        brackets = "({})" if len(text) > _LONG else self.brackets
        return text if own >= level else brackets.format(text)

    def between(self, a: str, b: str) -> str:
        return self.times if b[0].isdigit() else r"\," if b.startswith(r"\mathrm") else " "

    def quotient(self, left: ast.expr, right: ast.expr, bound: Bound) -> Written:
        bottom = self.written(right, bound)[0]
        match left:
            case ast.BinOp(weight, ast.Mult(), term) if not self._is_scalar(term):
                top, beside = self.written(weight, bound)[0], self.within(term, bound, _PRODUCT)
                return rf"\frac{{{top}}}{{{bottom}}} {beside}", _PRODUCT
        if not self._is_scalar(left) or len(self.written(left, bound)[0]) > _LONG:
            return rf"\frac{{1}}{{{bottom}}} {self.within(left, bound, _PRODUCT)}", _PRODUCT
        return rf"\frac{{{self.written(left, bound)[0]}}}{{{bottom}}}", _PRODUCT

    def _is_scalar(self, node: ast.expr) -> bool:
        names = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n.id in self.names)
        return all(self.names[name].kind == "scalar" for name in names)

    def radicand(self, text: str) -> str:
        inside = text[6:-1] if text.startswith(r"\sqrt{") else ""
        return self.brackets.format(inside) if "+" in inside or "-" in inside else inside

    def raised(self, text: str, exponent: int) -> str:
        return (text if len(text) > _LONG else f"{{{text}}}") + f"^{{{exponent}}}"

    def template(self, label: str) -> str:
        return self.names[label].latex if label in self.names else label

    def indexed(self, template: str, index: str) -> str:
        return template.replace("@", index)


class Lean(Notation):
    """It keeps the term's own structure, which the proofs of signs follow."""

    minus, inner = "-", "⟪{}, {}⟫"

    def real(self, node: ast.expr, bound: Bound) -> str:
        return f"({self.written(node, bound)[0]} : K)"

    def statement(self, text: str, bound: Bound) -> str:
        left, relation, right = syntax.sides(text)
        has_names = any(isinstance(node, ast.Name) for node in ast.walk(parse(text)))
        first = self.written(left, bound)[0] if has_names else self.real(left, bound)
        return f"{first} {self.relations[relation]} {self.written(right, bound)[0]}"

    def is_vector(self, node: ast.expr) -> bool:
        match node:
            case (
                ast.UnaryOp(operand=inner) | ast.BinOp(_, ast.Mult(), inner) | ast.BinOp(left=inner)
            ):
                return self.is_vector(inner)
            case ast.Name(name) | ast.Subscript(ast.Name(name)) | ast.Call(ast.Name(name)):
                is_declared = name in self.names and self.names[name].kind in ("point", "vector")
                return is_declared or name in syntax.POINTS
        return False

    def vector(self, node: ast.expr, bound: Bound) -> str:
        return "(0 : V)" if isinstance(node, ast.Constant) else super().vector(node, bound)

    def step(self, step: Step, variable: str) -> str:
        return str(step).replace("k", variable if self.keeps_variables else "k").replace("+", " + ")

    keeps_variables = False  # whether j is written as j, as in the hypothesis itself

    def count(self, variable: str, step: Step) -> Written:
        text = self.step(step, variable)
        return (f"({text} : K)" if text.isalpha() else f"(({text} : Nat) : K)"), _ATOM

    def sum(self, left: ast.expr, adds: bool, right: ast.expr, bound: Bound) -> Written:
        sign = "+" if adds else "-"
        return f"{self.written(left, bound)[0]} {sign} {self.within(right, bound, _PRODUCT)}", _SUM

    def product(self, left: ast.expr, right: ast.expr, bound: Bound) -> Written:
        if self.is_vector(right):
            return f"{self._factor(left, bound)} ⬝ {self.within(right, bound, _POWER)}", _PRODUCT
        return self._infix(left, "*", right, bound)

    def _factor(self, node: ast.expr, bound: Bound) -> str:
        has_names = any(isinstance(n, ast.Name) for n in ast.walk(node))
        return self.within(node, bound, _ATOM) if has_names else self.real(node, bound)

    def quotient(self, left: ast.expr, right: ast.expr, bound: Bound) -> Written:
        if self.is_vector(left):
            if isinstance(left, ast.BinOp) and isinstance(left.op, ast.Mult):
                return self.product(ast.BinOp(left.left, ast.Div(), right), left.right, bound)
            return self.product(ast.BinOp(ast.Constant(1), ast.Div(), right), left, bound)
        return self._infix(left, "/", right, bound)

    def _infix(self, left: ast.expr, sign: str, right: ast.expr, bound: Bound) -> Written:
        a, b = self.within(left, bound, _PRODUCT), self.within(right, bound, _POWER)
        return f"{a} {sign} {b}", _PRODUCT

    def power(self, base: ast.expr, exponent: int, bound: Bound) -> Written:
        return f"{self.within(base, bound, _ATOM)} ^ {exponent}", _POWER

    def atom(self, atom: Atom, variable: str = "k") -> Written:
        if atom.at is None:
            return atom.name, _ATOM
        of = atom.at
        at = self.step(of, variable) if isinstance(of, Step) else self.atom(of, variable)[0]
        return f"{atom.name} {f'({at})' if ' ' in at else at}", _POWER


def _variable_in(node: ast.expr) -> str:
    return "j" if any(isinstance(n, ast.Name) and n.id == "j" for n in ast.walk(node)) else "k"
