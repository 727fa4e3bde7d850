"""The errors that tightbound raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class ClaimError(ValueError):
    """A malformed claim or a wrong call. The message is one line with the cause and the remedy."""


class InterruptedRunError(Exception):
    """A run was cut short by its user or by the disk. The message says how to go on."""


class UnusableOutputError(Exception):
    """An algorithm returned something that the run loop cannot use."""


class UnsuitableError(Exception):
    """A family has no instance with the sizes or constants asked for."""


class NotOfferedError(UnsuitableError):
    """An instance has no closed form for what a method asks of it, and so does not count."""


class TooLargeError(ClaimError, UnsuitableError):
    """A size that a search passes over, and that is refused where a statement asks for it."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> ClaimError:
    """The error for a wrong name: it lists the valid ones, or the nearest where there are many."""
    names = list(valid)
    if len(names) > 40:
        nearest = ", ".join(get_close_matches(name, names, n=6, cutoff=0.0))
        return ClaimError(f"unknown {kind} {name!r}; the nearest of {len(names)} are: {nearest}")
    return ClaimError(f"unknown {kind} {name!r}; choose from: {', '.join(names) or '(none)'}")
