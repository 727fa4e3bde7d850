"""How a problem class, and a quantity, say what they are to a proof."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import sympy

from tightbound.core.problem import ProblemClass
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.meanings import MEANINGS
from tightbound.proofs.reading.interpreter import Modelled, StandIn
from tightbound.proofs.reading.recurrence import Query, Recurrence
from tightbound.proofs.terms import Vector, VectorAtom, as_vector


class Model:
    """A class of problems, as symbols and hypotheses. This one is for symbols alone.

    It must refuse any class that may have an instance outside its hypotheses.
    """

    centre: Vector | None = None  # the solution
    curvature: Any = 0  # that of the flattest instance
    dimension: sympy.Expr | None = None
    is_random = False
    runs = 1  # of the algorithm, on one instance
    returns = False  # whether an algorithm returns one vector, and does not yield
    can_be_scripted = True  # whether all that the code does with its inputs is to call them

    def __init__(
        self,
        given: ProblemClass,
        recurrence: Recurrence,
        constants: Mapping[str, sympy.Expr],
        symbols: Mapping[str, sympy.Expr],
        whole: Collection[str],
    ) -> None:
        self.given, self.recurrence = given, recurrence
        self.constants, self.symbols, self.whole = constants, symbols, whole
        self.sense = "always"  # or "in expectation", or "given the past"
        self.steps: sympy.Expr = sympy.S.Zero  # at the horizon
        self.has_algorithm = False
        self.yielded: Any = None
        self.second_yielded: Any = None
        self.functions: dict[int, Callable[..., Any]] = {}  # more that the code may call, by id
        self.assumed: Sequence[sympy.Basic] = ()  # the class's conditions that the model states
        self.gaps: list[sympy.Expr] = []  # hints: numbers and vectors at k for a potential,
        self.slopes: list[Vector] = []
        self.averages: set[str] = set()  # and the points at which it needs no inequality
        self.remembered: dict[Any, Any] = {}
        self.prepare()

    def prepare(self) -> None:
        """Declare the class's names."""

    def inputs(self) -> tuple[Any, ...]:
        raise NoProofError(f"algorithms on {self.given!r} are not modelled")

    def second_inputs(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def given_vector(self, term: Any) -> Vector:
        """A vector of the instance, which a parameter may be."""
        raise NoProofError(f"{term} is not modelled here")

    def entry_of(self, quantity: Any) -> tuple[str, Any] | None:
        """For a quantity that reads the yielded dict: its key, and its value at the start."""
        return None

    def close(self) -> None:
        """State the hypotheses, now that the code and the claim have been read."""

    def term(self, term: Any, steps: sympy.Expr, arguments: Sequence[Any]) -> Any:
        """The value of a quantity or an operator after so many steps."""
        key = type(term) if arguments else term
        found = None
        if key in MEANINGS and self.has_algorithm and hasattr(self, "parts"):
            found = MEANINGS[key](self, steps, *arguments)
        if found is None:
            raise NoProofError(f"{term!s:.60} is not modelled")
        return found

    def run(self, steps: sympy.Expr) -> StandIn:
        """What a user's quantity is given."""
        raise NoProofError("a quantity of your own is not modelled on this class")

    def remember(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self.remembered:
            self.remembered[key] = make()
        return self.remembered[key]

    def oracle(self, function: Callable[..., Any]) -> Modelled:
        """A method of the oracle. Its calls are noted, to be compared with the real code's."""

        def noted(*arguments: Any) -> Any:
            before = tuple(Vector(a.expression) if isinstance(a, Vector) else a for a in arguments)
            try:
                answer = function(*arguments)
            except TypeError:
                raise NoProofError("the oracle is called in a way that is not modelled") from None
            self.recurrence.calls.append(Query(before, answer, self.recurrence.is_in_loop))
            return tuple(1 * a for a in answer) if type(answer) is tuple else 1 * answer

        return Modelled(noted)

    def sequence_of(self, value: Any, start: Vector | None, hint: str) -> Vector:
        """The sequence, at k, that begins at `start` and then has this value of each step."""
        recurrence, following = self.recurrence, as_vector(value).expression
        first = None if start is None else start.expression
        for (begins, rule), term in recurrence.carried.items():
            if rule == following and first in (None, begins) and isinstance(term, VectorAtom):
                return Vector(term)
        term = recurrence.sequence(hint, "vector")
        recurrence.weigh(term.label, following if first is None else first)
        recurrence.carry(term, first, following)
        return Vector(term)

    def within_steps(self, what: str) -> None:
        """For what counts the calls of a step, which ends at the yield."""
        if self.recurrence.phase != "loop":
            raise NoProofError(f"{what} before the loop or after its yield is not modelled")

    def at_horizon(self, steps: sympy.Expr, what: str) -> None:
        if steps != self.steps:
            raise NoProofError(f"an earlier value of {what} is not modelled")
