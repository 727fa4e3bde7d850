"""Reads a statement of one part, with its code, into a theory for each of its cases."""

import math
import pkgutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import sympy

from tightbound.core.claims import AtLeast, AtMost, Equal
from tightbound.core.expressions import conditions
from tightbound.core.operators import dot, norm, previous
from tightbound.core.past import GivenThePast
from tightbound.core.quantity import Operator, Quantity, terms_of
from tightbound.core.ranges import limit_on
from tightbound.core.signature import schedules_of
from tightbound.core.symbols import T, t
from tightbound.core.theorem import Theorem
from tightbound.proofs import terms
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.cases import Draft, Problem, problems_of
from tightbound.proofs.reading.interpreter import Interpreter, Loop, Modelled
from tightbound.proofs.reading.model import Model
from tightbound.proofs.reading.recurrence import Assumption, Recurrence
from tightbound.proofs.reading.rehearsal import rehearse
from tightbound.proofs.reading.scalars import closed_form
from tightbound.proofs.terms import Atom, ScalarAtom, Vector, as_vector, is_scalar, k

_MODELS = "tightbound.problems.symbolic.models:model_of"  # the engine knows no class by name
_MOST_ZEROS = 3
_MOST_FIXED_STEPS = 3


def closed_end(theorem: Theorem) -> sympy.Basic | None:
    """The class's condition such as μ ≤ L, whose end may need a proof of its own."""
    stated = conditions(theorem.given.conditions())
    ends = (c for c in stated if isinstance(c, sympy.Le) and c.lhs.is_Symbol and c.rhs.is_Symbol)
    return next((c for c in ends if not c.has(Quantity)), None)


def read(theorem: Theorem, *, end_apart: bool = False) -> list[Problem]:
    """The statement holds if each of these does. Raises `NoProofError` if it is not modelled."""
    if end_apart and (end := closed_end(theorem)) is not None:
        cases = (relation(*end.args, evaluate=False) for relation in (sympy.Lt, sympy.Eq))
        return [problem for case in cases for problem in _read(theorem, (case,))]
    return _read(theorem, ())


def _read(theorem: Theorem, case: tuple[sympy.Basic, ...]) -> list[Problem]:
    if theorem.exists or theorem.holds.sense == "with probability":
        raise NoProofError("claims of existence or with a probability are not modelled")
    if type(theorem.claim) not in (AtMost, AtLeast, Equal):
        raise NoProofError("claims about a limit are not modelled")
    if theorem.exact is not None or theorem.precision != "float64":
        raise NoProofError("statements with exact= or precision= are not modelled")
    reader = _Reader(theorem, case, frozenset())
    try:
        return reader.problems()
    except NoProofError:
        # A variable that starts at the number 0 may be meant as a vector.
        names = reader.interpreter.started_at_zero[:_MOST_ZEROS]
        for size in range(1, len(names) + 1):
            for zeros in combinations(names, size):
                with suppress(NoProofError):
                    return _Reader(theorem, case, frozenset(zeros)).problems()
        raise


