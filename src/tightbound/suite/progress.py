"""How far each statement's search has come, for the terminal and for an interrupted run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from tightbound.core.theorem import Theorem
from tightbound.verification.trials.evaluation import Evaluation, Status
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.watch import Host

if TYPE_CHECKING:  # a worker has no use for it
    from rich.console import Console

_NEWS = 0.2  # seconds between reports from a search
_SLOW = 20.0  # seconds between lines about one statement, where there is no terminal


@dataclass
class Progress:
    id: str
    instances: int = 0
    ratio: float | None = None  # the greatest so far. A sample's would only be the luckiest.
    at: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        tried = f"{self.id}: {self.instances:,} instances"
        if self.ratio is None:
            return tried
        at = ", ".join(f"{name} = {value:.4g}" for name, value in self.at.items())
        return f"{tried}, ratio {self.ratio:.6g}" + f" at {at}" * bool(at)


class ReportingHost(Host):
    def __init__(self, theorem: Theorem, limit: float, report: Callable[[Progress], None]) -> None:
        super().__init__(limit)
        self.names = {part: name for name, part in theorem.parts.items()}
        self._progress, self._report, self._told = Progress(theorem.id), report, -np.inf

    def saw(self, theorem: Theorem, examples: Example, evaluation: Evaluation) -> None:
        progress, counts = self._progress, evaluation.status == int(Status.EVIDENCE)
        progress.instances += int(np.count_nonzero(counts))
        is_own, before = theorem in self.names and theorem.holds.sense == "always", progress.ratio
        ratio = (
            np.fmax.reduce(evaluation.ratio, axis=None, where=counts, initial=0) if is_own else 0
        )
        if ratio > (before or 0):
            closest = examples.select((counts & (evaluation.ratio == ratio)).argmax())
            progress.ratio = float(ratio)
            at = closest.sizes | closest.symbols
            progress.at = {name: float(at[name]) for name in theorem.symbols if name in at}
        if ratio > 1.01 * (before or 0) or time.monotonic() - self._told > _NEWS:
            self._told = time.monotonic()
            self._report(replace(progress))


class Board:
    """The statements that are being checked."""

    def __init__(self, console: "Console") -> None:
        self.running: dict[str, Progress] = {}
        self._console, self._done = console, 0
        self._printed: dict[str, float] = {}

    def update(self, progress: Progress) -> None:
        self.running[progress.id], now = progress, time.monotonic()
        is_due = now - self._printed.setdefault(progress.id, now) > _SLOW
        if is_due and not self._console.is_terminal:
            self._printed[progress.id] = now
            self._console.print(f"{progress} so far", markup=False, soft_wrap=True)

    def finish(self, id: str) -> None:
        self.running.pop(id, None)
        self._done += 1

    def lines(self) -> list[str]:
        return [f"{progress} so far" for progress in list(self.running.values())]

    @contextmanager
    def shown(self, total: int) -> Iterator[None]:
        from rich.live import Live
        from rich.text import Text

        def text() -> Text:
            heading = f"verifying: {self._done} of {total} done in {time.monotonic() - began:.0f} s"
            return Text("\n".join([heading, *self.lines()]), no_wrap=True, overflow="ellipsis")

        began = time.monotonic()
        if not self._console.is_terminal:
            yield
            return
        with Live(console=self._console, get_renderable=text, transient=True):
            yield
