"""Operators for claims about vectors, earlier steps and recurrences."""

from operator import is_

import numpy as np
import sympy

from tightbound.core import arithmetic
from tightbound.core.arithmetic import Array, filled
from tightbound.core.no_branches import Rule, formula_of
from tightbound.core.quantity import Operator, operator, terms_of
from tightbound.core.rounded import Rounded, multiply
from tightbound.core.scope import Scope


def _errors(v: Rounded) -> Array:
    return filled(v.error, np.shape(v.value))


def _sum(scope: Scope, v: Rounded) -> Rounded:
    error = _errors(v) + len(v.value) * scope.eps * v.magnitude
    return Rounded(v.value.sum(axis=0), error.sum(axis=0))


@operator(r"\sum\left(%s\right)", reads_run=False)
def total(scope: Scope, v: Rounded) -> Rounded:
    """The sum of a vector's entries."""
    return _sum(scope, v)


@operator(r"\max\left(%s\right)", reads_run=False)
def largest(scope: Scope, v: Rounded) -> Rounded:
    """A vector's largest entry."""
    return Rounded(v.value.max(axis=0), _errors(v).max(axis=0))


@operator(r"\min\left(%s\right)", reads_run=False)
def smallest(scope: Scope, v: Rounded) -> Rounded:
    """A vector's smallest entry."""
    return Rounded(v.value.min(axis=0), _errors(v).max(axis=0))


@operator(r"\left\langle %s, %s \right\rangle", reads_run=False)
def dot(scope: Scope, u: Rounded, v: Rounded) -> Rounded:
    """The inner product."""
    return _sum(scope, multiply(u, v, scope.eps))


@operator(r"\left\| %s \right\|", reads_run=False)
def norm(scope: Scope, v: Rounded) -> Rounded:
    """The Euclidean norm."""
    error = _errors(v) + len(v.value) * scope.eps * v.magnitude
    return Rounded(arithmetic.norm(v.value), arithmetic.norm(error))


@operator(r"O\left(%s\right)", words="at most some constant times this", reads_run=False)
def O(scope: Scope, rate: Rounded) -> Rounded:  # noqa: E743
    """A bound with an unknown constant, which may depend on the symbols that the bound omits."""
    return Rounded(np.inf + 0 * arithmetic.as_float(rate.value), 0.0)  # no one run can exceed it


class previous(Operator):
    """An expression as it stood one step earlier."""

    template = r"\left[%s\right]_{\mathrm{previous}}"

    def compute(self, scope: Scope) -> Rounded:
        return scope.earlier(1).evaluate(self.args[0])


def recurrence(name: str, *, start: sympy.Expr, rule: Rule) -> type[Operator]:
    """The sequence with a₀ = `start` and aₖ = `rule(aₖ₋₁, k)`, to be called on an index.

    It is evaluated numerically, because unrolling it in SymPy stalls within ten steps.

    >>> from tightbound.core.scope import Scope
    >>> triangular = recurrence("a", start=0, rule=lambda before, k: before + k)
    >>> float(Scope({}).value(triangular(4)))
    10.0
    """
    before, k = sympy.Symbol(f"{name}_{{k-1}}"), sympy.Symbol("k", integer=True)
    first, following = sympy.sympify(start), formula_of(rule, before, k, name)
    outside = tuple(term for term in terms_of(first, following) - {before, k} if term.is_Symbol)
    tables: dict[arithmetic.Arithmetic, tuple[list[object], list[Rounded]]] = {}

    def compute(self: Operator, scope: Scope) -> Rounded:
        index = np.rint(arithmetic.as_float(scope.value(self.args[0]))).astype(int)
        # A schedule asks for one term after another, so the terms so far are kept for as long
        # as what they depend on is the same.
        inputs = [scope.at.get(term.name, scope.run) for term in outside]
        known, table = tables.get(scope.arithmetic, ([], []))
        if not table or not all(map(is_, inputs, known)):
            table = [scope.evaluate(first)]
            tables[scope.arithmetic] = inputs, table
        for position in range(len(table), int(index.max()) + 1):
            bound = {before.name: table[-1], k.name: scope.exact(position)}
            table.append(scope.binding(bound).evaluate(following))
        entries = [table[i] if i >= 0 else Rounded(np.nan, 0.0) for i in index.flat]
        if index.ndim == 0:
            return entries[0]
        # An array of indices is the steps of a schedule, on an axis before the batch's.
        values, errors = (
            np.array(np.broadcast_arrays(*side)) for side in zip(*entries, strict=True)
        )
        shape = index.shape if values.ndim == 1 else values.shape
        return Rounded(values.reshape(shape), errors.reshape(shape))

    symbol = sympy.latex(sympy.Symbol(name))
    members = {
        "template": symbol + "_{%s}",
        "words": f"{name}_{{0}} = {first}, and {name}_{{k}} = {following}",
        "reads_run": False,
        "uses": outside,
        "rule": (first, following, before, k),  # for a proof
        "compute": compute,
    }
    return type(name, (Operator,), members)
