"""The driver for an algorithm that is an object: in each round it answers, and then observes."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.blame import note_step
from tightbound.core.errors import UnusableOutputError
from tightbound.core.run import Setup
from tightbound.core.signature import name_of

_R = TypeVar("_R")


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


def play(
    learner: Any, rounds: Iterable[_R], turn: Callable[[_R], tuple[Any, ...]], done: int = 0
) -> None:
    """`turn` asks the learner for one round's answer, and returns what the learner observes.

    A user's learner may be called 10⁸ times, so a turn does only what cannot wait for the end.
    """
    observe = learner.observe
    for step, each in enumerate(rounds, done + 1):
        try:
            observe(*turn(each))
        except Exception as error:
            note_step(error, step)
            raise


def as_array(returned: Any) -> Array:
    """A copy of what a user's method returned. A ragged list becomes an array of objects."""
    try:
        return np.array(returned)
    except ValueError:
        return np.array(returned, object)
