"""Reads one step of a generator, with its counter and its carried variables left as symbols.

It interprets the function's source, and refuses every construct that is not listed here. A trace
could not tell Nesterov's method from one that restarts after a million steps.
"""

import ast
import builtins
import functools
import inspect
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np
import sympy

from tightbound.core import arithmetic
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.recurrence import Recurrence
from tightbound.proofs.reading.source import Definition, definition_of
from tightbound.proofs.terms import Vector, VectorAtom, as_vector, exact, is_scalar, k, norm

_MOST_UNROLLED, _MOST_NODES, _DEEPEST = 8, 20_000, 20
_COMPARISONS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt}
_COMPARISONS |= {ast.GtE: operator.ge, ast.Eq: operator.eq, ast.NotEq: operator.ne}
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
_Parameter = inspect.Parameter


class StandIn:
    """An oracle or another input. Its members are values, and functions of the model."""

    def __init__(self, name: str, members: Mapping[str, Any]) -> None:
        self.name, self.members = name, dict(members)


@dataclass(frozen=True)
class Modelled:
    """A function of the model, which gets and gives symbolic values."""

    function: Callable[..., Any]


@dataclass
class Frame:
    variables: dict[str, Any]
    own: frozenset[str]  # the names that it binds
    outer: "Frame | FunctionType"


@dataclass(frozen=True)
class Closure:
    definition: Definition
    outer: Frame | FunctionType


@dataclass
class Stream:
    """An iterator, as its item at the step k."""

    item: Callable[[sympy.Expr], Any]
    lengths: tuple[sympy.Expr, ...] = ()
    is_used: bool = False
    is_made_in_loop: bool = False


@dataclass(frozen=True)
class Generator:
    body: list[ast.stmt]
    frame: Frame


@dataclass(frozen=True)
class Unmodelled:
    """A variable that changes from step to step in a way that is not modelled."""

    name: str


@dataclass
class Loop:
    """One pass of the loop, from arbitrary values of its variables."""

    yielded: Any
    lengths: tuple[sympy.Expr, ...]
    # For each variable that it changes: its term at k, its start and its next value.
    variables: dict[str, tuple[sympy.Expr, sympy.Expr, Any]] = field(default_factory=dict)


class _Returned(Exception):
    pass


class _Looped(Exception):
    pass


def _refuse(what: str) -> NoReturn:
    raise NoProofError(f"the code uses {what}, which is not modelled")


