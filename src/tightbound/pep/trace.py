"""Reads a method's coefficients by running it, and its class's own oracle, on unit vectors."""

import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.estimation import NoWorstCaseError
from tightbound.core.run import Run, Setup, global_generators
from tightbound.pep.proxy import Border
from tightbound.pep.recording import ROUNDING, WIDTH, Recording, not_linear

_SCALES = (1e-6, 1.0, 1e6)  # of the answers on which linearity is tested
_COARSE_ROUNDING = 1e-4  # allows for float32

Outcomes = Sequence[tuple[float, Any]]


class Traceable(NamedTuple):
    """What a class gives a trace."""

    instance: Callable[[Recording], Any]  # one that gets all its answers from the recording
    run: Callable[[Setup], Run]
    names: Collection[str]  # those that the method and the claim may use on it
    is_random: bool
    given: Callable[[Recording, Run], Mapping[str, Array]]  # the parameters that it supplies


class Trace(NamedTuple):
    recording: Recording
    outcomes: Outcomes  # each run, with its probability
    doubt: str  # why it earns no certificate, if only runs on numbers suggest that it is linear


def trace(setup: Setup, traceable: Traceable) -> Trace:
    recording, given = Recording(), dict[str, Array]()
    try:
        outcomes = _follow(setup, traceable, recording, given, seed=0, on_tracers=True)
    except NoWorstCaseError:
        raise
    except Exception as error:
        recording.refusals.append(f"needs real arrays ({type(error).__name__})")
    deed = next(iter(recording.refusals), "")
    try:
        if deed:
            recording = Recording()
            recording.tolerance = _COARSE_ROUNDING
            outcomes = _follow(setup, traceable, recording, given, seed=0)
        weights = _points(recording, outcomes)
        if not np.isfinite(weights).all():
            raise NoWorstCaseError(not_linear(deed) if deed else "the coefficients overflow")
        # Also after tracers: code may treat arrays differently, or draw random numbers.
        for seed, scale in enumerate(_SCALES if setup.algorithm else (), 1):
            basis = scale * np.random.default_rng(seed).standard_normal((WIDTH, WIDTH))
            other = Recording(basis, [index for index, _ in recording.log])
            points = _points(other, _follow(setup, traceable, other, given, seed))
            moved = abs(weights) @ abs(basis) + abs(basis[0]) * abs(weights).max(axis=1)[:, None]
            allowed = (_COARSE_ROUNDING if deed else ROUNDING) * (moved + abs(basis[0]))
            is_same = [q[:3] for _, q in other.log] == [q[:3] for _, q in recording.log]
            if not (is_same and np.all(abs(points - weights @ basis) <= allowed)):
                raise NoWorstCaseError(not_linear(deed))
    except NoWorstCaseError:
        raise
    except Exception as error:
        failure = f"the method raised {type(error).__name__} on unit vectors"
        raise NoWorstCaseError(not_linear(deed) if deed else failure) from error
    recording.is_reading = True
    recording.begin()
    doubt = f"the method {deed}, so only runs on numbers suggest that it is linear"
    return Trace(recording, outcomes, doubt if deed else "")


def _points(recording: Recording, outcomes: Outcomes) -> Array:
    asked = (v for _, question in recording.log for v in question.vectors)
    return np.array([*asked, *(x for _, run in outcomes for x in run.outputs)])


def _follow(
    setup: Setup,
    traceable: Traceable,
    recording: Recording,
    given: dict[str, Array],
    seed: int,
    *,
    on_tracers: bool = False,
) -> Outcomes:
    """`given` is filled in on unit vectors, and carried over to any other basis."""
    random.seed(seed)
    np.random.seed(seed)
    algorithm, seeded = setup.algorithm, global_generators()
    border = Border(recording.refusals, WIDTH, traceable.names)
    recording.random_values = None if on_tracers else np.random.default_rng(seed)

    def followed(*inputs: Any, **arguments: Any) -> Any:
        assert algorithm is not None
        recording.begin()
        arguments |= {name: weights @ recording.basis for name, weights in given.items()}
        if not on_tracers:
            return iter(algorithm(*inputs, **arguments))
        arguments |= {name: border.inwards(arguments[name]) for name in given}
        return map(border.outwards, algorithm(*border.inwards(inputs), **arguments))

    setup = replace(setup, instance=traceable.instance(recording), algorithm=algorithm and followed)
    if seed == 0:
        recording.is_reading = True
        given |= traceable.given(recording, traceable.run(replace(setup, algorithm=None, steps=0)))
        recording.is_reading = False
    run = traceable.run(setup)
    if global_generators() != seeded:  # a rare branch would go unseen in a few runs
        recording.refusals.append("draws random numbers")
    if not (outcomes := run.outcomes() if traceable.is_random else [(1.0, run)]):
        raise NoWorstCaseError("the oracle has too many outcomes to list at this horizon")
    return outcomes
