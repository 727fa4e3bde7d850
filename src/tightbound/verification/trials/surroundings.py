"""What a user's code can reach besides its arguments: globals, closures, defaults and attributes.

Such things make one run depend on another, or on chance that no seed fixes.
"""

import dis
import gc
import random
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from itertools import pairwise
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np
import sympy

from tightbound.core.blame import USERS_MODULES, is_users_file
from tightbound.core.quantity import Quantity
from tightbound.verification.trials.slots import (
    Slot,
    attribute_slot,
    cache_slot,
    cell_contents,
    contents_slot,
    entry_slot,
    tensor_slot,
)

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, Fraction, np.generic)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# What these compute depends on their arguments alone, but for the names below.
_PURE = {
    *("_operator", "abc", "builtins", "cmath", "collections", "contextlib", "copy", "dataclasses"),
    *("decimal", "enum", "fractions", "functools", "heapq", "itertools", "logging", "math"),
    *("mpmath", "numbers", "numpy", "operator", "reprlib", "sympy", "types", "typing", "warnings"),
}
_PURE_SCIPY = ("scipy.linalg", "scipy.special")
_MAKE_CHANCE = {
    *("default_rng", "Generator", "RandomState", "Random", "SystemRandom", "secrets", "urandom"),
    "qmc",
}
_IMPURE = {
    *(
        "random",
        "rand",
        "randprime",
        "rvs",
        "empty",
        "load",
        "loadtxt",
        "fromfile",
        "genfromtxt",
        "datetime64",
    ),
    *("type", "id", "hash", "open", "input", "eval", "exec", "globals", "__import__"),
}
_NOT_PLAIN = ("CHECK_EXC_MATCH", "CHECK_EG_MATCH", "PUSH_EXC_INFO POP_TOP", "STORE_GLOBAL")
_MOST_ITEMS = 20_000


