"""Reads a method's coefficients by running its code on unit vectors."""

import copy
import pickle
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.estimation import NoWorstCaseError
from tightbound.core.run import Setup
from tightbound.pep.tracer import Tracer, Value

MOST_STEPS = 40
MOST_CALLS = MOST_STEPS + 2  # for gradients, and as many again for projections
_WIDTH = 2 * MOST_CALLS + 1  # the start, then one coordinate for each answer
_MOST_VALUES = 10_000
_SCALES = (1e-6, 1.0, 1e6)  # of the answers on which linearity is tested
_ROUNDING, _COARSE_ROUNDING = 1e-11, 1e-4  # the second allows for float32

# What each method of an oracle does. An implicit step gives the y with y = x − step · answer(y).
# It is "value", "answer", "implicit", "complement" (x − answer), "projection", "vertex" (of a set,
# along a direction) or "identity". In a sum it comes with the number of its part, and the part's
# oracle has a mapping of its own.
Calls = Mapping[str, Any]
Question = Literal["gradient", "projection", "vertex"]


@dataclass(frozen=True)
class Call:
    asks: Question
    at: list[float]
    part: int = 0


@dataclass(frozen=True)
class Method:
    """Each point is the start plus a combination of the answers to earlier calls.

    An implicit step's point includes its own answer.
    A projection or a vertex counts as that point less the start, and a vertex is asked for along
    a combination without the start.
    """

    calls: list[Call]
    outputs: list[list[float]]  # after 1, 2, ... steps


