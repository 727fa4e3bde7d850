"""Replaces roots, powers, logarithms and recurrences by names, with what is known of each.

Afterwards every scalar is a rational function. Each side condition is shown before the hypotheses
that rest on it are added.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

import sympy

from tightbound.core.quantity import Operator
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.recurrence import Assumption, Property, Recurrence
from tightbound.proofs.signs import Domain, Range, Root, factors, field_of
from tightbound.proofs.terms import Atom, Dot, Label, Norm2, NumberAtom, ScalarAtom, is_scalar, j, k

_AHEAD = 3  # the terms of a sequence that a step may use


class Split(Exception):
    """The sign of `args[0]` decides a kink, so each sign is a case of its own."""


def variables(expression: sympy.Basic) -> set[sympy.Expr]:
    plain = {s for s in expression.free_symbols if not isinstance(s, Label)}
    return {*plain, *expression.atoms(ScalarAtom)}


def offset(step: sympy.Expr) -> int:
    """The c of k + c."""
    shift = sympy.expand(step - k)
    if not shift.is_Integer or shift < 0:
        raise NoProofError(f"a sequence is used at the index {step}, where k steps have been taken")
    return int(shift)


def is_rational(expression: sympy.Basic) -> bool:
    if expression.is_Pow:
        return bool(expression.exp.is_Integer) and is_rational(expression.base)
    if expression.is_Add or expression.is_Mul:
        return all(map(is_rational, expression.args))
    return bool(expression.is_Rational or expression.is_Symbol)


class Scalars:
    def __init__(self, recurrence: Recurrence, formulas: Iterable[sympy.Basic]) -> None:
        """It adds its names, definitions and hypotheses to the recurrence."""
        self.recurrence = recurrence
        self.rates: list[sympy.Expr] = []  # of the powers
        self.rules: dict[str, tuple[sympy.Expr, sympy.Expr]] = {}  # of carried scalars still to do
        self.logarithms: dict[sympy.Expr, sympy.Expr] = {}
        self._rate_of: dict[str, sympy.Expr] = {}
        self._known: dict[Any, Any] = {}
        self._roots: list[tuple[sympy.Expr, int, sympy.Expr]] = []  # radicand, degree and root
        self._domains: dict[Any, Domain] = {}
        self.unproved_signs: set[Any] = set()
        self._slopes: dict[sympy.Expr, set[sympy.Expr]] = {}
        for power in (p for f in formulas for p in f.atoms(sympy.Pow) if p.exp.has(k)):
            self._slopes.setdefault(power.base, set()).add(sympy.expand(power.exp).coeff(k))

    def has(self, e: sympy.Expr, wanted: Property) -> bool:
        """Whether this is shown of a rational function, on the whole domain and for every k."""
        if wanted == "integer" or getattr(e, f"is_{wanted}"):
            return bool(getattr(e, f"is_{wanted}"))
        if e.is_number or not is_scalar(e):
            return False
        for power in (a for a in e.atoms(ScalarAtom) if a.label in self._rate_of):
            rate, first = self._rate_of[power.label], power.func(power.args[0], k)
            e = e.xreplace({power: first * rate ** offset(power.args[1])})
        domain = self._domain(e)
        value = domain.field.from_expr(e)
        signs = (1, -1) if wanted == "nonzero" else (1,)
        return any(domain.nonnegative(s * value, strictly=wanted != "nonnegative") for s in signs)

    def need(self, e: sympy.Expr, wanted: Property) -> None:
        if not self.has(e, wanted):
            raise NoProofError(
                f"{e!s:.60} is not shown to be {wanted} on the whole range; "
                "look at the divisors, the roots and the length of the loop"
            )

    def _domain(self, e: sympy.Expr) -> Domain:
        facts = [
            fact.map(lambda side, n=n: side.xreplace({k: k + n}))  # type: ignore[misc]
            for fact in self.recurrence.assumptions
            if not fact.is_premise and is_scalar(fact.right - fact.left)
            for n in range(_AHEAD if fact.left.has(k) or fact.right.has(k) else 1)
        ]
        wanted, size = variables(e), 0
        last = max((offset(a.args[1]) for a in e.atoms(ScalarAtom)), default=-1)
        each = [(f, variables(f.right - f.left)) for f in facts]
        each = [(f, v) for f, v in each if all(offset(a.args[1]) <= last for a in v if a.args)]
        while size < (size := len(wanted)):
            wanted = wanted.union(*(v for _, v in each if (v & wanted) - {k}))
        relevant = tuple(f for f, v in each if v <= wanted)
        key = (frozenset(wanted), relevant)
        if key not in self._domains:
            order = list(self.recurrence.names)
            constants = sorted(
                (v for v in wanted if not v.has(k)), key=lambda v: order.index(v.name)
            )
            terms = sorted((v for v in wanted if v.args), key=lambda v: (offset(v.args[1]), str(v)))
            field = field_of([*constants, k, *terms])
            ranges, roots = [Range(field.gens[len(constants)], False, "")], []
            for fact in relevant:
                if fact.relation == "==":
                    root, degree = fact.left.as_base_exp()
                    place = field.symbols.index(root)
                    roots.append(Root(place, int(degree), field.from_expr(fact.right), ""))
                else:
                    excess = field.from_expr(fact.right - fact.left)
                    ranges.append(Range(excess, fact.relation == "<", ""))
            self._domains[key] = Domain(field, ranges, roots, len(constants))
        return self._domains[key]

    def assume(self, fact: Assumption) -> None:
        """Add a hypothesis about scalars as a polynomial one. Forget it if that cannot be done."""
        excess = sympy.factor(self.rational(fact.right - fact.left))
        if not is_scalar(excess):
            self.recurrence.assumptions.append(fact.map(self.rational))
            return
        kept = sympy.S.One
        for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(excess)):
            if sign := next((s for s in (1, -1) if self.has(s * base, "positive")), None):
                kept *= sympy.Integer(sign) ** power
            elif power < 0:
                return
            else:
                kept *= base**power
        terms = sympy.Add.make_args(sympy.expand(kept))
        right = sympy.Add(*(term for term in terms if not term.could_extract_minus_sign()))
        if variables(kept):
            self.recurrence.assume(fact.name, sympy.expand(right - kept), fact.relation, right)

    def rational(self, e: sympy.Expr) -> sympy.Expr:
        if e.is_Rational or e.is_Symbol:
            return e
        if e not in self._known:
            self._known[e] = self._convert(e)
        return self._known[e]

    def _convert(self, e: sympy.Expr) -> sympy.Expr:
        if e.is_Add or e.is_Mul or isinstance(e, Dot | Norm2):
            return e.func(*map(self.rational, e.args))
        if isinstance(e, Atom):
            if e.label in self.rules:
                self._carry(e.func(e.args[0], k), *self.rules.pop(e.label))
            return e
        if e.is_Pow and e.exp.is_Integer:
            base = self.rational(e.base)
            if e.exp < 0:
                self.need(base, "nonzero")
            return base**e.exp
        if not is_scalar(e) or e.has(j):
            raise NoProofError(f"{e!s:.80} is not linear in values and inner products")
        if e.is_Pow and e.exp.is_Rational:
            root = self._root(self.rational(e.base), e.exp.q)
            return self.rational(sympy.Pow(root, e.exp.p))
        if e.is_Pow and e.exp.has(k) and not e.base.has(k):
            return self._power(e.base, sympy.expand(e.exp))
        if isinstance(e, sympy.Abs):
            inside = self.rational(e.args[0])
            return self._sign(inside) * inside
        if isinstance(e, sympy.Max | sympy.Min):
            wanted = 1 if isinstance(e, sympy.Max) else -1
            choices = map(self.rational, e.args)
            return reduce(lambda a, b: a if self._sign(a - b) == wanted else b, choices)
        if isinstance(e, sympy.log):
            return self.logarithm(self.rational(e.args[0]))
        if isinstance(e, sympy.exp):
            return self._exponential(sympy.expand(self.rational(e.args[0])))
        if isinstance(e, sympy.harmonic) and len(e.args) == 1:
            return self._sum(1 / (k + 1), "H").at(k + offset(e.args[0]))
        if isinstance(e, sympy.Sum) and len(e.limits) == 1:
            index, first, last = e.limits[0]
            if first.is_Integer and not e.function.has(k):
                total = self._sum(e.function.xreplace({index: k + first}), "A")
                return total.at(k + offset(last - first + 1))
        if isinstance(e, Operator) and (rule := getattr(e, "rule", None)):
            return self._recurrence(type(e), *rule).at(k + offset(e.args[0]))
        if isinstance(e, sympy.NumberSymbol):
            return self._enclosed(self.recurrence.scalar(str(e), "positive"), e)
        raise NoProofError(f"{e!s:.60} is not modelled")

    def _enclosed(self, symbol: sympy.Symbol, number: sympy.Expr) -> sympy.Symbol:
        low = sympy.floor(number * 1000) / 1000
        self.recurrence.assume(f"{symbol}_above", low, "<=", symbol)
        self.recurrence.assume(f"{symbol}_below", symbol, "<=", low + sympy.Rational(1, 1000))
        return symbol

    def _sign(self, e: sympy.Expr) -> int:
        if not is_scalar(e):
            raise NoProofError(f"the sign of {e!s:.60} is not modelled")
        for sign in (1, -1):
            if self.has(sign * e, "nonnegative"):
                return sign
        domain = self._domain(e)
        for factor, power in factors(domain.field.from_expr(e).numer)[1]:
            if power % 2 and not domain.signed(factor) and not factor.as_expr().has(k):
                raise Split(factor.as_expr())
        raise NoProofError(f"the sign of {e!s:.60} changes along the run, which is not modelled")

    def _root(self, radicand: sympy.Expr, degree: int) -> sympy.Expr:
        self.need(radicand, "nonnegative")
        radicand, recurrence = sympy.factor(radicand), self.recurrence
        for other, its_degree, root in self._roots:
            for n in range(_AHEAD if radicand.has(k) else 1):
                share = sympy.cancel(radicand / other.xreplace({k: k + n}))
                if its_degree == degree and not variables(share):
                    return self.rational(sympy.root(share, degree)) * root.xreplace({k: k + n})
        parts = [factor.as_base_exp() for factor in sympy.Mul.make_args(radicand)]
        is_compound = len(parts) > 1 or (parts[0][1] != 1 and not radicand.is_number)
        if is_compound and all(self.has(base, "nonnegative") for base, _ in parts):
            return sympy.Mul(*(self._part_root(base, power, degree) for base, power in parts))
        if (plain := sympy.root(radicand, degree)).is_Rational:
            return plain
        if degree == 2 and radicand != k and (radicand - k).is_Integer:
            return self._root(k, 2).xreplace({k: radicand})
        sign = "positive" if self.has(radicand, "positive") else "nonnegative"
        hint, words = "sqrt" if degree == 2 else "root", f"the root of {radicand}"
        if not radicand.has(k):
            root = recurrence.scalar(
                f"{hint}_{radicand}", sign, **root_looks(radicand, degree, recurrence)
            )
            if radicand.is_number:
                self._enclosed(root, plain)
        else:
            looks: dict[str, Any] = (
                {"text": "√@", "latex": r"\sqrt{@}"} if radicand == k else {"words": words}
            )
            root = recurrence.sequence(hint if radicand == k else "r", "scalar", **looks)
            recurrence.assume(f"{root.label}_{sign}", 0, "<" if sign == "positive" else "<=", root)
            if radicand == k:
                recurrence.definitions |= {root.at(n): sympy.Integer(n) for n in (0, 1)}
                recurrence.assume(f"{root.label}_above", 1, "<=", root.at(k + 1))
        name = f"{root.label if root.args else root}_power"
        recurrence.assume(name, root**degree, "==", sympy.expand(radicand))
        self._roots.append((radicand, degree, root))
        return root

    def _part_root(self, base: sympy.Expr, power: sympy.Expr, degree: int) -> sympy.Expr:
        exponent = power / degree
        return base**exponent if exponent.is_Integer else self._root(base, degree) ** power

    def _power(self, raw: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        slope = exponent.coeff(k)
        level, slopes = exponent - slope * k, self._slopes.get(raw, set()) | {slope}
        if not all(number.is_Rational for number in (level, *slopes)):
            raise NoProofError(f"the exponent {exponent} is not modelled")
        unit = reduce(sympy.gcd, map(abs, slopes)) * (-1 if max(slopes) < 0 else 1)
        powers = self._powers(self.rational(raw**unit))
        if (level / slope).is_Integer and level / slope >= 0:
            return self.rational(powers.at(k + level / slope) ** (slope / unit))
        return self.rational(powers ** (slope / unit)) * self.rational(raw**level)

    def _powers(self, rate: sympy.Expr) -> sympy.Expr:
        rate, recurrence = sympy.factor(rate), self.recurrence
        if ("power", rate) not in self._known:
            shown, latex = _looks(rate, recurrence)
            power = self._known["power", rate] = recurrence.sequence(
                "power", "scalar", text=f"({shown})^@", latex=rf"\left({latex}\right)^{{@}}"
            )
            recurrence.carry(power, sympy.S.One, rate * power)
            self.rates.append(rate)
            self._rate_of[power.label] = rate
            if self.has(rate - 1, "nonnegative"):
                recurrence.assume(f"{power.label}_above", 1, "<=", power)
            elif self.has(rate, "nonnegative"):
                relation = "<" if self.has(rate, "positive") else "<="
                recurrence.assume(f"{power.label}_above", 0, relation, power)
                if self.has(1 - rate, "nonnegative"):
                    recurrence.assume(f"{power.label}_below", power, "<=", 1)
        return self._known["power", rate]

    def _exponential(self, u: sympy.Expr) -> sympy.Expr:
        recurrence = self.recurrence
        if not is_scalar(u):
            raise NoProofError("the exponential of a logarithm is not modelled")
        if not u.has(k):
            shown, latex = _looks(u, recurrence)
            looks = {"text": f"exp({shown})", "latex": rf"\exp\left({latex}\right)"}
            value = NumberAtom(recurrence.declare(f"exp_{u}", "number", **looks))
            recurrence.assume("exp_tangent", 1 + u, "<=", value, "1 + u ≤ exp(u)")
            recurrence.assume("exp_positive", 0, "<=", value, "0 ≤ exp(u)")
            return value
        rate = sympy.factor(-u.coeff(k))
        pieces = max(int(sympy.ceiling(rate.as_coeff_Mul()[0])), 1)
        if rate.has(k):
            raise NoProofError(f"exp({u}) is not modelled")
        self.need(1 - rate / pieces, "nonnegative")
        power = self._powers((1 - rate / pieces) ** pieces)
        shown, latex = _looks(rate, recurrence)
        value = recurrence.sequence(
            "exp", "scalar", text=f"exp(−{shown})^@", latex=rf"\exp\left(-{latex}\right)^{{@}}"
        )
        recurrence.assume(f"{value.label}_above", power, "<=", value, "1 + u ≤ exp(u)")
        return value.at(k + offset(sympy.cancel(-u / rate)))

    def logarithm(self, u: sympy.Expr) -> sympy.Expr:
        """A number of which only this is known: the logarithm lies below its tangents."""
        self.need(u, "positive")
        recurrence, words = self.recurrence, "ln is concave"
        argument = k + 1 if u.has(k) else u
        if argument not in self.logarithms:
            if u.has(k):
                value = recurrence.sequence("ln", "number", text="ln(@)", latex=r"\ln(@)", shift=1)
                recurrence.definitions[value.at(0)] = sympy.S.Zero
                others = {k + 2: value.at(k + 1), **self.logarithms}
            else:
                shown, latex = _looks(u, recurrence)
                looks = {"text": f"ln({shown})", "latex": rf"\ln\left({latex}\right)"}
                value = NumberAtom(recurrence.declare(f"ln_{u}", "number", **looks))
                others = dict(self.logarithms)
            for w, other in {sympy.S.One: sympy.S.Zero, **others}.items():
                recurrence.assume("ln_tangent", value - other, "<=", argument / w - 1, words)
                recurrence.assume("ln_tangent", other - value, "<=", w / argument - 1, words)
            self.logarithms[argument] = value
        value = self.logarithms[argument]
        return value.at(k + offset(u - 1)) if u.has(k) else value

    def _sum(self, raw: sympy.Expr, hint: str) -> sympy.Expr:
        term, recurrence = self.rational(raw), self.recurrence
        if not is_scalar(term):
            raise NoProofError(f"a sum of {raw} is not modelled")
        if ("sum", term) not in self._known:
            total = self._known["sum", term] = recurrence.sequence(hint, "scalar")
            recurrence.carry(total, sympy.S.Zero, total + term)
            if self.has(term, "nonnegative"):
                recurrence.assume(f"{total.label}_nonnegative", 0, "<=", total)
                if self.has(term, "positive"):
                    recurrence.assume(f"{total.label}_positive", 0, "<", total.at(k + 1))
        return self._known["sum", term]

    def _recurrence(self, kind: type, start: Any, rule: Any, before: Any, index: Any) -> Any:
        if kind not in self._known:
            if (start.free_symbols | rule.free_symbols) - {before, index}:
                raise NoProofError(f"the recurrence {kind.__name__} has constants of its own")
            term = self._known[kind] = self.recurrence.sequence(kind.__name__, "scalar")
            self._carry(term, start, rule.xreplace({before: term, index: k + 1}))
        return self._known[kind]

    def _carry(self, term: Any, raw_start: sympy.Expr, raw_rule: sympy.Expr) -> None:
        # The induction assumes the sign, so its failure must outlast a caller that goes on.
        self.unproved_signs.add(term)
        self._induct(term, raw_start, raw_rule)
        self.unproved_signs.remove(term)

    def _induct(self, term: Any, raw_start: sympy.Expr, raw_rule: sympy.Expr) -> None:
        """A sequence that keeps its sign, by induction. Its rule may take one square root."""
        recurrence, start = self.recurrence, self.rational(raw_start)
        sign: Property = "positive" if self.has(start, "positive") else "nonnegative"
        self.need(start, sign)
        recurrence.definitions[term.at(0)] = start
        recurrence.assume(f"{term.label}_{sign}", 0, "<" if sign == "positive" else "<=", term)
        roots = [p for p in raw_rule.atoms(sympy.Pow) if p.has(term) and not p.exp.is_Integer]
        following = term.at(k + 1)
        if not roots:
            recurrence.definitions[following] = rule = self.rational(raw_rule)
            self.need(rule, sign)
            return
        root = sympy.Dummy()
        rule = sympy.expand(raw_rule.xreplace({roots[0]: root}))
        slope = rule.coeff(root)
        level = sympy.expand(rule - slope * root)
        if len(roots) > 1 or roots[0].exp != sympy.S.Half or level.has(root):
            raise NoProofError(f"the rule {raw_rule!s:.60} is not modelled")
        level, slope, radicand = map(self.rational, (level, slope, roots[0].base))
        self.need(slope, "positive")
        self.need(radicand, "positive")
        excess = sympy.expand(slope**2 * radicand - level**2)
        if not self.has(level, "nonnegative"):
            self.need(excess, "positive")
        if (first := raw_rule.xreplace({term: start}).xreplace({k: 0})).is_Rational:
            recurrence.definitions[term.at(1)] = first
        recurrence.assume(f"{term.label}_rule", following**2, "==", 2 * level * following + excess)
        recurrence.assume(f"{term.label}_positive", 0, "<", following)
        self.assume(Assumption(f"{term.label}_above", level, "<", following))
        self._roots.append((sympy.factor(radicand), 2, (following - level) / slope))


def _looks(e: sympy.Expr, recurrence: Recurrence) -> tuple[str, str]:
    names = {s: recurrence.names[s.name] for s in variables(e)}
    text = str(e.xreplace({s: sympy.Symbol(name.text) for s, name in names.items()}))
    latex = sympy.latex(e, symbol_names={s: f"{{{name.latex}}}" for s, name in names.items()})
    return text.replace("**", "^").replace("*", "·").replace("-", "−"), latex


def root_looks(radicand: sympy.Expr, degree: int, recurrence: Recurrence) -> dict[str, str]:
    text, latex = _looks(min(radicand, radicand.expand(), key=sympy.count_ops), recurrence)
    text = text if radicand.is_Atom else f"({text})"
    if degree == 2:
        return {"text": f"√{text}", "latex": rf"\sqrt{{{latex}}}"}
    return {"text": f"{text}^(1/{degree})", "latex": rf"\sqrt[{degree}]{{{latex}}}"}


def closed_form(term: sympy.Expr, start: sympy.Expr, rule: sympy.Expr) -> sympy.Expr | None:
    """For a counter, and where the term or its reciprocal follows an affine rule."""
    if rule.atoms(ScalarAtom) - {term}:
        return None
    value = sympy.Dummy()
    plain = rule.xreplace({term: value})
    if not plain.is_rational_function(value):
        return None
    if (found := _affine(start, plain, value)) is not None:
        return found
    if start.is_positive:
        found = _affine(1 / start, 1 / plain.xreplace({value: 1 / value}), value)
        return None if found is None else 1 / found
    return None


def _affine(start: sympy.Expr, rule: sympy.Expr, value: sympy.Symbol) -> sympy.Expr | None:
    slope = sympy.cancel(rule.diff(value))
    level = sympy.cancel(rule - slope * value)
    if slope.has(value, k) or level.has(value) or slope == 0:
        return None
    if slope == 1 and level.is_polynomial(k):
        index = sympy.Dummy(integer=True)
        return start + sympy.summation(level.xreplace({k: index}), (index, 0, k - 1))
    with suppress(ZeroDivisionError):
        if not level.has(k):
            fixed = level / (1 - slope)
            return fixed + sympy.factor(start - fixed) * slope**k
    return None
