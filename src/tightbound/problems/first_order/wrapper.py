"""The base of the classes that hand a method more than an instance of another class has."""

from collections.abc import Iterable, Mapping, Sequence

from tightbound.core.picture import Picture
from tightbound.core.run import Run, Setup
from tightbound.pep.conditions import Summand
from tightbound.problems.first_order.classes import FunctionClass, Variation
from tightbound.problems.first_order.trajectory import Trajectory


class Wrapper(Variation, built_in=True):
    """It takes any class, and leaves its functions, its oracle and its worst cases as they are."""

    is_outermost = True

    def __init__(self, functions: FunctionClass) -> None:
        super().__init__(functions)
        kept = ("random", "effort", "searched", "faults", "momentary", "takes_families", "names")
        for name in (*kept, "sizes", "is_constrained"):
            setattr(self, name, getattr(functions, name))
        self.is_modelled = functions.has_worst_cases

    def accepts(self, functions: FunctionClass) -> bool:
        return True

    @property
    def summands(self) -> Sequence[Summand]:
        return self.functions.summands

    @property
    def extension(self) -> None:
        return None

    def tabulated(self, sizes: Mapping[str, int], steps: int) -> Sequence[Summand]:
        return self.functions.tabulated(sizes, steps)

    def assumptions(self) -> Sequence[str]:
        return self.functions.assumptions()

    def run(self, setup: Setup) -> Trajectory:
        return self.functions.run(setup)

    def audit(self, run: Run) -> Iterable[str]:
        return self.functions.audit(run)

    def pictures(self, run: Run) -> Sequence[Picture]:
        return self.functions.pictures(run)

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return self.functions.cost(steps, sizes)
