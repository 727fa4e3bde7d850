"""One run of an algorithm on an instance, or on a batch of them."""

import copy
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeGuard, TypeVar

import numpy as np

from tightbound.core.arithmetic import FLOAT, Arithmetic, Array
from tightbound.core.blur import Blur
from tightbound.core.errors import UnusableOutputError
from tightbound.core.rounded import ROUNDING
from tightbound.core.signature import Algorithm, name_of
from tightbound.core.steps import Steps

_A = TypeVar("_A", bound=Algorithm)


def batched(algorithm: _A) -> _A:
    """Mark an algorithm as fit for a batch of instances, and for exact arithmetic.

    The mark is tested against single runs, and no verdict rests on a batch alone.
    """
    algorithm._batched = algorithm  # type: ignore[attr-defined]
    return algorithm


def built_in(algorithm: _A) -> _A:
    """`batched`, and also trusted: it keeps no state, changes no input and casts nothing."""
    algorithm._built_in = algorithm  # type: ignore[attr-defined]
    return batched(algorithm)


# These go by identity, since a subclass or a `functools.wraps` wrapper inherits the attribute.


def is_batched(algorithm: Algorithm) -> bool:
    return getattr(algorithm, "_batched", None) is algorithm


def is_built_in(algorithm: Algorithm) -> bool:
    return getattr(algorithm, "_built_in", None) is algorithm


def yields_steps(method: object) -> TypeGuard[Iterable[Any]]:
    """A returned array or list can be iterated too, but it is a result and not a run."""
    return isinstance(method, Iterable) and not isinstance(method, Sized)


def global_generators() -> tuple[object, ...]:
    """The states of `random` and `np.random`, to see whether code has drawn from them."""
    state: Any = np.random.get_state()
    return random.getstate(), state[1].tobytes(), *state[2:]


@dataclass
class Setup:
    """What a problem class needs to run an algorithm."""

    instance: Any
    at: Mapping[str, Array]  # the symbols, the class's constants and the parameters, by name
    steps: int = 0
    algorithm: Algorithm | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    batch: tuple[int, ...] = ()  # the shape of the batch axis; () for one instance
    arithmetic: Arithmetic = FLOAT
    seed: int = 0
    constants: Mapping[str, Array] = field(default_factory=dict)  # the class's, by their role
    past: Array = None  # for a claim given the past: a seed for each step before the last
    least_eps: float = 0.0  # of the statement's precision, where that is not double
    blur: Blur | None = None  # moves the oracle's answers, to see what rounding decides
    # What the family drew. Unlike a size in `at`, the statement does not fix it.
    sizes: Mapping[str, int] = field(default_factory=dict)
    started: Steps | None = field(default=None, init=False)  # the method, if it is a generator

    @property
    def is_trusted(self) -> bool:
        """Whether the run loop takes what the algorithm says unchecked, and in any arithmetic."""
        if self.algorithm is None or is_built_in(self.algorithm):
            return True
        return is_batched(self.algorithm) and (bool(self.batch) or self.arithmetic is not FLOAT)

    @cached_property
    def rng(self) -> np.random.Generator:
        """The environment's randomness. The algorithm's `rng` is a separate stream."""
        return np.random.default_rng([self.seed, 0])

    def outputs(self, *inputs: Any, example: str) -> Iterator[Any]:
        """What the algorithm yields in its steps. `example` shows a user how to yield one."""
        if self.algorithm is None:
            return
        if not yields_steps(method := self.start(*inputs)):
            raise UnusableOutputError(
                f"{name_of(self.algorithm)} returned instead of yielding; "
                f"write {example} after each step"
            )
        assert isinstance(method, Steps)
        try:
            yield from islice(method, self.steps)
        finally:
            method.release()

    def start(self, *inputs: Any) -> Any:
        """Call the algorithm with the class's inputs and the keywords that it asked for."""
        assert self.algorithm is not None
        method = self.algorithm(*inputs, **self.arguments)
        if not yields_steps(method):
            return method
        copies = self.is_trusted and not is_built_in(self.algorithm)
        self.started = Steps(method, self.batch, copies=copies)
        return self.started


class Run:
    """What quantities are read from. A problem class subclasses it to hold what happened.

    Attributes:
        instance: what the family made.
        at: the symbols, the class's constants, the parameters and the family's sizes, by name.
        steps: how many steps have been taken.
    """

    blurs_all = False  # whether `blurred` also moves what the instance answers

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.instance = setup.instance
        self.at = {**setup.sizes, **setup.at}
        self.steps = setup.steps
        self.eps = max(setup.arithmetic.eps, setup.least_eps)  # raised on seeing a coarser type
        self._remembered: dict[object, Any] = {}

    @property
    def allowance(self) -> float:
        """For rounding, relative to anything that the algorithm's own arithmetic has touched."""
        return ROUNDING * self.eps * max(self.steps, 1)

    def heed_precision(self, array: Array) -> None:
        """Widen the allowance if a user's code gave this array in a coarser type of float."""
        if array.dtype.char in "ef":
            self.eps = max(self.eps, float(np.finfo(array.dtype).eps))

    def size_of_doubt(self, doubt: Array) -> Array:
        """The `size` of a quantity whose allowance is to be `doubt`, such as a count."""
        return doubt / (self.allowance or 1)

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        """Compute something about the instance or the whole run once, for all of its horizons."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        return self._remembered[key]

    def outcomes(self) -> "Sequence[tuple[Array, Run]] | None":
        """Every way that chance could have fallen, with its probability; None if too many."""
        return None

    def gave_nan(self) -> Array:
        """Whether the method has yielded a NaN so far, other than by diverging."""
        return self.setup.started is not None and self.setup.started.first_nan <= self.steps

    def blurred(self, blur: Blur) -> Self:
        """The run with its numbers moved as far as rounding might have."""
        other, given = copy.copy(self), ("setup", "instance", "at", "eps")
        vars(other).update({k: blur.within(v) for k, v in vars(self).items() if k not in given})
        other._remembered = {}
        return other

    def trace(self) -> Sequence[Mapping[str, object]]:
        """What `--explain` shows: the start, then what happened in each step."""
        return ()

    def upto(self, steps: int) -> Self:
        """The same run, as if it had been stopped after `steps` steps."""
        if steps == self.steps:
            return self
        earlier = copy.copy(self)
        earlier.steps = steps
        if "T" in self.at:
            earlier.at = {**self.at, "T": self.at["T"] - (self.steps - steps)}
        return earlier
