"""A few consecutive steps of a theory, as linear forms in its values and inner products."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sympy

from tightbound.core.arithmetic import Array
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.cases import Problem
from tightbound.proofs.signs import Domain, Range, Root, field_of
from tightbound.results.proof import Hypothesis

# A real is a dict from () for 1, (number,) and (vector, vector), to scalars. A vector is one from
# names to scalars. A scalar is an element of the field, or its values at some points.
Form = dict[Any, Any]
Values = dict[str, int | str]  # of a hypothesis's variables: offsets of steps, and points


class Fact(NamedTuple):
    citation: str
    excess: str  # the term that is ≥ 0, or is 0
    values: tuple[tuple[str, int | str], ...]
    is_equation: bool = False
    factor: str = "1"  # a scalar, in the window's own k


@cache
def tree(text: str) -> Any:
    return ast.parse(text, mode="eval").body


@cache
def excess_of(statement: str) -> str:
    node = tree(statement)
    return f"({ast.unparse(node.comparators[0])}) - ({ast.unparse(node.left)})"


@cache
def names_in(text: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(tree(text)) if isinstance(node, ast.Name))


def _index(node: Any) -> tuple[str, int]:
    """The variable and the offset of `k + 1`, `k - 1` or `0`."""
    if isinstance(node, ast.BinOp):
        return node.left.id, node.right.value * (1 if isinstance(node.op, ast.Add) else -1)  # type: ignore[attr-defined]
    return (node.id, 0) if isinstance(node, ast.Name) else ("", node.value)


@cache
def terms_in(text: str) -> tuple[tuple[str, str, int], ...]:
    """Each term of a sequence, as its name, its index's variable and the offset."""
    found = (node for node in ast.walk(tree(text)) if isinstance(node, ast.Subscript))
    return tuple((node.value.id, *_index(node.slice)) for node in found)  # type: ignore[attr-defined]