class _Reader:
    def __init__(
        self, theorem: Theorem, case: tuple[sympy.Basic, ...], zeros: frozenset[str]
    ) -> None:
        self.case = case
        self.theorem, self.recurrence = theorem, Recurrence()
        self.interpreter = Interpreter(self.recurrence, zeros)
        given = theorem.given
        self.given = given.inner if type(given) is GivenThePast else given
        self.has_horizon = theorem.symbols.get("T") == T
        self.symbols: dict[str, sympy.Expr] = {}
        self.least = 0  # horizon

    def problems(self) -> list[Problem]:
        theorem, recurrence, given = self.theorem, self.recurrence, self.given
        kind = pkgutil.resolve_name(_MODELS)(given)
        stated = self._stated()
        self._declare(stated)
        constants = {role: self._scalar(value) for role, value in given.constants.items()}
        whole = [name for name, symbol in theorem.symbols.items() if symbol.is_integer]
        self.model: Model = kind(given, recurrence, constants, self.symbols, whole)
        model, holds = self.model, theorem.holds
        model.sense = "given the past" if holds.is_given_the_past else holds.sense
        model.steps, model.has_algorithm = self._steps(), theorem.algorithm is not None
        if theorem.algorithm is not None:
            model.yielded = self._follow(constants, model.inputs())
            if model.runs == 2:
                model.second_yielded = self._follow(constants, model.second_inputs())
        recurrence.phase = "claim"
        sides = [self._value(side) for side in (theorem.claim.measure, theorem.claim.bound)]
        for condition in stated:
            self._assume(condition)
        hint = self._hint()
        model.close()
        horizon = self.symbols["T"] if self.has_horizon else None
        case = " and ".join(f"{c.lhs} {c.rel_op.replace('==', '=')} {c.rhs}" for c in self.case)
        return [
            problem._replace(theory=replace(problem.theory, case=case))
            for claim in self._claims(*sides)
            for problem in problems_of(Draft(recurrence, model, claim, horizon, self.least, hint))
        ]

    def _stated(self) -> list[sympy.Basic]:
        """The hypotheses as written, without those that the search derives from them."""
        theorem = self.theorem
        signs = [
            c
            for c in theorem.hypotheses
            if isinstance(c, sympy.Rel) and c.rhs == 0 and c.rel_op != "==" and c.lhs.is_Symbol
            if c.lhs.name in theorem.symbols
        ]
        of_class = conditions(theorem.given.conditions())
        return list(
            dict.fromkeys(
                [*self.case, *signs, *of_class, *theorem.ranges, *theorem.at, *theorem.where]
            )
        )

    def _declare(self, stated: list[sympy.Basic]) -> None:
        """A symbol that an equation fixes is replaced by its value."""
        theorem, fixed = self.theorem, dict[str, sympy.Expr]()
        for equation in (c for c in stated if isinstance(c, sympy.Eq)):
            difference = sympy.expand(equation.lhs - equation.rhs)
            names = {str(term) for term in terms_of(difference)}
            is_plain = not difference.has(Quantity, Operator) and names <= theorem.symbols.keys()
            for symbol in (
                sorted(difference.free_symbols, key=str, reverse=True) if is_plain else ()
            ):
                slope = difference.coeff(symbol)
                value = sympy.expand(symbol - difference / (slope or 1))
                is_solved = slope.is_Rational and slope != 0 and not value.has(symbol)
                if is_solved and symbol.name != "T" and not names & fixed.keys():
                    fixed[symbol.name] = value
                    break
        for name, symbol in theorem.symbols.items():
            if name == "T" and self.has_horizon:
                self.least = self._least_horizon(stated)
                sign = "positive" if self.least else "nonnegative"
                label = self.recurrence.declare("T", "scalar").name
                self.symbols[name] = sympy.Symbol(label, integer=True, **{sign: True})
            elif name not in fixed:
                lows = [c for c in (limit_on(name, c) for c in stated) if c is not None]
                lows = [c for c in lows if c.rel_op[0] == ">" and c.rhs.is_number and c.rhs >= 0]
                is_positive = any(c.rel_op == ">" or c.rhs > 0 for c in lows)
                sign = "positive" if is_positive else "nonnegative" if lows else "real"
                self.symbols[name] = self.recurrence.scalar(name, sign)
                if symbol.is_integer and is_positive:
                    self.recurrence.assume(f"{name}_whole", 1, "<=", self.symbols[name])
        for name in reversed(fixed):
            self.symbols[name] = self._scalar(fixed[name])

    def _least_horizon(self, stated: list[sympy.Basic]) -> int:
        """T starts at 1, unless the statement says otherwise. `searched` narrows nothing."""
        theorem = self.theorem
        has_range = any(limit_on("T", c) is not None for c in (*theorem.ranges, *theorem.at))
        lows = [0 if has_range else min(1, math.floor(theorem.searched.get("T", (1, 1))[0]))]
        for limit in (c for c in (limit_on("T", c) for c in stated) if c is not None):
            if limit.rhs.is_number and limit.rel_op in (">", ">=", "=="):
                is_open = limit.rel_op == ">"
                lows.append(sympy.floor(limit.rhs) + 1 if is_open else sympy.ceiling(limit.rhs))
        if theorem.algorithm and (fewer := T - theorem.steps).is_Integer:
            lows.append(fewer)
        return int(max(0, *lows))

    def _steps(self) -> sympy.Expr:
        """How many are taken at the horizon T = k + least."""
        steps = self.theorem.steps
        if self.theorem.algorithm is None:
            return sympy.S.Zero
        if steps.is_Integer and 0 <= steps <= _MOST_FIXED_STEPS:
            return steps
        if not (self.has_horizon and (steps - T).is_Integer):
            raise NoProofError(f"steps={steps} is not modelled; only T plus a constant is")
        return k + self.least + (steps - T)

    def _follow(self, constants: dict[str, sympy.Expr], inputs: tuple[Any, ...]) -> Any:
        """What the algorithm yields in a step, or returns."""
        theorem, recurrence, model = self.theorem, self.recurrence, self.model
        offered, keywords = constants | self.symbols, {}
        recurrence.phase, recurrence.calls = "start", []
        for name in theorem.keywords:
            if name in theorem.params:
                is_called = name in schedules_of(theorem.algorithm)
                keywords[name] = self._parameter(theorem.params[name], is_called)
            elif name in offered:
                keywords[name] = offered[name]
            else:
                raise NoProofError(f"the code takes {name}, which is not modelled")
        self.interpreter.dimension = model.dimension
        self.interpreter.models |= model.functions
        before = tuple(1 * v if isinstance(v, Vector) else v for v in inputs)
        found = self.interpreter.follow(theorem.algorithm, inputs, dict(keywords))
        if not isinstance(found, Vector if model.returns else Loop):
            raise NoProofError("the algorithm is not a generator with one loop")
        if isinstance(found, Vector):
            return found
        for length in found.lengths:
            recurrence.require(length - self._scalar(theorem.steps), "nonnegative")
        self._carry(found)
        if model.can_be_scripted:
            rehearse(theorem, recurrence, found, before, keywords, self.symbols)
        return found.yielded

    def _carry(self, loop: Loop) -> None:
        """Define the variables that a step reads before it writes them."""
        recurrence = self.recurrence
        read_by = {term: _expressions(after) for term, _, after in loop.variables.values()}
        used = [*recurrence.definitions.values(), *_expressions(loop.yielded)]
        used += [e for call in recurrence.calls for e in _expressions(call.arguments)]
        used += [scalar for scalar, _ in recurrence.requirements]
        live: list[sympy.Expr] = []
        while found := [v for v in read_by if v not in live and any(e.has(v) for e in used)]:
            live += found
            used += [e for term in found for e in read_by[term]]
        for name, (term, start, after) in loop.variables.items():
            if term not in live:
                del recurrence.names[term.label]
            elif isinstance(term, ScalarAtom):
                if not isinstance(after, sympy.Expr) or not is_scalar(after):
                    raise NoProofError(f"{name} depends on the run, which is not modelled")
                rule = recurrence.resolved(after)
                if (formula := closed_form(term, start, rule)) is not None:
                    recurrence.synonyms[term.label] = formula
                else:
                    recurrence.carry(term, start, after)
            else:
                recurrence.carry(term, start, as_vector(after).expression)

    def _parameter(self, value: Any, is_called: bool) -> Any:
        if not isinstance(value, sympy.Basic):
            return self.interpreter.adopt(value)
        if isinstance(value, Quantity):
            return self.model.given_vector(value)
        if value.has(Quantity):
            raise NoProofError("a parameter that is read from the instance is not modelled")
        if not (value.has(t) or is_called):
            return self._scalar(value)

        def schedule(step: Any, /) -> sympy.Expr:
            if not isinstance(step, sympy.Expr):
                raise NoProofError("a schedule is called on what is not a number")
            self.recurrence.require(step, "integer")
            return self._scalar(value, t=step)

        return Modelled(schedule)

    def _scalar(self, formula: sympy.Basic, **bound: sympy.Expr) -> sympy.Expr:
        value = self._value(formula, 0, bound)
        if isinstance(value, Vector) or not is_scalar(value):
            raise NoProofError(f"{formula!s:.60} depends on the run, which is not modelled here")
        return value

    def _value(self, e: sympy.Basic, back: int = 0, bound: Any = None) -> Any:
        """A formula as it stood `back` steps before the horizon: a `Vector` or a real."""
        bound, recurrence = bound or {}, self.recurrence

        def values(parts: Any, further: int = 0) -> list[Any]:
            return [self._value(part, back + further, bound) for part in parts]

        if e.is_Rational or isinstance(e, sympy.NumberSymbol):
            return e
        if isinstance(e, Quantity):
            return self._quantity(e, back)
        if e.is_Symbol:
            if e.name in bound or e.name in self.symbols:
                is_earlier = e.name == "T" and e.name not in bound
                return {**self.symbols, **bound}[e.name] - back * is_earlier
            # As in a run: the class's constant hides a parameter, and neither sees a sum's index.
            param = {**self.theorem.params, **self.given.constants}.get(e.name)
            if isinstance(param, sympy.Basic | int) and not sympy.sympify(param).has(t):
                return self._value(sympy.sympify(param))
        elif e.is_Add or e.is_Mul:
            first, *others = values(e.args)
            return sum(others, first) if e.is_Add else math.prod(others, start=first)
        elif isinstance(e, previous):
            is_counted = self.model.steps.has(k) or not self.has_horizon
            if not (self.model.steps.xreplace({k: 0}) > back and is_counted):
                raise NoProofError("previous(...) is taken before the first step")
            return values(e.args, 1)[0]
        elif isinstance(e, dot):
            u, v = map(as_vector, values(e.args))
            return u @ v
        elif isinstance(e, norm):
            return terms.norm(*values(e.args))
        elif isinstance(e, Operator) and e.reads_run:
            return self.model.term(e, self.model.steps - back, values(e.args))
        elif isinstance(e, sympy.Derivative) and not e.has(
            Quantity, sympy.Abs, sympy.Max, sympy.Min
        ):
            values([e.expr])  # it must be defined
            if not (derivative := e.doit()).has(sympy.Derivative):
                return values([derivative])[0]
        elif isinstance(e, sympy.Sum) and len(e.limits) == 1 and not e.has(Quantity):
            index, *ends = e.limits[0]
            own, before = sympy.Dummy(integer=True), len(recurrence.requirements)
            term = self._scalar(e.function, **{**bound, index.name: own})
            low, high = values(ends)
            if back and e.function.has(T):
                raise NoProofError(f"an earlier value of {e} is not modelled")
            recurrence.requirements[before:] = [
                (scalar.xreplace({own: k + low}), wanted)
                for scalar, wanted in recurrence.requirements[before:]
            ]
            return sympy.Sum(term, (own, low, high))
        elif e.is_Pow or isinstance(e, _OF_NUMBERS) or hasattr(e, "rule"):
            arguments = values(e.args)
            if not any(isinstance(argument, Vector) for argument in arguments):
                if isinstance(e, sympy.log):
                    recurrence.require(arguments[0], "positive")
                    if arguments[0].is_number:  # so that ln 2π and ln 2 + ln π are one number
                        return sympy.expand_log(e.func(*arguments))
                return recurrence.power(*arguments) if e.is_Pow else e.func(*arguments)
        elif (closed := getattr(e, "in_closed_form", lambda: None)()) is not None:
            return values([closed])[0]
        raise NoProofError(f"{e!s:.60} is not modelled")

    def _quantity(self, quantity: Quantity, back: int) -> Any:
        model, interpreter = self.model, self.interpreter
        steps = model.steps - back
        if not quantity.is_own and (yielded := model.entry_of(quantity)):
            return self._state(*yielded, steps)
        if not quantity.is_own:
            return model.term(quantity, steps, ())
        value = interpreter.call(interpreter.adopt(_as_written(quantity)), (model.run(steps),), {})
        if not isinstance(value, Vector | sympy.Expr):
            raise NoProofError(f"{quantity} is not a number or a vector")
        return value

    def _state(self, name: str, start: Any, steps: sympy.Expr) -> Any:
        """An entry of the dict that was yielded."""
        model, interpreter = self.model, self.interpreter
        if not isinstance(model.yielded, dict) or name not in model.yielded:
            raise NoProofError(f"the code does not yield {name}")
        value, first = model.yielded[name], None
        if steps.xreplace({k: 0}) == 0:
            if start is None:
                raise NoProofError(f"{name} is read before the first step, and has no start")
            is_term = isinstance(start, Quantity)
            first = model.given_vector(start) if is_term else interpreter.adopt(start)
            if callable(start) and not is_term:
                first = interpreter.call(first, (model.run(sympy.S.Zero),), {})
        if isinstance(value, Vector):
            begins = None if first is None else as_vector(first)
            return model.sequence_of(value, begins, name).at(steps)
        if isinstance(value, sympy.Expr):
            for (begins, rule), term in self.recurrence.carried.items():
                if rule == value and (first is None or first == begins):
                    return term.at(steps)
            value = self.recurrence.resolved(value)
            if first is None or (not value.has(Atom) and value.xreplace({k: -1}) == first):
                return value.xreplace({k: steps - 1})
        raise NoProofError(f"the yielded {name} is not modelled")

    def _assume(self, condition: sympy.Basic) -> None:
        """A hypothesis that is not modelled is dropped, and the claim is then proved without it."""
        model, recurrence = self.model, self.recurrence
        if condition in model.assumed:
            return
        reads_run = any(isinstance(term, Quantity) for term in terms_of(condition))
        if model.is_random and model.sense != "always" and reads_run:
            raise NoProofError("an expectation under a condition on the run is not modelled")
        if not isinstance(condition, sympy.Rel):
            return
        before = len(recurrence.requirements)
        with suppress(NoProofError):
            left, right = map(self._value, condition.args)
            if not isinstance(left, Vector) and not isinstance(right, Vector):
                for fact in _facts(left, condition.rel_op, right):
                    is_premise = (left - right).has(k)  # it holds at the horizon alone
                    recurrence.assumptions.append(fact._replace(is_premise=is_premise))
        del recurrence.requirements[before:]

    def _hint(self) -> sympy.Expr | None:
        """The user's potential at the horizon. Nothing rests on it."""
        if self.theorem.potential is None:
            return None
        before = len(self.recurrence.requirements)
        try:
            hint = self._value(self.theorem.potential)
        except NoProofError:
            return None
        finally:
            del self.recurrence.requirements[before:]
        return None if isinstance(hint, Vector) else hint

    def _claims(self, measure: Any, bound: Any) -> Iterator[tuple[sympy.Expr, sympy.Expr]]:
        """Each as left ≤ right."""
        relation = self.theorem.claim.relation
        if isinstance(measure, Vector) or isinstance(bound, Vector):
            if relation != "=":
                raise NoProofError("an inequality between vectors is not modelled")
            difference = as_vector(measure) - bound
            yield difference @ difference, sympy.S.Zero
            return
        if relation != ">=":
            yield measure, bound
        if relation != "<=":
            yield bound, measure


