"""A supervised process, so that code which hangs, crashes or runs wild harms only its own call."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import IO, Any, Literal, NamedTuple

from tightbound.core.blame import cause_of
from tightbound.verification.resources import Limits, Stopwatch, overtime_reason

_MOST_OUTPUT = 50 * 2**20  # bytes that one call may print
_GLANCE = 0.05
# Seconds past the limit. The worker's own watchdog gets the first try at a call that is stuck, and
# a worker whose heartbeat has stopped may only be short of a turn.
_GRACE, _PATIENCE = 1.0, 8.0
_TAIL = 500
_WORKER = "import gc; gc.disable(); from tightbound.suite.worker import serve; serve()"
# Otherwise glibc hands a batch's arrays back to the system, and faults them in again, all the time.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(32 << 20)}
_UTF8 = {"PYTHONIOENCODING": "utf-8:backslashreplace"}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


Kind = Literal["returned", "raised", "asks", "tells", "imported", "beats"]


class Message(NamedTuple):
    kind: Kind
    content: Any


class Running(NamedTuple):
    """What a worker notes down before each run, in case it never gets to speak again."""

    part: str
    example: Any  # an Example, whose imports would delay a sandbox's start


class Breakdown(Exception):
    """The process was lost, or had to be stopped."""

    def __init__(self, reason: str, running: Running | None) -> None:
        super().__init__(reason, running)
        self.reason, self.running = reason, running


def unforeseen(error: BaseException) -> Breakdown:
    """For an exception that no check turned into a verdict."""
    return Breakdown(f"the check stopped on {cause_of(error)}", None)


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def forward(pipe: IO[bytes], inbox: SimpleQueue[Any]) -> None:
    """Pass messages on until the other end is gone. Raises if one cannot be read."""
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        while not pipe.closed:
            inbox.put(pickle.load(pipe))


class Sandbox:
    def __init__(self) -> None:
        self._scratch = TemporaryDirectory(prefix="tightbound-", ignore_cleanup_errors=True)
        self._note, self._output = (Path(self._scratch.name, n) for n in ("running", "output"))
        self._note.touch()
        with self._output.open("ab") as output:
            # -P keeps a user's algorithms.py or random.py from shadowing a library.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _WORKER, self._scratch.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=_ONE_THREAD | _KEEP_MEMORY | os.environ | _UTF8,
                start_new_session=True,  # Ctrl-C is for the parent to act on
            )
        from tightbound.suite.process_tree import ProcessTree  # which a worker need not wait for

        self._killing, self._is_killed = Lock(), False
        self._stopwatch, self._stall = Stopwatch(), ""  # what to say if the present call goes on
        self._moved_at: float | None = None  # by the stopwatch, while there is a heartbeat
        self._tree = ProcessTree(self._process.pid)
        self._inbox: SimpleQueue[Message | None] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()
        self.is_open = True
        self.code: dict[str, str] = {}  # the digest of each user's module that it has loaded

    def call(
        self,
        task: Callable[[], Any],
        limits: Limits,
        serve: Callable[[Any], Any] | None = None,
        hear: Callable[[Any], None] | None = None,
    ) -> Any:
        """The task's result. Meanwhile `serve` answers what it asks, and `hear` gets its news."""
        self.begin(task, limits)
        return self.finish(limits, serve, hear)

    def begin(self, task: Callable[[], Any], limits: Limits) -> None:
        os.truncate(self._output, 0)
        self._moved_at = None
        self._send((task, limits))

    def finish(
        self,
        limits: Limits,
        serve: Callable[[Any], Any] | None = None,
        hear: Callable[[Any], None] | None = None,
    ) -> Any:
        while (message := self._receive(limits)).kind not in ("returned", "raised"):
            if message.kind == "asks":
                self._send(serve and serve(message.content))
            elif message.kind == "imported":
                self.code |= message.content
            elif hear:
                hear(message.content)
        if message.kind == "raised":
            if isinstance(message.content, Breakdown):
                self.close()
            raise message.content
        return message.content

    def gigabytes(self) -> float:
        return self._tree.gigabytes()

    def output(self, most: int) -> str:
        """The last bytes of what the last call printed."""
        with self._output.open("rb") as output:
            output.seek(max(self._output.stat().st_size - most, 0))
            return output.read(most).decode(errors="replace")

    def printed(self) -> str:
        """Its last lines, as one."""
        return " ⏎ ".join(self.output(_TAIL).strip().splitlines()[-3:])

    def close(self) -> None:
        self.is_open = False
        self._kill()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe is not None
                pipe.close()
        self._scratch.cleanup()

    def _kill(self) -> None:
        """With whatever the user's code started, even if the worker itself has ended."""
        with self._killing:
            if not self._is_killed and sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._is_killed = True
            self._tree.kill_descendants()
            self._process.kill()
            self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        try:
            forward(self._process.stdout, self._inbox)
        except Exception as error:
            self._inbox.put(Message("raised", unforeseen(error)))
        self._inbox.put(None)  # so that a call notices the end at once

    def _send(self, message: object) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # the next receive says why
            send(self._process.stdin, message)

    def _receive(self, limits: Limits) -> Message:
        while True:
            try:
                message = self._inbox.get(timeout=_GLANCE)
            except Empty:
                message = None
            if message and message.kind == "beats":
                self._stall, message = message.content, None
                if not self._stall:
                    self._moved_at = self._stopwatch.seconds()
            if fault := self._fault(limits):
                self._kill()
                running = None
                with suppress(Exception):  # it may have died in the middle of writing
                    running = pickle.loads(self._note.read_bytes())
                self.close()
                raise Breakdown(fault, running)
            if message is not None:
                return message

    def _is_overtime(self, seconds: float) -> bool:
        if self._moved_at is None:
            return False
        if self._tree.is_stopped():
            self._moved_at = self._stopwatch.seconds()
        allowed = seconds + (_GRACE if self._stall else _PATIENCE)
        return self._stopwatch.seconds() - self._moved_at > allowed

    def _fault(self, limits: Limits) -> str | None:
        if (status := self._process.poll()) is not None:
            if sys.platform != "win32" and status == -signal.SIGPROF:  # the heartbeat's alarm
                return overtime_reason(limits.seconds)
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            last_words = f"; it printed: {self.printed()}" if self.printed() else ""
            return f"the process ended ({how}){last_words}"
        if self._output.stat().st_size > _MOST_OUTPUT:
            return f"the code printed over {_MOST_OUTPUT >> 20} MB; remove the printing"
        if self._is_overtime(limits.seconds):
            return self._stall or overtime_reason(limits.seconds)
        if self.gigabytes() > limits.gigabytes:
            return (
                f"the code took over {limits.gigabytes:g} GB of memory; "
                "look for a leak, or raise --memory-limit"
            )
        return None


_spare: list[Sandbox] = []


@contextmanager
def one_started_early() -> Iterator[None]:
    """It imports the libraries while this process does, and not afterwards."""
    _spare.append(Sandbox())
    try:
        yield
    finally:
        while _spare:
            _spare.pop().close()


def fresh_sandbox() -> Sandbox:
    return _spare.pop() if _spare else Sandbox()