class _Recording:
    """One run in which `answer(k)` is the start for k = 0, and then the k-th answer."""

    def __init__(
        self, answer: Callable[[int], Any], value: Callable[[], Any], read: Callable[[Any], Array]
    ) -> None:
        self.answer, self.value, self.read = answer, value, read
        self.asks: list[Question] = []
        self.parts: list[int] = []
        self.points: list[Array] = []  # those asked about, and at the end the outputs
        self.values, self.is_random = 0, False

    def follow(self, setup: Setup, calls: Calls, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        seeded, outputs = _generator_states(), [self.read(self.answer(0))]
        assert setup.algorithm is not None
        method = setup.algorithm(_Oracle(self, calls), self.answer(0), **setup.arguments)
        for x in islice(method, setup.steps):
            outputs.append(self.read(x["x"] if isinstance(x, Mapping) else x))
        self.points += outputs[1:] + outputs[-1:] * (setup.steps + 1 - len(outputs))
        self.is_random = _generator_states() != seeded

    def ask(self, kind: Question, point: Callable[[Any], Any], part: int = 0) -> Any:
        """`point` gives the point that is asked about, which may depend on the answer."""
        if self.asks.count(kind) == MOST_CALLS:
            raise NoWorstCaseError(f"the method asks for over {MOST_CALLS} {kind}s; lower T")
        self.asks.append(kind)
        self.parts.append(part)
        self.points.append(self.read(point(self.answer(len(self.asks)))))
        return self.answer(len(self.asks))


def _generator_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


class _Oracle:
    def __init__(self, recording: _Recording, calls: Calls) -> None:
        self._recording, self._calls = recording, calls

    def __call__(self, *arguments: Any) -> Any:
        return self.__getattr__("__call__")(*arguments)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name not in self._calls:
            raise AttributeError(name)
        if name not in self._calls:
            what = "the Hessian, so it is not of first order" if name == "hessian" else name
            raise NoWorstCaseError(f"the method uses {what}")
        role = self._calls[name]
        if isinstance(role, Mapping):
            return _Oracle(self._recording, role)
        if isinstance(role, tuple):
            return partial(getattr(self, f"_{role[0]}"), part=role[1])
        return getattr(self, f"_{role}")

    def _value(self, x: Any) -> Any:
        self._recording.values += 1
        if self._recording.values > _MOST_VALUES:
            raise NoWorstCaseError(_not_linear("uses values of f, as a line search does"))
        return self._recording.value()

    def _answer(self, x: Any, part: int = 0) -> Any:
        return self._recording.ask("gradient", lambda answer: x, part)

    def _complement(self, x: Any) -> Any:
        return x - self._answer(x)

    def _implicit(self, x: Any, step: Any, part: int = 0) -> Any:
        answer = self._recording.ask("gradient", lambda answer: x - step * answer, part)
        return x - step * answer

    def _projection(self, x: Any) -> Any:
        return self._recording.ask("projection", lambda answer: x)

    def _vertex(self, g: Any) -> Any:
        return self._recording.ask("vertex", lambda answer: g)

    def _identity(self, x: Any) -> Any:
        return copy.copy(x)


def trace(setup: Setup, calls: Calls) -> tuple[Method, str]:
    """The method, and why it gets no certificate if only runs on numbers suggest it is linear."""
    recording, deed = _on_tracers(setup, calls)
    tolerance = _COARSE_ROUNDING if deed else _ROUNDING
    try:
        if deed:
            recording = _on_numbers(setup, calls, np.eye(_WIDTH), 0)
        weights = np.array(recording.points).reshape(-1, _WIDTH)
        if not np.isfinite(weights).all():
            raise NoWorstCaseError(_not_linear(deed) if deed else "the coefficients overflow")
        # Also after tracers: code may treat arrays differently, or draw random numbers.
        for seed, scale in enumerate(_SCALES, 1):
            answers = scale * np.random.default_rng(seed).standard_normal((_WIDTH, _WIDTH))
            other = _on_numbers(setup, calls, answers, seed)
            error = tolerance * (abs(weights) @ abs(answers))
            if (other.asks, other.parts) != (recording.asks, recording.parts) or not np.all(
                abs(np.reshape(other.points, weights.shape) - weights @ answers) <= error
            ):
                raise NoWorstCaseError(_not_linear(deed))
    except NoWorstCaseError:
        raise
    except Exception as error:
        failure = f"the method raised {type(error).__name__} on unit vectors"
        raise NoWorstCaseError(_not_linear(deed) if deed else failure) from error
    doubt = f"the method {deed}, so only runs on numbers suggest that it is linear"
    return _as_method(recording, weights, tolerance), doubt if deed else ""


def _not_linear(deed: str) -> str:
    where = f" (tracing stopped where it {deed})" if deed else ""
    return f"the method is not linear: its coefficients change from run to run{where}"


def _on_tracers(setup: Setup, calls: Calls) -> tuple[_Recording, str]:
    """The recording, and the first thing in the run that tracers could not follow."""
    refusals: list[str] = []
    units = np.eye(_WIDTH)

    def read(x: Any) -> Array:
        if not isinstance(x, Tracer):
            Value(refusals).refuse("makes a point of its own")
        return x.weights.copy()

    recording = _Recording(
        lambda k: Tracer(units[k].copy(), refusals), lambda: Value(refusals), read
    )
    try:
        recording.follow(setup, calls, 0)
    except NoWorstCaseError:
        raise
    except Exception as error:
        refusals.append(f"needs real arrays ({type(error).__name__})")
    if recording.is_random:  # a rare branch would go unseen in a few runs
        refusals.append("draws random numbers")
    return recording, next(iter(refusals), "")


def _on_numbers(setup: Setup, calls: Calls, answers: Array, seed: int) -> _Recording:
    rng = np.random.default_rng(seed)
    recording = _Recording(
        lambda k: answers[k].copy(),
        lambda: np.float64(rng.standard_normal()),
        lambda x: np.asarray(x).astype(float).reshape(_WIDTH),
    )
    recording.follow(setup, calls, seed)
    return recording


def _as_method(recording: _Recording, weights: Array, tolerance: float) -> Method:
    of_points = weights[
        :, [0, *(k for k, ask in enumerate(recording.asks, 1) if ask != "gradient")]
    ]
    is_point = np.ones(len(weights))
    is_point[: len(recording.asks)] = [ask != "vertex" for ask in recording.asks]
    if (abs(of_points.sum(axis=1) - is_point) > tolerance * abs(of_points).sum(axis=1)).any():
        raise NoWorstCaseError(
            "the method is not linear in the gradients alone: its steps depend on where the "
            "origin lies, as with weight decay"
        )
    count = len(recording.asks)
    rows = [_tidy(row[1 : count + 1]) for row in weights]
    return Method(list(map(Call, recording.asks, rows, recording.parts)), rows[count:])


def _tidy(row: Array) -> list[float]:
    """Without the last digits' rounding, which would tell equal points apart."""
    kept = np.where(abs(row) > 1e-15 * abs(row).max(initial=0), row, 0.0)
    return [float(f"{weight:.15g}") for weight in np.trim_zeros(kept, "b")]
