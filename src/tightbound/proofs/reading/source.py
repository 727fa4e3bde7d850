"""The syntax tree of a function, but only if it compiles to the code that is really loaded."""

import ast
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

from tightbound.proofs.errors import NoProofError

Definition = ast.FunctionDef | ast.Lambda


def definition_of(function: FunctionType) -> Definition:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not text:
        raise NoProofError(f"the source of {code.co_name} is not available; define it in a file")
    if found := _find(code, text):
        return found
    raise NoProofError(f"the source of {code.co_name} is not that of the code that is loaded")


@lru_cache(maxsize=256)
def _find(code: CodeType, text: str) -> Definition | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            # A notebook compiles each statement of a cell by itself.
            own = [s for s in tree.body if code.co_firstlineno <= (s.end_lineno or 0)][:1]
            modules = (ast.Module(own, []), tree)
            compiled = (compile(m, code.co_filename, "exec", dont_inherit=True) for m in modules)
            if not any(code == inner for outer in compiled for inner in _within(outer)):
                return None
    except (SyntaxError, ValueError):
        return None
    named = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
        == code.co_firstlineno
    ]
    if len(named) > 1:  # several lambdas on a line
        places = {*code.co_positions()}
        named = [node for node in named if isinstance(node, ast.Lambda) and _place(node) in places]
    return named[0] if len(named) == 1 else None


def _place(node: ast.Lambda) -> tuple[int | None, ...]:
    body = node.body
    return body.lineno, body.end_lineno, body.col_offset, body.end_col_offset


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _within(constant)
