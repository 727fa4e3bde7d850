"""Which keywords an algorithm receives: those that the statement has and its signature names."""

import ast
import inspect
import linecache
from collections.abc import Callable, Collection
from functools import lru_cache
from textwrap import dedent
from tokenize import TokenError
from types import CodeType
from typing import Any

from tightbound.core.errors import ClaimError

_Kind = inspect.Parameter

Algorithm = Callable[..., Any]


def name_of(algorithm: Algorithm) -> str:
    return getattr(algorithm, "__name__", type(getattr(algorithm, "func", algorithm)).__name__)


def keywords_of(algorithm: Algorithm, inputs: int) -> dict[str, inspect.Parameter]:
    """The algorithm's parameters after the problem class's positional inputs."""
    if not callable(algorithm):
        raise ClaimError(f"the algorithm must be a function or a class, not {algorithm!r}")
    signature = inspect.signature(algorithm)
    try:
        taken = signature.bind_partial(*range(inputs)).arguments
    except TypeError:
        raise ClaimError(
            f"{name_of(algorithm)}{signature} must accept the problem's {inputs} inputs first, "
            "as in descent(f, x, step)"
        ) from None
    return {
        name: parameter
        for name, parameter in signature.parameters.items()
        if name not in taken and parameter.kind is not _Kind.VAR_POSITIONAL
    }


def takes(algorithm: Algorithm, inputs: int, name: str) -> bool:
    keywords = keywords_of(algorithm, inputs)
    return name in keywords or any(p.kind is _Kind.VAR_KEYWORD for p in keywords.values())


def received(
    algorithm: Algorithm, inputs: int, params: Collection[str], symbols: Collection[str]
) -> tuple[str, ...]:
    """The names to pass by keyword, after checking that the algorithm and the statement agree."""
    keywords, title = keywords_of(algorithm, inputs), name_of(algorithm)
    for name in params:
        if not takes(algorithm, inputs, name):
            valid = ", ".join(keywords) or "none"
            raise ClaimError(f"{title} takes no parameter {name!r}; its parameters are: {valid}")
    names = list(params)
    for name, parameter in keywords.items():
        has_default = parameter.default is not _Kind.empty
        if name in params or parameter.kind is _Kind.VAR_KEYWORD:
            continue
        if name in symbols and has_default:
            raise ClaimError(
                f"{title}'s argument {name}={parameter.default!r} has the name of the symbol "
                f"{name}; rename it, set it in params, or drop its default to receive the symbol"
            )
        if name in symbols or name == "rng":
            names.append(name)
        elif not has_default:
            offered = ", ".join(dict.fromkeys([*params, *symbols, "rng"]))
            raise ClaimError(
                f"{title} needs {name!r}, which the statement lacks; "
                f"set it as a parameter, or use one of: {offered}"
            )
    return tuple(names)


def schedules_of(algorithm: Algorithm | None) -> frozenset[str]:
    """The arguments that its code does nothing with but call, as in `step(k)`."""
    function = getattr(algorithm, "func", algorithm)
    if not isinstance(code := getattr(function, "__code__", None), CodeType):
        return frozenset()
    if (inner := getattr(function, "__wrapped__", None)) is None:
        return _only_called(code)
    # A decorator that names an argument may do anything with it.
    return schedules_of(inner).difference(code.co_varnames, code.co_consts)


@lru_cache(maxsize=256)
def _only_called(code: CodeType) -> frozenset[str]:
    # inspect.getsource would first look through every module that is loaded.
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    try:
        nodes = [*ast.walk(ast.parse(dedent("".join(inspect.getblock(lines)))))]
    except (SyntaxError, TokenError):
        return frozenset()
    callees = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = [node for node in nodes if isinstance(node, ast.Name)]
    called = {n.id for n in names} - {n.id for n in names if n not in callees}
    return frozenset(called.intersection(inspect.getargs(code).args))


def as_expected(algorithm: Algorithm | None, arguments: dict[str, Any]) -> dict[str, Any]:
    """A constant, for code that calls it, is the schedule that never changes."""
    constant = (k for k in schedules_of(algorithm) if k in arguments and not callable(arguments[k]))
    return arguments | {k: lambda t, value=arguments[k]: value for k in constant}
