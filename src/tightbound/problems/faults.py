"""The faults that `tightbound audit` injects, for each way of talking to an algorithm."""

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from operator import neg
from typing import Any

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.fault import WRONG_STEPS, Around, Fault
from tightbound.core.proxies import Altered
from tightbound.core.signature import Algorithm

Change = Callable[[Array], Array]

_GRADIENTS = ("grad", "full_grad", "partial", "gradient")


def _longer(value: Array) -> Array:
    return value * 4


def _shorter(value: Array) -> Array:
    return value / 4


def _input(index: int, change: Callable[[Any], Any]) -> Around:
    def wrapper(algorithm: Algorithm, /, *inputs: Any, **keywords: Any) -> Any:
        changed = list(inputs)
        changed[index] = change(inputs[index])
        return algorithm(*changed, **keywords)

    return wrapper


def _with_gradients(change: Change, oracle: Any) -> Altered:
    def ask(name: str, /, *arguments: Any, **keywords: Any) -> Any:
        answer = getattr(oracle, name)(*arguments, **keywords)
        return tuple(map(change, answer)) if isinstance(answer, tuple) else change(answer)

    return Altered(oracle, **{n: partial(ask, n) for n in _GRADIENTS if hasattr(oracle, n)})


def _gradients(change: Change) -> Around:
    return _input(0, partial(_with_gradients, change))


def _output(point: tuple[Array, ...]) -> Any:
    """What a method yields for a point: x, or the pair (x, y)."""
    return copy.deepcopy(point[0] if len(point) == 1 else point)


def _unprojected(oracle: Any) -> Altered:
    return Altered(oracle, project=lambda *point: _output(point))


def _yields_first(algorithm: Algorithm, f: Any, /, *start: Array, **keywords: Any) -> Iterator[Any]:
    yield _output(start)
    yield from algorithm(f, *start, **keywords)


def _restarts(algorithm: Algorithm, f: Any, /, *point: Array, **keywords: Any) -> Iterator[Any]:
    schedules = {name: value for name, value in keywords.items() if callable(value)}
    done = 0
    while True:
        keywords |= {name: partial(_later, value, done) for name, value in schedules.items()}
        output = next(algorithm(f, *point, **keywords), None)
        if output is None:
            return
        yield output
        output = output["x"] if isinstance(output, Mapping) else output
        point = (output,) if len(point) == 1 else tuple(output)
        # A count that nothing needs would keep a run that cycles from repeating its state.
        done += bool(schedules)


def _later(schedule: Callable[[int], Array], done: int, t: int) -> Array:
    return schedule(done + t)


_GRADIENT_STEPS = (
    Fault("long step", "every gradient is multiplied by 4", _gradients(_longer)),
    Fault("short step", "every gradient is divided by 4", _gradients(_shorter)),
)
_NO_PROJECTION = Fault("no projection", "project returns its argument", _input(0, _unprojected))
_YIELDS_FIRST = Fault("off by one", "it yields before each step, not after", _yields_first)

OF_ORACLES = (
    Fault("wrong sign", "every gradient is negated", _gradients(neg)),
    *_GRADIENT_STEPS,
    _NO_PROJECTION,
    Fault("no momentum", "it is restarted after each step, and so has no memory", _restarts),
    _YIELDS_FIRST,
)
OF_ONLINE_ORACLES = tuple(replace(f, is_unsafe=f is _NO_PROJECTION) for f in OF_ORACLES)
OF_MATRICES = (Fault("wrong sign", "the matrix is negated", _input(0, neg)), _YIELDS_FIRST)


def _with_costs(model: Any) -> Altered:
    def q_values(values: Array, *arguments: Any, **keywords: Any) -> Array:
        return -model.q_values(-values, *arguments, **keywords)

    return Altered(_with_gradients(neg, model), q_values=q_values)


def _plans_late(algorithm: Algorithm, model: Any, /, **keywords: Any) -> Iterator[Any]:
    yield {"values": model.initial_values, "policy": model.initial_policy}
    yield from algorithm(model, **keywords)


OF_MODELS = (
    Fault("wrong sign", "q_values and gradient take rewards for costs", _input(0, _with_costs)),
    *_GRADIENT_STEPS,
    replace(_NO_PROJECTION, is_unsafe=True),
    replace(_YIELDS_FIRST, wrapper=_plans_late),
)


def _feedback(change: Change) -> Around:
    """Changes the last argument of `observe`: the losses, the reward or the label."""

    def wrapper(algorithm: Algorithm, /, **keywords: Any) -> Altered:
        learner = algorithm(**keywords)
        return Altered(learner, observe=partial(_input(-1, change), learner.observe))

    return wrapper


def _stale_feedback(algorithm: Algorithm, /, **keywords: Any) -> Any:
    waiting: list[Array] = []

    def previous(feedback: Array) -> Array:
        waiting.append(copy.copy(feedback))
        return waiting.pop(0) if len(waiting) > 1 else feedback

    return _feedback(previous)(algorithm, **keywords)


def _commits(algorithm: Algorithm, /, **keywords: Any) -> Any:
    from tightbound.algorithms.bandits import ExploreFirst  # other settings need no policy

    return ExploreFirst(keywords["K"], samples=1, batch=keywords.get("batch", ()))


OF_EXPERTS = (
    Fault("wrong sign", "it is told 1 − loss", _feedback(lambda losses: 1 - losses)),
    Fault("long step", "every loss is multiplied by 4", _feedback(_longer)),
    Fault("short step", "every loss is divided by 4", _feedback(_shorter)),
    Fault("off by one", "it is told the previous round's losses", _stale_feedback),
)
OF_BANDITS = (
    Fault("wrong sign", "it is told 1 − reward", _feedback(lambda reward: 1 - reward)),
    *WRONG_STEPS,
    Fault("no exploration", "it tries each arm once and keeps to the best", _commits, needs="K"),
    Fault("off by one", "it is told the previous round's reward", _stale_feedback),
)
OF_CLASSIFIERS = (
    Fault("wrong sign", "it is told the opposite label", _feedback(neg)),
    *WRONG_STEPS,
    Fault("off by one", "it is told the previous example's label", _stale_feedback),
)


def _negated(algorithm: Algorithm, /, *inputs: Any, **keywords: Any) -> Array:
    return np.negative(algorithm(*inputs, **keywords))


_ROLLED = Fault(
    "off by one", "its input is shifted by one index", _input(-1, partial(np.roll, shift=1, axis=0))
)
OF_ANSWERS = (Fault("wrong sign", "its answer is negated", _negated), _ROLLED)
OF_CHOICES = (Fault("wrong sign", "the errors are negated", _input(0, neg)), _ROLLED)
