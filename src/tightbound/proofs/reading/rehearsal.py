"""A second opinion on the reader: the real code must follow the recurrence for its first steps."""

from collections.abc import Iterator, Mapping
from itertools import chain, count, islice
from typing import Any

import numpy as np
import sympy

from tightbound.core.scope import Scope
from tightbound.core.signature import schedules_of
from tightbound.core.symbols import t
from tightbound.core.theorem import Theorem
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import Loop, Modelled, StandIn
from tightbound.proofs.reading.recurrence import Recurrence
from tightbound.proofs.terms import Atom, Dot, Norm2, Vector, VectorAtom, k

_STEPS, _DIMENSION, _SAMPLES = 6, 3, 100
_DIFFERS = "the code does not follow the recurrence that was read from it"


class _Numbers:
    """The recurrence in floats, with anything at all for what it leaves open."""

    def __init__(self, recurrence: Recurrence, at: Mapping[str, float]) -> None:
        self.recurrence, self.at, self.rng = recurrence, at, np.random.default_rng(0)
        self.definitions = {
            recurrence.resolved(atom): value for atom, value in recurrence.definitions.items()
        }
        self.known: dict[Any, Any] = {}

    def of(self, value: Any, step: int) -> Any:
        if isinstance(value, tuple):
            return tuple(self.of(item, step) for item in value)
        if isinstance(value, Vector):
            return self.of(value.expression, step) + np.zeros(_DIMENSION)
        if value.is_Symbol:
            return np.float64(step if value == k else self.at[value.name])
        if value.is_Add or value.is_Mul:
            parts = [self.of(part, step) for part in value.args]
            return sum(parts) if value.is_Add else np.prod(np.broadcast_arrays(*parts), axis=0)
        if value.is_Pow:
            return self.of(value.base, step) ** self.of(value.exp, step)
        if isinstance(value, Dot | Norm2):
            return self.of(value.args[0], step) @ self.of(value.args[-1], step)
        if isinstance(value, Atom):
            return self._atom(self.recurrence.resolved(value), step)
        return Scope({**self.at, k.name: step}).value(value)

    def _atom(self, atom: Any, step: int) -> Any:
        if not isinstance(atom, Atom):
            return self.of(atom, step)
        key = atom.xreplace({k: sympy.Integer(step)})
        if key not in self.known:
            index = key.args[-1]
            rules = [(key, 0)]
            if index.is_Integer:
                rules += [(key.func(key.args[0], k + n), index - n) for n in (0, 1) if index >= n]
            rule = next((rule for rule in rules if rule[0] in self.definitions), None)
            if rule is None:
                self.known[key] = self.rng.normal(
                    size=_DIMENSION if isinstance(key, VectorAtom) else None
                )
            else:
                self.known[key] = self.of(self.definitions[rule[0]], int(rule[1]))
        return self.known[key]


def rehearse(
    theorem: Theorem,
    recurrence: Recurrence,
    loop: Loop,
    inputs: tuple[Any, ...],
    keywords: Mapping[str, Any],
    symbols: Mapping[str, sympy.Expr],
) -> None:
    """Run the code on an oracle that answers from a script, and compare all that it says."""
    names = [name for name, each in recurrence.names.items() if each.kind == "scalar"]
    for at in _sample_constants(names):
        numbers = _Numbers(recurrence, at | {"T": 10 * _STEPS})
        try:
            with np.errstate(all="ignore"):
                return _follow(theorem, numbers, loop, inputs, keywords, symbols)
        except (ArithmeticError, ValueError):
            continue  # these constants are outside the statement's range
        except (TypeError, AttributeError, KeyError, RuntimeError, StopIteration) as error:
            raise NoProofError(f"{_DIFFERS} ({error!r})") from None
    raise NoProofError("the code could not be run on sample constants, to check how it was read")


def _sample_constants(names: list[str]) -> Iterator[dict[str, float]]:
    yield {name: 0.9 - 0.7 * place / len(names) for place, name in enumerate(names)}
    for values in np.random.default_rng(0).lognormal(0, 2, (_SAMPLES, len(names))):
        yield dict(zip(names, values, strict=True))


def _follow(
    theorem: Theorem,
    numbers: _Numbers,
    loop: Loop,
    inputs: tuple[Any, ...],
    keywords: Mapping[str, Any],
    symbols: Mapping[str, sympy.Expr],
) -> None:
    calls = numbers.recurrence.calls
    script = chain(
        ((call, 0) for call in calls if not call.is_in_loop),
        ((call, step) for step in range(_STEPS) for call in calls if call.is_in_loop),
    )

    def answer(*arguments: Any) -> Any:
        call, step = next(script)
        _compare(arguments, numbers.of(call.arguments, step))
        return numbers.of(call.answer, step)

    def real(value: Any) -> Any:
        if isinstance(value, StandIn):
            members = {n: real(m) for n, m in value.members.items() if n.isidentifier()}
            return type("Oracle", (), members)()
        return staticmethod(answer) if isinstance(value, Modelled) else numbers.of(value, 0)

    def parameter(name: str) -> Any:
        given = theorem.params.get(name, sympy.S.Zero)
        if not isinstance(given, sympy.Basic):
            return given
        if given.has(t) or name in schedules_of(theorem.algorithm):
            scope = Scope({symbol: numbers.of(value, 0) for symbol, value in symbols.items()})
            return lambda step: scope.binding({"t": int(step)}).value(given)
        value = numbers.of(keywords[name], 0)
        return round(float(value)) if getattr(keywords[name], "is_integer", False) else value

    assert theorem.algorithm is not None
    outputs: Iterator[Any] = theorem.algorithm(
        *map(real, inputs), **{name: parameter(name) for name in keywords}
    )
    for step, output in zip(count(), islice(outputs, _STEPS)):
        is_dict = isinstance(loop.yielded, dict)
        for name, wanted in loop.yielded.items() if is_dict else [(None, loop.yielded)]:
            if name is None or isinstance(wanted, Vector):
                _compare(output[name] if is_dict else output, numbers.of(wanted, step))


def _compare(real: Any, read: Any) -> None:
    pairs = zip(real, read, strict=True) if isinstance(read, tuple) else [(real, read)]
    for a, b in pairs:
        if not np.isfinite(b).all():
            raise FloatingPointError
        if not np.allclose(a, b, rtol=1e-9, atol=1e-9 * np.abs(b).max()):
            raise NoProofError(_DIFFERS)
