"""The kinds of work that a worker can be sent. Each imports what it needs where it is done."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import sympy

from tightbound.core.binding import left_free
from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.results.comparison import Comparison
from tightbound.results.finding import Finding, Verdict, Witness
from tightbound.results.result import Result
from tightbound.suite.claim_files import Shipment, load
from tightbound.suite.selection import Selected
from tightbound.verification.search.space import generic_examples
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.isolation import isolated
from tightbound.verification.trials.runner import RunError, Runner
from tightbound.verification.trials.slots import Snapshot


@dataclass(frozen=True)
class Job:
    """One statement to check, with all that its result depends on."""

    selected: Selected
    seed: int
    effort: str
    shipments: tuple[Shipment, ...]  # the user's code
    explains: bool = False
    audits: bool = False
    comparisons: tuple[Comparison, ...] = ()  # those of the course that name it
    proof: str = "default"

    @classmethod
    def without_search(cls, selected: Selected) -> "Job":
        """For work on which the seed and the effort have no bearing."""
        return cls(selected, 0, "default", tuple(map(Shipment.of, selected.files)))

    def unpack(self, scratch: Path) -> None:
        for shipment in self.shipments:
            shipment.unpack(scratch)

    def stamped(self, result: Result) -> Result:
        """Record in the result how its statement was reached, for `replay`."""
        claim_file, what_if = self.selected.claim_file, self.selected.what_if
        result.claim_file, result.what_if = claim_file, what_if
        for witness in (w for part in result.parts for w in (part.witness, part.closest) if w):
            witness.claim_file, witness.what_if = claim_file, what_if
        return result

    def failure(
        self, reason: str, part: str | None = None, example: Example | None = None
    ) -> Result:
        from tightbound.verification.lost import lost

        return self.stamped(lost(self.selected.load(), reason, part, example))


@dataclass(frozen=True)
class Load:
    """Run the top level of a file. `free` is a constant that is to be fitted."""

    file: str
    free: str | None

    def __call__(self) -> None:
        with left_free(self.free):
            load(self.file)


_loaded: dict[str, Theorem] = {}


@dataclass(frozen=True)
class Task:
    job: Job

    @property
    def theorem(self) -> Theorem:
        # A statement's many errands should not each declare it again.
        key = repr((self.job.selected, [shipment.digest for shipment in self.job.shipments]))
        if key not in _loaded:
            _loaded[key] = self.job.selected.load()
        return _loaded[key]

    def __call__(self) -> object:
        raise NotImplementedError


@dataclass(frozen=True)
class Check(Task):
    """Check the whole statement."""

    shares: bool = False  # whether other workers may be offered its errands
    works_ahead: bool = True  # whether also those that it may turn out not to need

    def __call__(self) -> Result:
        from tightbound.verification.check import check
        from tightbound.verification.rates import rates

        job, theorem = self.job, self.theorem
        if constant := job.selected.what_if and job.selected.what_if.fit:
            from tightbound.verification.fit import fit

            result = fit(theorem, constant, seed=job.seed, effort=job.effort)
        else:
            result = check(theorem, seed=job.seed, effort=job.effort, proof=job.proof)
        for part in result.parts if job.explains else ():
            from tightbound.verification.trace import trace

            if part.verdict is not Verdict.ERROR:
                part.trace = trace(theorem.parts[part.name], part.witness)
        # A what-if is no longer the statement that a comparison's label speaks of.
        if job.selected.what_if is None:
            result.rates = rates(theorem, result, job.comparisons, seed=job.seed, effort=job.effort)
        if job.audits:
            from tightbound.verification.audits.audit import audit

            audit(theorem, result, seed=job.seed, effort=job.effort)
        return job.stamped(result)


@dataclass(frozen=True)
class Declare(Task):
    """Get ready for work on the statement."""

    def __call__(self) -> None:
        _ = self.theorem


@dataclass(frozen=True)
class Errand(Task):
    """Call `work` with one part and the arguments. The answer comes with the part's fingerprint.

    There is none if the code has kept some state, which the check must see for itself.
    """

    part: str
    work: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __call__(self) -> tuple[str, Any] | None:
        part = self.theorem.parts[self.part]
        runner = Runner(part)
        fresh = Snapshot(() if runner.is_trusted else runner.surroundings.slots)
        try:
            with isolated():
                answer = fingerprint(part), self.work(part, *self.arguments)
            return None if fresh.changed() else answer
        finally:
            fresh.pass_on()


@dataclass(frozen=True)
class Lost(Task):
    """Write up the instance on which another worker broke down."""

    reason: str
    part: str
    example: Example

    def __call__(self) -> Result:
        return self.job.failure(self.reason, self.part, self.example)


@dataclass(frozen=True)
class Replay(Task):
    """Run a witness again."""

    witness: Witness

    def __call__(self) -> Finding:
        from tightbound.verification.replay import replay

        return replay(self.theorem, self.witness)


@cache
def fingerprint(part: Theorem) -> str:
    """A file may declare another statement in each process, as when it draws a constant."""
    runner, seen = Runner(part), []
    with suppress(RunError, ClaimError):
        if not runner.is_trusted:
            seen = [runner.read(example)[:2] for example in generic_examples(part, 1)]
    params = [value for value in part.params.values() if isinstance(value, sympy.Basic)]
    return str((part.formulas, part.hypotheses, part.given.constants, params, seen))
