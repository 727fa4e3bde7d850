"""What is measured on a bandit."""

import numpy as np

from tightbound.core.arithmetic import Array, divide, first_largest
from tightbound.core.quantity import quantity
from tightbound.core.run import Run
from tightbound.problems.bandits.play import BanditRun


def _totals(run: Run) -> Array:
    """What each arm would pay, in expectation, if it were pulled in every round."""
    return (run.instance.rounds(run.steps)[:, None] * run.instance.means).sum(axis=0)


def _shortfalls(run: Run) -> Array:
    """By phase and arm: how far a pull falls short of the arm that is best over the whole run."""
    means = run.instance.means
    return (means * first_largest(_totals(run))).sum(axis=1, keepdims=True) - means


def _gaps(run: Run) -> Array:
    return run.instance.gaps[0]


def _neglect(run: BanditRun) -> Array:
    return run.steps - np.where(_gaps(run) == 0, run.played.latest[0], 0).max(axis=0)


regret = quantity(
    "regret",
    "R_T",
    "the mean reward lost in T rounds against the best single arm",
    lambda run: (run.played.pulls * _shortfalls(run)).sum(axis=(0, 1)),
    size=lambda run: 1.0,
    at_least=lambda run: (run.instance.rounds(run.steps) * _shortfalls(run).min(axis=1)).sum(
        axis=0
    ),
    at_most=lambda run: (run.instance.rounds(run.steps) * _shortfalls(run).max(axis=1)).sum(axis=0),
)

gaps = quantity("gaps", r"\Delta", "for each arm, how far its mean lies below the best", _gaps)

hardness = quantity(
    "hardness",
    r"\sum_{\Delta_a > 0} \Delta_a^{-1}",
    "the sum of 1/Δ over the arms that are not best",
    lambda run: divide((_gaps(run) > 0) * 1.0, _gaps(run)).sum(axis=0),
)

neglect = quantity(
    "neglect",
    r"T - \tau^*",
    "the rounds that have passed since a best arm was last pulled",
    _neglect,
    at_least=0,
    at_most=lambda run: run.steps * (_gaps(run) > 0).any(axis=0),
)


def _total_delay(run: Run) -> Array:
    delays = np.resize(run.instance.delays or 0, run.steps)
    return np.minimum(delays, np.arange(run.steps)[::-1]).sum() + 0 * _gaps(run)[0]


total_delay = quantity(
    "total_delay",
    r"\sum_t d_t",
    "the sum of the delays, each cut off at the last round",
    _total_delay,
)