class Window:
    """The steps from `base` to `last`, counted from k, or from 0 if it has no k."""

    def __init__(
        self,
        problem: Problem,
        known: dict[str, Hypothesis],
        has_k: bool,
        base: int,
        last: int,
        premises_at: int | None = None,
    ) -> None:
        self.problem, self.theory, self.known = problem, problem.theory, known
        self.has_k, self.base, self.last, self.premises_at = has_k, base, last, premises_at
        self.rules: dict[str, list[tuple[Any, Any]]] = {}
        for definition in map(tree, self.theory.definitions):
            left = definition.left
            name = getattr(left, "value", getattr(left, "func", left)).id
            self.rules.setdefault(name, []).append((left, definition.comparators[0]))
        names, ahead = self.theory.names, dict[str, int]()
        texts = [*self.theory.definitions, *(h.statement for h in known.values())]
        for name, variable, shift in (term for text in texts for term in terms_in(text)):
            ahead[name] = max(ahead.get(name, 0), min(shift, max(shift - 1, 1)) if variable else 0)
        scalars = [label for label, name in names.items() if name.kind == "scalar"]
        self.constants = [label for label in scalars if not names[label].of]
        horizon = self.theory.premises.get("horizon")
        self.horizon = horizon if has_k and premises_at is not None else None
        terms = [
            self.term(label, offset)
            for offset in range(base, last + 3)
            for label in scalars
            if names[label].of and offset <= last + ahead.get(label, 0)
            if self.rule(label, offset) is None
        ]
        self.variables = [*self.constants, *["k"] * (has_k and not self.horizon), *terms]
        self.field = field_of([sympy.Symbol(name) for name in self.variables])
        self.exact = Evaluator(
            self, dict(zip(self.variables, self.field.gens, strict=False)), self.field
        )

    def step(self, offset: int) -> str:
        return f"k+{offset}".removesuffix("+0") if self.has_k else str(offset)

    def term(self, label: str, offset: int) -> str:
        return f"{label}[{self.step(offset)}]"

    def rule(self, label: str, at: int | str | None) -> tuple[Any, Values] | None:
        for left, right in self.rules.get(label, ()):
            if isinstance(left, ast.Subscript):
                variable, shift = _index(left.slice)
                assert isinstance(at, int)
                if variable and at - shift >= self.base:
                    return right, {"k": at - shift}
                if not variable and not self.has_k and at == shift:
                    return right, {}
            elif isinstance(left, ast.Call) and isinstance(left.args[0], ast.Subscript):
                ((name, _, shift),) = terms_in(ast.unparse(left))
                for other, _, offset in terms_in(str(at)):
                    if other == name and offset - shift >= self.base:
                        return right, {"k": offset - shift}
            elif isinstance(left, ast.Name) or ast.unparse(left.args[0]) == at:
                return right, {}
        return None

    def is_about_scalars(self, statement: str) -> bool:
        names = self.theory.names
        return all(
            n in "kj" or (n in names and names[n].kind == "scalar") for n in names_in(statement)
        )

    def _offsets(self, statement: str, variable: str) -> Iterator[int]:
        """Where a hypothesis lies wholly within the window."""
        terms = [term for term in terms_in(statement) if term[1] == variable]
        for offset in range(max(self.base - 2, 0), self.last + 3):
            is_inside = all(self._has(label, offset + shift) for label, _, shift in terms)
            if is_inside and (terms or offset == self.base):
                yield offset

    def _has(self, label: str, offset: int) -> bool:
        if self.theory.names[label].kind == "scalar":
            return self.term(label, offset) in self.variables or self.base <= offset <= self.last
        return self.base <= offset <= self.last - (label in self.problem.within_step)

    def _instances(
        self, choices: Callable[[str, str], Iterable[Any]], scalar: bool
    ) -> Iterator[Any]:
        for name, hypothesis in self.known.items():
            statement = hypothesis.statement
            if self.is_about_scalars(statement) == scalar:
                for chosen in product(*(choices(statement, v) for v in hypothesis.over)):
                    shown = [self.step(c) if isinstance(c, int) else c for c in chosen]
                    citation = f"{name}({', '.join(shown)})" if chosen else name
                    yield citation, statement, tuple(zip(hypothesis.over, chosen, strict=True))
        for name, premise in self.theory.premises.items() if self.premises_at is not None else ():
            if self.is_about_scalars(premise.statement) == scalar and name != "horizon":
                yield name, premise.statement, (("k", self.premises_at),)

    @cached_property
    def domain(self) -> Domain:
        return self.domain_with([])

    def domain_with(self, more: list[Range]) -> Domain:
        ranges, roots, exact = list(more), [], self.exact
        if "k" in self.variables:
            ranges.append(Range(exact.scalar("k"), False, ""))
        for citation, statement, values in self._instances(self._offsets, scalar=True):
            node, at = tree(statement), dict(values)
            if isinstance(node.ops[0], ast.Eq):
                name = exact.name(node.left.left, at)
                if name in self.variables:
                    value = exact.value(node.comparators[0], at).get((), self.field.zero)
                    roots.append(
                        Root(self.variables.index(name), node.left.right.value, value, citation)
                    )
            elif (excess := exact.scalar(excess_of(statement), at)).denom.is_ground:
                is_free = all(
                    not self.has_k or self.rule(label, at[v] + shift) is None
                    for label, v, shift in terms_in(statement)
                )
                if is_free:
                    ranges.append(Range(excess, isinstance(node.ops[0], ast.Lt), citation))
        return Domain(self.field, ranges, roots, len(self.constants))

    def facts(self, goals: Iterable[tuple[str, int]]) -> list[Fact]:
        """The instances of the hypotheses at the points that these terms and the steps speak of."""
        probe = self.at(self.domain.probes[:, :1])
        for text, offset in goals:
            probe.form(text, {"k": offset})
        for label in (n for n in self.rules if self.theory.names[n].kind != "scalar"):
            of = self.theory.names[label].of
            for offset in range(self.base, self.last + 1) if of == "step" else ():
                if self._has(label, offset):
                    probe.form(f"{label}[k]", {"k": offset})

        def steps(statement: str, variable: str) -> Iterable[Any]:
            return self._offsets(statement, variable) if variable in "kj" else [""]

        for _, statement, values in self._instances(steps, scalar=False):
            for head, point in _calls(statement):
                if point not in ("a", "b"):
                    probe.form(f"{head}({point})", dict(values))
        seen, centre = set(probe.applied), str(self.problem.centre)
        is_quiet = self.premises_at is None

        def choices(statement: str, variable: str) -> Iterable[Any]:
            if variable in "kj":
                return steps(statement, variable)
            heads = {head for head, at in _calls(statement) if at == variable}
            linked = {h for head in heads for h in self._linked.get(head, ())} | heads
            points = {point for head, point in seen if head in linked}
            if is_quiet:
                points = {p for p in points if p.partition("[")[0] not in self.problem.averages}
            vectors = [head for head in heads if self.theory.names[head].kind == "vector"]
            points.discard(centre)
            is_known = all((head, centre) in seen or self.rule(head, centre) for head in vectors)
            if self.problem.centre is not None and is_known:
                points.add(centre)
            return sorted(points)

        return [
            Fact(citation, excess_of(statement), values, "==" in statement)
            for citation, statement, values in self._instances(choices, scalar=False)
        ]

    @cached_property
    def _linked(self) -> dict[str, set[str]]:
        """The functions that some hypothesis takes at one point, such as f and its gradient."""
        linked: dict[str, set[str]] = {}
        for hypothesis in self.known.values():
            calls = _calls(hypothesis.statement)
            for head, at in calls:
                linked.setdefault(head, set()).update(h for h, other in calls if other == at)
        return linked

    def at(self, points: Array) -> "Evaluator":
        ones = np.ones(points.shape[1])
        return Evaluator(self, dict(zip(self.variables, points, strict=False)), lambda n: n * ones)


