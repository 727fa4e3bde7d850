"""Reads a statement's formulas against its names, and checks that every name is bound."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import sympy

from tightbound.core import operators, signature
from tightbound.core.claims import AtMost, Claim, Holds
from tightbound.core.clashes import check_assumptions, check_range, check_series
from tightbound.core.draw import Draw
from tightbound.core.errors import ClaimError
from tightbound.core.expressions import conditions, expression
from tightbound.core.formula_text import is_named_in
from tightbound.core.implied_limits import implied_limits
from tightbound.core.problem import Numbers, ProblemClass
from tightbound.core.quantity import Quantity, terms_of
from tightbound.core.ranges import declared_limits, limits
from tightbound.core.sequences import FreeSequence, sequences_in
from tightbound.core.signature import Algorithm
from tightbound.core.spellings import check_own_t, meant, meant_by_T, spellings_in
from tightbound.core.symbols import T, t

_OPERATORS = {
    n: getattr(operators, n) for n in ("O", "dot", "largest", "norm", "smallest", "total")
}
_WORD = re.compile(r"[A-Za-z][\w-]*")  # such as L-BFGS-B
_free: ContextVar[str | None] = ContextVar("free", default=None)


@contextmanager
def left_free(name: str | None) -> Iterator[None]:
    """Theorems declared meanwhile need no range for this constant, which is to be fitted."""
    token = _free.set(name)
    try:
        yield
    finally:
        _free.reset(token)


class Binding:
    """The side of a one-part theorem that the engine reads: formulas, symbols and hypotheses."""

    given: ProblemClass
    algorithm: Algorithm | None
    holds: Holds

    def _resolve(self, claim: Claim, arguments: dict[str, Any]) -> None:
        """Read every formula against the statement's names, and check that each name is bound."""
        ranges, at = (arguments[key] or {} for key in ("ranges", "at"))
        raw_params = arguments["params"] or {}
        where = (*conditions(arguments["where"]), *claim.where)
        written = [claim.measure, claim.bound, *raw_params.values(), *where]
        mentioned = terms_of(*(w for w in written if isinstance(w, sympy.Basic)))
        free = _free.get()
        if free and free not in by_name(ranges) and is_named_in(free, str(written)):
            ranges = arguments["ranges"] = {**ranges, free: (0, sympy.oo)}
        steps = arguments["steps"] if self.algorithm else 0
        written += [steps, arguments["exact"], self.holds.probability]
        self._spellings = spellings_in(
            [*self.given.constants.values(), *ranges, *at, *written, *ranges.values(), *at.values()]
        )
        declared = self._declared([*by_name(ranges), *by_name(at)], steps)
        if self.algorithm and "t" in declared:
            check_own_t(self._spellings.get("t", ()), raw_params.values())
        quantities = {term.name: term for term in mentioned if isinstance(term, Quantity)}
        for name in sorted(quantities.keys() & declared.keys()):
            raise ClaimError(f"{name} is both a symbol and a quantity; rename one")
        self.names: dict[str, Any] = {
            **{name: sympy.Symbol(name) for name in raw_params},
            **{
                name: meant(name, spellings, self.given)
                for name, spellings in self._spellings.items()
            },
            **_OPERATORS,
            **{sequence.__name__: sequence for sequence in sequences_in(written)},
            **self.given.vocabulary,
            **({"t": t} if self.algorithm else {}),
            **declared,
            **quantities,
        }

        self.claim = claim.map(self._read)
        if self.claim.measure.has(operators.O) or (
            self.claim.bound.has(operators.O) and (type(claim) is not AtMost or arguments["exists"])
        ):
            raise ClaimError("O(...) may stand only in an upper bound, as in bound=O(1/sqrt(T))")
        self.where = tuple(self._matched(condition) for condition in where)
        self.params = {name: self._parameter(name, value) for name, value in raw_params.items()}
        self.steps = self._read(steps, "steps")
        exact = arguments["exact"]
        self.exact = None if exact is None else self._read(exact, "exact")
        self.ranges = self._limits(ranges, declared, closed=False)
        self.at = self._limits(at, declared, closed=True)
        of_class = {k: v for k, v in self.given.searched.items() if k != "T" or declared[k] == T}
        self.searched = {**of_class, **by_name(arguments["searched"])}
        self.symbols = self._bind(declared, {*by_name(ranges), *by_name(at)})
        self._check_clashes(by_name(ranges), by_name(at))
        if self.holds.is_given_the_past and not self.algorithm:
            raise ClaimError("in_conditional_expectation is about a step; add algorithm=")
        if self.params and not self.algorithm:
            raise ClaimError("it has params but no algorithm; add algorithm=")
        self.keywords: tuple[str, ...] = ()
        if self.algorithm:
            offered = dict.fromkeys([*self.symbols, *self.given.constants, "T"])
            self.keywords = signature.received(
                self.algorithm, self.given.inputs, self.params, offered
            )
            if "T" in self.keywords:
                self.symbols = {"T": T, **self.symbols}
        if any(not term.is_integer for term in self.steps.free_symbols):
            raise ClaimError(f"steps={self.steps} may use only whole-number symbols such as T")

    def _declared(self, ranged: Sequence[str], steps: object) -> dict[str, sympy.Symbol]:
        """The horizon, the class's symbols, and those with a range, by name."""
        for name in (name for name in ranged if not name.isidentifier()):
            raise ClaimError(f"a range must belong to one symbol, not to {name}")
        given, spellings = self.given, self._spellings
        counts_steps = is_named_in("T", str(steps))
        horizon = meant_by_T(spellings.get("T", []), given, counts_steps, "T" in ranged)
        names = [name for name in (*spellings_in(given.constants.values()), *ranged) if name != "T"]
        return {"T": horizon} | {n: meant(n, spellings.get(n, []), given) for n in names}

    def _check_clashes(self, ranges: Mapping[str, object], at: Mapping[str, object]) -> None:
        # `at` only confines a symbol whose domain the class or a range has already given.
        has_domain = {*ranges, *self.searched, *spellings_in(self.given.constants.values())}
        spans = {name: span for name, span in at.items() if name not in has_domain} | dict(ranges)
        stated = {n: [c for c in (*self.ranges, *self.at) if c.lhs.name == n] for n in self.symbols}
        tying = [*map(self._matched, conditions(self.given.conditions())), *self.where]
        for name, meant_symbol in self.symbols.items():
            for symbol in dict.fromkeys([meant_symbol, *self._spellings.get(name, ())]):
                check_assumptions(symbol)
                if name in spans:
                    closed = name not in ranges or bool(symbol.is_integer)
                    own = limits(symbol, spans[name], self.names, closed=closed)
                    ends = [c.func(symbol, self._matched(c.rhs), evaluate=False) for c in own]
                    check_range(symbol, ends, stated, tying)
        check_series([self.claim.measure, self.claim.bound, *self.where])

    def _read(self, value: object, what: str) -> sympy.Expr:
        return self._matched(expression(value, what, self.names))

    def _matched(self, formula: sympy.Basic) -> sympy.Basic:
        plain = (s for s in formula.free_symbols if not isinstance(s, Quantity))
        known = {s: self.names.get(s.name, s) for s in plain if type(s) is sympy.Symbol}
        swaps = {s: k for s, k in known.items() if isinstance(k, sympy.Basic) and s != k}
        return formula.xreplace(swaps)

    def _parameter(self, name: str, value: object) -> object:
        """Numbers and formulas become SymPy. Words, flags and functions pass as they are."""
        if not isinstance(value, str | float | sympy.Basic):
            return value
        try:
            return self._read(value, f"the parameter {name}")
        except ClaimError:
            if isinstance(value, str) and _WORD.fullmatch(value) and name != "step":
                return value
            raise

    def _limits(
        self, spans: Mapping[Any, object], declared: Mapping[str, sympy.Symbol], *, closed: bool
    ) -> tuple[sympy.Rel, ...]:
        return tuple(
            self._matched(limit)
            for name, span in by_name(spans).items()
            for limit in limits(
                declared[name], span, self.names, closed=closed or bool(declared[name].is_integer)
            )
        )

    def _bind(self, declared: dict[str, sympy.Symbol], ranged: set[str]) -> dict[str, sympy.Symbol]:
        """The symbols to search over."""
        formulas = [value for value in self.params.values() if isinstance(value, sympy.Basic)]
        stated = terms_of(*self.formulas, *self.ranges, *self.at, *self.given.constants.values())
        used = {s.name: s for s in stated | terms_of(*formulas) - {t} if type(s) is sympy.Symbol}
        schedules = {k for k, v in self.params.items() if isinstance(v, sympy.Basic) and v.has(t)}
        for name, symbol in sorted(used.items()):
            if name in declared:
                continue
            if name in schedules:
                raise ClaimError(f"{name} changes with t, so a claim cannot use it as one number")
            if name in self.params and symbol not in terms_of(*formulas):
                continue
            if name == "t" and self.algorithm:
                raise ClaimError(
                    "t is the step number inside a parameter; a claim uses T, "
                    "and a t of your own needs a range"
                )
            if not isinstance(self.given, Numbers) and not symbol.is_integer:
                raise ClaimError(
                    f"the symbol {name} is unbound; add ranges={{{name}: (low, high)}}, "
                    f"or use one of: {', '.join(declared)}"
                )
            if not isinstance(self.given, Numbers) and name not in self.searched:
                raise ClaimError(
                    f"the symbol {name} is unbound; add ranges={{{name}: (low, high)}}"
                )
            declared[name] = self.names[name] = symbol
        return {name: s for name, s in declared.items() if name in used or name in ranged}

    @property
    def formulas(self) -> tuple[sympy.Basic, ...]:
        """Everything that is evaluated to judge a run."""
        exact = () if self.exact is None else (self.exact,)
        sides = (self.claim.measure, self.claim.bound)
        return (*sides, *self.where, self.steps, self.holds.probability, *exact)

    @cached_property
    def sequences(self) -> list[type[FreeSequence]]:
        return sequences_in([*self.formulas, *self.params.values()])

    def build(
        self, family: str, draw: Draw, constants: Mapping[str, Any]
    ) -> tuple[Any, dict[str, Any]]:
        """An instance, and the terms of each sequence that is left to the search."""
        instance = self.given.build(family, draw, **constants)
        return instance, {sequence.key(): sequence.drawn(draw) for sequence in self.sequences}

    @cached_property
    def hypotheses(self) -> tuple[sympy.Basic, ...]:
        """Every condition that an instance must meet, wherever it was written."""
        signs = dict.fromkeys(
            limit.func(symbol, 0, evaluate=False)
            for name, symbol in self.symbols.items()
            for spelling in (symbol, *self._spellings.get(name, ()))
            for limit in declared_limits(spelling)
        )
        of_class = map(self._matched, conditions(self.given.conditions()))
        stated = (*signs, *of_class, *self.ranges, *self.at, *self.where)
        return (*stated, *implied_limits(self.where, self.symbols.values(), stated))


def by_name(spans: Mapping[Any, Any] | None) -> dict[str, Any]:
    return {str(key): span for key, span in (spans or {}).items()}
