"""The problem class on which two implementations are one algorithm."""

import inspect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy

from tightbound.core import signature
from tightbound.core.arithmetic import Array
from tightbound.core.draw import Draw
from tightbound.core.problem import ProblemClass
from tightbound.core.quantity import quantity
from tightbound.core.run import Run, Setup
from tightbound.core.signature import Algorithm
from tightbound.problems.comparison.parting import ComparedStep, compare

_LONGEST = 100  # by default; two implementations that differ mostly do so early
_Parameter = inspect.Parameter


class Twins:
    """Two implementations on the same instance, each with those parameters that it takes."""

    def __init__(self, a: Algorithm, b: Algorithm, inputs: int) -> None:
        self.sides, self._inputs = (a, b), inputs
        self._keywords = [signature.keywords_of(side, inputs) for side in self.sides]
        names = [signature.name_of(side) for side in self.sides]
        self.names = names if names[0] != names[1] else [f"{names[0]} ({k})" for k in "ab"]
        self.__name__ = " and ".join(self.names)
        either = {name: p for keywords in self._keywords for name, p in keywords.items()}
        named = [p for p in either.values() if p.kind is not _Parameter.VAR_KEYWORD]
        self.__signature__ = inspect.Signature(
            [
                _Parameter("_inputs", _Parameter.VAR_POSITIONAL),
                *(self._merged(p.name) for p in named),
                *[p for p in either.values() if p not in named][:1],
            ]
        )

    def __call__(self, setup: Setup) -> list[Setup]:
        """A setup for each of the two."""
        return [
            replace(setup, algorithm=side, arguments=signature.as_expected(side, share))
            for side in self.sides
            for share in [self._share(side, setup.arguments)]
        ]

    def check(self, params: Mapping[str, object], symbols: Collection[str]) -> None:
        """Each must agree with the statement as it would alone."""
        for side in self.sides:
            signature.received(side, self._inputs, self._share(side, params), symbols)

    def _share(self, side: Algorithm, arguments: Mapping[str, Any]) -> dict[str, Any]:
        keywords = self._keywords[self.sides.index(side)]
        takes_any = any(p.kind is _Parameter.VAR_KEYWORD for p in keywords.values())
        return {k: v for k, v in arguments.items() if takes_any or k in keywords}

    def _merged(self, name: str) -> inspect.Parameter:
        each = [keywords[name] for keywords in self._keywords if name in keywords]
        needed = next((p for p in each if p.default is p.empty), each[0])
        return needed.replace(kind=_Parameter.KEYWORD_ONLY)


class PairedRun(Run):
    """To the inner class's own quantities it is the run of the first implementation."""

    def __init__(self, setup: Setup, first: Run, second: Run, step: ComparedStep) -> None:
        super().__init__(setup)
        self.first, self._second, self.step, self.eps = first, second, step, first.eps

    @property
    def allowance(self) -> float:
        """Steps after the telling one have no part in the difference."""
        return self.first.upto(self.step.number).allowance

    def gave_nan(self) -> Array:
        """A NaN in one alone is a difference."""
        return self.first.gave_nan() and self._second.gave_nan()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "first":
            raise AttributeError(name)
        return getattr(self.first, name)

    def trace(self) -> Sequence[Mapping[str, object]]:
        return self.first.trace()


difference = quantity(
    "difference",
    r"\|a_t - b_t\|_\infty",
    "how far apart the outputs are, at the step where they part or come closest to it",
    lambda run: run.step.difference,
    size=lambda run: 0,
)
rounding = quantity(
    "rounding",
    r"\mathrm{rounding}_t",
    "how much of that rounding could explain, with its effect at kinks and ties",
    lambda run: run.step.explained,
    size=lambda run: 0,
)


class Compared(ProblemClass, built_in=True):
    """The instances of another class, for a `Twins`."""

    measures_rounding = True

    def __init__(self, given: ProblemClass) -> None:
        self.given = given
        self.constants, self.families, self.inputs = given.constants, given.families, given.inputs
        self.random, self.longest_horizon = given.random, given.longest_horizon
        self.vocabulary = {**given.vocabulary, "difference": difference, "rounding": rounding}
        low, high = given.searched.get("T", (1, _LONGEST))
        self.searched = {**given.searched, "T": (low, max(low, min(high, _LONGEST)))}
        self.effort = min(given.effort, 1) / 5

    def conditions(self) -> Sequence[sympy.Basic]:
        return self.given.conditions()

    def assumptions(self) -> Sequence[str]:
        return self.given.assumptions()

    def build(self, family: str, draw: Draw, **constants: Array) -> Any:
        return self.given.build(family, draw, **constants)

    def run(self, setup: Setup) -> Run:
        if setup.algorithm is None:
            return self.given.run(setup)
        return PairedRun(setup, *compare(self.given, setup.algorithm(setup)))

    def audit(self, run: Run) -> Iterable[str]:
        return self.given.audit(run.first if isinstance(run, PairedRun) else run)

    def describe(self, run: Run) -> Mapping[str, object]:
        if not isinstance(run, PairedRun):
            return self.given.describe(run)
        shown, step, pair = dict(self.given.describe(run.first)), run.step, run.setup.algorithm
        if step.parts and isinstance(pair, Twins):
            shown["they part at step"] = step.number
            for name, output in zip(pair.names, step.outputs, strict=True):
                shown[f"{step.kind} from {name}"] = output
        return shown

    def cost(self, steps: int, sizes: Mapping[str, int]) -> float:
        return 2 * self.given.cost(steps, sizes)

    def __repr__(self) -> str:
        return repr(self.given)