@cache
def _calls(statement: str) -> frozenset[tuple[str, str]]:
    calls = (node for node in ast.walk(tree(statement)) if isinstance(node, ast.Call))
    return frozenset(
        (call.func.id, ast.unparse(call.args[0]))  # type: ignore[attr-defined]
        for call in calls
        if call.func.id not in ("dot", "norm2")  # type: ignore[attr-defined]
    )


class Evaluator:
    """Points are measured from the solution, so a form that moves with them does not have it."""

    def __init__(
        self, window: Window, variables: dict[str, Any], number: Callable[[int], Any]
    ) -> None:
        self.window, self.variables, self.number = window, variables, number
        self.is_exact = number is window.field
        self.divisors: list[Any] = []
        self.applied: dict[tuple[str, str], None] = {}
        self._known: dict[Any, Form] = {}

    def form(self, text: str, values: Values) -> Form:
        key = (text, *values.items())
        if key not in self._known:
            self._known[key] = self.value(tree(text), values)
        return self._known[key]

    def of(self, fact: Fact) -> Form:
        form = self.form(fact.excess, dict(fact.values))
        return form if fact.factor == "1" else scaled(form, self.scalar(fact.factor))

    def scalar(self, text: str, values: Values | None = None) -> Any:
        return self.form(text, values or {"k": 0}).get((), self.number(0))

    def value(self, node: Any, values: Values) -> Form:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return {(): self.number(node.value)} if node.value else {}
        if isinstance(node, ast.UnaryOp):
            return scaled(self.value(node.operand, values), -1)
        if isinstance(node, ast.BinOp):
            return self._operate(node, values)
        if isinstance(node, ast.Call) and node.func.id in ("dot", "norm2"):  # type: ignore[attr-defined]
            u, v = (self.value(node.args[n], values) for n in (0, -1))
            return total({tuple(sorted((a, b))): x * y} for a, x in u.items() for b, y in v.items())
        if isinstance(node, ast.Name) and isinstance(offset := values.get(node.id), int):
            return {(): self._k() + self.number(offset)}
        if isinstance(node, ast.Name) and node.id in values:
            return self.form(str(values[node.id]), {"k": 0})
        name = self.name(node, values)
        if name not in self._known:
            self._known[name] = self._atom(name)
        return self._known[name]

    def _k(self) -> Any:
        window = self.window
        if window.horizon and window.premises_at is not None:
            return (
                self.value(tree(window.horizon.statement).comparators[0], {})[()]
                - window.premises_at
            )
        return self.variables["k"] if window.has_k else self.number(0)

    def _operate(self, node: Any, values: Values) -> Form:
        left = self.value(node.left, values)
        if isinstance(node.op, ast.Pow):
            return {(): left[()] ** node.right.value} if left else {}
        if isinstance(node.op, ast.Div):
            return scaled(left, 1 / self._divisor(node.right, values))
        right = self.value(node.right, values)
        if isinstance(node.op, ast.Mult):
            return scaled(right, left[()]) if left else {}
        return total([left, right if isinstance(node.op, ast.Add) else scaled(right, -1)])

    def _divisor(self, node: Any, values: Values) -> Any:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            return self._divisor(node.left, values) * self._divisor(node.right, values)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            return self._divisor(node.left, values) ** node.right.value  # type: ignore[attr-defined]
        value = self.value(node, values).get((), self.number(0))
        if self.is_exact and not value:
            raise NoProofError("a term of the proof divides by 0")
        if self.is_exact and not isinstance(node, ast.Constant):
            self.divisors.append(value)
        return value

    def name(self, node: Any, values: Values) -> str:
        """The atom's text, after any definitions that only give a vector another name."""
        window = self.window
        if isinstance(node, ast.Call):
            head, point = node.func.id, self.name(node.args[0], values)  # type: ignore[attr-defined]
            self.applied[head, point] = None
            return f"{head}({point})"
        at = None
        if isinstance(node, ast.Subscript):
            variable, at = _index(node.slice)
            label, at = node.value.id, at + (values[variable] if variable else 0)  # type: ignore[attr-defined,operator]
        elif node.id in values:
            return str(values[node.id])
        else:
            label = node.id
        rule = window.rule(label, at)
        if rule and isinstance(rule[0], ast.Name | ast.Subscript) and self._is_vector(label):
            return self.name(*rule)
        return label if at is None else window.term(label, at)

    def _is_vector(self, label: str) -> bool:
        return self.window.theory.names[label].kind in ("point", "vector")

    def _atom(self, name: str) -> Form:
        node, window = tree(name), self.window
        at: int | str | None = None
        if isinstance(node, ast.Subscript):
            label, at = node.value.id, _index(node.slice)[1]  # type: ignore[attr-defined]
        elif isinstance(node, ast.Call):
            label, at = node.func.id, name.partition("(")[2][:-1]  # type: ignore[attr-defined]
        else:
            label = name
        if rule := window.rule(label, at):
            return self.value(*rule)
        kind, one, centre = window.theory.names[label].kind, self.number(1), window.problem.centre
        if kind == "scalar":
            if name not in self.variables:
                raise NoProofError(f"{name} lies outside the steps that a proof looks at")
            return {(): self.variables[name]}
        if kind == "point" and centre is not None:
            return {name: one, str(centre): one}
        return {(name,): one} if kind == "number" else {name: one}


def scaled(form: Form, factor: Any) -> Form:
    return {key: c * factor for key, c in form.items()}


def total(forms: Iterable[Form]) -> Form:
    result: Form = {}
    for form in forms:
        for key, c in form.items():
            if key not in result:
                result[key] = c
            elif _cancels(found := result[key] + c, c):
                del result[key]
            else:
                result[key] = found
    return result


def _cancels(found: Any, term: Any) -> bool:
    if isinstance(found, np.ndarray):
        return bool((abs(found) <= 1e-12 * abs(term)).all())
    return not found


def table(forms: Sequence[Form], count: int) -> tuple[list[Any], Array]:
    """The forms' keys, and their coefficients by point, key and form."""
    keys = sorted({(), *(key for form in forms for key in form)}, key=lambda key: (len(key), key))
    rows, entries = (
        {key: row for row, key in enumerate(keys)},
        np.zeros((count, len(keys), len(forms))),
    )
    for column, form in enumerate(forms):
        for key, c in form.items():
            entries[:, rows[key], column] = c
    return keys, entries
