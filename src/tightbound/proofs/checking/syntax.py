"""The terms of a saved proof. They are written as Python, and are parsed but never run."""

import ast
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tightbound.proofs.errors import InvalidProofError

STEPS, POINTS = ("k", "j"), ("a", "b")  # the variables that a hypothesis may range over
_LONGEST = 20_000
_RELATIONS = {ast.LtE: "<=", ast.Lt: "<", ast.Eq: "=="}


class Step(NamedTuple):
    """k + offset, or the offset alone."""

    has_k: bool
    offset: int

    def __str__(self) -> str:
        return f"k+{self.offset}".removesuffix("+0") if self.has_k else str(self.offset)


class Atom(NamedTuple):
    """A constant, a term of a sequence, or a function at a point."""

    name: str
    at: "Step | Atom | None" = None


Bound = Mapping[str, Step | Atom]


@lru_cache(maxsize=4096)
def parse(text: str) -> ast.expr:
    try:
        if len(text) <= _LONGEST:
            return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise InvalidProofError(f"{text!r:.60} is not a term")


def sides(statement: str) -> tuple[ast.expr, str, ast.expr]:
    match parse(statement):
        case ast.Compare(left, [relation], [right]) if type(relation) in _RELATIONS:
            return left, _RELATIONS[type(relation)], right
    raise InvalidProofError(f"{statement!r:.60} is not an equation or an inequality")


def whole_number(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    raise InvalidProofError(f"{ast.unparse(node):.60} is not a whole number")


def step(node: ast.expr, bound: Bound) -> Step:
    match node:
        case ast.Name(name) if isinstance(found := bound.get(name), Step):
            return found
        case ast.BinOp(left, ast.Add(), right):
            has_k, offset = step(left, bound)
            return Step(has_k, offset + whole_number(right))
    return Step(False, whole_number(node))


def atom(node: ast.expr, bound: Bound) -> Atom:
    match node:
        case ast.Name(name):
            found = bound.get(name, Atom(name))
            if isinstance(found, Atom):
                return found
        case ast.Subscript(ast.Name(name), index):
            return Atom(name, step(index, bound))
        case ast.Call(ast.Name(name), [point], []):
            return Atom(name, atom(point, bound))
    raise InvalidProofError(f"{ast.unparse(node):.60} is not a term")


def citation(text: str) -> tuple[str, list[ast.expr]]:
    match parse(text):
        case ast.Name(name):
            return name, []
        case ast.Call(ast.Name(name), arguments, []):
            return name, arguments
    raise InvalidProofError(f"{text!r:.60} cites no fact")


def mentions_k(statement: str) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "k" for node in ast.walk(parse(statement)))
