"""What a user's subclass may change and still be modelled."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from tightbound.core.problem import ProblemClass
from tightbound.pep.conditions import Condition
from tightbound.proofs.errors import NoProofError
from tightbound.proofs.reading.interpreter import evaluate

# These say where to search. Any other member decides what an instance is, or how it is run.
_HARMLESS = {"searched", "vocabulary", "effort", "describe", "pictures", "cost", "batched"}
_HARMLESS |= {"precise", "conditions", "families", "shape", "is_smooth", "is_built_in"}
_HARMLESS |= {"own_families", "is_confined", "takes_families", "faults", "rational_steps"}
_HARMLESS |= {"longest_horizon"}
_OURS = ("tightbound.problems.", "tightbound.core.")  # a claim file is under tightbound.suite
_IN_WORDS = {"interpolation", "assumptions", "promises", "audit"}


def stock_class(given: ProblemClass) -> type[ProblemClass]:
    """The built-in class that it is an instance of, unless a user has changed what that means."""
    kinds = type(given).__mro__
    stock = next(kind for kind in kinds if kind.__module__.startswith(_OURS))
    own = [kind for kind in kinds if kind not in stock.__mro__]
    states = next((place for place, kind in enumerate(own) if "interpolation" in vars(kind)), None)
    changed = {name for name, value in vars(given).items() if callable(value)}
    for place, kind in enumerate(own):
        is_defining = states is not None and place >= states
        changed |= vars(kind).keys() - (_IN_WORDS if is_defining else set())
    for name in sorted(changed - _HARMLESS):
        if hasattr(stock, name) and not name.startswith("__"):
            raise NoProofError(f"{type(given).__name__} has its own {name}, which is not modelled")
    return stock


def conditions_of(given: Any) -> Sequence[Condition]:
    """A user's own are taken literally. An inequality of ours may mean less among them."""
    stock, conditions = stock_class(given), given.interpolation.conditions
    own = (kind for kind in type(given).__mro__ if kind not in stock.__mro__)
    if not any("interpolation" in vars(holder) for holder in (given, *own)):
        return conditions  # type: ignore[no-any-return]
    return [replace(each, inequality=_interpreted(each.inequality)) for each in conditions]


def _interpreted(inequality: Callable[..., Any]) -> Callable[..., Any]:
    """If it were called on symbols, `if p == 2` would silently take the other branch."""
    return wraps(inequality)(lambda *samples, **named: evaluate(inequality, samples, named))


def is_a(given: ProblemClass, name: str) -> bool:
    """`isinstance` for a built-in class, by name, so that a proof loads no class but its own."""
    return any(kind.__name__ == name for kind in stock_class(given).__mro__)
