"""Proves that a run is trapped: that it comes back to the same set of states for ever.

The unmodified algorithm runs on enclosures. Either its whole state repeats exactly, or a box
around the state is mapped into itself. Both let induction speak for all later steps.
"""

import copy
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tightbound.core.arithmetic import FLOAT, Arithmetic, Array
from tightbound.core.run import built_in
from tightbound.core.scope import Scope
from tightbound.verification.limits.affine_form import (
    AFFINE_FORMS,
    AffineForm,
    UndecidedError,
    guarded,
    serials,
)
from tightbound.verification.limits.memory import Memory, UnreadableError, memory_of
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import Runner
from tightbound.verification.trials.watch import Overtime, watched

_DRIFTS = 100  # the box is this many times wider than the state's movement over one period
_THINNEST = 1e-10  # and at least this share of the largest number in the state


@dataclass(frozen=True)
class InvariantSet:
    """The state after `entered` steps is in a set to which it returns every `length` steps."""

    entered: int
    length: int
    method: str


class _Watcher:
    """Stands in for the algorithm, and ends the run at the step that closes a cycle."""

    def __init__(
        self, algorithm: Callable[..., Any], settled: int, period: int, longest: int
    ) -> None:
        self.algorithm, self.settled = algorithm, settled
        self.period, self.longest = period, longest
        self.invariant: InvariantSet | None = None
        self._unknowns = 0
        self._visited: dict[Hashable, int] = {}
        self._layouts: set[Hashable] = set()
        self._halfway = 0  # a number with a lower serial than this is taken for a constant
        self._before: Memory | None = None  # the state one period before the box
        self._box: Memory | None = None
        self._constants: set[int] = set()  # the serials of numbers in it that were left alone

    def __call__(self, *inputs: Any, **arguments: Any) -> Iterator[Any]:
        oracles = [value for value in inputs if not isinstance(value, np.ndarray | AffineForm)]
        method = while_guarded(lambda: self.algorithm(*inputs, **arguments))
        for step in range(1, self.longest + 1):
            born = next(serials)
            output = while_guarded(lambda: next(method, None))
            if output is None:
                self.invariant = InvariantSet(step - 1, 1, "the algorithm has ended")
                return
            memory = memory_of(method, oracles)
            self._name_slack(number for number in memory.numbers if number.serial > born)
            self.invariant = self._repeat(step, memory) or self._return(step, memory)
            yield copied(output, _as_intervals)
            if self.invariant:
                return
        if len(self._layouts) > self.longest / 2:
            raise UnreadableError("its state holds a plain number that keeps changing")

    def _name_slack(self, numbers: Iterator[AffineForm]) -> None:
        """Slack only ever adds up, whereas a named unknown can cancel."""
        for number in numbers:
            if number.exact is None:
                number.become(number.centre, self._with_unknown(number.terms, number.slack), 0.0)

    def _with_unknown(self, terms: Array, weight: float) -> Array:
        self._unknowns += 1
        longer = np.zeros(self._unknowns)
        longer[: len(terms)], longer[-1] = terms, weight
        return longer

    def _repeat(self, step: int, memory: Memory) -> InvariantSet | None:
        self._layouts.add(hash(memory.layout))
        if self._box is not None:
            return None
        values = (n.serial if n.exact is None else (n.exact,) for n in memory.numbers)
        first = self._visited.setdefault((memory.layout, *values), step)
        return None if first == step else InvariantSet(first, step - first, "repeats exactly")

    def _return(self, step: int, memory: Memory) -> InvariantSet | None:
        if step == self.settled // 2:
            self._halfway = next(serials)
        elif step == self.settled - self.period:
            self._before = _frozen(memory)
        elif step == self.settled and memory.numbers:
            self._widen(memory)
        elif self._box and self._box.layout == memory.layout and self._is_inside(memory):
            return InvariantSet(self.settled, step - self.settled, "returns into a small box")
        return None

    def _widen(self, memory: Memory) -> None:
        """Replace the state, in place, by every state of a box around it."""
        before = self._before
        if before is None or before.layout != memory.layout:
            before = memory
        thinnest = _THINNEST * max((abs(n.centre) for n in memory.numbers), default=0)
        sides = []
        for now, then in zip(memory.numbers, before.numbers, strict=True):
            if now.serial > self._halfway and (now.exact is None or now.exact != then.exact):
                width = _DRIFTS * abs(now.centre - then.centre) + 2 * now.radius + thinnest
                now.become(now.centre, self._with_unknown(np.zeros(0), width), 0.0)
                now.is_setting = False
                sides.append(now.copy())
            else:
                self._constants.add(now.serial)
                sides.append(now)
        self._box = Memory(memory.layout, sides)

    def _is_inside(self, memory: Memory) -> bool:
        assert self._box is not None
        return all(
            now is side or (now.exact is not None and now.exact == side.exact)
            if side.serial in self._constants
            else abs(now.centre - side.centre) + now.radius < 0.999 * side.radius
            for now, side in zip(memory.numbers, self._box.numbers, strict=True)
        )


def while_guarded(action: Callable[[], Any]) -> Any:
    token = guarded.set(True)
    try:
        return action()
    finally:
        guarded.reset(token)


def _frozen(memory: Memory) -> Memory:
    return Memory(memory.layout, [number.copy() for number in memory.numbers])


def copied(output: Any, by: Callable[[Any], Any] = copy.copy) -> Any:
    """The algorithm may go on to change its arrays in place."""
    if isinstance(output, Mapping):
        return {name: copied(value, by) for name, value in output.items()}
    if isinstance(output, tuple):
        return tuple(copied(value, by) for value in output)
    return by(np.array(output) if isinstance(output, list) else output)


def _as_intervals(value: Any) -> Any:
    """A form gains terms at every step, so a run that kept them all would grow quadratically."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.vectorize(_as_intervals, otypes=[object])(value)
    is_form = isinstance(value, AffineForm) and value.exact is None
    return AffineForm(value.centre, slack=value.radius) if is_form else copy.copy(value)


def _as_setting(value: Any) -> Any:
    if not isinstance(value, AffineForm):
        return value
    setting = value.copy()
    setting.is_setting = True
    return setting


def find_invariant_set(
    runner: Runner, example: Example, period: int, arithmetic: Arithmetic = AFFINE_FORMS
) -> tuple[InvariantSet, Scope] | None:
    """The invariant set, and the run as it stands at the cycle's last step.

    In floats only a state that repeats bit for bit is found. Raises `UnreadableError` for an
    algorithm that cannot be followed.
    """
    try:
        setup = runner.prepare(example, arithmetic)
        assert setup.algorithm is not None
        # The last bits of floats may take many periods to come round.
        longest = (30 if arithmetic is FLOAT else 3) * setup.steps
        watcher = _Watcher(setup.algorithm, setup.steps, period, longest)
        setup = replace(
            setup,
            steps=longest + 1,
            algorithm=watcher if arithmetic is FLOAT else built_in(watcher),
            arguments={name: _as_setting(value) for name, value in setup.arguments.items()},
        )
        with watched(runner.theorem, example):
            run = runner.theorem.given.run(setup)
    except (UndecidedError, OverflowError, ZeroDivisionError, Overtime):
        return None
    except UnreadableError:
        raise
    except Exception as error:
        raise UnreadableError(f"it works on floats only ({error})") from error
    if (invariant := watcher.invariant) is None:
        return None
    run = run.upto(invariant.entered + invariant.length)
    return invariant, Scope(run.at, arithmetic, run)