class Surroundings:
    """
    Attributes:
        slots: the places that can change.
        generators: the code's own random generators.
        draws: whether it has any, or makes one.
        doubt: the first thing met that may hide a state or a chance, in words; else empty.
        is_plain: whether it has no doubt, catches no exception and assigns to no global.
        takes_ranks: whether it finds a numerical rank, which counts rounding as a direction.
        opaque: the name of an iterator in it, whose state cannot be read or put back.
    """

    def __init__(self, *roots: object) -> None:
        self.slots: list[Slot] = []
        self.generators: list[Any] = []
        self.draws, self.doubt, self.opaque = False, "", ""
        self.is_plain, self.takes_ranks = True, False
        self._seen: dict[int, object] = {}
        self._packages = {_package(root) for root in roots if callable(root)} - {"tightbound"}
        self._waiting: deque[tuple[str, Any]] = deque(("its own state", root) for root in roots)
        while self._waiting and len(self._seen) < _MOST_ITEMS:
            name, item = self._waiting.popleft()
            if not isinstance(item, _PLAIN) and id(item) not in self._seen:
                self._seen[id(item)] = item
                self._open(name, item)
        if self._waiting:
            self._suspect("more data than can be watched")

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """Every generator in reach starts from the seed. The code's own are put back afterwards."""
        states = [_state_of(generator) for generator in self.generators]
        for index, generator in enumerate(self.generators):
            _reseed(generator, [seed, 4, index])
        random.seed(seed)
        np.random.seed(seed)
        try:
            yield
        finally:
            for generator, state in zip(self.generators, states, strict=True):
                _set_state(generator, state)

    def _suspect(self, thing: str) -> None:
        self.doubt = self.doubt or f"uses {thing}"
        self.is_plain = False

    def _follow(self, name: str, items: Any) -> None:
        self._waiting.extend((name, item) for item in items)

    def _open(self, name: str, item: Any) -> None:
        owner = getattr(item, "__self__", None) if callable(item) else None
        if isinstance(item, _GENERATORS):
            self._suspect("random numbers")
            if not _is_global(item):
                self.draws = True
                self.generators += [] if isinstance(item, random.SystemRandom) else [item]
        elif isinstance(item, FunctionType):
            self._open_function(item)
        elif isinstance(item, dict | list | set | deque | bytearray | np.ndarray):
            self.slots.append(contents_slot(name, item))
            if not isinstance(item, np.ndarray | bytearray):
                self._follow(name, item.values() if isinstance(item, dict) else item)
        elif isinstance(item, MappingProxyType):
            self._follow(name, item.values())
        elif isinstance(item, tuple | frozenset):
            self._follow(name, item)
        elif isinstance(item, partial | MethodType | staticmethod | classmethod | property):
            self._follow(name, (r for r in gc.get_referents(item) if not isinstance(r, type)))
        elif owner is not None and not isinstance(owner, ModuleType):
            self._follow(name, [owner])
        elif hasattr(type(item), "cache_clear"):
            self._follow(name, [item.__wrapped__])
            self.slots += [cache_slot(item, _PLAIN)] if self._is_own(item.__wrapped__) else []
        elif isinstance(item, Iterator):
            self.opaque = self.opaque or name
            self._suspect(f"the iterator {name}")
        else:
            self._open_object(name, item)

    def _open_object(self, name: str, item: Any) -> None:
        is_definition = isinstance(item, type | ModuleType) or hasattr(item, "__qualname__")
        definition = item if is_definition else type(item)
        package = _package(definition)
        if isinstance(item, ModuleType) and self._is_own(item):
            return  # the functions that use it say which of its names they read
        if isinstance(item, type) and self._is_own(item):
            members = [k for k in vars(item) if k[:2] != "__" or callable(vars(item)[k])]
            self.slots += [attribute_slot(f"{item.__name__}.{k}", item, k) for k in members]
            self._waiting.extend((f"{item.__name__}.{k}", vars(item)[k]) for k in members)
            self._follow(name, item.__bases__)
        elif not is_definition and hasattr(item, "copy_"):
            self.slots.append(tensor_slot(name, item))
            self._suspect(f"the module {package}")
        elif not is_definition and (fields := self._slot_names(item)):
            self.slots += [attribute_slot(field, item, field) for field in fields]
            self._waiting.extend((field, getattr(item, field, None)) for field in fields)
            self._follow(name, [type(item), getattr(item, "__dict__", None)])
        elif not is_definition and hasattr(item, "__dict__") and self._holds_data(item):
            self._waiting.extend(
                (name if package == "tightbound" else k, v) for k, v in vars(item).items()
            )
            self.slots += [] if package == "tightbound" else [contents_slot(name, vars(item))]
            self._follow(name, [type(item)])
        elif getattr(item, "__name__", None) in _MAKE_CHANCE:
            self.draws = True
            self._suspect("random numbers")
        elif _home(definition).startswith("numpy.random"):
            self._suspect("random numbers")
        elif _home(definition).startswith(_PURE_SCIPY):
            return
        elif not isinstance(item, np.ufunc) and package not in {*_PURE, "tightbound"}:
            self._suspect(f"the module {package}")
        elif not is_definition and self._is_own(definition):
            self._suspect(f"the object {name}")

    def _slot_names(self, item: Any) -> list[str]:
        members = (
            m for kind in type(item).__mro__ if self._is_own(kind) for m in vars(kind).values()
        )
        return [m.__name__ for m in members if isinstance(m, MemberDescriptorType)]

    def _holds_data(self, item: Any) -> bool:
        is_ours = _package(type(item)) == "tightbound" and not isinstance(item, sympy.Basic)
        is_namespace = _package(type(item)) == "types"
        return is_ours or is_namespace or isinstance(item, Quantity) or self._is_own(type(item))

    def _open_function(self, function: FunctionType) -> None:
        code, is_own = function.__code__, self._is_own(function)
        if not is_own and _package(function) != "tightbound":
            self._open_object(function.__name__, function)
            if function.__closure__ is None:
                return
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            self.slots += [attribute_slot(name, cell, "cell_contents")] if is_own else []
            self._waiting.append((name, cell_contents(cell)))
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        self._follow(f"a default argument of {function.__name__}", defaults)
        if is_own:
            self._follow(f"an attribute of {function.__name__}", [vars(function)])
            self._open_names(code, function.__globals__)

    def _open_names(self, code: CodeType, namespace: dict[str, Any]) -> None:
        uses = [
            (i.opname, i.argval) for each in _with_nested(code) for i in dis.get_instructions(each)
        ]
        names = {
            name
            for (_, owner), (op, name) in pairwise([("", ""), *uses])
            if op.endswith(("GLOBAL", "ATTR", "METHOD", "FROM"))
            # A generator that the code holds is met as an object, and one that it is given is ours.
            and not (name == "random" and "rng" in (owner if type(owner) is tuple else [owner]))
        }
        self.takes_ranks |= "matrix_rank" in names
        operations = " ".join(op for op, _ in uses)
        self.is_plain &= "suppress" not in names and not any(s in operations for s in _NOT_PLAIN)
        imported = {name for op, name in uses if op == "IMPORT_NAME"}
        modules = [sys.modules.get(name) for name in imported]
        for name in sorted({name for op, name in uses if op.endswith("GLOBAL")}):
            self.slots.append(entry_slot(name, namespace))
            self._waiting.append((name, namespace.get(name)))
            modules.append(namespace.get(name))
        for module in modules:  # it grows, for a package's modules
            if isinstance(module, ModuleType) and self._is_own(module):
                for name in sorted(names & vars(module).keys()):
                    member = vars(module)[name]
                    self.slots.append(entry_slot(name, vars(module)))
                    self._waiting.append((name, member))
                    modules += [] if any(member is known for known in modules) else [member]
        for name in sorted({name.partition(".")[0] for name in imported} - _PURE):
            self._suspect(f"the module {name}")
        if (names | imported) & _MAKE_CHANCE:
            self.draws = True
            self._suspect("random numbers")
        for name in sorted(names & _IMPURE):
            self._suspect("random numbers" if name == "random" else name)

    def _is_own(self, definition: Any) -> bool:
        """Whether it is the user's: not installed, or in the package of the code under test."""
        if isinstance(definition, FunctionType):
            return is_users_file(definition.__code__.co_filename) or self._is_tested(definition)
        is_module = isinstance(definition, ModuleType)
        module = definition if is_module else sys.modules.get(definition.__module__)
        if module is None or module.__name__ == "__main__":
            return True
        file = vars(module).get("__file__")
        return self._is_tested(definition) or (file is not None and is_users_file(file))

    def _is_tested(self, definition: Any) -> bool:
        package = _package(definition)
        return package in self._packages and package not in (
            *_PURE,
            "scipy",
            *sys.stdlib_module_names,
        )


def _home(definition: Any) -> str:
    if isinstance(definition, FunctionType):  # `functools.wraps` changes its `__module__`
        return str(definition.__globals__.get("__name__"))
    is_module = isinstance(definition, ModuleType)
    name = definition.__name__ if is_module else getattr(definition, "__module__", None)
    return str(name or "builtins")


def _package(definition: Any) -> str:
    if _home(definition).startswith(USERS_MODULES) and not isinstance(definition, ModuleType):
        return "a claim file"
    return _home(definition).partition(".")[0]


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


def _is_global(generator: object) -> bool:
    return any(generator is draw.__self__ for draw in (random.random, np.random.normal))  # type: ignore[attr-defined]


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return (
        generator.getstate() if isinstance(generator, random.Random) else generator.get_state(False)
    )


def _set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    else:
        (generator.setstate if isinstance(generator, random.Random) else generator.set_state)(state)


def _reseed(generator: Any, key: list[int]) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(key).state
    else:
        generator.seed(int(np.random.SeedSequence(key).generate_state(1)[0]))
