"""Runs an algorithm that returns one vector."""

from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.errors import ClaimError, UnusableOutputError
from tightbound.core.run import Run, Setup


class AnswerRun(Run):
    """The algorithm is called on `inputs` and then `vector`, and returns a vector like it."""

    def __init__(self, setup: Setup, *inputs: Any, vector: Array) -> None:
        super().__init__(setup)
        self.output: Array = None
        if setup.algorithm is not None:
            output = setup.start(*inputs, vector.copy())
            self.output = output if setup.is_trusted else self._checked(output, vector)

    def _checked(self, output: Any, vector: Array) -> Array:
        array = np.asarray(output)
        if array.dtype.kind not in "fiu" or array.shape != vector.shape:
            raise UnusableOutputError(
                f"the algorithm returned {output!r:.60}; "
                f"return an array of reals of shape {vector.shape}"
            )
        self.heed_precision(array)
        return array.astype(float)


def answer(run: Run) -> Array:
    if not isinstance(run, AnswerRun) or run.output is None:
        raise ClaimError(
            "the claim reads a vector that an algorithm returns; "
            "give algorithm= and a class such as Directions() or Programs()"
        )
    return run.output
