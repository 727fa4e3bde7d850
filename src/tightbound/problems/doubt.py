"""How far the numbers of a run are trusted."""

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.rounded import ROUNDING
from tightbound.core.run import Run


def heed_precision(run: Run, array: Array) -> None:
    """Widen the run's allowance if a user's code gave this array in a coarser type of float."""
    if array.dtype.char in "ef":
        run.eps = max(run.eps, float(np.finfo(array.dtype).eps))


def relative_rounding(run: Run) -> float:
    """The share of its size to which a quantity of this run is trusted."""
    return ROUNDING * run.eps * max(run.steps, 1)


def size_of_doubt(run: Run, doubt: Array) -> Array:
    """The `size` of a quantity whose allowance is to be `doubt`, as for a count that may jump."""
    return doubt / (relative_rounding(run) or 1)
