"""Tests the word of a user who marks their code as fit for batches."""

import numpy as np

from tightbound.core.arithmetic import EPS
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.space import Space, greatest, smallest
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.reading import Reading, stack
from tightbound.verification.trials.trial import Trial

_COLUMNS = 6
_HORIZON = 8


@np.errstate(all="ignore")
def batches_are_faithful(trial: Trial) -> bool:
    """Whether each instance of a batch gets the reading that it would get alone."""
    space, rng = Space(trial.theorem), np.random.default_rng(0)
    is_random = trial.theorem.given.random or "rng" in trial.theorem.keywords
    for family in space.families:
        for chooser in (smallest, greatest):
            if (structure := space.structure(family, {"T": _HORIZON}, chooser)) is None:
                continue
            cube, other = sample(structure, _COLUMNS, rng), sample(structure, _COLUMNS, rng)
            examples = space.examples(structure, cube, 0)
            try:
                is_coarser = _shows_a_coarser_type(trial, examples)
                if is_random:  # alone it meets other noise, so change its neighbours instead
                    other[:, 0] = cube[:, 0]
                    is_alike = _first_is_alike(trial, examples, space.examples(structure, other, 0))
                else:
                    alone = stack(trial.read(examples.select(c)) for c in range(_COLUMNS))
                    is_alike = _are_alike(trial.read(examples), alone)
            except Exception:  # single runs will show whether the code is at fault
                return False
            if not is_alike or is_coarser:
                return False
    return True


def _shows_a_coarser_type(trial: Trial, examples: Example) -> bool:
    """Only the arrays of a single run are looked at."""
    admitted = np.flatnonzero(trial.admits(examples))
    runs = (trial.run(examples.select(column)).run for column in admitted[:1])
    return any(run.eps > max(run.setup.least_eps, EPS) for run in runs)


def _first_is_alike(trial: Trial, examples: Example, others: Example) -> bool:
    if not (trial.admits(examples).all() and trial.admits(others).all()):
        return True
    return _are_alike(trial.read(examples).select(0), trial.read(others).select(0))


def _are_alike(a: Reading, b: Reading) -> bool:
    apart = abs(a.measured - b.measured) + abs(a.bound - b.bound)
    is_nan_alike = np.array_equal(np.isnan(a.measured), np.isnan(b.measured))
    return is_nan_alike and not np.any(apart > 2 * np.fmin(a.error, b.error))
