"""The driver for an algorithm that is an object: in each round it answers, and then observes."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import length_hint
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.blame import note_step
from tightbound.core.errors import UnusableOutputError
from tightbound.core.run import Setup
from tightbound.core.signature import name_of


def start_learner(setup: Setup, *methods: str) -> Any:
    """A fresh learner, which must offer the methods, given as in "observe(x, y)"."""
    assert setup.algorithm is not None
    learner = setup.start()
    for method in methods:
        if not callable(getattr(learner, method.partition("(")[0], None)):
            raise UnusableOutputError(
                f"{name_of(setup.algorithm)} has no method {method}; "
                f"write a class with {' and '.join(methods)}"
            )
    return learner


@contextmanager
def rounds(indices: range = range(sys.maxsize), done: int = 0) -> Iterator[Iterator[int]]:
    """The rounds to loop over, after `done` others. An error is told in which one it was raised.

    A user's learner may be called 10⁸ times, so nothing is counted or called on the way.
    """
    left = iter(indices)
    try:
        yield left
    except Exception as error:
        note_step(error, done + len(indices) - length_hint(left))
        raise


def as_array(returned: Any) -> Array:
    """A copy of what a user's method returned. A ragged list becomes an array of objects."""
    try:
        return np.array(returned)
    except ValueError:
        return np.array(returned, object)
