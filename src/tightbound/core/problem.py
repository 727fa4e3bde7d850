"""The protocol of a problem class."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import sympy

from tightbound.core.arithmetic import Array
from tightbound.core.blame import in_family
from tightbound.core.claims import Claim
from tightbound.core.draw import Draw
from tightbound.core.estimation import Estimator, NoWorstCaseError
from tightbound.core.expressions import expression
from tightbound.core.fault import OF_PARAMETERS, Fault
from tightbound.core.picture import Picture
from tightbound.core.run import Run, Setup

Family = Callable[..., Any]


class Rounds(NamedTuple):
    """The knob of a family that has a row for each round, in which zeros stand for no round."""

    knob: str
    has_edges: bool = False  # whether the hardest rows only just force a mistake, or are corners


class ProblemClass:
    """A set of instances with assumptions: how to make one, run on it, and audit it.

    The engine knows a class only through these members.
    """

    # Makers of instances by name, simplest first. A witness stores the name and the numbers drawn.
    families: Mapping[str, Family] = MappingProxyType({"": lambda draw, **constants: None})
    # Further names that `build` accepts. Only `estimator` proposes them; they are not searched.
    extra_families: Sequence[str] = ()
    # By family. The search looks ahead there, round by round.
    rounds: Mapping[str, Rounds] = MappingProxyType({})
    # The quantities, operators and abbreviations that a bound given as text may name.
    vocabulary: Mapping[str, Any] = MappingProxyType({})
    # Where to look unless told otherwise, by symbol. These are not hypotheses.
    searched: Mapping[str, tuple[float, float]] = MappingProxyType({"T": (1, 100)})
    # The ways in which `tightbound audit` breaks an algorithm of this class.
    faults: Sequence[Fault] = OF_PARAMETERS
    longest_horizon = 100_000
    inputs = 0  # how many positional arguments the run loop passes to the algorithm
    anytime = False  # whether quantities heed `run.upto`, so that one run checks every horizon
    random = False  # whether the run loop draws from `setup.rng`
    batched = False  # whether families and the run loop accept a batch of instances
    precise = False  # whether they also accept rationals and many-digit floats
    measures_rounding = False  # whether its claims allow for amplified rounding themselves
    exhaustive = False  # whether the families draw whole numbers only, and so list every instance
    rational_steps = 6  # the longest run to redo in rationals, whose digits may double each step
    own_families: frozenset[str] = frozenset()  # those that a user gave to a built-in class
    is_built_in = True  # whether its instances are trusted. A subclass does not inherit this.
    sizes: tuple[str, ...] = ()  # the whole numbers that its worst cases depend on
    effort = 1.0  # scales the search's budget

    def __init_subclass__(cls, built_in: bool = False) -> None:
        cls.is_built_in = built_in

    def __init__(self, **constants: object) -> None:
        """Constants are SymPy expressions, by their role in the class."""
        self.constants = {role: expression(value, role) for role, value in constants.items()}

    def check_stands_alone(self) -> None:
        """Raise a `ClaimError` if it is only a part of another class."""

    def conditions(self) -> Sequence[sympy.Basic]:
        """What the constants must satisfy for the class to have instances."""
        return ()

    def assumptions(self) -> Sequence[str]:
        """The hypotheses, one plain sentence each."""
        return ()

    def build(self, family: str, draw: Draw, **constants: Array) -> Any:
        with in_family(family):
            return self.families[family](draw, **constants)

    def run(self, setup: Setup) -> Run:
        """Run `setup.algorithm`. Also called without one, and then with no steps."""
        return Run(setup)

    def audit(self, run: Run) -> Iterable[str]:
        """The assumptions that this one instance breaks, tested from their definitions."""
        return ()

    def describe(self, run: Run) -> Mapping[str, object]:
        """One instance as a reader wants it: text, numbers and arrays by name."""
        return {}

    def pictures(self, run: Run) -> Sequence[Picture]:
        """One finished run, drawn for the report. Without any, it shows `describe`'s matrices."""
        return ()

    def estimator(self, claim: Claim) -> Estimator:
        """What computes the exact worst cases of the claim's measure, where the class can."""
        raise NoWorstCaseError(f"none is known for the class {self!r}")

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        """The array entries that one run touches. The search's budget and batch size heed it."""
        return (steps + 1) * max(sizes.values(), default=1)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(str, self.constants.values()))})"


class Numbers(ProblemClass, built_in=True):
    """The class of a claim about its symbols alone."""

    batched = True
    precise = True

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return steps + 1
