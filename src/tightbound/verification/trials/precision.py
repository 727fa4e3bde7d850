"""Notices code that computes in a coarser type of float than the statement says.

The evidence is direct: an array of that type, a line that names it, or a variable whose values
all fit in it. Rough results alone are none, since double precision can be amplified to any
roughness; but smooth results show that the type has no part in them.
"""

import dis
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from cProfile import Profile
from functools import cache
from types import CodeType, FrameType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from tightbound.core.arithmetic import Array
from tightbound.core.blame import is_users_file
from tightbound.core.precision import FLOAT_TYPES, HALF, Precision
from tightbound.core.theorem import Theorem
from tightbound.results.finding import Finding
from tightbound.verification.search.space import generic_examples
from tightbound.verification.trials.confirm import noise_in, perturbed
from tightbound.verification.trials.evaluation import Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import RunError, Runner, steps_of

_T = TypeVar("_T")

_NAMES: dict[str, Precision] = {name: name for name in FLOAT_TYPES}
_ATTRIBUTES: dict[str, Precision] = _NAMES | {"half": "float16", "single": "float32"}
_CODES: dict[str, Precision] = _NAMES | {"f2": "float16", "f4": "float32"}
_COMPARISONS = ("COMPARE_OP", "IS_OP", "CONTAINS_OP")
_UNTYPED = {type(None), bool, int, float, list, tuple, dict, ModuleType}
_OF_NUMPY = (np.ndarray, np.floating)
_RUNS, _SMOOTH_RUNS = 24, 4
_FEWEST_VALUES = 12  # a constant has few bits in any type
_MOST_EVENTS = 20_000  # in all the runs that are followed together


class Coarser(Exception):
    """Ends a check, which must begin again with this precision."""

    def __init__(self, precision: Precision) -> None:
        self.precision = precision


def at_its_precision(theorem: Theorem, work: Callable[[Theorem], _T]) -> _T:
    """Do the work, and do it again if the code turns out to compute in a coarser type."""
    try:
        return work(theorem)
    except Coarser as coarser:
        precision = coarser.precision
    outcome = at_its_precision(theorem.replace(precision=precision), work)
    if isinstance(outcome, Finding):
        words = FLOAT_TYPES[precision].words
        outcome.notes.append(f"The code computes in {words}, so it got that allowance.")
    return outcome


class PrecisionDetector:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._inspected: set[tuple[object, ...]] = set()
        self._idle = 0.0  # the eps of a type that the code uses, with no effect to be seen

    def inspect(self, example: Example) -> None:
        """Raises `Coarser`. It looks only where the claim fails or is undefined."""
        runner, kind = self._runner, (example.family, *example.sizes.items())
        if runner.is_trusted or kind in self._inspected:
            return
        evaluation = runner.read(example)
        if not (evaluation.score > 0 or evaluation.status == Status.UNDEFINED):
            return
        found, eps = _Observer(runner, [example]).types, runner.run(example).run.eps
        if not self._inspected:
            generic = _Observer(runner, generic_examples(runner.theorem, _RUNS))
            found |= generic.types | generic.types_that_fit()
        self._inspected.add(kind)
        # Arrays that show their type have widened the allowance, but not the range searched.
        known = FLOAT_TYPES[runner.theorem.precision].eps if eps == HALF else eps
        for name in reversed(FLOAT_TYPES):
            if name in found and (coarse := FLOAT_TYPES[name].eps) > known:
                if eps > known or not self._is_unaffected(example, coarse):
                    raise Coarser(name)
                self._idle = max(self._idle, coarse)

    def may_explain(self, example: Example) -> bool:
        """A type that leaves no roughness may still have rounded a constant, by this little."""
        if not self._idle:
            return False
        evaluation, steps = (
            self._runner.read(example),
            steps_of(self._runner.theorem, example.sizes),
        )
        size = abs(evaluation.measured) + abs(evaluation.bound)
        return bool(
            abs(evaluation.measured - evaluation.bound) < 4 * self._idle * (steps + 1) * size
        )

    def _is_unaffected(self, example: Example, eps: float) -> bool:
        """Whether the measure moves smoothly at that type's scale, as if it were only logged."""
        runner, is_seen_to_move = self._runner, False
        with suppress(RunError):
            for each in (example, *generic_examples(runner.theorem, _SMOOTH_RUNS)):
                evaluation = runner.read(each)
                if evaluation.status == Status.EXCLUDED:
                    continue
                other = runner.read(perturbed(runner, each, eps, np.random.default_rng(0)))
                is_seen_to_move |= bool(other.measured != evaluation.measured)
                noise = noise_in(runner, each, eps, lambda near: near.measured)
                if not noise <= eps / 30 * abs(evaluation.measured) + evaluation.error:
                    return False
            return is_seen_to_move
        return False


