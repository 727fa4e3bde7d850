"""The inside of a sandbox: runs the tasks that its parent sends."""

import gc
import math
import os
import pickle
import shutil
import signal
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import cache, partial
from importlib import import_module
from operator import methodcaller
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any, TypeVar

from tightbound.core.errors import ClaimError
from tightbound.core.theorem import Theorem
from tightbound.suite.claim_files import digest_of, users_modules
from tightbound.suite.heartbeat import heartbeat
from tightbound.suite.progress import ReportingHost
from tightbound.suite.sandbox import Kind, Message, Running, forward, send, unforeseen
from tightbound.suite.tasks import Check, Errand, Load, Task, fingerprint
from tightbound.verification.resources import COLLECT_AFTER, Limits, overtime_reason
from tightbound.verification.trials.evaluation import Evaluation
from tightbound.verification.trials.example import Example
from tightbound.verification.trials.runner import RunError, Runner
from tightbound.verification.trials.watch import Host, Reader, host

_T = TypeVar("_T")

_WORTH_SHARING = 0.02  # seconds of work, below which sending it away costs more than it saves


class WorkerHost(ReportingHost):
    def __init__(self, task: Task, limits: Limits, note: IO[bytes], parent: "Parent") -> None:
        super().__init__(task.theorem, limits.seconds, partial(parent.tell, "tells"))
        self._task, self._note, self._parent = task, note, parent
        self._part = next(iter(task.theorem.parts))
        self._shares = isinstance(task, Check) and task.shares
        self._seconds_each = 0.0  # of the examples last read

    def running(self, theorem: Theorem, example: Example | None) -> None:
        self._parent.run = None if example is None else object()
        self._part = self.names.get(theorem, self._part)
        self._note.seek(0)  # what is left of a longer note is never read
        self._note.write(pickle.dumps(example and Running(self._part, example)))

    def saw(self, theorem: Theorem, examples: Example, evaluation: Evaluation) -> None:
        if not isinstance(self._task, Errand):  # its counts would replace those of the check
            super().saw(theorem, examples, evaluation)

    def begin(self, work: Callable[..., _T], theorem: Theorem, *arguments: Any) -> Callable[[], _T]:
        here = super().begin(work, theorem, *arguments)
        works_ahead = isinstance(self._task, Check) and self._task.works_ahead
        return self._offer(work, theorem, arguments, here) if works_ahead else here

    def read_each(
        self, runner: Reader, examples: Sequence[Example], horizons: Sequence[int]
    ) -> list[list[Evaluation]]:
        read = super().read_each

        def here(some: Sequence[Example]) -> list[list[Evaluation]]:
            started = time.perf_counter()
            evaluations = read(runner, some, horizons)
            if some:
                self._seconds_each = (time.perf_counter() - started) / len(some)
            return evaluations

        # One is timed first, unless the last were slow.
        first = here(examples[: self._seconds_each * len(examples) < _WORTH_SHARING])
        rest = examples[len(first) :]
        is_slow = len(rest) > 1 and self._seconds_each * len(rest) > _WORTH_SHARING
        idle = self._parent.ask("idle") if is_slow and self._shares else 0
        size = max(math.ceil(len(rest) / (idle + 1)), 1)
        pieces = [rest[start : start + size] for start in range(size, len(rest), size)]
        given = type(runner), runner.mode, horizons
        later = [self._offer(_read, runner.theorem, (*given, p), partial(here, p)) for p in pieces]
        return [*first, *here(rest[:size]), *(each for collect in later for each in collect())]

    def _offer(
        self, work: Callable[..., _T], theorem: Theorem, given: Any, here: Callable[[], _T]
    ) -> Callable[[], _T]:
        """`here` gives the same, if no other worker has."""
        if not (self._shares and theorem in self.names):
            return here
        number = self._parent.ask("offer", Errand(self._task.job, self.names[theorem], work, given))

        def collect() -> _T:
            answer: tuple[str, _T] | None = self._parent.ask("collect", number)
            return answer[1] if answer and answer[0] == fingerprint(theorem) else here()

        return collect


