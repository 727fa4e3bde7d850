"""Named quantities and operators: the parts of a claim that come from the instance or the run."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import count
from numbers import Real
from typing import Any, ClassVar, Self, TypeAlias

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError
from tightbound.core.rounded import Rounded
from tightbound.vmap.boundary import vmap

Scope: TypeAlias = Any  # that of core.scope, which evaluates what is defined here
OfRun: TypeAlias = Callable[[Any], Array]
Declared: TypeAlias = OfRun | sympy.Expr  # a size or a limit, which `Scope.declared` reads

# SymPy caches expressions by equality, so two quantities with one name must not be equal.
_serials = count()


class Quantity(sympy.Symbol):  # type: ignore[misc]
    """A number or vector read from a run, usable as a symbol on either side of a claim.

    `size` is the size of the terms that cancel in it, which sets its allowance for rounding.
    `at_least` and `at_most` are limits that hold whatever the algorithm does: a bound beyond
    them says nothing. Each is a number, a formula such as `2 * T`, or a function of the run.
    `batched` promises that all these functions accept a batch of instances as it is, and exact
    numbers.

    It needs no `size`: without one, the allowance is how far it moves when the run's numbers move
    by their own rounding. If it then jumps, as a count may, that run refutes nothing.
    """

    compute: OfRun
    size: Declared | None
    at_least: Declared | None
    at_most: Declared | None
    latex: str
    words: str
    batched: bool
    is_own: bool  # whether a user wrote it
    _serial: int

    def __new__(
        cls,
        name: str,
        compute: OfRun,
        *,
        size: OfRun | float | None = None,
        at_least: OfRun | float | None = None,
        at_most: OfRun | float | None = None,
        latex: str = "",
        words: str = "",
        batched: bool = False,
        built_in: bool = False,  # it takes batches, and its `size` is trusted to cover its rounding
    ) -> Self:
        if not isinstance(name, str) or not _is_function(compute):
            raise ClaimError(
                'a Quantity is a name and a function of the run, as in Quantity("first", '
                "lambda run: run.x[0]); a formula needs no wrapping"
            )
        self: Self = sympy.Symbol.__xnew__(cls, name, real=True)
        self._serial = next(_serials)
        self.latex, self.words, self.batched = latex, words, batched or built_in
        given = {"compute": compute, "size": size, "at_least": at_least, "at_most": at_most}
        for role, value in given.items():
            function = _of_run(value, f"{role} of {name}")
            is_plain = _is_function(value) and not self.batched
            setattr(self, role, partial(_of_any_run, function) if is_plain else function)
        self.is_own = not built_in
        return self

    def _hashable_content(self) -> tuple[object, ...]:
        return (*super()._hashable_content(), self._serial)


def quantity(
    name: str, latex: str, words: str, compute: OfRun, size: OfRun | None = None, **limits: Any
) -> Quantity:
    """A built-in one."""
    return Quantity(name, compute, size=size, latex=latex, words=words, built_in=True, **limits)


def _of_any_run(function: Any, run: Any) -> Array:
    return vmap(function, may_write=False)(run) if run.setup.batch else function(run)


def _is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, sympy.Basic)


def _of_run(value: Any, what: str) -> Declared | None:
    if value is None or _is_function(value):
        return value
    if isinstance(value, Real):
        return lambda run: value
    if not isinstance(value, sympy.Expr) or value.has(Quantity, Operator):
        raise ClaimError(
            f"the {what} must be a number, a formula in symbols or a function of the run, "
            f"not {value!r}"
        )
    return value


class Operator(sympy.Function):  # type: ignore[misc]
    """A function in a claim that tightbound evaluates itself, such as `f(x)` or `norm(v)`."""

    template: ClassVar[str]  # LaTeX, with %s for each argument
    words: ClassVar[str] = ""
    reads_run: ClassVar[bool] = True
    applies: ClassVar[str] = ""  # the instance's method that it stands for, if any
    uses: ClassVar[tuple[sympy.Basic, ...]] = ()  # expressions it depends on besides its arguments
    is_real = True

    def compute(self, scope: Scope) -> Rounded:
        raise NotImplementedError


def operator(
    template: str, *, words: str = "", reads_run: bool = True
) -> Callable[[Callable[..., Rounded]], type[Operator]]:
    """Make an operator of `function(scope, *arguments)`, which gets and gives `Rounded` values."""

    def define(function: Callable[..., Rounded]) -> type[Operator]:
        def compute(self: Operator, scope: Scope) -> Rounded:
            return function(scope, *map(scope.evaluate, self.args))

        members = {"template": template, "words": words, "reads_run": reads_run}
        members |= {"__doc__": function.__doc__ or words, "__module__": function.__module__}
        return type(function.__name__, (Operator,), {**members, "compute": compute})

    return define


def is_read_from_run(term: sympy.Basic) -> bool:
    return term.reads_run if isinstance(term, Operator) else isinstance(term, Quantity)


def depends_on_run(formula: sympy.Basic) -> bool:
    return any(map(is_read_from_run, terms_of(formula)))


@lru_cache(maxsize=4096)
def terms_of(*expressions: sympy.Basic) -> frozenset[sympy.Basic]:
    """Every free symbol, quantity and operator call that the expressions depend on."""
    found: set[sympy.Basic] = set()
    for expression in expressions:
        calls = expression.atoms(Operator)
        found |= expression.free_symbols | calls
        found |= terms_of(*(used for call in calls for used in call.uses))
    return frozenset(found)