class Interpreter:
    def __init__(self, recurrence: Recurrence, zeros: frozenset[str] = frozenset()) -> None:
        """The variables in `zeros` start as the number 0, and are to be read as vectors."""
        self.recurrence, self._zeros = recurrence, zeros
        self.started_at_zero: list[str] = []
        self.dimension: sympy.Expr | None = None
        self.models = {id(function): model for function, model in self._models()}
        self._yields: list[Any] | None = None
        self._frames: list[Frame] = []
        self._changed_in_place: set[str] = set()
        self._at_start_of_pass: dict[str, Any] = {}
        self._read: set[str] = set()  # the variables whose value from the pass before is used
        self._captured: list[Frame] = []  # by inner functions, which may outlive the call
        self._given: list[Any] = []
        self._nodes = 0

    def follow(self, algorithm: Any, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """A `Loop` for a generator, and otherwise what the function returns."""
        self._given, self._yields = list(keywords.values()), None
        result = self.call(self.adopt(algorithm), inputs, keywords)
        try:
            return self._start(result) if isinstance(result, Generator) else result
        except _Looped as looped:
            return looped.args[0]

    def _start(self, generator: Generator) -> NoReturn:
        self._frames = [generator.frame]
        try:
            self._block(generator.body, generator.frame)
        except _Returned:
            _refuse("a return in a generator")
        raise NoProofError("the code has no loop that yields")

    def adopt(self, value: Any) -> Any:
        """A value of the real program, as the model sees it."""
        if id(value) in self.models:
            return Modelled(self.models[id(value)])
        if value is None or type(value) in (bool, str) or isinstance(value, ModuleType):
            return value
        if type(value) is FunctionType:
            return Closure(definition_of(value), value)
        if type(value) is functools.partial:
            fixed = {name: self.adopt(v) for name, v in value.keywords.items()}
            function, first = self.adopt(value.func), self.adopt(value.args)
            return Modelled(lambda *a, **named: self.call(function, first + a, fixed | named))
        if type(value) is tuple:
            return tuple(map(self.adopt, value))
        if callable(value) or isinstance(value, sympy.Basic):
            _refuse(getattr(value, "__name__", f"a {type(value).__name__}"))
        return exact(value)

    def call(self, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if isinstance(function, StandIn):
            function = self._member(function, "__call__")
        if isinstance(function, Modelled):
            try:
                inspect.signature(function.function).bind(*arguments, **keywords)
            except TypeError as error:
                _refuse(f"a call with other arguments ({error})")
            result = function.function(*arguments, **keywords)
            if isinstance(result, Stream):
                result.is_made_in_loop = self._yields is not None
            return result
        if not isinstance(function, Closure):
            _refuse(f"a call of {function!r:.40}")
        definition = function.definition
        body: list[ast.stmt] = (
            definition.body if isinstance(definition.body, list) else [ast.Return(definition.body)]
        )
        variables = self._bind(function, arguments, keywords)
        frame = Frame(variables, frozenset([*variables, *_bound_in(body)]), function.outer)
        if _has_yield(body):
            return Generator(body, frame)
        if len(self._frames) > _DEEPEST:
            _refuse("recursion")
        self._frames.append(frame)
        try:
            self._block(body, frame)
        except _Returned as returned:
            return returned.args[0]
        finally:
            self._frames.pop()
        return None

    def _bind(self, closure: Closure, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        a, function = closure.definition.args, closure.outer
        defaults: dict[str, Any] = {}
        if isinstance(function, FunctionType):
            last = (p.arg for p in reversed(a.posonlyargs + a.args))
            defaults = dict(zip(last, reversed(function.__defaults__ or ()), strict=False))
            defaults |= function.__kwdefaults__ or {}
        elif a.defaults or any(a.kw_defaults):
            _refuse("an inner function with defaults")
        kinds = [
            *((p, _Parameter.POSITIONAL_ONLY) for p in a.posonlyargs),
            *((p, _Parameter.POSITIONAL_OR_KEYWORD) for p in a.args),
            *([(a.vararg, _Parameter.VAR_POSITIONAL)] if a.vararg else []),
            *((p, _Parameter.KEYWORD_ONLY) for p in a.kwonlyargs),
            *([(a.kwarg, _Parameter.VAR_KEYWORD)] if a.kwarg else []),
        ]
        signature = inspect.Signature(
            [
                _Parameter(p.arg, kind, default=defaults.get(p.arg, _Parameter.empty))
                for p, kind in kinds
            ]
        )
        try:
            bound = signature.bind(*given, **named)
        except TypeError as error:
            _refuse(f"a call with other arguments ({error})")
        bound.arguments |= {
            n: self.adopt(v) for n, v in defaults.items() if n not in bound.arguments
        }
        bound.apply_defaults()
        return dict(bound.arguments)

    def _block(self, body: list[ast.stmt], frame: Frame) -> None:
        for statement in body:
            self._statement(statement, frame)

    def _statement(self, node: ast.stmt, frame: Frame) -> None:
        match node:
            case ast.Pass():
                pass
            case ast.Expr(ast.Yield(value)) if value and self._yields is not None:
                self._yields.append(self._value(value, frame))
                self.recurrence.phase = "after the yield"
            case ast.Expr(ast.Yield(value)) if value:  # and so it is followed for one step only
                raise _Looped(Loop(self._value(value, frame), (sympy.S.One,)))
            case ast.Expr(ast.YieldFrom(value)) if self._yields is None:
                if isinstance(inner := self._value(value, frame), Generator):
                    self._start(inner)
                _refuse("yield from")
            case ast.Expr(value):
                self._value(value, frame)
            case ast.Assign(targets, value):
                result = self._value(value, frame)
                for target in targets:
                    result = self._assign(target, result, frame)
            case ast.AnnAssign(target, _, value) if value:
                self._assign(target, self._value(value, frame), frame)
            case ast.AugAssign(ast.Name(name) as target, operation, value):
                old = self._lookup(name, frame)
                result = self._operate(operation, old, self._value(value, frame))
                if isinstance(old, Vector) or any(old is given for given in self._given):
                    self._check_alone(name, frame)
                    self._changed_in_place |= {name, *self._owners(old)}
                self._assign(target, result, frame)
            case ast.Return(value):
                raise _Returned(value and self._value(value, frame))
            case ast.If(test, body, otherwise):
                self._block(body if self._truth(test, frame) else otherwise, frame)
            case ast.FunctionDef(name=name, decorator_list=[]):
                frame.variables[name] = self._closure(node, frame)
            case ast.While(test=ast.Constant(True | 1), body=body, orelse=[]) if _has_yield(body):
                self._loop(None, Stream(lambda step: None), body, frame)
            case ast.For(target, items, body, []):
                stream = self._stream(self._value(items, frame))
                if _has_yield(body):
                    self._loop(target, stream, body, frame)
                self._unroll(target, stream, body, frame)
            case _:
                _refuse(f"`{ast.unparse(node).splitlines()[0]:.50}`")

    def _closure(self, definition: Definition, frame: Frame) -> Closure:
        self._captured.append(frame)
        return Closure(definition, frame)

    def _owners(self, value: Any) -> set[str]:
        """The variables that held it when the pass began."""
        return {name for name, start in self._at_start_of_pass.items() if start is value}

    def _check_alone(self, name: str, frame: Frame) -> None:
        """An array that is changed in place must have no other name, or that would change too."""
        value = frame.variables[name]
        others = [v for n, v in frame.variables.items() if n != name]
        others += [other.variables for other in self._captured if other is not frame]
        is_own = self._frames == [frame] and isinstance(frame.outer, FunctionType)
        is_lent = isinstance(value, Vector) and any(value is given for given in self._given)
        if (
            is_lent
            or not is_own
            or any(value is part for other in others for part in _parts(other))
        ):
            _refuse(f"a change in place of {name}, which has another name too")

    def _unroll(self, target: ast.expr, stream: Stream, body: list[ast.stmt], frame: Frame) -> None:
        known = [length for length in stream.lengths if length.is_Integer]
        if not known or len(known) < len(stream.lengths) or min(known) > _MOST_UNROLLED:
            _refuse(f"an inner loop that is not of a fixed length up to {_MOST_UNROLLED}")
        for step in range(min(known)):
            self._assign(target, stream.item(sympy.Integer(step)), frame)
            self._block(body, frame)

    def _loop(
        self, target: ast.expr | None, stream: Stream, body: list[ast.stmt], frame: Frame
    ) -> NoReturn:
        if self._yields is not None:
            _refuse("a loop that yields inside another")
        recurrence, entry, variables = self.recurrence, dict(frame.variables), frame.variables
        changed = _bound_in([*body, *([ast.Expr(target)] if target else [])])
        terms: dict[str, tuple[sympy.Expr, sympy.Expr]] = {}
        for name in (name for name in entry if name in changed):
            value = entry[name]
            if value is sympy.S.Zero:
                self.started_at_zero.append(name)
                value = Vector(0) if name in self._zeros else value
            if isinstance(value, Vector):
                terms[name] = recurrence.sequence(name, "vector"), value.expression
                recurrence.weigh(terms[name][0].label, value.expression)
                variables[name] = Vector(terms[name][0])
            elif isinstance(value, sympy.Expr) and is_scalar(value):
                terms[name] = recurrence.sequence(name, "scalar"), value
                variables[name] = terms[name][0]
            else:
                variables[name] = Unmodelled(name)
        self._yields, self._changed_in_place, recurrence.phase = [], set(), "loop"
        self._at_start_of_pass, self._read = dict(variables), set()
        if target:
            self._assign(target, stream.item(k), frame)
        self._block(body, frame)
        if len(self._yields) != 1:
            _refuse("a loop that does not yield exactly once in each pass")
        self._check_next_pass(entry, frame)
        recurrence.phase = "claim"
        carried = {name: (*pair, variables[name]) for name, pair in terms.items()}
        raise _Looped(Loop(self._yields[0], stream.lengths, carried))

    def _check_next_pass(self, entry: dict[str, Any], frame: Frame) -> None:
        """What this pass took for granted of its variables must hold for every real one."""
        after, alone = frame.variables, self._changed_in_place
        for name in sorted(self._read):
            start, end = self._at_start_of_pass[name], after[name]
            kind = Vector if isinstance(start, Vector) else sympy.Expr
            is_zero_vector = kind is Vector and end is sympy.S.Zero
            if not (end is start or isinstance(end, kind) or is_zero_vector):
                _refuse(f"{name}, a variable that is not a vector or a number in every step")
        # An array may pass from name to name for some steps before it is changed.
        for _ in after:
            alone |= {owner for name in alone & after.keys() for owner in self._owners(after[name])}
        for values in (entry, after):
            frame.variables = values
            for name in alone & values.keys():
                self._check_alone(name, frame)

    def _assign(self, target: ast.expr, value: Any, frame: Frame) -> Any:
        match target:
            case ast.Name(name):
                if isinstance(value, Vector) and value.expression != 0:
                    # The object stays the same, since its identity is that of the array.
                    if not isinstance(value.expression, VectorAtom):
                        value.expression = self.recurrence.named(value, name).expression
                    self.recurrence.rename(value.expression, name)
                frame.variables[name] = value
            case ast.Tuple(parts) if isinstance(value, tuple) and len(value) == len(parts):
                for part, item in zip(parts, value, strict=True):
                    self._assign(part, item, frame)
            case _:
                _refuse(f"an assignment to `{ast.unparse(target):.40}`")
        return value

    def _lookup(self, name: str, frame: Frame | FunctionType) -> Any:
        while isinstance(frame, Frame):
            if name in frame.own:
                value = frame.variables.get(name, Unmodelled(name))
                if isinstance(value, Unmodelled):
                    _refuse(f"{name}, a variable that is not a vector or a number in every step")
                self._read |= {name} & self._owners(value)
                return value
            frame = frame.outer
        cells = dict(zip(frame.__code__.co_freevars, frame.__closure__ or (), strict=True))
        if name in cells:
            return self.adopt(cells[name].cell_contents)
        for names in (frame.__globals__, vars(builtins)):
            if name in names:
                return self.adopt(names[name])
        _refuse(f"the unknown name {name}")

    def _value(self, node: ast.expr, frame: Frame) -> Any:
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise NoProofError("one step of the code is too long to read")
        match node:
            case ast.Constant(value):
                return self.adopt(value)
            case ast.Name(name):
                return self._lookup(name, frame)
            case ast.Tuple(parts):
                return tuple(self._value(part, frame) for part in parts)
            case ast.Dict(keys, values) if all(isinstance(key, ast.Constant) for key in keys):
                pairs = zip(filter(None, keys), values, strict=True)
                return {self._value(key, frame): self._value(value, frame) for key, value in pairs}
            case ast.Attribute(owner, name):
                return self._member(self._value(owner, frame), name)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                factor = sympy.Integer(-1 if isinstance(sign, ast.USub) else 1)
                return self._operate(ast.Mult(), factor, self._value(operand, frame))
            case ast.UnaryOp(ast.Not(), operand):
                return not self._truth(operand, frame)
            case ast.BinOp(left, operation, right):
                return self._operate(operation, self._value(left, frame), self._value(right, frame))
            case ast.Compare(left, [relation], [right]):
                return self._compare(relation, self._value(left, frame), self._value(right, frame))
            case ast.IfExp(test, body, otherwise):
                return self._value(body if self._truth(test, frame) else otherwise, frame)
            case ast.Lambda():
                return self._closure(node, frame)
            case ast.Subscript(owner, index):
                items, at = self._value(owner, frame), self._value(index, frame)
                is_place = isinstance(at, sympy.Integer) and at >= 0
                if isinstance(items, tuple) and is_place and at < len(items):
                    return items[at]
                if type(items) is dict and type(at) is str and at in items:
                    return items[at]
            case ast.Call(function, arguments, keywords):
                callee, given = self._value(function, frame), ()
                named: dict[str, Any] = {}
                for argument in arguments:
                    if isinstance(argument, ast.Starred):
                        given += _of_type(self._value(argument.value, frame), tuple)
                    else:
                        given += (self._value(argument, frame),)  # type: ignore[assignment]
                for keyword in keywords:
                    value = self._value(keyword.value, frame)
                    named |= {keyword.arg: value} if keyword.arg else _of_type(value, dict)
                return self.call(callee, given, named)
        _refuse(f"`{ast.unparse(node):.50}`")

    def _member(self, owner: Any, name: str) -> Any:
        if isinstance(owner, StandIn) and name in owner.members:
            return owner.members[name]
        if isinstance(owner, tuple) and name in getattr(owner, "_fields", ()):
            return getattr(owner, name)
        if isinstance(owner, ModuleType) and hasattr(owner, name):
            return self.adopt(getattr(owner, name))
        if isinstance(owner, Vector) and name in ("copy", "dot"):
            return Modelled(functools.partial(_copy if name == "copy" else _dot, owner))
        if isinstance(owner, Vector) and name == "shape":
            return StandIn("shape", {})
        _refuse(f"{owner.name if isinstance(owner, StandIn) else ''}.{name}")

    def _truth(self, test: ast.expr, frame: Frame) -> bool:
        value = self._value(test, frame)
        if value is None or isinstance(value, bool | sympy.Rational):
            return bool(value)
        _refuse(f"a branch on `{ast.unparse(test):.40}`")

    def _compare(self, relation: ast.cmpop, a: Any, b: Any) -> Any:
        if isinstance(relation, ast.Is | ast.IsNot) and (a is None or b is None):
            return (a is b) == isinstance(relation, ast.Is)
        if isinstance(a, StandIn) and isinstance(relation, ast.Eq):
            return self.call(self._member(a, "=="), (b,), {})
        kinds = (str, sympy.Integer)  # a comparison of floats may be decided by their rounding
        if type(relation) in _COMPARISONS and any(
            isinstance(a, t) and isinstance(b, t) for t in kinds
        ):
            return bool(_COMPARISONS[type(relation)](a, b))
        _refuse("a comparison that may come out either way")

    def _operate(self, operation: ast.operator, a: Any, b: Any) -> Any:
        if isinstance(a, StandIn) or isinstance(b, StandIn):
            is_swapped = not isinstance(a, StandIn) and isinstance(operation, ast.Mult)
            a, b = (b, a) if is_swapped else (a, b)
            return self.call(self._member(a, type(operation).__name__), (b,), {})
        if not (isinstance(a, Vector | sympy.Expr) and isinstance(b, Vector | sympy.Expr)):
            _refuse("arithmetic on what is neither a number nor a vector")
        if type(operation) in _ARITHMETIC:
            return _ARITHMETIC[type(operation)](a, b)
        if isinstance(operation, ast.MatMult):
            return _dot(a, b)
        if isinstance(operation, ast.Div):
            return a * self.recurrence.power(_number(b), sympy.S.NegativeOne)
        if isinstance(operation, ast.Pow):
            return self.recurrence.power(_number(a), _number(b))
        _refuse("whole-number division or a remainder")

    def _stream(self, value: Any) -> Stream:
        if not isinstance(value, Stream) or value.is_used:
            _refuse("an iterator that is not a count, a range or a schedule, or one twice")
        if self._yields is not None and not value.is_made_in_loop:
            _refuse("an iterator that goes on from one pass to the next")
        value.is_used = True
        return value

    def _models(self) -> Iterator[tuple[Any, Callable[..., Any]]]:
        recurrence, zero, one = self.recurrence, sympy.S.Zero, sympy.S.One

        def count(start: Any = zero, step: Any = one) -> Stream:
            return Stream(lambda n: _number(start) + _number(step) * n)

        def span(first: Any, end: Any = None, /) -> Stream:
            first, end = (zero, _number(first)) if end is None else (_number(first), _number(end))
            return Stream(lambda n: first + n, (end - first,))

        def together(first: Any, /, *others: Any, strict: Any = False) -> Stream:
            streams = list(map(self._stream, (first, *others)))
            lengths = tuple(length for stream in streams for length in stream.lengths)
            return Stream(lambda n: tuple(stream.item(n) for stream in streams), lengths)

        def mapped(function: Any, first: Any, /, *others: Any) -> Stream:
            each = together(first, *others)
            return Stream(lambda n: self.call(function, each.item(n), {}), each.lengths)

        def repeat(value: Any, /) -> Stream:
            return Stream(lambda n: _number(value))

        def length(vector: Any, /) -> Any:
            _of_type(vector, Vector)
            return StandIn("shape", {}) if self.dimension is None else self.dimension

        def zeros(shape: Any, /) -> Vector:
            if shape is not self.dimension and getattr(shape, "name", "") != "shape":
                _refuse("zeros of another shape than the start's")
            return Vector(0)

        def logarithm(x: Any, /) -> sympy.Expr:
            recurrence.require(_number(x), "positive")
            return sympy.log(x)

        def extreme(pick: Any) -> Callable[..., Any]:
            return lambda a, b, /: pick(_scalar(a), _scalar(b))

        def is_callable(value: Any, /) -> bool:
            _of_type(value, (Closure, Modelled, sympy.Expr, Vector, type(None)))
            return isinstance(value, Closure | Modelled)

        table: list[tuple[tuple[Any, ...], Callable[..., Any]]] = [
            ((itertools.count,), count),
            ((range,), span),
            ((zip,), together),
            ((map,), mapped),
            ((itertools.repeat,), repeat),
            ((enumerate,), lambda items, start=zero: together(count(start), items)),
            ((callable,), is_callable),
            ((len,), length),
            ((float,), lambda x, /: _number(x)),
            ((abs,), lambda x, /: sympy.Abs(_number(x))),
            ((min,), extreme(sympy.Min)),
            ((max,), extreme(sympy.Max)),
            (
                (math.sqrt, np.sqrt, arithmetic.sqrt),
                lambda x, /: recurrence.power(_number(x), one / 2),
            ),
            ((math.log, np.log, arithmetic.log), logarithm),
            ((np.copy, np.array), _copy),
            ((np.zeros_like,), lambda x, /: 0 * _of_type(x, Vector)),
            ((np.zeros,), zeros),
            ((np.dot, np.inner, np.vdot, arithmetic.dot), _dot),
            ((np.linalg.norm, arithmetic.norm), lambda x, /: norm(_of_type(x, Vector))),
            (
                (arithmetic.matvec,),
                lambda A, x, /: self._operate(ast.MatMult(), _of_type(A, StandIn), x),
            ),
        ]
        return ((function, model) for functions, model in table for function in functions)


class _Nameless(Recurrence):
    def named(self, vector: Any, hint: str = "u") -> Vector:
        return as_vector(vector)

    def rename(self, atom: Any, hint: str) -> None:
        pass


def evaluate(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """What a user's formula returns. Its variables get no names in the theory."""
    interpreter = Interpreter(_Nameless())
    return interpreter.call(interpreter.adopt(function), arguments, keywords)


def _of_type(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        _refuse("an operation on a value of another kind than it is modelled for")
    return value


def _number(value: Any) -> sympy.Expr:
    return _of_type(value, sympy.Expr)


def _scalar(value: Any) -> sympy.Expr:
    if not is_scalar(_number(value)):
        _refuse("the least or largest of numbers that depend on the run")
    return value


def _copy(vector: Any, /) -> Vector:
    return Vector(_of_type(vector, Vector).expression)


def _dot(u: Any, v: Any, /) -> sympy.Expr:
    return as_vector(_of_type(u, Vector)) @ _of_type(v, Vector)


def _parts(value: Any) -> Iterator[Any]:
    """The value, and all that it holds on to."""
    yield value
    if isinstance(value, Modelled) and isinstance(value.function, functools.partial):
        value = value.function.args
    if isinstance(value, Generator):  # it has its arguments before it starts
        value = value.frame.variables
    if isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)


def _own_nodes(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Those that are not inside an inner function."""
    waiting: list[ast.AST] = list(body)
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            waiting += ast.iter_child_nodes(node)


def _has_yield(body: list[ast.stmt]) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(body))


def _bound_in(body: list[ast.stmt]) -> set[str]:
    names = set()
    for node in _own_nodes(body):
        if isinstance(node, ast.Global | ast.Nonlocal):  # even in a branch that is not taken
            _refuse("global or nonlocal variables")
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
    return names