_OF_NUMBERS = (sympy.Abs, sympy.Max, sympy.Min, sympy.exp, sympy.log, sympy.harmonic)


def _facts(left: sympy.Expr, relation: str, right: sympy.Expr) -> Iterator[Assumption]:
    if relation[0] == ">":
        left, relation, right = right, relation.replace(">", "<"), left
    if relation == "==":
        if not is_scalar(left - right):
            yield Assumption("assumed", left, "==", right, "assumed")
    elif isinstance(left, sympy.Abs) and relation != "!=":
        yield from _facts(left.args[0], relation, right)
        yield from _facts(-left.args[0], relation, right)
    else:
        symbols = sorted((left - right).free_symbols, key=str)
        name = f"{'_'.join(map(str, symbols))}_range" if is_scalar(left - right) else "assumed"
        yield Assumption(name, left, relation, right, "assumed")


def _as_written(quantity: Quantity) -> Any:
    """Without the wrapper that maps it over a batch."""
    compute = quantity.compute
    is_wrapped = isinstance(compute, partial) and compute.func.__module__ == Quantity.__module__
    return compute.args[0] if is_wrapped else compute  # type: ignore[attr-defined]


def _expressions(value: Any) -> list[sympy.Expr]:
    if isinstance(value, tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [e for item in items for e in _expressions(item)]
    value = value.expression if isinstance(value, Vector) else value
    return [value] if isinstance(value, sympy.Expr) else []
