"""What an algorithm does on a spread of instances, to tell whether a fault changes anything."""

import copy
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from tightbound.core.errors import ClaimError
from tightbound.core.fault import Fault, wrapped
from tightbound.core.proxies import Intercepted
from tightbound.core.signature import Algorithm
from tightbound.core.theorem import Theorem
from tightbound.verification.search.evolution import sample
from tightbound.verification.search.horizons import horizon_grid
from tightbound.verification.search.searcher import Searcher
from tightbound.verification.search.space import Space
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.judge import Judge
from tightbound.verification.trials.runner import RunError, Runner

_COLUMNS = 8


class Behaviour:
    """A statement's algorithm, with what it did on each of some examples, shortest first."""

    def __init__(self, theorem: Theorem, rng: np.random.Generator) -> None:
        space = Space(theorem)
        searcher = Searcher(Judge(theorem), space, rng)
        wanted = (
            [{"T": horizon} for horizon in horizon_grid(space.horizons)]
            if space.horizons
            else [{}] * 4
        )
        self._theorem = theorem
        self._examples = [
            space.examples(structure, sample(structure, _COLUMNS, rng), 0)
            for sizes in wanted
            for structure in searcher.structures(sizes, at_random=True)
        ]
        self._transcripts: dict[int, bytes] = {}

    def is_changed_by(self, fault: Fault) -> bool:
        assert self._theorem.algorithm is not None
        other = self._theorem.replace(algorithm=wrapped(self._theorem.algorithm, fault.wrapper))
        for index, examples in enumerate(self._examples):
            if index not in self._transcripts:
                self._transcripts[index] = _transcript(self._theorem, examples)
            if self._transcripts[index] != _transcript(other, examples):
                return True
        return False


def _transcript(theorem: Theorem, examples: Example) -> bytes:
    """A digest of all that the algorithm returns or yields, or that its methods return."""
    digest = hashlib.sha256()

    def note(said: Any) -> Any:
        if isinstance(said, Mapping | tuple):
            for entry in said.values() if isinstance(said, Mapping) else said:
                note(entry)
        else:
            with suppress(TypeError, ValueError, OverflowError):
                digest.update((np.asarray(said, float) + 0.0).tobytes())  # -0.0 becomes 0.0
        return said

    def listen(algorithm: Algorithm, /, *inputs: Any, **keywords: Any) -> Any:
        answer = algorithm(*inputs, **keywords)
        if isinstance(answer, Iterator):
            return map(note, answer)
        return note(answer) if inputs else Intercepted(answer, after=lambda _, said: note(said))

    assert theorem.algorithm is not None
    listening = copy.copy(theorem)
    listening.algorithm = wrapped(theorem.algorithm, listen)
    try:
        Runner(listening).read(examples)
    except (RunError, ClaimError) as error:
        digest.update(ascii(str(error)).encode())
    return digest.digest()
