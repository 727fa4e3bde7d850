"""A class of problems, stated once: as inequalities between the samples of its oracle."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tightbound.core.errors import ClaimError


class Sample(NamedTuple):
    """A point, with the oracle's answer there (a gradient, or A(x)) and the function's value."""

    x: Any
    answer: Any
    value: Any


@dataclass(frozen=True)
class Condition:
    """An inequality that every instance of a class meets, at any sample or pair of samples.

    It is written with `+`, `-`, `*` and `@`, so the same function runs on arrays to audit an
    instance, and on Gram forms to build the program of a worst case.

    Args:
        sentence: the assumption in words, with `{L}` for the constant L. It may be empty.
        inequality: `inequality(a, b, ...)`, or `inequality(a, ...)` for one sample, gives the two
            sides of left ≤ right. It gets by keyword those of the class's constants that it names.
        name: what a certificate calls it.
        at_solution: `b` is the solution, where the answer is 0, and not any sample.

    >>> monotone = Condition("Monotone.", lambda a, b: (0, (a.answer - b.answer) @ (a.x - b.x)))
    >>> import numpy as np
    >>> a, b = (Sample(x, -x, None) for x in np.eye(2))
    >>> float(monotone.excess(a, b, {}))
    2.0
    """

    sentence: str
    inequality: Callable[..., tuple[Any, Any]]
    name: str = ""
    at_solution: bool = False

    def excess(self, a: Sample, b: Sample, constants: Mapping[str, Any]) -> Any:
        """At most 0 where the inequality holds."""
        named = {name: constants[name] for name in self._names if name in constants}
        samples = (a, b) if self.is_pairwise(constants) else (a,)
        if len(samples) + len(named) != len(self._names):
            raise ClaimError(
                f"the condition {self.sentence!r} takes {', '.join(self._names)}; give it one or "
                f"two samples, and then any of: {', '.join(constants)}"
            )
        try:
            sides = self.inequality(*samples, **named)
            if isinstance(sides, tuple) and len(sides) == 2:
                return sides[0] - sides[1]
        except (TypeError, AttributeError, ArithmeticError) as error:
            raise ClaimError(
                f"the condition {self.sentence!r} raised {error!r}; use only +, -, *, / and @, "
                "be linear in values and inner products, and make any root a constant of the class"
            ) from None
        raise ClaimError(f"the condition {self.sentence!r} must give the sides of left ≤ right")

    def in_words(self, constants: Mapping[str, object]) -> str:
        return re.sub(r"{(\w+)}", lambda name: str(constants.get(name[1], name[0])), self.sentence)

    def uses(self, constant: str) -> bool:
        return constant in self._names

    def is_pairwise(self, constants: Mapping[str, Any]) -> bool:
        return len(self._names) > 1 and self._names[1] not in constants

    @cached_property
    def _names(self) -> list[str]:
        return list(inspect.signature(self.inequality).parameters)


@dataclass(frozen=True)
class Interpolation:
    """The conditions of a class.

    Args:
        name: what an instance is called, such as "monotone operator".
        conditions: what every instance meets. Any such list gives valid certificates, and they are
            tight if every table of samples that meets it comes from some instance.
        theorem: the one which says that every such table does. Then a table can refute a claim.
            Without one, only a family can.
        is_single_valued: whether a point has one answer, as it has not at a kink.
        extension: what builds that instance from a table, where the class knows how.
        is_strict: whether the theorem needs the inequalities to hold strictly.
    """

    name: str
    conditions: Sequence[Condition]
    theorem: str = ""
    is_single_valued: bool = True
    extension: Any = None
    is_strict: bool = False

    def uses(self, constant: str) -> bool:
        return any(condition.uses(constant) for condition in self.conditions)

    def sentences(self, constants: Mapping[str, object]) -> list[str]:
        return [c.in_words(constants) for c in self.conditions if c.sentence]


class Summand(NamedTuple):
    """One part of a sum. Its constants are those of the class that begin with `prefix`."""

    interpolation: Interpolation
    prefix: str = ""
    weight: float = 1.0  # in the sum
    is_set: bool = False  # then its samples are its points, with a normal at each
    holds_start: bool = False
    shares_tilt: bool = False  # whether its answer at x* is that of the first part

    def constants(self, of_class: Mapping[str, Any]) -> dict[str, Any]:
        own = (role for role in of_class if role.startswith(self.prefix))
        return {role.removeprefix(self.prefix): of_class[role] for role in own}
