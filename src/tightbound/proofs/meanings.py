"""What a course's own quantities are to a proof."""

from collections.abc import Callable
from typing import Any, TypeVar

_F = TypeVar("_F", bound=Callable[..., Any])
# By quantity or operator. Each gets the model, the number of steps and any arguments, and
# gives None where it has no meaning.
MEANINGS: dict[Any, Callable[..., Any]] = {}


def meaning(*terms: Any) -> Callable[[_F], _F]:
    """Give built-in quantities or operators their symbolic value."""

    def register(function: _F) -> _F:
        MEANINGS.update(dict.fromkeys(terms, function))
        return function

    return register