class _Observer:
    """Follows some runs line by line, as a debugger does."""

    def __init__(self, runner: Runner, examples: list[Example]) -> None:
        self.types: set[Precision] = set()
        self._values: dict[tuple[CodeType, object], set[float]] = defaultdict(set)
        for example in examples:
            self._left = _MOST_EVENTS // len(examples)
            tracer, profiler = sys.gettrace(), sys.getprofile()
            sys.settrace(self._trace)
            sys.setprofile(self._profile)
            try:
                with suppress(RunError):  # the example in hand shows more than this one's failure
                    runner.read(example)
            finally:
                sys.settrace(tracer)
                if isinstance(profiler, Profile):  # it is no function, and installs itself
                    profiler.enable()
                else:
                    sys.setprofile(profiler)

    def types_that_fit(self) -> set[Precision]:
        """A float keeps its few significant bits when it is widened."""
        each = (
            np.array([v for v in seen if v and np.isfinite(v)]) for seen in self._values.values()
        )
        return {name for values in each if (name := _type_that_fits(values))}

    def _trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        is_ours = str(frame.f_globals.get("__name__")).startswith("namedtuple_") or (
            code.co_filename == "<string>" and code.co_name == "__init__"  # a dataclass's
        )
        if is_ours or not is_users_file(code.co_filename):
            return None
        self._left -= 1
        if self._left < 0:  # a long run goes on at full speed
            sys.settrace(None)
            sys.setprofile(None)
            return None
        variables, line = frame.f_locals, frame.f_lineno
        if event == "line":
            self.types.update(_named(frame, variables))
        for name, value in variables.items():
            if type(value) not in _UNTYPED:
                self._see((code, (name, line)), value)
        if event == "return":
            self._see((code, None), argument)
        return self._trace

    def _profile(self, frame: FrameType, event: str, argument: Any) -> None:
        """Libraries are not followed, but their arrays show in calls such as `.astype`."""
        seen = getattr(argument, "__self__", None) if event == "c_call" else argument
        if type(seen) in _UNTYPED or (type(seen) is np.ndarray and seen.dtype.char == "d"):
            return
        if (name := _type_of(seen)) and np.ndim(cast(Array, seen)):
            self.types.add(name)

    def _see(self, place: tuple[CodeType, object], value: Any) -> None:
        if name := _type_of(value):
            self.types.add(name)
        if name == "float64" and isinstance(value, _OF_NUMPY):
            self._values[place].update(value.flat[:8].tolist())


def _type_of(value: Any) -> Precision | None:
    """That of an array, a tensor or one of NumPy's numbers."""
    if isinstance(value, type) or not hasattr(type(value), "dtype"):
        return None
    return _name_of(getattr(value, "dtype", None))


@cache
def _name_of(dtype: object) -> Precision | None:
    return _NAMES.get(str(dtype).rpartition(".")[2])


def _named(frame: FrameType, variables: Mapping[str, Any]) -> Iterator[Precision]:
    """The types that the line about to run names, other than to compare with them."""
    for operation, operand in _operands(frame.f_code).get(frame.f_lineno, ()):
        name: Precision | None = None
        if operation.endswith(("ATTR", "METHOD")):
            name = _ATTRIBUTES.get(operand)
        elif operation.endswith("CONST"):
            name = _CODES.get(operand)
        else:
            value = variables.get(operand, frame.f_globals.get(operand))
            if isinstance(value, type) or type(value).__name__.lower().endswith("dtype"):
                name = _name_of(getattr(value, "__name__", value))
            elif isinstance(value, str):
                name = _CODES.get(value)
        if name:
            yield name


@cache
def _operands(code: CodeType) -> dict[int | None, list[tuple[str, str]]]:
    by_line: dict[int | None, list[tuple[str, str]]] = defaultdict(list)
    compares = set()
    for each in dis.get_instructions(code):
        line = each.positions.lineno if each.positions else None
        operands = (
            each.argval if "FAST" in each.opname and type(each.argval) is tuple else [each.argval]
        )
        if each.opname in _COMPARISONS:
            compares.add(line)
        elif "LOAD" in each.opname:
            by_line[line] += [(each.opname, name) for name in operands if isinstance(name, str)]
    return {line: operands for line, operands in by_line.items() if line not in compares}


def _type_that_fits(values: Array) -> Precision | None:
    if len(values) < _FEWEST_VALUES or not np.any(values % 1):
        return None
    fitting = [name for name, (eps, _) in FLOAT_TYPES.items() if _fits(values, eps)]
    name = fitting[-1]
    eps = FLOAT_TYPES[name].eps
    # A type's last bit is in use at every magnitude. On a fixed grid small values have fewer.
    small = values[abs(values) <= abs(values).max() / 4]
    is_on_a_grid = _fits(values, 2 * eps) or (len(small) >= 8 and _fits(small, 2 * eps))
    return None if is_on_a_grid else name


def _fits(values: Array, eps: float) -> bool:
    """Whether a type with this precision holds the values exactly."""
    mantissas, _ = np.frexp(values)
    return not np.any(mantissas % (eps / 2))