def _read(
    theorem: Theorem,
    kind: Callable[[Theorem], Runner],
    mode: Mapping[str, bool],
    horizons: Sequence[int],
    examples: Sequence[Example],
) -> list[list[Evaluation]]:
    vars(runner := _runner(kind, theorem)).update(mode)
    return runner.read_each(examples, horizons)


@cache
def _runner(kind: Callable[[Theorem], Runner], theorem: Theorem) -> Runner:
    return kind(theorem)


class Parent:
    def __init__(self, scratch: Path) -> None:
        # The pipes move aside, so that a user's code may print or call input() without harm.
        incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.scratch, self._modules, self._sending = scratch, 0, Lock()
        self.run: object = None  # stands for the one that is under way
        self._known: set[Path] = set()
        self._since = time.time()
        self.inbox: SimpleQueue[Any] = SimpleQueue()

        def follow() -> None:
            try:
                forward(incoming, self.inbox)
            except Exception:
                traceback.print_exc()
                os._exit(1)
            # The parent is gone, so nobody wants the result.
            shutil.rmtree(scratch, ignore_errors=True)
            if sys.platform != "win32":
                os.killpg(os.getpid(), signal.SIGKILL)
            os._exit(0)

        Thread(target=follow, daemon=True).start()

    def tell(self, kind: Kind, content: object) -> None:
        with self._sending:
            send(self._outgoing, Message(kind, content))

    def tell_imports(self) -> None:
        """A file that was edited meanwhile may not be the one that ran, so it matches nothing."""
        if self._modules != len(sys.modules):
            self._modules, new = len(sys.modules), users_modules() - self._known
            self._known |= new
            code = {str(path): digest_of(path, unless_after=self._since) for path in new}
            self.tell("imported", code)

    def ask(self, method: str, *arguments: object) -> Any:
        """Call a method of the check's `Errands`."""
        self.tell("asks", methodcaller(method, *arguments))
        return self.inbox.get()


def serve() -> None:
    parent = Parent(scratch := Path(sys.argv.pop()))
    for needed in ("verification.check", "problems.first_order.classes"):  # by most claims
        if parent.inbox.empty():  # the parent is still starting
            import_module(f"tightbound.{needed}")
    gc.freeze()  # or each full collection would walk through all of SymPy
    gc.set_threshold(COLLECT_AFTER)
    gc.enable()
    with (scratch / "running").open("r+b", buffering=0) as note:
        while True:
            task, limits = parent.inbox.get()
            try:
                parent.tell("returned", _perform(task, limits, note, parent))
            except RunError as error:
                parent.tell("raised", error)
            except ClaimError as error:  # a user's subclass of it may not survive pickling
                parent.tell("raised", ClaimError(str(error)))
            except BaseException as error:
                parent.tell("raised", unforeseen(error))
            if isinstance(task, Load):  # while the parent loads the file in its turn
                import_module("tightbound.verification.search.explore")


def _perform(task: Task | Load, limits: Limits, note: IO[bytes], parent: Parent) -> Any:
    if isinstance(task, Load):
        overtime = f"its top level took over {limits.seconds:g} s; end it, or raise --time-limit"
        host.set(Host(limits.seconds))
        files = {str(Path(task.file).resolve())}
    else:
        overtime = overtime_reason(limits.seconds)
        task.job.unpack(parent.scratch)
        host.set(WorkerHost(task, limits, note, parent))
        files = {file for shipment in task.job.shipments for file in shipment.arrived_files}
    beating = heartbeat(
        files, limits.seconds, overtime, lambda: parent.run, partial(parent.tell, "beats")
    )
    try:
        with beating if files else nullcontext():
            return task()
    finally:
        note.truncate(0)
        parent.tell_imports()
